"""The exact two-sided binomial tail, and three bounds on it."""

import math
import numbers
from dataclasses import dataclass
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from typing import cast

from vcreport.results.exact import MAX_DIGITS, Real
from vcreport.theory.ranges import (
    MAX_SAMPLE_SIZE,
    MAX_TAIL_DIGITS,
    check_work,
    tail_digits,
    validate_integer,
    validate_real,
)

# Decimal multiplies and divides large integers in nearly linear time, which `int` does not.
_INTEGER_CONTEXT = Context(prec=MAX_PREC, Emax=MAX_EMAX)
# Enough precision for a sample size or a divergence when γ has MAX_DIGITS digits.
_REAL_CONTEXT = Context(prec=2 * MAX_DIGITS + 40, Emin=MIN_EMIN, Emax=MAX_EMAX)


def binomial_tail(m: int, phi: Real, gamma: Real) -> Fraction:
    """Return P(|K/m − φ| > γ) for K ~ Bin(m, φ), exactly.

    A float is read as its decimal literal, so 0.1 is one tenth. Raise InputError unless `m` is an
    integer from 1 to MAX_SAMPLE_SIZE, `phi` is in [0, 1] and `gamma` is at least 0, or if the
    result would have more than MAX_TAIL_DIGITS digits.
    """
    m = validate_integer("m", m, 1, MAX_SAMPLE_SIZE)
    phi = validate_real("phi", phi, 1)
    gamma = validate_real("gamma", gamma)
    check_work("m times the digits of phi", tail_digits(m, phi), MAX_TAIL_DIGITS)
    # The lower tail is K < lower_count, and the upper tail is m − K < upper_count.
    lower_count = math.ceil(m * (phi - gamma))
    upper_count = math.ceil(m * (1 - phi - gamma))
    if phi in (0, 1) or max(lower_count, upper_count) <= 0:
        return Fraction(0)
    if lower_count + upper_count > m:
        return Fraction(1)
    a, b = phi.as_integer_ratio()
    with localcontext(_INTEGER_CONTEXT):
        lower_weight = _sum_lower_tail(m, lower_count, a, b - a)
        upper_weight = _sum_lower_tail(m, upper_count, b - a, a)
        numerator = lower_weight + upper_weight
    return _divide_by_power(_parse_long_integer(str(numerator)), b, m)


def fair_coin_sizes(gamma: Fraction, delta: Fraction, max_size: int) -> list[int]:
    """Return every m from 1 to `max_size` at which a fair coin has P(|K/m − 1/2| > γ) ≤ δ.

    The comparison is exact. The tail is not monotone in m, so the list can have gaps.
    """
    sizes = []
    # Invariant: `outcome_count` is the lower tail Σ_{j < k} C(m, j), and `binomial` is C(m, k).
    outcome_count, k, binomial = 0, 0, 1
    for m in range(1, max_size + 1):
        outcome_count = 2 * outcome_count - binomial * k // (m - k)
        binomial = binomial * m // (m - k)
        if k < m * (Fraction(1, 2) - gamma):
            outcome_count += binomial
            binomial = binomial * (m - k) // (k + 1)
            k += 1
        if 2 * outcome_count * delta.denominator <= delta.numerator << m:
            sizes.append(m)
    return sizes


def hoeffding_bound(m: int, gamma: Fraction) -> Decimal:
    """Return Hoeffding's bound 2 exp(−2γ²m) on `binomial_tail`, not clipped to 1."""
    with localcontext(_REAL_CONTEXT):
        return 2 * _to_decimal(-2 * gamma**2 * m).exp()


def bernstein_bound(m: int, phi: Fraction, gamma: Fraction) -> Decimal:
    """Return Bernstein's bound 2 exp(−mγ² / (2φ(1−φ) + 2γ/3)) on `binomial_tail`, for γ > 0."""
    with localcontext(_REAL_CONTEXT):
        return 2 * _to_decimal(-m * gamma**2 / (2 * phi * (1 - phi) + 2 * gamma / 3)).exp()


