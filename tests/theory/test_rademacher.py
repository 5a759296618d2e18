"""Test Rademacher complexity against its definition."""

import random
from fractions import Fraction

import numpy as np
import pytest

from vcreport import InputError, labelings
from vcreport.theory.rademacher import massart_bound, rademacher, threshold_rademacher


def compute_by_definition(family):
    n = len(family[0])
    signs = 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.int8) - 1
    members = np.array([[2 * int(bit) - 1 for bit in labeling] for labeling in family], np.int8)
    return Fraction(int((signs @ members.T).max(axis=1).sum()), n * 2**n)


@pytest.mark.parametrize("n", [1, 2, 3, 7, 12, 17, 18])
def test_random_families_match_definition_and_satisfy_massart_bound(n):
    rng = random.Random(n)
    for size in (1, 2, 9):
        family = ["".join(rng.choices("01", k=n)) for _ in range(size)]
        family.append(family[0][:-1] + "1")
        assert (
            rademacher(family)
            == compute_by_definition(family)
            <= massart_bound(len(set(family)), n)
        )


@pytest.mark.parametrize("n", [*range(1, 10), 23])
def test_threshold_closed_form_matches_enumeration(n):
    assert threshold_rademacher(n) == rademacher(labelings("threshold", range(n)))


def test_builtin_classes_match_reference_values():
    assert rademacher(labelings("interval", range(12))) == Fraction(7055, 12288)
    assert rademacher(labelings("two_intervals", range(12))) == Fraction(9671, 12288)
    assert rademacher(labelings("halfplane", [(0, 0), (1, 0), (1, 1), (0, 1)])) == Fraction(15, 16)
    assert float(threshold_rademacher(400)) == pytest.approx(0.0773383, abs=1e-7)


@pytest.mark.parametrize("family", [[], [""], "01", 3, ["01", "1"], ["12"], [1], ["0" * 29]])
def test_invalid_family_raises_input_error(family):
    with pytest.raises(InputError, match="labelings"):
        rademacher(family)
