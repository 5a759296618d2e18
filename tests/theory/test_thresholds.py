"""Test the vectorized threshold simulation against a direct loop and reference values."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from vcreport.errors import InputError
from vcreport.theory import intervals, thresholds
from vcreport.theory.thresholds import Problem, samples, simulate_ghost_gaps, simulate_thresholds

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text("utf-8"))[
    "threshold_simulation"
]
PROBLEMS = [
    ("0.3", "0.1"),
    ("0.3", "0"),
    ("0.349", "0.49"),
    ("0.5", "0.5"),
    ("0", "0.1"),
    ("1", "0.2"),
    ("1/3", "1/7"),
]
LEVEL = Fraction(95, 100)


def iter_samples(problem, m, trials, *experiment):
    for _, xs, ys in samples(problem, m, trials, 7, *experiment):
        yield from zip(xs, ys, strict=True)


def count_errors(x, y, t):
    return int(((x > t) != y).sum())


def compute_trial_by_definition(problem, x, y, candidates):
    """Return (sup deviation, ERM's excess risk), computed per threshold in exact arithmetic."""
    true_risks = [
        problem.noise + (1 - 2 * problem.noise) * abs(t - problem.threshold) for t in candidates
    ]
    empirical_risks = [Fraction(count_errors(x, y, float(t)), len(x)) for t in candidates]
    deviation = max(abs(a - b) for a, b in zip(empirical_risks, true_risks, strict=True))
    return float(deviation), float(
        true_risks[empirical_risks.index(min(empirical_risks))] - min(true_risks)
    )


def compute_actual_and_expected(threshold, noise, m, k, get_candidates):
    problem = Problem(Fraction(threshold), Fraction(noise))
    result = simulate_thresholds(m, k, 25, 7, threshold=threshold, noise=noise)
    expected = [
        compute_trial_by_definition(problem, x, y, get_candidates(x))
        for x, y in iter_samples(problem, m, 25)
    ]
    return np.column_stack([result.sup_deviation, result.excess]), np.array(expected)


@pytest.mark.parametrize(("threshold", "noise"), PROBLEMS)
@pytest.mark.parametrize(("m", "k"), [(1, 2), (1, 30), (4, 101), (30, 2), (30, 3), (30, 11)])
def test_grid_simulation_equals_direct_loop_exactly(threshold, noise, m, k):
    grid = [Fraction(i, k - 1) for i in range(k)]
    np.testing.assert_array_equal(
        *compute_actual_and_expected(threshold, noise, m, k, lambda _: grid)
    )


def test_simulation_stays_accurate_when_integer_scale_overflows():
    grid = [Fraction(i, 10) for i in range(11)]
    actual, expected = compute_actual_and_expected("0." + "3" * 40, "1e-90", 20, 11, lambda _: grid)
    np.testing.assert_allclose(actual, expected, atol=1e-14)


@pytest.mark.parametrize(("threshold", "noise"), PROBLEMS)
@pytest.mark.parametrize("m", [1, 12])
def test_real_threshold_simulation_matches_direct_loop(threshold, noise, m):
    def get_candidates(x):
        return sorted(map(Fraction, [0, 1, threshold, *x, *np.nextafter(x, 0)]))

    np.testing.assert_allclose(
        *compute_actual_and_expected(threshold, noise, m, None, get_candidates), atol=1e-14
    )


@pytest.mark.parametrize(("threshold", "noise"), PROBLEMS)
@pytest.mark.parametrize("m", [1, 15])
def test_ghost_gaps_equal_direct_loop(threshold, noise, m):
    problem = Problem(Fraction(threshold), Fraction(noise))
    pairs = zip(iter_samples(problem, m, 30), iter_samples(problem, m, 30, "ghost"), strict=True)
    expected = [
        max(abs(count_errors(*real, t) - count_errors(*ghost, t)) for t in [0, *real[0], *ghost[0]])
        for real, ghost in pairs
    ]
    assert simulate_ghost_gaps(problem, m, 30, 7).tolist() == expected


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=str)
def test_simulated_intervals_contain_reference_values(case):
    result = simulate_thresholds(case["m"], case["k"], 8000, 1)
    for expected, actual in [
        (case["sup_q95"], intervals.quantile(result.sup_deviation, LEVEL, 1)),
        (case["excess_q95"], intervals.quantile(result.excess, LEVEL, 1)),
        (case["mean_excess"], intervals.mean(result.excess, max(result.excess.max(), 0.01))),
    ]:
        assert actual.wide_low <= expected <= actual.wide_high


@pytest.mark.parametrize("case", REFERENCE["without_simulation"], ids=str)
def test_simulated_intervals_contain_analytic_probabilities(case):
    deviations = simulate_thresholds(case["m"], case["k"], 100_000, 2).sup_deviation
    level = float(case.get("sup_above") or case["sup_q95"])
    share = intervals.proportion(int((deviations > level).sum()), len(deviations))
    assert share.wide_low <= case.get("probability", 0.05) <= share.wide_high


def test_finer_grid_has_larger_deviation_on_same_samples():
    runs = [simulate_thresholds(40, k, 500, 3) for k in (2, 11, 1001, 10**9 + 1, None)]
    deviations = np.array([run.sup_deviation for run in runs])
    assert (np.diff(deviations, axis=0) >= -1e-15).all()
    np.testing.assert_allclose(deviations[-2], deviations[-1], atol=1e-8)
    assert all((run.excess <= 2 * run.sup_deviation).all() for run in runs)


@pytest.mark.parametrize("batch", [1, 333, 10**6])
def test_results_are_independent_of_batch_size_and_extra_trials(batch, monkeypatch):
    problem = Problem(Fraction(3, 10), Fraction(1, 10))
    before, gaps = simulate_thresholds(50, 101, 400, 5), simulate_ghost_gaps(problem, 50, 400, 5)
    monkeypatch.setattr(thresholds, "BATCH_POINTS", batch)
    after = simulate_thresholds(50, 101, 450, 5)
    np.testing.assert_array_equal(before.sup_deviation, after.sup_deviation[:400])
    np.testing.assert_array_equal(before.excess, after.excess[:400])
    np.testing.assert_array_equal(gaps, simulate_ghost_gaps(problem, 50, 450, 5)[:400])


def test_fixed_seed_gives_pinned_results():
    """Detect a change in numpy's uniform draws, which would change every simulated number."""
    result = simulate_thresholds(100, 1001, 4, 52)
    assert result.sup_deviation.tolist() == [0.1116, 0.076, 0.0992, 0.0636]
    assert result.excess.tolist() == [0.0192, 0.0016, 0.008, 0.0032]


@pytest.mark.parametrize(
    ("change", "expected_message"),
    [
        ({"m": 0}, "m must be from 1"),
        ({"k": 1}, "k must be from 2"),
        ({"k": 2.0}, "k must be an integer"),
        ({"trials": 0}, "trials must be from 1"),
        ({"seed": -1}, "seed must be from 0"),
        ({"noise": 0.6}, "noise must be from 0 to 0.5"),
        ({"threshold": "inf"}, "threshold: "),
        ({"m": 10**6, "trials": 10**6}, "m times trials"),
    ],
)
def test_invalid_arguments_raise_input_error(change, expected_message):
    with pytest.raises(InputError, match=expected_message):
        simulate_thresholds(**{"m": 10, "k": 11, "trials": 5, "seed": 1} | change)
