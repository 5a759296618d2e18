"""The three VC bounds, their side conditions, and the sample sizes that they imply.

A `bound` parameter is a key of `BOUNDS`. Π is the growth function and m is the sample size.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import MAX_EMAX, Context, Decimal, localcontext
from fractions import Fraction

from vcreport.errors import InputError
from vcreport.results.exact import Real, parse_rational
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.ranges import validate_integer, validate_real

MAX_DIMENSION = 100_000

# A non-decreasing Π. A Decimal result must be correct to the precision of the current context.
GrowthFunction = Callable[[int], int | Decimal]


@dataclass(frozen=True)
class Bound:
    """The parameters of the bound factor · Π(2m) · exp(−m ε^power / divisor).

    The bound is valid under the side condition m ε^power ≥ least.
    """

    factor: int
    power: int
    divisor: int
    least: int

    def compute_decay_rate(self, epsilon: Fraction) -> Fraction:
        """Return ε^power / divisor, the coefficient of −m in the exponent."""
        return epsilon**self.power / self.divisor

    def accuracy(self, m: int, growth: int, delta: Fraction) -> float:
        """Return the ε at which the bound equals `delta` for sample size `m`.

        `growth` is Π(2m). The side condition is not checked.
        """
        logarithm = math.log(self.factor * growth) - math.log(delta)
        return math.pow(self.divisor * logarithm / m, 1 / self.power)


# The bounds on the largest deviation, on ERM's excess risk, and on the risk of a consistent fit.
BOUNDS = {
    "uniform": Bound(factor=4, power=2, divisor=8, least=2),
    "erm": Bound(factor=4, power=2, divisor=32, least=8),
    "realizable": Bound(factor=2, power=1, divisor=4, least=8),
}


def log_bound(bound: str, m: int, epsilon: Real, growth: int) -> float:
    """Return the natural logarithm of `bound` for sample size `m` and accuracy `epsilon`.

    `growth` is Π(2m). The bound is not clipped to 1, and its side condition is not checked.
    """
    parameters = BOUNDS[bound]
    exponent = m * parameters.compute_decay_rate(parse_rational(epsilon))
    return math.log(parameters.factor * growth) - float(exponent)


def condition_holds(bound: str, m: int, epsilon: Real) -> bool:
    """Return whether `m` and `epsilon` meet the side condition of `bound`, in exact arithmetic.

    The conditions are mε² ≥ 2 ("uniform"), mε² ≥ 8 ("erm") and mε ≥ 8 ("realizable").
    """
    return m * parse_rational(epsilon) ** BOUNDS[bound].power >= BOUNDS[bound].least


def condition_start(bound: str, epsilon: Fraction) -> int:
    """Return the smallest sample size that meets the side condition of `bound` at `epsilon`."""
    return math.ceil(BOUNDS[bound].least / epsilon ** BOUNDS[bound].power)


def sample_size(bound: str, d: int, epsilon: Real, delta: Real) -> int:
    """Return the smallest m that meets the side condition and makes `bound` at most `delta`.

    `bound` is "uniform" (deviation), "erm" (excess risk) or "realizable" (risk). The growth
    function is Sauer's bound B(2m, d) for VC dimension `d`. Raise InputError unless `d` is an
    integer from 0 to MAX_DIMENSION, and `epsilon` and `delta` are strictly between 0 and 1.
    """
    if not isinstance(bound, str) or bound not in BOUNDS:
        raise InputError(f"bound must be one of {', '.join(BOUNDS)}, not {bound!r}")
    d = validate_integer("d", d, 0, MAX_DIMENSION)
    return least_sample_size(
        bound,
        lambda n: _approximate_sauer_bound(n, d),
        _validate_open_probability("epsilon", epsilon),
        _validate_open_probability("delta", delta),
    )


def srm_penalty(m: int, d: int, j: int, delta: Fraction) -> float:
    """Return the penalty of class `j`, of VC dimension `d`, in structural risk minimization.

    It is the accuracy of the "uniform" bound for sample size `m` when class `j`, counted from 0, is
    allocated the fraction 1/((j + 1)(j + 2)) of `delta`.
    """
    return BOUNDS["uniform"].accuracy(m, sauer_bound(2 * m, d), delta / ((j + 1) * (j + 2)))


def linear_sample_size(d: int, epsilon: Fraction, delta: Fraction) -> int:
    """Return ⌈(8/ε)(d ln(16/ε) + ln(2/δ))⌉, a sufficient sample size in the realizable case."""
    return math.ceil(8 / epsilon * (d * math.log(16 / epsilon) + math.log(2 / delta)))


def too_few_examples(d: int, epsilon: Fraction) -> Fraction:
    """Return (d − 1)/(32ε), a sample size that is insufficient for every learner.

    The lower bound requires VC dimension d ≥ 2, ε ≤ 1/8 and δ < 2/7. These are not checked.
    """
    return (d - 1) / (32 * epsilon)


def least_sample_size(
    bound: str, growth: GrowthFunction, epsilon: Fraction, delta: Fraction
) -> int:
    """Return the smallest m that meets the side condition and makes `bound` at most `delta`.

    Unlike `sample_size`, this takes any non-decreasing function `growth` for Π, and does not
    validate its arguments.
    """
    return max(search_steps(bound, growth, epsilon, delta))


def search_steps(
    bound: str, growth: GrowthFunction, epsilon: Fraction, delta: Fraction
) -> Iterator[int]:
    """Yield the increasing sample sizes that `least_sample_size` tries.

    The first is `condition_start`, and the last is the smallest sufficient size. The bound is at
    most δ if and only if m ≥ g(m) = ln(factor · Π(2m) / δ) / rate. Since g is non-decreasing, no
    size from m up to g(m) is sufficient, so jumping to g(m) skips no solution. Unlike bisection,
    this does not require the bound to be monotone.
    """
    m = 0
    required_size = condition_start(bound, epsilon)
    while required_size > m:
        m = required_size
        yield m
        required_size = _compute_required_size(BOUNDS[bound], growth, m, epsilon, delta)


def _compute_required_size(
    parameters: Bound, growth: GrowthFunction, m: int, epsilon: Fraction, delta: Fraction
) -> int:
    """Return ⌈g(m)⌉ (see `search_steps`), doubling the precision until the ceiling is certain.

    The loop terminates because e to a rational power is irrational.
    """
    scale = parameters.factor / delta
    decay_rate = parameters.compute_decay_rate(epsilon)
    precision = 30 + len(str(m))
    while True:
        with localcontext(Context(prec=precision, Emax=MAX_EMAX)):
            logarithm = (Decimal(growth(2 * m)) * scale.numerator / scale.denominator).ln()
            size = logarithm * decay_rate.denominator / decay_rate.numerator
            # Ten guard digits cover the rounding error of a sum of MAX_DIMENSION terms.
            if abs(size - round(size)) > size.scaleb(10 - precision):
                return math.ceil(size)
        precision *= 2


def _approximate_sauer_bound(n: int, d: int) -> Decimal:
    """Return B(n, d) to the current decimal precision, since the exact integer costs O(d²) time."""
    total = term = Decimal(1)
    for j in range(min(n, d)):
        term = term * (n - j) / (j + 1)
        total += term
    return total


def _validate_open_probability(name: str, value: Real) -> Fraction:
    """Return `value` as a Fraction. Raise InputError unless it is strictly between 0 and 1."""
    probability = validate_real(name, value, 1)
    if probability in (0, 1):
        raise InputError(f"{name} must be above 0 and below 1, not {value}")
    return probability
