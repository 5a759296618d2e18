"""Test rectangles and convex sets against all boxes and all triangles on small grids."""

import random
from fractions import Fraction
from itertools import combinations_with_replacement, product

import pytest

from vcreport import InputError, certificate, labelings
from vcreport.theory.classes import CLASSES
from vcreport.theory.points import all_labelings
from vcreport.theory.sauer import dimension
from vcreport.theory.verify import unverified_sets

DIAMOND = [(1, 0), (0, 1), (-1, 0), (0, -1)]
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]


def enumerate_box_labelings(points):
    sides = list(product(range(-1, 5), repeat=2))
    return {
        "".join("01"[left <= x <= right and bottom <= y <= top] for x, y in points)
        for (left, right), (bottom, top) in product(sides, sides)
    }


def is_in_triangle(x, corners):
    """Return whether no direction separates `x` from `corners`.

    The directions tested are sufficient for the small grids used here.
    """
    return all(
        u * x[0] + v * x[1] <= max(u * p + v * q for p, q in corners)
        for u, v in product(range(-4, 5), repeat=2)
    )


def enumerate_convex_labelings(points):
    containments = []
    for triple in combinations_with_replacement(range(len(points)), 3):
        corners = [points[k] for k in triple]
        containments += [(triple, i) for i, x in enumerate(points) if is_in_triangle(x, corners)]

    def has_zero_in_hull(labeling):
        return any(
            labeling[i] == "0" and all(labeling[k] == "1" for k in triple)
            for triple, i in containments
        )

    return {labeling for labeling in all_labelings(len(points)) if not has_zero_in_hull(labeling)}


def verify_certificates(cls, points, certificates):
    """Return the verifier's errors for a point set record with `certificates`."""
    realized = [y for y, proof in certificates.items() if proof["realizable"]]
    record = {
        "hypothesis_class": cls,
        "points": [list(point) for point in points],
        "certificates": certificates,
        "realized": len(realized),
        "impossible": sorted(set(certificates) - set(realized)),
    }
    return unverified_sets({"sets": {"set": record}}, "sets")


def build_certificates(cls, points):
    return {y: certificate(cls, points, y).to_dict() for y in all_labelings(len(points))}


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize(
    ("cls", "search"),
    [("rectangle", enumerate_box_labelings), ("convex", enumerate_convex_labelings)],
)
def test_labelings_counts_dimensions_and_certificates_match_brute_force(cls, search, seed):
    rng = random.Random(seed)
    width = rng.randint(1, 4)
    points = [(rng.randint(0, width), rng.randint(0, 3)) for _ in range(seed % 8)]
    expected = search(points)
    transformed_points = [(Fraction(x, 3), y - 10**30) for x, y in points]
    assert labelings(cls, transformed_points) == expected
    assert CLASSES[cls].count(points) == len(expected)
    assert CLASSES[cls].local_dimension(points) == dimension(expected)
    proofs = build_certificates(cls, points)
    assert {y for y, proof in proofs.items() if proof["realizable"]} == expected
    assert verify_certificates(cls, points, proofs) == []


@pytest.mark.parametrize("stored", [None, {}, {"sets": 3}])
def test_missing_sets_are_reported_without_raising(stored):
    assert unverified_sets(stored, "sets") == ["the point sets are missing or malformed"]


def test_labeling_counts_match_reference_values():
    grid = list(product(range(3), repeat=2))
    sets = DIAMOND, SQUARE, [*DIAMOND, (0, 0)], grid
    assert [len(labelings("rectangle", points)) for points in sets] == [16, 10, 21, 37]
    assert CLASSES["convex"].count([(i, i * i) for i in range(60)]) == 2**60


def test_labeling_limit_applies_to_realized_count():
    assert len(labelings("rectangle", [(i, i) for i in range(200)])) == 200 * 201 // 2 + 1
    assert len(labelings("convex", [(i, i) for i in range(30)])) == 30 * 31 // 2 + 1
    with pytest.raises(InputError, match=f"have {2**40} labelings"):
        labelings("convex", [(i, i * i) for i in range(40)])
    with pytest.raises(InputError, match="at most 60"):
        labelings("convex", [(i, i) for i in range(61)])


@pytest.mark.parametrize(
    ("cls", "points", "labeling", "forged"),
    [
        ("rectangle", SQUARE, "1010", {"realizable": True, "box": [[0, 1], [0, 1]]}),
        ("rectangle", SQUARE, "1010", {"realizable": True, "box": None}),
        ("rectangle", SQUARE, "1100", {"box": [[0, 1], [0, 1]], "ones": [1, 2], "zero": 3}),
        ("rectangle", SQUARE, "1100", {"box": [[0, 1], [0, 1]], "ones": [1, 3], "zero": 4}),
        ("rectangle", SQUARE, "1100", {"box": [[0, 1], [0, 0]], "ones": [1, 2], "zero": 3}),
        ("rectangle", SQUARE, "1100", {"box": [[0, 1], [0, 0]], "ones": [1, 2], "zero": 2}),
        ("convex", [(0, 0), (1, 1), (2, 2)], "101", {"realizable": True, "corners": [1, 3]}),
        ("convex", SQUARE, "1000", {"realizable": True, "corners": []}),
        # Crossing diagonals rule out a half-plane, but not a convex set.
        ("convex", SQUARE, "1010", certificate("halfplane", SQUARE, "1010").to_dict()),
    ],
)
def test_verifier_rejects_invalid_certificate(cls, points, labeling, forged):
    proofs = build_certificates(cls, points) | {labeling: {"realizable": False} | forged}
    assert verify_certificates(cls, points, proofs) == [
        f"point set 'set': the certificate of '{labeling}' does not verify"
    ]
