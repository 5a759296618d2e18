"""Compare Hoeffding's bound with the exact binomial tail, and compute test set sizes."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, product
from typing import Annotated, Self

from matplotlib.figure import Figure
from pydantic import model_validator

import vcreport as vc
from vcreport.plotting.style import INK, legend_below, panels, powers_of_ten, series
from vcreport.project.fields import OpenRate, Rate, distinct
from vcreport.results.exact import log10
from vcreport.results.model import SIGNIFICANT, Json
from vcreport.results.notation import in_full, significant
from vcreport.theory.ranges import (
    MAX_TAIL_DIGITS,
    check_work,
    tail_digits,
)
from vcreport.theory.tails import (
    bernstein_bound,
    binomial_tail,
    chernoff_bound,
    fair_coin_sizes,
    hoeffding_bound,
    hoeffding_sample_size,
)

from ._settings import SampleSize

HALF = Fraction(1, 2)
TENTH = Fraction(1, 10)
# Exact tails near the sufficient size are only illustrations, so skip them where they are slow.
MAX_CHECKED_SIZE = 50_000
MAX_SCANNED_SIZE = 20_000


class Settings(vc.Settings):
    gamma: OpenRate
    rates: Annotated[list[Rate], distinct(12)]
    sample_sizes: Annotated[list[SampleSize], distinct(100)]
    delta: OpenRate
    tolerances: Annotated[list[OpenRate], distinct(30)]

    @model_validator(mode="after")
    def _check_digit_limit(self) -> Self:
        digits = sum(tail_digits(sum(self.sample_sizes), phi) for phi in self.rates)
        check_work("the sum of sample_sizes times the digits of all rates", digits, MAX_TAIL_DIGITS)
        return self


@dataclass(frozen=True)
class TailRow:
    """The exact tail and its bounds for one rate and sample size.

    ratio = hoeffding / exact_tail = exponent_factor × prefactor. All three are None if the tail
    is zero.
    """

    phi: Fraction
    m: int
    exact_tail: Decimal
    hoeffding: Decimal
    bernstein: Decimal
    chernoff: Decimal
    ratio: Decimal | None
    exponent_factor: Decimal | None
    prefactor: Decimal | None


@dataclass(frozen=True)
class TestSetSize:
    gamma: Fraction
    m: int


@dataclass(frozen=True)
class Values:
    tails: vc.Table
    test_sizes: vc.Table


def run(settings: Settings, context: vc.Context) -> vc.Outcome:
    gamma = settings.gamma
    sizes = sorted(settings.sample_sizes)
    tails = [_build_tail_row(m, phi, gamma) for phi, m in product(sorted(settings.rates), sizes)]
    test_sizes = [
        TestSetSize(tolerance, hoeffding_sample_size(tolerance, settings.delta))
        for tolerance in sorted(settings.tolerances, reverse=True)
    ]
    min_useful_size = hoeffding_sample_size(gamma, Fraction(1))
    vacuous_sizes = [m for m in sizes if m < min_useful_size]
    first_rows = [row for row in tails if row.m == sizes[0]]
    last_rows = [row for row in tails if row.m == sizes[-1]]
    claims = [
        vc.theorem("hoeffding.bounds_hold", all(map(_is_tail_bounded, tails))),
        vc.observation(
            "hoeffding.vacuous",
            bool(vacuous_sizes),
            sizes=vacuous_sizes,
            useful_from=min_useful_size,
        ),
        vc.observation("hoeffding.informative", sizes[-1] >= min_useful_size),
        _build_widening_claim(first_rows, last_rows),
        _build_ratio_claim(last_rows),
        *_build_gap_claims(last_rows),
        *_build_bernstein_claims(last_rows),
        *_build_counterexample_claims(),
        _build_slack_claim(test_sizes[0], settings.delta),
        _build_fair_coin_claim(test_sizes[0], settings.delta),
    ]
    values = Values(vc.Table(("phi", "m"), tails), vc.Table(("gamma",), test_sizes))
    return vc.Outcome(values, claims)


def _build_tail_row(m: int, phi: Fraction, gamma: Fraction) -> TailRow:
    exact_tail = vc.rounded(binomial_tail(m, phi, gamma))
    hoeffding = hoeffding_bound(m, gamma)
    chernoff = chernoff_bound(m, phi, gamma)

    def compute_ratio(numerator: Decimal, denominator: Decimal) -> Decimal | None:
        return SIGNIFICANT.divide(numerator, denominator) if exact_tail and denominator else None

    return TailRow(
        phi=phi,
        m=m,
        exact_tail=exact_tail,
        hoeffding=hoeffding,
        bernstein=bernstein_bound(m, phi, gamma),
        chernoff=chernoff,
        ratio=compute_ratio(hoeffding, exact_tail),
        exponent_factor=compute_ratio(hoeffding, chernoff),
        prefactor=compute_ratio(chernoff, exact_tail),
    )


def _is_tail_bounded(row: TailRow) -> bool:
    # Round the bounds like `exact_tail`: rounding preserves order only if applied to both sides,
    # and Chernoff's bound can be very close to the tail.
    chernoff, hoeffding, bernstein = map(
        SIGNIFICANT.plus, (row.chernoff, row.hoeffding, row.bernstein)
    )
    return row.exact_tail <= chernoff <= min(hoeffding, bernstein)


def _build_widening_claim(first_rows: list[TailRow], last_rows: list[TailRow]) -> vc.Claim:
    """Test whether the ratio grows from the smallest m to the largest, for each rate with one."""
    ratios = {}
    growth_factors = {}
    for first, last in zip(first_rows, last_rows, strict=True):
        if first.ratio and last.ratio and first.m < last.m:
            ratios[first.phi] = (first.ratio, last.ratio)
            growth_factors[first.phi] = SIGNIFICANT.divide(last.ratio, first.ratio)
    # The claim holds for all rates if it holds for the rate whose ratio grows least.
    phi = min(growth_factors, key=lambda rate: growth_factors[rate], default=None)
    return vc.observation(
        "hoeffding.gap_widens",
        None if phi is None else ratios[phi][0] < ratios[phi][1],
        m=[first_rows[0].m, last_rows[0].m],
        phi=phi,
        ratios=None if phi is None else ratios[phi],
    )


def _build_ratio_claim(rows: list[TailRow]) -> vc.Claim:
    """Report the rates with the tightest and the loosest bound at the largest m, if they differ."""
    ratios = {row.phi: row.ratio for row in rows if row.ratio}
    min_ratio = min(ratios.values(), default=None)
    max_ratio = max(ratios.values(), default=None)
    return vc.observation(
        "hoeffding.rate_matters",
        min_ratio != max_ratio if ratios else None,
        m=rows[0].m,
        least=min_ratio,
        most=max_ratio,
        closest=[phi for phi, ratio in ratios.items() if ratio == min_ratio],
        loosest=[phi for phi, ratio in ratios.items() if ratio == max_ratio],
    )


def _build_gap_claims(rows: list[TailRow]) -> list[vc.Claim]:
    """Classify each rate at the largest m by the factor that dominates its ratio."""
    zero_tail_rates = [row.phi for row in rows if not row.exact_tail]
    rows_by_factor: dict[str, list[TailRow]] = {"prefactor": [], "exponent": []}
    for row in rows:
        if row.prefactor and row.exponent_factor:
            factor = "prefactor" if row.prefactor >= row.exponent_factor else "exponent"
            rows_by_factor[factor].append(row)
    claims = [vc.observation("hoeffding.zero_tail", bool(zero_tail_rates), rates=zero_tail_rates)]
    for factor, factor_rows in rows_by_factor.items():
        claim = vc.observation(
            f"hoeffding.{factor}_dominates",
            bool(factor_rows) if len(zero_tail_rates) < len(rows) else None,
            m=rows[0].m,
            rows=vc.Table(("phi",), factor_rows),
        )
        claims.append(claim)
    return claims


def _build_bernstein_claims(rows: list[TailRow]) -> list[vc.Claim]:
    """List the rates for which Bernstein's bound is smaller, and larger, than Hoeffding's.

    Both bounds have the form 2 exp(−m · constant), so their order does not depend on m.
    """

    def build_claim(name: str, matching_rows: list[TailRow]) -> vc.Claim:
        # Neither bound is better if both exceed 1, or if the tail is zero.
        rates = [
            row.phi
            for row in matching_rows
            if row.exact_tail and min(row.bernstein, row.hoeffding) < 1
        ]
        holds = None if matching_rows and not rates else bool(rates)
        return vc.observation(f"hoeffding.bernstein_{name}", holds, rates=rates)

    return [
        build_claim("better", [row for row in rows if row.bernstein < row.hoeffding]),
        build_claim("worse", [row for row in rows if row.bernstein > row.hoeffding]),
    ]


def _build_counterexample_claims() -> list[vc.Claim]:
    """Show by fixed counterexamples that the exact tail is monotone in neither m nor variance."""
    m = 10
    gamma = TENTH
    tail = binomial_tail(m, HALF, gamma)
    next_tail = binomial_tail(m + 1, HALF, gamma)
    small_gamma = TENTH / 2
    skewed_tail = binomial_tail(m + 1, TENTH, small_gamma)
    fair_tail = binomial_tail(m + 1, HALF, small_gamma)
    return [
        vc.theorem(
            "hoeffding.not_monotone",
            tail < next_tail,
            phi=HALF,
            gamma=gamma,
            m=m,
            next_m=m + 1,
            tail=vc.rounded(tail),
            next_tail=vc.rounded(next_tail),
        ),
        vc.theorem(
            "hoeffding.variance_misleads",
            skewed_tail > fair_tail,
            m=m + 1,
            gamma=small_gamma,
            skewed_phi=TENTH,
            fair_phi=HALF,
            skewed_tail=vc.rounded(skewed_tail),
            fair_tail=vc.rounded(fair_tail),
        ),
    ]


def _build_slack_claim(size: TestSetSize, delta: Fraction) -> vc.Claim:
    """Test whether a fair coin's tail is at most `delta` at two thirds of the sufficient size."""
    reduced_size = 2 * size.m // 3
    should_check = size.gamma < HALF and 0 < reduced_size <= MAX_CHECKED_SIZE
    tail = binomial_tail(reduced_size, HALF, size.gamma) if should_check else None
    return vc.observation(
        "hoeffding.fewer_suffice",
        None if tail is None else tail <= delta,
        gamma=size.gamma,
        m=size.m,
        fewer=reduced_size,
        tail=None if tail is None else vc.rounded(tail),
    )


