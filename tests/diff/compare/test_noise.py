"""Test the z-test that classifies a changed estimate as Monte Carlo noise."""

import numpy as np
import pytest
from scipy import stats

from vcreport.diff.compare.noise import is_within_noise
from vcreport.results.storing import plain
from vcreport.theory import intervals


def create_estimate(value, half_width):
    narrow_interval = {"low": value - half_width / 2, "high": value + half_width / 2}
    return {
        "estimate": value,
        "wide_low": value - half_width,
        "wide_high": value + half_width,
        "trials": 9,
    } | narrow_interval


@pytest.mark.parametrize("comparison_count", [1, 200, 10_000])
def test_noise_threshold_uses_bonferroni_correction(comparison_count):
    half_width = stats.norm.isf(0.0005)
    limit = max(stats.norm.isf(0.005 / comparison_count) * 2**0.5, half_width)
    assert is_within_noise(
        create_estimate(0, half_width), create_estimate(limit * 0.999, half_width), comparison_count
    )
    assert not is_within_noise(
        create_estimate(limit * 1.001, half_width), create_estimate(0, half_width), comparison_count
    )


def test_rare_events_raise_few_false_alarms():
    counts = np.random.default_rng(1).binomial(2000, 0.002, (300, 20, 2))
    proportions = {
        count: plain(intervals.proportion(int(count), 2000)) for count in np.unique(counts)
    }
    false_alarm_count = 0
    for pairs in counts:
        false_alarm_count += any(
            not is_within_noise(proportions[old], proportions[new], 20) for old, new in pairs
        )
    assert false_alarm_count < 15
    assert not is_within_noise(proportions[0], plain(intervals.proportion(30, 2000)), 20)


def test_changed_interval_with_same_estimate_is_not_consistent(values_diff):
    for estimate, is_consistent in ((1, False), (1.01, True)):
        changes = values_diff({"x": create_estimate(1, 0.1)}, {"x": create_estimate(estimate, 0.2)})
        assert [value.consistent for value in changes.simulated] == [is_consistent]
        assert changes.exclude_noise().differs
