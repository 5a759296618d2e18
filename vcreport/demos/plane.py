"""Draw the half-plane cases of the text, each on the first configured point set that has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

import vcreport as vc
from vcreport.demos.point_sets import STANDARD
from vcreport.plotting.style import BLUE, FAINT, VERMILION
from vcreport.results.model import Json
from vcreport.results.notation import significant
from vcreport.theory.classes import HALF_PLANES
from vcreport.theory.points import Pair
from vcreport.theory.sauer import dimension

from ._diagrams import canvas, labelled_points, marks, strokes, write
from ._labelings import draw_labelings
from ._records import Record, certified


@dataclass(frozen=True)
class RadonCase:
    """An impossible labeling of four points.

    `places` contains the sketch coordinates of the points, followed by the common point z.
    """

    points: Sequence[Pair]
    labeling: str
    certificate: dict[str, Any]
    places: list[list[float]]


@dataclass(frozen=True)
class Values:
    """`failing` is a set of three collinear points, and `shattered` is its two outer points."""

    shattered: Record
    failing: Record
    crossing: RadonCase
    enclosed: RadonCase


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    point_sets = context.config.point_sets.values()
    candidates = [point_set.points for point_set in point_sets if point_set["class"] == "halfplane"]
    failing = _find_equivalent_set("collinear", candidates)
    crossing = _find_equivalent_set("square", candidates)
    enclosed = _find_equivalent_set("inside", candidates)
    shattered = certified("halfplane", [min(failing.points), max(failing.points)], standard=False)
    local_dimension = dimension(HALF_PLANES.labelings(failing.points))
    holds = not shattered.impossible and local_dimension == shattered.n
    return vc.Outcome(
        Values(shattered, failing, _build_radon_case(crossing), _build_radon_case(enclosed)),
        [vc.theorem("plane.local_dimension", holds, local=local_dimension)],
    )


def _find_equivalent_set(standard_name: str, candidates: list[Sequence[Pair]]) -> Record:
    """Return the first candidate that is equivalent to a standard set, or else the standard set.

    Sets are equivalent if they have the same size and their impossible labelings have the same
    numbers of ones.
    """

    def count_impossible_ones(record: Record) -> list[int]:
        return sorted(labeling.count("1") for labeling in record.impossible or [])

    standard = certified(*STANDARD[standard_name], standard=False)
    for points in candidates:
        if len(points) == standard.n:
            record = certified("halfplane", points, standard=False)
            if count_impossible_ones(record) == count_impossible_ones(standard):
                return record
    return standard


def _build_radon_case(record: Record) -> RadonCase:
    """Build the case for the impossible labeling of `record` that has the most ones."""
    assert record.impossible
    assert record.sketch
    labeling = max(record.impossible, key=lambda y: (y.count("1"), y))
    positions = [*record.sketch.points, record.sketch.marks[labeling]["common_point"]]
    return RadonCase(record.points, labeling, record.certificates[labeling], positions)


def draw_shattering(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw every labeling of the shattered pair and of the three collinear points."""
    return draw_labelings([values["shattered"], values["failing"]], labels, narrow)


def draw_radon(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw the convex hull of the ones, the convex hull of the zeros, and their common point."""
    figure, axes = canvas(3.3 if narrow else 1.6, narrow)
    origins = [(1, 1.7), (1, 0)] if narrow else [(0.95, 0), (3.85, 0)]
    for name, (left, bottom) in zip(("crossing", "enclosed"), origins, strict=True):
        case = values[name]
        *positions, z = [(left + 1.5 * x, bottom + 0.12 + 1.1 * y) for x, y in case["places"]]
        examples = list(zip(positions, case["labeling"], strict=True))
        ones = [point for point, label in examples if label == "1"]
        zeros = [point for point, label in examples if label == "0"]
        axes.fill(*zip(*ones, strict=True), color=FAINT, linewidth=0)
        strokes(axes, [ones + ones[:1]], color=BLUE)
        strokes(axes, [zeros], color=VERMILION, linestyle="--")
        marks(axes, [z], "+", color=VERMILION, ms=15, mew=1.3)
        labelled_points(axes, positions, case["labeling"])
        for (x, y), alpha in zip(positions, case["certificate"]["alpha"], strict=True):
            x_offset, alignment = (-0.12, "right") if x < z[0] else (0.12, "left")
            write(axes, x + x_offset, y, significant(alpha, 3), ha=alignment)
        write(axes, left + 0.75, bottom + 1.48, labels[name])
    return figure
