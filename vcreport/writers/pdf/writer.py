"""Serialize a chapter to the HTML from which its PDF pages are laid out."""

import html
import re

from vcreport.document import nodes
from vcreport.document.nodes import Node
from vcreport.document.visitor import extract_plain_text
from vcreport.writers.assets import add_asset
from vcreport.writers.formulas import RowAnnotation, pdf
from vcreport.writers.html.writer import ChapterContext, HtmlWriter
from vcreport.writers.images import get_media_type
from vcreport.writers.pdf.table_fit import (
    PAGE_WIDTH,
    estimate_line_counts,
    format_fit_attributes,
    split_for_page,
)

# The line width that a list item, box or quote takes for its indent, in ems.
_INDENT_EMS = 2
# A column header of at most this many characters is not wrapped.
_MAX_SHORT_HEADER_LENGTH = 3
# A table row, or a table, with more lines of text may break across pages.
_MAX_UNBROKEN_ROW_LINES = 15
_MAX_UNBROKEN_TABLE_LINES = 36
# In characters. WeasyPrint never breaks a footnote across pages, so a longer one is split.
_FOOTNOTE_CHUNK_LENGTH = 800
_SENTENCE = re.compile(r".{1,300}?(?:[.!?] |[。！？]|\Z)|.{1,300} |.{300}", re.DOTALL)


class PdfWriter(HtmlWriter):
    """Write HTML for WeasyPrint. `math_context` collects its image assets and warnings."""

    def __init__(
        self, chapter: nodes.Chapter, context: ChapterContext, math_context: pdf.PdfMathContext
    ) -> None:
        super().__init__(chapter, context)
        self._math_context = math_context
        self._written_note_numbers: set[str] = set()
        self._tall_row_ids: set[int] = set()

    def write(self, node: Node) -> str:
        indent = _INDENT_EMS if isinstance(node, nodes.Box | nodes.Item | nodes.Quote) else 0
        self._math_context.available_width -= indent
        markup = super().write(node)
        self._math_context.available_width += indent
        return markup

    def write_Formula(self, node: nodes.Formula) -> str:
        """Write an inline formula, in a wrapper element only if it must reset the font.

        Each element adds layout time.
        """
        self._math_context.location = self.file, node.line
        formula = pdf.render_inline(node.math, self._math_context)
        return f'<span class="formula">{formula}</span>' if self.active_fonts else formula

    def write_display_formula(self, formula: nodes.Formula, marks: list[RowAnnotation]) -> str:
        self._math_context.location = self.file, formula.line
        return pdf.render_display(formula.math, marks, self._math_context)

    def write_Note(self, node: nodes.Note) -> str:
        if self.links_suppressed:
            return ""
        if node.number in self._written_note_numbers:
            return f'<sup class="footnote-again">{node.number}</sup>'
        self._written_note_numbers.add(node.number)
        first_chunk, *later_chunks = map(self.write_all, _split_footnote(node.children))
        continued = (f'<span class="footnote continued">{text}</span>' for text in later_chunks)
        footnote = f'<span class="footnote" data-number="{node.number}">{first_chunk}</span>'
        return footnote + "".join(continued)

    def format_heading_attributes(self, node: nodes.Heading, inlines: list[Node]) -> str:
        text = html.escape(f"{node.number} {extract_plain_text(inlines)}".strip())
        return f'{super().format_heading_attributes(node, inlines)} data-text="{text}"'

    def write_picture(self, node: nodes.Picture, alt: str) -> str:
        if isinstance(node, nodes.Image):
            content = self.context.images[node.source]
        else:
            content = self.context.figures[node.source][0]
        url = add_asset(self._math_context.assets, get_media_type(content), content)
        return f'<img src="{url}" alt="{alt}">'

    def write_column_header(self, cell: nodes.Cell) -> str:
        """Prevent wrapping in a short header.

        Next to a wide column, a short Chinese header would otherwise wrap after each character.
        """
        content = super().write_column_header(cell)
        is_short = 1 < len(extract_plain_text([cell])) <= _MAX_SHORT_HEADER_LENGTH
        return f'<span class="whole">{content}</span>' if is_short else content

    def write_Table(self, node: nodes.Table, attributes: str = "") -> str:
        markup = ""
        for part in split_for_page(node):
            self.mark_tall_rows(part, PAGE_WIDTH, _MAX_UNBROKEN_ROW_LINES)
            markup += super().write_Table(part, format_fit_attributes(part))
        return markup

    def mark_tall_rows(self, table: nodes.Table, width: float, max_line_count: int) -> None:
        """Let the rows of `table` that have over `max_line_count` lines break across pages."""
        rows = zip(table.children, estimate_line_counts(table, width), strict=True)
        self._tall_row_ids = {id(row) for row, line_count in rows if line_count > max_line_count}

    def write_Row(self, node: nodes.Row) -> str:
        if id(node) in self._tall_row_ids:
            return f'<tr class="tall">{self.write_all(node.children)}</tr>'
        return super().write_Row(node)

    def is_long_figure(self, box: nodes.Box) -> bool:
        line_count = 0
        for table in box.find_all(nodes.Table):
            for part in split_for_page(table):
                line_count += sum(estimate_line_counts(part, PAGE_WIDTH))
        return line_count > _MAX_UNBROKEN_TABLE_LINES or super().is_long_figure(box)


def _split_footnote(inlines: list[Node]) -> list[list[Node]]:
    """Split a footnote's `inlines` into chunks, at the end of a sentence where possible."""
    chunks: list[list[Node]] = [[]]
    length = 0
    for node in inlines:
        is_text = isinstance(node, nodes.Text)
        parts = (
            map(nodes.Text, _SENTENCE.findall(extract_plain_text([node]))) if is_text else [node]
        )
        for part in parts:
            text = extract_plain_text([part])
            chunks[-1].append(part)
            length += len(text)
            ends_sentence = text.rstrip().endswith(tuple(".!?。！？"))
            if length > (_FOOTNOTE_CHUNK_LENGTH if ends_sentence else 2 * _FOOTNOTE_CHUNK_LENGTH):
                chunks.append([])
                length = 0
    return [chunk for chunk in chunks if chunk] or [[]]
