"""Test the VC bounds and their sample sizes against reference values and a linear scan."""

import json
import math
from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vcreport.errors import InputError
from vcreport.theory.bounds import (
    MAX_DIMENSION,
    condition_holds,
    least_sample_size,
    log_bound,
    sample_size,
)
from vcreport.theory.classes import COUNTED_CLASSES

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())

# The theorems as the handout states them: side condition, factor and exponent.
THEOREMS = {
    "uniform": lambda m, e: (m * e**2 >= 2, 4, m * e**2 / 8),
    "erm": lambda m, e: (m * e**2 >= 8, 4, m * e**2 / 32),
    "realizable": lambda m, e: (m * e >= 8, 2, m * e / 4),
}
BOUND_NAMES = st.sampled_from(sorted(THEOREMS))
DETERMINISTIC = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def evaluate_bound(bound, m, epsilon, growth, digits=300):
    """Evaluate the bound with `exp`, independently of the search, which uses logarithms.

    Return 1 if the side condition fails.
    """
    holds, factor, exponent = THEOREMS[bound](m, Fraction(epsilon))
    with localcontext(prec=digits):
        decay = (Decimal(-exponent.numerator) / exponent.denominator).exp()
        return factor * growth * decay if holds else Decimal(1)


def sum_binomials(n, d):
    return sum(math.comb(n, j) for j in range(d + 1))


def scan_sample_sizes(bound, growth, epsilon, delta):
    """Return the first m at which the bound is at most `delta`, by linear search."""
    m = 1
    while evaluate_bound(bound, m, epsilon, growth(2 * m), digits=20) > delta:
        m += 1
    return m


@pytest.mark.parametrize("case", REFERENCE["sample_size"]["cases"], ids=str)
def test_sample_size_matches_reference(case):
    assert sample_size(case["bound"], case["d"], case["epsilon"], case["delta"]) == case["m"]


@DETERMINISTIC
@given(BOUND_NAMES, st.integers(0, 5), st.integers(50, 99), st.integers(1, 99))
def test_sample_size_matches_linear_scan(bound, d, epsilon, delta):
    epsilon, delta = Fraction(epsilon, 100), Fraction(delta, 100)
    expected = scan_sample_sizes(bound, lambda n: sum_binomials(n, d), epsilon, delta)
    assert sample_size(bound, d, epsilon, delta) == expected


@DETERMINISTIC
@given(BOUND_NAMES, st.integers(0, 100), st.integers(1, 60), st.integers(1, 90))
def test_sample_size_is_minimal_beyond_double_precision(bound, d, epsilon_exponent, delta_exponent):
    epsilon, delta = f"3e-{epsilon_exponent}", f"7e-{delta_exponent}"
    m = sample_size(bound, d, epsilon, delta)
    previous_bound, bound_at_m = (
        evaluate_bound(bound, n, epsilon, sum_binomials(2 * n, d)) for n in (m - 1, m)
    )
    assert bound_at_m <= Decimal(delta) < previous_bound


def test_sample_size_resolves_delta_to_ninety_decimals():
    exact_bound = Fraction(evaluate_bound("erm", 130_000, "0.1", sum_binomials(260_000, 3)))
    rounded_down = Fraction(math.floor(exact_bound * 10**90), 10**90)
    assert sample_size("erm", 3, 0.1, rounded_down) == 130_001
    assert sample_size("erm", 3, 0.1, rounded_down + Fraction(1, 10**90)) == 130_000


def test_sample_size_with_dimension_above_initial_pooled_sample_matches_scan():
    expected = scan_sample_sizes(
        "realizable", lambda n: sum_binomials(n, 30), Fraction(9, 10), Fraction(1, 2)
    )
    assert sample_size("realizable", 30, 0.9, 0.5) == expected


@pytest.mark.parametrize("jump_at", [100, 296, 298, 400, 4000])
def test_search_on_non_monotone_bound_finds_first_solution(jump_at):
    def compute_growth(n):
        return 1 if n < jump_at else 10**30

    arguments = Fraction(1, 10), Fraction(1, 20)
    assert least_sample_size("realizable", compute_growth, *arguments) == scan_sample_sizes(
        "realizable", compute_growth, *arguments
    )


@pytest.mark.parametrize("name", COUNTED_CLASSES)
@pytest.mark.parametrize("bound", THEOREMS)
def test_bound_decreases_once_below_one(name, bound):
    growth = COUNTED_CLASSES[name].growth
    log_bounds = [log_bound(bound, m, "0.9", growth(2 * m)) for m in range(1, 2000)]
    first_index = next(i for i, value in enumerate(log_bounds) if value < 0)
    assert log_bounds[first_index:] == sorted(log_bounds[first_index:], reverse=True)


@pytest.mark.parametrize("bound", THEOREMS)
@pytest.mark.parametrize(("m", "growth"), [(900, 1), (900, 10**400), (10**7, 5)])
def test_log_bound_is_unclipped_and_works_beyond_double_range(bound, m, growth):
    expected = evaluate_bound(bound, m, "0.1", growth).ln()
    assert log_bound(bound, m, 0.1, growth) == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize(
    ("bound", "epsilon", "first"),
    [("uniform", 0.1, 200), ("erm", 0.1, 800), ("realizable", 0.1, 80), ("uniform", "1/7", 98)],
)
def test_side_condition_holds_from_exact_threshold(bound, epsilon, first):
    assert condition_holds(bound, first, epsilon)
    assert not condition_holds(bound, first - 1, epsilon)


def test_sample_size_is_equal_for_all_number_types():
    epsilons = [0.1, "0.1", "1/10", Fraction(1, 10), np.float64(0.1)]
    assert {sample_size("realizable", np.int64(0), epsilon, 0.5) for epsilon in epsilons} == {80}


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("agnostic", 1, 0.1, 0.05), "uniform, erm, realizable"),
        ((["erm"], 1, 0.1, 0.05), "bound"),
        *[(("erm", d, 0.1, 0.05), "^d ") for d in (-1, 1.5, True, "3", MAX_DIMENSION + 1)],
        *[(("erm", 1, e, 0.05), "^epsilon") for e in (0, 1, -0.1, 2, math.nan, None, "x")],
        *[(("erm", 1, 0.1, delta), "^delta") for delta in (0, 1, math.inf)],
    ],
)
def test_invalid_argument_error_names_parameter(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        sample_size(*arguments)
