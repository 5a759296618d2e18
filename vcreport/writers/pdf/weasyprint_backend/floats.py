"""Defer a figure or table that does not fit to the next page, and fill the gap with text."""

from collections.abc import Callable
from copy import copy
from typing import Any

from weasyprint.formatting_structure import boxes
from weasyprint.layout.page import remake_page

# WeasyPrint's `resume_at`: maps the index of the child where a page ended to the position in it.
ResumePosition = dict[int, Any] | None

# As fractions of the page height. A float is not moved if the gap that it leaves is small, and
# is moved past a heading only if the gap is large.
_SMALL_GAP = 0.08
_LARGE_GAP = 0.17
# The `--float` values that let a box move: "page" to fill any gap, "seldom" only a large one.
_FLOAT_MODES = ("page", "seldom")


def make_page(index: int, context: Any, root: Any, html: Any) -> tuple[Any, ResumePosition]:
    """Replace `remake_page`. Only a page that has a gap is laid out again."""
    footnotes = copy(context.footnotes), copy(context.reported_footnotes)

    def lay_out_page() -> tuple[Any, ResumePosition]:
        context.footnotes, context.reported_footnotes = map(copy, footnotes)
        context.page_footnotes.pop(index + 1, None)
        return remake_page(index, context, root, html)  # type: ignore[no-any-return]

    page, resume_at = lay_out_page()
    while context.page_maker[index + 1][1]["break"] == "any":
        path = _find_deferred_float(root, resume_at)
        if not path:
            break
        gap = 1 - measure_page_fill(page)
        is_large_gap = gap > _LARGE_GAP
        if not is_large_gap and (
            gap < _SMALL_GAP or _get_float_mode(_get_descendant(root, path)) != "page"
        ):
            break
        page, resume_at = _move_text_before_floats(root, path, is_large_gap, lay_out_page) or (
            page,
            resume_at,
        )
        if 1 - measure_page_fill(page) <= _LARGE_GAP or not _move_floats_out_of_box(
            root, _find_deferred_float(root, resume_at)
        ):
            break
        page, resume_at = lay_out_page()
    return page, resume_at


def _move_text_before_floats(
    root: Any,
    path: list[int],
    is_large_gap: bool,
    lay_out_page: Callable[[], tuple[Any, ResumePosition]],
) -> tuple[Any, ResumePosition] | None:
    """Move the text after the float at `path` in front of it, and lay out the page again.

    Return the page and its resume position, or None if there is no text to move.
    """
    *parent_path, float_index = path
    parent = _get_descendant(root, parent_path)
    preceding, following = list(parent.children[:float_index]), list(parent.children[float_index:])
    movable_count = _count_movable_blocks(following, is_large_gap)
    # Later floats are deferred too, so that their numbers stay in order.
    text_blocks, floats = _partition_floats(following[:movable_count])
    if not text_blocks:
        return None
    parent.children = preceding + text_blocks + floats + following[movable_count:]
    page, resume_at = lay_out_page()

    # Blocks that did not fit on this page move back after the floats that preceded them.
    fitted_count = max(_find_next_float_slot(parent, parent_path, resume_at) - float_index, 0)
    if overflow := text_blocks[fitted_count:]:
        overflow_index = following.index(overflow[0])
        fitted_blocks, deferred_floats = _partition_floats(following[:overflow_index])
        parent.children = preceding + fitted_blocks + deferred_floats + following[overflow_index:]
    return page, resume_at


def _count_movable_blocks(blocks: list[Any], is_large_gap: bool) -> int:
    """Return how many of the leading `blocks` may be reordered.

    A box that contains a table never moves past a deferred table, and likewise for figures.
    """
    deferred_kinds: set[str] = set()
    for index, box in enumerate(blocks):
        kinds = {figure.get("class", "").partition(" ")[0] for figure in box.element.iter("figure")}
        if _get_float_mode(box) in _FLOAT_MODES:
            deferred_kinds |= kinds
        elif kinds & deferred_kinds or (_get_float_mode(box) == "stop" and not is_large_gap):
            return index
    return len(blocks)


