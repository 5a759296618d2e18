"""Test the confidence intervals against scipy and against their nominal coverage."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from vcreport.results.model import Estimate
from vcreport.theory import intervals


def get_intervals(estimate):
    """Return (confidence, low, high) for the 95% and the 99.9% interval."""
    return [(0.95, estimate.low, estimate.high), (0.999, estimate.wide_low, estimate.wide_high)]


@pytest.mark.parametrize("trials", [1, 2, 20, 2000, 10**6])
def test_proportions_match_scipy(trials):
    for count in {0, 1, trials // 20, trials // 2, trials - 1, trials}:
        for confidence, *endpoints in get_intervals(intervals.proportion(count, trials)):
            expected = stats.binomtest(count, trials).proportion_ci(confidence)
            assert endpoints == pytest.approx(list(expected), rel=1e-6, abs=1e-11)


@pytest.mark.parametrize("trials", [1, 20, 137, 2000])
@pytest.mark.parametrize("level", ["0.1", "0.5", "0.95", "0.999"])
def test_quantiles_match_scipy(trials, level):
    values = np.random.default_rng(0).random(trials)
    estimate = intervals.quantile(values, Fraction(level), 1)
    assert estimate.estimate == np.quantile(values, float(level), method="inverted_cdf")
    for confidence, low, high in get_intervals(estimate):
        expected = stats.quantile_test(values, p=float(level)).confidence_interval(confidence)
        assert low == np.nan_to_num(expected.low, nan=0)
        assert high == np.nan_to_num(expected.high, nan=1)


def test_quantile_level_that_rounds_to_zero_or_one_uses_range_limit():
    values, tiny_level = np.array([0.2, 0.4]), Fraction(1, 10**50)
    assert intervals.quantile(values, 1 - tiny_level, 1) == Estimate(0.4, 0.4, 1, 0.4, 1, 2)
    assert intervals.quantile(values, tiny_level, 1) == Estimate(0.2, 0, 0.2, 0, 0.2, 2)


@pytest.mark.parametrize("rate", [0.0003, 0.002, 0.01, 0.3])
def test_mean_of_rare_event_has_nominal_coverage(rate):
    trials, distribution = 2000, stats.binom(2000, rate)
    miss_probabilities = np.zeros(2)
    for count in range(int(distribution.ppf(1e-9)), int(distribution.isf(1e-9))):
        estimate = intervals.mean(0.32 * (np.arange(trials) < count), 0.32)
        miss_probabilities += [
            distribution.pmf(count) * (not low <= 0.32 * rate <= high)
            for _, low, high in get_intervals(estimate)
        ]
    assert (miss_probabilities <= [0.05, 0.001]).all()


def test_mean_of_few_skewed_values_has_nominal_coverage():
    draws = np.random.default_rng(0).exponential(size=(2000, 20))
    estimates = [intervals.mean(values, values.max() + 0.7) for values in draws]
    assert sum(not value.low <= 1 <= value.high for value in estimates) <= 100
    assert sum(not value.wide_low <= 1 <= value.wide_high for value in estimates) <= 6


def test_mean_of_many_values_has_normal_interval():
    values = np.random.default_rng(0).random(10_000)
    estimate = intervals.mean(values, 1)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.02)


def test_mean_of_zeros_has_zero_width_only_if_unseen_value_is_zero():
    assert intervals.mean(np.zeros(2000), 0.32).wide_high > 0.001
    assert intervals.mean(np.zeros(2000), 0) == Estimate(0, 0, 0, 0, 0, 2000)


def test_transformed_ratio_and_at_most_use_interval_endpoints():
    value = Estimate(4, 2, 5, 1, 8, 10)
    assert intervals.transformed(lambda x: 40 / x, value) == Estimate(10, 8, 20, 5, 40, 10)
    assert intervals.ratio(value, value) == Estimate(1, 0.4, 2.5, 0.125, 8, 10)
    assert intervals.ratio(value, Estimate(4, 2, 5, 0, 8, 10)) is None
    assert [intervals.at_most(value, limit) for limit in (1, 2, 5)] == [False, None, True]


@pytest.mark.parametrize("tail", [Fraction(1, 40), Fraction(9, 20), Fraction(1, 1000)])
def test_quantile_upper_endpoint_is_observed_from_trials_needed(tail):
    min_trials = intervals.trials_needed(tail)
    upper_endpoints = [
        intervals.quantile(np.zeros(n), 1 - tail, 1).high for n in (min_trials - 1, min_trials)
    ]
    assert upper_endpoints == [1, 0]
