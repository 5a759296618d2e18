"""Enumerate the labelings that half-planes 1{w·x + b ≥ 0} realize, in integer arithmetic."""

from collections.abc import Sequence
from itertools import accumulate, combinations, groupby
from operator import itemgetter, xor

from vcreport.theory.points import Vector, compute_point_masks, turn


def enumerate_masks(points: Sequence[Vector]) -> set[int]:
    """Return the realized labelings as bit masks, in O(n² log n) steps.

    A labeling splits the order of the projections w·x in two. As w rotates through a half circle,
    that order changes only where w is normal to a pair of points, which then swap ranks.
    """
    masks = compute_point_masks(points)
    ranks = list(range(len(masks)))
    prefix_masks = list(accumulate(masks, xor, initial=0))
    realized_masks = set(prefix_masks)
    for _, pairs in groupby(_sort_pairs_by_slope(sorted(set(points))), itemgetter(0)):
        changed_ranks = []
        for _, i, j in pairs:
            changed_ranks.append(ranks[j])
            prefix_masks[ranks[j]] ^= masks[i] ^ masks[j]
            ranks[i], ranks[j] = ranks[j], ranks[i]
        # Collinear points swap simultaneously, so no w has the intermediate orders.
        realized_masks.update(prefix_masks[rank] for rank in changed_ranks)
    full_mask = prefix_masks[-1]
    return realized_masks | {full_mask ^ mask for mask in realized_masks}


def compute_lifted_rank(points: Sequence[Vector]) -> int:
    """Return the rank of the vectors (1, x).

    Points are shattered if and only if these vectors are linearly independent.
    """
    distinct_points = sorted(set(points))
    if len(distinct_points) < 3:
        return len(distinct_points)
    return (
        3
        if any(turn(distinct_points[0], distinct_points[1], point) for point in distinct_points)
        else 2
    )


def _sort_pairs_by_slope(points: Sequence[Vector]) -> list[tuple[int, int, int]]:
    """Return a sorted (slope, i, j) for each non-vertical pair of the ascending `points`.

    Vertical pairs swap only at the end of the rotation. `slope` is the floor of the true slope
    times width². Unequal slopes differ by at least 1/width², so these floors differ too.
    """
    width_squared = (points[-1][0] - points[0][0]) ** 2 if points else 0
    return sorted(
        ((q[1] - p[1]) * width_squared // (q[0] - p[0]), i, j)
        for (i, p), (j, q) in combinations(enumerate(points), 2)
        if p[0] != q[0]
    )
