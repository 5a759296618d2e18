"""Certificates that a labeling is, or is not, realizable.

Points are numbered from 1. The field names are keys in results.json.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Literal

from vcreport.results.exact import stored

# (left, right), (bottom, top)
Box = tuple[tuple[Fraction, Fraction], tuple[Fraction, Fraction]]


class Certificate:
    """The base class of all certificates. `realizable` is the verdict that one proves."""

    realizable: ClassVar[bool]

    def to_dict(self) -> dict[str, Any]:
        """Return `realizable` and the fields as JSON data.

        Integers stay integers, and other rationals are encoded losslessly by `stored`.
        """
        fields = {name: _to_json(value) for name, value in vars(self).items()}
        return {"realizable": self.realizable, **fields}


@dataclass(frozen=True)
class Separator(Certificate):
    """A half-plane that realizes the labeling, and each point's margin (2y − 1)(w·x + b) > 0."""

    realizable = True
    w: tuple[int, int]
    b: int
    margins: tuple[int, ...]


@dataclass(frozen=True)
class RadonDependence(Certificate):
    """An affine dependence α that proves that the hulls of the ones and the zeros intersect.

    Σα = 0 and Σαx = 0, with α ≥ 0 on ones and α ≤ 0 on zeros. α is non-zero at the `offending`
    points, `c` is the sum of its positive entries, and `common_point` lies in both hulls.
    """

    realizable = False
    alpha: tuple[int, ...]
    c: int
    offending: tuple[int, ...]
    common_point: tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Intervals(Certificate):
    """The intervals on which a realizing hypothesis is 1.

    An endpoint of None is +∞, and no endpoint coincides with a point. `scaled_intervals` has the
    endpoints multiplied by `scale`, which makes them integers; `scale` is 2 for integer points.
    """

    realizable = True
    intervals: tuple[tuple[Fraction, Fraction | None], ...]
    scale: int
    scaled_intervals: tuple[tuple[int, int | None], ...]


@dataclass(frozen=True)
class Obstruction(Certificate):
    """Points whose labels form the class's forbidden pattern, or one point with two labels."""

    realizable = False
    reason: Literal["pattern", "repeat"]
    offending: tuple[int, ...]
    pattern: str


@dataclass(frozen=True)
class Rectangle(Certificate):
    """The bounding box of the ones, which contains no zero. None is the empty rectangle."""

    realizable = True
    box: Box | None


@dataclass(frozen=True)
class BoxedZero(Certificate):
    """The bounding box of up to four `ones`, and a point `zero`, labelled 0, that it contains."""

    realizable = False
    box: Box
    ones: tuple[int, ...]
    zero: int


@dataclass(frozen=True)
class Polygon(Certificate):
    """The vertices of the convex hull of the ones, anticlockwise. The hull contains no zero."""

    realizable = True
    corners: tuple[int, ...]


def _to_json(value: object) -> object:
    if isinstance(value, tuple):
        return [_to_json(item) for item in value]
    return stored(value) if isinstance(value, Fraction) else value
