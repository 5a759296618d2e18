"""Parse the CSV file or Excel workbook that a chapter shows as a table."""

from collections.abc import Sequence

from msgspec import Struct

from vcreport.errors import InputError
from vcreport.fonts import require_glyphs
from vcreport.project.spreadsheets import (
    MAX_ROWS,
    Row,
    create_row_limit_error,
    read_worksheets,
    reject_extra_cells,
)

MAX_COLUMNS = 50


class DataTable(Struct, frozen=True):
    """A parsed file. Rows are as long as the header; cells are single lines of literal text."""

    header: list[str]
    rows: list[list[str]]
    # The single-cell rows above the header, such as a title.
    title_lines: list[str]
    # What was inferred about the file, to tell the author.
    notes: list[str] = []


def parse_data_table(content: bytes, file: str) -> DataTable:
    """Parse the first worksheet of `content`, detecting its header. Report errors in `file`."""
    worksheet, *other_worksheets = read_worksheets(content, file, skip_hidden=True)
    rows = worksheet.rows
    used_columns = find_used_columns(rows)
    header_index = find_header_index(rows)
    header, *body = rows[header_index:]
    if len(body) > MAX_ROWS:
        raise create_row_limit_error(file)
    if len(used_columns) > MAX_COLUMNS:
        message = f"a table may have at most {MAX_COLUMNS} columns; select some in a demo"
        raise InputError(message, file, header.line)
    for row in body:
        reject_extra_cells(row, header, file)
    text = "\n".join(" ".join(row.cells) for row in rows)
    require_glyphs(text, file, [row.line for row in rows])

    notes = [f"read as {worksheet.legacy_encoding}"] if worksheet.legacy_encoding else []
    if other_worksheets:
        notes.append(f"only the first worksheet, {worksheet.name!r}, is shown")
    title_lines = [" ".join(filter(None, row.cells)) for row in rows[:header_index]]
    table = [[row.get_cell(column) for column in used_columns] for row in (header, *body)]
    return DataTable(table[0], table[1:], title_lines, notes)


def find_used_columns(rows: Sequence[Row]) -> list[int]:
    """Return the indexes of non-empty columns. Spreadsheets pad rows to the last cell ever used."""
    used_columns: set[int] = set()
    for row in rows:
        used_columns.update(column for column, cell in enumerate(row.cells) if cell)
    return sorted(used_columns)


def find_header_index(rows: Sequence[Row]) -> int:
    """Return the index of the first row that is not a title.

    A title fills only the first used column. A header may leave that column empty.
    """
    first_column = find_used_columns(rows)[0]
    for index, (_, cells) in enumerate(rows):
        if any(cells[first_column + 1 :]):
            # A row of digits is more likely a number with a decimal comma, below its header.
            return 0 if all(cell.isdigit() for cell in cells) else index
    return 0
