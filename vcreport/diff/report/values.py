"""Format changed values as lines, grouped by table and column, with long runs summarised."""

from collections.abc import Iterator
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

from vcreport.demos import BULK_VALUE_NAMES
from vcreport.diff.json_values import format_json, is_simulated, parse_number
from vcreport.diff.model import SEED_CAUSE, ValueChange
from vcreport.diff.report.lines import Line, Span, create_line, group_by_key, truncate_groups
from vcreport.diff.snapshots.schema import StoredTable
from vcreport.diff.text import format_count
from vcreport.results.model import Json
from vcreport.results.notation import significant

_MAX_ROWS, _MAX_COLUMNS, _MAX_TABLES = 3, 6, 8
_SIGNIFICANT_DIGITS = 4
_UNBOUNDED_DECIMAL_CONTEXT = Context(Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
# Changes under these keys are too numerous to list, so they are only counted.
_BULK_CHANGE = "bulk"


def format_value(value: Json, show_all: bool) -> str:
    """Format a stored value. Without `show_all`, round numbers and abbreviate long values."""
    if is_simulated(value) and all(parse_number(field) is not None for field in value.values()):
        estimate, low, high = (
            significant(value[key], _SIGNIFICANT_DIGITS) for key in ("estimate", "low", "high")
        )
        return f"{estimate} [{low}, {high}]"
    if not show_all:
        if isinstance(value, StoredTable):
            return f"a table of {format_count(len(value), 'row')}"
        if isinstance(value, dict):
            text = ", ".join(
                f"{key}={format_value(item, show_all=False)}" for key, item in value.items()
            )
            return text if len(text) <= 160 else f"{text[:160]}…"
        if _is_long_real(value):
            return significant(value, _SIGNIFICANT_DIGITS)
    if isinstance(value, str) and parse_number(value) is not None:
        return value if show_all or len(value) < 60 else format_json(value, 60).strip('"')
    return format_json(value, None if show_all else 100)


def format_value_pair(old: Json, new: Json, show_all: bool) -> tuple[str, str]:
    """Format `old` and `new`, in full if their abbreviations would be identical."""
    old_text, new_text = format_value(old, show_all), format_value(new, show_all)
    if old_text == new_text:
        return format_value(old, show_all=True), format_value(new, show_all=True)
    return old_text, new_text


def _is_long_real(value: Json) -> bool:
    is_real = isinstance(value, float) or (isinstance(value, str) and "e" in value)
    return is_real and parse_number(value) is not None and len(str(value)) > _SIGNIFICANT_DIGITS + 2


def format_value_changes(values: list[ValueChange], show_all: bool) -> Iterator[Line]:
    """Yield the lines for the changed `values` of one demo."""
    tables = group_by_key(values, lambda value: value.table)
    if not show_all:
        line_groups = [list(_format_table(name, cells)) for name, cells in tables.items()]
        yield from truncate_groups(line_groups, _MAX_TABLES, "table")
        return
    for name, cells in tables.items():
        yield create_line(0, ("name", name))
        for cell in cells:
            yield create_line(1, *_format_cell(cell, show_all=True))


def _format_table(name: str, cells: list[ValueChange]) -> Iterator[Line]:
    if len(cells) == 1:
        separator = " " if _format_cell_location(cells[0]) else ""
        yield create_line(0, ("name", name), separator, *_format_cell(cells[0]))
        return
    yield create_line(0, ("name", name))
    line_groups = [
        list(_format_column(column, column_cells, is_bulk=change_type == _BULK_CHANGE))
        for (column, change_type), column_cells in group_by_key(cells, _get_summary_key).items()
    ]
    yield from truncate_groups(line_groups, _MAX_COLUMNS, "column")


def _get_summary_key(cell: ValueChange) -> tuple[str, str]:
    """Return (column, change type). Cells with the same key can be summarised together."""
    if cell.table.rpartition(".")[2] in BULK_VALUE_NAMES:
        return "", _BULK_CHANGE
    keys = cell.column.split(".")
    for index, key in enumerate(keys):
        if key in BULK_VALUE_NAMES:
            return ".".join(keys[: index + 1]), _BULK_CHANGE
    return ".".join(key for key in keys if not key.isdigit()), cell.change


def _format_column(column: str, cells: list[ValueChange], *, is_bulk: bool) -> Iterator[Line]:
    """Yield a line for each of a few `cells`, or one summary line for many."""
    if len(cells) <= (1 if is_bulk else _MAX_ROWS):
        for cell in cells:
            yield create_line(1, *_format_cell(cell))
        return
    first_cell = cells[0]
    has_distinct_rows = first_cell.row and len({cell.row for cell in cells}) == len(cells)
    count = format_count(len(cells), "row" if has_distinct_rows else "value")
    change_type = "changed" if is_bulk else first_cell.change
    summary = f"{count} {change_type}{_format_ratio_range(cells)}"
    example = [] if is_bulk else [("faint", "; first "), *_format_cell(first_cell, is_example=True)]
    yield create_line(1, ("name", column), ": " if column else "", summary, *example)


def _format_cell_location(cell: ValueChange) -> str:
    return f"[{cell.row}] {cell.column}".rstrip() if cell.row else cell.column


def _format_cell(
    cell: ValueChange, *, show_all: bool = False, is_example: bool = False
) -> list[Span]:
    """Format one change. An example omits the column, the noise verdict and the relative change."""
    location = f"[{cell.row}]" if is_example and cell.row else _format_cell_location(cell)
    old, new = format_value_pair(cell.old, cell.new, show_all)
    if cell.change != "changed":
        description = f"row {cell.change}" if cell.row and not cell.column else cell.change
        content: Span = ("new", new) if cell.change == "added" else ("old", old)
        return [("plain", f"{location}: {description}: "), content]
    spans: list[Span] = [("plain", f"{location}: "), ("old", old), ("plain", " → "), ("new", new)]
    if is_example:
        return spans
    if cell.noise:
        spans.append(("faint", " within noise"))
    elif cell.consistent:
        spans.append(("faint", " statistically consistent"))
    elif cell.noise is not None:
        has_new_seed = SEED_CAUSE in cell.causes
        spans.append(("alarm", " beyond noise" if has_new_seed else " significantly different"))
    elif (ratio := _compute_ratio(cell)) is not None:
        spans.append(("faint", f" ({_format_ratio(ratio)})"))
    return spans


def _compute_ratio(cell: ValueChange) -> Decimal | None:
    """Return new / old, or None unless both are non-zero numbers."""
    old, new = (
        parse_number(value["estimate"] if is_simulated(value) else value)
        for value in (cell.old, cell.new)
    )
    return _UNBOUNDED_DECIMAL_CONTEXT.divide(new, old) if old and new else None


def _should_use_percentage(ratio: Decimal) -> bool:
    return Decimal("0.1") < ratio < 2


def _format_ratio(ratio: Decimal) -> str:
    """Format `ratio` as a percentage ("+1%") if it is near 1, and otherwise as a factor ("×3")."""
    if not _should_use_percentage(ratio):
        return f"×{significant(str(ratio))}"
    return f"{float(ratio - 1) * 100:+.3g}%".replace("-", "−")


def _format_ratio_range(cells: list[ValueChange]) -> str:
    """Describe the range of the relative changes, or return "" if any cell has no ratio."""
    ratios = []
    for cell in cells:
        ratio = _compute_ratio(cell)
        if ratio is None:
            return ""
        ratios.append(ratio)
    min_ratio, max_ratio = min(ratios), max(ratios)
    min_text, max_text = _format_ratio(min_ratio), _format_ratio(max_ratio)
    if min_text == max_text:
        return f", all by {min_text}"
    if _should_use_percentage(min_ratio) and _should_use_percentage(max_ratio):
        return f", by {min_text} to {max_text}"
    return f", by factors from {significant(str(min_ratio))} to {significant(str(max_ratio))}"
