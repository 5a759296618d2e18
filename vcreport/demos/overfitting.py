"""Run ERM over unions of j intervals: for large j, training error falls but true risk rises."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby, pairwise
from typing import Annotated, Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pydantic import model_validator

import vcreport as vc
from vcreport.plotting.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    PAPER,
    VERMILION,
    WIDTH,
    ChartAxes,
    legend_below,
    panels,
    series,
)
from vcreport.project.fields import Rate, between, must_be
from vcreport.results.exact import as_float
from vcreport.results.model import Json
from vcreport.theory.noisy_intervals import Target, Trials, fit_each, in_order, run_trials
from vcreport.theory.ranges import check_work

from ._curves import plot_estimates

LAB_SAMPLE_COUNT = 3
# Decimal digits of stored coordinates: enough for a figure, and few enough to keep the page small.
COORDINATE_DIGITS = 4
DRILL_LABELING = "0111001101001"
MAX_POINTS = 10**7


def _are_valid_endpoints(endpoints: list[Fraction]) -> bool:
    return len(endpoints) in range(2, 17, 2) and all(a < b for a, b in pairwise(endpoints))


class Settings(vc.Settings):
    target: Annotated[
        list[Rate], must_be("the increasing endpoints of 1 to 8 intervals", _are_valid_endpoints)
    ]
    noise: Annotated[vc.Number, must_be("from 0 to 0.5", lambda noise: 0 <= 2 * noise <= 1)]
    sample_size: Annotated[int, between(1, 1000)]
    max_intervals: Annotated[int, between(2, 32)]
    trials: Annotated[int, between(10, 100_000)]

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        target_j = len(self.target) // 2
        if self.max_intervals <= target_j:
            raise ValueError(f"max_intervals must be more than the target's {target_j} intervals")
        check_work("trials times sample_size", self.trials * self.sample_size, MAX_POINTS)
        return self


@dataclass(frozen=True)
class Fit:
    """The ERM fit with at most `j` intervals. `predictions` has its label for each sample point."""

    j: int
    errors: int
    training_error: float
    wrong_length: float
    risk: float
    predictions: str
    intervals: list[list[float]]


@dataclass(frozen=True)
class Sample:
    points: list[float]
    labels: str
    fits: list[Fit]


@dataclass(frozen=True)
class Row:
    j: int
    training_error: vc.Estimate
    risk: vc.Estimate
    best_risk: float


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    target = Target(tuple(settings.target), settings.noise)
    m = settings.sample_size
    max_j = settings.max_intervals
    target_j = len(settings.target) // 2
    trials = run_trials(target, context.stream("trials", m), settings.trials, m, max_j)
    rows = [
        Row(j, vc.mean(trials.errors[j] / m), vc.mean(trials.risks[j]), float(best_risk))
        for j, best_risk in enumerate(target.best_risks(max_j))
    ]
    best_row = min(rows, key=lambda row: row.risk.estimate)
    samples = [
        _generate_sample(target, context.stream("sample", m, i), m, max_j)
        for i in range(LAB_SAMPLE_COUNT)
    ]
    values = {
        "target": target.intervals,
        "by_intervals": vc.Table(("j",), rows),
        "best": {"j": best_row.j, "risk": best_row.risk},
        "samples": samples,
        "pictured": [samples[0].fits[j] for j in (target_j - 1, target_j, max_j)],
        "drill": _solve_drill(),
    }
    claims = list(_iter_claims(trials, m, rows[target_j - 1], best_row, rows[-1], target))
    return vc.Outcome(values, claims, drawn=["samples", "pictured", "best"])


def _generate_sample(target: Target, rng: np.random.Generator, m: int, max_j: int) -> Sample:
    """Generate `m` examples and fit at most j intervals to them, for j from 0 to `max_j`."""
    x, y = in_order(*target.draw(rng, 1, m))
    fits = []
    for j, fit in enumerate(fit_each(x, y, max_j)):
        nonempty_intervals = [(left, right) for left, right in fit.intervals[0] if left < right]
        intervals = np.array(nonempty_intervals).reshape(-1, 2)
        error_count = int(fit.errors[0])
        fits.append(
            Fit(
                j=j,
                errors=error_count,
                training_error=error_count / m,
                wrong_length=target.wrong_lengths(fit.intervals)[0],
                risk=target.risks(fit.intervals)[0],
                predictions=_format_labeling(np.searchsorted(intervals.ravel(), x[0]) % 2),
                intervals=intervals.round(COORDINATE_DIGITS).tolist(),
            )
        )
    return Sample(x[0].round(COORDINATE_DIGITS).tolist(), _format_labeling(y[0]), fits)


def _format_labeling(labels: Any) -> str:
    return "".join(str(int(label)) for label in labels)


def _iter_claims(
    trials: Trials, m: int, underfit_row: Row, best_row: Row, last_row: Row, target: Target
) -> Iterator[vc.Claim]:
    yield vc.observation(
        "overfitting.underfits",
        2 * target.noise < 1,
        j=underfit_row.j,
        best_risk=underfit_row.best_risk,
    )
    yield vc.observation(
        "overfitting.overfits",
        last_row.risk.low > best_row.risk.high,
        simulated=True,
        j=[best_row.j, last_row.j],
        risk=[best_row.risk, last_row.risk],
        rise=vc.mean(trials.risks[-1] - trials.risks[best_row.j]),
    )
    gap = vc.mean(trials.risks[-1] - trials.errors[-1] / m)
    yield vc.observation("overfitting.flatters", gap.low > 0, simulated=True, j=last_row.j, gap=gap)


def _solve_drill() -> dict[str, Any]:
    """Fit `DRILL_LABELING` with 0, 1, … intervals, up to its number of runs of ones."""
    points = range(len(DRILL_LABELING))
    run_count = sum(label == "1" for label, _ in groupby(DRILL_LABELING))
    fits = [vc.fit_intervals(points, DRILL_LABELING, j) for j in range(run_count + 1)]

    def is_covered(x: int, intervals: Any) -> bool:
        return any(left < x < right for left, right in intervals)

    predictions = []
    for fit in fits:
        predictions.append(_format_labeling(is_covered(x, fit.intervals) for x in points))
    return {
        "labels": DRILL_LABELING,
        "runs": run_count,
        "errors": [fit.errors for fit in fits],
        "fits": predictions,
    }


def draw(values: Json, labels: Mapping[str, str]) -> Figure:
    """Draw three fits to one sample: with too few intervals, the target's count and the maximum."""
    figure = Figure(figsize=(WIDTH, 2.75))
    figure.subplots_adjust(0.03, 0.17, 0.98, 0.92, hspace=0.6)
    for index, fit in enumerate(values["pictured"]):
        axes = figure.add_subplot(3, 1, index + 1, axes_class=ChartAxes)
        _draw_fit(axes, values["target"], values["samples"][0], fit, labels)
        axes.set_title(labels["fit_title"].format_map(fit), loc="left", size=9, pad=3)
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.25, 1.25), xticks=[], yticks=[0, 1])
        axes.grid(False)
        axes.spines[:].set_visible(False)
    figure.axes[-1].set_xticks([0, 0.5, 1], ["0", "𝑥", "1"])
    legend_below(figure, 4)
    return figure


