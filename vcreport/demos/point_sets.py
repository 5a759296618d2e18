"""Enumerate the labelings of each configured point set, with a certificate for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

from matplotlib.figure import Figure
from pydantic import ValidationInfo, model_validator

import vcreport as vc
from vcreport.project.handout import MAX_POINT_SETS, SetName
from vcreport.results.model import Json
from vcreport.results.storing import plain
from vcreport.theory.classes import CLASSES, LINE_CLASSES
from vcreport.theory.cover import count_from_lines
from vcreport.theory.points import to_lattice
from vcreport.theory.sauer import dimension
from vcreport.theory.verify import unverified

from ._labelings import draw_labelings
from ._records import Record, certified
from ._settings import PointSet

# The built-in sets. Each is the fallback if the settings lack a set that the text or a lab needs.
STANDARD: dict[str, tuple[str, list[Any]]] = {
    "triangle": ("halfplane", [(0, 0), (10, 0), (3, 10)]),
    "collinear": ("halfplane", [(0, 0), (1, 0), (2, 0)]),
    "square": ("halfplane", [(0, 0), (1, 0), (1, 1), (0, 1)]),
    "inside": ("halfplane", [(0, 0), (10, 0), (5, 10), (5, 3)]),
    "constant": ("constant", [1, 2]),
    "threshold": ("threshold", [1, 2, 3]),
    "interval": ("interval", [1, 2, 3, 4]),
    "two_intervals": ("two_intervals", [1, 2, 3, 4, 5]),
}
PLOTTED_SETS = ("triangle", "square")


class Settings(vc.Settings, extra="allow"):
    """One table for each point set, under a user-defined name."""

    __pydantic_extra__: dict[SetName, PointSet]

    @model_validator(mode="after")
    def _select_sets(self, info: ValidationInfo) -> Self:
        """Keep only the sets that `handout.point_sets` lists, if that setting is present."""
        config: Any = info.context
        sets = self.__pydantic_extra__
        selected_names = config.handout.point_sets
        if len(sets) > MAX_POINT_SETS:
            raise ValueError(f"must be at most {MAX_POINT_SETS} sets")
        if selected_names is not None:
            for name in selected_names:
                if name not in sets:
                    defined_names = ", ".join(sets)
                    raise ValueError(
                        f"handout.point_sets lists {name!r}; the sets are {defined_names}"
                    )
            self.__pydantic_extra__ = {name: sets[name] for name in selected_names}
        return self


@dataclass(frozen=True)
class Values:
    summary: vc.Table
    sets: dict[str, Record]
    stand_ins: dict[str, Record]


_SUMMARY_COLUMNS = ("hypothesis_class", "n", "realized", "total", "local_dimension", "vc_dimension")


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    sets = {
        name: _build_record(name, point_set.cls, point_set.points) for name, point_set in settings
    }
    fallback_sets = {
        name: _build_record(name, class_name, points)
        for name, (class_name, points) in STANDARD.items()
        if not _has_usable_set(name, sets)
    }
    rows = []
    for name, record in sets.items():
        cells = {column: getattr(record, column) for column in _SUMMARY_COLUMNS}
        rows.append({"name": name, **cells})
    values = Values(summary=vc.Table(("name",), rows), sets=sets, stand_ins=fallback_sets)
    return vc.Outcome(values, [*_iter_theorems(values), *_iter_observations(values)])


def _has_usable_set(name: str, sets: Mapping[str, Record]) -> bool:
    """Return whether `sets` contains a set that can replace the standard set `name`."""
    if name in LINE_CLASSES:
        return any(record.hypothesis_class == name and record.complete for record in sets.values())
    if name not in sets:
        return False
    class_name, points = STANDARD[name]
    has_same_class_and_size = (sets[name].hypothesis_class, sets[name].n) == (
        class_name,
        len(points),
    )
    return has_same_class_and_size if name in PLOTTED_SETS else sets[name].standard


def verify(values: Json) -> list[str]:
    """Report each stored certificate that fails verification by substitution (`vcreport check`)."""
    return unverified(values)


def _build_record(name: str, class_name: str, points: Sequence[Any]) -> Record:
    return certified(class_name, points, standard=STANDARD.get(name) == (class_name, points))


def _iter_theorems(values: Values) -> Iterator[vc.Claim]:
    records = [*values.sets.values(), *values.stand_ins.values()]
    certificate_count = 0
    for record in records:
        certificates = record.certificates.values()
        certificate_count += sum(proof.get("reason") != "declared" for proof in certificates)
    yield vc.theorem(
        "point_sets.verified", not unverified(plain(values)), certificates=certificate_count
    )
    yield vc.theorem(
        "point_sets.local_dimension",
        all(
            dimension(CLASSES[record.hypothesis_class].labelings(record.points))
            == record.local_dimension
            for record in records
            if record.complete
        ),
    )
    yield vc.theorem(
        "point_sets.count_from_lines",
        all(
            record.realized == count_from_lines(to_lattice(record.points)[0])
            for record in records
            if record.hypothesis_class == "halfplane"
        ),
    )


def _iter_observations(values: Values) -> Iterator[vc.Claim]:
    records = values.sets | values.stand_ins
    triangle, square = (records[name] for name in PLOTTED_SETS)
    yield vc.observation(
        "point_sets.triangle_shattered",
        triangle.realized == triangle.total,
        realized=triangle.realized,
        total=triangle.total,
    )
    impossible = square.impossible or []
    yield vc.observation(
        "point_sets.diagonals_cross",
        [labeling.count("1") for labeling in impossible] == [2, 2],
        failing=len(impossible),
        total=square.total,
        impossible=impossible,
    )

    planar_sets = {
        name: record
        for name, record in values.sets.items()
        if record.hypothesis_class == "halfplane"
    }
    yield _build_same_count_claim(planar_sets)
    degenerate_names = [
        name
        for name, record in planar_sets.items()
        if record.realized < CLASSES["halfplane"].growth(record.n)
    ]
    yield vc.observation(
        "point_sets.degenerate",
        bool(degenerate_names) if planar_sets else None,
        names=degenerate_names,
    )
    low_dimension_names = [
        name
        for name, record in planar_sets.items()
        if record.local_dimension != record.vc_dimension
    ]
    yield vc.observation(
        "point_sets.local_below_class",
        bool(low_dimension_names) if planar_sets else None,
        names=low_dimension_names,
    )


def _build_same_count_claim(sets: Mapping[str, Record]) -> vc.Claim:
    """Report the first two sets with equal sizes and counts but different impossible labelings."""
    claim_id = "point_sets.same_count"
    for (first_name, first), (second_name, second) in combinations(sets.items(), 2):
        has_same_count = first.n == second.n and first.realized == second.realized
        if has_same_count and first.impossible != second.impossible:
            names = [first_name, second_name]
            return vc.observation(claim_id, True, names=names, realized=first.realized)
    return vc.observation(claim_id, False)


@vc.figure("labelings")
def draw(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw every labeling of the three-point set and of the four-point set."""
    records = values["sets"] | values["stand_ins"]
    return draw_labelings([records[name] for name in PLOTTED_SETS], labels, narrow)
