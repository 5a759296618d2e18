"""Compare two results.json files: their settings, values and conclusions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from vcreport.diff.compare.attribution import Attributor
from vcreport.diff.compare.causes import CauseIndex
from vcreport.diff.compare.noise import is_within_noise
from vcreport.diff.json_values import is_simulated, iter_changed_keys
from vcreport.diff.model import (
    SEED_CAUSE,
    SEED_KEY,
    Changes,
    ChangeType,
    FlippedConclusion,
    SettingChange,
    ValueChange,
    Verdict,
)
from vcreport.diff.snapshots.schema import StoredTable
from vcreport.diff.tree import ORIGIN_SETTINGS, Cause
from vcreport.output.manifest_schema import DemoEntry
from vcreport.results.model import Json

_MISSING = object()
_CLAIMS = "claims"
KeyPath = tuple[str, ...]
CellsByPath = dict[KeyPath, ValueChange]


def compare_results(old: Json, new: Json, attributor: Attributor) -> tuple[Changes, CauseIndex]:
    """Return the changes in results.json with their causes, and an index of the changed paths."""
    demo_entries = attributor.demo_entries
    old_claims, new_claims = old[_CLAIMS], new[_CLAIMS]
    all_claims = old_claims | new_claims
    demo_by_claim = _map_claims_to_demos(all_claims, demo_entries)
    cells = dict(_iter_demo_cells(old["demos"], new["demos"]))
    cells.update(_iter_claim_cells(old_claims, new_claims, demo_by_claim))
    comparison_count = sum(map(_is_simulated_in_both, cells.values()))

    settings = [
        SettingChange(key, old_value, new_value)
        for key, old_value, new_value in iter_changed_keys(old["config"], new["config"])
    ]
    changed_cells = {
        path: cell
        for path, cell in cells.items()
        if not (is_simulated(cell.old) and cell.old == cell.new)
    }
    changed_cells = _test_estimates(changed_cells, comparison_count)
    raw_draws_by_demo = new.get("drawn", {}) | old.get("drawn", {})
    raw_draws = _find_raw_draws(changed_cells, raw_draws_by_demo, all_claims, demo_entries)
    for path, cell in changed_cells.items():
        is_estimate = cell.consistent is not None
        causes = attributor.find_value_causes(cell, is_random=is_estimate or path in raw_draws)
        has_new_seed_only = causes == (SEED_CAUSE,)
        noise = has_new_seed_only and cell.consistent if is_estimate else None
        if has_new_seed_only and path in raw_draws:
            noise = True
        changed_cells[path] = replace(cell, noise=noise, causes=causes)

    noise_only_demos = {cell.demo for cell in changed_cells.values()}
    noise_only_demos -= {cell.demo for cell in changed_cells.values() if not cell.noise}
    conclusions = []
    for conclusion in _iter_flipped_conclusions(old_claims, new_claims):
        demo = demo_by_claim[conclusion.id]
        is_random = conclusion.noise or demo in raw_draws_by_demo
        verdict = _create_value_change(demo, (_CLAIMS, conclusion.id, ""), None, None)
        causes = attributor.find_value_causes(verdict, is_random=is_random)
        is_noise = is_random and demo in noise_only_demos
        conclusions.append(replace(conclusion, noise=is_noise, causes=causes))

    values = _deduplicate_claim_values(list(changed_cells.values()))
    exact_values = [value for value in values if value.noise is None]
    changes = Changes(
        old="",
        new="",
        conclusions=conclusions,
        settings=settings,
        values=exact_values,
        simulated=[value for value in values if value.noise is not None],
        simulated_compared=comparison_count,
    )
    return changes, _build_cause_index(changes, changed_cells, demo_by_claim, demo_entries)


def _map_claims_to_demos(claims: Json, demo_entries: Mapping[str, DemoEntry]) -> dict[str, str]:
    """Map each claim id to its demo: the one that the manifest names, or else the id's prefix."""
    declared_demos: dict[str, str] = {}
    for demo, entry in demo_entries.items():
        declared_demos.update(dict.fromkeys(entry.claims, demo))
    return {
        claim_id: declared_demos.get(claim_id, claim_id.partition(".")[0]) for claim_id in claims
    }


