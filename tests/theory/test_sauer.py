"""Test Sauer's lemma, and each step of its proof, on random families."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vcreport.errors import InputError
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.points import all_labelings
from vcreport.theory.sauer import dimension, split

POINT_COUNT = 6


def compute_dimension_by_brute_force(family):
    max_size = -1
    for size in range(POINT_COUNT + 1):
        for subset in combinations(range(POINT_COUNT), size):
            projections = {tuple(labeling[i] for i in subset) for labeling in family}
            if len(projections) == 2**size:
                max_size = size
    return max_size


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.integers(0, 2**POINT_COUNT), st.randoms(use_true_random=False), st.integers(1, POINT_COUNT)
)
def test_sauer_lemma_holds_on_random_families(size, rng, coordinate):
    family = set(rng.sample(all_labelings(POINT_COUNT), size))
    d, parts = dimension(family), split(family, coordinate)
    assert d == compute_dimension_by_brute_force(family)
    assert len(parts.U) + len(parts.I) == len(family) <= sauer_bound(POINT_COUNT, d)
    assert dimension(parts.U) <= d
    assert dimension(parts.I) <= max(d - 1, -1)


def test_split_of_small_family_matches_expected_sets():
    parts = split({"000", "010", "011", "101"}, 2)
    assert ({"00", "11"}, {"00", "01"}) == (parts.F0, parts.F1)
    assert ({"00", "01", "11"}, {"00"}) == (parts.U, parts.I)


def test_dimension_and_split_handle_empty_and_full_families():
    assert [dimension(family) for family in ([], [""], ["0110"], ["0", "1"])] == [-1, 0, 0, 1]
    assert not split([], 1).U
    assert {""} == split(["0", "1"], 1).I
    assert dimension(all_labelings(12)) == 12


@pytest.mark.parametrize(("family", "i"), [(["01"], 0), (["01"], 3), (["01", "1"], 1), (["2"], 1)])
def test_invalid_split_raises_input_error(family, i):
    with pytest.raises(InputError):
        split(family, i)
