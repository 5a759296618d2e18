"""Reduce a chapter to the content of its slides: its headings, and one block per slide."""

from collections.abc import Iterator

from vcreport.document.names import is_statement
from vcreport.document.nodes import Box, Chapter, DataFile, Heading, Node, Paragraph, Picture, Table

# These get a slide by default, as do all statements except examples.
_DEFAULT_SLIDE_KINDS = ("prediction", "observation", "figure", "table")
# These are not searched for slides: their content needs its context, or reveals an answer.
_OPAQUE_KINDS = ("exercise", "solution")
# These are moved out of the slide that contains them, and may get a slide after it.
_EXTRACTED_KINDS = ("figure", "table", "prediction", "observation", "solution", "proof")


def select_slides(chapter: Chapter) -> None:
    """Replace the children of `chapter` with its headings and slide blocks."""
    chapter.children = list(_iter_slides(chapter.children))
    chapter.prune_choices()


def _iter_slides(blocks: list[Node]) -> Iterator[Node]:
    for block in blocks:
        if isinstance(block, Box):
            yield from _iter_box_slides(block)
        elif isinstance(block, Heading | Table | DataFile) or _is_standalone_picture(block):
            yield block
        elif not isinstance(block, Paragraph):
            yield from _iter_slides(block.children)


def _iter_box_slides(box: Box, *, is_default_slide: bool = False) -> Iterator[Node]:
    """Yield the slides of `box`. Its `slides` attribute overrides the default for its kind."""
    if box.kind in _DEFAULT_SLIDE_KINDS or (is_statement(box.kind) and box.kind != "example"):
        is_default_slide = True
    slides_attribute = box.attributes.get("slides")
    if slides_attribute == "true" or (is_default_slide and slides_attribute is None):
        nested_boxes = list(_extract_nested_boxes(box))
        yield box
        for nested_box in nested_boxes:
            # A prediction's answer gets the next slide. An exercise's needs slides=true.
            yield from _iter_box_slides(nested_box, is_default_slide=box.kind == "prediction")
    elif slides_attribute is None and box.kind not in _OPAQUE_KINDS:
        yield from _iter_slides(box.body)


def _extract_nested_boxes(node: Node) -> Iterator[Box]:
    """Remove and yield the boxes below `node` that do not belong on its slide."""
    for child in list(node.children):
        if isinstance(child, Box) and (
            child.kind in _EXTRACTED_KINDS or "slides" in child.attributes
        ):
            node.children = [sibling for sibling in node.children if sibling is not child]
            yield child
        else:
            yield from _extract_nested_boxes(child)


def _is_standalone_picture(block: Node) -> bool:
    only_child = block.children[0] if len(block.children) == 1 else None
    return isinstance(block, Paragraph) and isinstance(only_child, Picture)
