"""Find the definitions and data files that changed behind each demo and figure."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from vcreport.diff.model import ChangedInput, ChangeType, CodeChange, DataChange, SourceLine
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.text import mask_free_strings
from vcreport.output.manifest_schema import InputsEntry, Provenance, get_demo_key
from vcreport.project.model import DEMOS_DIRECTORY

_NO_INPUTS = InputsEntry({})


class _Definition(NamedTuple):
    file: str
    name: str
    fingerprint: str


class _ProvenanceComparison:
    """The differences between two versions of a `Provenance`."""

    def __init__(self, old: Provenance, new: Provenance) -> None:
        self.old, self.new = old, new
        old_definitions, new_definitions = _index_definitions(old), _index_definitions(new)
        shared_files = {file for file, _ in old_definitions} & {file for file, _ in new_definitions}
        # The old and new version of each changed definition. None is an absent one.
        self.definitions: dict[ChangedInput, tuple[_Definition | None, _Definition | None]] = {}
        for key, definition in sorted((old_definitions | new_definitions).items()):
            versions = old_definitions.get(key), new_definitions.get(key)
            # A built-in file is listed only while something uses it.
            if definition.file.startswith("vcreport/") and key[0] not in shared_files:
                continue
            if len({version and version.fingerprint for version in versions}) > 1:
                self.definitions[ChangedInput("code", definition.file, definition.name)] = versions
        self.data_files = {
            ChangedInput("data", name): _get_change_type(old.data.get(name), new.data.get(name))
            for name in sorted(old.data | new.data)
            if old.data.get(name) != new.data.get(name)
        }

    def has_entry(self, key: str) -> bool:
        return key in self.old.inputs and key in self.new.inputs

    def find_changes(self, key: str, *, whole_files: bool = False) -> Iterator[ChangedInput]:
        """Yield the changed inputs of `key`. With `whole_files`, include uncalled definitions."""
        entries = [side.inputs.get(key, _NO_INPUTS) for side in (self.old, self.new)]
        for changed_input, versions in self.definitions.items():
            for entry, version in zip(entries, versions, strict=True):
                names = entry.code.get(version.file) if version else None
                if version and names and (whole_files or version.name in names):
                    yield changed_input
                    break
        names_read = {name for entry in entries for name in entry.data}
        data_files = {
            changed_input: change_type
            for changed_input, change_type in self.data_files.items()
            if changed_input.name in names_read
        }
        has_new_listing = any(
            changed_input.name.endswith("/") and change_type == "changed"
            for changed_input, change_type in data_files.items()
        )
        for changed_input, change_type in data_files.items():
            # If only one version reads a file, then a setting or code probably selected it.
            if change_type == "changed" or has_new_listing or whole_files:
                yield changed_input


def _index_definitions(provenance: Provenance) -> dict[tuple[str, str], _Definition]:
    """Index the definitions so that a project's copy of a built-in demo matches the original."""
    definitions = {}
    # The project's files sort first, and so are inserted last.
    for file, fingerprints in sorted(provenance.code.items(), reverse=True):
        path = file.replace("vcreport/demos/", f"{DEMOS_DIRECTORY}/")
        for name, fingerprint in fingerprints.items():
            definitions[path, name] = _Definition(file, name, fingerprint)
    return definitions


def _get_change_type(old: object, new: object) -> ChangeType:
    return "added" if old is None else "removed" if new is None else "changed"


def _get_provenance(snapshot: BuildSnapshot) -> Provenance:
    return Provenance(snapshot.manifest.code, snapshot.manifest.data, snapshot.manifest.inputs)


