"""Read a CSV file or an Excel workbook into rows of text."""

import csv
import datetime
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from vcreport.errors import InputError
from vcreport.project.mojibake import find_mojibake

MAX_ROWS = 2000
# Reading stops here. The surplus is for titles, headers and totals.
_MAX_READ_ROWS = MAX_ROWS + 500
_MAX_UNZIPPED_BYTES = 16 * 2**20
# On a tie the earlier one wins, since a file that uses ; or tabs may have decimal commas.
_SEPARATORS = "\t;,|"
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_LEGACY_ENCODING_NAMES = {"gb18030": "GBK", "cp1252": "Windows-1252"}
_XLSX_SIGNATURE, _XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    """A row that is not blank. Each cell is one line of text."""

    line: int
    cells: list[str]

    def get_cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class Worksheet(NamedTuple):
    """At least one row. A CSV file is one worksheet with no `name`."""

    rows: list[Row]
    name: str = ""
    # The encoding of a CSV file, if it is not Unicode and so had to be inferred.
    legacy_encoding: str = ""


def read_worksheets(content: bytes, file: str, *, skip_hidden: bool = False) -> list[Worksheet]:
    """Return the visible worksheets that have rows. `content` determines the format.

    `skip_hidden` omits the hidden rows and columns of a workbook.
    """
    if content.startswith((_XLSX_SIGNATURE, _XLS_SIGNATURE)):
        worksheets = _read_workbook(content, file, skip_hidden)
    else:
        worksheets = [_read_csv(content, file)]
    worksheets = [worksheet for worksheet in worksheets if worksheet.rows]
    if not worksheets:
        raise InputError("this file has no rows; the first one names the columns", file)
    if any(len(worksheet.rows) > _MAX_READ_ROWS for worksheet in worksheets):
        raise create_row_limit_error(file)
    return worksheets


def create_row_limit_error(file: str) -> InputError:
    message = f"a table or roster may have at most {MAX_ROWS} rows"
    return InputError(f"{message}; split the file, or filter or aggregate the data in a demo", file)


def reject_extra_cells(row: Row, header: Row, file: str) -> None:
    if any(row.cells[len(header.cells) :]):
        raise InputError(
            f"this row has {len(row.cells)} cells, but the header has {len(header.cells)}; "
            "put double quotes around a cell that contains the separator",
            file,
            row.line,
        )


def _collect_rows(rows: Iterable[Row]) -> list[Row]:
    """Normalize the spaces in `rows`, drop the blank ones, and stop just past the limit."""
    filled_rows = (row for row in rows if "".join(row.cells).strip())
    return [
        Row(line, [" ".join(cell.split()) for cell in cells])
        for line, cells in islice(filled_rows, _MAX_READ_ROWS + 1)
    ]


def _read_workbook(content: bytes, file: str, skip_hidden: bool) -> list[Worksheet]:
    from xml.etree.ElementTree import ParseError
    from zipfile import BadZipFile, ZipFile

    from python_calamine import CalamineError, PasswordError, SheetVisibleEnum, load_workbook

    from vcreport.project.cell_formats import (
        CellFormats,
        format_number,
        read_cell_formats,
        read_xls_cell_formats,
    )

    def iter_rows(values: Iterable[Iterable[object]], formats: CellFormats) -> Iterator[Row]:
        for line, row in enumerate(values, 1):
            cells = []
            for column, value in enumerate(row, 1):
                if skip_hidden and (
                    line in formats.hidden_lines or column in formats.hidden_columns
                ):
                    cells.append("")
                elif isinstance(value, int | float) and not isinstance(value, bool):
                    cells.append(
                        format_number(value, formats.number_formats.get((line, column), ""))
                    )
                else:
                    cells.append(_format_cell(value))
            yield Row(line, cells)

    worksheets = []
    try:
        formats_by_name = {}
        if content.startswith(_XLSX_SIGNATURE):
            archive = ZipFile(io.BytesIO(content))
            # A whole worksheet is loaded before its rows can be counted.
            parts = [
                part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))
            ]
            if sum(part.file_size for part in parts) > _MAX_UNZIPPED_BYTES:
                raise create_row_limit_error(file)
            formats_by_name = read_cell_formats(archive)
        workbook = load_workbook(io.BytesIO(content))
        if not content.startswith(_XLSX_SIGNATURE):
            formats_by_name = read_xls_cell_formats(content)
        for metadata in workbook.sheets_metadata:
            if metadata.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                values: Iterable[Iterable[object]]
                values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                formats = formats_by_name.get(metadata.name, CellFormats({}, set(), set()))
                worksheets.append(Worksheet(_collect_rows(iter_rows(values, formats)), sheet.name))
    except PasswordError:
        raise InputError("this workbook has a password; save a copy without it", file) from None
    except InputError:
        raise
    except (CalamineError, BadZipFile, ParseError, RuntimeError, ValueError, zlib.error) as error:
        message = f"this is not a readable Excel workbook ({error}); save it again as xlsx or CSV"
        raise InputError(message, file) from None
    return worksheets


