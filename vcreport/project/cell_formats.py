"""Read how a workbook displays its cells. calamine returns only their values."""

import io
import posixpath
import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import product
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

# The standard formats, by ID, that `format_number` supports.
_BUILTIN_FORMATS = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_PLAIN_FORMAT = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%?)(?:_.| )*(?:;.*)?")
_MAX_COLUMN = 16384


class CellFormats(NamedTuple):
    """The display settings of a worksheet. Lines and columns count from 1."""

    number_formats: dict[tuple[int, int], str]
    hidden_lines: set[int]
    hidden_columns: set[int]


def read_cell_formats(archive: ZipFile) -> dict[str, CellFormats]:
    """Return the settings of each worksheet in `archive`, by its name."""

    def iter_elements(part: str, path: str) -> Iterator[Element]:
        if part in archive.namelist():
            yield from fromstring(archive.read(part)).iterfind(path)

    codes = dict(_BUILTIN_FORMATS)
    for element in iter_elements("xl/styles.xml", "{*}numFmts/{*}numFmt"):
        codes[element.get("numFmtId", "")] = element.get("formatCode", "")
    styles = iter_elements("xl/styles.xml", "{*}cellXfs/{*}xf")
    codes_by_style = {
        str(index): codes.get(style.get("numFmtId", ""), "") for index, style in enumerate(styles)
    }
    parts = {
        element.get("Id"): posixpath.join("/xl", element.get("Target", "")).lstrip("/")
        for element in iter_elements("xl/_rels/workbook.xml.rels", "*")
    }
    formats = {}
    for sheet in iter_elements("xl/workbook.xml", "{*}sheets/{*}sheet"):
        part_id = next((value for key, value in sheet.items() if key.endswith("}id")), "")
        elements = iter_elements(parts.get(part_id, ""), "*/*")
        formats[sheet.get("name", "")] = _collect_formats(elements, codes_by_style)
    return formats


def read_xls_cell_formats(content: bytes) -> dict[str, CellFormats]:
    """Return the settings of each worksheet in an xls workbook, by its name."""
    import xlrd

    try:
        workbook = xlrd.open_workbook(
            file_contents=content, formatting_info=True, logfile=io.StringIO()
        )
    except Exception as error:
        # A damaged file can fail in any way.
        raise ValueError(str(error)) from None
    codes = [workbook.format_map[style.format_key].format_str or "" for style in workbook.xf_list]
    formats = {}
    for sheet in workbook.sheets():
        cells = product(range(sheet.nrows), range(sheet.ncols))
        formats[sheet.name] = CellFormats(
            {
                (row + 1, column + 1): codes[sheet.cell_xf_index(row, column)]
                for row, column in cells
            },
            {index + 1 for index, row in sheet.rowinfo_map.items() if row.hidden},
            {index + 1 for index, column in sheet.colinfo_map.items() if column.hidden},
        )
    return formats


def _collect_formats(elements: Iterator[Element], codes_by_style: dict[str, str]) -> CellFormats:
    formats = CellFormats({}, set(), set())
    line = 0
    for element in elements:
        tag = element.tag.rpartition("}")[2]
        is_hidden = element.get("hidden") in ("1", "true")
        if tag == "col" and is_hidden:
            last_column = min(int(element.get("max", 0)), _MAX_COLUMN)
            formats.hidden_columns.update(
                range(max(int(element.get("min", 1)), 1), last_column + 1)
            )
        elif tag == "row":
            # A row or cell with no reference follows the previous one.
            line, column = int(element.get("r", line + 1)), 0
            if is_hidden:
                formats.hidden_lines.add(line)
            for cell in element:
                column = _parse_column(cell.get("r", "")) or column + 1
                if code := codes_by_style.get(cell.get("s", "0")):
                    formats.number_formats[line, column] = code
    return formats


def _parse_column(reference: str) -> int:
    column = 0
    for letter in filter(str.isalpha, reference.upper()):
        column = column * 26 + ord(letter) - ord("A") + 1
    return column


def format_number(value: float, code: str) -> str:
    """Apply leading zeros, fixed decimals, thousands and percent. Ignore any other `code`."""
    # Excel stores every number as a float, and shows 15 digits.
    text = f"{value:.15g}"
    match = _PLAIN_FORMAT.fullmatch(code)
    if match is None:
        return text
    has_thousands, zeros, decimals, percent = match.groups("")
    width = len(zeros) + (len(decimals) + 1 if decimals else 0)
    with localcontext(rounding=ROUND_HALF_UP):
        number = Decimal(text).scaleb(2 if percent else 0)
        return f"{number:z0{width}{',' if has_thousands else ''}.{len(decimals)}f}{percent}"
