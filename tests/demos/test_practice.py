"""Check the answers to the chapter exercises by recomputing them from the questions."""

import math
from fractions import Fraction
from itertools import groupby, product

import numpy as np
import pytest
from support import run_demo

import vcreport


@pytest.fixture(scope="module")
def practice():
    return run_demo("practice")["values"]


def test_test_set_interval_has_stated_confidence(practice):
    exercise = practice["test_set"]
    m, gamma, delta = exercise["m"], exercise["gamma"], exercise["delta"]
    assert 2 * math.exp(-2 * gamma**2 * m) == pytest.approx(delta)
    assert 2 * math.exp(-2 * (gamma / 2) ** 2 * exercise["halved"]) == pytest.approx(delta)
    assert (exercise["low"] + exercise["high"]) / 2 == pytest.approx(exercise["errors"] / m)
    assert exercise["high"] - exercise["low"] == pytest.approx(2 * gamma)


def test_sample_sizes_for_bits_are_minimal(practice):
    exercise = practice["bits"]
    for bits, m in ((exercise["bits"], exercise["m"]), (2 * exercise["bits"], exercise["doubled"])):
        excess = [
            2 * math.sqrt(math.log(2 * 2**bits / exercise["delta"]) / (2 * n)) for n in (m, m - 1)
        ]
        assert excess[0] <= exercise["epsilon"] < excess[1]


def test_last_point_is_centroid_of_triangle(practice):
    exercise = practice["centre"]
    assert np.mean(exercise["points"][:3], axis=0).tolist() == exercise["points"][3]
    assert (exercise["impossible"], exercise["realized"]) == (["0001", "1110"], 14)


def test_run_count_matches_enumeration(practice):
    exercise = practice["runs"]

    def count_runs(labeling):
        return [label for label, _ in groupby(labeling)].count("1")

    run_count = count_runs(exercise["labeling"])
    labelings = product("01", repeat=len(exercise["labeling"]))
    assert exercise["runs"] == run_count
    assert exercise["count"] == sum(count_runs(labeling) == run_count for labeling in labelings)


def test_separator_has_unit_margins(practice):
    exercise = practice["separator"]
    scores = np.array(exercise["points"]) @ exercise["w"] + exercise["b"]
    assert scores.tolist() == [2 * int(label) - 1 for label in exercise["labeling"]]


def test_forced_dimension_is_minimal(practice):
    exercise = practice["forced_dimension"]
    one_counts = [sum(y) for y in product((0, 1), repeat=exercise["n"])]
    previous_bound = sum(count <= exercise["too_small"] for count in one_counts)
    bound = sum(count <= exercise["d"] for count in one_counts)
    assert exercise["bound"] == previous_bound < exercise["count"] <= bound


def test_half_space_count_matches_moment_curve(practice):
    """On the moment curve, a score is a polynomial of degree p, with at most p sign changes."""
    exercise = practice["half_spaces"]
    sign_changes = [len(list(groupby(y))) - 1 for y in product("01", repeat=exercise["n"])]
    labeling_count = sum(count <= exercise["p"] for count in sign_changes)
    assert labeling_count == exercise["cover"] < exercise["sauer"]


def test_perfect_fits_match_grid_search(practice):
    exercise = practice["perfect_fits"]
    thresholds = [j / 1000 for j in range(1001)]

    def is_consistent(t):
        return all((x > t) == (x > exercise["target"]) for x in exercise["points"])

    consistent = [t for t in thresholds if is_consistent(t)]
    assert consistent[0] == pytest.approx(exercise["left"])
    assert consistent[-1] + 0.001 == pytest.approx(exercise["right"])
    max_risk = max(abs(t - exercise["target"]) for t in consistent)
    assert exercise["worst"] - 0.002 < max_risk < exercise["worst"]


def test_bounds_equal_delta_at_computed_accuracies(practice):
    exercise = practice["accuracy"]
    m, growth, epsilon = exercise["m"], exercise["growth"], exercise["epsilon"]
    assert growth == sum(math.comb(2 * m, j) for j in range(exercise["d"] + 1))
    assert 4 * growth * math.exp(-m * epsilon**2 / 8) == pytest.approx(exercise["delta"])
    exercise = practice["two_guarantees"]
    for bound, epsilon in (("erm", exercise["agnostic"]), ("realizable", exercise["realizable"])):
        assert vcreport.sample_size(bound, 1, epsilon + 1e-9, exercise["delta"]) == exercise["m"]


def test_ghost_factor_matches_expected_values(practice):
    exercise = practice["ghost_factor"]
    assert (exercise["start"], exercise["miss"], exercise["factor"]) == (800, 0.1, "10/9")


def test_frequency_realizes_labeling(practice):
    exercise = practice["frequency"]
    omega = math.pi * Fraction(exercise["half_turns"])
    labeling = "".join("01"[math.sin(omega * x) > 0] for x in exercise["points"])
    assert labeling == exercise["labeling"]
