"""Test the `sample_complexity` demo."""

from fractions import Fraction

import numpy as np
import pytest

import vcreport
from vcreport.theory.tightest_fit import failure_probability, simulate_risks, true_sample_size


@pytest.mark.parametrize(("endpoint_count", "expected_size"), [(1, 29), (2, 46)])
def test_true_sample_size_is_minimal_and_matches_simulation(endpoint_count, expected_size):
    epsilon, delta = Fraction(1, 10), Fraction(1, 20)
    assert true_sample_size(endpoint_count, epsilon, delta) == expected_size
    for m in (1, 5, expected_size):
        simulated = vcreport.share(
            simulate_risks(endpoint_count, m, 20_000, np.random.default_rng(m)) > 0.1
        )
        assert (
            simulated.wide_low
            <= failure_probability(endpoint_count, m, epsilon)
            <= simulated.wide_high
        )


def test_failure_probability_equal_to_delta_is_accepted():
    assert true_sample_size(1, Fraction(1, 10), Fraction(9, 10) ** 20) == 20
