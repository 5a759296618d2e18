"""Generate random instances of the self-checks, solved by the same steps as the handout's."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from vcreport.theory.cover import crowded_lines
from vcreport.theory.points import Vector, all_labelings, turn
from vcreport.theory.sauer import dimension, split
from vcreport.theory.swaps import signed_sum_tail, swap_probability

T = TypeVar("T")
# Values for a subset of the fields of `Exercises`.
Instance = dict[str, Any]


def _choose_random_option(rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.random() * len(options))]


def _sample_options(rng: Generator, options: Sequence[T], count: int) -> list[T]:
    """Return `count` elements of `options`, sampled without replacement."""
    return [options[index] for index in np.argsort(rng.random(len(options)))[:count]]


def _make_grid(size: int) -> list[Vector]:
    return [(x, y) for x in range(size) for y in range(size)]


def local_dimension(rng: Generator) -> Instance:
    """Generate five or six points in order along a slanted line, and one point off the line."""
    x, y = _choose_random_option(rng, _make_grid(4))
    dx, dy = _choose_random_option(rng, [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 3), (3, 2)])
    steps = sorted(_sample_options(rng, range(7), _choose_random_option(rng, (5, 6))))
    line = tuple((x + step * dx, y + step * dy) for step in steps)
    off_line_points = [point for point in _make_grid(5) if turn(line[0], line[1], point)]
    return {"collinear": line, "off_the_line": _choose_random_option(rng, off_line_points)}


def radon(rng: Generator) -> Instance:
    """Generate a convex quadrilateral whose diagonals cross at a lattice point.

    The coefficients of its affine dependence are small integers.
    """
    while True:
        points = _sample_options(rng, _make_grid(7), 4)
        areas = [(-1) ** i * turn(*points[:i], *points[i + 1 :]) for i in range(4)]
        if sum(area > 0 for area in areas) != 2 or 0 in areas:
            continue
        alpha = [area // math.gcd(*areas) for area in areas]
        positive_terms = [(a, point) for a, point in zip(alpha, points, strict=True) if a > 0]
        total = sum(a for a, _ in positive_terms)
        weighted_x = sum(a * x for a, (x, _) in positive_terms)
        weighted_y = sum(a * y for a, (_, y) in positive_terms)
        is_lattice_point = weighted_x % total == 0 and weighted_y % total == 0
        # The handout's positive coefficients sum to 6. Exclude 6 so that no variant has the
        # handout's solution.
        if is_lattice_point and 3 <= total <= 12 and total != 6:
            return {"radon": tuple(points)}


def two_intervals(rng: Generator) -> Instance:
    return {"two_intervals_n": _choose_random_option(rng, range(8, 19))}


def deletion_split(rng: Generator) -> Instance:
    """Generate seven labelings and a coordinate to delete.

    For F, U and I, counting bounds the dimension, and the first coordinates attain that bound.
    """

    def is_prefix_shattered(family: Sequence[str] | frozenset[str], length: int) -> bool:
        return dimension({labeling[:length] for labeling in family}) == length

    while True:
        family = sorted(_sample_options(rng, all_labelings(4), 7))
        coordinate = _choose_random_option(rng, range(1, 5))
        parts = split(family, coordinate)
        if (
            is_prefix_shattered(family, 2)
            and is_prefix_shattered(parts.U, 2)
            and is_prefix_shattered(parts.I, 1)
        ):
            return {"family": tuple(family), "delete": coordinate}


def degenerate(rng: Generator) -> Instance:
    """Generate seven grid points with three to five lines through three, and none through more."""
    while True:
        points = sorted(_sample_options(rng, _make_grid(5), 7))
        line_count = sum(turn(*triple) == 0 for triple in combinations(points, 3))
        if 3 <= line_count <= 5 and crowded_lines(points) == {3: line_count}:
            return {"crowded": tuple(points)}


def swaps(rng: Generator) -> Instance:
    """Generate three behaviours on four pairs, such that their sets of bad swaps overlap."""

    def generate_row() -> tuple[int, ...]:
        return tuple(_choose_random_option(rng, (-1, 0, 1)) for _ in range(4))

    def normalize_sign(row: tuple[int, ...]) -> tuple[int, ...]:
        return max(row, tuple(-a for a in row))

    rho = Fraction(1, 2)
    while True:
        rows = [generate_row() for _ in range(3)]
        rows_up_to_sign = {normalize_sign(row) for row in rows}
        if len(rows_up_to_sign) < 3 or any(row.count(0) > 2 for row in rows):
            continue
        if swap_probability(rows, rho) < sum(signed_sum_tail(row, rho) for row in rows):
            return {"differences": tuple(rows), "rho": rho}


def sample_sizes(rng: Generator) -> Instance:
    return {
        "d": _choose_random_option(rng, range(3, 10)),
        "epsilon": Fraction(_choose_random_option(rng, (10, 12, 15, 20, 25, 30)), 100),
        "delta": Fraction(1, _choose_random_option(rng, (10, 20, 50, 100, 200))),
    }


def no_free_lunch(rng: Generator) -> Instance:
    return {"points_per_example": _choose_random_option(rng, range(3, 13))}


# Each function's `__name__` selects its random stream, so renaming one changes every variant.
GENERATORS = (
    local_dimension,
    radon,
    two_intervals,
    deletion_split,
    degenerate,
    swaps,
    sample_sizes,
    no_free_lunch,
)
