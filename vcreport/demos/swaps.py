"""Count the bad swaps of one paired sample for thresholds, and compare with two bounds."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Self

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from pydantic import model_validator

import vcreport as vc
from vcreport.plotting.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    VERMILION,
    legend_below,
    panels,
    powers_of_ten,
    series,
)
from vcreport.project.fields import Number, Rate, distinct, must_be
from vcreport.results.exact import as_float, log10
from vcreport.results.model import Json
from vcreport.theory.classes import CLASSES
from vcreport.theory.swaps import largest_sum_counts, share_above, signed_sum_tail, swap_bound

from ._diagrams import canvas, strokes, write

MAX_LISTED_PAIRS = 28

HalfSample = Annotated[
    list[Number],
    must_be(f"from 1 to {MAX_LISTED_PAIRS} numbers", lambda xs: 1 <= len(xs) <= MAX_LISTED_PAIRS),
]
Labels = Annotated[str, must_be('a string of 0s and 1s, as in "0110"', lambda y: not y.strip("01"))]


class Settings(vc.Settings):
    first: HalfSample
    second: HalfSample
    first_labels: Labels
    second_labels: Labels
    rho: Annotated[list[Rate], distinct(30)]

    @model_validator(mode="after")
    def _check_equal_lengths(self) -> Self:
        keys = ("first", "second", "first_labels", "second_labels")
        lengths = [len(getattr(self, key)) for key in keys]
        if len(set(lengths)) > 1:
            raise ValueError(f"{', '.join(keys)} must have the same length, not {lengths}")
        return self


@dataclass(frozen=True)
class Pair:
    i: int
    first: Fraction
    first_label: int
    second: Fraction
    second_label: int


@dataclass(frozen=True)
class Behaviour:
    """The loss of 1{x ≥ threshold} on `first` minus that on `second`, per pair and in total."""

    threshold: Fraction
    differences: list[int]
    total: int


@dataclass(frozen=True)
class Level:
    """The probability of a bad swap, and its bounds, for one ρ.

    A swap is bad if some behaviour's |Σ σᵢaᵢ| exceeds `largest_allowed`, which is ⌊mρ⌋.
    """

    rho: Fraction
    largest_allowed: int
    bad_swaps: int
    bad_swaps_summed: int
    exact_probability: Decimal
    sum_over_behaviours: Decimal
    hoeffding_union: float


@dataclass(frozen=True)
class Example:
    """The behaviour with the largest |total|, and its values after swapping every second pair."""

    behaviour: Behaviour
    signs: list[int]
    signed_differences: list[int]
    total: int
    largest_total: int


@dataclass(frozen=True)
class Values:
    """`levels` has the configured ρ values. `all_levels` adds each j/m, where the curves step."""

    m: int
    swap_count: int
    growth: int
    pairs: vc.Table
    behaviours: list[Behaviour]
    levels: vc.Table
    all_levels: vc.Table
    example: Example


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    examples = zip(
        settings.first, settings.first_labels, settings.second, settings.second_labels, strict=True
    )
    pairs = [Pair(i, x, int(y), x2, int(y2)) for i, (x, y, x2, y2) in enumerate(examples, 1)]
    m = len(pairs)
    points = sorted({*settings.first, *settings.second})
    behaviours = [_compute_behaviour(pairs, t) for t in (*points, points[-1] + 1)]
    rows = [behaviour.differences for behaviour in behaviours]
    sum_histogram = largest_sum_counts(rows)
    step_rhos = {Fraction(j, m) for j in range(m + 1)}
    all_levels = [
        _compute_level(rows, sum_histogram, rho) for rho in sorted({*settings.rho, *step_rhos})
    ]
    levels = [level for level in all_levels if level.rho in settings.rho]
    growth = CLASSES["threshold"].growth(2 * m)
    vacuous_rhos = [level.rho for level in levels if level.hoeffding_union > 1]
    values = Values(
        m=m,
        swap_count=2**m,
        growth=growth,
        pairs=vc.Table(("i",), pairs),
        behaviours=behaviours,
        levels=vc.Table(("rho",), levels),
        all_levels=vc.Table(("rho",), all_levels),
        example=_build_example(behaviours),
    )
    are_bounds_ordered = all(
        level.bad_swaps <= level.bad_swaps_summed <= level.hoeffding_union * 2**m
        for level in all_levels
    )
    claims = [
        vc.theorem("swaps.bounds_hold", are_bounds_ordered and len(rows) <= growth),
        vc.observation("swaps.fewer_behaviours", len(rows) < growth, count=len(rows)),
        vc.observation("swaps.vacuous", bool(vacuous_rhos), levels=vacuous_rhos),
        vc.observation("swaps.lopsided", m > 1 and _are_separated(settings.first, settings.second)),
        vc.observation(
            "swaps.union_informative",
            levels[0].sum_over_behaviours < 1,
            rho=levels[0].rho,
            summed=levels[0].sum_over_behaviours,
        ),
        _build_looseness_claim(levels[0]),
    ]
    return vc.Outcome(values, claims)


def _are_separated(first: list[Fraction], second: list[Fraction]) -> bool:
    """Return whether all points of one half are less than all points of the other."""
    return max(first) < min(second) or max(second) < min(first)


def _compute_behaviour(pairs: list[Pair], threshold: Fraction) -> Behaviour:
    differences = []
    for pair in pairs:
        first_loss = (pair.first >= threshold) != pair.first_label
        second_loss = (pair.second >= threshold) != pair.second_label
        differences.append(first_loss - second_loss)
    return Behaviour(threshold, differences, sum(differences))


def _compute_level(rows: list[list[int]], sum_histogram: list[int], rho: Fraction) -> Level:
    m = len(rows[0])
    probability = share_above(sum_histogram, rho)
    union_bound = sum((signed_sum_tail(row, rho) for row in rows), Fraction(0))
    return Level(
        rho=rho,
        largest_allowed=math.floor(m * rho),
        bad_swaps=int(probability * 2**m),
        bad_swaps_summed=int(union_bound * 2**m),
        exact_probability=vc.rounded(probability),
        sum_over_behaviours=vc.rounded(union_bound),
        hoeffding_union=swap_bound(m, rho, len(rows)),
    )


def _build_example(behaviours: list[Behaviour]) -> Example:
    selected = max(behaviours, key=lambda behaviour: abs(behaviour.total))
    signs = [-1 if i % 2 else 1 for i in range(len(selected.differences))]

    def apply_signs(behaviour: Behaviour) -> list[int]:
        return [sigma * a for sigma, a in zip(signs, behaviour.differences, strict=True)]

    largest_total = max(abs(sum(apply_signs(behaviour))) for behaviour in behaviours)
    signed_differences = apply_signs(selected)
    return Example(selected, signs, signed_differences, sum(signed_differences), largest_total)


def _build_looseness_claim(level: Level) -> vc.Claim:
    """Test whether Hoeffding's bound loses a larger factor than the union bound at `level`."""
    union_factor = hoeffding_factor = holds = None
    if level.bad_swaps:
        union_factor = level.bad_swaps_summed / level.bad_swaps
        hoeffding_factor = level.hoeffding_union / float(level.sum_over_behaviours)
        holds = hoeffding_factor > union_factor
    return vc.observation(
        "swaps.hoeffding_costs_more",
        holds,
        rho=level.rho,
        union_factor=union_factor,
        hoeffding_factor=hoeffding_factor,
    )


