"""Test labelings and certificates against reference values, linear programming and brute force."""

import json
import random
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from vcreport.errors import InputError
from vcreport.theory.classes import CLASSES, LINE_CLASSES, certificate, labelings
from vcreport.theory.cover import count_from_lines, regions
from vcreport.theory.points import all_labelings
from vcreport.theory.sauer import dimension

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())
DETERMINISTIC = settings(derandomize=True, database=None, deadline=None, max_examples=60)
# A small grid makes repeated and collinear points frequent.
SMALL_GRID_POINTS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=7)


@pytest.mark.parametrize("case", REFERENCE["halfplane"]["cases"], ids=lambda case: case["name"])
def test_half_plane_labelings_match_reference(case):
    realized = labelings("halfplane", case["points"])
    assert len(realized) == case["count"]
    if "impossible" in case:
        assert sorted(set(all_labelings(len(case["points"]))) - realized) == case["impossible"]


def test_square_grid_counts_match_reference():
    for side, count in enumerate(REFERENCE["halfplane_square_grids"]["counts"]):
        grid = [(x, y) for x in range(side) for y in range(side)]
        assert len(labelings("halfplane", grid)) == count_from_lines(grid) == count


@pytest.mark.parametrize("name", LINE_CLASSES)
def test_line_class_counts_match_reference(name):
    for n, count in enumerate(REFERENCE["line_classes"]["counts"][name]):
        assert len(labelings(name, range(n))) == CLASSES[name].growth(n) == count


def test_half_plane_growth_is_quadratic_and_satisfies_cover_recurrence():
    assert [CLASSES["halfplane"].growth(n) for n in (0, 1, 5)] == [1, 2, 22]
    assert CLASSES["halfplane"].growth(10**9) == 10**9 * (10**9 - 1) + 2
    assert regions(9, 5) == regions(8, 5) + regions(8, 4)


def is_separable(points, labeling):
    signs = np.array([1 if label == "1" else -1 for label in labeling])
    signed_rows = np.array([(1, *point) for point in points]) * signs[:, None]
    return linprog([0, 0, 0], -signed_rows, -np.ones(len(points)), bounds=(None, None)).status == 0


@pytest.mark.parametrize("seed", range(8))
def test_half_plane_labelings_match_linear_programming(seed):
    rng, side = random.Random(seed), (3, 30)[seed % 2]
    points = [(rng.randrange(side), rng.randrange(side)) for _ in range(5)]
    assert labelings("halfplane", points) == {
        y for y in all_labelings(5) if is_separable(points, y)
    }


@DETERMINISTIC
@given(
    SMALL_GRID_POINTS,
    st.sampled_from([1, Fraction(1, 10), Fraction(-2, 3)]),
    st.sampled_from([0, 10**30]),
)
def test_every_half_plane_labeling_has_valid_certificate(grid, scale, shift):
    points = [(x * scale + shift, y - x * scale) for x, y in grid]
    realized = labelings("halfplane", points)
    assert len(realized) == count_from_lines(grid)
    assert CLASSES["halfplane"].local_dimension(points) == dimension(realized)
    for labeling in all_labelings(len(points)):
        proof = certificate("halfplane", points, labeling).to_dict()
        assert proof["realizable"] == (labeling in realized)
        signed_points = [
            (2 * int(label) - 1, *x) for label, x in zip(labeling, points, strict=True)
        ]
        if proof["realizable"]:
            (w1, w2), b = proof["w"], proof["b"]
            assert {type(w1), type(w2), type(b)} == {int}
            assert all(s * (w1 * x + w2 * y + b) > 0 for s, x, y in signed_points)
        else:
            support = [(a, *row) for a, row in zip(proof["alpha"], signed_points, strict=True) if a]
            assert 2 <= len(support) <= 4
            assert all(type(a) is int and a * s > 0 for a, s, _, _ in support)
            assert (
                sum(np.array([a, a * x, a * y], object) for a, _, x, y in support).tolist()
                == [0] * 3
            )


def enumerate_line_labelings(name, points):
    coordinates = sorted({-1, *points, 9})
    endpoints = [Fraction(a + b, 2) for a, b in pairwise(coordinates)]
    if name == "threshold":
        return {"".join("01"[x >= t] for x in points) for t in endpoints}
    endpoint_count = {"constant": 0, "interval": 2, "two_intervals": 4}[name]
    realized = set()
    for chosen_endpoints in combinations_with_replacement(endpoints, endpoint_count):
        intervals = list(zip(chosen_endpoints[::2], chosen_endpoints[1::2], strict=True))
        labels = [any(left <= x <= right for left, right in intervals) for x in points]
        realized.add("".join("01"[label] for label in labels))
    return realized


@DETERMINISTIC
@given(st.sampled_from(list(LINE_CLASSES)), st.lists(st.integers(0, 8), max_size=7))
def test_line_classes_match_brute_force(name, points):
    expected = enumerate_line_labelings(name, points)
    assert labelings(name, points) == expected
    assert CLASSES[name].count(points) == len(expected)
    assert CLASSES[name].local_dimension(points) == dimension(expected)
    candidates = all_labelings(len(points))
    assert {y for y in candidates if certificate(name, points, y).realizable} == expected


def test_interval_endpoints_are_half_integers_stored_doubled():
    proof = certificate("interval", [7, 1, 3], "001").to_dict()
    assert (proof["intervals"], proof["scaled_intervals"]) == ([[2.5, 5.5]], [[5, 11]])


def test_unrealizable_labeling_reports_offending_points():
    assert certificate("interval", [3, 1, 2, 4], "1100").to_dict()["offending"] == [2, 3, 1]
    assert certificate("threshold", [0.5, 2, "1/2"], "110").to_dict()["reason"] == "repeat"


def test_float_coordinates_are_parsed_as_decimal_literals():
    assert len(labelings("halfplane", np.array([[0.1, 0.2], [0.2, 0.3], [0.3, 0.4]]))) == 6


def test_half_planes_handle_hundreds_of_points():
    parabola = [(i, i * i) for i in range(200)]
    assert len(labelings("halfplane", parabola)) == 200 * 199 + 2
    assert CLASSES["halfplane"].local_dimension([(i, 2 * i) for i in range(500)]) == 2


@pytest.mark.parametrize(
    ("cls", "points", "expected_message"),
    [
        ("circle", [], "one of constant"),
        ("halfplane", [(0, 0), (1,)], "point 2 .* pair"),
        ("halfplane", [(0, 0, 0)], "point 1 .* pair"),
        ("halfplane", ["12"], "point 1 .* pair"),
        ("interval", [1, (2, 3)], "point 2 .* a number"),
        ("interval", "123", "must be a list"),
        ("interval", {1, 2}, "must be a list"),
        ("interval", [float("nan")], "point 1: .* not a finite number"),
        ("threshold", range(10**12), "at most 500 points"),
        ("threshold", [Fraction(1, 10**90 + i) for i in range(9)], "common denominator"),
        ("two_intervals", range(200), "at most 500000 can be listed"),
    ],
)
def test_invalid_points_raise_input_error(cls, points, expected_message):
    with pytest.raises(InputError, match=expected_message):
        labelings(cls, points)


@pytest.mark.parametrize("labeling", ["10", "1010", "1x1", [1, 0, 1], 101])
def test_invalid_labeling_raises_input_error(labeling):
    with pytest.raises(InputError, match="one 0 or 1 for each point, 3 in all"):
        certificate("interval", [1, 2, 3], labeling)
