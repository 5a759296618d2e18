"""Confidence intervals for simulated values.

Each `Estimate` has a 95% and a 99.9% interval. These functions do not validate their arguments;
those in `vcreport.theory.estimates` do.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from vcreport.results.model import Estimate

# The one-sided tail probabilities of the 95% and the 99.9% interval.
_TAIL_PROBABILITY = 0.025
_WIDE_TAIL_PROBABILITY = 0.0005


def proportion(count: int, trials: int) -> Estimate:
    """Estimate the probability of an event that occurred in `count` of `trials` trials.

    The intervals are Clopper and Pearson's exact ones.
    """

    def compute_interval(tail_probability: float) -> tuple[float, float]:
        low = _compute_lower_limit(count, trials, tail_probability)
        high = 1 - _compute_lower_limit(trials - count, trials, tail_probability)
        return low, high

    return create_estimate(count / trials, compute_interval, trials)


def quantile(
    values: NDArray[np.float64], level: Fraction, max_value: float, min_value: float = 0
) -> Estimate:
    """Estimate the quantile of `values` at `level` by the order statistic of rank ⌈level · trials⌉.

    The endpoints are two other order statistics, so the intervals are valid for any distribution,
    including a discrete one. With too few trials an endpoint is `min_value` or `max_value`, the
    limits of all possible values.
    """
    trials = len(values)
    order_statistics = np.concatenate([[min_value], np.sort(values), [max_value]])

    def compute_interval(tail_probability: float) -> tuple[float, float]:
        low_rank = _find_lower_rank(trials, level, tail_probability)
        high_rank = trials + 1 - _find_lower_rank(trials, 1 - level, tail_probability)
        return order_statistics[low_rank], order_statistics[high_rank]

    return create_estimate(order_statistics[math.ceil(level * trials)], compute_interval, trials)


def mean(values: NDArray[np.float64], unseen_value: float) -> Estimate:
    """Estimate the mean of non-negative `values`, with a gamma interval that allows for skew.

    As in Fay and Feuer's interval for weighted counts, the upper endpoint assumes one more trial
    with the large value `unseen_value`, and the lower endpoint one more with 0. So an event too
    rare to have occurred still widens the interval, by about as much as in Clopper and Pearson's.
    """
    trials = len(values)

    def compute_endpoint(extra_value: float, level: float) -> float:
        extended_values = np.append(values, extra_value)
        extended_mean = float(extended_values.mean())
        if extended_mean == 0:
            return 0
        # Wilson and Hilferty's cube root turns a gamma quantile into a normal one.
        cube_root_variance = float((extended_values / extended_mean).var()) / (trials + 2) / 9
        z = NormalDist().inv_cdf(level)
        cube_root = max(0, 1 - cube_root_variance + z * math.sqrt(cube_root_variance))
        return extended_mean * cube_root**3

    def compute_interval(tail_probability: float) -> tuple[float, float]:
        low = compute_endpoint(0, tail_probability)
        high = compute_endpoint(unseen_value, 1 - tail_probability)
        return low, high

    return create_estimate(values.mean(), compute_interval, trials)


def trials_needed(tail: Fraction) -> int:
    """Return the minimum number of trials that bounds the quantile at level 1 − `tail` from above.

    With that many, the upper endpoint of the 95% interval is an observed value.
    """
    return math.ceil(math.log(_TAIL_PROBABILITY) / math.log1p(-float(tail)))


def transformed(function: Callable[[float], float], value: Estimate) -> Estimate:
    """Apply a monotone `function`, increasing or decreasing, to `value` and to its intervals."""
    low, high = sorted(map(function, (value.low, value.high)))
    wide_low, wide_high = sorted(map(function, (value.wide_low, value.wide_high)))
    return Estimate(function(value.estimate), low, high, wide_low, wide_high, value.trials)


def ratio(numerator: Estimate, denominator: Estimate) -> Estimate | None:
    """Divide two non-negative estimates. Each endpoint is the quotient of opposite endpoints.

    Return None if the 99.9% interval of `denominator` reaches zero.
    """
    if denominator.wide_low <= 0:
        return None
    return Estimate(
        numerator.estimate / denominator.estimate,
        numerator.low / denominator.high,
        numerator.high / denominator.low,
        numerator.wide_low / denominator.wide_high,
        numerator.wide_high / denominator.wide_low,
        numerator.trials,
    )


def at_most(value: Estimate, limit: float | Fraction) -> bool | None:
    """Return whether the true value is at most `limit`, or None if the 95% interval spans it."""
    if value.high <= limit:
        return True
    if value.low > limit:
        return False
    return None


def create_estimate(
    value: float, compute_interval: Callable[[float], tuple[float, float]], trials: int
) -> Estimate:
    """Create an Estimate of `value`, with both intervals extended to contain it.

    `compute_interval` maps a one-sided tail probability to (low, high).
    """
    low, high = compute_interval(_TAIL_PROBABILITY)
    wide_low, wide_high = compute_interval(_WIDE_TAIL_PROBABILITY)
    return Estimate(
        estimate=float(value),
        low=float(min(low, value)),
        high=float(max(high, value)),
        wide_low=float(min(wide_low, value)),
        wide_high=float(max(wide_high, value)),
        trials=trials,
    )


def _compute_log_upper_tail(count: int, n: int, p: float) -> tuple[float, float]:
    """Return ln P(K ≥ count) for K ~ Bin(n, p) and count ≥ np, and its derivative in ln p."""
    total = term = 1.0
    for j in range(count, n):
        term *= (n - j) / (j + 1) * p / (1 - p)
        total += term
        if term < 1e-16:
            break
    log_binomial = math.lgamma(n + 1) - math.lgamma(count + 1) - math.lgamma(n - count + 1)
    log_first_term = log_binomial + count * math.log(p) + (n - count) * math.log1p(-p)
    return log_first_term + math.log(total), count / total


@lru_cache(maxsize=1024)
def _compute_lower_limit(count: int, n: int, tail_probability: float) -> float:
    """Return the p at which P(K ≥ count) = `tail_probability` for K ~ Bin(n, p).

    The log tail is concave in ln p, so Newton's method converges.
    """
    if count == 0:
        return 0
    p = count / (n + 1)
    for _ in range(10):
        log_tail, slope = _compute_log_upper_tail(count, n, p)
        p *= math.exp((math.log(tail_probability) - log_tail) / slope)
    return p


@lru_cache(maxsize=1024)
def _find_lower_rank(n: int, level: Fraction, tail_probability: float) -> int:
    """Return the largest rank r with P(Bin(n, level) < r) ≤ `tail_probability`."""
    # A level that rounds to 0 or 1 gives the same rank as the nearest double in (0, 1).
    p = min(max(float(1 - level), 2**-53), 1 - 2**-53)

    def is_too_high(rank: int) -> bool:
        log_tail, _ = _compute_log_upper_tail(n - rank + 1, n, p)
        return log_tail > math.log(tail_probability)

    ranks = range(1, math.floor(n * level) + 2)
    return bisect_left(ranks, True, key=is_too_high)
