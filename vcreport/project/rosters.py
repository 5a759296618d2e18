"""Read the students of a roster, and skip its titles, totals and other rows."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width, normalize

from vcreport.diagnostics import DiagnosticCollector
from vcreport.errors import InputError
from vcreport.fonts import require_glyphs
from vcreport.project.data_tables import find_used_columns
from vcreport.project.documents import DocumentSpec
from vcreport.project.roster_columns import StudentList, find_header, find_student_lists, is_pinned
from vcreport.project.sources import Sources
from vcreport.project.spreadsheets import (
    MAX_ROWS,
    Row,
    Worksheet,
    create_row_limit_error,
    read_worksheets,
    reject_extra_cells,
)

# Each pattern matches a whole cell, in NFKC and lower case. Its key is the reason to skip the row.
_LABEL_PATTERNS = {
    "Points Possible": r"points possible|muted assignments .*|满分|可能的分数",
    "test student": r"student,? test|test,? student|.*_previewuser|"
    r"学生,? ?测[试验]|测[试验],? ?学生",
    "total": r"((grand|sub|class|overall|group|course)[ -]?)?(totals?|averages?|avg|median|maximum|"
    r"minimum|highest|lowest|std\.? ?dev|standard deviation|(mean|max|min) (score|mark|grade))"
    r"( (students|enrolled|enrollment|count|score|mark|grade|points))?([ :(=]+[\d(].*|\W*)|"
    r"(total \w+|number of students|\d+ (students?|records?|rows?))\b.*|"
    r"(班级|全班|总体?|课程)? ?([合总共小] ?计|[合總]計|汇总|平 ?均 ?(分数?|值|成绩)?|均[分值]|"
    r"总分|最[高低]分|最[大小]值|中位数|标准差|(及格|优秀)率|(应到|实到|学生|选课)?人数)(\W.*|\d.*)?|"
    r"共? ?\d+ ?[人名条].*",
    "note": r".*:.*|(printed|generated|exported|page \d|end of (list|report)).*|[-=_— ]+|"
    r"(instructor|teacher)('s signature)?|signature|date|notes?|\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|"
    r".*(签字|签名|盖章|日期|制表|打印|任课教师|教务处|以下空白).*|备注|说明|第 ?\d+ ?页.*",
}
# Labels of totals that are names too. The common names mark a total only beside other evidence.
_RARE_NAMES, _COMMON_NAMES = ("mean", "sum", "count"), ("max", "min")
# With no ID and no other cell beside it, a text that contains this is a remark or a subheading.
_REMARK = re.compile(
    r"(?i)[\d，。；]|\b(registrar|office|university|section|semester|confidential)\b"
)
_BLANK_ID = re.compile(r"(?i)\W*|#?n/a|无")
_MAX_LISTED_LINES = 10


class Student(NamedTuple):
    name: str
    # The cells of `id_column`, or else the roster's ID. With no ID column, the name.
    id: str


class _SkippedRow(NamedTuple):
    line: int
    # A fixed text, since a cell may contain a name.
    reason: str


def read_students(
    roster: str, sheet: DocumentSpec, sources: Sources, diagnostics: DiagnosticCollector
) -> list[Student]:
    """Return the students of `roster`, and report their count and the rows that were skipped."""
    worksheets = read_worksheets(sources.read_bytes(roster), roster)
    headers = [find_header(worksheet.rows, sheet) for worksheet in worksheets]
    students: list[Student] = []
    notes = []
    for number, (worksheet, header) in enumerate(zip(worksheets, headers, strict=True), 1):
        location = f" of worksheet {number}" if len(worksheets) > 1 else ""
        if header is None and any(headers):
            notes.append(f"skipped worksheet {number} (no name or ID column)")
            continue
        try:
            entries = list(_read_worksheet(worksheet, header, sheet, roster))
        except InputError as error:
            prefix = f"worksheet {worksheet.name!r}: " if location else ""
            raise InputError(prefix + error.message, roster, error.line) from None
        # Another worksheet may list the same students again, with or without their IDs.
        known = {*students, *(Student(name, name) for name, _ in students)}
        students += [item for item in entries if isinstance(item, Student) and item not in known]
        if skipped_rows := [item for item in entries if isinstance(item, _SkippedRow)]:
            notes.append(f"skipped {_describe_skipped_rows(skipped_rows)}{location}")
        if worksheet.legacy_encoding:
            notes.append(f"read as {worksheet.legacy_encoding}")
    if not students:
        raise InputError("this roster has no student under its header", roster)
    if len(students) > MAX_ROWS:
        raise create_row_limit_error(roster)
    is_plain_list = not any(headers) and len(find_used_columns(worksheets[0].rows)) == 1
    if is_plain_list and not sheet.columns:
        # Reading a header as a student only adds a sheet; the reverse would omit a student's sheet.
        diagnostics.add_warning(
            "no column is headed name or 姓名, so the first row is read as a student too",
            roster,
            worksheets[0].rows[0].line,
            hint=f"if it is a header, set documents.{sheet.name}.columns; otherwise add a header",
        )
    count = f"found {len(students)} student{'s' * (len(students) > 1)}"
    diagnostics.add_info("; ".join([count, *notes]), roster)
    return students


def _read_worksheet(
    worksheet: Worksheet, header: Row | None, sheet: DocumentSpec, roster: str
) -> Iterator[Student | _SkippedRow]:
    header_line = header.line if header else 0
    # A list that was laid out for printing repeats its titles on each page.
    titles = [row.cells for row in worksheet.rows if row.line < header_line]
    body = []
    for row in worksheet.rows:
        if row.cells in titles:
            yield _SkippedRow(row.line, "title")
        elif row.line > header_line:
            body.append(row)
    for columns in find_student_lists(header, worksheet.rows, sheet, roster):
        yield from _ListReader(columns, header, sheet, roster).read_rows(body)


class _ListReader(NamedTuple):
    """Reads one list of students."""

    columns: StudentList
    header: Row | None
    sheet: DocumentSpec
    roster: str

    def read_rows(self, rows: Sequence[Row]) -> Iterator[Student | _SkippedRow]:
        rows_with_id = list(filter(self._has_id, rows))
        # A first column of dates or remarks does not make its rows footers.
        has_label_column = any(_match_label(self._get_first_cell(row)) for row in rows_with_id[:1])
        previous_reason = ""
        has_student = is_numbered = False
        nameless_row = None
        for row in rows:
            cells = [cell for index in self.columns.span if (cell := row.get_cell(index))]
            if not cells:
                continue
            name = self._get_name(row)
            lacks_id = bool(rows_with_id) and not self._has_id(row) and not has_label_column
            # In a numbered list, a row with a label in place of its number is no student either.
            lacks_id |= is_numbered and bool(_match_label(cells[0])) and not self._has_id(row)
            reason = self._find_skip_reason(row, name, cells, lacks_id, previous_reason)
            previous_reason = reason
            # Below the last student, a row with no name and no ID is a footer.
            if reason == "no name" and (self._has_id(row) or (has_student and len(cells) > 1)):
                nameless_row = nameless_row or row
            if nameless_row and (not reason or self._has_id(nameless_row)):
                message = "this row has no name; add the name, or delete the row"
                raise InputError(message, self.roster, nameless_row.line)
            if reason:
                yield _SkippedRow(row.line, reason)
                continue
            if self.header:
                reject_extra_cells(row, self.header, self.roster)
            require_glyphs(name, self.roster, [row.line])
            has_student, is_numbered = True, cells[0].isdigit()
            yield Student(name, self._get_id(row) or name)

    def _find_skip_reason(
        self, row: Row, name: str, cells: list[str], lacks_id: bool, previous_reason: str
    ) -> str:
        """Return why `row` is not a student, or "" if it is one. `cells` are its filled ones."""
        if self.header and name and name == self._get_name(self.header):
            return "repeated header"
        # A footer's label may be in the first column, with a number or a teacher's name after it.
        first_label = _match_label(cells[0])
        has_letters = any(map(str.isalpha, name))
        if first_label and (not has_letters or lacks_id or cells[0].endswith((":", "："))):
            return first_label
        label = _match_label(name)
        if label and not (label == "note" and self._has_id(row) and not first_label):
            return label
        if not name:
            return "no name"
        is_total_likely = lacks_id or previous_reason == "total"
        total_labels = _RARE_NAMES + (_COMMON_NAMES if is_total_likely else ())
        if name.casefold() in total_labels and not self._has_id(row):
            return "total"
        if lacks_id and len(cells) == 1 and _REMARK.search(name):
            return "note"
        return ""

    def _get_name(self, row: Row) -> str:
        name = " ".join(filter(None, map(row.get_cell, self.columns.name_columns)))
        if self.columns.family_column is None:
            return _normalize_id(name)
        return _join_name(name, row.get_cell(self.columns.family_column))

    def _get_first_cell(self, row: Row) -> str:
        return next(filter(None, map(row.get_cell, self.columns.span)), "")

    def _has_id(self, row: Row) -> bool:
        """Return whether an ID column has an ID or an address, and not a label or a date."""
        cells = map(row.get_cell, self.columns.id_columns)
        return any(re.fullmatch(r"\S*[\d@]\S*", cell) and not _match_label(cell) for cell in cells)

    def _get_id(self, row: Row) -> str:
        id_columns = self.columns.configured_id_columns or self.columns.id_columns[:1]
        cells = list(map(row.get_cell, id_columns))
        if is_pinned(self.sheet) and any(cells):
            # A pinned sheet's numbers follow the exact text.
            return " ".join(filter(None, cells))
        for column, cell in zip(id_columns, cells, strict=True):
            if _BLANK_ID.fullmatch(cell):
                raise self._create_blank_id_error(row, column)
            if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", cell):
                raise InputError(
                    f"the ID {cell} has lost digits in a spreadsheet; "
                    "export the roster again, with that column formatted as text",
                    self.roster,
                    row.line,
                )
        return " ".join(map(_normalize_id, cells))

    def _create_blank_id_error(self, row: Row, column: int) -> InputError:
        heading = self.header.get_cell(column) if self.header else ""
        setting = f"documents.{self.sheet.name}.id_column"
        hint = f"set {setting} to a column that is filled for every student"
        other_columns = list(filter(row.get_cell, self.columns.id_columns[1:]))
        if self.header and other_columns and not self.sheet.id_column:
            hint += f", such as {self.header.get_cell(other_columns[0])!r}"
        return InputError(
            f"this student has no ID in column {heading or column + 1!r}, and the sheet's numbers "
            f"and address follow the ID; fill it in, delete the row, or {hint}",
            self.roster,
            row.line,
        )


def _match_label(cell: str) -> str:
    text = normalize("NFKC", cell).casefold()
    # No label is long, and the limit bounds the time that the patterns take.
    matches = (key for key, pattern in _LABEL_PATTERNS.items() if re.fullmatch(pattern, text[:200]))
    return next(matches, "")


def _normalize_id(cell: str) -> str:
    """Return the digits of an ID that was exported as 7.0, or protected as '007 or ="007"."""
    match = re.fullmatch(r"""(\d+)\.0+|'(\d\w*)|="(\w+)\"""", cell)
    return "".join(filter(None, match.groups())) if match else cell


