"""Test `share`, `mean` and `quantile` against scipy and against their nominal coverage."""

import numpy as np
import pytest
from scipy import stats

import vcreport as vc


@pytest.mark.parametrize("n", [2, 3, 4, 9, 50, 201, 202, 5000])
def test_mean_of_symmetric_sample_has_student_interval(n):
    sample = np.linspace(-7, 2, n)
    estimate = vc.mean(sample)
    t_test = stats.ttest_1samp(sample, 0)
    assert (estimate.low, estimate.high) == pytest.approx(
        t_test.confidence_interval(0.95), rel=1e-5
    )
    assert (estimate.wide_low, estimate.wide_high) == pytest.approx(
        t_test.confidence_interval(0.999), rel=1e-5
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_mean_of_skewed_sample_has_nominal_coverage(sign):
    means = map(vc.mean, sign * np.random.default_rng(1).exponential(size=(2000, 30)))
    assert np.mean([estimate.low <= sign <= estimate.high for estimate in means]) >= 0.945


def test_share_is_equal_for_all_input_forms():
    events = [True] * 3 + [False] * 17
    estimate = vc.share(iter(events))
    assert estimate == vc.share(3, 20) == vc.mean(np.array(events)) == vc.share(np.int64(3), 20)
    assert (estimate.low, estimate.high) == pytest.approx(stats.binomtest(3, 20).proportion_ci())


def test_quantile_of_negative_values_matches_scipy():
    sample = np.random.default_rng(2).normal(-5, size=1000)
    estimate = vc.quantile(sample, 0.9)
    expected = stats.quantile_test(sample, p=0.9)
    assert estimate.estimate == np.quantile(sample, 0.9, method="inverted_cdf")
    assert (estimate.low, estimate.high) == tuple(expected.confidence_interval())
    assert vc.quantile([-3, -2], 0.9, within=(-9, 9)).high == 9


@pytest.mark.parametrize(("level", "min_trials"), [(0.5, 6), (0.95, 72), (0.1, 36)])
def test_quantile_with_too_few_trials_raises_input_error(level, min_trials):
    def compute_scipy_interval(trials):
        return tuple(stats.quantile_test(np.arange(trials), p=level).confidence_interval())

    estimate = vc.quantile(range(min_trials), level)
    assert (estimate.low, estimate.high) == compute_scipy_interval(min_trials)
    assert np.isnan(compute_scipy_interval(min_trials - 1)).any()
    with pytest.raises(vc.InputError, match=f"at least {min_trials}, or .* within="):
        vc.quantile(range(min_trials - 1), level)


@pytest.mark.parametrize(
    "call",
    [
        lambda: vc.mean([]),
        lambda: vc.mean([2.5]),
        lambda: vc.mean([1, np.nan]),
        lambda: vc.mean([[1, 2], [3, 4]]),
        lambda: vc.share([0.5]),
        lambda: vc.share(3),
        lambda: vc.share(3, 2),
        lambda: vc.quantile([1, 2], 95),
        lambda: vc.quantile([1, 2], 0.5, within=(0, 1)),
    ],
)
def test_invalid_sample_raises_input_error_with_function_name(call):
    with pytest.raises(vc.InputError, match=r"^vc\."):
        call()
