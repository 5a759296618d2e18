"""Test ERM over unions of intervals against a brute-force search of all labelings."""

import random
from fractions import Fraction
from itertools import groupby, pairwise, product

import numpy as np
import pytest

from vcreport import InputError
from vcreport.theory.interval_fits import fit_intervals


def is_covered(intervals, x):
    return any(left <= x <= right for left, right in intervals)


def fit_by_brute_force(points, labels, j):
    """Return the error count and the labeling of the best union, with the documented tie-break."""
    distinct_points = sorted(set(points))
    candidates = []
    for bits in product((0, 1), repeat=len(distinct_points)):
        changes = [i for i, (a, b) in enumerate(pairwise((0, *bits, 0))) if a != b]
        if len(changes) <= 2 * j:
            errors = sum(
                bits[distinct_points.index(x)] != y for x, y in zip(points, labels, strict=True)
            )
            candidates.append((errors, len(changes), changes[::-1], bits))
    errors, *_, bits = min(candidates)
    return errors, dict(zip(distinct_points, bits, strict=True))


@pytest.mark.parametrize("seed", range(10))
def test_fit_with_repeated_points_and_ties_matches_brute_force(seed):
    rng = random.Random(seed)
    for _ in range(25):
        points = [rng.randint(-4, 3) for _ in range(rng.randint(0, 12))]
        labels = [rng.randint(0, 1) for _ in points]
        j = rng.randint(0, 4)
        fit = fit_intervals(points, labels, j)
        errors, labeling = fit_by_brute_force(points, labels, j)
        assert fit.errors == errors
        assert {x: is_covered(fit.intervals, x) for x in points} == labeling
        assert len(fit.intervals) == sum(bit for bit, _ in groupby(labeling.values()))


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([0.4, 0.1, 0.2], "110"),
        (["2/5", 0.1, Fraction(1, 5)], [True, True, False]),
        (np.array([0.4, 0.1, 0.2]), np.array([True, True, False])),
        (np.array([0.4, 0.1, 0.2], np.float32), iter([1.0, 1.0, 0.0])),
    ],
)
def test_endpoints_are_exact_midpoints_for_all_input_types(points, labels):
    endpoints = [
        end for interval in fit_intervals(points, labels, 10**9).intervals for end in interval
    ]
    assert endpoints == list(map(Fraction, ("-0.4", "0.15", "0.3", "0.9")))


def test_points_that_round_to_same_float_stay_distinct():
    assert fit_intervals([2**60 + 1, 2**60, 2**60 + 2], "100", 1).errors == 0


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (([1, float("nan")], "01", 1), "point 2"),
        (([[1, 2]], "1", 1), "point 1"),
        (("12", "01", 1), "list"),
        (([1, 2], "0", 1), "length 2"),
        (([1, 2], [1, -1], 1), "label 2"),
        (([1, 2], "01", -1), "j must"),
        (([1, 2], "01", 1.5), "integer"),
        ((range(30_000), "01" * 15_000, 15_000), "at most"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        fit_intervals(*arguments)
