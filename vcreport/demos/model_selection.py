"""Compare structural risk minimization (SRM) with validation on the `overfitting` problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import median_low
from typing import Annotated, Any, Self

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pydantic import model_validator

import vcreport as vc
from vcreport.plotting.style import GREY, legend_below, panels, powers_of_ten, series
from vcreport.project.fields import OpenRate, between, distinct
from vcreport.results.exact import as_float, log10
from vcreport.results.model import Json
from vcreport.theory.bounds import srm_penalty
from vcreport.theory.noisy_intervals import Target, run_trials
from vcreport.theory.ranges import check_work

from ._curves import plot_estimates

MAX_POINTS = 10**7


class Settings(vc.Settings):
    sample_sizes: Annotated[list[Annotated[int, between(2, 100_000)]], distinct(20)]
    spare_intervals: Annotated[int, between(1, 24)]
    validation_share: OpenRate
    delta: OpenRate
    trials: Annotated[int, between(10, 100_000)]

    @model_validator(mode="after")
    def _check_point_limit(self) -> Self:
        point_count = self.trials * sum(self.sample_sizes)
        check_work("trials times the sum of sample_sizes", point_count, MAX_POINTS)
        return self


@dataclass(frozen=True)
class SampleSizeRow:
    """For each method: the median selected j, the share of optimal j, and the mean true risk."""

    m: int
    srm_j: int
    srm_right: vc.Estimate
    srm_risk: vc.Estimate
    validation_j: int
    validation_right: vc.Estimate
    validation_risk: vc.Estimate


@dataclass(frozen=True)
class ClassRow:
    j: int
    penalty: float
    training_error: vc.Estimate
    risk: vc.Estimate


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    problem = context.config.overfitting
    target = Target(tuple(problem.target), problem.noise)
    max_j = len(target.intervals) + settings.spare_intervals
    best_risks = target.best_risks(max_j)
    optimal_j = best_risks.index(min(best_risks))
    rows = []
    class_rows_by_size = {}
    for m in sorted(settings.sample_sizes):
        row, class_rows = _compare_methods(target, m, max_j, optimal_j, settings, context)
        rows.append(row)
        class_rows_by_size[m] = class_rows
    values = {
        "target": target.intervals,
        "most": max_j,
        "right": optimal_j,
        "least_risk": target.noise,
        "by_sample_size": vc.Table(("m",), rows),
        "at_largest_size": vc.Table(("j",), class_rows_by_size[max(settings.sample_sizes)]),
    }
    claims = [
        vc.observation("model_selection.classes_differ", optimal_j > 0),
        _build_validation_sooner_claim(rows, optimal_j),
        _build_srm_cautious_claim(rows, best_risks, optimal_j, settings.delta),
        _build_srm_steadier_claim(rows[-1], optimal_j),
    ]
    median_columns = ["by_sample_size.srm_j", "by_sample_size.validation_j"]
    return vc.Outcome(values, claims, drawn=median_columns)


def _compare_methods(
    target: Target, m: int, max_j: int, optimal_j: int, settings: Settings, context: vc.Context
) -> tuple[SampleSizeRow, list[ClassRow]]:
    """Run SRM and validation on the same samples of size `m`.

    `argmin` returns the first minimum, so a tie selects the smaller j.
    """
    validation_size = max(1, int(m * settings.validation_share))
    trials = run_trials(target, context.stream(m), settings.trials, m, max_j, validation_size)
    penalties = [srm_penalty(m, 2 * j, j, settings.delta) for j in range(max_j + 1)]
    srm_j = (trials.errors / m + np.array(penalties)[:, None]).argmin(axis=0)
    validation_j = trials.validation_errors.argmin(axis=0)

    def summarize_method(selected_j: Any, risks: Any) -> tuple[int, vc.Estimate, vc.Estimate]:
        selected_risks = risks[selected_j, np.arange(settings.trials)]
        median_j = median_low(selected_j.tolist())
        return median_j, vc.share(selected_j == optimal_j), vc.mean(selected_risks)

    class_rows = [
        ClassRow(j, penalty, vc.mean(trials.errors[j] / m), vc.mean(trials.risks[j]))
        for j, penalty in enumerate(penalties)
    ]
    srm_columns = summarize_method(srm_j, trials.risks)
    validation_columns = summarize_method(validation_j, trials.partial_risks)
    return SampleSizeRow(m, *srm_columns, *validation_columns), class_rows


def _build_validation_sooner_claim(rows: Sequence[SampleSizeRow], optimal_j: int) -> vc.Claim:
    """Compare the methods at the first m where one's success rate is significantly above 1/2."""
    claim_id = "model_selection.validation_sooner"
    if optimal_j == 0:
        return vc.observation(claim_id, None, simulated=True)
    for row in rows:
        srm, validation = row.srm_right, row.validation_right
        if max(srm.low, validation.low) > 0.5:
            holds = validation.low > 0.5 if min(srm.high, validation.high) < 0.5 else None
            return vc.observation(
                claim_id, holds, simulated=True, m=row.m, srm=srm, validation=validation
            )
    return vc.observation(claim_id, None, simulated=True)


