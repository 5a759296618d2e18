"""Closed convex sets in the plane. A labeling is unrealizable if the ones' hull contains a zero.

So the realized labelings correspond to the subsets in convex position: the vertices of those hulls.
"""

from collections.abc import Iterator, Sequence
from functools import cmp_to_key
from itertools import permutations

from vcreport.errors import InputError
from vcreport.theory.certificates import Polygon, RadonDependence
from vcreport.theory.points import Pair, Vector, compute_point_masks, to_lattice, turn
from vcreport.theory.separation import (
    build_radon_dependence,
    compute_convex_hull,
    iter_convex_combinations,
)

MAX_POINTS = 60

# A convex chain's first vertex, which is its lexicographically smallest, and its last two
# vertices. A chain of one edge repeats the first vertex.
ChainState = tuple[Vector, Vector, Vector]


def enumerate_masks(points: Sequence[Vector]) -> set[int]:
    """Return the realized labelings as bit masks.

    A polygon covers the fan of triangles from its first vertex.
    """
    masks = dict(zip(sorted(set(points)), compute_point_masks(points), strict=True))
    # For each directed line p → q, the mask of the points on it or to its left.
    not_right_of = {}
    for p, q in permutations(masks, 2):
        not_right_of[p, q] = sum(mask for x, mask in masks.items() if turn(p, q, x) >= 0)
    covered_masks: dict[ChainState, list[int]] = {}
    for (a, p, q), predecessors in _iter_chain_states(points):
        if predecessors:
            triangle_mask = not_right_of[a, p] & not_right_of[p, q] & not_right_of[q, a]
            extended_masks: list[int] = []
            for predecessor in predecessors:
                extended_masks += [mask | triangle_mask for mask in covered_masks[predecessor]]
            covered_masks[a, p, q] = extended_masks
        else:
            between_mask = sum(mask for x, mask in masks.items() if a <= x <= q)
            covered_masks[a, p, q] = [not_right_of[a, q] & not_right_of[q, a] & between_mask]
    return {0, *masks.values()}.union(*covered_masks.values())


def count_labelings(points: Sequence[Vector]) -> int:
    """Return len(enumerate_masks(points)), without enumerating them."""
    polygon_counts: dict[ChainState, int] = {}
    for state, predecessors in _iter_chain_states(points):
        if predecessors:
            polygon_counts[state] = sum(polygon_counts[previous] for previous in predecessors)
        else:
            polygon_counts[state] = 1
    return 1 + len(set(points)) + sum(polygon_counts.values())


def compute_local_dimension(points: Sequence[Vector]) -> int:
    """Return the maximum number of `points` in convex position."""
    max_vertex_counts: dict[ChainState, int] = {}
    for state, predecessors in _iter_chain_states(points):
        previous_counts = (max_vertex_counts[previous] for previous in predecessors)
        max_vertex_counts[state] = 1 + max(previous_counts, default=1)
    return max(max_vertex_counts.values(), default=len(set(points)))


def certify_labeling(points: Sequence[Pair], labeling: str) -> Polygon | RadonDependence:
    """Return the hull of the ones, or one zero as a convex combination of up to three vertices."""
    lattice_points, scale = to_lattice(points)
    labelled_points = list(zip(lattice_points, labeling, strict=True))
    hull = compute_convex_hull({x for x, label in labelled_points if label == "1"})
    for zero in (x for x, label in labelled_points if label == "0"):
        weights = {zero: 1} if zero in hull else next(iter_convex_combinations(zero, hull), None)
        if weights:
            zero_weights = {zero: sum(weights.values())}
            return build_radon_dependence((weights, zero_weights), labelled_points, scale)
    return Polygon(tuple(lattice_points.index(vertex) + 1 for vertex in hull))


def _iter_chain_states(points: Sequence[Vector]) -> Iterator[tuple[ChainState, list[ChainState]]]:
    """Yield each state of a convex chain with its predecessor states, in topological order."""
    distinct_points = sorted(set(points))
    if len(distinct_points) > MAX_POINTS:
        raise InputError(f"convex sets can be counted on at most {MAX_POINTS} distinct points")
    for i, a in enumerate(distinct_points):
        previous_vertices: dict[Vector, list[Vector]] = {}
        for q in _sort_anticlockwise(a, distinct_points[i + 1 :]):
            yield (a, a, q), []
            candidates = [p for p in previous_vertices if turn(a, p, q) > 0]
            for p in candidates:
                yield (a, p, q), [(a, o, p) for o in previous_vertices[p] if turn(o, p, q) > 0]
            previous_vertices[q] = [a, *candidates]


def _sort_anticlockwise(origin: Vector, points: Sequence[Vector]) -> list[Vector]:
    """Sort `points`, all lexicographically greater than `origin`, by their angle around it."""

    def compare_angles(p: Vector, q: Vector) -> int:
        return turn(origin, q, p)

    return sorted(points, key=cmp_to_key(compare_angles))
