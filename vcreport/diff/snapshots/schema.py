"""Parse and validate manifest.json, the records and results.json of a stored build.

Invalid content raises InputError at `location`.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from vcreport.errors import InputError
from vcreport.output import manifest
from vcreport.output.manifest_schema import Manifest
from vcreport.output.record_schema import Record
from vcreport.project.options import Options
from vcreport.results import files as results_files
from vcreport.results.model import Estimate, Json, StoredEstimate

MAX_FILE_BYTES = 256 * 2**20
MAX_JSON_DEPTH = 40
T = TypeVar("T")


class StoredManifest(Manifest, kw_only=True):
    """A manifest of any format. `format` is 0 for a build that has none."""

    # Only format 1 has these.
    drawings: dict[str, str] = field(default_factory=dict)
    chapters: dict[str, dict[str, str]] = field(default_factory=dict)


class StoredTable(dict[str, Json]):
    """A `Table` as read from results.json. It has at least one row."""


class _ClaimSchema(Struct):
    kind: str
    holds: bool
    sentence: dict[str, str]


class _ResultsSchema(Struct):
    config: dict[str, Any]
    demos: dict[str, dict[str, Any]]
    claims: dict[str, _ClaimSchema]
    drawn: dict[str, list[str]] = field(default_factory=dict)


def validate_size(byte_count: int, location: str) -> None:
    """Raise InputError if `byte_count` exceeds MAX_FILE_BYTES."""
    if byte_count > MAX_FILE_BYTES:
        raise InputError(f"the size exceeds the limit of {MAX_FILE_BYTES // 2**20} MB", location)


def read_limited_bytes(path: Path) -> bytes:
    """Read `path`, and raise InputError if it is unreadable or exceeds MAX_FILE_BYTES."""
    try:
        size = path.stat().st_size
        validate_size(size, str(path))
        with path.open("rb") as file:
            # The size of a pipe is reported as 0.
            content = file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"the file could not be read ({error.strerror})", str(path)) from None
    validate_size(len(content), str(path))
    return content


def parse_results(content: bytes, location: str) -> Json:
    """Parse and validate results.json, restoring each StoredEstimate and StoredTable."""
    data = _parse_versioned_json(
        content, location, results_files.RESULTS_FORMAT_VERSION, _restore_stored_type
    )
    _convert_to_schema(data, _ResultsSchema, location)
    return data


def _restore_stored_type(json_object: dict[str, Json]) -> dict[str, Json]:
    """Convert `json_object` to a StoredEstimate or a StoredTable if it has the keys of one.

    Format 1 of results.json identifies both only by their keys. Later code tests the type.
    """
    if json_object.keys() == Estimate.__dataclass_fields__.keys():
        is_estimate = all(map(_is_finite_number, json_object.values()))
        return StoredEstimate(json_object) if is_estimate else json_object
    for row_key, row in json_object.items():
        if not (isinstance(row, dict) and "=" in row_key and row_key.partition("=")[0] in row):
            return json_object
    return StoredTable(json_object) if json_object else json_object


def _is_finite_number(value: Json) -> bool:
    try:
        return math.isfinite(float(value))
    except (TypeError, ValueError, OverflowError):
        return False


def parse_manifest(content: bytes, location: str) -> StoredManifest:
    """Parse and validate manifest.json, rejecting file names that no build writes."""
    data = _parse_versioned_json(content, location, manifest.MANIFEST_FORMAT)
    if isinstance(options := data.get("options"), dict):
        # msgspec reads a named tuple by position.
        data["options"] = [
            options.get(name, default) for name, default in Options._field_defaults.items()
        ]
    parsed_manifest = _convert_to_schema(data, StoredManifest, location)
    for name in parsed_manifest.files:
        if not manifest.is_valid_output_path(name) and not manifest.is_path_alias(name):
            raise InputError(f"the manifest lists {name[:80]!r}, which no build writes", location)
    return parsed_manifest


def parse_record(content: bytes, location: str) -> Record:
    try:
        return msgspec.json.decode(content, type=Record)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        message = f"the file is truncated or is not a record ({error})"
        raise InputError(message, location) from None


def _convert_to_schema(data: Json, schema: type[T], location: str) -> T:
    try:
        return msgspec.convert(data, schema)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"a field is missing or has the wrong type ({error})", location) from None


def _parse_versioned_json(
    content: bytes, location: str, max_format: int, object_hook: Callable[[Json], Json] = dict
) -> Json:
    """Parse a strict JSON object whose "format" is between 1 and `max_format`."""
    try:
        data = json.loads(
            content,
            parse_constant=_parse_finite_float,
            parse_float=_parse_finite_float,
            object_hook=object_hook,
        )
    except json.JSONDecodeError as error:
        message = f"the file is truncated or is not JSON ({error.msg.removesuffix(' at')})"
        raise InputError(message, location, error.lineno) from None
    except (ValueError, RecursionError):
        message = "the file is not strict JSON in UTF-8 with finite numbers"
        raise InputError(message, location) from None
    file_format = data.get("format") if isinstance(data, dict) else None
    if type(file_format) is not int or file_format < 1:
        message = f'vcreport did not write this file: it lacks "format": {max_format}'
        raise InputError(message, location)
    if file_format > max_format:
        message = (
            f"the file has format {file_format}, but this version reads only up to format "
            f"{max_format}; upgrade vcreport"
        )
        raise InputError(message, location)
    _validate_depth(data, location)
    return data


def _validate_depth(data: Json, location: str) -> None:
    containers = [data]
    for _ in range(MAX_JSON_DEPTH):
        items: list[Json] = []
        for container in containers:
            items.extend(container.values() if isinstance(container, dict) else container)
        containers = [item for item in items if isinstance(item, (dict, list))]
    if containers:
        message = f"the JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"
        raise InputError(message, location)


def _parse_finite_float(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number
