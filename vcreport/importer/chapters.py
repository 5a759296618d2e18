"""Split an imported document into chapters, each of which starts with its title."""

from collections.abc import Iterator

from msgspec import Struct

from vcreport.importer.block_writer import BlockWriter
from vcreport.importer.document import ImportedDocument
from vcreport.importer.pandoc import Node, create_node, extract_text, iter_nodes
from vcreport.importer.state import WriterState

_CONTENT_TYPES = ("Image", "Unconverted", "CodeBlock")


class _Chapter(Struct):
    blocks: list[Node]
    # The values for {% set %}.
    variables: dict[str, str]


def write_chapters(state: WriterState) -> list[str]:
    """Return the text of each chapter of `state.document`, with placeholders."""
    writer = BlockWriter(state)
    texts = []
    for chapter in _split_chapters(state.document):
        lines = [f"{{% set {name} = {value!r} %}}" for name, value in chapter.variables.items()]
        texts.append("\n".join([*lines, writer.write_blocks(chapter.blocks), ""]))
    return texts


def _split_chapters(document: ImportedDocument) -> list[_Chapter]:
    blocks = list(_flatten_divisions(document.blocks))
    if not document.has_chapters:
        return [_Chapter(_add_title(blocks, document), {})] if _has_content(blocks) else []
    variables: dict[str, str] = {}
    chapters = [_Chapter([], {})]
    for block in blocks:
        if block["t"] == "Part":
            variables["part"] = extract_text(block)
        elif block["t"] == "Appendix":
            variables["numbering"] = "appendix"
        elif block["t"] == "Header" and block["c"][0] == 1:
            chapters.append(_Chapter([block], dict(variables)))
        else:
            chapters[-1].blocks.append(block)
    front_matter = chapters[0].blocks
    if not _has_content(front_matter):
        return chapters[1:]
    front_matter.insert(0, _create_title(document, ["unnumbered"]))
    return chapters


def _flatten_divisions(blocks: list[Node]) -> Iterator[Node]:
    for block in blocks:
        if block["t"] == "Div" and not block["c"][0][0]:
            yield from _flatten_divisions(block["c"][1])
        else:
            yield block


def _has_content(blocks: list[Node]) -> bool:
    return bool(extract_text(blocks)) or any(n["t"] in _CONTENT_TYPES for n in iter_nodes(blocks))


def _create_title(document: ImportedDocument, classes: list[str]) -> Node:
    title = (
        document.title if extract_text(document.title) else [create_node("Str", document.path.stem)]
    )
    return create_node("Header", [1, ["", classes, []], title])


def _add_title(blocks: list[Node], document: ImportedDocument) -> list[Node]:
    """Return `blocks` under one title: the document's, a sole top heading, or the file name."""
    headings = [node for node in iter_nodes(blocks) if node["t"] == "Header"]
    levels = [heading["c"][0] for heading in headings]
    top_level = min(levels, default=1)
    first_index = next(index for index, block in enumerate(blocks) if _has_content([block]))
    is_titled = (
        not document.title
        and levels.count(top_level) == 1
        and blocks[first_index] is headings[levels.index(top_level)]
    )
    for heading in headings:
        heading["c"][0] += (1 if is_titled else 2) - top_level
    return blocks if is_titled else [_create_title(document, []), *blocks]
