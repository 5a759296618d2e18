"""Paint a page's text in reading order, because PDF readers copy text in painting order.

CSS paints floats first, and positioned boxes such as equation numbers and list markers
last.
"""

from typing import Any

from weasyprint import draw
from weasyprint.draw import draw_inline_level
from weasyprint.formatting_structure import boxes
from weasyprint.stacking import StackingContext, _dispatch

from vcreport.writers.pdf.libraries import patch_attribute


def dispatch_children(
    box: Any,
    page: Any,
    child_contexts: list[Any],
    blocks: list[Any],
    floats: Any,
    contents: dict[Any, Any],
) -> Any:
    """Replace `_dispatch_children`, reordering only the boxes that have a z-index."""
    if not isinstance(box, boxes.ParentBox):
        return box
    is_inline = isinstance(box, boxes.LineBox | boxes.InlineBox)
    children = []
    for child in box.children:
        new_contexts: list[Any] = []
        if type(child) is not boxes.TextBox:
            child = _dispatch(child, page, new_contexts, blocks, new_contexts, contents)
        if child is not None:
            children.append(child)
        for context in new_contexts:
            if context.z_index:
                child_contexts.append(context)
            elif is_inline:
                children.append(context)
            else:
                contents[context] = {}
    return box.copy_with_children(children)


def draw_blocks(page: Any, stream: Any, contents: dict[Any, Any]) -> None:
    """Replace `draw_block_level`, painting stacking contexts in document order."""
    for block, block_contents in contents.items():
        if isinstance(block, StackingContext):
            draw.draw_stacking_context(stream, block)
        elif isinstance(block, boxes.ReplacedBox):
            with stream.marked(block, "Figure"):
                draw.draw_replacedbox(stream, block)
        elif block.children and isinstance(block.children[-1], boxes.LineBox):
            # A list item's marker comes before its lines.
            draw_blocks(page, stream, block_contents)
            for line in block.children:
                draw_inline(stream, page, line)
        else:
            draw_blocks(page, stream, block_contents)


def draw_inline(stream: Any, page: Any, box: Any, *options: Any) -> None:
    """Replace `draw_inline_level`, painting leader dots as untagged artifacts."""
    if isinstance(box, StackingContext):
        draw.draw_stacking_context(stream, box)
    elif box.is_leader:
        # Untagged, so that a screen reader skips the dots.
        with stream.artifact(), patch_attribute(stream, "_tags", None):
            draw_inline_level(stream, page, box, *options)
    else:
        draw_inline_level(stream, page, box, *options)
