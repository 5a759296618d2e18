"""Position the cells of a table in rows and columns."""

from collections import defaultdict
from itertools import accumulate, chain, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vcreport.latex.elements import parse_ems, parse_style
from vcreport.latex.layout.boxes import Box
from vcreport.latex.layout.enclosures import RULE_THICKNESS, SIDES, add_borders
from vcreport.latex.layout.style import Style, centre_on_axis

# The default padding of a cell, in ems. These must match mathml.css.
_HORIZONTAL_PADDING = 0.4
_VERTICAL_PADDING = 0.15
_DISPLAY_VERTICAL_PADDING = 0.25


class _Cell(NamedTuple):
    node: Element
    # The content with its padding.
    box: Box
    # The cell spans range(start_column, end_column).
    start_column: int
    end_column: int


def build_table(node: Element, cell_contents: list[list[Box]], style: Style) -> Box:
    """Build the box of the <mtable> `node`, given the content of each cell by row."""
    rows = [
        _create_cells(row, contents, style)
        for row, contents in zip(node, cell_contents, strict=True)
    ]
    edges = _compute_column_edges(rows)
    thickness = RULE_THICKNESS * style.size
    table = Box(edges[-1])
    y = 0.0
    for cells in rows:
        ascent = max(cell.box.ascent for cell in cells)
        descent = max(cell.box.descent for cell in cells)
        for cell in cells:
            x = edges[cell.start_column]
            width = edges[cell.end_column] - x
            alignment = {"left": 0.0, "right": 1.0}.get(cell.node.get("columnalign", ""), 0.5)
            indent = alignment * (width - cell.box.width)
            border_box = Box(width, ascent, descent, [(indent, 0, cell.box)])
            add_borders(border_box, _get_borders(cell.node), thickness)
            table.add_box(border_box, x, y - ascent)
        y -= ascent + descent
    add_borders(table, _get_borders(node), thickness)
    return centre_on_axis(table, style)


def _create_cells(row: Element, contents: list[Box], style: Style) -> list[_Cell]:
    column_counts = (int(node.get("columnspan", 1)) for node in row)
    column_ranges = pairwise(accumulate(column_counts, initial=0))
    return [
        _Cell(node, _pad_content(node, content, style), *column_range)
        for node, content, column_range in zip(row, contents, column_ranges, strict=True)
    ]


def _compute_column_edges(rows: list[list[_Cell]]) -> list[float]:
    """Return the x position at which each column starts, and that at which the last one ends.

    The extra width that a spanning cell needs is divided equally among its columns.
    """
    cells = list(chain.from_iterable(rows))
    cells.sort(key=lambda cell: cell.end_column - cell.start_column)
    widths: defaultdict[int, float] = defaultdict(float)
    for cell in cells:
        columns = range(cell.start_column, cell.end_column)
        shortfall = max(0, cell.box.width - sum(widths[column] for column in columns))
        for column in columns:
            widths[column] += shortfall / len(columns)
    return list(accumulate((widths[column] for column in sorted(widths)), initial=0.0))


def _pad_content(node: Element, content: Box, style: Style) -> Box:
    declarations = parse_style(node)
    vertical_padding = _DISPLAY_VERTICAL_PADDING if style.display else _VERTICAL_PADDING
    defaults = (_HORIZONTAL_PADDING, _HORIZONTAL_PADDING, vertical_padding, vertical_padding)
    left, right, top, bottom = (
        style.size * parse_ems(declarations.get(f"padding-{side}", f"{default}em"))
        for side, default in zip(SIDES, defaults, strict=True)
    )
    width = left + content.width + right
    return Box(width, content.ascent + top, content.descent + bottom, [(left, 0, content)])


def _get_borders(node: Element) -> dict[str, str]:
    """Return the CSS border of each side of `node` that has one."""
    declarations = parse_style(node)
    return {
        side: declarations[f"border-{side}"]
        for side in SIDES
        if declarations.get(f"border-{side}", "none") != "none"
    }
