"""Cover's count of regions, and its correction for collinear points."""

import math
from collections import Counter
from collections.abc import Sequence

from vcreport.theory.binomials import sauer_bound
from vcreport.theory.points import Vector


def regions(n: int, q: int) -> int:
    """Return Cover's count N(n, q) = 2 Σ_{j < q} C(n − 1, j), or 1 for n = 0.

    This is the number of regions into which `n` hyperplanes through the origin, in general
    position, divide a space of dimension `q`.
    """
    return 2 * sauer_bound(n - 1, q - 1) if n else 1


def direction(p: Vector, q: Vector) -> Vector:
    """Return the canonical direction of the line through the distinct points `p` and `q`.

    The vector is in lowest terms, and is the same for every `q` on one line through `p`.
    """
    x, y = max((q[0] - p[0], q[1] - p[1]), (p[0] - q[0], p[1] - q[1]))
    divisor = math.gcd(x, y)
    return x // divisor, y // divisor


def crowded_lines(points: Sequence[Vector]) -> dict[int, int]:
    """Map each ℓ ≥ 3, ascending, to the number of lines through exactly ℓ distinct `points`.

    An ℓ with no such line is omitted.
    """
    distinct_points = set(points)
    # A line through ℓ points is counted once from each of them.
    incidence_counts: Counter[int] = Counter()
    for p in distinct_points:
        neighbour_counts = Counter(direction(p, q) for q in distinct_points if q != p)
        incidence_counts.update(count + 1 for count in neighbour_counts.values() if count > 1)
    return {size: incidences // size for size, incidences in sorted(incidence_counts.items())}


def line_cost(point_count: int) -> int:
    """Return (ℓ − 1)(ℓ − 2), the labelings that ℓ collinear points remove from Cover's count."""
    return (point_count - 1) * (point_count - 2)


def count_from_lines(points: Sequence[Vector]) -> int:
    """Return the number of half-plane labelings of `points`, without enumerating them.

    The points may be repeated or collinear.
    """
    deficit = sum(
        line_count * line_cost(size) for size, line_count in crowded_lines(points).items()
    )
    return regions(len(set(points)), 3) - deficit
