"""Add a secret to an existing report.toml, and pin its sheets so that they keep their numbers."""

import json
import re
import secrets
import shutil
import tempfile
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from string import ascii_uppercase

from vcreport.diagnostics import DiagnosticCollector
from vcreport.errors import InputError
from vcreport.project.data_tables import find_header_index, find_used_columns
from vcreport.project.documents import DocumentSpec
from vcreport.project.model import Project
from vcreport.project.options import SECRET_KEY, SECRET_VARIABLE
from vcreport.project.roster_columns import find_column, find_header, normalize_heading
from vcreport.project.rosters import read_students
from vcreport.project.secret import get_secret
from vcreport.project.sources import SETTINGS_FILE, Sources, decode_text
from vcreport.project.spreadsheets import Row, read_worksheets
from vcreport.project.toml_files import Tables, merge_tables
from vcreport.project.variants import get_roster_path

# How 0.2.0 chose the columns whose text seeded a student's variant. Each layout lists columns, and
# each column its headings. The first layout whose columns are all present was used.
_RELEASED_LAYOUTS = (
    ["name fullname studentname 姓名 学生姓名 名字"],
    ["firstname givenname forename first", "lastname familyname surname last"],
    ["姓", "名"],
    ["student students names variant variants 学生 学生名单 名单"],
    ["id studentid studentnumber idnumber 学号 username email emailaddress"],
)
_SECRET_COMMENT = "# The sheets' numbers and addresses follow from this. Keep it from students."
_PIN_COMMENT = "# Keeps the numbers that were handed out."
_LINE_END = re.compile(r"\r\n?|\n|\Z")
# The key `kind` with any dotted prefix, and its value "sheet".
_SHEET_KIND = re.compile(
    r"""(?<![\w-])(?P<prefix>(?:(?:[\w-]+|"[^"\r\n]*"|'[^'\r\n]*')[ \t]*\.[ \t]*)*)"""
    r"""["']?kind["']?[ \t]*=[ \t]*["']+(?P<value>sheet)["']+"""
)
_EMPTY_SECRET = re.compile(rf"""{SECRET_KEY}["']?[ \t]*=[ \t]*["']+([ \t]*)(?=["'])""")


def create_secret_lines() -> str:
    return f'{_SECRET_COMMENT}\n{SECRET_KEY} = "{secrets.token_hex(16)}"\n\n'


def get_line_end(text: str) -> str:
    return _LINE_END.findall(text)[0] or "\n"


def list_sheets(project: Project) -> list[DocumentSpec]:
    """Return the sheets of a project that is not validated, with their rosters and pins."""
    return _parse_sheets(project.user_tables)


def _parse_sheets(tables: Tables) -> list[DocumentSpec]:
    documents = tables.get("documents")
    sheets = []
    for name, table in documents.items() if isinstance(documents, dict) else ():
        if isinstance(table, dict) and table.get("kind") == "sheet":
            fields = {key: table[key] for key in table.keys() & {"variants", "seed"}}
            for key in table.keys() & {"columns", "id_column"}:
                fields[key] = table[key] if isinstance(table[key], list) else [table[key]]
            sheets.append(DocumentSpec(name, [], [], "sheet", **fields))
    return sheets


def migrate_settings(path: Path, project: Project, sources: Sources) -> list[str]:
    """Update the report.toml at `path` if the project has no secret. Return the lines to print."""
    if get_secret(project):
        if project.user_tables.get(SECRET_KEY):
            return []
        # Sheets may have been handed out under that secret, and a pin would change their numbers.
        return [
            f"{SECRET_VARIABLE} is set, so {path} gets no secret. To keep the numbers of sheets "
            "that were built without a secret, unset it and run this again."
        ]
    pins = {}
    for sheet in list_sheets(project):
        if values := _compute_pins(sheet, project, sources):
            pins[sheet.name] = values
    text = _add_secret(path.read_bytes().decode())
    for name, values in pins.items():
        text = _add_pins(text, name, values)
    _replace_file(path.resolve(), text.encode())

    messages = [f"added a secret to {path}; keep that file from students"]
    if pins:
        messages.append(
            "These sheets keep their numbers, which anyone who knows the seed can compute. "
            "For each sheet that is not yet handed out, delete:"
        )
    for name, match in _find_sheet_kinds(text).items():
        for key, value in pins.get(name, {}).items():
            key_offset = text.index(f"{key} = {_format_value(value)}", match.start())
            line = len(_LINE_END.findall(text[:key_offset]))
            messages.append(f"  {SETTINGS_FILE}:{line}: {key} = {_format_value(value)} ({name})")
    for sheet in _parse_sheets(_parse_tables(text)):
        messages += _describe_roster_changes(sheet, sources)
    return messages


def _describe_roster_changes(sheet: DocumentSpec, sources: Sources) -> list[str]:
    """Return the upgrade steps that remain for the roster of a migrated `sheet`, if it has one."""
    roster = get_roster_path(sheet, sources)
    if not roster:
        return []
    messages = [
        f"The address of each student's sheet in {sheet.name}/ changes at the next build, so "
        "links that were sent out stop working. Build with --keys keys, and send the new "
        f"addresses in keys/{sheet.name}.links.csv."
    ]
    if roster in sources:
        try:
            read_students(roster, sheet, sources, DiagnosticCollector())
        except InputError as error:
            messages.append(f"Before you build {sheet.name}, fix this: {error}")
    return messages


