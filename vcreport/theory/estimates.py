"""Estimates of a probability, a mean and a quantile from any sample that a demo draws."""

import math
from collections.abc import Iterable
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcreport.errors import InputError
from vcreport.results.exact import Real, parse_rational
from vcreport.results.model import Estimate
from vcreport.theory import intervals
from vcreport.theory.ranges import validate_integer


def share(events: Iterable[Any] | int, trials: int | None = None) -> Estimate:
    """Estimate the probability of an event, with Clopper and Pearson's exact interval.

    `events` has one boolean for each trial or, if `trials` is passed, is the number of trials in
    which the event occurred. Raise InputError for an empty sample or any other value.
    """
    if trials is not None:
        trials = validate_integer("vc.share: trials", trials, 1, 2**53)
        event_count = validate_integer("vc.share: the count", events, 0, trials)
        return intervals.proportion(event_count, trials)
    sample = _to_sample_array("vc.share", events)
    if not np.isin(sample, (0, 1)).all():
        raise InputError("vc.share needs true or false for each trial; for numbers, use vc.mean")
    return intervals.proportion(int(sample.sum()), len(sample))


def mean(values: Iterable[Any]) -> Estimate:
    """Estimate the mean of `values`, with Student's interval widened on the side of the skew.

    If every value is 0 or 1, return `share(values)`. Otherwise, raise InputError unless there are
    at least two values and all are finite.
    """
    sample = _to_sample_array("vc.mean", values)
    if np.isin(sample, (0, 1)).all():
        return share(sample)
    n = len(sample)
    sample_mean = float(sample.mean())
    if n < 2:
        raise InputError("vc.mean needs at least two values to estimate the standard error")
    standard_deviation = float(sample.std(ddof=1))
    skewness: float = 0
    if standard_deviation:
        skewness = float((((sample - sample_mean) / standard_deviation) ** 3).mean())

    def compute_interval(tail_probability: float) -> tuple[float, float]:
        t = _compute_student_quantile(1 - tail_probability, n - 1)
        # The first term of the studentized mean's Cornish-Fisher expansion, as in Johnson's t.
        shift = skewness * (2 * t**2 + 1) / (6 * math.sqrt(n))
        standard_error = standard_deviation / math.sqrt(n)
        low = sample_mean - (t - min(shift, 0)) * standard_error
        high = sample_mean + (t + max(shift, 0)) * standard_error
        return low, high

    return intervals.create_estimate(sample_mean, compute_interval, n)


def quantile(
    values: Iterable[Any], level: Real, *, within: tuple[float, float] | None = None
) -> Estimate:
    """Estimate the quantile of `values` at `level` by the order statistic of rank ⌈level · trials⌉.

    The interval's endpoints are two other order statistics. If there are too few trials for one, it
    comes from `within`, the (minimum, maximum) of all possible values. Without `within`, the 95%
    interval must lie inside the sample, and the 99.9% interval is clipped to the sample's range.

    Raise InputError if `level` is not strictly between 0 and 1, if a value is outside `within`, or
    if there are too few trials and no `within`.
    """
    sample = _to_sample_array("vc.quantile", values)
    exact_level = parse_rational(level)
    if not 0 < exact_level < 1:
        raise InputError(f"vc.quantile: the level is {level}, but must be above 0 and below 1")
    min_trials = intervals.trials_needed(min(exact_level, 1 - exact_level))
    if within is None and len(sample) < min_trials:
        raise InputError(
            f"vc.quantile: {len(sample)} trials cannot bound the quantile at level {level}; "
            f"use at least {min_trials}, or pass the range of possible values as within=(min, max)"
        )
    min_value, max_value = within or (sample.min(), sample.max())
    if sample.min() < min_value or sample.max() > max_value:
        raise InputError(f"vc.quantile: some values are not within {within}")
    return intervals.quantile(sample, exact_level, max_value, min_value)


def _to_sample_array(function_name: str, values: Any) -> NDArray[np.float64]:
    """Convert `values` to a non-empty, finite 1-D array. Errors name `function_name`."""
    if isinstance(values, Iterable) and not hasattr(values, "__array__"):
        values = list(values)
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or not len(sample):
        raise InputError(
            f"{function_name} needs a list of values, one for each trial, not {sample.shape=}"
        )
    if not np.isfinite(sample).all():
        raise InputError(
            f"{function_name} received NaN or infinity; exclude those trials, or fix their values"
        )
    return sample


@cache
def _compute_student_quantile(level: float, dof: int) -> float:
    """Return the quantile at `level` ≥ 1/2 of Student's t with `dof` degrees of freedom."""
    if dof > 200:
        z = NormalDist().inv_cdf(level)
        return z + (z**3 + z) / (4 * dof) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * dof**2)
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        if _compute_central_probability(angle, dof) < 2 * level - 1:
            low = angle
        else:
            high = angle
    return math.sqrt(dof) * math.tan(low)


def _compute_central_probability(angle: float, dof: int) -> float:
    """Return P(|T| ≤ √dof · tan(angle)), by a recurrence in steps of two degrees of freedom."""
    sine, cosine = math.sin(angle), math.cos(angle)
    if dof % 2:
        start, total, term = 1, 2 * angle / math.pi, 2 * sine * cosine / math.pi
    else:
        start, total, term = 0, 0, sine
    for k in range(start, dof, 2):
        total += term
        term *= (k + 1) / (k + 2) * cosine**2
    return total
