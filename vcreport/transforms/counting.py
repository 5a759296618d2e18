"""Assign each target a name and an ordinal in its chapter, before solutions are stripped."""

from collections import Counter
from collections.abc import Iterator

from vcreport.document.counters import get_counter_name
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Chapter, Equation, Heading, Note, Target

# Kind, line, name and occurrence count: identifies a target across two renderings of a chapter.
_TargetKey = tuple[str, int, str, int]


def count_targets(chapter: Chapter, baseline: Chapter | None = None) -> dict[str, int]:
    """Assign ordinals and default names to targets, and return each counter's final value.

    `baseline` is another rendering of the chapter. A target in both keeps its ordinal from there.
    """
    baseline_ordinals: dict[_TargetKey, int] = {}
    baseline_totals: dict[str, int] = {}
    if baseline:
        # Compute the keys first, since counting assigns names.
        baseline_targets = list(_iter_keyed_targets(baseline))
        baseline_totals = count_targets(baseline)
        baseline_ordinals = {key: target.ordinal for key, target in baseline_targets}
    totals: Counter[str] = Counter()
    kind_counts: Counter[str] = Counter()
    note_ordinals: dict[str, int] = {}
    for key, target in list(_iter_keyed_targets(chapter)):
        counter = get_counter_name(target)
        if isinstance(target, Note) and target.label in note_ordinals:
            target.ordinal = note_ordinals[target.label]
        elif isinstance(target, Equation) and target.letter:
            target.ordinal = totals[counter]
        elif counter:
            target.ordinal = max(totals[counter] + 1, baseline_ordinals.get(key, 0))
            totals[counter] = target.ordinal
        if isinstance(target, Note):
            note_ordinals[target.label or f" {target.ordinal}"] = target.ordinal
        elif counter or isinstance(target, Heading):
            kind_counts[target.kind] += 1
            default_name = f"{make_anchor(chapter.name)}--{target.kind}-{kind_counts[target.kind]}"
            target.name = target.name or default_name
    return dict(totals | Counter(baseline_totals))


def _iter_keyed_targets(chapter: Chapter) -> Iterator[tuple[_TargetKey, Target]]:
    occurrences: Counter[tuple[str, int, str]] = Counter()
    for target in chapter.find_all(Target):
        signature = target.kind, target.line, target.name
        occurrences[signature] += 1
        yield (*signature, occurrences[signature]), target
