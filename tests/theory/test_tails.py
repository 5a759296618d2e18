"""Test the exact binomial tail and its bounds against reference values, direct sums and scipy."""

import json
import math
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from vcreport.errors import InputError
from vcreport.results.model import rounded
from vcreport.theory.tails import (
    bernstein_bound,
    binomial_tail,
    chernoff_bound,
    fair_coin_sizes,
    hoeffding_bound,
    hoeffding_sample_size,
    union_tolerance,
)

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text("utf-8"))
PROBABILITIES = st.fractions(0, 1, max_denominator=24)
DETERMINISTIC = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.mark.parametrize("case", REFERENCE["binomial_tail"]["cases"], ids=str)
def test_tail_matches_reference(case):
    assert rounded(binomial_tail(case["m"], case["phi"], case["gamma"])) == Decimal(case["tail"])


@DETERMINISTIC
@given(st.integers(1, 90), PROBABILITIES, PROBABILITIES)
def test_tail_equals_direct_sum_in_lowest_terms(m, phi, gamma):
    tail_counts = [j for j in range(m + 1) if abs(Fraction(j, m) - phi) > gamma]
    expected = Fraction(sum(math.comb(m, j) * phi**j * (1 - phi) ** (m - j) for j in tail_counts))
    tail = binomial_tail(m, phi, gamma)
    assert type(tail) is Fraction
    assert tail.as_integer_ratio() == expected.as_integer_ratio()


def test_tail_of_large_sample_matches_scipy():
    distribution = stats.binom(20_000, 0.123)
    expected = distribution.cdf(2259) + distribution.sf(2660)
    assert float(binomial_tail(20_000, 0.123, 0.01)) == pytest.approx(expected, rel=1e-10)


def test_float_arguments_are_parsed_as_decimal_literals():
    assert binomial_tail(10, 0.5, 0.1) == binomial_tail(10, "1/2", "0.1") == Fraction(11, 32)


@DETERMINISTIC
@given(st.integers(1, 200), PROBABILITIES, PROBABILITIES.filter(bool))
def test_chernoff_bound_lies_between_tail_and_other_bounds(m, phi, gamma):
    chernoff = chernoff_bound(m, phi, gamma)
    assert binomial_tail(m, phi, gamma) <= chernoff
    assert chernoff <= min(hoeffding_bound(m, gamma), bernstein_bound(m, phi, gamma))


def test_bounds_match_expected_values():
    tenth = Fraction(1, 10)
    divergence = special.rel_entr([0.4, 0.6], [0.3, 0.7]).sum()
    assert float(chernoff_bound(50, 3 * tenth, tenth)) == pytest.approx(
        2 * math.exp(-50 * divergence)
    )
    assert round(hoeffding_bound(100, tenth), 3) == Decimal("0.271")
    assert round(bernstein_bound(100, tenth, tenth), 3) == Decimal("0.035")
    assert round(bernstein_bound(100, 5 * tenth, tenth), 3) == Decimal("0.342")
    gamma = union_tolerance(100, 11, tenth)
    assert 11 * 2 * math.exp(-200 * gamma**2) == pytest.approx(0.1)


@pytest.mark.parametrize("case", REFERENCE["hoeffding_sample_size"]["cases"], ids=str)
def test_hoeffding_sample_size_matches_reference(case):
    assert hoeffding_sample_size(Fraction(case["gamma"]), Fraction(case["delta"])) == case["m"]


def test_hoeffding_sample_size_is_minimal_beyond_double_precision():
    gamma, delta = Fraction(1, 10**60), Fraction(1, 20)
    m = hoeffding_sample_size(gamma, delta)
    assert hoeffding_bound(m, gamma) <= delta < hoeffding_bound(m - 1, gamma)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ((0, 0.5, 0.1), "m must be from 1"),
        ((10**7, 0.5, 0.1), "m must be from 1"),
        ((2.5, 0.5, 0.1), "m must be an integer"),
        ((True, 0.5, 0.1), "m must be an integer"),
        ((10, 1.5, 0.1), "phi must be from 0 to 1"),
        ((10, math.nan, 0.1), "phi: "),
        ((10, 0.5, -0.1), "gamma must be at least 0"),
        ((10**6, "0.1234567", 0.1), "digits of phi"),
        ((10**6, 0.123456, 0.1), "digits of phi"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        binomial_tail(*arguments)


@pytest.mark.parametrize("gamma", ["1/10", "1/4", "1/3", "3/1000", "49/100", "1/2"])
@pytest.mark.parametrize("delta", ["1/20", "1/2", "9/10"])
def test_fair_coin_sizes_match_direct_sums(gamma, delta):
    gamma, delta = Fraction(gamma), Fraction(delta)

    def compute_tail(m):
        tail_counts = (k for k in range(m + 1) if abs(2 * k - m) > 2 * m * gamma)
        return Fraction(sum(math.comb(m, k) for k in tail_counts), 2**m)

    assert fair_coin_sizes(gamma, delta, 110) == [
        m for m in range(1, 111) if compute_tail(m) <= delta
    ]
