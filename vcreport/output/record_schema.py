"""The schema of the files in record/, for writing and for reading. Field names are stored keys."""

import json

from msgspec import Struct
from msgspec.json import encode

from vcreport.output.manifest import MANIFEST_FORMAT

# The name of the pseudo-chapter that contains the title lines of a document.
TITLE_CHAPTER = "(title)"
# The kinds of element whose children each get a line of their own.
_BLOCK_CONTAINERS = {"Chapter", "Box", "ItemList", "Item", "Quote", "Steps", "Table"}


class Element(Struct, array_like=True, gc=False):
    """A node, a printed value or a choice. A string among the children is typed text."""

    kind: str
    fields: dict[str, str]
    children: "list[str | Element]"
    # The key paths of the values that printed or chose it.
    sources: tuple[str, ...] = ()


class Record(Struct, kw_only=True):
    """One document in one language."""

    format: int = MANIFEST_FORMAT
    # The label of each kind of block.
    kinds: dict[str, str] = {}
    is_sheet: bool = False
    # For a sheet, whose pictures are in no file: a fingerprint of each.
    pictures: dict[str, str] = {}
    chapters: list[Element]


def encode_record(header: Record, encoded_chapters: list[bytes]) -> bytes:
    """Serialize `header` with chapters from `encode_element`, which are cached one by one."""
    names = ["format", "kinds", *(["is_sheet", "pictures"] if header.is_sheet else [])]
    lines = (
        f'"{name}": {json.dumps(getattr(header, name), ensure_ascii=False)},\n' for name in names
    )
    opening = "{" + "".join(lines) + '"chapters": [\n'
    return opening.encode() + b",\n".join(encoded_chapters) + b"\n]}\n"


def _to_array(element: str | Element) -> object:
    """Convert `element` to its stored form, which omits empty `sources`."""
    if isinstance(element, str):
        return element
    array = [element.kind, element.fields, list(map(_to_array, element.children))]
    return [*array, element.sources] if element.sources else array


def encode_element(element: str | Element) -> bytes:
    """Serialize a block with one line for each paragraph, display and row inside it."""
    if isinstance(element, str) or element.kind not in (*_BLOCK_CONTAINERS, "When"):
        return encode(_to_array(element))
    children = b",\n".join(map(encode_element, element.children))
    if b"\n" in children:
        children = b"\n" + children
    sources = b"," + encode(element.sources) if element.sources else b""
    return b"[%s,%s,[%s]%s]" % (encode(element.kind), encode(element.fields), children, sources)
