"""Find a roster's header, and the columns that hold each student's name and ID."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from string import ascii_uppercase
from typing import NamedTuple
from unicodedata import normalize

from vcreport.errors import InputError
from vcreport.project.data_tables import find_header_index, find_used_columns
from vcreport.project.documents import DocumentSpec
from vcreport.project.spreadsheets import Row
from vcreport.project.toml_files import suggest_name

_MAX_TITLE_ROWS = 50
# Cell patterns: text that may be a name, an ID, and an e-mail address.
_TEXT = r"\W*[^\W\d][^\d@]*"
_ID = r"[A-Za-z]*\d{4,}([A-Za-z]|\.0+)?"
_EMAIL_ADDRESS = r"[^\s@]+@[^\s@]+"
# The normalized headings of each field, in order of preference.
_HEADINGS_BY_FIELD = {
    "name": "fullname studentname studentfullname 姓名 学生姓名 學生姓名 全名 name 名字 "
    "studentsname nameofstudent lastnamefirstname firstnamelastname firstnamesurname displayname "
    "中文姓名 中文名",
    "given": "firstname givenname forename firstnames givennames forenames first namefirst "
    "studentfirstname vorname 名 名字",
    "middle": "middlename",
    "family": "lastname familyname surname last namelast studentlastname 姓 姓氏",
    # These also occur as titles and as values, so they rank lowest.
    "student": "student students names variant variants 学生 學生 学员 学生名单 名单",
    "id": "学号 學號 学生学号 studentid studentnumber studentno studentidnumber idnumber id 学生id "
    "学工号 学籍号 学生编号 id号 sid matriculationnumber matricno rollnumber rollno "
    "sisuserid userid orgdefinedid netid username 用户名 sisloginid email emailaddress "
    "电子邮件地址 email地址 电子邮件 电子邮箱 邮箱",
}


class StudentList(NamedTuple):
    """The column indexes of one list of students. A roster may have several side by side."""

    span: range
    name_columns: list[int]
    # The family name, if it is separate from `name_columns`.
    family_column: int | None
    # The recognized ID columns, in order of preference, and those of the sheet's `id_column`.
    id_columns: list[int]
    configured_id_columns: list[int]


def is_pinned(sheet: DocumentSpec) -> bool:
    """Return whether `sheet` has both settings that keep the numbers of sheets from 0.2.0."""
    return sheet.seed is not None and bool(sheet.id_column)


def normalize_heading(heading: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFKC", heading).casefold()))


def find_header(rows: Sequence[Row], sheet: DocumentSpec) -> Row | None:
    """Return the row that best names the columns, or None if no row does."""
    names = {*sheet.columns, *sheet.id_column}.difference(ascii_uppercase)
    configured = set(map(normalize_heading, names))
    best_row, best_score = None, (False, 0, False)
    max_cell_count = 0
    for row, next_row in pairwise([*rows[:_MAX_TITLE_ROWS], Row(0, [])]):
        fields = _find_fields(row.cells, range(len(row.cells)))
        cell_count = sum(map(bool, row.cells))
        if list(fields) == ["student"]:
            # Alone, that heading may be a role, as "Student", or a title, as "学生名单".
            column = fields["student"][0]
            is_role = cell_count <= max_cell_count or row.cells[column] == next_row.get_cell(column)
            if is_role or cell_count == 1 < sum(map(bool, next_row.cells)):
                fields = {}
        max_cell_count = max(max_cell_count, cell_count)
        has_configured = bool(configured) and configured <= set(map(normalize_heading, row.cells))
        score = (has_configured, len(fields), "name" in fields)
        if score > best_score:
            best_row, best_score = row, score
    return best_row


def find_student_lists(
    header: Row | None, rows: Sequence[Row], sheet: DocumentSpec, roster: str
) -> list[StudentList]:
    """Return the lists in `rows`. Raise InputError if a column that `sheet` names is missing."""
    headings = header.cells if header else []
    student_lists = []
    for span in _split_header(headings, max(len(row.cells) for row in rows), sheet):
        fields = _find_fields(headings, span)
        name_columns, family_column = _select_name_columns(fields)
        id_columns = fields.get("id", [])
        if header is None:
            name_columns, id_columns = _infer_columns(rows, sheet)
        configured: dict[str, list[int]] = {}
        for key, names in (("columns", sheet.columns), ("id_column", sheet.id_column)):
            configured[key] = []
            for name in names:
                index = find_column(name, headings, span)
                if index is None:
                    known_row = header or rows[find_header_index(rows)]
                    message = f"documents.{sheet.name}.{key}: no column is headed {name!r}"
                    hint = suggest_name(name, list(filter(None, known_row.cells)))
                    raise InputError(f"{message}; {hint}", roster, known_row.line)
                configured[key].append(index)
        if sheet.columns:
            name_columns, family_column = configured["columns"], None
        elif header and not (fields.keys() & {"name", "student"} or family_column is not None):
            # The header has at most one part of a name. A pinned sheet may be named by its IDs.
            if name_columns or not is_pinned(sheet):
                known_columns = {*configured["id_column"], *chain(*fields.values())}
                body = [row for row in rows if row.line > header.line]
                if set(_select_columns(body, _TEXT)).intersection(span) - known_columns:
                    raise _create_name_column_error(header, sheet, roster)
            name_columns = name_columns or configured["id_column"] or id_columns[:1]
        if not name_columns:
            raise _create_name_column_error(header or rows[find_header_index(rows)], sheet, roster)
        student_lists.append(
            StudentList(span, name_columns, family_column, id_columns, configured["id_column"])
        )
    return student_lists


def find_column(name: str, headings: Sequence[str], span: range) -> int | None:
    """Return the index of the column headed `name`, or else of the one with that letter."""
    for index in span[: max(0, len(headings) - span.start)]:
        if normalize_heading(headings[index]) == normalize_heading(name):
            return index
    if len(name) == 1 and 0 <= ascii_uppercase.find(name) < len(span):
        return span[ascii_uppercase.index(name)]
    return None


def _find_fields(headings: Sequence[str], span: range) -> dict[str, list[int]]:
    """Return the indexes in `span` of each recognized field's columns, in order of preference."""
    ranked_columns: dict[str, list[tuple[int, int, int]]] = {}
    for index, heading in enumerate(headings[span.start : span.stop], span.start):
        heading = normalize("NFKC", heading)
        # Also try it without a remark in parentheses, and each half of a bilingual heading.
        forms = [heading, re.sub(r"\(\D*\)", "", heading)]
        if not re.search(r"\d", heading):
            forms += re.findall(r"[ -~]+|[^ -~]+", heading)
        for form_index, form in enumerate(map(normalize_heading, forms)):
            matches = [
                (field, accepted.split().index(form))
                for field, accepted in _HEADINGS_BY_FIELD.items()
                if form in accepted.split()
            ]
            for field, rank in matches:
                ranked_columns.setdefault(field, []).append((rank, form_index, index))
            if matches:
                break
    return {
        field: [index for *_, index in sorted(columns)] for field, columns in ranked_columns.items()
    }


