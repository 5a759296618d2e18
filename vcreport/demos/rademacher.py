"""Compare exact Rademacher complexities with Massart's bound, and derive accuracy guarantees."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import vcreport as vc
from vcreport.plotting.style import legend_below, panels, powers_of_ten, series
from vcreport.project.fields import between
from vcreport.results.exact import log10
from vcreport.results.model import Json
from vcreport.theory.bounds import BOUNDS
from vcreport.theory.classes import CLASSES
from vcreport.theory.rademacher import massart_bound, threshold_rademacher
from vcreport.theory.tails import union_tolerance
from vcreport.theory.thresholds import Problem, simulate_grids

LINE_CLASS_NAMES = ("threshold", "interval", "two_intervals")
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
# The point counts n at which the complexity of thresholds is computed as a random walk.
WALK_LENGTHS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000]
SPREAD_FAMILY = ["00000", "11111"]
CLOSE_FAMILY = ["00000", "00001", "00010"]
# Also the largest n for which the exact fraction is short enough to print.
MAX_POINTS = 20
MAX_TRIALS = 20_000


class Settings(vc.Settings):
    points: Annotated[int, between(5, MAX_POINTS)]
    sample_size: Annotated[int, between(1, 10_000)]


@dataclass(frozen=True)
class Family:
    """The complexity of `size` labelings of `n` points. `quotient` is its exact fraction."""

    n: int
    size: int
    quotient: str | None
    complexity: float
    massart: float


@dataclass(frozen=True)
class Accuracy:
    """The Rademacher bound and the VC bound on the largest deviation of thresholds."""

    m: int
    rademacher: float
    vc: float


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    n, m = settings.points, settings.sample_size
    curves = {}
    curve_families = []
    for name in LINE_CLASS_NAMES:
        curves[name] = [
            _evaluate_labelings(vc.labelings(name, range(size))) for size in range(1, n + 1)
        ]
        curve_families += [(name, family) for family in curves[name]]

    families = [("halfplane", _evaluate_labelings(vc.labelings("halfplane", SQUARE)))]
    families += [(name, curves[name][-1]) for name in reversed(LINE_CLASS_NAMES)]
    if m != n:
        families.append(("threshold", _evaluate_thresholds(m)))

    walks = [_evaluate_thresholds(length) for length in WALK_LENGTHS]
    delta = context.config.uniform.delta
    accuracy = Accuracy(
        m,
        rademacher=_evaluate_thresholds(m).complexity + union_tolerance(m, 1, delta),
        vc=BOUNDS["uniform"].accuracy(m, CLASSES["threshold"].growth(2 * m), delta),
    )
    spread = _evaluate_labelings(SPREAD_FAMILY)
    close = _evaluate_labelings(CLOSE_FAMILY)
    values = {
        "families": _build_table(families),
        "curves": _build_table(curve_families),
        "walks": vc.Table(("n",), walks),
        "accuracy": accuracy,
        "drill": {
            "two_points": curves["threshold"][1].quotient,
            "spread": {"members": SPREAD_FAMILY, "quotient": spread.quotient},
            "close": {"members": CLOSE_FAMILY, "quotient": close.quotient},
        },
    }
    claims = list(_iter_claims(curves["threshold"], walks, accuracy, context))
    return vc.Outcome(values, claims, drawn=[])


def _build_family(n: int, size: int, complexity: Fraction) -> Family:
    quotient = str(complexity) if n <= MAX_POINTS else None
    return Family(n, size, quotient, float(complexity), massart_bound(size, n))


def _evaluate_labelings(labelings: Collection[str]) -> Family:
    """Compute the complexity of an explicit family of labelings."""
    return _build_family(len(min(labelings)), len(labelings), vc.rademacher(labelings))


def _evaluate_thresholds(n: int) -> Family:
    """Compute the complexity of thresholds on `n` points without enumerating their labelings."""
    return _build_family(n, n + 1, threshold_rademacher(n))


def _build_table(families: list[tuple[str, Family]]) -> vc.Table:
    rows: list[dict[str, Any]] = [{"class": name, **vars(row)} for name, row in families]
    return vc.Table(("class", "n"), rows)


def _iter_claims(
    enumerated_families: list[Family], walks: list[Family], accuracy: Accuracy, context: vc.Context
) -> Iterator[vc.Claim]:
    longest_walk = walks[-1]
    yield vc.theorem(
        "rademacher.no_logarithm",
        all(row == _evaluate_thresholds(row.n) for row in enumerated_families)
        and all(row.complexity <= min(row.massart, 2 / math.sqrt(row.n)) for row in walks),
        n=longest_walk.n,
        scaled=longest_walk.complexity * math.sqrt(longest_walk.n),
        massart=longest_walk.massart * math.sqrt(longest_walk.n),
    )
    bound = accuracy.rademacher
    yield vc.observation("rademacher.sharper", bound < min(1, accuracy.vc))
    yield vc.observation("rademacher.vc_informative", accuracy.vc < 1)
    # Reuse the samples of `uniform`, so that both demos report the same value for this quantile.
    uniform = context.config.uniform
    problem = Problem(uniform.threshold, uniform.noise)
    trials = min(uniform.trials, MAX_TRIALS)
    # The grid size None means all real thresholds.
    simulation = simulate_grids(problem, accuracy.m, [None], trials, context.seed)[None]
    deviations = simulation.sup_deviation
    quantile = vc.quantile(deviations, 1 - uniform.delta, within=(0, 1))
    yield vc.observation(
        "rademacher.room_left", quantile.high < bound < 1, simulated=True, quantile=quantile
    )


def draw(values: Json, labels: Mapping[str, str]) -> Figure:
    """Plot complexity and Massart's bound: three classes for small n, thresholds for large n."""
    figure, (class_axes, walk_axes) = panels(2, 1.9)
    for index, name in enumerate(LINE_CLASS_NAMES):
        rows = [row for row in values["curves"].values() if row["class"] == name]
        n = [row["n"] for row in rows]
        style = series(index)
        style["linestyle"] = "-"
        class_axes.plot(n, [row["complexity"] for row in rows], label=labels[name], **style)
        class_axes.plot(
            n, [row["massart"] for row in rows], "--", color=style["color"], linewidth=1
        )
    class_axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    class_axes.set(xlabel=labels["n"], title=labels["complexity"], ylim=(0, 1.25))

    rows = list(values["walks"].values())
    x = [log10(row["n"]) for row in rows]
    scaled_complexity = [row["complexity"] * math.sqrt(row["n"]) for row in rows]
    scaled_bound = [row["massart"] * math.sqrt(row["n"]) for row in rows]
    walk_axes.plot(x, scaled_complexity, **series(0))
    walk_axes.plot(x, scaled_bound, "--", color=series(0)["color"], linewidth=1)
    powers_of_ten(walk_axes.xaxis, x)
    walk_axes.set(xlabel=labels["n"], title=labels["scaled"], ylim=(0, None))
    legend_below(figure, 3)
    return figure
