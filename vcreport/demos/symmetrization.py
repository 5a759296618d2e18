"""Measure the slack in each step of the VC bound's proof, for the class of all real thresholds."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pydantic import ValidationInfo, model_validator

import vcreport as vc
from vcreport.plotting.style import FAINT, GREY, INK, legend_below, panels, powers_of_ten, series
from vcreport.results.exact import as_float, log10
from vcreport.results.model import Json
from vcreport.theory import intervals
from vcreport.theory.bounds import BOUNDS, condition_holds, log_bound
from vcreport.theory.classes import CLASSES
from vcreport.theory.ranges import (
    MAX_SIMULATED_POINTS,
    check_work,
)
from vcreport.theory.thresholds import Problem, simulate_ghost_gaps, simulate_grids

from ._settings import SampleSize

MAX_EPSILON_STEPS = 60
VC_BOUND = BOUNDS["uniform"]


class Settings(vc.Settings):
    sample_size: SampleSize

    @model_validator(mode="after")
    def _check_point_limit(self, info: ValidationInfo) -> Self:
        """Count three samples per trial: one for the deviation, and a sample with its ghost."""
        config: Any = info.context
        description = "3 times uniform.trials times symmetrization.sample_size"
        check_work(description, 3 * config.uniform.trials * self.sample_size, MAX_SIMULATED_POINTS)
        return self


@dataclass(frozen=True)
class Probabilities:
    """Both sides of the ghost-sample lemma, unclipped, and the VC bound, clipped at 1."""

    epsilon: Fraction
    condition_holds: bool
    deviation: vc.Estimate
    twice_ghost: vc.Estimate
    vc_bound: float


@dataclass(frozen=True)
class Crossings:
    """The ε at which each curve reaches δ, and the ratios of consecutive values."""

    deviation: vc.Estimate
    twice_ghost: vc.Estimate
    vc_bound: float
    ghost_cost: vc.Estimate | None
    remaining_cost: vc.Estimate | None


@dataclass(frozen=True)
class Values:
    """An event that occurred in no trial may still have a probability up to `unseen_limit`."""

    m: int
    trials: int
    delta: Fraction
    growth: int
    least_epsilon: float
    curves: vc.Table
    crossings: Crossings
    resolved: bool
    unseen_limit: float


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    m = settings.sample_size
    uniform = context.config.uniform
    trials, delta = uniform.trials, uniform.delta
    problem = Problem(uniform.threshold, uniform.noise)
    # The grid size None means all real thresholds.
    deviations = simulate_grids(problem, m, [None], trials, context.seed)[None].sup_deviation
    ghost_gaps = simulate_ghost_gaps(problem, m, trials, context.seed)
    growth = CLASSES["threshold"].growth(2 * m)

    def estimate_probability(occurred: Any) -> vc.Estimate:
        return intervals.proportion(int(occurred.sum()), trials)

    def compute_probabilities(epsilon: Fraction) -> Probabilities:
        is_valid = condition_holds("uniform", m, epsilon)
        return Probabilities(
            epsilon=epsilon,
            condition_holds=is_valid,
            deviation=estimate_probability(deviations > float(epsilon)),
            twice_ghost=_double_estimate(estimate_probability(ghost_gaps > m * epsilon // 2)),
            vc_bound=math.exp(min(0, log_bound("uniform", m, epsilon, growth))) if is_valid else 1,
        )

    max_epsilon = VC_BOUND.accuracy(m, growth, min(delta, Fraction(1, trials)) / 4)
    curves = [compute_probabilities(epsilon) for epsilon in _make_epsilon_grid(max_epsilon)]
    crossings = _build_crossings(
        deviation=intervals.quantile(deviations, 1 - delta, 1),
        twice_ghost=_double_estimate(intervals.quantile(ghost_gaps / m, 1 - delta / 2, 1)),
        vc_bound=VC_BOUND.accuracy(m, growth, delta),
    )
    # The ε at which the VC bound drops below 1.
    informative_epsilon = VC_BOUND.accuracy(m, growth, Fraction(1))
    exceedance = estimate_probability(deviations > informative_epsilon)
    required_trials = intervals.trials_needed(delta / 2)
    has_enough_trials = trials >= required_trials
    values = Values(
        m=m,
        trials=trials,
        delta=delta,
        growth=growth,
        least_epsilon=math.sqrt(VC_BOUND.least / m),
        curves=vc.Table(("epsilon",), curves),
        crossings=crossings,
        resolved=has_enough_trials,
        unseen_limit=intervals.proportion(0, trials).high,
    )
    claims = [
        vc.observation("symmetrization.resolved", has_enough_trials, trials_needed=required_trials),
        vc.observation(
            "symmetrization.never_together",
            exceedance.estimate == 0,
            simulated=True,
            epsilon=informative_epsilon,
            beyond=exceedance,
        ),
        vc.observation(
            "symmetrization.ghost_costs_more",
            _is_greater(crossings.ghost_cost, crossings.remaining_cost),
            simulated=True,
            ghost_cost=crossings.ghost_cost,
            remaining_cost=crossings.remaining_cost,
        ),
        vc.observation(
            "symmetrization.vacuous", crossings.vc_bound >= 1, epsilon=crossings.vc_bound
        ),
    ]
    return vc.Outcome(values, claims)


def _make_epsilon_grid(max_epsilon: float) -> list[Fraction]:
    """Return the multiples of a step of 1, 2 or 5 × 10ᵏ, from 0 until they reach `max_epsilon`."""
    decade = Fraction(10) ** math.floor(math.log10(max_epsilon / MAX_EPSILON_STEPS))
    step = next(j * decade for j in (1, 2, 5, 10) if j * decade * MAX_EPSILON_STEPS >= max_epsilon)
    return [j * step for j in range(math.ceil(max_epsilon / step) + 1)]


def _double_estimate(value: vc.Estimate) -> vc.Estimate:
    return intervals.transformed(lambda x: 2 * x, value)


def _build_crossings(
    deviation: vc.Estimate, twice_ghost: vc.Estimate, vc_bound: float
) -> Crossings:
    bound_estimate = intervals.transformed(lambda _: vc_bound, twice_ghost)
    ghost_cost = intervals.ratio(twice_ghost, deviation)
    remaining_cost = intervals.ratio(bound_estimate, twice_ghost)
    return Crossings(deviation, twice_ghost, vc_bound, ghost_cost, remaining_cost)


def _is_greater(first: vc.Estimate | None, second: vc.Estimate | None) -> bool | None:
    """Return whether `first` exceeds `second`; None if one is missing or the intervals overlap."""
    if first is None or second is None:
        return None
    if first.low > second.high:
        return True
    if first.high < second.low:
        return False
    return None


def draw(values: Json, labels: dict[str, str]) -> Figure:
    """Plot the probability of a large deviation, its ghost bound and the VC bound against ε."""
    figure, (axes,) = panels(1, 2.3, legend_rows=2)
    rows = list(values["curves"].values())
    epsilon = [as_float(row["epsilon"]) for row in rows]
    delta_y = log10(values["delta"])
    resolution_y = -log10(values["trials"])
    powers_of_ten(axes.yaxis, [min(delta_y, resolution_y) - 0.3, 0])
    axes.set_ylim(top=0.45 - 0.02 * axes.get_ylim()[0])

    # The legend is in column-major order, so each curve is followed by the entry listed below it.
    _plot_simulated_curve(axes, rows, "deviation", 0, labels)
    axes.axvspan(0, values["least_epsilon"], color=FAINT, zorder=0, label=labels["condition"])
    _plot_simulated_curve(axes, rows, "twice_ghost", 1, labels)
    axes.axhline(resolution_y, color=GREY, linestyle=":", label=labels["resolution"])
    bound_y = [log10(row["vc_bound"]) for row in rows]
    axes.plot(epsilon, bound_y, label=labels["vc_bound"], markersize=0, **series(2))

    crossings = values["crossings"]
    simulated_curves = ("deviation", "twice_ghost") if values["resolved"] else ()
    crossing_x = [
        *(crossings[name]["estimate"] for name in simulated_curves),
        crossings["vc_bound"],
    ]
    axes.plot(
        crossing_x,
        [delta_y] * len(crossing_x),
        "|-",
        color=INK,
        linewidth=0.7,
        markersize=7,
        label=labels["delta"],
    )
    axes.set(xlim=(0, epsilon[-1]), xlabel=labels["epsilon"], ylabel=labels["probability"])
    legend_below(figure, 3)
    return figure


def _plot_simulated_curve(
    axes: Axes, rows: list[Json], name: str, series_index: int, labels: dict[str, str]
) -> None:
    """Plot a curve with its confidence band, omitting zero estimates, which have no logarithm."""
    nonzero_rows = [row for row in rows if row[name]["estimate"]]
    epsilon = [as_float(row["epsilon"]) for row in nonzero_rows]
    estimate = [log10(row[name]["estimate"]) for row in nonzero_rows]
    low = [log10(row[name]["low"]) for row in nonzero_rows]
    high = [log10(row[name]["high"]) for row in nonzero_rows]
    style = series(series_index)
    axes.fill_between(epsilon, low, high, color=style["color"], alpha=0.2, linewidth=0)
    axes.plot(epsilon, estimate, label=labels[name], markersize=2.8, **style)
