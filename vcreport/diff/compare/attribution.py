"""Name the causes of each changed value, claim, figure and passage: settings, code, data, seed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from vcreport.diff.compare.inputs import InputComparison
from vcreport.diff.model import (
    SEED_CAUSE,
    SEED_KEY,
    Causes,
    ChangedInput,
    Changes,
    CodeChange,
    DataChange,
    FileChange,
    ValueChange,
)
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.tree import ORIGIN_OTHER_CHANGES, ORIGIN_SETTINGS, ORIGIN_VARIANTS
from vcreport.output.manifest_schema import FileEntry, get_demo_key, get_figure_key
from vcreport.project.cells import CELLS_DEMO_PREFIX
from vcreport.project.labels import LABELS_DIRECTORY

_EDIT_CAUSE = ChangedInput("edit", "a change in what the documents use")
_MAX_NOTED_NAMES = 4


class Attributor:
    """Finds the changed inputs that an effect depends on. It names all, as it reruns no code."""

    def __init__(self, old: BuildSnapshot, new: BuildSnapshot, setting_keys: list[str]) -> None:
        self._old, self._new = old, new
        self._inputs = InputComparison(old, new)
        self.demo_entries = old.manifest.demos | new.manifest.demos
        self._setting_keys = setting_keys
        self.find_demo_causes = cache(self._find_demo_causes)

    def _find_demo_causes(self, demo: str) -> Causes:
        """Return the changed inputs of `demo`, which may be none."""
        key = get_demo_key(demo)
        keys_read = self._inputs.list_setting_keys(key)
        if keys_read is None:
            # A demo without a manifest entry is assumed to read every setting.
            entry = self.demo_entries.get(demo)
            keys_read = [""] if entry is None else [demo, *entry.settings]
        causes = [
            SEED_CAUSE if changed_key == SEED_KEY else ChangedInput("setting", changed_key)
            for changed_key in self._setting_keys
            if any(_are_nested_keys(changed_key, key_read) for key_read in keys_read)
        ]
        return _sort_causes([*causes, *self._inputs.find_changes(key)])

    def find_value_causes(self, value: ValueChange, *, is_random: bool) -> Causes:
        """Return at least one cause of `value`. `is_random` tells if it depends on the seed."""
        demo, key = value.demo, get_demo_key(value.demo)
        is_demo_in_both = all(demo in side.results["demos"] for side in (self._old, self._new))
        if value.change != "changed" and not is_demo_in_both and self.demo_entries:
            if code := self._inputs.find_added_or_removed_code(key):
                return tuple(code)
            if not self._is_partial(demo) or not self.find_demo_causes(demo):
                return (_EDIT_CAUSE,)
        causes = self.find_demo_causes(demo)
        if not is_random:
            causes = tuple(cause for cause in causes if cause != SEED_CAUSE) or causes
        if not causes and value.change != "changed" and self._may_omit_values(demo):
            return (_EDIT_CAUSE,)
        return causes or self._guess_causes(key, demo)

    def find_drawing_causes(self, figure: FileEntry) -> Causes:
        """Return the changes in the code and data that draw `figure`, besides its values."""
        return tuple(self._inputs.find_changes(get_figure_key(figure.source)))

    def find_figure_causes(self, figure: FileEntry, *, has_changed_values: bool) -> Causes:
        """Return at least one cause of a changed figure."""
        causes = list(self.find_drawing_causes(figure))
        old_labels, new_labels = (
            side.manifest.labels.get(figure.edition, {}) for side in (self._old, self._new)
        )
        topic = figure.source if figure.source in new_labels else figure.demo
        if topic in old_labels and old_labels[topic] != new_labels.get(topic):
            causes.append(ChangedInput("labels", f"{LABELS_DIRECTORY}/{topic}.toml"))
        if has_changed_values:
            demo_key = get_demo_key(figure.demo)
            causes += self.find_demo_causes(figure.demo) or self._guess_causes(
                demo_key, figure.demo
            )
        elif self._may_omit_values(figure.demo):
            # It may show values that results.json does not publish.
            causes += self.find_demo_causes(figure.demo)
        return _sort_causes(causes) or self._guess_causes(
            get_figure_key(figure.source), figure.demo
        )

    def complete_causes(self, changes: Changes) -> Changes:
        """Add the causes of what only follows values, and list the changed code and data."""
        causes_by_origin: dict[str, Causes] = {}
        for value in (*changes.values, *changes.simulated):
            known_causes = causes_by_origin.get(value.demo, ())
            if value.causes != known_causes:
                causes_by_origin[value.demo] = _sort_causes([*known_causes, *value.causes])
        causes_by_origin[ORIGIN_SETTINGS] = tuple(
            ChangedInput("setting", setting.key)
            for setting in changes.settings
            if setting.key != SEED_KEY
        ) or (ChangedInput("unknown", "a setting that is not published"),)
        private_changes = self._inputs.find_private_changes() if self._new.has_sheets else []
        variant_causes = _sort_causes(private_changes) or (
            ChangedInput("unknown", "the sheets’ private code, data or settings"),
        )
        causes_by_origin[ORIGIN_VARIANTS] = variant_causes

        def get_causes(origin: str, is_noise: bool) -> Causes:
            if is_noise:
                return (SEED_CAUSE,)
            if origin not in (*causes_by_origin, ORIGIN_OTHER_CHANGES, ""):
                guess = self._guess_causes(get_demo_key(origin), origin)
                return self.find_demo_causes(origin) or guess
            return causes_by_origin.get(origin, ())

        def attribute_file(file: FileChange) -> FileChange:
            return replace(file, causes=file.causes or get_causes(file.follows, file.noise))

        changes = replace(
            changes,
            folded=[
                replace(derived, causes=get_causes(derived.follows, derived.noise))
                for derived in changes.folded
            ],
            figures=list(map(attribute_file, changes.figures)),
            files=list(map(attribute_file, changes.files)),
            answers=[
                answer if answer.is_edit else replace(answer, causes=variant_causes)
                for answer in changes.answers
            ],
        )
        inputs = list(self._inputs.list_changes(set().union(*changes.list_cause_groups())))
        code = [change for change in inputs if isinstance(change, CodeChange)]
        data = [change for change in inputs if isinstance(change, DataChange)]
        notes = _describe_ineffective_changes(inputs, private_changes, changes.has_compared_keys)
        return replace(
            changes,
            code=code,
            data=data,
            notes=[*changes.notes, *notes],
            not_compared=[*changes.not_compared, *self._describe_unrecorded_inputs(changes)],
        )

    def _may_omit_values(self, demo: str) -> bool:
        """Return whether results.json has only the values of `demo` that the documents use."""
        return demo.startswith(CELLS_DEMO_PREFIX) or self._is_partial(demo)

    def _is_partial(self, demo: str) -> bool:
        return self._old.is_demo_partial(demo) or self._new.is_demo_partial(demo)

    def _guess_causes(self, key: str, demo: str) -> Causes:
        """Return the causes of an effect although nothing that `key` calls by name has changed."""
        if code := self._inputs.find_changes(key, whole_files=True):
            return tuple(code)
        if not self._inputs.is_recorded(key):
            subject = "code, data or settings" if self._is_partial(demo) else "code or data"
            return (ChangedInput("unknown", f"{subject} of which a build has no record"),)
        subject = "an unpublished setting, " if self._is_partial(demo) else ""
        return (ChangedInput("unknown", f"{subject}a library, vcreport or the environment"),)

    def _describe_unrecorded_inputs(self, changes: Changes) -> list[str]:
        demos = {
            value.demo
            for value in (*changes.values, *changes.simulated)
            if value.change == "changed" and not self._inputs.is_recorded(get_demo_key(value.demo))
        }
        if not demos or not (self._old.files and self._new.files):
            return []
        return [f"the fingerprints of {_join_names(sorted(demos))}, which a build did not record"]


def _are_nested_keys(first: str, second: str) -> bool:
    """Return whether one dotted key is, or is inside, the other. An empty key is the root."""
    shorter, longer = sorted((first, second), key=len)
    return not shorter or f"{longer}.".startswith(f"{shorter}.")


def _sort_causes(causes: Iterable[ChangedInput]) -> Causes:
    return tuple(sorted(set(causes)))


def _describe_ineffective_changes(
    changes: list[CodeChange | DataChange],
    private_changes: list[ChangedInput],
    has_compared_keys: bool,
) -> list[str]:
    """Return one note on the changes that affect no document, and one on those that may."""
    names_by_outcome: dict[str, list[str]] = {}
    for change in changes:
        if change.has_effect:
            continue
        outcome = "no effect on any document"
        if change.cause in private_changes and not has_compared_keys:
            outcome = "no effect on any published document, but possibly on the keys"
        names_by_outcome.setdefault(outcome, []).append(change.cause.location)
    return [
        f"Changed with {outcome}: {_join_names(names)}."
        for outcome, names in names_by_outcome.items()
    ]


def _join_names(names: Sequence[str]) -> str:
    if len(names) <= _MAX_NOTED_NAMES + 1:
        return ", ".join(names)
    return f"{', '.join(names[:_MAX_NOTED_NAMES])} and {len(names) - _MAX_NOTED_NAMES} more"