CURVES = ("exact_probability", "sum_over_behaviours", "hoeffding_union")


def draw(values: Json, labels: dict[str, str]) -> Figure:
    """Plot the exact probability of a bad swap and its two bounds against ρ."""
    figure, (axes,) = panels(1, 2.0)
    levels = values["all_levels"]
    rho = [as_float(level["rho"]) for level in levels.values()]
    marker_indices = [i for i, name in enumerate(levels) if name in values["levels"]]
    log_values = []
    for level in levels.values():
        log_values += [log10(level[name]) for name in CURVES if level[name]]
    powers_of_ten(axes.yaxis, [*log_values, 0])
    # Clamp log10(0) to a y below the axes, so that such a curve exits at the bottom.
    clamped_y = axes.get_ylim()[0] - 1
    for index, name in enumerate(CURVES):
        axes.plot(
            rho,
            [max(log10(level[name]), clamped_y) for level in levels.values()],
            drawstyle="default" if name == "hoeffding_union" else "steps-post",
            markevery=marker_indices,
            label=labels[name],
            **series(index),
        )
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlim=(-0.01, 1.01), xlabel=labels["rho"], ylabel=labels["probability"])
    legend_below(figure, 3)
    return figure


def draw_grid(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw each behaviour's loss differences and their sum, before and after the example swap."""
    differences = np.array([behaviour["differences"] for behaviour in values["behaviours"]])
    signs = np.array(values["example"]["signs"])
    behaviour_count, m = differences.shape
    # All lengths are in inches.
    cell_size = min(0.2, 2.6 / behaviour_count, 1.5 / m)
    max_bar_height = 0.45
    panel_width = 2.6
    panel_height = 0.25 + max_bar_height + 0.1 + m * cell_size
    origins = [(0.65, panel_height + 0.1), (0.65, 0)] if narrow else [(0.6, 0), (3.55, 0)]
    figure, axes = canvas(origins[0][1] + panel_height + 0.25, narrow)
    grids = {"before": differences, "after": differences * signs}
    for (left, bottom), (name, grid) in zip(origins, grids.items(), strict=True):
        grid_left = left + (panel_width - behaviour_count * cell_size) / 2
        x = grid_left + (np.arange(behaviour_count) + 0.5) * cell_size
        y = bottom + panel_height - (np.arange(m) + 0.5) * cell_size
        write(axes, left + panel_width / 2, bottom + panel_height + 0.14, labels[name])
        if name == "after":
            swapped_rows = [
                [(x[0] - cell_size / 2, row_y), (x[-1] + cell_size / 2, row_y)]
                for row_y in y[signs < 0]
            ]
            strokes(
                axes, swapped_rows, color=FAINT, linewidth=72 * cell_size, solid_capstyle="butt"
            )
        for sign, color in ((1, BLUE), (-1, VERMILION)):
            # One path of triangles is far cheaper in the PDF than hundreds of markers.
            shape = 0.36 * cell_size * np.array([(-1, -sign), (1, -sign), (0, sign)])
            triangles = [Path(shape + np.array((x[j], y[i]))) for j, i in np.argwhere(grid == sign)]
            path = Path.make_compound_path(*triangles)
            axes.add_artist(PathPatch(path, color=color, linewidth=0, zorder=3, clip_on=False))
        baseline_y = bottom + 0.3
        bars = [
            [(bar_x, baseline_y), (bar_x, baseline_y + max_bar_height * abs(total) / m)]
            for bar_x, total in zip(x, grid.sum(axis=1), strict=True)
        ]
        strokes(
            axes, bars, color=INK, linewidth=45 * cell_size, solid_capstyle="butt", label="_sums"
        )
        baseline = [(x[0] - cell_size, baseline_y), (x[-1] + cell_size, baseline_y)]
        strokes(axes, [baseline], color=GREY, linewidth=0.5)
    for marker, color, name in (("^", BLUE, "plus"), ("v", VERMILION, "minus")):
        axes.plot([], [], marker, color=color, label=labels[name])
    for bottom in sorted({bottom for _, bottom in origins}):
        write(axes, 0.02, bottom + panel_height - m * cell_size / 2, labels["pairs"], ha="left")
        write(axes, 0.02, bottom + 0.42, labels["sum"], ha="left")
    legend_below(figure, 2)
    return figure
