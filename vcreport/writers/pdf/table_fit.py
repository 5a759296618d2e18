"""Estimate a table's size, and scale or split one that is too large for a page.

Widths are in ems of the table's font.
"""

import math

from vcreport.document import nodes
from vcreport.document.nodes import Node
from vcreport.document.spacing import HAN_CHARACTER
from vcreport.document.visitor import extract_plain_text

# The text width of a printed page, inside a box.
PAGE_WIDTH = 46.0
_CELL_PADDING = 1.2
_CHARACTER_WIDTH = 0.52
_DEFAULT_FONT_SIZE = 0.92
# A table that would need a smaller scale is split into parts that need at least _PART_SCALE.
_MIN_SCALE = 0.6
_PART_SCALE = 0.7


def measure_text_length(inlines: list[Node]) -> int:
    """Return the length of `inlines` in Latin characters, counting a Chinese character as two."""
    text = extract_plain_text(inlines)
    return len(text) + len(HAN_CHARACTER.findall(text))


def split_for_page(table: nodes.Table) -> list[nodes.Table]:
    """Split `table` by columns if no legible font size makes it fit the page."""
    if _compute_scale(table) >= _MIN_SCALE:
        return [table]
    return split_columns(table, PAGE_WIDTH / _PART_SCALE)


def format_fit_attributes(table: nodes.Table) -> str:
    """Return the HTML attributes that make `table` fit the page.

    Words are broken only if a single one is wider than the page allows.
    """
    scale = _compute_scale(table)
    if scale >= 1:
        return ""
    style = f' style="font-size:{_DEFAULT_FONT_SIZE * max(scale, _MIN_SCALE):.2f}em"'
    return f' class="crowded"{style}' if scale < _MIN_SCALE else style


def split_columns(table: nodes.Table, max_width: float) -> list[nodes.Table]:
    """Split `table` into parts of at most `max_width`, each of which repeats the first column."""
    widths = _estimate_min_widths(table)
    column_groups = [[0]]
    for index in range(1, len(widths)):
        group = column_groups[-1]
        if len(group) > 1 and sum(widths[column] for column in (*group, index)) > max_width:
            column_groups.append([0])
        column_groups[-1].append(index)
    parts = []
    for columns in column_groups:
        part = nodes.Table(line=table.line)
        for row in table.children:
            part.children.append(nodes.Row(children=[row.children[index] for index in columns]))
        parts.append(part)
    return parts


def estimate_line_counts(table: nodes.Table, width: float) -> list[int]:
    """Estimate the number of text lines in each row of `table`, if it may be `width` wide."""
    text_widths = [
        [_CHARACTER_WIDTH * measure_text_length([cell]) for cell in row.children]
        for row in table.children
    ]
    min_widths = _estimate_min_widths(table)
    max_widths = [max(column) + _CELL_PADDING for column in zip(*text_widths, strict=True)]
    spare_width, needed_width = width - sum(min_widths), sum(max_widths) - sum(min_widths)
    if needed_width <= max(spare_width, 0):
        return [1] * len(text_widths)
    # As in CSS, each column gets its minimum, and the same fraction of what more it needs.
    fraction = max(spare_width, 0) / needed_width
    line_widths = [
        max(minimum + fraction * (maximum - minimum) - _CELL_PADDING, 1) + 0.01
        for minimum, maximum in zip(min_widths, max_widths, strict=True)
    ]
    line_counts = []
    for row in text_widths:
        ratios = [text / line for text, line in zip(row, line_widths, strict=True)]
        line_counts.append(max(1, math.ceil(max(ratios))))
    return line_counts


def _compute_scale(table: nodes.Table) -> float:
    return PAGE_WIDTH / sum(_estimate_min_widths(table))


def _estimate_min_widths(table: nodes.Table) -> list[float]:
    columns = zip(*(row.children for row in table.children), strict=True)
    return [max(map(_estimate_min_cell_width, column)) + _CELL_PADDING for column in columns]


def _estimate_min_cell_width(cell: Node) -> float:
    """Estimate the width of the longest run of text in `cell` that cannot be broken."""
    words = HAN_CHARACTER.sub("__ ", extract_plain_text([cell])).split(" ")
    return _CHARACTER_WIDTH * max(map(len, words))
