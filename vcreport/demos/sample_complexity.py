"""Compare the tightest fit's exact realizable sample size with the lower and upper bounds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import legend_below, panels, powers_of_ten, series
from vcreport.project.fields import between, must_be
from vcreport.results.exact import log10
from vcreport.results.model import Json
from vcreport.theory.bounds import linear_sample_size, too_few_examples
from vcreport.theory.tightest_fit import failure_probability, simulate_risks, true_sample_size

# The classes whose exact sample size is known. The VC dimension is the number of endpoints.
DIMENSION_BY_CLASS = {"threshold": 1, "interval": 2}
DIMENSIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
EPSILONS = [Fraction(1, n) for n in (10, 20, 50, 100, 200, 500, 1000)]
DRILL_DIMENSION = 1000


def _is_valid_epsilon(epsilon: Fraction) -> bool:
    return Fraction(1, 1000) <= epsilon <= Fraction(1, 8)


def _is_valid_delta(delta: Fraction) -> bool:
    return Fraction(1, 10**6) <= delta < Fraction(2, 7)


class Settings(vc.Settings):
    """The upper limits of `epsilon` and `delta` are the assumptions of the lower bound."""

    epsilon: Annotated[vc.Number, must_be("from 0.001 to 0.125", _is_valid_epsilon)]
    delta: Annotated[vc.Number, must_be("at least 0.000001 and below 2/7", _is_valid_delta)]
    trials: Annotated[int, between(1, 20_000)]


@dataclass(frozen=True)
class SampleSizes:
    """`lower` examples are insufficient and `upper` are sufficient. None means unknown."""

    d: int
    epsilon: Fraction
    lower: Fraction | None
    truth: int | None
    upper: int


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    epsilon, delta = settings.epsilon, settings.delta
    by_dimension = [_compute_sample_sizes(d, epsilon, delta) for d in DIMENSIONS]
    by_epsilon = [
        _compute_sample_sizes(DIMENSION_BY_CLASS["interval"], value, delta) for value in EPSILONS
    ]
    class_rows = [_build_class_row(name, settings, context) for name in DIMENSION_BY_CLASS]
    values = {
        "sizes": vc.Table(("class",), class_rows),
        "by_dimension": vc.Table(("d",), by_dimension),
        "by_epsilon": vc.Table(("epsilon",), by_epsilon),
        "drill": {
            "d": DRILL_DIMENSION,
            "necessary": math.floor(too_few_examples(DRILL_DIMENSION, epsilon)) + 1,
            "sufficient": linear_sample_size(DRILL_DIMENSION, epsilon, delta),
        },
    }
    interval_row = _compute_sample_sizes(DIMENSION_BY_CLASS["interval"], epsilon, delta)
    # The last entry of DIMENSIONS is twice the previous one.
    base_row, doubled_row = by_dimension[-2:]
    claims = [
        vc.theorem(
            "sample_complexity.between",
            all(
                (row.lower or 0) < row.truth <= row.upper
                for row in by_epsilon + by_dimension
                if row.truth
            ),
            lower=interval_row.lower,
            truth=interval_row.truth,
            upper=interval_row.upper,
        ),
        vc.theorem(
            "sample_complexity.linear",
            all(row.upper <= linear_sample_size(row.d, epsilon, delta) for row in by_dimension),
            d=[base_row.d, doubled_row.d],
            upper=doubled_row.upper / base_row.upper,
            lower=float(
                too_few_examples(doubled_row.d, epsilon) / too_few_examples(base_row.d, epsilon)
            ),
        ),
    ]
    return vc.Outcome(values, claims, drawn=[])


def _compute_sample_sizes(d: int, epsilon: Fraction, delta: Fraction) -> SampleSizes:
    return SampleSizes(
        d,
        epsilon,
        lower=too_few_examples(d, epsilon) if d >= 2 else None,
        truth=true_sample_size(d, epsilon, delta) if d in DIMENSION_BY_CLASS.values() else None,
        upper=vc.sample_size("realizable", d, epsilon, delta),
    )


def _build_class_row(
    class_name: str, settings: Settings, context: vc.Context
) -> dict[str, str | int | Decimal | vc.Estimate]:
    """Compute the exact sample size of a class, and simulate the failure rate at that size."""
    d = DIMENSION_BY_CLASS[class_name]
    epsilon = settings.epsilon
    m = true_sample_size(d, epsilon, settings.delta)
    risks = simulate_risks(d, m, settings.trials, context.stream(class_name, m))
    return {
        "class": class_name,
        "d": d,
        "truth": m,
        "failure": failure_probability(d, m, epsilon),
        "simulated": vc.share(risks > float(epsilon)),
        "upper": vc.sample_size("realizable", d, epsilon, settings.delta),
    }


def draw(values: Json, labels: Mapping[str, str]) -> Figure:
    """Plot the three sample sizes against 1/ε for intervals, and against d."""
    figure, (epsilon_axes, dimension_axes) = panels(2, 1.9)
    rows = list(values["by_epsilon"].values())
    _plot_sizes(epsilon_axes, [-log10(row["epsilon"]) for row in rows], rows, labels)
    epsilon_axes.set(title=labels["interval"], xlabel="1/𝜀", ylabel=labels["m"])
    rows = list(values["by_dimension"].values())
    _plot_sizes(dimension_axes, [log10(row["d"]) for row in rows], rows, labels)
    dimension_axes.set(title=f"𝜀 = {rows[0]['epsilon']}", xlabel=labels["d"])
    legend_below(figure, 3)
    return figure


def _plot_sizes(axes: Axes, x: list[float], rows: list[Json], labels: Mapping[str, str]) -> None:
    y_values: list[float] = []
    for kind, style in (("upper", series(1)), ("truth", series(0)), ("lower", series(2))):
        y_by_x = {
            position: log10(row[kind]) for position, row in zip(x, rows, strict=True) if row[kind]
        }
        axes.plot(list(y_by_x), list(y_by_x.values()), label=labels[kind], **style)
        y_values += y_by_x.values()
    powers_of_ten(axes.xaxis, x)
    powers_of_ten(axes.yaxis, y_values)
