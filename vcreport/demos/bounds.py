"""Compute sufficient sample sizes and curves over m for the three VC bounds and five classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import Annotated

from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import GREY, PAPER, legend_below, panels, powers_of_ten, series
from vcreport.project.fields import Number, OpenRate, must_be
from vcreport.results.exact import stored
from vcreport.results.model import Json
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.bounds import (
    BOUNDS,
    condition_holds,
    condition_start,
    least_sample_size,
    log_bound,
    sample_size,
)
from vcreport.theory.classes import CLASSES, COUNTED_CLASSES, HALF_PLANES, LINE_CLASSES
from vcreport.theory.declared import DeclaredClass

# The five classes have VC dimensions 0 to 4, so consecutive entries differ by 1.
CLASSES_BY_DIMENSION = sorted(COUNTED_CLASSES, key=lambda name: COUNTED_CLASSES[name].vc_dimension)
LAB_EPSILONS = (Fraction(1, 5), Fraction(1, 10), Fraction(1, 20))
LAB_DELTAS = (Fraction(1, 20), Fraction(1, 100))
CURVE_STEPS = 12
# Increments of the sample size count as even if they are within this relative tolerance.
EVEN_STEP_TOLERANCE = Fraction(1, 10)
LARGE_SAVING = Fraction(1, 4)

# The minimum sufficient m, keyed by class name and then by bound name.
SampleSizes = dict[str, dict[str, int]]

# For a smaller ε, the figure spans so many decades that its curves are vertical lines.
MIN_EPSILON = Fraction(1, 10**12)


class Settings(vc.Settings):
    epsilon: Annotated[
        Number, must_be("at least 1e-12 and below 1", lambda value: MIN_EPSILON <= value < 1)
    ]
    delta: OpenRate


@dataclass(frozen=True)
class Breakpoints:
    """The sample sizes at which a bound for half-planes applies, drops below 1 and reaches δ."""

    bound: str
    condition_from: int
    below_one_from: int
    sufficient: int
    growth_at_sufficient: int
    bound_at_sufficient: float


@dataclass(frozen=True)
class Marker:
    """A sample size and its chart coordinate x = log10 m."""

    m: int
    x: float


@dataclass(frozen=True)
class Curve:
    """`points` is "x,y x,y …", with y = log10 of the clipped bound. `sufficient` is keyed by δ."""

    points: str
    sufficient: dict[str, Marker]


@dataclass(frozen=True)
class Chart:
    """The curves for one ε, keyed by class name and then by bound name. All share `x_range`."""

    x_range: tuple[int, int]
    condition_from: dict[str, Marker]
    curves: dict[str, dict[str, Curve]]


@dataclass(frozen=True)
class Lab:
    """The data of the interactive lab: a chart for each ε and a y coordinate for each δ.

    `epsilon` and `delta` are the keys of the configured values in `charts` and `deltas`.
    """

    epsilon: str
    delta: str
    deltas: dict[str, float]
    y_floor: int
    charts: dict[str, Chart]


@dataclass(frozen=True)
class Values:
    sample_sizes: vc.Table
    landmarks: vc.Table
    lab: Lab


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    epsilon, delta = settings.epsilon, settings.delta
    sauer_sizes: SampleSizes = {}
    growth_sizes: SampleSizes = {}
    for name, counted_class in COUNTED_CLASSES.items():
        sauer_sizes[name] = _compute_sauer_sizes(counted_class.vc_dimension, epsilon, delta)
        growth_sizes[name] = {
            bound: least_sample_size(bound, counted_class.growth, epsilon, delta)
            for bound in BOUNDS
        }

    rows = []
    for name in CLASSES_BY_DIMENSION:
        class_columns = {"class": name, "d": COUNTED_CLASSES[name].vc_dimension}
        rows.append({**class_columns, "count": "sauer", **sauer_sizes[name]})
        rows.append({**class_columns, "count": "growth", **growth_sizes[name]})
    for name, hypothesis_class in CLASSES.items():
        d = hypothesis_class.vc_dimension
        if isinstance(hypothesis_class, DeclaredClass) and d is not None:
            sizes = _compute_sauer_sizes(d, epsilon, delta)
            rows.append({"class": name, "d": d, "count": "sauer", **sizes})

    plane_sizes = growth_sizes["halfplane"]
    breakpoints = [_compute_breakpoints(bound, m, epsilon) for bound, m in plane_sizes.items()]
    size_at_half_epsilon = least_sample_size("uniform", HALF_PLANES.growth, epsilon / 2, delta)
    claims = [
        vc.theorem(
            "bounds.order",
            plane_sizes["realizable"] < plane_sizes["uniform"] < plane_sizes["erm"]
            and plane_sizes["erm"] == size_at_half_epsilon,
            **plane_sizes,
            erm_over_realizable=plane_sizes["erm"] / plane_sizes["realizable"],
        ),
        vc.theorem(
            "bounds.vacuous_at_first",
            all(row.condition_from < row.below_one_from for row in breakpoints),
        ),
        *_build_table_claims(sauer_sizes, growth_sizes, epsilon, delta),
    ]
    values = Values(
        sample_sizes=vc.Table(("class", "count"), rows),
        landmarks=vc.Table(("bound",), breakpoints),
        lab=_build_lab(epsilon, delta),
    )
    return vc.Outcome(values, claims)


def _compute_sauer_sizes(d: int, epsilon: Fraction, delta: Fraction) -> dict[str, int]:
    """Return each bound's sufficient m, with Sauer's bound for dimension `d` as the growth."""
    return {bound: sample_size(bound, d, epsilon, delta) for bound in BOUNDS}


def _build_table_claims(
    sauer_sizes: SampleSizes, growth_sizes: SampleSizes, epsilon: Fraction, delta: Fraction
) -> list[vc.Claim]:
    entries = [
        (name, bound, growth_sizes[name][bound]) for name, bound in product(COUNTED_CLASSES, BOUNDS)
    ]
    constant_size = growth_sizes["constant"]["realizable"]
    start = condition_start("realizable", epsilon)
    saving = 1 - Fraction(growth_sizes["halfplane"]["erm"], sauer_sizes["halfplane"]["erm"])
    pooled_size = 2 * growth_sizes["halfplane"]["erm"]
    overcount = sauer_bound(pooled_size, HALF_PLANES.vc_dimension) / HALF_PLANES.growth(pooled_size)
    erm_sizes = [sauer_sizes[name]["erm"] for name in CLASSES_BY_DIMENSION]
    steps = [larger - smaller for smaller, larger in pairwise(erm_sizes)]
    return [
        vc.theorem(
            "bounds.least", all(_is_minimum_size(*entry, epsilon, delta) for entry in entries)
        ),
        vc.theorem(
            "bounds.exact_count",
            all(growth_sizes[name] == sauer_sizes[name] for name in LINE_CLASSES)
            and all(m <= sauer_sizes[name][bound] for name, bound, m in entries),
            overcount=overcount,
            saving=float(saving),
        ),
        vc.observation(
            "bounds.large_saving", saving >= LARGE_SAVING, saving=float(saving), large=LARGE_SAVING
        ),
        vc.observation(
            "bounds.condition_decides", constant_size == start, m=constant_size, start=start
        ),
        vc.observation(
            "bounds.even_steps",
            max(steps) <= (1 + EVEN_STEP_TOLERANCE) * min(steps),
            least=min(steps),
            most=max(steps),
            within=EVEN_STEP_TOLERANCE,
        ),
    ]


def _compute_breakpoints(bound: str, sufficient_size: int, epsilon: Fraction) -> Breakpoints:
    growth = HALF_PLANES.growth(2 * sufficient_size)
    return Breakpoints(
        bound=bound,
        condition_from=condition_start(bound, epsilon),
        below_one_from=least_sample_size(bound, HALF_PLANES.growth, epsilon, Fraction(1)),
        sufficient=sufficient_size,
        growth_at_sufficient=growth,
        bound_at_sufficient=math.exp(log_bound(bound, sufficient_size, epsilon, growth)),
    )


def _compute_curve_y(class_name: str, bound: str, m: int, epsilon: Fraction) -> float:
    """Return log10 of the plotted bound: clipped at 1, and 1 where its side condition fails."""
    if not condition_holds(bound, m, epsilon):
        return 0
    growth = COUNTED_CLASSES[class_name].growth(2 * m)
    return min(0, log_bound(bound, m, epsilon, growth)) / math.log(10)


def _is_minimum_size(
    class_name: str, bound: str, m: int, epsilon: Fraction, delta: Fraction
) -> bool:
    """Check the search result `m` against the formula, within floating-point tolerance."""
    previous_y = _compute_curve_y(class_name, bound, m - 1, epsilon)
    y = _compute_curve_y(class_name, bound, m, epsilon)
    return y - 1e-9 <= math.log10(delta) <= previous_y + 1e-9


def _build_lab(epsilon: Fraction, delta: Fraction) -> Lab:
    deltas = sorted({delta, *LAB_DELTAS}, reverse=True)
    y_floor = math.floor(math.log10(deltas[-1])) - 1
    min_bound = Fraction(10) ** y_floor
    epsilons = sorted({epsilon, *LAB_EPSILONS}, reverse=True)
    return Lab(
        epsilon=_format_key(epsilon),
        delta=_format_key(delta),
        deltas={_format_key(value): round(math.log10(value), 3) for value in deltas},
        y_floor=y_floor,
        charts={_format_key(value): _build_chart(value, deltas, min_bound) for value in epsilons},
    )


def _build_chart(epsilon: Fraction, deltas: Sequence[Fraction], min_bound: Fraction) -> Chart:
    """Compute a curve for each class and bound, from the value 1 down to `min_bound`."""
    starts = {bound: _make_marker(condition_start(bound, epsilon)) for bound in BOUNDS}
    x_min = x_max = math.ceil(min(start.x for start in starts.values())) - 1
    curves: dict[str, dict[str, Curve]] = {name: {} for name in COUNTED_CLASSES}
    for name, bound in product(COUNTED_CLASSES, BOUNDS):
        growth = COUNTED_CLASSES[name].growth
        first_m = least_sample_size(bound, growth, epsilon, Fraction(1))
        last_m = least_sample_size(bound, growth, epsilon, min_bound)
        inner_sizes = [
            round(first_m * (last_m / first_m) ** (i / CURVE_STEPS)) for i in range(1, CURVE_STEPS)
        ]
        vertices = [(x_min, 0.0), (math.log10(first_m), 0.0)]
        for m in (first_m, *inner_sizes, last_m):
            vertices.append((math.log10(m), _compute_curve_y(name, bound, m, epsilon)))
        unique_points = dict.fromkeys(f"{x:.3f},{y:z.2f}" for x, y in vertices)
        markers = {
            _format_key(delta): _make_marker(least_sample_size(bound, growth, epsilon, delta))
            for delta in deltas
        }
        curves[name][bound] = Curve(" ".join(unique_points), markers)
        x_max = max(x_max, math.ceil(math.log10(last_m)))
    return Chart((x_min, x_max), starts, curves)


def _make_marker(m: int) -> Marker:
    return Marker(m, round(math.log10(m), 3))


def _format_key(number: Fraction) -> str:
    return str(stored(number))


PLOTTED_CLASSES = ("threshold", "halfplane")
BOUNDS_LEFT_TO_RIGHT = ("realizable", "uniform", "erm")


def draw(values: Json, labels: Mapping[str, str]) -> Figure:
    """Plot the three VC bounds against m, for thresholds and for half-planes."""
    lab = values["lab"]
    chart = lab["charts"][lab["epsilon"]]
    delta_y = lab["deltas"][lab["delta"]]
    figure, all_axes = panels(len(PLOTTED_CLASSES), height=1.9, legend_rows=2)
    for axes, name in zip(all_axes, PLOTTED_CLASSES, strict=True):
        for index, bound in enumerate(BOUNDS_LEFT_TO_RIGHT):
            curve = chart["curves"][name][bound]
            style = series(index)
            points = [tuple(map(float, pair.split(","))) for pair in curve["points"].split()]
            axes.plot(*zip(*points, strict=True), **style, markevery=[], label=labels[bound])
            axes.plot(curve["sufficient"][lab["delta"]]["x"], delta_y, **style, zorder=3)
            start_x = chart["condition_from"][bound]["x"]
            axes.plot(start_x, 0, **style, markerfacecolor=PAPER, zorder=3, clip_on=False)
        axes.plot([], [], "o", color=GREY, markerfacecolor=PAPER, label=labels["condition"])
        axes.axhline(delta_y, color=GREY, linestyle=":", linewidth=0.9, label=labels["delta"])
        powers_of_ten(axes.xaxis, chart["x_range"])
        powers_of_ten(axes.yaxis, (lab["y_floor"], 0))
        axes.set(title=labels[name], xlabel=labels["x"])
    all_axes[0].set_ylabel(labels["y"])
    figure.subplots_adjust(left=0.11)  # Margin for tick labels down to 10⁻¹⁰⁰.
    legend_below(figure, columns=3)
    return figure
