"""Test every labeling of a few points on a line against each line class."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from typing import Any

from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import BLUE, GREY, VERMILION
from vcreport.results.model import Json
from vcreport.theory import line
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.classes import LINE_CLASSES, certificate
from vcreport.theory.points import all_labelings

from ._diagrams import canvas, labelled_points, marks, strokes, write

MAX_POINTS = 6


@dataclass(frozen=True)
class CountRow:
    hypothesis_class: str
    n: int
    realized: int
    sauer_bound: int


@dataclass(frozen=True)
class Example:
    """A labeling of the points 1, …, n, with its certificate for at most two intervals."""

    points: range
    labeling: str
    certificate: dict[str, Any]


@dataclass(frozen=True)
class Values:
    sizes: range
    realized: dict[str, list[int]]
    counts: vc.Table
    witness: Example
    obstruction: Example


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    sizes = range(1, MAX_POINTS + 1)
    realized_by_class = {}
    rows = []
    for name, line_class in LINE_CLASSES.items():
        d = line_class.vc_dimension
        realized_by_class[name] = [_count_realizable_labelings(n, d) for n in sizes]
        for n, count in zip(sizes, realized_by_class[name], strict=True):
            rows.append(CountRow(name, n, count, sauer_bound(n, d)))
    # Maps j to the number of labelings that have j runs of ones.
    run_histogram = Counter(f"0{labeling}".count("01") for labeling in all_labelings(MAX_POINTS))
    values = Values(
        sizes=sizes,
        realized=realized_by_class,
        counts=vc.Table(("hypothesis_class", "n"), rows),
        witness=_build_example("011010"),
        obstruction=_build_example("110101"),
    )
    claims = [
        vc.theorem("line_classes.counts", all(row.realized == row.sauer_bound for row in rows)),
        vc.theorem(
            "line_classes.runs",
            all(count == comb(MAX_POINTS + 1, 2 * j) for j, count in run_histogram.items()),
            n=MAX_POINTS,
            total=run_histogram.total(),
            runs=sorted(run_histogram),
            counts=[run_histogram[j] for j in sorted(run_histogram)],
        ),
    ]
    return vc.Outcome(values, claims)


def _count_realizable_labelings(n: int, d: int) -> int:
    points = [Fraction(i) for i in range(n)]
    return sum(line.certify(points, labeling, d).realizable for labeling in all_labelings(n))


def _build_example(labeling: str) -> Example:
    points = range(1, len(labeling) + 1)
    return Example(points, labeling, certificate("two_intervals", points, labeling).to_dict())


def draw(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw a realizable labeling with its intervals, and another with the forbidden pattern."""
    figure, axes = canvas(1.5 if narrow else 1.0, narrow)

    def to_canvas_x(x: float) -> float:
        return 0.175 + 0.45 * x if narrow else 0.15 + 0.55 * x

    row_y = (1.3, 0.55) if narrow else (0.75, 0.25)
    for name, y in zip(("witness", "obstruction"), row_y, strict=True):
        points, labeling = values[name]["points"], values[name]["labeling"]
        proof = values[name]["certificate"]
        gap_x = [to_canvas_x(x - 0.5) for x in (*points, points[-1] + 1)]
        strokes(axes, [[(gap_x[0] - 0.2, y), (gap_x[-1] + 0.2, y)]], color=GREY, linewidth=0.6)
        marks(axes, [(x, y) for x in gap_x], "|", color=GREY, ms=9)
        labelled_points(axes, [(to_canvas_x(x), y) for x in points], labeling)
        if proof["realizable"]:
            segments = [
                [(to_canvas_x(left), y), (to_canvas_x(right), y)]
                for left, right in proof["intervals"]
            ]
            strokes(axes, segments, color=BLUE, linewidth=13, alpha=0.35, solid_capstyle="butt")
        else:
            offending_points = [(to_canvas_x(points[i - 1]), y) for i in proof["offending"]]
            marks(axes, offending_points, "s", color=VERMILION, mfc="none", ms=14)
        caption = labels[name].format(labeling=labeling, pattern=proof.get("pattern"))
        if narrow:
            write(axes, (gap_x[0] + gap_x[-1]) / 2, y - 0.28, caption)
        else:
            write(axes, gap_x[-1] + 0.35, y, caption, ha="left")
    return figure