def _build_fair_coin_claim(size: TestSetSize, delta: Fraction) -> vc.Claim:
    """Find the first m where a fair coin's tail is at most `delta`, and from where it stays so."""
    first_size = stable_size = None
    # A fair coin cannot deviate by more than 1/2, so every size is sufficient for γ ≥ 1/2.
    if size.gamma < HALF and size.m <= MAX_SCANNED_SIZE:
        sufficient_sizes = fair_coin_sizes(size.gamma, delta, size.m)
        first_size = sufficient_sizes[0]
        stable_size = max(set(range(size.m)) - set(sufficient_sizes)) + 1
    return vc.observation(
        "hoeffding.fair_coin_sooner",
        None if first_size is None else first_size < size.m,
        gamma=size.gamma,
        m=size.m,
        first=first_size,
        settled=stable_size,
    )


LEGEND_COLUMNS = 3


def draw(values: Json, labels: dict[str, str]) -> Figure:
    """Plot Hoeffding's bound with the exact tails, and their ratio in a second panel."""
    rows = list(values["tails"].values())
    rate_groups = [(phi, list(group)) for phi, group in groupby(rows, lambda row: row["phi"])]
    log_ratios = [log10(row["ratio"]) for row in rows if row["ratio"]]
    legend_rows = math.ceil((len(rate_groups) + 1) / LEGEND_COLUMNS)
    # If every tail is zero, there are no ratios and `ratio_panels` is empty.
    figure, (tail_axes, *ratio_panels) = panels(2 if log_ratios else 1, 2.1, legend_rows)

    log_bounds = {row["m"]: log10(row["hoeffding"]) for row in rows}
    # Start at m = 0, where the bound is 2, so that its slope is visible with one sample size.
    bound_x = [0, *log_bounds]
    bound_y = [log10(2), *log_bounds.values()]
    tail_axes.plot(
        bound_x,
        bound_y,
        "x-",
        color=INK,
        linewidth=1,
        markevery=slice(1, None),
        label=labels["bound"],
    )
    for index, (phi, group) in enumerate(rate_groups):
        nonzero_rows = [row for row in group if row["ratio"]]
        rate_text = in_full(phi) if len(in_full(phi)) <= 8 else significant(phi, 6)
        tail_axes.plot(
            [row["m"] for row in nonzero_rows],
            [log10(row["exact_tail"]) for row in nonzero_rows],
            label=labels["exact" if nonzero_rows else "zero"].format(phi=rate_text),
            **series(index),
        )
        for ratio_axes in ratio_panels:
            ratio_axes.plot(
                [log10(row["m"]) for row in nonzero_rows],
                [log10(row["ratio"]) for row in nonzero_rows],
                **series(index),
            )

    log_tails = [log10(row["exact_tail"]) for row in rows if row["ratio"]]
    powers_of_ten(tail_axes.yaxis, [*log_tails, *bound_y, 0])
    tail_axes.set(title=labels["tails"], xlabel=labels["m"], xlim=(0, 1.04 * max(log_bounds)))
    tail_axes.locator_params(axis="x", integer=True, nbins=5)
    tail_axes.ticklabel_format(axis="x", style="plain")
    for ratio_axes in ratio_panels:
        powers_of_ten(ratio_axes.xaxis, [log10(m) for m in log_bounds])
        powers_of_ten(ratio_axes.yaxis, [0, *log_ratios])
        ratio_axes.set(title=labels["ratio"], xlabel=labels["m"])
    legend_below(figure, LEGEND_COLUMNS)
    return figure
