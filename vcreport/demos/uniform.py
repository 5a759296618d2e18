"""Compare the union bound with the simulated deviation of k thresholds, as k and m grow."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pydantic import model_validator

import vcreport as vc
from vcreport.plotting.style import GREY, legend_below, panels, powers_of_ten, series
from vcreport.project.fields import Number, OpenRate, Rate, between, distinct, must_be
from vcreport.results.exact import Stored, as_float, log10
from vcreport.results.model import Json
from vcreport.theory import intervals
from vcreport.theory.intervals import at_most
from vcreport.theory.ranges import (
    MAX_GRID_SIZE,
    MAX_SIMULATED_POINTS,
    check_work,
)
from vcreport.theory.tails import union_tolerance
from vcreport.theory.thresholds import Problem, Simulation, simulate_grids

from ._settings import SampleSize

# With fewer trials, the observed maximum is not informative about the largest possible excess.
MIN_TRIALS_FOR_MAXIMUM = 20
# A convergence rate is tested only if the largest m is at least this multiple of the smallest.
MIN_SIZE_RATIO = 4
# The quantile is proportional to γ if their ratio varies by at most this fraction.
MAX_DRIFT = Fraction(1, 4)
# The quantile levels off if its relative increase is at most this fraction of γ's.
PLATEAU_RATIO = 2 / 3
# γ is loose if the quantile stays below this fraction of it.
LOOSE_RATIO = Fraction(3, 4)

GridSize = Annotated[int, between(2, MAX_GRID_SIZE)]


class Settings(vc.Settings):
    threshold: Rate
    noise: Annotated[Number, must_be("from 0 to 0.5", lambda noise: 0 <= 2 * noise <= 1)]
    delta: OpenRate
    trials: Annotated[int, between(1, 1_000_000)]
    sample_size: SampleSize
    grid_sizes: Annotated[list[GridSize], distinct(20)]
    grid_size: GridSize
    sample_sizes: Annotated[list[SampleSize], distinct(20)]

    @model_validator(mode="after")
    def _check_point_limit(self) -> Self:
        points_per_trial = self.sample_size * (len(self.grid_sizes) + 1) + sum(self.sample_sizes)
        description = "trials times the sample sizes of all rows"
        check_work(description, self.trials * points_per_trial, MAX_SIMULATED_POINTS)
        return self


@dataclass(frozen=True)
class Statistics:
    """The statistics of a simulation that do not depend on γ. Quantiles are at level 1 − δ."""

    deviation_quantile: vc.Estimate
    mean_excess: vc.Estimate
    excess_quantile: vc.Estimate


@dataclass(frozen=True)
class Row:
    m: int
    k: int
    gamma: float
    twice_gamma: float
    share_above_gamma: vc.Estimate
    deviation_quantile: vc.Estimate
    quantile_over_gamma: vc.Estimate
    mean_excess: vc.Estimate
    excess_quantile: vc.Estimate


@dataclass(frozen=True)
class Values:
    level: Fraction
    slope: Fraction
    by_grid_size: vc.Table
    every_threshold: Statistics
    by_sample_size: vc.Table
    every_threshold_by_size: vc.Table


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    problem = Problem(settings.threshold, settings.noise)
    delta = settings.delta
    grid_sizes_by_m: dict[int, list[int]] = {settings.sample_size: [*settings.grid_sizes]}
    for m in settings.sample_sizes:
        grid_sizes_by_m.setdefault(m, []).append(settings.grid_size)

    rows = {}
    # The statistics of all real thresholds, whose grid size is None, keyed by m.
    real_statistics = {}
    for m, grid_sizes in grid_sizes_by_m.items():
        simulations = simulate_grids(problem, m, [*grid_sizes, None], settings.trials, context.seed)
        for k, simulation in simulations.items():
            statistics = _compute_statistics(problem, m, k, simulation, delta)
            if k is None:
                real_statistics[m] = statistics
            else:
                rows[m, k] = _build_row(m, k, simulation, statistics, delta)
    rows_by_k = [rows[settings.sample_size, k] for k in sorted(settings.grid_sizes)]
    rows_by_m = [rows[m, settings.grid_size] for m in sorted(settings.sample_sizes)]
    real_rows = [{"m": row.m, **vars(real_statistics[row.m])} for row in rows_by_m]
    values = Values(
        level=1 - delta,
        slope=problem.slope,
        by_grid_size=vc.Table(("k",), rows_by_k),
        every_threshold=real_statistics[settings.sample_size],
        by_sample_size=vc.Table(("m",), rows_by_m),
        every_threshold_by_size=vc.Table(("m",), real_rows),
    )

    # No deviation exceeds 1, so rows with γ ≥ 1 are not informative about the rate or the constant.
    informative_rows = [row for row in rows_by_m if row.gamma < 1] or rows_by_m[-1:]
    required_trials = intervals.trials_needed(delta)
    grid_excess = {row.m: row.mean_excess for row in rows_by_m}
    real_excess = {row.m: real_statistics[row.m].mean_excess for row in rows_by_m}
    claims = [
        vc.observation("uniform.risks_differ", problem.slope > 0),
        vc.observation(
            "uniform.resolved", settings.trials >= required_trials, trials_needed=required_trials
        ),
        _build_within_delta_claim(rows_by_k + rows_by_m, delta),
        _build_levels_off_claim(rows_by_k),
        _build_excess_constrained_claim(problem, rows_by_k[-1]),
        _build_excess_far_below_claim(rows_by_k),
        _build_root_rate_claim(informative_rows),
        _build_loose_constant_claim(informative_rows),
        _build_decay_claim("uniform.excess_falls_faster", grid_excess),
        # On a grid that contains t*, the excess eventually decays faster than any power of m.
        _build_decay_claim("uniform.real_excess_falls_faster", real_excess),
    ]
    return vc.Outcome(values, claims)


def _compute_statistics(
    problem: Problem, m: int, k: int | None, simulation: Simulation, delta: Fraction
) -> Statistics:
    worst_excess = float(problem.worst_excess(k))
    # An unobserved excess would exceed the observed maximum by about one grid step, or by the
    # spacing of the sample points.
    step = float(problem.slope / (m if k is None else min(m, k - 1)))
    if len(simulation.excess) < MIN_TRIALS_FOR_MAXIMUM:
        unobserved_excess = worst_excess
    else:
        unobserved_excess = min(worst_excess, simulation.excess.max() + step)
    mean_excess = intervals.mean(simulation.excess, unobserved_excess)
    return Statistics(
        deviation_quantile=intervals.quantile(simulation.sup_deviation, 1 - delta, 1),
        mean_excess=intervals.transformed(lambda excess: min(excess, worst_excess), mean_excess),
        excess_quantile=intervals.quantile(simulation.excess, 1 - delta, worst_excess),
    )


def _build_row(
    m: int, k: int, simulation: Simulation, statistics: Statistics, delta: Fraction
) -> Row:
    gamma = union_tolerance(m, k, delta)
    deviations = simulation.sup_deviation
    quantile = statistics.deviation_quantile
    return Row(
        m=m,
        k=k,
        gamma=gamma,
        twice_gamma=2 * gamma,
        share_above_gamma=intervals.proportion(int((deviations > gamma).sum()), len(deviations)),
        deviation_quantile=quantile,
        quantile_over_gamma=intervals.transformed(lambda value: value / gamma, quantile),
        mean_excess=statistics.mean_excess,
        excess_quantile=statistics.excess_quantile,
    )


def _combine_verdicts(verdicts: list[bool | None]) -> bool | None:
    """Return the three-valued conjunction of `verdicts`, in which None means undecided."""
    if False in verdicts:
        return False
    if None in verdicts:
        return None
    return True


def _build_within_delta_claim(rows: list[Row], delta: Fraction) -> vc.Claim:
    """Test whether the deviation exceeds γ with probability at most `delta` in every row."""
    max_share = max((row.share_above_gamma for row in rows), key=lambda share: share.estimate)
    return vc.observation(
        "uniform.within_delta", at_most(max_share, delta), simulated=True, worst=max_share
    )


def _build_levels_off_claim(rows: list[Row]) -> vc.Claim:
    """Test whether the quantile grows much more slowly than γ over the finer half of the grids."""
    coarse, fine = rows[(len(rows) - 1) // 2], rows[-1]
    before, after = coarse.deviation_quantile, fine.deviation_quantile
    max_factor = 1 + PLATEAU_RATIO * (fine.gamma / coarse.gamma - 1)
    is_flat = after.high <= max_factor * before.low
    is_rising = after.low > max_factor * before.high
    holds = is_flat if coarse is not fine and (is_flat or is_rising) else None
    return vc.observation(
        "uniform.levels_off",
        holds,
        simulated=True,
        k=[coarse.k, fine.k],
        gamma=[coarse.gamma, fine.gamma],
        quantile=[before, after],
    )


def _build_excess_constrained_claim(problem: Problem, row: Row) -> vc.Claim:
    """Test whether the guarantee 2γ excludes any threshold. Undecided if all risks are equal."""
    worst_excess = problem.worst_excess(row.k)
    return vc.observation(
        "uniform.excess_constrained",
        row.twice_gamma < worst_excess if worst_excess else None,
        k=row.k,
        guarantee=row.twice_gamma,
        worst=worst_excess,
    )


def _build_excess_far_below_claim(rows: list[Row]) -> vc.Claim:
    """Test whether the quantile of the excess is at most half of the guarantee 2γ."""
    verdicts = [at_most(row.excess_quantile, row.gamma) for row in rows]
    return vc.observation(
        "uniform.excess_far_below",
        _combine_verdicts(verdicts),
        simulated=True,
        k=rows[-1].k,
        guarantee=rows[-1].twice_gamma,
        quantile=rows[-1].excess_quantile,
        mean=rows[-1].mean_excess,
        exception=rows[verdicts.index(False)] if False in verdicts else None,
    )


def _build_root_rate_claim(rows: list[Row]) -> vc.Claim:
    """Test whether the quantile decays as 1/√m, that is, whether its ratio to γ is constant."""
    ratios = [row.quantile_over_gamma for row in rows]
    lows = [ratio.low for ratio in ratios]
    highs = [ratio.high for ratio in ratios]
    holds = None
    if rows[-1].m >= MIN_SIZE_RATIO * rows[0].m and max(highs) > 0:
        if max(highs) <= (1 + MAX_DRIFT) * min(lows):
            holds = True
        elif max(lows) > (1 + MAX_DRIFT) * min(highs):
            holds = False
    min_ratio = min(ratios, key=lambda ratio: ratio.estimate)
    max_ratio = max(ratios, key=lambda ratio: ratio.estimate)
    return vc.observation(
        "uniform.root_rate",
        holds,
        simulated=True,
        m=[rows[0].m, rows[-1].m],
        drift=MAX_DRIFT,
        shares=[min_ratio, max_ratio],
        spread=max_ratio.estimate / min_ratio.estimate - 1 if min_ratio.estimate else None,
    )


def _build_loose_constant_claim(rows: list[Row]) -> vc.Claim:
    """Test whether the quantile is at most `LOOSE_RATIO` times γ in every row.

    `factor` is γ / quantile in the first row that fails, or else in the last row.
    """
    verdicts = [
        at_most(row.quantile_over_gamma, LOOSE_RATIO) if row.gamma < 1 else None for row in rows
    ]
    reported_row = rows[verdicts.index(False) if False in verdicts else -1]
    ratio = reported_row.quantile_over_gamma
    return vc.observation(
        "uniform.loose_constant",
        _combine_verdicts(verdicts),
        simulated=True,
        share=LOOSE_RATIO,
        m=reported_row.m,
        factor=intervals.transformed(lambda x: 1 / x, ratio) if ratio.wide_low else None,
    )


def _build_decay_claim(claim_id: str, mean_excess: dict[int, vc.Estimate]) -> vc.Claim:
    """Test whether the mean excess decays faster than the bound, whose power is 1/2.

    `power` is fitted so that the excess is proportional to m^−power at the first and last m.
    """
    first_m, last_m = min(mean_excess), max(mean_excess)
    decay = intervals.ratio(mean_excess[first_m], mean_excess[last_m])
    power = is_slower = None
    if decay and decay.wide_low > 0 and last_m >= MIN_SIZE_RATIO * first_m:
        power = intervals.transformed(lambda factor: math.log(factor, last_m / first_m), decay)
        is_slower = at_most(power, 1 / 2)
    holds = None if is_slower is None else not is_slower
    return vc.observation(claim_id, holds, simulated=True, power=power)


def draw(values: Json, labels: dict[str, str]) -> Figure:
    """Plot the union bound's γ and the simulated deviation quantile against k and against m."""
    figure, (k_axes, m_axes) = panels(2, 2.1)
    rows_by_k = list(values["by_grid_size"].values())
    rows_by_m = list(values["by_sample_size"].values())

    _plot_gamma_and_quantile(k_axes, rows_by_k, "k", as_float, labels)
    real_quantile = values["every_threshold"]["deviation_quantile"]
    k_axes.axhspan(real_quantile["low"], real_quantile["high"], color=GREY, alpha=0.2, linewidth=0)
    k_axes.axhline(
        real_quantile["estimate"], color=GREY, linestyle=":", label=labels["every_threshold"]
    )
    k_axes.set(title=labels["over_k"].format(m=rows_by_k[0]["m"]), ylabel=labels["deviation"])
    k_axes.set_ylim(0, 1.05 * k_axes.get_ylim()[1])

    # A logarithmic y axis shows equal rates as parallel lines, but cannot show zero.
    lows = [row["deviation_quantile"]["low"] for row in rows_by_m]
    if all(lows):
        highs = []
        for row in rows_by_m:
            highs += [row["gamma"], row["deviation_quantile"]["high"]]
        _plot_gamma_and_quantile(m_axes, rows_by_m, "m", log10, labels)
        powers_of_ten(m_axes.yaxis, [log10(value) for value in (*lows, *highs)])
    else:
        _plot_gamma_and_quantile(m_axes, rows_by_m, "m", as_float, labels)
    m_axes.set_title(labels["over_m"].format(k=rows_by_m[0]["k"]))
    legend_below(figure, 3)
    return figure


def _plot_gamma_and_quantile(
    axes: Axes,
    rows: list[Json],
    x_column: str,
    to_y: Callable[[Stored], float],
    labels: dict[str, str],
) -> None:
    x = [log10(row[x_column]) for row in rows]
    quantiles = [row["deviation_quantile"] for row in rows]
    estimate = [to_y(quantile["estimate"]) for quantile in quantiles]
    low = [to_y(quantile["low"]) for quantile in quantiles]
    high = [to_y(quantile["high"]) for quantile in quantiles]
    axes.plot(x, [to_y(row["gamma"]) for row in rows], label=labels["gamma"], **series(1))
    axes.plot(x, estimate, label=labels["quantile"], markersize=2.6, **series(0))
    axes.vlines(x, low, high, color=series(0)["color"], linewidth=1)
    axes.plot(x * 2, low + high, "_", color=series(0)["color"], markersize=6, markeredgewidth=0.7)
    powers_of_ten(axes.xaxis, x)
    axes.set_xlabel(labels[x_column])
