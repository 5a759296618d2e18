"""Convert a demo's typed values to the JSON data of results.json, or raise an error with a hint."""

import dataclasses
import datetime
import math
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import reduce
from operator import getitem
from typing import Any, NoReturn

from vcreport.errors import BuildError, InputError
from vcreport.results.exact import stored
from vcreport.results.model import (
    SIGNIFICANT,
    Claim,
    Estimate,
    Json,
    Outcome,
    ResultPath,
    StoredEstimate,
    Table,
    format_row_key,
)

MAX_DEPTH = 50


def plain(value: Any) -> Json:
    """Convert `value` to JSON data, as it would be stored in results.json.

    Rationals stay exact (see `stored`), and floats are rounded to 12 significant digits. Raise
    InputError for a value that cannot be stored, such as a set or NaN.
    """
    return _ValueEncoder(None).encode_value(value, ("value",))


def serialize_outcome(outcome: Outcome, file: str) -> Json:
    """Convert `outcome` to JSON data: values, claims, and the paths of tables and estimates.

    `file` is the demo's source file, for error messages.
    """
    encoder = _ValueEncoder(file)
    values = encoder.encode_value(outcome.values, ("values",))
    if not isinstance(values, dict) or isinstance(outcome.values, Table | Estimate):
        raise InputError('give each value a name, as in vc.Outcome({"name": value}, claims)', file)
    claims: Json = {}
    if not isinstance(outcome.claims, Iterable):
        type_name = type(outcome.claims).__name__
        raise InputError(
            f"the claims are a {type_name}; put them in a list, which may be empty", file
        )
    for claim in outcome.claims:
        _validate_claim(claim, claims, file)
        claims[claim.id] = {
            "kind": claim.kind,
            "holds": bool(claim.holds),
            "decided": claim.holds is not None,
            "simulated": claim.simulated,
            "values": encoder.encode_value(claim.values, ("claims", claim.id, "values")),
        }
    return {
        "values": values,
        "claims": claims,
        "tables": encoder.tables,
        "estimates": encoder.estimates,
        "drawn": _get_drawn_fields(outcome, values, encoder, file),
    }


def deserialize_outcome(outcome: Json) -> Json:
    """Convert the estimates of a serialized `outcome` to StoredEstimate in place, and return it."""
    for *parent_path, name in outcome["estimates"]:
        parent = reduce(getitem, parent_path, outcome)
        parent[name] = StoredEstimate(parent[name])
    return outcome


def _get_drawn_fields(
    outcome: Outcome, values: Json, encoder: "_ValueEncoder", file: str
) -> list[str]:
    """Return the fields that contain raw random draws.

    Unless `outcome.drawn` lists them, these are all fields if the demo has no estimate, and
    otherwise the lists and dicts that contain no estimate or table.
    """
    if outcome.drawn is not None:
        names = [outcome.drawn] if isinstance(outcome.drawn, str) else list(outcome.drawn)
        for name in names:
            if not isinstance(name, str) or name.partition(".")[0] not in values:
                raise InputError(
                    f"drawn: no value is named {name!r}; use {', '.join(values)}", file
                )
        return names
    if not encoder.estimates:
        return list(values)
    paths = [*encoder.estimates, *dict(encoder.tables)]
    structured_fields = {path[1] for path in paths if path[0] == "values"}
    return [
        name
        for name, value in values.items()
        if name not in structured_fields and isinstance(value, list | dict)
    ]


def _validate_claim(claim: Claim, previous_claims: Json, file: str) -> None:
    if not isinstance(claim, Claim):
        raise InputError(
            f"found a {type(claim).__name__} among the claims; "
            "create each with vc.observation or vc.theorem",
            file,
        )
    location = claim.origin.get_error_location(file)
    if claim.id in previous_claims:
        raise InputError(f"the claim id {claim.id!r} is used twice; ids must be unique", *location)
    if claim.kind == "theorem" and not claim.holds:
        raise BuildError(
            f"the theorem claim {claim.id} does not hold, so the code has a bug; nothing was "
            "written. If settings or randomness can make it false, use vc.observation",
            *location,
        )