def _move_floats_out_of_box(root: Any, path: list[int]) -> bool:
    """Move the trailing floats of a box, such as a theorem, after it. Return whether any moved."""
    if len(path) < 2:
        return False
    *parent_path, box_index, float_index = path
    parent = _get_descendant(root, parent_path)
    box = parent.children[box_index]
    text_blocks, floats = _partition_floats(list(box.children[float_index:]))
    if text_blocks or not float_index or "box" not in box.element.get("class", "").split():
        return False
    box.children = box.children[:float_index]
    parent.children = [
        *parent.children[: box_index + 1],
        *floats,
        *parent.children[box_index + 1 :],
    ]
    return True


def measure_page_fill(page: Any) -> float:
    """Return the fraction of the page's height that its text and footnotes occupy."""
    root, *areas = page.children
    footnote_height = sum(
        area.margin_height()
        for area in areas
        if isinstance(area, boxes.FootnoteAreaBox) and area.children
    )
    return float(
        (_find_content_bottom(root) - page.content_box_y() + footnote_height) / page.height
    )


def _find_content_bottom(box: Any) -> float:
    """Return the y coordinate of the bottom of the last content in `box`.

    A box that continues on the next page extends to the page bottom, whatever it contains.
    """
    blocks = [child for child in box.children if child.is_in_normal_flow()]
    if isinstance(box, boxes.BlockBox) and blocks:
        return _find_content_bottom(blocks[-1])
    return float(box.position_y + box.margin_height())


def _partition_floats(blocks: list[Any]) -> tuple[list[Any], list[Any]]:
    """Split `blocks` into the non-floating blocks and the floats."""
    floats = [box for box in blocks if _get_float_mode(box) in _FLOAT_MODES]
    return [box for box in blocks if box not in floats], floats


def _get_float_mode(box: Any) -> str | None:
    """Return the `--float` value that print.css sets on `box`, or None if it is only inherited."""
    mode = _read_float_keyword(box.style)
    return None if mode == _read_float_keyword(box.style.parent_style) else mode


def _read_float_keyword(style: Any) -> str | None:
    for token in style["__float"] or ():
        if token.type == "ident":
            return str(token.value)
    return None


def _should_avoid_break(before: Any, after: Any) -> bool:
    return "avoid" in (before.style["break_after"], after.style["break_before"])


def _find_deferred_float(root: Any, resume_at: ResumePosition) -> list[int]:
    """Return the path of the float that starts the next page, after any heading, or []."""
    path: list[int] = []
    box = root
    while resume_at and isinstance(box, boxes.BlockBox):
        index, resume_at = max(resume_at.items())
        if resume_at is None:
            for child_index, child in enumerate(box.children[index:], index):
                if isinstance(child, boxes.BlockBox) and _get_float_mode(child) in _FLOAT_MODES:
                    return [*path, child_index]
                if child.style["break_after"] != "avoid":
                    return []
        path.append(index)
        box = box.children[index] if index < len(box.children) else None
    return []


def _get_descendant(box: Any, path: list[int]) -> Any:
    for index in path:
        box = box.children[index]
    return box


def _find_resume_position(
    path: list[int], resume_at: ResumePosition
) -> tuple[int, ResumePosition] | None:
    """Return where the page ended among the children of the box at `path`, or None."""
    for index in path:
        resume_at = resume_at.get(index) if resume_at else None
    return max(resume_at.items()) if resume_at else None


def _find_next_float_slot(parent: Any, path: list[int], resume_at: ResumePosition) -> int:
    """Return the first child index of `parent` on the next page where a float can be inserted."""
    children = parent.children
    if (position := _find_resume_position(path, resume_at)) is None:
        return len(children)
    index, child_position = position
    if child_position is None:
        return index
    index += 1
    while index < len(children) and _should_avoid_break(children[index - 1], children[index]):
        index += 1
    return index
