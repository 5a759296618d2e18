"""Test the exact swap probabilities against brute force."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vcreport.errors import InputError
from vcreport.theory import swaps
from vcreport.theory.swaps import signed_sum_tail, swap_bound, swap_probability

DIFFERENCE_ROWS = st.integers(1, 7).flatmap(
    lambda m: st.lists(st.lists(st.integers(-1, 1), min_size=m, max_size=m), min_size=1, max_size=5)
)


def compute_by_brute_force(rows, rho):
    m = len(rows[0])
    signs = np.array(list(itertools.product((-1, 1), repeat=m)))
    largest_sums = np.abs(signs @ np.array(rows).T).max(axis=1)
    return Fraction(sum(int(total) > m * rho for total in largest_sums), 2**m)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(DIFFERENCE_ROWS, st.fractions(0, 1, max_denominator=7))
def test_swap_probability_and_tail_match_brute_force(rows, rho):
    assert swap_probability(rows, rho) == compute_by_brute_force(rows, rho)
    assert signed_sum_tail(rows[0], rho) == compute_by_brute_force(rows[:1], rho)
    assert signed_sum_tail(rows[0], rho) <= swap_bound(len(rows[0]), rho)


@pytest.mark.parametrize("block", [1, 2**10, 2**19])
def test_swap_probability_is_independent_of_block_size(block, monkeypatch):
    monkeypatch.setattr(swaps, "_BLOCK_SIZE", block)
    rows = np.random.default_rng(1).integers(-1, 2, (9, 13))
    assert swap_probability(rows, "5/13") == compute_by_brute_force(rows, Fraction(5, 13))


def test_behaviours_on_disjoint_pairs_are_independent():
    rows = np.kron(np.eye(3, dtype=int), np.ones(8, dtype=int))
    single_row_tail = signed_sum_tail([1] * 8 + [0] * 16, Fraction(1, 6))
    assert swap_probability(rows, "1/6") == 1 - (1 - single_row_tail) ** 3


def test_rho_is_strict_and_parsed_as_decimal_literal():
    row = [1] * 3 + [0] * 7
    assert swap_probability([row], 0.3) == 0
    assert swap_probability([row], 0.29) == Fraction(1, 4)


@pytest.mark.parametrize(
    ("rows", "rho", "expected_message"),
    [
        ([], 0.5, "at least one row"),
        ([[]], 0.5, "at least one row"),
        ([[1, 0], [1]], 0.5, "one non-zero length"),
        ([1, 0], 0.5, "list of rows"),
        ([[2, 0]], 0.5, "not 2"),
        ([[0.5]], 0.5, "not 0.5"),
        ([[1]], -1, "rho must be at least 0"),
        ([[1] * 33], 0.5, "pairs with a non-zero difference is 33"),
        (np.eye(32, dtype=int), 0.5, "behaviours times swaps"),
    ],
)
def test_invalid_arguments_raise_input_error(rows, rho, expected_message):
    with pytest.raises(InputError, match=expected_message):
        swap_probability(rows, rho)
