"""The failure probability of the tightest fit to a threshold or an interval.

`endpoint_count` is 1 for a threshold and 2 for an interval. Points are uniform on [0, 1], there is
no noise, and the target is longer than ε.
"""

import math
from bisect import bisect_left
from decimal import Context, Decimal, localcontext
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

# The left endpoint of the simulated target. An interval target ends at 1 − TARGET_START.
TARGET_START = 0.25
_BATCH_POINTS = 2**18


def failure_probability(endpoint_count: int, m: int, epsilon: Fraction) -> Decimal:
    """Return the probability, to 60 digits, that the fit to `m` examples has risk above `epsilon`.

    It equals P(Bin(m, ε) < endpoint_count).
    """
    with localcontext(Context(prec=60)):
        p = Decimal(epsilon.numerator) / epsilon.denominator
        return sum(
            (math.comb(m, j) * p**j * (1 - p) ** (m - j) for j in range(endpoint_count)), Decimal(0)
        )


def true_sample_size(endpoint_count: int, epsilon: Fraction, delta: Fraction) -> int:
    """Return the smallest m at which `failure_probability` is at most `delta`."""
    # By the union bound, this size hits each of `endpoint_count` segments of total length ε.
    sufficient_size = math.ceil(endpoint_count / epsilon * math.log(endpoint_count / delta))
    sizes = range(sufficient_size + 1)
    return bisect_left(
        sizes, True, key=lambda m: failure_probability(endpoint_count, m, epsilon) <= delta
    )


def simulate_risks(
    endpoint_count: int, m: int, trials: int, stream: np.random.Generator
) -> NDArray[np.float64]:
    """Return the fit's true risk in each of `trials` samples of size `m`, drawn from `stream`.

    The risk is the length of the target that the fit does not cover.
    """
    target_end = 1 if endpoint_count == 1 else 1 - TARGET_START
    batch_size = max(1, _BATCH_POINTS // m)
    risks = []
    for first_trial in range(0, trials, batch_size):
        x = stream.random((min(batch_size, trials - first_trial), m))
        is_one = (x >= TARGET_START) & (x <= target_end)
        left = x.min(axis=1, where=is_one, initial=target_end)
        right = (
            target_end if endpoint_count == 1 else x.max(axis=1, where=is_one, initial=TARGET_START)
        )
        risks.append(target_end - TARGET_START - np.maximum(right - left, 0))
    return np.concatenate(risks)
