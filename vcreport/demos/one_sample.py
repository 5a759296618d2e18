"""Compute every threshold's true and empirical risk on one small sample and its ghost sample."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import BLUE, FAINT, GREY, INK, VERMILION, WIDTH, ChartAxes
from vcreport.results.exact import as_float
from vcreport.results.model import Json
from vcreport.theory.thresholds import Problem, samples

from ._diagrams import marks

# Small enough that every step of the empirical risk is visible in the figure.
SAMPLE_SIZE = 20


@dataclass(frozen=True)
class Sample:
    """Sorted points and their labels.

    `risks` contains the empirical risk in each gap between points, including the two outer gaps.
    """

    points: list[float]
    labels: str
    risks: list[Fraction]

    def get_empirical_risk(self, t: float) -> Fraction:
        return self.risks[sum(x <= t for x in self.points)]


@dataclass(frozen=True)
class Gap:
    """The thresholds between two adjacent points. Their true risks span `least` to `most`."""

    left: float
    right: float
    empirical: Fraction
    least: float
    most: float


@dataclass(frozen=True)
class Witness:
    """The threshold `t` with the largest deviation on the sample, and its three risks."""

    t: float
    true: float
    on_sample: Fraction
    on_ghost: Fraction


@dataclass(frozen=True)
class Values:
    """`true_risk` contains the vertices (t, risk) of the piecewise linear true risk."""

    m: int
    true_risk: list[tuple[Fraction, Fraction]]
    sample: Sample
    ghost: Sample
    gap: Gap
    witness: Witness


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    problem = Problem(context.config.uniform.threshold, context.config.uniform.noise)
    sample = _generate_sample(problem, context.seed, "sample")
    ghost = _generate_sample(problem, context.seed, "ghost")
    vertices = [(t, problem.risk(t)) for t in (Fraction(0), problem.threshold, Fraction(1))]
    gaps = [_build_gap(problem, sample, left, right) for left, right in pairwise(sample.points)]
    plotted_gap = max(gaps, key=lambda gap: (gap.most - gap.least, gap.right - gap.left))

    def compute_deviation(t: float) -> Fraction:
        return abs(sample.get_empirical_risk(t) - problem.risk(Fraction(t)))

    # The choice of the witness must not depend on the ghost sample.
    midpoints = [(gap.left + gap.right) / 2 for gap in gaps]
    t = max(midpoints, key=compute_deviation)
    witness = Witness(
        t=t,
        true=float(problem.risk(Fraction(t))),
        on_sample=sample.get_empirical_risk(t),
        on_ghost=ghost.get_empirical_risk(t),
    )
    ghost_difference = witness.on_sample - witness.on_ghost
    deviation = witness.on_sample - witness.true
    risk_spread = plotted_gap.most - plotted_gap.least
    values = Values(SAMPLE_SIZE, vertices, sample, ghost, plotted_gap, witness)
    claims = [
        vc.observation("one_sample.risks_differ", problem.slope > 0, spread=risk_spread),
        vc.observation(
            "one_sample.ghost_exposes", abs(ghost_difference) > abs(deviation) / 2, simulated=True
        ),
    ]
    return vc.Outcome(values, claims, drawn=["sample", "ghost", "gap", "witness"])


def _generate_sample(problem: Problem, seed: int, name: str) -> Sample:
    # One trial gives one batch, whose arrays have one row.
    (batch,) = samples(problem, SAMPLE_SIZE, 1, seed, f"one_sample {name}")
    _, (x,), (y,) = batch
    labels = "".join("01"[int(label)] for label in y)
    error_counts = [labels[:i].count("1") + labels[i:].count("0") for i in range(SAMPLE_SIZE + 1)]
    return Sample(x.tolist(), labels, [Fraction(count, SAMPLE_SIZE) for count in error_counts])


def _build_gap(problem: Problem, sample: Sample, left: float, right: float) -> Gap:
    endpoints = Fraction(left), Fraction(right)
    best_threshold = min(max(problem.threshold, endpoints[0]), endpoints[1])
    min_risk = problem.risk(best_threshold)
    max_risk = max(map(problem.risk, endpoints))
    return Gap(left, right, sample.get_empirical_risk(left), float(min_risk), float(max_risk))


def draw(values: Json, labels: dict[str, str]) -> Figure:
    """Plot the risks and the sample, and shade the gap in which the true risk varies most."""
    figure, axes = _create_risk_figure(values, labels)
    gap, sample = values["gap"], values["sample"]
    axes.axvspan(gap["left"], gap["right"], color=FAINT, zorder=0)
    for label, face_color in (("0", "none"), ("1", INK)):
        label_points = [
            x for x, y in zip(sample["points"], sample["labels"], strict=True) if y == label
        ]
        marks(
            axes,
            [(x, 0) for x in label_points],
            "o",
            color=INK,
            mfc=face_color,
            label=labels[label],
        )
    figure.legend(loc="upper right", borderaxespad=0, frameon=False)
    return figure


def draw_ghost(values: Json, labels: dict[str, str]) -> Figure:
    """Plot the true, sample and ghost risks, and mark their values at the witness."""
    figure, axes = _create_risk_figure(values, labels)
    _plot_empirical_risk(
        axes, values["ghost"], color=VERMILION, linestyle="--", label=labels["ghost"]
    )
    witness = values["witness"]
    axes.axvline(witness["t"], color=GREY, linestyle=":")
    for name, color in (("true", INK), ("on_sample", BLUE), ("on_ghost", VERMILION)):
        marks(axes, [(witness["t"], as_float(witness[name]))], "o", color=color, ms=5)
    figure.legend(loc="upper right", borderaxespad=0, frameon=False)
    return figure


def _create_risk_figure(values: Json, labels: dict[str, str]) -> tuple[Figure, Axes]:
    """Create a figure with the true risk and the sample's empirical risk of every threshold."""
    figure = Figure(figsize=(WIDTH, 1.45))
    axes = figure.add_axes((0.08, 0.25, 0.66, 0.73), axes_class=ChartAxes)
    thresholds = [as_float(t) for t, _ in values["true_risk"]]
    true_risks = [as_float(risk) for _, risk in values["true_risk"]]
    axes.plot(thresholds, true_risks, color=INK, label=labels["true"])
    _plot_empirical_risk(axes, values["sample"], color=BLUE, label=labels["sample"])
    axes.set(xlim=(0, 1), xlabel=labels["t"], ylabel=labels["risk"])
    axes.grid(False)
    return figure, axes


def _plot_empirical_risk(axes: Axes, sample: Json, **style: Any) -> None:
    risks = [as_float(risk) for risk in sample["risks"]]
    axes.step([0, *sample["points"], 1], [*risks, risks[-1]], where="post", **style)
