"""Serialize results as results.json and tables/*.csv, formatted for readable line diffs."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import getitem

from vcreport.results.model import DemoMetadata, Json, StoredEstimate

RESULTS_FILE_NAME = "results.json"
RESULTS_FORMAT_VERSION = 1

_ESTIMATE_COLUMN_SUFFIXES = (
    ("estimate", ""),
    ("low", "_low"),
    ("high", "_high"),
    ("trials", "_trials"),
)
_UNSAFE_FILE_NAME_CHARACTER = re.compile(r'[\x00-\x1f./\\:*?"<>|%#]')
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?")


def serialize_results(
    config: Json, demos: Json, claims: Json, metadata_by_demo: Mapping[str, DemoMetadata]
) -> bytes:
    """Return the content of results.json."""
    drawn = {}
    for demo, values in demos.items():
        names = [name for name in metadata_by_demo[demo].drawn if name.partition(".")[0] in values]
        if names:
            drawn[demo] = names
    results = {
        "format": RESULTS_FORMAT_VERSION,
        "config": config,
        "demos": demos,
        "claims": claims,
        "drawn": drawn,
    }
    return (_format_json(results, "") + "\n").encode()


def _format_json(value: Json, indent: str) -> str:
    """Format `value` with one entry per line. A list that contains no dict stays on one line."""
    item_indent = indent + "  "
    if isinstance(value, dict) and value:
        lines = [
            f"{item_indent}{_encode_compact(key)}: {_format_json(item, item_indent)}"
            for key, item in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        lines = [item_indent + _format_json(item, item_indent) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return _encode_compact(value)


_encode_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def serialize_tables(demos: Json, metadata_by_demo: Mapping[str, DemoMetadata]) -> dict[str, bytes]:
    """Return a CSV file for each table that is present in `demos`, by its output path.

    An empty table has only its key columns.
    """
    files = {}
    for demo, metadata in metadata_by_demo.items():
        for path, key_columns in metadata.table_keys.items():
            if path[0] != "values":
                continue
            table = _get_nested_value(demos.get(demo), path[1:])
            if table is not None:
                rows = [dict(_iter_cells(row)) for row in table.values()]
                files[_get_table_file_name(demo, path[1:])] = serialize_csv(rows, key_columns)
    return files


def _get_table_file_name(demo: str, path: Sequence[str | int]) -> str:
    """Return the output path of the table at `path` in the values of `demo`.

    Unsafe characters are percent-encoded, so that the path is unique and stays inside tables/.
    """

    def encode_character(match: re.Match[str]) -> str:
        return f"%{ord(match[0]):02X}"

    components = (_UNSAFE_FILE_NAME_CHARACTER.sub(encode_character, str(key)) for key in path)
    return f"tables/{demo}-{'.'.join(components)}.csv"


def _get_nested_value(value: Json, path: Sequence[str | int]) -> Json:
    """Return the item of `value` at `path`, or None if there is none."""
    try:
        return reduce(getitem, path, value)
    except (LookupError, TypeError):
        return None


def serialize_text_table(rows: Sequence[Mapping[str, str]], columns: Sequence[str]) -> bytes:
    """Return `rows` of text as CSV with formulas escaped. With no rows, `columns` is the header."""
    escaped_rows = []
    for row in rows:
        escaped_rows.append({column: _escape_formula(text) for column, text in row.items()})
    return serialize_csv(escaped_rows, columns)


def serialize_csv(rows: list[dict[str, str]], default_columns: Sequence[str]) -> bytes:
    """Return `rows` as CSV. The header is `default_columns` if the rows have no columns."""
    columns = dict.fromkeys(chain.from_iterable(rows)) or default_columns
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, columns, lineterminator="\n")
    writer.writerow({column: _escape_formula(column) for column in columns})
    writer.writerows(rows)
    # Excel detects UTF-8 only by a byte order mark.
    return buffer.getvalue().encode("utf-8" if buffer.getvalue().isascii() else "utf-8-sig")


def _iter_cells(row: Json) -> Iterator[tuple[str, str]]:
    """Yield (column, text) for each cell of `row`. An estimate expands to four columns."""
    for column, value in row.items():
        if isinstance(value, StoredEstimate):
            for field, suffix in _ESTIMATE_COLUMN_SUFFIXES:
                yield column + suffix, str(value[field])
        elif isinstance(value, str):
            yield column, _escape_formula(value)
        else:
            yield column, "" if value is None else _encode_compact(value)


def _escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    # With a Chinese or Japanese locale, the full-width forms start a formula too.
    if text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text
