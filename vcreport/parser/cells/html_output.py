"""Extract the tables and the text of an HTML output. None of its markup reaches a page."""

from html.parser import HTMLParser
from itertools import count

from vcreport.project.cells import CellOutput

_DYNAMIC_TAGS = ("script", "iframe", "video", "audio", "canvas", "object", "embed", "img", "svg")
_INVISIBLE_TAGS = ("script", "style", "svg", "title")
_BLOCK_TAGS = ("p", "div", "br", "li", "pre", "caption", "h1", "h2", "h3", "h4", "h5", "h6")
_MAX_SPAN = 100


class HtmlOutput(HTMLParser):
    """`is_dynamic` is true if the HTML has content that `outputs` cannot represent."""

    def __init__(self) -> None:
        super().__init__()
        self.outputs: list[CellOutput] = []
        self.is_dynamic = False
        self.is_data_frame = False
        self._invisible_tag = ""
        self._text_parts: list[str] = []
        # The open table's text by row and column, and the positions that its open cell covers.
        self._grid: dict[int, dict[int, str]] = {}
        self._cell_positions: list[tuple[int, int]] = []
        self._row_index = -1
        self._header_row_count = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self.is_dynamic |= tag in _DYNAMIC_TAGS
        if tag in _INVISIBLE_TAGS and not self._invisible_tag:
            self._invisible_tag = tag
        elif tag in _BLOCK_TAGS:
            self._text_parts.append("\n")
        elif tag == "table":
            self.is_data_frame |= "dataframe" in (attributes.get("class") or "")
            self.flush_content()
        elif tag == "tr":
            self._close_cell()
            self._flush_text()
            self._row_index += 1
        elif tag in ("td", "th"):
            self._close_cell()
            self._text_parts.clear()
            self._open_cell(_parse_span(attributes, "rowspan"), _parse_span(attributes, "colspan"))

    def handle_endtag(self, tag: str) -> None:
        if tag == self._invisible_tag:
            self._invisible_tag = ""
        elif tag in ("td", "th"):
            self._close_cell()
        elif tag == "thead":
            self._header_row_count = self._row_index + 1
        elif tag == "table":
            self.flush_content()

    def handle_data(self, data: str) -> None:
        if not self._invisible_tag:
            self._text_parts.append(data)

    def flush_content(self) -> None:
        """Move the open table and the pending text to `outputs`."""
        self._close_cell()
        self._flush_text()
        if self._grid:
            width = max(map(max, self._grid.values())) + 1
            rows = [
                [cells.get(column, "") for column in range(width)]
                for _, cells in sorted(self._grid.items())
            ]
            # pandas has a header row for each level of the columns, and one for the index's name.
            header_count = max(self._header_row_count, 1)
            columns = zip(*rows[:header_count], strict=True)
            header = [" ".join(filter(None, texts)) for texts in columns]
            self.outputs.append(CellOutput("table", rows=[header, *rows[header_count:]]))
        self._grid, self._row_index, self._header_row_count = {}, -1, 0

    def _flush_text(self) -> None:
        if text := "".join(self._text_parts).strip():
            self.outputs.append(CellOutput("text", text))
        self._text_parts.clear()

    def _open_cell(self, row_span: int, column_span: int) -> None:
        occupied = self._grid.get(self._row_index, {})
        first_column = next(column for column in count() if column not in occupied)
        for row in range(self._row_index, self._row_index + row_span):
            columns = range(first_column, first_column + column_span)
            self._cell_positions += ((row, column) for column in columns)

    def _close_cell(self) -> None:
        if self._cell_positions:
            text = " ".join("".join(self._text_parts).split())
            for row, column in self._cell_positions:
                self._grid.setdefault(row, {})[column] = text
            self._cell_positions, self._text_parts = [], []


def _parse_span(attributes: dict[str, str | None], name: str) -> int:
    text = attributes.get(name) or ""
    return min(max(int(text[:9]), 1), _MAX_SPAN) if text.isdecimal() else 1


def parse_html_output(html: str) -> HtmlOutput:
    parser = HtmlOutput()
    parser.feed(html)
    parser.close()
    parser.flush_content()
    return parser