def _select_name_columns(fields: dict[str, list[int]]) -> tuple[list[int], int | None]:
    """Return the columns of the given or full name, and that of a separate family name."""
    name, given, middle, family, student = (
        fields.get(field, [])[:1] for field in ("name", "given", "middle", "family", "student")
    )
    if name and given and family and name != given:
        return name, None
    # Beside one part of a name, "Name" is the other part.
    if family and (given or name):
        return (given or name) + middle, family[0]
    if name and given and name != given:
        return given + middle, name[0]
    return name or student or given or family, None


def _create_name_column_error(first_row: Row, sheet: DocumentSpec, roster: str) -> InputError:
    cells = ", ".join(map(repr, list(filter(None, first_row.cells))[:10]))
    return InputError(
        f"cannot determine which columns have the students' full names among {cells}; "
        f"set documents.{sheet.name}.columns to their headings, as in "
        'columns = ["Prénom", "Nom"], or, if the roster has no header, to their letters, '
        'as in columns = ["A"]',
        roster,
        first_row.line,
    )


def _split_header(headings: Sequence[str], width: int, sheet: DocumentSpec) -> list[range]:
    """Return the columns of each list. Lists side by side repeat the same name and ID headings."""
    normalized = list(map(normalize_heading, headings))
    for heading in dict.fromkeys(filter(None, normalized)):
        starts = [index for index, other in enumerate(normalized) if other == heading]
        if len(starts) == 1:
            continue
        spans = [range(start, stop) for start, stop in pairwise([0, *starts[1:], width])]
        signatures = set()
        for span in spans:
            configured = [name for name in sheet.columns if normalize_heading(name) in normalized]
            present = [name for name in configured if find_column(name, headings, span) is not None]
            signatures.add(frozenset([*_find_fields(headings, span), *present]))
        if len(signatures) == 1 and all(signatures):
            return spans
    return [range(width)]


def _infer_columns(rows: Sequence[Row], sheet: DocumentSpec) -> tuple[list[int], list[int]]:
    """Return the name columns and the ID columns of a roster with no recognized header.

    Among several columns, the name column is known only if it is the sole one with text, and an ID
    in the first row shows that this row is no header.
    """
    used_columns = find_used_columns(rows)
    id_columns = _select_columns(rows, _ID)[:1]
    if len(used_columns) == 1:
        return used_columns, id_columns
    first_row = rows[find_header_index(rows)]
    text_columns = _select_columns(rows, _TEXT) or used_columns[:1]
    id_pattern = f"{_ID}|{_EMAIL_ADDRESS}"
    if is_pinned(sheet):
        # 0.2.0 read every row as a student, and the first column as the name.
        id_pattern += r"|\d+"
        if text_columns[0] == used_columns[0]:
            del text_columns[1:]
    is_student = any(
        re.fullmatch(id_pattern, first_row.get_cell(column))
        for column in _select_columns(rows, id_pattern)
    )
    return text_columns if is_student and len(text_columns) == 1 else [], id_columns


def _select_columns(rows: Sequence[Row], pattern: str) -> list[int]:
    """Return the indexes of the columns in which most filled cells match `pattern`."""
    columns = []
    for column in find_used_columns(rows):
        cells = [cell for row in rows if (cell := row.get_cell(column))]
        if sum(bool(re.fullmatch(pattern, cell)) for cell in cells) * 2 > len(cells):
            columns.append(column)
    return columns
