"""Map points and certificates into the unit square, for figures and labs to draw directly.

The map is exact and affine, so it preserves every labeling, and loses no precision for points far
from the origin.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from vcreport.theory.certificates import (
    Box,
    BoxedZero,
    Certificate,
    Intervals,
    Polygon,
    RadonDependence,
    Rectangle,
    Separator,
)
from vcreport.theory.points import Pair

# Lines and intervals are clipped to this frame.
FRAME_MIN, FRAME_MAX = Fraction(-1, 4), Fraction(5, 4)
_FRAME_CORNERS = [
    (FRAME_MIN, FRAME_MIN),
    (FRAME_MAX, FRAME_MIN),
    (FRAME_MAX, FRAME_MAX),
    (FRAME_MIN, FRAME_MAX),
]


@dataclass(frozen=True)
class Sketch:
    """The drawing data of a point set, in normalized coordinates rounded to three decimals.

    `frame` is the [min, max] of both axes, and `points` has an [x, y] for each point. `marks` maps
    a labeling to a dict with `region` and `line`, `common_point`, `intervals` or `outline`,
    depending on the type of its certificate.
    """

    frame: list[float]
    points: list[list[float]]
    marks: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class _Axis:
    """An affine map of [start, start + length] onto [0, 1]."""

    start: Fraction
    length: Fraction

    @classmethod
    def from_values(cls, values: Sequence[Fraction]) -> "_Axis":
        """Create the axis that spans `values`. A single value is mapped to 1/2."""
        low, high = min(values, default=Fraction(0)), max(values, default=Fraction(0))
        return cls(low, high - low) if low < high else cls(low - 1, Fraction(2))

    def normalize_coordinate(self, value: Fraction | None) -> Fraction:
        """Map `value` onto the axis and clip it to the frame. None is +∞."""
        if value is None:
            return FRAME_MAX
        return min(max((value - self.start) / self.length, FRAME_MIN), FRAME_MAX)


def sketch(points: Sequence[Any], certificates: Mapping[str, Certificate]) -> Sketch:
    """Return the Sketch of the exact `points` and of `certificates`, which are keyed by labeling.

    Points on a line are given y = 0. A certificate with no geometry to draw gets no mark.
    """
    pairs = [point if isinstance(point, tuple) else (point, Fraction(0)) for point in points]
    x_axis = _Axis.from_values([x for x, _ in pairs])
    y_axis = _Axis.from_values([y for _, y in pairs])

    def normalize_point(point: Pair) -> list[float]:
        x, y = point
        return _round_pair((x_axis.normalize_coordinate(x), y_axis.normalize_coordinate(y)))

    def normalize_interval(left: Fraction, right: Fraction | None) -> list[float]:
        return _round_pair((x_axis.normalize_coordinate(left), x_axis.normalize_coordinate(right)))

    normalized_points = [normalize_point(pair) for pair in pairs]
    marks: dict[str, dict[str, Any]] = {}
    for labeling, certificate in certificates.items():
        match certificate:
            case Separator((w1, w2), b):
                shifted_b = b + w1 * x_axis.start + w2 * y_axis.start
                marks[labeling] = _clip_half_plane(
                    w1 * x_axis.length, w2 * y_axis.length, shifted_b
                )
            case RadonDependence(common_point=common_point):
                marks[labeling] = {"common_point": normalize_point(common_point)}
            case Intervals(intervals):
                marks[labeling] = {
                    "intervals": [normalize_interval(left, right) for left, right in intervals]
                }
            case Rectangle(box) | BoxedZero(box):
                corners = _get_corners(box) if box else []
                marks[labeling] = {"outline": [normalize_point(corner) for corner in corners]}
            case Polygon(numbers):
                marks[labeling] = {"outline": [normalized_points[number - 1] for number in numbers]}
    return Sketch(_round_pair((FRAME_MIN, FRAME_MAX)), normalized_points, marks)


def _get_corners(box: Box) -> list[Pair]:
    (left, right), (bottom, top) = box
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _clip_half_plane(w1: Fraction, w2: Fraction, b: Fraction) -> dict[str, Any]:
    """Return the part of the frame that is labelled 1, and its boundary line's endpoints."""
    region, line = [], []
    scored_corners = [(corner, w1 * corner[0] + w2 * corner[1] + b) for corner in _FRAME_CORNERS]
    for (p, score_p), (q, score_q) in pairwise([*scored_corners, scored_corners[0]]):
        if score_p > 0:
            region.append(_round_pair(p))
        if (score_p > 0) != (score_q > 0):
            t = score_p / (score_p - score_q)
            line.append(_round_pair((p[0] + t * (q[0] - p[0]), p[1] + t * (q[1] - p[1]))))
            region.append(line[-1])
    return {"region": region, "line": line}


def _round_pair(pair: Pair) -> list[float]:
    return [float(round(value, 3)) for value in pair]