class _ValueEncoder:
    """Converts values to JSON data, and records the paths of the tables and estimates in them."""

    def __init__(self, file: str | None) -> None:
        self._file = file
        self.tables: list[tuple[ResultPath, Sequence[str]]] = []
        self.estimates: list[ResultPath] = []

    def encode_value(self, value: Any, path: ResultPath) -> Json:
        """Convert `value`, which is at `path`, to JSON data."""
        if len(path) > MAX_DEPTH:
            self._reject_value(
                path[:3],
                f"contains itself, or is nested more than {MAX_DEPTH} levels deep; flatten it",
            )
        match value:
            case Enum():
                return self.encode_value(value.value, path)
            case str() if value.encode(errors="replace").decode() != value:
                self._reject_value(path, "is not valid text; decode it with the correct encoding")
            case None | bool() | str():
                return value
            case int() | Fraction():
                return stored(Fraction(value))
            case float() | Decimal():
                return self._encode_real(Decimal(value), path)
            case datetime.date():
                return value.isoformat()
            case Table():
                return self._encode_table(value, path)
            case _ if (fields := _get_fields(value)) is not None:
                if isinstance(value, Estimate):
                    self.estimates.append(path)
                return self._encode_mapping(fields, path)
            case list() | tuple() | range() | Iterator() | KeysView() | ValuesView():
                return [self.encode_value(item, (*path, i)) for i, item in enumerate(value)]
            case Set():
                self._reject_value(path, "is a set, which has no order; store sorted(…) of it")
        # numpy scalars and arrays. A long double's `tolist` returns a long double again.
        if hasattr(value, "tolist") and type(value.tolist()) is not type(value):
            return self.encode_value(value.tolist(), path)
        if hasattr(value, "columns"):
            self._reject_value(path, 'is a data frame; store vc.Table("its key column", frame)')
        self._reject_value(
            path,
            f"is a {type(value).__name__}, which cannot be stored; "
            "use numbers, text, None, lists, dicts, dataclasses, arrays or vc.Table",
        )

    def _encode_mapping(self, value: Mapping[Any, Any], path: ResultPath) -> Json:
        encoded = {}
        for key, item in value.items():
            if str(key) in encoded:
                self._reject_value(
                    path, f"has two keys that both convert to the string {key}; rename one"
                )
            encoded[str(key)] = self.encode_value(item, (*path, str(key)))
        return encoded

    def _encode_table(self, table: Table, path: ResultPath) -> Json:
        file, line = table.origin.get_error_location(self._file)
        self.tables.append((path, table.key))
        rows = {}
        for number, row in enumerate(table.rows, 1):
            cells = _get_fields(row) or {}
            if missing_columns := [column for column in table.key if column not in cells]:
                raise InputError(
                    f"row {number} of {_format_path(path)} has no key column "
                    f"{missing_columns[0]!r}; each row must be a dict or a dataclass with all the "
                    "key columns",
                    file,
                    line,
                )
            key_values = {
                column: self.encode_value(cells[column], (*path, column)) for column in table.key
            }
            if (row_key := format_row_key(key_values, table.key)) in rows:
                raise InputError(
                    f"the table {_format_path(path)} has two rows with the key {row_key}; "
                    "remove one, or add a column that distinguishes them to the key",
                    file,
                    line,
                )
            rows[row_key] = self._encode_mapping(cells, (*path, row_key))
        return rows

    def _encode_real(self, number: Decimal, path: ResultPath) -> float | str:
        """Round `number` to 12 digits. Return a string if a double cannot represent the result."""
        if not number.is_finite():
            self._reject_value(
                path,
                f"is {number}, and only finite numbers can be stored; "
                "fix the computation, or use None where there is no value",
            )
        rounded = SIGNIFICANT.plus(number)
        double = float(rounded)
        is_exact = math.isfinite(double) and Decimal(repr(double)) == rounded
        return double if is_exact else f"{rounded:.11e}"

    def _reject_value(self, path: ResultPath, problem: str) -> NoReturn:
        raise InputError(f"{_format_path(path)} {problem}", self._file)


def _get_fields(value: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a mapping, a dataclass or a named tuple, or None for any other value."""
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    return None


def _format_path(path: ResultPath) -> str:
    """Format `path` as a chapter would write it after `demos.NAME`."""
    accessors = (f".{key}" if str(key).isidentifier() else f"[{key!r}]" for key in path)
    return "".join(accessors).removeprefix(".values.").removeprefix(".")
