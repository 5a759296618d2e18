"""Select the results and settings that visible content has read, for a student edition."""

from collections.abc import Iterable, Mapping

from vcreport.results.model import Json, ResultPath, Results, StoredEstimate
from vcreport.results.tracing import SIZE_KEY, KeyPath

# A tree of selected keys. _SELECT_ALL instead of a subtree selects the entire value.
_Selection = dict[str | int, "_Selection | None"]
_SELECT_ALL = None
_REQUIRED_CLAIM_KEYS = ("kind", "holds", "decided", "simulated")


def select_results(results: Results, read_paths: Iterable[KeyPath]) -> Results:
    """Return the part of `results` that is at `read_paths`.

    A path that starts with neither "demos" nor "claims" is ignored. A selected row keeps its key
    columns, and an estimate is kept whole.
    """
    data = {"demos": results.values, "claims": results.claims}
    key_columns_by_path: dict[ResultPath, tuple[str, ...]] = {}
    for demo, metadata in results.metadata.items():
        for path, key_columns in metadata.table_keys.items():
            key_columns_by_path[_to_absolute_path(demo, path)] = key_columns

    root_selection: _Selection = {"demos": {}, "claims": {}}
    for key_path in read_paths:
        if key_path and key_path[0] in data and key_path[-1] is not SIZE_KEY:
            _add_path(root_selection, data, tuple(key for key in key_path if key is not None))

    selected = _filter_value(data, root_selection, (), key_columns_by_path)
    return Results(selected["demos"], selected["claims"], results.metadata)


def _filter_value(
    value: Json,
    selection: _Selection | None,
    path: ResultPath,
    key_columns: Mapping[ResultPath, tuple[str, ...]],
) -> Json:
    """Return the selected part of `value`, which is at `path`. `key_columns` is by table path."""
    if selection is _SELECT_ALL or isinstance(value, StoredEstimate):
        return value
    if isinstance(value, list):
        # An unselected item becomes None, so that later items keep their indexes.
        items: list[Json] = [None] * (max(map(int, selection), default=-1) + 1)
        for index in map(int, selection):
            items[index] = _filter_value(
                value[index], selection[index], (*path, index), key_columns
            )
        return items
    required_keys: _Selection = dict.fromkeys(key_columns.get(path[:-1], ()))
    if len(path) == 2 and path[0] == "claims":
        required_keys = {**dict.fromkeys(_REQUIRED_CLAIM_KEYS), "values": {}}
    selection = required_keys | selection
    return {
        key: _filter_value(value[key], selection[key], (*path, key), key_columns)
        for key in value
        if key in selection
    }


def _to_absolute_path(demo: str, path: ResultPath) -> ResultPath:
    """Convert `path`, relative to the outcome of `demo`, to start with "demos" or "claims"."""
    return ("demos", demo, *path[1:]) if path[0] == "values" else path


def _add_path(
    selection: _Selection, value: Json, path: ResultPath, *, select_whole_dict: bool = False
) -> None:
    """Add `path` to `selection`, as far as it exists in `value`.

    A final list or scalar is selected whole, and a final dict only with `select_whole_dict`.
    """
    for depth, key in enumerate(path, 1):
        if isinstance(value, dict) and key not in value:
            return
        value = value[key]
        if depth == len(path) and (select_whole_dict or not isinstance(value, dict)):
            selection[key] = _SELECT_ALL
        if (child_selection := selection.setdefault(key, {})) is _SELECT_ALL:
            return
        selection = child_selection


def select_settings(config: Json, read_paths: Iterable[KeyPath]) -> Json:
    """Return the settings that are at the `read_paths` that start with "config", each whole."""
    selection: _Selection = {}
    for path in read_paths:
        if path[0] == "config" and len(path) > 1 and path[-1] is not SIZE_KEY:
            keys = tuple(key for key in path if key is not None)
            _add_path(selection, {"config": config}, keys, select_whole_dict=True)
    return _filter_value(config, selection.get("config", {}), ("config",), {})
