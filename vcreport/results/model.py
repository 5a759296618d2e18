"""The types that a demo returns, and the stored results and metadata that a build uses."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from pathlib import PurePath
from typing import Any, Literal

from vcreport.cache.file_state import FileDependency
from vcreport.errors import InputError

# JSON data: None, a bool, a number, a string, or a list or dict of these.
Json = Any
# The dict keys and list indexes that lead to a value in the results.
ResultPath = tuple[str | int, ...]
# The decimal context of inexact stored numbers: 12 significant digits, and any exponent.
SIGNIFICANT = Context(prec=12, Emin=MIN_EMIN, Emax=MAX_EMAX)
_GUARD_CONTEXT = Context(prec=40, Emin=MIN_EMIN, Emax=MAX_EMAX)


@dataclass(frozen=True)
class SourceLocation:
    """The source line that created a table or a claim, for errors that are detected later."""

    file: str
    line: int

    @staticmethod
    def from_caller() -> "SourceLocation":
        """Return the location of the innermost calling frame outside this module."""
        frame = sys._getframe()
        while frame.f_globals["__name__"] == __name__ and frame.f_back:
            frame = frame.f_back
        return SourceLocation(PurePath(frame.f_code.co_filename).as_posix(), frame.f_lineno)

    def get_error_location(self, file: str | None) -> tuple[str | None, int | None]:
        """Return (`file`, line) for an error. The line is None if this location is elsewhere."""
        return file, self.line if self.file.endswith(f"/{file}") else None


@dataclass(frozen=True)
class Estimate:
    """A value estimated from `trials` simulated trials, with its 95% interval (`low`, `high`).

    `wide_low` and `wide_high` are the 99.9% interval by the same method. `diff` uses them to detect
    noise, because the 95% interval of a quantile of a discrete variable is often a single point.
    """

    estimate: float
    low: float
    high: float
    wide_low: float
    wide_high: float
    trials: int


class StoredEstimate(dict[str, Json]):
    """An `Estimate` as JSON data. Its type, not its keys, distinguishes it from any other dict."""


@dataclass(frozen=True)
class Table:
    """A table whose rows are identified by their values in the `key` columns.

    `key` is a column name or a sequence of them. `rows` are dataclasses, mappings or a data frame,
    whose named index levels become columns.
    The table is stored as a dict by row key, such as "m=10", and is also written as a CSV file.
    `origin` is set automatically, for error messages.
    """

    key: tuple[str, ...]
    rows: Sequence[Any]
    origin: SourceLocation = field(
        default_factory=SourceLocation.from_caller, compare=False, repr=False
    )

    def __post_init__(self) -> None:
        key = (self.key,) if isinstance(self.key, str) else tuple(self.key)
        if not key or not all(isinstance(column, str) for column in key):
            raise InputError(
                'the first argument must name the key columns, as in vc.Table(("m",), rows)'
            )
        object.__setattr__(self, "key", key)
        rows: Any = self.rows
        if hasattr(rows, "reset_index"):
            # pandas' groupby and pivot put the key in the index, which to_dict would drop.
            columns = list(getattr(rows, "columns", ()))
            levels = [name for name in rows.index.names if name is not None and name not in columns]
            if levels:
                rows = rows.reset_index(levels)
            elif rows.index.nlevels == len(key) == 1 and columns and key[0] not in columns:
                # An unnamed index is the key if it has labels, as from describe().
                rows = rows if rows.index.dtype.kind == "i" else rows.reset_index(names=key[0])
        # Iterating over a data frame would yield its column names.
        rows = rows.to_dict("records") if hasattr(rows, "to_dict") else list(rows)
        object.__setattr__(self, "rows", rows)


@dataclass(frozen=True)
class Claim:
    """A statement that a demo has tested. Create one with `theorem` or `observation`.

    `holds` is None if the settings cannot decide it. A chapter's sentence reads `values` as
    `c.NAME`. `simulated` marks a verdict that depends on random draws. `origin` is set
    automatically, for error messages.
    """

    id: str
    kind: Literal["theorem", "observation"]
    holds: bool | None
    values: Mapping[str, Any]
    simulated: bool = False
    origin: SourceLocation = field(
        default_factory=SourceLocation.from_caller, compare=False, repr=False
    )

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id.isprintable() or not self.id:
            raise InputError(
                "the first argument of a claim must be its id, "
                'as in vc.observation("coins.fair", holds)'
            )


def theorem(id: str, holds: bool, /, **values: Any) -> Claim:
    """Create a claim that only a bug can make false. If `holds` is false, the build fails.

    `id` must be unique among all demos. A chapter's sentence reads `values` as `c.NAME`.
    """
    return Claim(id, "theorem", _validate_verdict(id, holds), values)


def observation(id: str, holds: bool | None, /, *, simulated: bool = False, **values: Any) -> Claim:
    """Create a claim that depends on the settings, or on random draws if `simulated` is true.

    `id` must be unique among all demos. `holds` is None if the claim is undecided. A chapter's
    sentence reads `values` as `c.NAME`.
    """
    verdict = None if holds is None else _validate_verdict(id, holds)
    return Claim(id, "observation", verdict, values, simulated)


def _validate_verdict(id: str, holds: object) -> bool:
    """Convert `holds` to a bool, rejecting an iterator or a list that contains a false item.

    Python would treat both as true.
    """
    if isinstance(holds, Iterator) or (isinstance(holds, list | tuple) and not all(holds)):
        raise InputError(f"the claim {id!r} needs one verdict, not several; write all(…) or any(…)")
    return bool(holds)


@dataclass(frozen=True)
class Outcome:
    """The result of a demo's `run`: its `values` (a dict or a dataclass) and its `claims`.

    `drawn` lists the fields, as "field" or "field.column", that contain raw random draws rather
    than an `Estimate`. If it is None, they are inferred from the values.
    """

    values: Any
    claims: Sequence[Claim] = ()
    drawn: Sequence[str] | None = None


@dataclass(frozen=True)
class DemoMetadata:
    """The metadata of one demo's results: its tables, its claim ids and the settings that it read.

    `table_keys` maps each table's path to its key columns. A path starts with "values", or with
    "claims" and a claim id.
    """

    table_keys: dict[ResultPath, tuple[str, ...]]
    claim_ids: list[str]
    setting_paths: list[tuple[str, ...]]
    # Whether another variant of a sheet may have different results.
    depends_on_variant: bool
    # The fields, as "field" or "field.column", whose raw values depend on the seed.
    drawn: Sequence[str] = ()
    # The project's code and data that it read.
    files: Sequence[FileDependency] = ()


@dataclass(frozen=True)
class Results:
    """The demos' values by demo name, all claims by id, and each demo's metadata."""

    values: Json
    claims: Json
    metadata: dict[str, DemoMetadata]
    # The `runtime.jobs.CellRun` of each demo that is a chapter's cells.
    cell_runs: dict[str, Any] = field(default_factory=dict)


def rounded(number: Fraction) -> Decimal:
    """Round a rational of any size to 12 significant digits.

    Use it for a computed Fraction with many digits, which would otherwise be stored exactly.
    """

    def approximate_integer(integer: int) -> Decimal:
        # Converting every digit of a huge integer takes quadratic time.
        dropped_bits = max(0, integer.bit_length() - 160)
        return _GUARD_CONTEXT.multiply(
            Decimal(integer >> dropped_bits), _GUARD_CONTEXT.power(2, dropped_bits)
        )

    return SIGNIFICANT.divide(
        approximate_integer(number.numerator), approximate_integer(number.denominator)
    )


def format_row_key(row: Mapping[str, Json], key_columns: Sequence[str]) -> str:
    """Return the key of `row` in a stored table, such as "phi=0.5, m=10"."""
    return ", ".join(f"{column}={row[column]}" for column in key_columns)