def _compute_pins(sheet: DocumentSpec, project: Project, sources: Sources) -> Tables:
    pins: Tables = {}
    if sheet.seed is None:
        pins["seed"] = project.tables["seed"]
        if type(pins["seed"]) is not int:
            raise InputError("seed must be a whole number", SETTINGS_FILE)
    roster = get_roster_path(sheet, sources)
    if roster and not sheet.id_column:
        headings = sheet.columns or _find_released_headings(roster, sheet, sources)
        if headings:
            pins["id_column"] = headings[0] if len(headings) == 1 else headings
    return pins


def _find_released_headings(roster: str, sheet: DocumentSpec, sources: Sources) -> list[str]:
    """Return the `id_column` that gives each student the text by which 0.2.0 seeded the variant."""
    if roster not in sources:
        raise InputError(
            f"documents.{sheet.name}.variants: there is no roster {roster}, whose columns "
            "determine the sheet's numbers; restore it, or set id_column, and run this again",
            SETTINGS_FILE,
        )
    content = sources.read_bytes(roster)
    try:
        decode_text(content, roster)
    except InputError:
        # 0.2.0 read only UTF-8, so it built no sheet from this file.
        return []
    rows = read_worksheets(content, roster)[0].rows
    header = find_header(rows, sheet)
    headings = header.cells if header else []
    names = []
    for column in _find_released_columns(rows):
        heading = header.get_cell(column) if header else ""
        is_usable = heading and find_column(heading, headings, range(len(headings))) == column
        names.append(heading if is_usable else ascii_uppercase[min(column, 25)])
    return names


def _find_released_columns(rows: list[Row]) -> list[int]:
    headings = list(map(normalize_heading, rows[find_header_index(rows)].cells))
    for layout in _RELEASED_LAYOUTS:
        matches = [[name for name in accepted.split() if name in headings] for accepted in layout]
        if all(matches):
            return [headings.index(names[0]) for names in matches]
    return find_used_columns(rows)[:1]


def _add_secret(text: str) -> str:
    """Insert a secret before the first line, or fill in an empty one."""
    if SECRET_KEY not in _parse_tables(text):
        start = int(text.startswith("\ufeff"))
        return text[:start] + create_secret_lines().replace("\n", get_line_end(text)) + text[start:]
    secret = secrets.token_hex(16)
    candidates = (
        text[: match.start(1)] + secret + text[match.end(1) :]
        for match in _EMPTY_SECRET.finditer(text)
    )
    return _select_edit(text, candidates, {SECRET_KEY: secret}, f"delete the empty {SECRET_KEY}")


def _add_pins(text: str, name: str, pins: Tables) -> str:
    """Insert `pins` after the `kind` of the sheet `name`, in the same syntax as that key."""
    assignments = [f"{key} = {_format_value(value)}" for key, value in pins.items()]
    candidates = []
    if match := _find_sheet_kinds(text).get(name):
        prefix, end = match["prefix"], match.end()
        indent = re.split(r"[\r\n\ufeff]", text[: match.start()])[-1]
        if not indent.strip():
            line_end = end + len(_LINE_END.split(text[end:], maxsplit=1)[0])
            start = get_line_end(text) + indent + prefix
            lines = "".join(f"{start}{assignment}  {_PIN_COMMENT}" for assignment in assignments)
            candidates.append(text[:line_end] + lines + text[line_end:])
        inline = "".join(f", {prefix}{assignment}" for assignment in assignments)
        candidates.append(text[:end] + inline + text[end:])
    hint = f"add {' and '.join(assignments)} to documents.{name}"
    return _select_edit(text, candidates, {"documents": {name: pins}}, hint)


def _find_sheet_kinds(text: str) -> dict[str, re.Match[str]]:
    """Return the match of each sheet's `kind` in `text`, by the sheet's name.

    Each match gets its offset as its value, so the parser tells it from one in a comment or string.
    """
    matches = {f"@{match.start()}": match for match in _SHEET_KIND.finditer(text)}

    def mark_value(match: re.Match[str]) -> str:
        start, end = match.span("value")
        return f"{text[match.start() : start]}@{match.start()}{text[end : match.end()]}"

    documents = _parse_tables(_SHEET_KIND.sub(mark_value, text)).get("documents")
    kinds = {}
    for name, table in documents.items() if isinstance(documents, dict) else ():
        if isinstance(table, dict) and (match := matches.get(str(table.get("kind")))):
            kinds[name] = match
    return kinds


def _select_edit(text: str, candidates: Iterable[str], additions: Tables, hint: str) -> str:
    """Return the first candidate that means the same as `text` with `additions`."""
    expected = merge_tables(_parse_tables(text), additions)
    for candidate in candidates:
        with suppress(tomllib.TOMLDecodeError):
            if _parse_tables(candidate) == expected:
                return candidate
    message = f"this file cannot be updated automatically; {hint}, and run this again"
    raise InputError(message, SETTINGS_FILE)


def _parse_tables(text: str) -> Tables:
    return tomllib.loads(decode_text(text.encode(), SETTINGS_FILE), parse_float=Decimal)


def _format_value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _replace_file(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a failed write loses no settings."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as directory:
        staged_path = Path(directory, path.name)
        staged_path.write_bytes(content)
        shutil.copymode(path, staged_path)
        staged_path.replace(path)
