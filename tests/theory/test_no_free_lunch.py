"""Test the no-free-lunch lower bounds against all targets and samples."""

from fractions import Fraction
from itertools import product
from statistics import mean

import pytest

from vcreport.theory.no_free_lunch import (
    failure_floor,
    forced_risk,
    unseen_floor,
    unseen_probability,
)

GUESSES = {
    "zero": lambda labels: 0,
    "majority": lambda labels: 2 * sum(labels) > len(labels),
    "contrary": lambda labels: 1 - labels[0],
}


def iter_risks(guess, target, m):
    """Yield, for each sample, the risk of a learner that memorizes it and guesses elsewhere."""
    n = len(target)
    for sample in product(range(n), repeat=m):
        label = guess([target[x] for x in sample])
        yield Fraction(sum(target[x] != label for x in range(n) if x not in sample), n)


@pytest.mark.parametrize(("m", "n"), [(1, 2), (2, 4), (3, 6), (1, 4), (2, 8)])
@pytest.mark.parametrize("guess", GUESSES)
def test_lower_bounds_hold_over_all_targets_and_samples(m, n, guess):
    risks_by_target = [list(iter_risks(GUESSES[guess], f, m)) for f in product((0, 1), repeat=n)]
    assert mean(map(mean, risks_by_target)) == forced_risk(unseen_probability(m, n))

    worst_risks, epsilon = max(risks_by_target, key=mean), Fraction(1, 8)
    lower_bound = failure_floor(forced_risk(unseen_floor(m, n)), epsilon)
    assert Fraction(sum(risk > epsilon for risk in worst_risks), len(worst_risks)) >= lower_bound


def test_lower_bounds_match_theorem_constants():
    assert unseen_floor(5, 10) == unseen_probability(1, 2) == Fraction(1, 2)
    assert failure_floor(Fraction(1, 4), Fraction(1, 8)) == Fraction(1, 7)