def _draw_fit(axes: Axes, target: Json, sample: Json, fit: Json, labels: Mapping[str, str]) -> None:
    for interval in target:
        axes.axvspan(*map(as_float, interval), color=FAINT, linewidth=0, label=labels["target"])
    edges = [0, *chain.from_iterable(fit["intervals"]), 1]
    heights = [i % 2 for i in range(len(edges) - 1)]
    axes.stairs(heights, edges, baseline=None, color=BLUE, linewidth=1.2, label=labels["fit"])
    x = np.array(sample["points"])
    y = np.array(list(sample["labels"]), int)
    is_error = y != np.array(list(fit["predictions"]), int)
    axes.plot(
        x[~is_error], y[~is_error], "o", color=INK, mfc=PAPER, ms=3, mew=0.9, label=labels["right"]
    )
    axes.plot(x[is_error], y[is_error], "x", color=VERMILION, ms=5, mew=0.9, label=labels["wrong"])


def draw_risks(values: Json, labels: Mapping[str, str]) -> Figure:
    """Plot the mean training error, the mean true risk and the best risk in the class against j."""
    figure, (axes,) = panels(1, 1.75)
    rows = list(values["by_intervals"].values())
    j = [row["j"] for row in rows]
    best_risks = [row["best_risk"] for row in rows]
    risks = [row["risk"] for row in rows]
    axes.fill_between(j, best_risks, [risk["estimate"] for risk in risks], color=FAINT, linewidth=0)
    plot_estimates(axes, j, risks, label=labels["risk"], **series(1))
    axes.plot(j, best_risks, ":", color=GREY, label=labels["best_risk"])
    errors = [row["training_error"] for row in rows]
    plot_estimates(axes, j, errors, label=labels["training_error"], **series(0))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=labels["j"], ylabel=labels["error"])
    legend_below(figure, 3)
    return figure