class InputComparison:
    """Compares the fingerprints in two manifests, or else those of both builds' sources."""

    def __init__(self, old: BuildSnapshot, new: BuildSnapshot) -> None:
        self._old, self._new = old, new
        self._recorded = _ProvenanceComparison(_get_provenance(old), _get_provenance(new))

    def is_recorded(self, key: str) -> bool:
        return self._recorded.has_entry(key)

    def list_setting_keys(self, key: str) -> list[str] | None:
        """Return the dotted settings that `key` read, or None unless both builds recorded them."""
        if not self.is_recorded(key):
            return None
        return self._recorded.old.inputs[key].settings + self._recorded.new.inputs[key].settings

    def find_changes(self, key: str, *, whole_files: bool = False) -> list[ChangedInput]:
        """Return the changed code and data of a demo or figure, as far as they are known."""
        comparison = self._recorded if self.is_recorded(key) else self._derived
        if comparison is None or not comparison.has_entry(key):
            return []
        return list(comparison.find_changes(key, whole_files=whole_files))

    def find_added_or_removed_code(self, key: str) -> list[ChangedInput]:
        """Return the project's definitions behind `key`, which only one build has."""
        if not self._recorded.old.inputs and not self._old.manifest.documents:
            return []
        changes = self._recorded.find_changes(key)
        return [change for change in changes if change.name.startswith(f"{DEMOS_DIRECTORY}/")]

    def find_private_changes(self) -> list[ChangedInput]:
        """Return the changes in the sources of the demos for which a build has no fingerprints."""
        if self._derived is None:
            return []
        changes: list[ChangedInput] = []
        for key in self._derived.new.inputs:
            if key not in self._recorded.new.inputs:
                changes += self.find_changes(key)
        return list(dict.fromkeys(changes))

    def list_changes(self, causes: Collection[ChangedInput]) -> Iterator[CodeChange | DataChange]:
        """Yield all changes of code and data. Those among `causes` have an effect."""
        definitions, data_files = dict(self._recorded.definitions), dict(self._recorded.data_files)
        if self._derived:
            for key in self._derived.new.inputs:
                for change in () if self.is_recorded(key) else self.find_changes(key):
                    if change in self._derived.definitions:
                        definitions[change] = self._derived.definitions[change]
                    else:
                        data_files[change] = self._derived.data_files[change]
        relevant = {*causes, *self.find_private_changes()}
        for key in self._recorded.new.inputs.keys() | (
            self._derived.new.inputs if self._derived else ()
        ):
            relevant.update(self.find_changes(key, whole_files=self.is_recorded(key)))
        for change, versions in definitions.items():
            if change in relevant:
                lines = self._compare_source_lines(*versions) if change in causes else []
                if self._old.has_students or self._new.has_students:
                    lines = [replace(line, text=mask_free_strings(line.text)) for line in lines]
                change_type = _get_change_type(*versions)
                yield CodeChange(change.name, change.function, change_type, change in causes, lines)
        for change, change_type in data_files.items():
            if change in relevant:
                yield DataChange(change.name, change_type, change in causes)

    @cached_property
    def _derived(self) -> _ProvenanceComparison | None:
        """The comparison of the sources, if both are known and a manifest lacks fingerprints."""
        old_tree, new_tree = self._old.source_tree, self._new.source_tree
        if not old_tree or not new_tree or old_tree.is_guess:
            return None
        old_inputs, new_inputs = self._recorded.old.inputs, self._recorded.new.inputs
        has_sheets = self._old.has_sheets or self._new.has_sheets
        if old_inputs and new_inputs and not has_sheets:
            return None
        from vcreport.diff.compare.source_code import derive_provenance

        figures = {
            entry.source: entry.demo for entry in self._new.get_existing_entries("figure").values()
        }
        demos = [
            demo
            for demo in {*self._new.results["demos"], *figures.values()}
            if not self.is_recorded(get_demo_key(demo))
        ]
        return _ProvenanceComparison(
            derive_provenance(old_tree, sorted(demos), figures),
            derive_provenance(new_tree, sorted(demos), figures),
        )

    def _compare_source_lines(
        self, old: _Definition | None, new: _Definition | None
    ) -> list[SourceLine]:
        old_tree, new_tree = self._old.source_tree, self._new.source_tree
        if not old_tree or not new_tree:
            return []
        from vcreport.diff.compare.source_code import compare_lines, read_definition_lines

        old_lines = read_definition_lines(old_tree, *old) if old else []
        new_lines = read_definition_lines(new_tree, *new) if new else []
        return [] if old_lines is None or new_lines is None else compare_lines(old_lines, new_lines)
