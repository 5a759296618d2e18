"""Write a chapter, in each language of an edition, as the data that a page template reads."""

from collections.abc import Sequence

from msgspec import Struct

from vcreport.diagnostics import Diagnostic
from vcreport.document import nodes
from vcreport.document.pairing import get_row_kind, pair_blocks
from vcreport.document.visitor import extract_plain_text
from vcreport.writers.block_headers import get_heading_inlines
from vcreport.writers.fonts import ANY_FONT
from vcreport.writers.html.writer import HtmlWriter
from vcreport.writers.templates import LANGUAGE_TAGS


class ChapterVersion(Struct):
    """`headings` has the name, number and HTML of the title, and then of each section."""

    tag: str
    title: str
    headings: list[tuple[str, str, str]]


class PairedRow(Struct):
    """The HTML of some blocks in each language. One that both languages share has it once."""

    kind: str
    sides: list[str]


class WrittenChapter(Struct):
    """`characters` are those that each font needs. `parts` are the headings above it, if any."""

    versions: list[ChapterVersion]
    rows: list[PairedRow]
    characters: dict[str, str]
    parts: list[str] = []
    diagnostics: list[Diagnostic] = []
    assets: dict[str, bytes] = {}


def write_chapter(writers: Sequence[HtmlWriter]) -> WrittenChapter:
    """Write with one writer, or with the two of the paired edition."""
    blocks = [writer.chapter.children for writer in writers]
    pairs = pair_blocks(*blocks) if len(writers) > 1 else [blocks]
    rows = [
        PairedRow(
            get_row_kind(pair[0][0]) if len(pair[0]) == 1 else "section",
            [
                "\n".join(map(writer.write, side_blocks))
                for writer, side_blocks in zip(writers, pair, strict=True)
            ],
        )
        for pair in pairs
    ]
    versions = list(map(_describe_version, writers))
    characters = {ANY_FONT: set("".join(side for row in rows for side in row.sides))}
    for writer in writers:
        for font, used in writer.characters_by_font.items():
            characters.setdefault(font, set()).update(used)
    return WrittenChapter(
        versions, rows, {font: "".join(sorted(used)) for font, used in characters.items()}
    )


def _describe_version(writer: HtmlWriter) -> ChapterVersion:
    chapter, labels = writer.chapter, writer.context.labels
    contents_headings = [
        heading for heading in chapter.find_all(nodes.Heading) if heading.level <= 2
    ]
    headings = [
        (h.name, h.number, writer.write_without_links(get_heading_inlines(h, labels)))
        for h in contents_headings
    ]
    return ChapterVersion(
        LANGUAGE_TAGS[chapter.language], extract_plain_text(contents_headings[:1]), headings
    )
