"""Enumerate half-plane labelings and compare the count with Cover's, Sauer's bound and 2ⁿ."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

import vcreport as vc
from vcreport.plotting.style import (
    BLUE,
    INK,
    PAPER,
    VERMILION,
    legend_below,
    panels,
    powers_of_ten,
    series,
)
from vcreport.project.fields import between, distinct, must_be
from vcreport.results.exact import Stored, as_float, log10
from vcreport.results.model import Json
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.classes import HALF_PLANES
from vcreport.theory.cover import count_from_lines, crowded_lines, direction, regions
from vcreport.theory.points import MAX_POINTS, Vector

from ._diagrams import canvas, write

# Random points have integer coordinates from 0 to COORDINATE_LIMIT − 1.
COORDINATE_LIMIT = 10**6
CURVE_STEPS = 24
MIN_CURVE_END = 6
LAYOUTS = {
    "parabola": [(i, i * i) for i in range(8)],
    "grid": [(i, j) for j in range(2) for i in range(4)],
}
SQUARE = [(-1, 1), (1, 1), (1, -1), (-1, -1)]
MAX_GROWTH_PAIRS = 1_000_000


class Settings(vc.Settings):
    sizes: Annotated[
        list[Annotated[int, between(0, MAX_POINTS)]],
        distinct(100),
        must_be(
            f"sizes with at most {MAX_GROWTH_PAIRS} pairs of points in total",
            lambda sizes: sum(n * (n - 1) // 2 for n in sizes) <= MAX_GROWTH_PAIRS,
        ),
    ]


@dataclass(frozen=True)
class CountRow:
    n: int
    enumerated: int
    cover: int
    sauer: int
    all_labelings: int


@dataclass(frozen=True)
class LayoutRow:
    layout: str
    n: int
    crowded_lines: int
    enumerated: int
    lost: int


@dataclass(frozen=True)
class Regions:
    """The labelings before and after the last point is added.

    The other points' circles divide the last point's circle into `arcs` arcs.
    """

    points: list[Vector]
    before: list[str]
    after: list[str]
    arcs: int


@dataclass(frozen=True)
class Values:
    counts: vc.Table
    layouts: vc.Table
    curves: dict[str, list[int]]
    regions: Regions


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    counts = []
    for n in sorted(settings.sizes):
        points = sample_general_position(context.stream(n), n)
        counts.append(CountRow(n, HALF_PLANES.count(points), **_evaluate_formulas(n)))
    layouts = [_build_layout_row(name, points) for name, points in LAYOUTS.items()]
    last_row = counts[-1]
    loose_rows = [row for row in counts if row.cover < row.sauer]
    values = Values(
        counts=vc.Table(("n",), counts),
        layouts=vc.Table(("layout",), layouts),
        curves=_compute_curves(last_row.n),
        regions=_compute_regions(),
    )
    claims = [
        vc.theorem(
            "growth.cover",
            all(row.enumerated == row.cover <= row.sauer <= row.all_labelings for row in counts),
        ),
        vc.observation(
            "growth.sauer_loose",
            bool(loose_rows),
            first=loose_rows[0] if loose_rows else None,
            last=last_row,
            several=len(loose_rows) > 1,
            ratio=vc.rounded(Fraction(last_row.sauer, last_row.cover)),
        ),
        vc.theorem(
            "growth.degenerate",
            all(row.enumerated == count_from_lines(LAYOUTS[row.layout]) for row in layouts),
            **{row.layout: row for row in layouts},
        ),
    ]
    return vc.Outcome(values, claims, drawn=[])


def sample_general_position(rng: np.random.Generator, n: int) -> list[Vector]:
    """Sample `n` integer points, rejecting duplicates and points collinear with two others."""
    points: list[Vector] = []
    while len(points) < n:
        p = int(rng.random() * COORDINATE_LIMIT), int(rng.random() * COORDINATE_LIMIT)
        if p not in points and len({direction(p, q) for q in points}) == len(points):
            points.append(p)
    return points


def _evaluate_formulas(n: int) -> dict[str, int]:
    sauer = sauer_bound(n, HALF_PLANES.vc_dimension)
    return {"cover": HALF_PLANES.growth(n), "sauer": sauer, "all_labelings": 2**n}


def _compute_curves(max_size: int) -> dict[str, list[int]]:
    """Evaluate the formulas from 0 to `max_size`: at every small n, then at evenly spaced n."""
    end = max(max_size, MIN_CURVE_END)
    spaced_sizes = [end * i // CURVE_STEPS for i in range(CURVE_STEPS + 1)]
    sizes = sorted({*range(min(end, CURVE_STEPS)), *spaced_sizes})
    curves = {"n": sizes}
    for n in sizes:
        for name, count in _evaluate_formulas(n).items():
            curves.setdefault(name, []).append(count)
    return curves


def _compute_regions() -> Regions:
    before = sorted(HALF_PLANES.labelings(SQUARE[:-1]))
    after = sorted(HALF_PLANES.labelings(SQUARE))
    return Regions(SQUARE, before, after, arcs=regions(len(SQUARE) - 1, 2))


def _build_layout_row(name: str, points: list[Vector]) -> LayoutRow:
    n = len(points)
    labeling_count = HALF_PLANES.count(points)
    line_count = sum(crowded_lines(points).values())
    return LayoutRow(name, n, line_count, labeling_count, HALF_PLANES.growth(n) - labeling_count)


# The y axis ends at most this far above Sauer's bound, or 2ⁿ would flatten the other curves.
EXTRA_DECADES = 3


def draw(values: Json, labels: dict[str, str]) -> Figure:
    """Plot the enumerated half-plane counts with 2ⁿ, Sauer's bound and Cover's count."""
    figure, (log_axes, linear_axes) = panels(2, height=2.0)
    curves = values["curves"]
    log_y_max = min(log10(curves["all_labelings"][-1]), log10(curves["sauer"][-1]) + EXTRA_DECADES)
    _plot_counts(log_axes, values, labels, lambda count: min(log10(count), 10 * log_y_max))
    powers_of_ten(log_axes.yaxis, [0, log_y_max])
    log_axes.set(title=labels["logarithmic"], ylabel=labels["labelings"])

    y_max = 1.08 * as_float(curves["sauer"][-1])
    _plot_counts(linear_axes, values, labels, lambda count: min(as_float(count), 100 * y_max))
    linear_axes.set(title=labels["linear"], ylim=(-0.03 * y_max, y_max))
    linear_axes.ticklabel_format(axis="y", style="plain")
    legend_below(figure, 4)
    return figure


def _plot_counts(
    axes: Axes, values: Json, labels: dict[str, str], to_y: Callable[[Stored], float]
) -> None:
    curves, counts = values["curves"], values["counts"].values()
    for index, name in enumerate(("cover", "sauer", "all_labelings")):
        style = series(index)
        style.update(marker=None, label=labels[name])
        axes.plot(curves["n"], [to_y(count) for count in curves[name]], **style)
    sizes = [row["n"] for row in counts]
    y = [to_y(row["enumerated"]) for row in counts]
    axes.plot(sizes, y, "o", color=INK, markerfacecolor=PAPER, label=labels["enumerated"])
    axes.set_xlabel(labels["points"])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))


def draw_regions(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw the parameter sphere in stereographic projection: (b, w) = (1 − |u|², 2u) maps to u.

    The score of x is then 1 + |x|² − |u − x|², so x has label 1 for u inside a circle around x.
    """
    # Scaling the points preserves every labeling. These factors leave space for the text.
    centers = 0.5 * np.array(values["regions"]["points"])
    inches_per_unit = 0.72
    radii = np.sqrt(1 + (centers**2).sum(axis=1))
    grid_steps = np.linspace(-1.6, 1.6, 161)
    u = np.stack(np.meshgrid(grid_steps, grid_steps), axis=-1).reshape(-1, 2)
    # One row per circle and one column per grid point; positive inside the circle.
    signed_distances = np.array(
        [radius - np.hypot(*(u - center).T) for radius, center in zip(radii, centers, strict=True)]
    )
    figure, axes = canvas(5.1 if narrow else 2.55, narrow)
    origins = [(1.75, 3.825), (1.75, 1.275)] if narrow else [(1.65, 1.275), (4.65, 1.275)]
    for name, origin in zip(("before", "after"), origins, strict=True):
        labelings = values["regions"][name]
        n = len(labelings[0])
        for i in range(n):
            is_new_point = i == len(centers) - 1
            x, y = origin + inches_per_unit * centers[i]
            radius = inches_per_unit * radii[i]
            style = {"color": VERMILION, "lw": 1.6} if is_new_point else {"color": BLUE, "lw": 0.8}
            axes.add_patch(Circle((x, y), radius, fill=False, clip_on=False, **style))
        # Write each labeling at the grid point of its region that is farthest from all circles.
        for labeling in labelings:
            signs = np.array([2 * int(label) - 1 for label in labeling])
            clearance = (signed_distances[:n] * signs[:, None]).min(axis=0)
            x, y = origin + inches_per_unit * u[clearance.argmax()]
            write(axes, x, y, labeling, size=8.5)
    return figure
