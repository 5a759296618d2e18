"""The hypothesis classes behind one interface.

Every public method takes points as a user enters them, and parses them with `read`. A labeling is
a string such as "1010", in which character i is the label of point i.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from vcreport.errors import InputError
from vcreport.theory import convex, halfplanes, line, rectangles, separation
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.certificates import Certificate
from vcreport.theory.cover import regions
from vcreport.theory.points import MAX_POINTS, Pair, format_labeling, parse_points, to_lattice

MAX_LABELINGS = 500_000


@dataclass(frozen=True)
class HypothesisClass(ABC):
    """A set of binary classifiers, with exact algorithms for its labelings of a finite set.

    `vc_dimension` is None if the dimension is infinite. `most_points` is the maximum number of
    points on which labelings can be counted.
    """

    vc_dimension: int | None
    most_points: ClassVar[int] = MAX_POINTS

    @abstractmethod
    def read(self, points: object) -> Sequence[Any]:
        """Parse `points` into exact numbers or pairs. Raise InputError if they are invalid."""

    def growth(self, n: int) -> int:
        """Return Π(n), the maximum number of labelings of `n` points.

        For a class whose growth function is not known exactly, return Sauer's bound on it.
        """
        return sauer_bound(n, n if self.vc_dimension is None else self.vc_dimension)

    def count(self, points: object) -> int:
        """Return the number of labelings that the class realizes on `points`."""
        return len(self._enumerate_masks(self.read(points)))

    @abstractmethod
    def local_dimension(self, points: object) -> int:
        """Return the size of the largest shattered subset of `points`."""

    @abstractmethod
    def _enumerate_masks(self, points: Sequence[Any]) -> set[int]:
        """Return the realized labelings of the parsed `points` as bit masks."""

    @abstractmethod
    def _certify_labeling(self, points: Sequence[Any], labeling: str) -> Certificate:
        """Return the certificate of a valid `labeling` of the parsed `points`."""

    def labelings(self, points: object) -> set[str]:
        """Return the labelings that the class realizes on `points`.

        Raise InputError if there are more than MAX_LABELINGS.
        """
        exact_points = self.read(points)
        may_exceed_limit = self.growth(len(set(exact_points))) > MAX_LABELINGS
        if may_exceed_limit and (count := self.count(exact_points)) > MAX_LABELINGS:
            raise InputError(
                f"these points have {count} labelings, and at most {MAX_LABELINGS} can be listed"
            )
        return {
            format_labeling(mask, len(exact_points)) for mask in self._enumerate_masks(exact_points)
        }

    def certificate(self, points: object, labeling: str) -> Certificate:
        """Return a certificate that the class does, or does not, realize `labeling` on `points`.

        Raise InputError unless `labeling` is a string with one 0 or 1 for each point.
        """
        exact_points = self.read(points)
        n = len(exact_points)
        if not isinstance(labeling, str) or len(labeling) != n or labeling.strip("01"):
            raise InputError(
                f"the labeling is {labeling!r:.40}, but must be a string with one 0 or 1 "
                f"for each point, {n} in all"
            )
        return self._certify_labeling(exact_points, labeling)


class LineClass(HypothesisClass):
    """The functions on ℝ that start at 0 and change value at most `vc_dimension` times."""

    vc_dimension: int

    def read(self, points: object) -> list[Fraction]:
        return [x for (x,) in parse_points(points, 1)]

    def count(self, points: object) -> int:
        return self.growth(len(set(self.read(points))))

    def local_dimension(self, points: object) -> int:
        return min(self.vc_dimension, len(set(self.read(points))))

    def _enumerate_masks(self, points: Sequence[Fraction]) -> set[int]:
        return line.enumerate_masks(points, self.vc_dimension)

    def _certify_labeling(self, points: Sequence[Fraction], labeling: str) -> Certificate:
        return line.certify(points, labeling, self.vc_dimension)


class PlaneClass(HypothesisClass):
    """A hypothesis class on ℝ²."""

    def read(self, points: object) -> list[Pair]:
        return [(x, y) for x, y in parse_points(points, 2)]


class HalfPlanes(PlaneClass):
    """The half-planes 1{w·x + b ≥ 0} on ℝ², with w = 0 allowed."""

    vc_dimension: int

    def growth(self, n: int) -> int:
        return regions(n, self.vc_dimension)

    def local_dimension(self, points: object) -> int:
        return halfplanes.compute_lifted_rank(to_lattice(self.read(points))[0])

    def _enumerate_masks(self, points: Sequence[Pair]) -> set[int]:
        return halfplanes.enumerate_masks(to_lattice(points)[0])

    def _certify_labeling(self, points: Sequence[Pair], labeling: str) -> Certificate:
        return separation.certify_labeling(points, labeling)


class Rectangles(PlaneClass):
    """Closed axis-aligned rectangles, including degenerate and empty ones."""

    def count(self, points: object) -> int:
        return rectangles.count_labelings(self.read(points))

    def local_dimension(self, points: object) -> int:
        return rectangles.compute_local_dimension(self.read(points))

    def _enumerate_masks(self, points: Sequence[Pair]) -> set[int]:
        return rectangles.enumerate_masks(points)

    def _certify_labeling(self, points: Sequence[Pair], labeling: str) -> Certificate:
        return rectangles.certify_labeling(points, labeling)


class ConvexSets(PlaneClass):
    """Closed convex sets, including the empty set."""

    most_points = convex.MAX_POINTS

    def count(self, points: object) -> int:
        return convex.count_labelings(to_lattice(self.read(points))[0])

    def local_dimension(self, points: object) -> int:
        return convex.compute_local_dimension(to_lattice(self.read(points))[0])

    def _enumerate_masks(self, points: Sequence[Pair]) -> set[int]:
        return convex.enumerate_masks(to_lattice(points)[0])

    def _certify_labeling(self, points: Sequence[Pair], labeling: str) -> Certificate:
        return convex.certify_labeling(points, labeling)


HALF_PLANES = HalfPlanes(3)
# The classes on ℝ, by name.
LINE_CLASSES = {
    "constant": LineClass(0),
    "threshold": LineClass(1),
    "interval": LineClass(2),
    "two_intervals": LineClass(4),
}
# The classes whose VC dimension is finite and whose growth function is known exactly.
COUNTED_CLASSES: dict[str, LineClass | HalfPlanes] = {**LINE_CLASSES, "halfplane": HALF_PLANES}
# All built-in classes, by name.
CLASSES: dict[str, HypothesisClass] = {
    **COUNTED_CLASSES,
    "rectangle": Rectangles(4),
    "convex": ConvexSets(None),
}


def labelings(cls: str, points: object) -> set[str]:
    """Return the labelings that the class named `cls`, a key of CLASSES, realizes on `points`.

    Each is a string such as "1010", in which character i is the label of point i. Raise InputError
    for an unknown class, invalid points, or more than MAX_LABELINGS labelings.
    """
    return _get_class(cls).labelings(points)


def certificate(cls: str, points: object, labeling: str) -> Certificate:
    """Return a proof that the class named `cls` does, or does not, realize `labeling` on `points`.

    The result's `realizable` is the verdict, and `to_dict()` gives the proof as JSON data. Raise
    InputError for an unknown class, invalid points or an invalid labeling.
    """
    return _get_class(cls).certificate(points, labeling)


def _get_class(cls: str) -> HypothesisClass:
    if not isinstance(cls, str) or cls not in CLASSES:
        raise InputError(f"unknown class {cls!r:.40}; it must be one of {', '.join(CLASSES)}")
    return CLASSES[cls]
