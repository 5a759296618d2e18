"""Lay out the lines of a display formula, breaking those that exceed the available width."""

from itertools import chain

from vcreport.latex.elements import create_space
from vcreport.latex.layout.boxes import Box, get_math_constant
from vcreport.latex.layout.engine import lay_out_row
from vcreport.latex.layout.line_breaks import (
    Run,
    measure_run,
    split_at_best_breaks,
    split_at_relation,
)
from vcreport.latex.layout.style import Style

_DISPLAY_STYLE = Style(display=True)
# In ems.
_INDENT = 2.0
_COLUMN_PAIR_GAP = 2.0
_LINE_GAP = 0.5
# A left side that takes a larger fraction of the available width gets a separate line.
_MAX_LEFT_SIDE_FRACTION = 0.4
# Scaling a side down to this factor is more readable than breaking within it.
_MIN_UNBROKEN_SCALE = 0.92


def fit_lines(lines: list[list[Run]], available_width: float) -> list[list[Box]]:
    """Return, for each of `lines`, the boxes of the one or more lines that it is broken into.

    All boxes have the same width, which exceeds `available_width` only if a part is unbreakable.
    """
    if len(lines[0]) == 1:
        rows = [_fit_single_cell(cells[0], available_width) for cells in lines]
    else:
        rows = _align_columns(lines)
        if rows[0][0].width > available_width:
            rows = _break_lines([_merge_into_sides(cells) for cells in lines], available_width)
    width = max(box.width for box in chain.from_iterable(rows))
    centred_rows = []
    for boxes in rows:
        centred_rows.append([Box(width).add_box(box, (width - box.width) / 2) for box in boxes])
    return centred_rows


def stack_lines(lines: list[Box]) -> Box:
    """Stack `lines` vertically, centred on the math axis of the line with the equation number."""
    if len(lines) == 1:
        return lines[0]
    box = Box()
    y = 0.0
    for line in lines:
        y -= max(line.ascent, 0.7)
        box.add_box(line, 0, y)
        y -= max(line.descent, 0.25) + _LINE_GAP
    return Box().add_box(box, 0, get_math_constant("AXIS_HEIGHT") - (box.ascent - box.descent) / 2)


def _fit_single_cell(run: Run, available_width: float) -> list[Box]:
    box = lay_out_row(run, _DISPLAY_STYLE)
    if box.width <= available_width:
        return [box]
    return _break_lines([split_at_relation(run)], available_width)[0]


def _align_columns(lines: list[list[Run]]) -> list[list[Box]]:
    """Lay out `lines` unbroken, with the columns alternately right-aligned and left-aligned."""
    line_boxes = [Box() for _ in lines]
    x = 0.0
    for column_index, runs in enumerate(zip(*lines, strict=True)):
        cells = [lay_out_row(run, _DISPLAY_STYLE) for run in runs]
        width = max(cell.width for cell in cells)
        is_left_aligned = column_index % 2 == 1
        if column_index and not is_left_aligned:
            x += _COLUMN_PAIR_GAP
        for line_box, cell in zip(line_boxes, cells, strict=True):
            line_box.add_box(cell, x if is_left_aligned else x + width - cell.width)
        x += width
    return [[Box(x).add_box(line_box, 0)] for line_box in line_boxes]


def _merge_into_sides(cells: list[Run]) -> tuple[Run, Run]:
    """Return the first cell as the left side, and the other cells merged as the right side."""
    right_side = list(cells[1])
    for index in range(2, len(cells), 2):
        pair_nodes = list(chain.from_iterable(cells[index : index + 2]))
        if pair_nodes:
            right_side += [create_space(_COLUMN_PAIR_GAP), *pair_nodes]
    return cells[0], right_side


def _break_lines(lines: list[tuple[Run, Run]], available_width: float) -> list[list[Box]]:
    """Break each right side into as many lines as needed, with the relations aligned."""
    fragments: list[Run] = []
    for _, right_side in lines:
        fragments += split_at_best_breaks(right_side, display=True)
    max_fragment_width = max(map(_measure_display_run, fragments))
    # A left side stays beside its right side if it is short, or leaves space for every fragment.
    if max_fragment_width < available_width - _INDENT:
        max_left_width = available_width - max_fragment_width
    else:
        max_left_width = _MAX_LEFT_SIDE_FRACTION * available_width
    left_widths = [_measure_display_run(left_side) for left_side, _ in lines]
    relation_x = max(width if width <= max_left_width else _INDENT for width in left_widths)

    rows = []
    for (left_side, right_side), left_width in zip(lines, left_widths, strict=True):
        right_lines = _wrap_run(right_side, available_width - relation_x)
        positioned_runs = [(relation_x + indent, run) for indent, run in right_lines]
        if left_width <= relation_x:
            positioned_runs[0] = (relation_x - left_width, left_side + positioned_runs[0][1])
        else:
            left_lines = _wrap_run(left_side, available_width)
            positioned_runs = left_lines + [(x, run) for x, run in positioned_runs if run]
        rows.append(
            [Box().add_box(lay_out_row(run, _DISPLAY_STYLE), x) for x, run in positioned_runs]
        )
    width = max(box.width for box in chain.from_iterable(rows))
    padded_rows = []
    for boxes in rows:
        padded_rows.append([Box(width).add_box(box, 0) for box in boxes])
    return padded_rows


def _wrap_run(run: Run, available_width: float, indent: float = 0.0) -> list[tuple[float, Run]]:
    """Wrap `run` into (indent, line) pairs. A continuation of one side of a relation is indented.

    `indent` applies to each line after the first.
    """
    is_too_wide = _measure_display_run(run) > available_width
    fragments = split_at_best_breaks(run, display=True) if is_too_wide else [run]
    lines: list[tuple[float, Run]] = []
    for fragment in fragments:
        if lines:
            last_indent, last_line = lines[-1]
            if (
                last_indent <= indent
                and last_indent + _measure_display_run(last_line + fragment) <= available_width
            ):
                last_line.extend(fragment)
                continue
        start_x = indent if lines else 0.0
        overflows = start_x + _measure_display_run(fragment) > available_width / _MIN_UNBROKEN_SCALE
        if overflows and len(split_at_best_breaks(fragment, display=True)) > 1:
            new_lines = _wrap_run(fragment, available_width - start_x, 0.0 if start_x else _INDENT)
        else:
            new_lines = [(0.0, list(fragment))]
        lines += [(start_x + x, line) for x, line in new_lines]
    return lines


def _measure_display_run(run: Run) -> float:
    return measure_run(run, display=True)
