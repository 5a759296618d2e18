"""Evaluate the no-free-lunch proof for m examples from 2m shattered points.

The sine class is an example of a class that the proof shows to be unlearnable.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

import numpy as np
from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import BLUE, FAINT, GREY
from vcreport.project.fields import between, distinct
from vcreport.results.model import Json
from vcreport.theory.no_free_lunch import EPSILON, failure_floor, forced_risk, unseen_probability
from vcreport.theory.sine import half_turns, shattered_points

from ._diagrams import canvas, labelled_points, marks, strokes, write

# The limit of the unseen probability as m grows, and the relative error that counts as near it.
UNSEEN_LIMIT = math.exp(-1 / 2)
LIMIT_TOLERANCE = 0.01
# The figure uses the largest entry of `sample_sizes` that does not exceed this.
MAX_PLOTTED_SIZE = 8
SINE_LABELINGS = ("1010", "0110")


class Settings(vc.Settings):
    sample_sizes: Annotated[list[Annotated[int, between(1, 100_000)]], distinct(30)]


@dataclass(frozen=True)
class Row:
    m: int
    points: int
    unseen_probability: Decimal
    forced_risk: Decimal
    failure_floor: Decimal


@dataclass(frozen=True)
class TargetPair:
    """Two targets that agree on the `seen` points (1-based indices) and on no other point."""

    m: int
    seen: list[int]
    target: str
    twin: str


@dataclass(frozen=True)
class Wave:
    """A labeling and the frequency ω = π · half_turns that realizes it."""

    labeling: str
    half_turns: Fraction


@dataclass(frozen=True)
class SineExample:
    points: list[int]
    waves: list[Wave]


@dataclass(frozen=True)
class Values:
    unseen: vc.Table
    twins: TargetPair
    sine: SineExample


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    rows = [_build_row(m) for m in sorted(settings.sample_sizes)]
    last_row = rows[-1]
    claims = [
        vc.theorem(
            "no_free_lunch.floors",
            all(
                row.unseen_probability >= Fraction(1, 2)
                and row.forced_risk >= Fraction(1, 4)
                and row.failure_floor >= vc.rounded(Fraction(1, 7))
                for row in rows
            ),
            least_unseen=min(row.unseen_probability for row in rows),
        ),
        vc.observation(
            "no_free_lunch.near_limit",
            abs(float(last_row.unseen_probability) / UNSEEN_LIMIT - 1) <= LIMIT_TOLERANCE,
            m=last_row.m,
            unseen=last_row.unseen_probability,
            limit=UNSEEN_LIMIT,
            within=LIMIT_TOLERANCE,
        ),
    ]
    plotted_size = max(
        (row.m for row in rows if row.m <= MAX_PLOTTED_SIZE), default=MAX_PLOTTED_SIZE
    )
    waves = [Wave(labeling, half_turns(labeling)) for labeling in SINE_LABELINGS]
    sine = SineExample(shattered_points(len(SINE_LABELINGS[0])), waves)
    target_pair = _sample_target_pair(plotted_size, context.stream(plotted_size))
    values = Values(unseen=vc.Table(("m",), rows), twins=target_pair, sine=sine)
    return vc.Outcome(values, claims, drawn=["twins"])


def _sample_target_pair(m: int, rng: np.random.Generator) -> TargetPair:
    seen = sorted({int(2 * m * u) + 1 for u in rng.random(m)})
    target = [bool(u < 1 / 2) for u in rng.random(2 * m)]
    alternative = [label if i in seen else not label for i, label in enumerate(target, 1)]
    return TargetPair(m, seen, _format_labeling(target), _format_labeling(alternative))


def _format_labeling(labels: list[bool]) -> str:
    return "".join("1" if label else "0" for label in labels)


def _build_row(m: int) -> Row:
    unseen = unseen_probability(m, 2 * m)
    risk = forced_risk(unseen)
    return Row(
        m, 2 * m, vc.rounded(unseen), vc.rounded(risk), vc.rounded(failure_floor(risk, EPSILON))
    )


def draw(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw the labels of the sample above two targets that are both consistent with it."""
    target_pair = values["twins"]
    n = len(target_pair["target"])
    seen_indices = [i - 1 for i in target_pair["seen"]]
    center_x, available_width = (2.2, 2.5) if narrow else (3.75, 4.6)
    spacing = min(0.42, available_width / n)
    x = center_x + spacing * (np.arange(n) - (n - 1) / 2)
    figure, axes = canvas(0.95, narrow)
    columns = [[(x[i], 0.03), (x[i], 0.92)] for i in seen_indices]
    strokes(axes, columns, color=FAINT, linewidth=55 * spacing, solid_capstyle="butt")
    row_y = {"sample": 0.78, "target": 0.47, "twin": 0.17}
    for name, y in row_y.items():
        write(axes, x[0] - (0.2 if narrow else 0.35), y, labels[name], ha="right")
    sample_labels = "".join(target_pair["target"][i] for i in seen_indices)
    labelled_points(axes, [(x[i], row_y["sample"]) for i in seen_indices], sample_labels)
    for i in sorted(set(range(n)) - set(seen_indices)):
        write(axes, x[i], row_y["sample"], "?")
    for name in ("target", "twin"):
        labelled_points(axes, [(point_x, row_y[name]) for point_x in x], target_pair[name])
    return figure


def draw_sine(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw each sine wave, with a filled marker at each point where it is positive."""
    points = np.array(values["sine"]["points"])
    x = np.linspace(0, points[-1] + 0.5, 300)
    figure, axes = canvas(1.9 if narrow else 1.35, narrow)
    left = 0.1 if narrow else 1.25
    amplitude = 0.22
    inches_per_unit = (figure.get_figwidth() - left - 0.1) / x[-1]
    baselines = (1.35 if narrow else 1.05, 0.47)
    for wave, y in zip(values["sine"]["waves"], baselines, strict=True):
        turns = Fraction(wave["half_turns"])
        omega = math.pi * float(turns)
        curve = np.column_stack([left + inches_per_unit * x, y + amplitude * np.sin(omega * x)])
        curve_points = np.column_stack(
            [left + inches_per_unit * points, y + amplitude * np.sin(omega * points)]
        )
        strokes(axes, [[(left, y), (curve[-1, 0], y)]], color=GREY, linewidth=0.6)
        strokes(axes, [curve], color=BLUE)
        marks(axes, [(point_x, y) for point_x, _ in curve_points], "|", color=GREY, ms=6)
        labelled_points(axes, curve_points, wave["labeling"])
        caption = labels["wave"].format(labeling=wave["labeling"], turns=turns)
        if narrow:
            write(axes, 0.1, y + 0.4, caption.replace("\n", "\u2003"), ha="left")
        else:
            write(axes, 0.1, y, caption, ha="left", va="center")
    for point in points:
        write(axes, left + inches_per_unit * point, 0.08, str(point))
    return figure
