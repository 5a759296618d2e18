"""Empirical risk minimization over unions of at most j intervals, by dynamic programming.

Covering a point removes an error if its label is 1 and adds one if it is 0. So a fit is a choice of
at most j segments of the sorted sample with the largest total gain, which takes O(mj) steps.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcreport.errors import InputError
from vcreport.results.exact import MAX_EXACT_INTEGER, parse_rational
from vcreport.theory.points import get_first_entries
from vcreport.theory.ranges import MAX_SAMPLE_SIZE, check_work, validate_integer

MAX_CELLS = 10**8

GapIndexes = NDArray[np.intp]


@dataclass(frozen=True)
class Fit:
    """The number of misclassified examples, and the fitted intervals from left to right."""

    errors: int
    intervals: tuple[tuple[Fraction, Fraction], ...]


class SegmentTable:
    """The optimal choices of up to `max_segments` disjoint segments in each row of `gains`.

    A segment is bounded by two gap indexes. Gap i is before column i.
    """

    def __init__(self, gains: NDArray[Any], max_segments: int) -> None:
        row_count, column_count = gains.shape
        self._prefix_sums = np.zeros((row_count, column_count + 1), gains.dtype)
        gains.cumsum(axis=1, out=self._prefix_sums[:, 1:])
        # Layer j has, for each gap, the maximum total gain of j segments to the left of it.
        self._best_gains = np.zeros((max_segments + 1, row_count, column_count + 1), gains.dtype)
        for j in range(max_segments):
            best_start_gains = np.maximum.accumulate(
                self._best_gains[j] - self._prefix_sums, axis=1
            )
            np.maximum.accumulate(
                best_start_gains + self._prefix_sums, axis=1, out=self._best_gains[j + 1]
            )

    def get_max_gain(self, j: int) -> NDArray[Any]:
        """Return, for each row, the maximum total gain of at most `j` segments."""
        return self._best_gains[j, :, -1]

    def find_endpoints(self, j: int) -> GapIndexes:
        """Return, for each row, the two gap indexes that bound each of `j` optimal segments.

        An unused segment is (0, 0). Ties are broken by the fewest segments, and then, from the last
        endpoint backwards, by the leftmost gap.
        """
        rows = np.arange(len(self._prefix_sums))
        endpoints = np.zeros((len(rows), j, 2), np.intp)
        remaining_gain = self.get_max_gain(j)
        for k in range(j, 0, -1):
            previous_gains = self._best_gains[k - 1]
            right = (self._best_gains[k] >= remaining_gain[:, None]).argmax(axis=1)
            start_gain = remaining_gain - self._prefix_sums[rows, right]
            left = (previous_gains - self._prefix_sums >= start_gain[:, None]).argmax(axis=1)
            is_used = previous_gains[:, -1] < self.get_max_gain(k)
            endpoints[is_used, k - 1] = np.column_stack([left, right])[is_used]
            remaining_gain = np.where(is_used, previous_gains[rows, left], remaining_gain)
        return endpoints


def fit_intervals(points: Iterable[Any], labels: Iterable[Any], j: int) -> Fit:
    """Return the union of at most `j` intervals that misclassifies the fewest examples.

    `points` are numbers, and `labels` has a 0 or 1 for each, as a list or a string. An endpoint
    lies midway between two adjacent points, or half a unit beyond the outermost one. Raise
    InputError for invalid arguments, or if distinct points times `j` exceeds MAX_CELLS.
    """
    coordinates = _parse_coordinates(points)
    is_one = _parse_labels(labels, len(coordinates))
    j = validate_integer("j", j, 0, 2**63 - 1)
    # Comparing floats is much faster, so the exact values only break ties.
    order = sorted(range(len(coordinates)), key=lambda i: (float(coordinates[i]), coordinates[i]))
    distinct_coordinates, gains = [], []
    for coordinate, indexes in groupby(order, coordinates.__getitem__):
        distinct_coordinates.append(coordinate)
        gains.append(sum(1 if is_one[i] else -1 for i in indexes))
    # More intervals than there are runs of positive gains cannot reduce the errors.
    runs = groupby(gain > 0 for gain in gains)
    j = min(j, sum(is_positive for is_positive, _ in runs))
    check_work("the number of distinct points times j", len(distinct_coordinates) * j, MAX_CELLS)
    table = SegmentTable(np.array([gains], np.int32), j)
    intervals = []
    for left_gap, right_gap in table.find_endpoints(j)[0].tolist():
        if left_gap < right_gap:
            left = _compute_gap_midpoint(distinct_coordinates, left_gap)
            right = _compute_gap_midpoint(distinct_coordinates, right_gap)
            intervals.append((left, right))
    return Fit(sum(is_one) - int(table.get_max_gain(j)[0]), tuple(intervals))


def _parse_coordinates(points: Iterable[Any]) -> Sequence[Any]:
    """Return numbers that have the same order as the exact values of `points`.

    Floats and small integers keep their order as floats, so they skip the conversion to Fraction.
    """
    raw_points: list[Any] | None = get_first_entries(points, MAX_SAMPLE_SIZE + 1)
    if raw_points is None or len(raw_points) > MAX_SAMPLE_SIZE:
        raise InputError(f"the points must be a list of at most {MAX_SAMPLE_SIZE:,} numbers")
    if all(map(_is_float_safe, raw_points)):
        return list(map(float, raw_points))
    coordinates = []
    for number, point in enumerate(raw_points, 1):
        try:
            coordinates.append(parse_rational(point))
        except InputError as error:
            raise InputError(f"point {number}: {error}") from None
    return coordinates


def _is_float_safe(point: object) -> bool:
    """Return whether `point` is a float or an integer of magnitude at most 2⁵³."""
    if isinstance(point, float):
        return abs(point) <= MAX_EXACT_INTEGER
    if isinstance(point, (int, np.integer)) and not isinstance(point, bool):
        return abs(int(point)) <= MAX_EXACT_INTEGER
    return False


def _parse_labels(labels: Iterable[Any], point_count: int) -> list[bool]:
    """Validate `labels` and convert them to booleans."""
    raw_labels = (
        list(labels) if isinstance(labels, str) else get_first_entries(labels, point_count + 1)
    )
    if raw_labels is None or len(raw_labels) != point_count:
        raise InputError(
            f"the labels must be a list or a string of length {point_count}, one for each point"
        )
    for number, label in enumerate(raw_labels, 1):
        if not np.isscalar(label) or label not in (0, 1, "0", "1"):
            raise InputError(f"label {number} is {label!r:.40}, but must be 0 or 1")
    return [label in (1, "1") for label in raw_labels]


def _compute_gap_midpoint(coordinates: Sequence[Any], gap: int) -> Fraction:
    """Return the exact midpoint of gap `gap`. The two outer gaps have length 1."""

    def to_fraction(i: int) -> Fraction:
        return Fraction(str(coordinates[i]))

    left = to_fraction(gap - 1) if gap > 0 else to_fraction(0) - 1
    right = to_fraction(gap) if gap < len(coordinates) else to_fraction(-1) + 1
    return (left + right) / 2
