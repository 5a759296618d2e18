"""Build the record of a point set in results.json: counts, certificates and a sketch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vcreport.theory.classes import CLASSES, HypothesisClass
from vcreport.theory.points import MAX_LISTED_POINTS, all_labelings
from vcreport.theory.sketch import Sketch, sketch


@dataclass(frozen=True)
class Record:
    """The results for one point set.

    If the set is too large to enumerate, `complete` is False, `certificates` has three entries,
    and `impossible` and `sketch` are None.
    """

    hypothesis_class: str
    points: Sequence[Any]
    standard: bool
    n: int
    realized: int
    total: int
    local_dimension: int
    vc_dimension: int | None
    complete: bool
    impossible: list[str] | None
    certificates: dict[str, dict[str, Any]]
    sketch: Sketch | None


def certified(class_name: str, raw_points: Sequence[Any], *, standard: bool) -> Record:
    """Build the `Record` of `raw_points` for the hypothesis class named `class_name`."""
    hypothesis_class = CLASSES[class_name]
    points = hypothesis_class.read(raw_points)
    is_complete = len(points) <= MAX_LISTED_POINTS
    labelings = (
        all_labelings(len(points))
        if is_complete
        else _select_three_labelings(hypothesis_class, points)
    )
    certificates = {
        labeling: hypothesis_class.certificate(points, labeling) for labeling in labelings
    }
    return Record(
        hypothesis_class=class_name,
        points=points,
        standard=standard,
        n=len(points),
        realized=hypothesis_class.count(points),
        total=2 ** len(points),
        local_dimension=hypothesis_class.local_dimension(points),
        vc_dimension=hypothesis_class.vc_dimension,
        complete=is_complete,
        impossible=sorted(set(labelings) - hypothesis_class.labelings(points))
        if is_complete
        else None,
        certificates={labeling: proof.to_dict() for labeling, proof in certificates.items()},
        sketch=sketch(points, certificates) if is_complete else None,
    )


def _select_three_labelings(hypothesis_class: HypothesisClass, points: Sequence[Any]) -> list[str]:
    """Select three labelings to certify for a set that is too large to enumerate.

    They are all zeros, a split at the median, and a labeling that is already impossible on a
    prefix of `points`, if there is one.
    """
    n = len(points)
    prefix = points[:MAX_LISTED_POINTS]
    if hypothesis_class.vc_dimension is not None:
        prefix = prefix[: hypothesis_class.vc_dimension + 1]
    median = sorted(points)[n // 2]
    impossible_on_prefix = set(all_labelings(len(prefix))) - hypothesis_class.labelings(prefix)
    impossible = min(impossible_on_prefix, default="1").ljust(n, "0")
    median_split = "".join("01"[point >= median] for point in points)
    # The last two candidates are fallbacks for duplicates among the first three.
    candidates = ["0" * n, median_split, impossible, "1" * n, "1".ljust(n, "0")]
    return list(dict.fromkeys(candidates))[:3]
