"""Classes on the real line. Each realizes exactly the labelings that avoid one alternating pattern.

A labeling avoids the pattern 1010… of length d + 1 when, starting from 0 at −∞, the label changes
at most d times: never for constant zero, once for thresholds, 2j times for j intervals.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate, combinations, pairwise, zip_longest
from operator import xor

from vcreport.theory.certificates import Intervals, Obstruction
from vcreport.theory.points import compute_common_denominator, compute_point_masks, scale_to_integer


def get_forbidden_pattern(d: int) -> str:
    """Return the pattern 1010… of length `d` + 1."""
    return ("10" * (d + 1))[: d + 1]


def enumerate_masks(points: Sequence[Fraction], d: int) -> set[int]:
    """Return the labelings with at most `d` label changes, as bit masks.

    A change flips the label of one point and of all points to its right.
    """
    suffix_masks = list(accumulate(reversed(compute_point_masks(points)), xor))
    masks: set[int] = set()
    for change_count in range(d + 1):
        masks.update(reduce(xor, flips, 0) for flips in combinations(suffix_masks, change_count))
    return masks


def certify(points: Sequence[Fraction], labeling: str, d: int) -> Intervals | Obstruction:
    """Certify `labeling` of the exact `points` for the class with at most `d` label changes.

    Return the Intervals that realize it, or an Obstruction: either a repeated point with two
    labels, or points whose labels form the forbidden pattern.
    """
    denominator = compute_common_denominator(points)
    x = [scale_to_integer(point, denominator) for point in points]
    order = sorted(range(len(x)), key=x.__getitem__)
    # For each label change: the index of the next point, and a doubled half-integer endpoint in
    # the gap before that point.
    changes = [(i, 2 * x[i] - 1) for i in order[:1] if labeling[i] == "1"]
    for i, j in pairwise(order):
        if labeling[i] == labeling[j]:
            continue
        if x[i] == x[j]:
            return Obstruction("repeat", (i + 1, j + 1), labeling[i] + labeling[j])
        changes.append((j, (x[i] + x[j]) | 1))
    if len(changes) > d:
        offending = tuple(i + 1 for i, _ in changes[: d + 1])
        return Obstruction("pattern", offending, get_forbidden_pattern(d))

    endpoints = [endpoint for _, endpoint in changes]
    if len(endpoints) % 2 != d % 2:
        # Beyond the last point, close the open interval or add a threshold that covers no point.
        endpoints.append(2 * max(x, default=0) + 1)
    scale = 2 * denominator
    scaled_intervals = tuple(zip_longest(endpoints[::2], endpoints[1::2]))
    intervals = tuple(
        (Fraction(left, scale), None if right is None else Fraction(right, scale))
        for left, right in scaled_intervals
    )
    return Intervals(intervals, scale, scaled_intervals)
