"""Certify one half-plane labeling with a separating line, or with a point in both convex hulls."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, product

from vcreport.theory.certificates import RadonDependence, Separator
from vcreport.theory.points import Pair, Vector, to_lattice, turn

# Non-zero weights on a few points labelled 1, and on a few labelled 0.
Weights = tuple[dict[Vector, int], dict[Vector, int]]


def certify_labeling(points: Sequence[Pair], labeling: str) -> Separator | RadonDependence:
    """Return a separating half-plane, or a proof that the hulls of ones and zeros intersect."""
    lattice_points, scale = to_lattice(points)
    labelled_points = list(zip(lattice_points, labeling, strict=True))
    ones = compute_convex_hull({point for point, label in labelled_points if label == "1"})
    zeros = compute_convex_hull({point for point, label in labelled_points if label == "0"})
    if not ones or not zeros:
        return Separator((0, 0), 1 if ones else -1, (1,) * len(points))
    weights = next(_iter_intersections(ones, zeros), None)
    if weights is not None:
        return build_radon_dependence(weights, labelled_points, scale)
    (w1, w2), b = _find_widest_separator(ones, zeros)
    margins = tuple(abs(w1 * x1 + w2 * x2 + b) for x1, x2 in lattice_points)
    return Separator((w1 * scale, w2 * scale), b, margins)


def compute_convex_hull(points: set[Vector]) -> list[Vector]:
    """Return the vertices of the convex hull, anticlockwise (Andrew's monotone chain)."""
    sorted_points = sorted(points)
    if len(sorted_points) < 3:
        return sorted_points
    vertices: list[Vector] = []
    for sweep in (sorted_points, sorted_points[::-1]):
        chain: list[Vector] = []
        for point in sweep:
            while len(chain) > 1 and turn(chain[-2], chain[-1], point) <= 0:
                chain.pop()
            chain.append(point)
        vertices += chain[:-1]
    return vertices


def _get_edges(hull: list[Vector]) -> list[tuple[Vector, Vector]]:
    return list(pairwise(hull + hull[:1] if len(hull) > 2 else hull))


def _iter_intersections(ones: list[Vector], zeros: list[Vector]) -> Iterator[Weights]:
    """Yield the weights of points that lie in both the hulls `ones` and `zeros`.

    Hulls intersect at a shared vertex, where two edges cross, or at a vertex inside the other hull.
    """
    for point in sorted(set(ones) & set(zeros)):
        yield {point: 1}, {point: 1}
    for (p, q), (r, s) in product(_get_edges(ones), _get_edges(zeros)):
        weight_r, weight_s = turn(p, q, s), turn(p, q, r)
        if weight_r * weight_s >= 0:
            continue
        weight_p, weight_q = turn(r, s, q), turn(r, s, p)
        if weight_p * weight_q < 0:
            yield {p: abs(weight_p), q: abs(weight_q)}, {r: abs(weight_r), s: abs(weight_s)}
    for point in ones:
        for zero_weights in iter_convex_combinations(point, zeros):
            yield {point: sum(zero_weights.values())}, zero_weights
    for point in zeros:
        for one_weights in iter_convex_combinations(point, ones):
            yield one_weights, {point: sum(one_weights.values())}


def iter_convex_combinations(x: Vector, hull: list[Vector]) -> Iterator[dict[Vector, int]]:
    """Yield weights that express `x` as a convex combination of at most three vertices of `hull`.

    Yield nothing if `x` is outside the hull. The weights are integers and are not normalized.
    """
    if len(hull) == 2:
        p, q = hull
        if turn(p, q, x) == 0 and p < x < q:
            yield {p: q[0] - x[0] + abs(q[1] - x[1]), q: x[0] - p[0] + abs(x[1] - p[1])}
    for q, r in pairwise(hull[1:]):
        p = hull[0]
        if turn(p, q, x) >= 0 and turn(x, q, r) >= 0 and turn(p, x, r) >= 0:
            yield {p: turn(x, q, r), q: turn(p, x, r), r: turn(p, q, x)}


def build_radon_dependence(
    weights: Weights, labelled_points: list[tuple[Vector, str]], scale: int
) -> RadonDependence:
    """Build the certificate for `weights`, in lowest terms. `scale` is that of `to_lattice`."""
    one_weights, zero_weights = weights
    divisor = math.gcd(*one_weights.values(), *zero_weights.values())
    alpha = [0] * len(labelled_points)
    for side_weights, label, sign in ((one_weights, "1", 1), (zero_weights, "0", -1)):
        for point, weight in side_weights.items():
            alpha[labelled_points.index((point, label))] = sign * weight // divisor
    total_weight = sum(one_weights.values())
    weighted_x = sum(weight * x for (x, _), weight in one_weights.items())
    weighted_y = sum(weight * y for (_, y), weight in one_weights.items())
    denominator = total_weight * scale
    common_point = Fraction(weighted_x, denominator), Fraction(weighted_y, denominator)
    offending = tuple(number for number, entry in enumerate(alpha, 1) if entry)
    return RadonDependence(tuple(alpha), total_weight // divisor, offending, common_point)


def _find_widest_separator(ones: list[Vector], zeros: list[Vector]) -> tuple[Vector, int]:
    """Return integer (w, b) of the maximum-margin line between two disjoint hulls.

    Its normal is that of an edge, or the difference of the two nearest vertices.
    """
    differences = ((p[0] - q[0], p[1] - q[1]) for p, q in product(ones, zeros))
    normals = [(q[1] - p[1], p[0] - q[0]) for p, q in _get_edges(ones) + _get_edges(zeros)]
    directions = [
        min(differences, key=_compute_squared_norm),
        *normals,
        *((-x, -y) for x, y in normals),
    ]

    def compute_gap(w: Vector) -> tuple[int, int]:
        """Return the maximum of w·x over the zeros, and its minimum over the ones."""
        low = max(w[0] * x + w[1] * y for x, y in zeros)
        high = min(w[0] * x + w[1] * y for x, y in ones)
        return low, high

    def compute_squared_width(w: Vector) -> Fraction | int:
        low, high = compute_gap(w)
        return Fraction((high - low) ** 2, _compute_squared_norm(w)) if low < high else 0

    w1, w2 = max(directions, key=compute_squared_width)
    divisor = math.gcd(w1, w2)
    w = w1 // divisor, w2 // divisor
    doubled_midpoint = sum(compute_gap(w))
    if doubled_midpoint % 2:
        return (2 * w[0], 2 * w[1]), -doubled_midpoint
    return w, -doubled_midpoint // 2


def _compute_squared_norm(w: Vector) -> int:
    return w[0] ** 2 + w[1] ** 2