def _join_name(given_name: str, family_name: str) -> str:
    """Join a Chinese, Japanese or Korean name as 王小明, and any other as Ann Abel."""
    if all(east_asian_width(character) == "W" for character in family_name + given_name):
        # A column headed 姓名 or Name may contain the whole name already.
        if len(given_name) > len(family_name) and given_name.startswith(family_name):
            return given_name
        return family_name + given_name
    if given_name.endswith(f" {family_name}"):
        return given_name
    if family_name.startswith(f"{given_name} ") or family_name.endswith(f", {given_name}"):
        return family_name
    return f"{given_name} {family_name}".strip()


def _describe_skipped_rows(rows: Sequence[_SkippedRow]) -> str:
    """Return a text such as "lines 1, 2 (title), line 9 (total)"."""
    lines_by_reason: dict[str, list[str]] = {}
    for line, reason in sorted(set(rows)):
        lines_by_reason.setdefault(reason, []).append(str(line))
    descriptions = []
    for reason, lines in lines_by_reason.items():
        listed = ", ".join(lines[:_MAX_LISTED_LINES])
        if len(lines) > _MAX_LISTED_LINES:
            listed += f" and {len(lines) - _MAX_LISTED_LINES} more"
        descriptions.append(f"line{'s' * (len(lines) > 1)} {listed} ({reason})")
    return ", ".join(descriptions)
