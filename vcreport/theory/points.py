"""Parse points into exact rationals, scale them to integers, and encode labelings as bit masks."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from fractions import Fraction
from itertools import chain, islice
from typing import TypeVar

from vcreport.errors import InputError
from vcreport.results.exact import parse_rational

# A point in the plane with exact coordinates.
Pair = tuple[Fraction, Fraction]
# A point or a direction with integer coordinates.
Vector = tuple[int, int]
PointT = TypeVar("PointT", Fraction, Vector)

# The maximum size of a point set.
MAX_POINTS = 500
# The maximum size of a point set for which the results store every labeling.
MAX_LISTED_POINTS = 8
MAX_DENOMINATOR_DIGITS = 500
_MAX_DENOMINATOR = 10**MAX_DENOMINATOR_DIGITS


def parse_points(points: object, dimension: int) -> list[list[Fraction]]:
    """Return the exact coordinates of `points`: numbers if `dimension` is 1, or pairs if it is 2.

    Raise InputError for an invalid point, too many points, or too large a common denominator.
    """
    description, example = (
        ("a number", "3") if dimension == 1 else ("a pair of numbers", "[3, 0.5]")
    )
    raw_points = get_first_entries(points, MAX_POINTS + 1)
    if raw_points is None:
        raise InputError(f"the points must be a list, and each point {description}")
    if len(raw_points) > MAX_POINTS:
        raise InputError(f"a set may have at most {MAX_POINTS} points")
    rows = []
    for number, point in enumerate(raw_points, 1):
        coordinates = get_first_entries(point, 3)
        if dimension == 1:
            has_valid_shape = coordinates is None
        else:
            has_valid_shape = coordinates is not None and len(coordinates) == 2
        if not has_valid_shape:
            raise InputError(
                f"point {number} is {str(point)[:40]}, but for this class each point must be "
                f"{description}, such as {example}"
            )
        try:
            rows.append([parse_rational(coordinate) for coordinate in coordinates or [point]])
        except InputError as error:
            raise InputError(f"point {number}: {error}") from None
    # Called only to reject a common denominator that is too large.
    compute_common_denominator(chain.from_iterable(rows))
    return rows


def compute_common_denominator(coordinates: Iterable[Fraction]) -> int:
    """Return the least common denominator. Raise InputError if it has too many digits."""
    denominator = 1
    for x in coordinates:
        denominator = math.lcm(denominator, x.denominator)
        if denominator > _MAX_DENOMINATOR:
            raise InputError(
                "the coordinates must have a common denominator of at most "
                f"{MAX_DENOMINATOR_DIGITS} digits; round them to decimals"
            )
    return denominator


def scale_to_integer(x: Fraction, scale: int) -> int:
    """Return x · `scale`, where `scale` is a multiple of the denominator of `x`."""
    return x.numerator * (scale // x.denominator)


def to_lattice(points: Sequence[Pair]) -> tuple[list[Vector], int]:
    """Scale `points` by their common denominator. Return the integer points and that factor.

    Scaling does not change which labelings are realizable.
    """
    scale = compute_common_denominator(chain.from_iterable(points))
    return [(scale_to_integer(x, scale), scale_to_integer(y, scale)) for x, y in points], scale


def turn(p: Vector, q: Vector, r: Vector) -> int:
    """Return the determinant of the vectors (1, p), (1, q) and (1, r).

    It is positive if `p`, `q`, `r` turn left, negative if they turn right, and 0 if collinear.
    """
    return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])


def compute_point_masks(points: Sequence[PointT]) -> list[int]:
    """Return, for each distinct point in ascending order, the bit mask of its occurrences.

    The first of `points` is the most significant bit.
    """
    masks = dict.fromkeys(sorted(points), 0)
    for bit, point in enumerate(reversed(points)):
        masks[point] |= 1 << bit
    return list(masks.values())


def format_labeling(mask: int, n: int) -> str:
    """Format `mask` as a labeling of `n` points, most significant bit first."""
    return bin(mask | 1 << n)[3:]


def all_labelings(n: int) -> list[str]:
    """Return all 2ⁿ labelings of `n` points in ascending order, from "00…0" to "11…1"."""
    return [format_labeling(mask, n) for mask in range(2**n)]


def get_first_entries(value: object, max_count: int) -> list[object] | None:
    """Return the first `max_count` entries of `value`, an ordered collection.

    Return None for any other value, including a string, a mapping or a set.
    """
    if isinstance(value, (int, str, bytes, Mapping, Set)) or not isinstance(value, Iterable):
        return None
    return list(islice(value, max_count))
