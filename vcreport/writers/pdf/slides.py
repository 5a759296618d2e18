"""Serialize a chapter to HTML for slides: one block per page, under its section's title."""

import html
import math
from collections.abc import Iterator
from copy import copy
from itertools import accumulate

from vcreport.bibliography.tree import BIBLIOGRAPHY_CHAPTER_NAME
from vcreport.document import nodes
from vcreport.document.nodes import Node
from vcreport.document.visitor import extract_plain_text
from vcreport.writers.block_headers import build_box_header, get_heading_inlines
from vcreport.writers.formulas import pdf
from vcreport.writers.html.writer import ChapterContext, HtmlWriter
from vcreport.writers.pdf.table_fit import estimate_line_counts, measure_text_length, split_columns
from vcreport.writers.pdf.writer import PdfWriter

# As set in slides.css: in ems of the text font, and in ems of the table font.
_TEXT_WIDTH = 36.0
_TABLE_WIDTH = 44.0
# A block up to this length, in Latin characters, has its font scaled by _BRIEF_FONT_SCALE.
_MAX_BRIEF_LENGTH = 260
_BRIEF_FONT_SCALE = 1.15
_MAX_UNBROKEN_LINES = 4
_CAPTION_LINE_LENGTH = 100
_MAX_SMALL_TABLE_ROWS = 8
_MAX_ROWS_PER_SLIDE = 11
# The height of each further line of a table row, relative to a row of one line.
_LINE_HEIGHT = 0.82


class SlideWriter(PdfWriter):
    """Write slides. Large tables are split here; other content overflows to the next slide."""

    def __init__(
        self, chapter: nodes.Chapter, context: ChapterContext, math_context: pdf.PdfMathContext
    ) -> None:
        super().__init__(chapter, context, math_context)
        math_context.available_width = _TEXT_WIDTH
        math_context.max_unbroken_lines = _MAX_UNBROKEN_LINES
        self._top_level_block_ids = {id(block) for block in chapter.children}
        self._section_title = ""

    def write(self, node: Node) -> str:
        if id(node) not in self._top_level_block_ids:
            return super().write(node)
        if self.chapter.name == BIBLIOGRAPHY_CHAPTER_NAME:
            return self._write_bibliography(node)
        if not isinstance(node, nodes.Heading):
            return "".join(self._write_slide(part) for part in _split_block(node))
        if node.level <= 2:
            heading_text = extract_plain_text(get_heading_inlines(node, self.context.labels))
            self._section_title = f"{node.number}\u2002{heading_text}".strip()
        chapter_heading = super().write(node) if node.level == 1 else ""
        return f'<div class="opening">{chapter_heading}</div>' if chapter_heading else ""

    def _write_bibliography(self, node: Node) -> str:
        """Write all bibliography entries when `node` is the heading, so that they share slides."""
        if not isinstance(node, nodes.Heading):
            return ""
        title = html.escape(extract_plain_text([node]))
        entries = self.chapter.children[1:]
        content = "".join(map(super().write, entries))
        attributes = f'{self.format_id_attribute(node)} data-title="{title}" data-label="{title}"'
        return f'<div class="slide"{attributes}>{content}</div>'

    def _write_slide(self, block: Node) -> str:
        labels = self.context.labels
        header = (
            extract_plain_text(build_box_header(block, labels))
            if isinstance(block, nodes.Box)
            else ""
        )
        title = html.escape(self._section_title)
        label = html.escape(header or self._section_title)
        # A short block gets a larger font, unless it has a display, table, picture or code block,
        # which need the full width.
        is_brief = measure_text_length([block]) <= _MAX_BRIEF_LENGTH and not any(
            isinstance(node, nodes.Display | nodes.Table | nodes.Picture | nodes.CodeBlock)
            for node in block.walk()
        )
        self._math_context.available_width = (
            _TEXT_WIDTH / _BRIEF_FONT_SCALE if is_brief else _TEXT_WIDTH
        )
        content = super().write(block)
        classes = "slide brief" if is_brief else "slide"
        attributes = f'class="{classes}" data-title="{title}" data-label="{label}"'
        if isinstance(block, nodes.Box) and block.kind == "figure":
            caption_line_count = math.ceil(
                (len(header) + measure_text_length(block.title)) / _CAPTION_LINE_LENGTH
            )
            attributes += f' style="--caption-lines:{min(caption_line_count, 6)}"'
        return f"<div {attributes}>{content}</div>"

    def write_Table(self, node: nodes.Table, attributes: str = "") -> str:
        columns = zip(*(row.children for row in node.children), strict=True)
        row_length = 0
        for column in columns:
            row_length += max(measure_text_length([cell]) for cell in column) + 3
        height = sum(_estimate_row_heights(node))
        is_small = height <= _MAX_SMALL_TABLE_ROWS and row_length <= 2 * _TEXT_WIDTH
        self.mark_tall_rows(node, _TABLE_WIDTH, _MAX_ROWS_PER_SLIDE)
        # Bypass the parent class, which reduces the font size of a wide table.
        return HtmlWriter.write_Table(self, node, ' class="large"' if is_small else attributes)


def _split_block(block: Node) -> Iterator[Node]:
    """Yield `block` once for each part of its table, with the caption repeated.

    A block that does not have exactly one table is yielded unchanged.
    """
    tables = [node for node in (block, *block.children) if isinstance(node, nodes.Table)]
    if len(tables) != 1:
        yield block
        return
    for part_index, table in enumerate(_split_table(tables[0])):
        part = copy(block)
        part.children = [table if child is tables[0] else child for child in block.children]
        if part_index and isinstance(part, nodes.Target):
            part.name = ""
        yield table if block is tables[0] else part


def _split_table(table: nodes.Table) -> Iterator[nodes.Table]:
    """Split `table` into row groups of similar size and column groups that fit a slide.

    Each part repeats the header row and the first column.
    """
    for columns in split_columns(table, _TABLE_WIDTH):
        header_row, *rows = columns.children
        header_height, *heights = _estimate_row_heights(columns)
        capacity = max(_MAX_ROWS_PER_SLIDE + 1 - header_height, 1)
        for indices in _group_rows(heights, capacity):
            yield nodes.Table(
                line=table.line, children=[header_row, *(rows[index] for index in indices)]
            )


def _estimate_row_heights(table: nodes.Table) -> list[float]:
    """Estimate the height of each row with its footnotes, where a row of one line has 1."""
    heights = []
    line_counts = estimate_line_counts(table, _TABLE_WIDTH)
    for row, line_count in zip(table.children, line_counts, strict=True):
        for note in row.find_all(nodes.Note):
            # One more line is for the rule and the space above it.
            line_count += 1 + math.ceil(measure_text_length(note.children) / _CAPTION_LINE_LENGTH)
        heights.append(1 + (line_count - 1) * _LINE_HEIGHT)
    return heights


def _group_rows(heights: list[float], capacity: float) -> list[list[int]]:
    """Group the indices of `heights` evenly. Only a group of one row may exceed `capacity`."""
    heights = [min(height, capacity) for height in heights]
    offsets = list(accumulate(heights))
    if not offsets:
        return [[]]
    group_count = math.ceil(offsets[-1] / capacity)
    while True:
        groups: dict[int, list[int]] = {}
        for index, offset in enumerate(offsets):
            number = math.ceil(round(offset * group_count / offsets[-1], 6))
            groups.setdefault(number, []).append(index)
        if all(sum(heights[index] for index in group) <= capacity for group in groups.values()):
            return list(groups.values())
        group_count += 1 + group_count // 10
