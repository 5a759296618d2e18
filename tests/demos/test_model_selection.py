"""Test the `model_selection` demo."""

import math
from fractions import Fraction

import numpy as np
import pytest
from support import run_demo

import vcreport
from vcreport.theory.bounds import srm_penalty
from vcreport.theory.noisy_intervals import Target, run_trials

TARGET = Target(tuple(map(Fraction, ("0.15", "0.35", "0.6", "0.85"))), Fraction("0.15"))


def test_validation_fits_first_examples_and_scores_remainder():
    trials = run_trials(TARGET, np.random.default_rng(3), 4, 30, 3, validation_size=10)
    for trial, (x, y) in enumerate(zip(*TARGET.draw(np.random.default_rng(3), 4, 30), strict=True)):
        for j in range(4):
            assert trials.errors[j, trial] == vcreport.fit_intervals(x, y, j).errors
            fit = vcreport.fit_intervals(x[:20], y[:20], j)
            predictions = []
            for point in x[20:]:
                predictions.append(any(left < point < right for left, right in fit.intervals))
            assert trials.validation_errors[j, trial] == (predictions != y[20:]).sum()


@pytest.mark.parametrize(("m", "expected_j"), [(100, 0), (400, 0), (1600, 2)])
def test_srm_selects_optimal_class_only_for_large_samples(m, expected_j):
    penalties = [srm_penalty(m, 2 * j, j, Fraction(1, 20)) for j in range(9)]
    growth = sum(math.comb(2 * m, i) for i in range(5))
    assert penalties[2] == pytest.approx(math.sqrt(8 * math.log(4 * growth * 12 / 0.05) / m))
    assert np.argmin(np.add(penalties, TARGET.best_risks(8))) == expected_j
    values = run_demo("model_selection", f"model_selection.sample_sizes=[{m}]")["values"]
    assert values["by_sample_size"][f"m={m}"]["srm_j"] == expected_j
