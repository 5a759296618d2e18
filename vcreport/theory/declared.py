"""A hypothesis class that a project defines by listing the labelings that it realizes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn

from vcreport.errors import InputError
from vcreport.theory.certificates import Certificate
from vcreport.theory.classes import HypothesisClass
from vcreport.theory.points import parse_points
from vcreport.theory.sauer import dimension


@dataclass(frozen=True)
class DeclaredCertificate(Certificate):
    """A verdict taken from the class's `labelings` function, with no proof."""

    realizable: bool  # type: ignore[misc]
    reason: Literal["declared"] = "declared"


class DeclaredClass(HypothesisClass):
    """A class whose module defines DIMENSION, VC_DIMENSION and `labelings(points)`.

    `load_module` returns the module of `file`, and is not called until the class is first used.
    An invalid module or labeling raises InputError with `file` as its location.
    """

    # The limit is low because every query on such a class enumerates all its labelings.
    most_points = 16

    def __init__(self, file: str, load_module: Callable[[], Any]) -> None:
        self._file = file
        self._load_module = load_module
        self._labelings_cache: dict[tuple[Any, ...], list[str]] = {}

    @cached_property
    def _module(self) -> Any:
        """The loaded and validated module."""
        module = self._load_module()
        if getattr(module, "DIMENSION", None) not in (1, 2):
            self._raise_error(
                "write DIMENSION = 1 if the points are numbers, or 2 if they are pairs"
            )
        vc_dimension = getattr(module, "VC_DIMENSION", -1)
        if vc_dimension is not None and (type(vc_dimension) is not int or vc_dimension < 0):
            self._raise_error(
                "write VC_DIMENSION = a non-negative integer, or None if it is infinite"
            )
        if not callable(getattr(module, "labelings", None)):
            self._raise_error(
                "a class needs def labelings(points), which lists the realized labelings"
            )
        return module

    @property
    def vc_dimension(self) -> int | None:
        vc_dimension: int | None = self._module.VC_DIMENSION
        return vc_dimension

    def read(self, points: object) -> list[Any]:
        rows = parse_points(points, self._module.DIMENSION)
        return [tuple(row) if len(row) == 2 else row[0] for row in rows]

    def local_dimension(self, points: object) -> int:
        return dimension(self._get_labelings(self.read(points)))

    def _enumerate_masks(self, points: Sequence[Any]) -> set[int]:
        return {int(f"0{labeling}", 2) for labeling in self._get_labelings(points)}

    def _certify_labeling(self, points: Sequence[Any], labeling: str) -> Certificate:
        return DeclaredCertificate(labeling in self._get_labelings(points))

    def _get_labelings(self, points: Sequence[Any]) -> list[str]:
        """Return the sorted labelings of `points`, which may be unsorted or repeated."""
        if tuple(points) not in self._labelings_cache:
            distinct_points = sorted(set(points))
            indexes = [distinct_points.index(point) for point in points]
            family = self._call_labelings(distinct_points) if distinct_points else {""}
            expanded_labelings = []
            for labeling in family:
                expanded_labelings.append("".join(labeling[i] for i in indexes))
            self._labelings_cache[tuple(points)] = sorted(expanded_labelings)
        return self._labelings_cache[tuple(points)]

    def _call_labelings(self, points: list[Any]) -> set[str]:
        """Call the module's `labelings` on sorted distinct `points`, and validate the result."""
        if len(points) > self.most_points:
            self._raise_error(f"a project-defined class accepts at most {self.most_points} points")
        raw_labelings = self._module.labelings(list(points))
        if not isinstance(raw_labelings, Iterable) or isinstance(raw_labelings, str):
            self._raise_error(
                f"labelings returned {raw_labelings!r:.40}; "
                "it must yield labelings, or return a list of them"
            )
        family = {self._normalize_labeling(labeling, len(points)) for labeling in raw_labelings}
        if not family:
            self._raise_error("labelings returned no labeling; every class realizes at least one")
        if self.vc_dimension is not None:
            shattered_count = dimension(family)
            if shattered_count > self.vc_dimension:
                self._raise_error(
                    f"VC_DIMENSION is {self.vc_dimension}, but the class shatters "
                    f"{shattered_count} points; increase VC_DIMENSION, or fix labelings"
                )
        return family

    def _normalize_labeling(self, labeling: Any, point_count: int) -> str:
        """Validate one labeling from the module, and convert it to a string of 0s and 1s."""
        labels = list(labeling) if isinstance(labeling, Iterable) else []
        if len(labels) != point_count or any(label not in (0, 1, "0", "1") for label in labels):
            self._raise_error(
                f"labelings returned {labeling!r:.40} for {point_count} points; "
                "each labeling must have a 0, a 1 or a boolean for each point"
            )
        return "".join(str(int(label)) for label in labels)

    def _raise_error(self, message: str) -> NoReturn:
        raise InputError(message, self._file)