def _build_srm_cautious_claim(
    rows: Sequence[SampleSizeRow], best_risks: Sequence[Fraction], optimal_j: int, delta: Fraction
) -> vc.Claim:
    """Report the largest m at which the penalty makes SRM select a j below `optimal_j`."""
    claim_id = "model_selection.srm_cautious"
    for row in reversed(rows):
        m, j = row.m, row.srm_j
        gain = float(best_risks[j] - best_risks[optimal_j])
        cost = srm_penalty(m, 2 * optimal_j, optimal_j, delta) - srm_penalty(m, 2 * j, j, delta)
        if j < optimal_j and gain < cost:
            return vc.observation(claim_id, True, simulated=True, m=m, j=j, gain=gain, cost=cost)
    return vc.observation(claim_id, False, simulated=True)


def _build_srm_steadier_claim(row: SampleSizeRow, optimal_j: int) -> vc.Claim:
    """Test whether both methods usually select a nonzero `optimal_j`, and SRM more often."""
    return vc.observation(
        "model_selection.srm_steadier",
        0 < optimal_j == row.validation_j and row.srm_right.low > row.validation_right.high,
        simulated=True,
        m=row.m,
        srm=row.srm_right,
        validation=row.validation_right,
    )


def draw(values: Json, labels: Mapping[str, str]) -> Figure:
    """Plot the SRM objective against j at the largest m, and each method's risk against m."""
    figure, (j_axes, m_axes) = panels(2, 1.9, legend_rows=2)
    class_rows = list(values["at_largest_size"].values())
    size_rows = list(values["by_sample_size"].values())

    j = [row["j"] for row in class_rows]
    errors = [row["training_error"] for row in class_rows]
    objective = [row["training_error"]["estimate"] + row["penalty"] for row in class_rows]
    j_axes.plot(j, objective, markersize=2.8, label=labels["penalized"], **series(2))
    plot_estimates(
        j_axes, j, [row["risk"] for row in class_rows], label=labels["risk"], **series(1)
    )
    plot_estimates(j_axes, j, errors, label=labels["training_error"], **series(0))
    j_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    j_axes.set(title=f"𝑚 = {size_rows[-1]['m']}", xlabel=labels["j"], ylabel=labels["error"])

    x = [log10(row["m"]) for row in size_rows]
    for index, method in enumerate(("srm", "validation"), 3):
        risks = [row[f"{method}_risk"] for row in size_rows]
        plot_estimates(m_axes, x, risks, label=labels[method], **series(index))
    min_risk = as_float(values["least_risk"])
    m_axes.axhline(min_risk, color=GREY, linestyle=":", linewidth=0.9, label=labels["least_risk"])
    powers_of_ten(m_axes.xaxis, x)
    # A range wider than a decade contains a power of ten to label, so skip the padding to decades.
    if x[-1] - x[0] > 1:
        m_axes.set_xlim(x[0] - 0.1, x[-1] + 0.1)
    m_axes.set(title=labels["chosen"], xlabel=labels["m"])
    for axes in j_axes, m_axes:
        axes.set_ylim(bottom=-0.01)
    legend_below(figure, 3)
    return figure
