"""Pages that are laid out together, such as a chapter, with the data needed to merge them."""

from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct


class PagePosition(NamedTuple):
    page: int
    x: float
    y: float


class Bookmark(NamedTuple):
    level: int
    label: str
    position: PagePosition
    closed: bool


class PageStrings(NamedTuple):
    """What a page's margins depend on: its name in CSS, and the named strings that it sets."""

    name: str
    strings_at_top: list[tuple[str, str]]
    strings_below_top: list[tuple[str, str]]


class PdfFragment(Struct, frozen=True):
    """`pdf` has empty margins, and refers to our fonts without embedding them."""

    pdf: bytes
    pages: list[PageStrings]
    # The attributes of <html>, and the entries of a PDF's information dictionary.
    root_attributes: dict[str, str]
    metadata: dict[str, str]
    anchors: dict[str, PagePosition]
    bookmarks: list[Bookmark]
    # For each family of ours, the text behind each glyph that is used.
    glyphs: dict[str, list[tuple[int, str]]]
    # Whether the styles tell left pages from right ones.
    is_two_sided: bool


def get_destination_name(anchor: str) -> str:
    """Return the PDF name of `anchor`. It is ASCII, as readers sort these names as bytes."""
    return quote(anchor)


def get_margins_name(page: int) -> str:
    """Return the name under which a fragment's page draws its margins, which the merge adds."""
    return f"/Margins{page}"