def _format_cell(value: object) -> str:
    """Format a value that is not a number."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime | datetime.time) and not value.second:
        return str(value).removesuffix(":00")
    # An error such as #N/A has its text in `value`.
    return str(getattr(value, "value", value))


def _read_csv(content: bytes, file: str) -> Worksheet:
    from charset_normalizer import from_bytes

    # Names and numbers are not prose, so no `threshold` of irregularity may exclude an encoding.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100)
    # A short UTF-8 file with symbols such as °C may score better as another encoding.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    text = str(match or "")
    if match is None or "\0" in text:
        message = "this is neither an Excel workbook nor text in UTF-8, UTF-16, GBK or Windows-1252"
        raise InputError(f"{message}; save it as xlsx or as CSV UTF-8", file)
    if re.match(r"(?i)\s*<(!doctype|html|head|meta|style|table|\?xml)\b", text):
        message = "this is a web page or XML with a spreadsheet's file name"
        raise InputError(f"{message}; open it in Excel and save it as xlsx", file)
    is_utf_8 = "utf_8" in match.could_be_from_charset
    encoding = "" if is_utf_8 else _LEGACY_ENCODING_NAMES.get(match.encoding, "")
    if encoding and (offset := find_mojibake(text, match.encoding)) is not None:
        raise InputError(
            f"this file's encoding is not UTF-8, and as {encoding} this line is garbled; "
            "save it as xlsx or as CSV UTF-8",
            file,
            len(re.findall(r"\r\n?|\n", text[:offset])) + 1,
        )
    if declaration := re.match(r'(?i)"?sep=(.)"?(\r|\n|$)', text):
        rows = _parse_csv(text, declaration[1], file)[1:]
    else:
        rows = _parse_csv(text, _detect_separator(text, file), file)
    return Worksheet(rows, legacy_encoding=encoding)


def _detect_separator(text: str, file: str) -> str:
    """Return the separator that gives the most rows the same cell count."""

    def count_consistent_rows(separator: str) -> int:
        try:
            row_counts = Counter(len(row.cells) for row in _parse_csv(text, separator, file))
        except InputError:
            return 0
        return max((count for width, count in row_counts.items() if width > 1), default=0)

    counts = {separator: count_consistent_rows(separator) for separator in _SEPARATORS}
    best_separator = max(counts, key=counts.__getitem__)
    row_count = sum(1 for _ in islice(re.finditer(r"\w[^\r\n]*", text), _MAX_READ_ROWS))
    return best_separator if counts[best_separator] > max(row_count - 1, 0) / 10 else ","


def _parse_csv(text: str, separator: str, file: str) -> list[Row]:
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(\r\n?|\n|$)", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    def iter_rows() -> Iterator[Row]:
        line = 1
        try:
            for cells in reader:
                yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error:
            message = 'a double quote in this row is not closed; inside a cell, write it twice: ""'
            raise InputError(message, file, line) from None

    return _collect_rows(iter_rows())