def _build_cause_index(
    changes: Changes,
    cells: CellsByPath,
    demo_by_claim: Mapping[str, str],
    demo_entries: Mapping[str, DemoEntry],
) -> CauseIndex:
    causes = CauseIndex()
    for path, cell in cells.items():
        cause = Cause(cell.demo, bool(cell.noise))
        causes.add_path(path, cause)
        # Partial results contain a claim only while its verdict prints something.
        may_be_partial = cell.demo not in demo_entries or demo_entries[cell.demo].partial
        if path == (_CLAIMS, cell.row) and may_be_partial and changes.settings:
            causes.add_path((*path, "holds"), cause._replace(changes_wording=True))
    for conclusion in changes.conclusions:
        cause = Cause(demo_by_claim[conclusion.id], conclusion.noise)
        for key in ("holds", "decided"):
            causes.add_path((_CLAIMS, conclusion.id, key), cause)
    for setting in changes.settings:
        cause = Cause(ORIGIN_SETTINGS, is_noise=setting.key == SEED_KEY)
        causes.add_path(("config", *setting.key.split(".")), cause)
    return causes


def _iter_leaf_pairs(
    old: Json, new: Json, path: KeyPath = (), row_depth: int = 0
) -> Iterator[tuple[KeyPath, int, Json, Json]]:
    """Yield (path, row_depth, old, new) for each leaf that differs or is simulated.

    `row_depth` is the index of the table row's key in `path`, or 0 outside a table.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        if is_simulated(old) and is_simulated(new):
            yield path, row_depth, old, new
        elif _needs_traversal(old, new):
            if not row_depth and StoredTable in (type(old), type(new)):
                row_depth = len(path)
            for key in {**old, **new}:
                old_item, new_item = old.get(key, _MISSING), new.get(key, _MISSING)
                yield from _iter_leaf_pairs(old_item, new_item, (*path, key), row_depth)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if _needs_traversal(old, new):
            for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
                yield from _iter_leaf_pairs(old_item, new_item, (*path, str(index)), row_depth)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, row_depth, old, new


def _needs_traversal(old: Json, new: Json) -> bool:
    """Return whether two containers differ or contain a simulated value, which must be counted."""
    if old != new:
        return True
    # In Python True == 1, so equal containers may still differ.
    old_repr = repr(old)
    return old_repr != repr(new) or "wide_low" in old_repr


def _iter_demo_cells(old_demos: Json, new_demos: Json) -> Iterator[tuple[KeyPath, ValueChange]]:
    for path, row_depth, old, new in _iter_leaf_pairs(old_demos, new_demos):
        if row_depth:
            table_keys, row, column_keys = path[:row_depth], path[row_depth], path[row_depth + 1 :]
        else:
            table_depth = 1 if len(path) <= 2 else 2
            table_keys, row, column_keys = path[:table_depth], "", path[table_depth:]
        location = ".".join(table_keys), row, ".".join(column_keys)
        yield ("demos", *path), _create_value_change(path[0], location, old, new)


def _iter_claim_cells(
    old_claims: Json, new_claims: Json, demo_by_claim: Mapping[str, str]
) -> Iterator[tuple[KeyPath, ValueChange]]:
    for claim_id, demo in demo_by_claim.items():
        if claim_id in old_claims and claim_id in new_claims:
            old_data = _get_claim_data(old_claims[claim_id])
            new_data = _get_claim_data(new_claims[claim_id])
            for path, _, old, new in _iter_leaf_pairs(old_data, new_data):
                column = ".".join(path).removeprefix("values.")
                cell = _create_value_change(demo, (_CLAIMS, claim_id, column), old, new)
                yield (_CLAIMS, claim_id, *path), cell
        else:
            old = _get_verdict(old_claims[claim_id]) if claim_id in old_claims else _MISSING
            new = _get_verdict(new_claims[claim_id]) if claim_id in new_claims else _MISSING
            yield (_CLAIMS, claim_id), _create_value_change(demo, (_CLAIMS, claim_id, ""), old, new)


def _get_claim_data(claim: Json) -> Json:
    """Return `claim` without its verdict and sentence, which are compared separately."""
    return {key: claim[key] for key in claim if key not in ("holds", "decided", "sentence")}


def _create_value_change(
    demo: str, location: tuple[str, str, str], old: Json, new: Json
) -> ValueChange:
    """Create the change at `location`, a (table, row, column). `old` or `new` may be _MISSING."""
    change: ChangeType = "changed"
    if old is _MISSING:
        change, old = "added", None
    elif new is _MISSING:
        change, new = "removed", None
    return ValueChange(demo, *location, change, old, new)


def _deduplicate_claim_values(values: list[ValueChange]) -> list[ValueChange]:
    """Drop the changes of claims that only quote a changed value of their demo."""

    def get_key(value: ValueChange) -> tuple[str, str]:
        return value.demo, repr((value.old, value.new))

    demo_keys = {get_key(value) for value in values if value.table != _CLAIMS}
    return [value for value in values if value.table != _CLAIMS or get_key(value) not in demo_keys]


def _is_simulated_in_both(cell: ValueChange) -> bool:
    return is_simulated(cell.old) and is_simulated(cell.new)


def _test_estimates(cells: CellsByPath, comparison_count: int) -> CellsByPath:
    """Return `cells` with `consistent` set for each simulated value."""
    # If intervals change while every estimate stays the same, the cause is a new method, not noise.
    has_new_estimates = any(
        cell.old["estimate"] != cell.new["estimate"]
        for cell in cells.values()
        if _is_simulated_in_both(cell)
    )

    def classify_cell(cell: ValueChange) -> ValueChange:
        if _is_simulated_in_both(cell):
            is_close = has_new_estimates and is_within_noise(cell.old, cell.new, comparison_count)
            return replace(cell, consistent=is_close)
        # A ratio is null when its divisor may be zero, which also depends on the random sample.
        is_null_in_one = cell.change == "changed" and None in (cell.old, cell.new)
        if is_null_in_one and is_simulated(cell.old or cell.new):
            return replace(cell, consistent=has_new_estimates)
        return cell

    return {path: classify_cell(cell) for path, cell in cells.items()}


def _find_raw_draws(
    cells: CellsByPath,
    raw_draws_by_demo: Mapping[str, list[str]],
    claims: Json,
    demo_entries: Mapping[str, DemoEntry],
) -> set[KeyPath]:
    """Return the paths of the cells that depend on the seed and have no interval.

    They are raw random draws, and the claims that quote one.
    """
    claims_with_exact_changes = {
        cell.row for cell in cells.values() if cell.table == _CLAIMS and cell.consistent is None
    }

    def is_raw_draw(path: KeyPath, cell: ValueChange) -> bool:
        if path[0] == _CLAIMS:
            if cell.row not in claims_with_exact_changes:
                return False
            is_random = cell.demo in raw_draws_by_demo or claims.get(cell.row, {}).get("simulated")
            is_partial = cell.demo in demo_entries and demo_entries[cell.demo].partial
            return bool(is_random and (cell.column or is_partial))
        # A demo declares a raw draw as "name" or as "table.column".
        value_key = path[2:3]
        column_key = (*value_key, cell.column.partition(".")[0])
        return any(
            tuple(name.split(".", 1)) in (value_key, column_key)
            for name in raw_draws_by_demo.get(cell.demo, ())
        )

    return {path for path, cell in cells.items() if is_raw_draw(path, cell)}


def _get_verdict(claim: Json) -> Verdict:
    if claim["holds"]:
        return "holds"
    return "does not hold" if claim.get("decided", True) else "undecided"


def _iter_flipped_conclusions(old_claims: Json, new_claims: Json) -> Iterator[FlippedConclusion]:
    """Yield the claims whose verdict changed. `noise` only means that the claim is simulated."""
    for claim_id, new_claim in new_claims.items():
        if claim_id not in old_claims:
            continue
        old_claim = old_claims[claim_id]
        old_verdict, new_verdict = _get_verdict(old_claim), _get_verdict(new_claim)
        if old_verdict == new_verdict:
            continue
        sentences = {
            language: (old_claim["sentence"][language], new_sentence)
            for language, new_sentence in new_claim["sentence"].items()
            if language in old_claim["sentence"]
        }
        is_simulated_claim = bool(new_claim.get("simulated"))
        yield FlippedConclusion(claim_id, old_verdict, new_verdict, sentences, is_simulated_claim)