def chernoff_bound(m: int, phi: Fraction, gamma: Fraction) -> Decimal:
    """Return Chernoff's bound 2 exp(−m KL(φ±γ ‖ φ)) on `binomial_tail`.

    It uses the likelier side, whose divergence is the tail's true exponent. A side with φ±γ outside
    (0, 1) has probability 0. If both sides do, the bound is 0.
    """
    with localcontext(_REAL_CONTEXT):
        divergences = []
        for rate in (phi - gamma, phi + gamma):
            if 0 < rate < 1 and 0 < phi < 1:
                one_term = _to_decimal(rate) * _to_decimal(rate / phi).ln()
                zero_term = _to_decimal(1 - rate) * _to_decimal((1 - rate) / (1 - phi)).ln()
                divergences.append(one_term + zero_term)
        return 2 * (-m * min(divergences)).exp() if divergences else Decimal(0)


def hoeffding_sample_size(gamma: Fraction, delta: Fraction) -> int:
    """Return ⌈ln(2/δ) / (2γ²)⌉, the smallest m at which `hoeffding_bound` is at most `delta`."""
    with localcontext(_REAL_CONTEXT):
        return math.ceil(_to_decimal(2 / delta).ln() / _to_decimal(2 * gamma**2))


def union_tolerance(m: int, k: int, delta: Fraction) -> float:
    """Return γ = √(ln(2k/δ) / (2m)), the tolerance of the union bound over `k` hypotheses.

    With probability at least 1 − δ, none of them deviates by more than γ on `m` examples.
    """
    return math.sqrt(math.log(2 * k / delta) / (2 * m))


def _to_decimal(number: Fraction) -> Decimal:
    return Decimal(number.numerator) / number.denominator


def _sum_lower_tail(m: int, count: int, a: int, q: int) -> Decimal:
    """Return Σ_{j < count} C(m, j) aʲ qᵐ⁻ʲ, by binary splitting of successive term ratios."""

    def sum_range(start: int, stop: int) -> tuple[Decimal, Decimal, Decimal]:
        """Return (numerator, denominator, total) for the terms from `start` to `stop`.

        Relative to term `start`, term `stop` is numerator / denominator, and the sum of the terms
        before it is total / denominator.
        """
        if stop - start <= 16:
            numerator, denominator, total = 1, 1, 0
            for j in range(start, stop):
                step = (j + 1) * q
                total = (total + numerator) * step
                numerator = numerator * (m - j) * a
                denominator *= step
            return Decimal(numerator), Decimal(denominator), Decimal(total)
        middle = (start + stop) // 2
        left_numerator, left_denominator, left_total = sum_range(start, middle)
        right_numerator, right_denominator, right_total = sum_range(middle, stop)
        return (
            left_numerator * right_numerator,
            left_denominator * right_denominator,
            left_total * right_denominator + left_numerator * right_total,
        )

    if count <= 0:
        return Decimal(0)
    _, denominator, total = sum_range(0, count)
    return Decimal(q) ** m * total // denominator


def _parse_long_integer(digits: str) -> int:
    """Return int(digits) by divide and conquer, since `int` is quadratic and rejects long input."""
    if len(digits) <= 600:
        return int(digits)
    half = len(digits) // 2
    high_part = _parse_long_integer(digits[:-half])
    low_part = _parse_long_integer(digits[-half:])
    return (high_part * cast(int, 5**half) << half) + low_part


@numbers.Rational.register
@dataclass
class _LowestTerms:
    """A reduced fraction. Fraction copies a Rational, but computes a slow gcd of two integers."""

    numerator: int
    denominator: int


def _divide_by_power(numerator: int, b: int, m: int) -> Fraction:
    """Return numerator / bᵐ in lowest terms.

    Their gcd usually divides a small power of `b`, so the exponent is doubled until it is stable.
    """
    exponent, common_factor = 1, 1
    while (next_factor := math.gcd(numerator, b**exponent)) > common_factor:
        exponent = min(2 * exponent, m)
        common_factor = next_factor
    reduced = _LowestTerms(numerator // common_factor, b**m // common_factor)
    return Fraction(cast(Fraction, reduced))
