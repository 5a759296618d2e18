"""Test batched interval fits and their true risks against single fits and brute force."""

import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from vcreport.theory.interval_fits import fit_intervals
from vcreport.theory.noisy_intervals import Target, count_errors, fit_each, in_order

TARGET = Target(tuple(map(Fraction, ("0.15", "0.35", "0.6", "0.85"))), Fraction("0.15"))


def test_batch_fits_errors_and_risks_match_single_fits():
    x, y = in_order(*TARGET.draw(np.random.default_rng(1), 6, 25))
    grid = (np.arange(100_000) + 0.5) / 100_000
    true_labels = ((grid > 0.15) & (grid < 0.35)) | ((grid > 0.6) & (grid < 0.85))
    for j, fits in enumerate(fit_each(x, y, 4)):
        assert count_errors(fits.intervals, x, y).tolist() == fits.errors.tolist()
        for row, risk in enumerate(TARGET.risks(fits.intervals)):
            fit = fit_intervals(x[row], y[row], j)
            assert fits.errors[row] == fit.errors
            predictions = np.zeros(len(grid), bool)
            for left, right in fit.intervals:
                predictions |= (grid >= float(left)) & (grid <= float(right))
            assert risk == pytest.approx(
                np.where(predictions == true_labels, 0.15, 0.85).mean(), abs=1e-4
            )


@pytest.mark.parametrize("seed", range(5))
def test_best_risks_match_minimum_over_all_endpoints(seed):
    ends = sorted(random.Random(seed).sample(range(11), 6))
    target = Target(tuple(Fraction(end, 10) for end in ends), Fraction(1, 5))

    def count_wrong_cells(endpoints):
        return sum(sum(end <= cell for end in (*endpoints, *ends)) % 2 for cell in range(10))

    min_wrong_counts = [
        min(map(count_wrong_cells, combinations(range(11), 2 * j))) for j in range(4)
    ]
    assert target.best_risks(3) == [
        Fraction(1, 5) + Fraction(3, 50) * min(min_wrong_counts[: j + 1]) for j in range(4)
    ]
