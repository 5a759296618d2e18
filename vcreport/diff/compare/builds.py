"""Compare two builds: first the results, then the documents and files that depend on them."""

from dataclasses import replace

from vcreport.diff.compare.attribution import Attributor
from vcreport.diff.compare.documents import compare_documents
from vcreport.diff.compare.figures import get_changed_libraries
from vcreport.diff.compare.files import compare_files, describe_missing_content
from vcreport.diff.compare.results import compare_results
from vcreport.diff.json_values import iter_changed_keys
from vcreport.diff.model import Changes, SettingChange
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.tree import ORIGIN_SETTINGS, Cause
from vcreport.errors import InputError
from vcreport.project.model import list_builtin_demos
from vcreport.results.model import Json


def compare_builds(old: BuildSnapshot, new: BuildSnapshot) -> Changes:
    """Return all changes from `old` to `new`."""
    old_results, new_results = _get_comparable_results(old, new), _get_comparable_results(new, old)
    changed_settings = iter_changed_keys(old_results["config"], new_results["config"])
    attributor = Attributor(old, new, [key for key, _, _ in changed_settings])
    changes, causes = compare_results(old_results, new_results, attributor)
    if old.has_manifest and new.has_manifest:
        old_options, new_options = old.manifest.options, new.manifest.options
        if old_options.only != new_options.only:
            changes.settings.append(
                SettingChange("--only", [*old_options.only] or None, [*new_options.only] or None)
            )
        if old_options.solutions != new_options.solutions:
            changes.settings.append(
                SettingChange(
                    "--no-solutions", not old_options.solutions, not new_options.solutions
                )
            )
            causes.add_path(("solutions",), Cause(ORIGIN_SETTINGS))

    notes = list(new.notes)
    if libraries := get_changed_libraries(old, new):
        versions = ", ".join(
            f"{name} {old_version} → {new_version}"
            for name, (old_version, new_version) in libraries.items()
        )
        notes.append(f"The libraries differ: {versions}.")
    missing_content = [*describe_missing_content(old, new), *describe_missing_content(new, old)]
    not_compared = list(dict.fromkeys(missing_content))
    changes = replace(changes, old=old.name, new=new.name, not_compared=not_compared, notes=notes)
    try:
        changes = compare_documents(old, new, changes, causes)
    except RecursionError:
        raise InputError("a record is nested too deeply", f"{old.name} or {new.name}") from None
    if old.files and new.files:
        changes = compare_files(old, new, changes, causes, attributor)
    if old.has_sheets or new.has_sheets:
        from vcreport.diff.compare.answers import compare_answers

        changes = compare_answers(old, new, changes)
    return attributor.complete_causes(changes)


def _get_comparable_results(snapshot: BuildSnapshot, other: BuildSnapshot) -> Json:
    """Return the results of `snapshot`, restricted to the parts that `other` stores.

    A build stores a built-in demo only if it reads it, and for students only what it prints.
    """
    builtin_demos = list_builtin_demos()
    restricted_demos = set()
    restricted_claims: set[str] = set()
    for name in snapshot.results["demos"]:
        is_unread = name not in other.results["demos"] and name in builtin_demos
        if is_unread or (not snapshot.is_demo_partial(name) and other.is_demo_partial(name)):
            restricted_demos.add(name)
            entry = snapshot.manifest.demos.get(name)
            restricted_claims.update(
                entry.claims
                if entry
                else (key for key in snapshot.results["claims"] if key.startswith(f"{name}."))
            )

    results = dict(snapshot.results)
    for section, restricted_names in (("demos", restricted_demos), ("claims", restricted_claims)):
        other_section = other.results[section]
        results[section] = {}
        for name, values in snapshot.results[section].items():
            if name not in restricted_names:
                results[section][name] = values
            elif name in other_section:
                results[section][name] = _restrict_value(values, other_section[name])
    config, other_config = snapshot.results["config"], other.results["config"]
    if snapshot.manifest.options.is_for_students or other.manifest.options.is_for_students:
        results["config"] = _select_shared_keys(config, other_config)
    else:
        results["config"] = {
            name: table
            for name, table in config.items()
            if name in other_config or name not in builtin_demos
        }
    # A title that is taken from the first chapter has only the languages that were built.
    if snapshot.files and other.files and snapshot.languages != other.languages:
        handout, other_handout = (table.get("handout") for table in (config, other_config))
        results["config"]["handout"] = _select_shared_keys(handout, other_handout)
    return results


def _select_shared_keys(table: Json, other_table: Json) -> Json:
    if not isinstance(table, dict) or not isinstance(other_table, dict):
        return table
    shared_keys = (key for key in table if key in other_table)
    return {key: _select_shared_keys(table[key], other_table[key]) for key in shared_keys}


def _restrict_value(complete: Json, partial: Json) -> Json:
    """Return `complete` with only the keys and list items that `partial` has."""
    if isinstance(complete, dict) and isinstance(partial, dict):
        shared_keys = (key for key in complete if key in partial)
        return type(complete)(
            {key: _restrict_value(complete[key], partial[key]) for key in shared_keys}
        )
    if isinstance(complete, list) and isinstance(partial, list):
        return [
            None if partial_item is None else _restrict_value(item, partial_item)
            for item, partial_item in zip(complete, partial, strict=False)
        ]
    return complete
