"""The VC dimension of a family of labelings, and the deletion split that proves Sauer's lemma."""

from collections.abc import Collection
from dataclasses import dataclass

from vcreport.errors import InputError


@dataclass(frozen=True)
class Split:
    """The labelings that had 0 (`F0`) and 1 (`F1`) at a deleted coordinate, without it."""

    F0: frozenset[str]
    F1: frozenset[str]

    @property
    def U(self) -> frozenset[str]:
        """The union of `F0` and `F1`: the family restricted to the other coordinates."""
        return self.F0 | self.F1

    @property
    def I(self) -> frozenset[str]:  # noqa: E743
        """The intersection of `F0` and `F1`: the restrictions that occur with both labels."""
        return self.F0 & self.F1


def split(family: Collection[str], coordinate: int) -> Split:
    """Delete `coordinate`, counted from 1, from every labeling of `family`.

    The result satisfies |F| = |U| + |I|. Raise InputError if `coordinate` is out of range, or
    unless `family` contains strings of 0s and 1s, all of one length.
    """
    n = _validate_family(family)
    if coordinate < 1 or (family and coordinate > n):
        raise InputError(f"coordinate {coordinate} cannot be deleted from labelings of length {n}")
    i = coordinate - 1
    F0 = frozenset(y[:i] + y[i + 1 :] for y in family if y[i] == "0")
    F1 = frozenset(y[:i] + y[i + 1 :] for y in family if y[i] == "1")
    return Split(F0, F1)


def dimension(family: Collection[str]) -> int:
    """Return the size of the largest set of coordinates that `family` shatters, by search.

    Return −1 for the empty family. Raise InputError unless `family` contains strings of 0s and 1s,
    all of one length.
    """
    if not family:
        return -1
    _validate_family(family)
    members = set(family)
    columns = [int("".join(column), 2) for column in zip(*members, strict=True)]
    max_dimension = len(members).bit_length() - 1

    def search_columns(cells: list[int], candidates: list[int], max_depth: int) -> int:
        """Return how many `candidates` can be added so that each splits every cell in two.

        Cells and columns are bit masks over the members.
        """
        splitting_columns = [c for c in candidates if all(0 != cell & c != cell for cell in cells)]
        best_count = 0
        for i, column in enumerate(splitting_columns):
            if best_count >= min(max_depth, len(splitting_columns) - i):
                break
            halves: list[int] = []
            for cell in cells:
                halves += (cell & column, cell & ~column)
            added_count = 1 + search_columns(halves, splitting_columns[i + 1 :], max_depth - 1)
            best_count = max(best_count, added_count)
        return best_count

    return search_columns([(1 << len(members)) - 1], columns, max_dimension)


def _validate_family(family: Collection[str]) -> int:
    """Validate the labelings of `family`, and return their common length."""
    lengths = {len(labeling) for labeling in family}
    if len(lengths) > 1 or any(labeling.strip("01") for labeling in family):
        raise InputError("a family must contain strings of 0 and 1, all of one length")
    return max(lengths, default=0)
