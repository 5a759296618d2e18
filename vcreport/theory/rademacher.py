"""Exact Rademacher complexity, and Massart's bound on it."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import islice

import numpy as np

from vcreport.errors import InputError

MAX_POINTS = 28
MAX_LABELINGS = 500_000

# A distance table has a row for each value of the first _ROW_BITS bits, and _COLUMN_COUNT columns.
_ROW_BITS = 16
_COLUMN_COUNT = 64


def rademacher(labelings: Iterable[str]) -> Fraction:
    """Return the Rademacher complexity E max_f (1/n) Σ σᵢ(2fᵢ − 1) of `labelings`, exactly.

    The mean is over all 2ⁿ sign vectors σ, and the sum equals n minus twice the Hamming distance
    between σ and f. Raise InputError unless `labelings` has 1 to MAX_LABELINGS strings of 0s and
    1s, all of one length n from 1 to MAX_POINTS.
    """
    masks, n = _parse_labelings(labelings)
    return 1 - Fraction(2 * _sum_nearest_distances(masks, n), n * 2**n)


def threshold_rademacher(n: int) -> Fraction:
    """Return the exact Rademacher complexity of thresholds on `n` ≥ 1 distinct points.

    It is 2/n times the mean maximum of a random walk W. By reflection,
    P(max ≥ r) = P(Wₙ ≥ r) + P(Wₙ > r), which sums to E|Wₙ| − P(Wₙ > 0).
    """
    central_probability = Fraction(math.comb(n - 1, n // 2), 2 ** (n - 1))
    return_probability = 0 if n % 2 else central_probability
    return 2 * (n * central_probability - Fraction(1 - return_probability, 2)) / n


def massart_bound(labeling_count: int, n: int) -> float:
    """Return Massart's bound √(2 ln|F| / n) for |F| = `labeling_count` labelings of `n` points."""
    return math.sqrt(2 * math.log(labeling_count) / n)


def _sum_nearest_distances(masks: list[int], n: int) -> int:
    """Sum, over all 2ⁿ bit vectors, the Hamming distance to the nearest of `masks`.

    The low bits are compared with each mask directly. The distances are then propagated along the
    high bits one at a time, so that the running time barely depends on the number of masks.
    """
    row_bits = min(n, _ROW_BITS)
    suffix_count = 2 ** (n - row_bits)
    prefixes, suffixes = np.divmod(sorted(masks), suffix_count)
    rows, row_starts = np.unique(prefixes, return_index=True)
    bit_counts = np.array([suffix.bit_count() for suffix in range(suffix_count)], np.uint8)
    total = 0
    for first_column in range(0, suffix_count, _COLUMN_COUNT):
        columns = np.arange(
            first_column, min(first_column + _COLUMN_COUNT, suffix_count), dtype=np.uint16
        )
        distances = np.full((2**row_bits, len(columns)), n, np.uint8)
        suffix_distances = bit_counts[suffixes.astype(np.uint16)[:, None] ^ columns]
        distances[rows] = np.minimum.reduceat(suffix_distances, row_starts)
        for bit in range(row_bits):
            low, high = distances.reshape(2**bit, 2, -1).swapaxes(0, 1)
            np.minimum(low, high + 1, out=low)
            np.minimum(high, low + 1, out=high)
        total += int(distances.sum())
    return total


def _parse_labelings(labelings: Iterable[str]) -> tuple[list[int], int]:
    """Validate `labelings`, and return their bit masks and the number of points."""
    if isinstance(labelings, str) or not isinstance(labelings, Iterable):
        raise InputError('the labelings must be a set or a list of strings, such as ["01", "11"]')
    family = list(islice(labelings, MAX_LABELINGS + 1))
    if not 1 <= len(family) <= MAX_LABELINGS:
        raise InputError(f"there must be from 1 to {MAX_LABELINGS:,} labelings")
    for labeling in family:
        if not isinstance(labeling, str) or labeling.strip("01") or len(labeling) != len(family[0]):
            raise InputError(
                f"invalid labeling {labeling!r:.40}; the labelings must be strings of 0 and 1, "
                "all of one length"
            )
    n = len(family[0])
    if not 1 <= n <= MAX_POINTS:
        raise InputError(f"the labelings must have a length from 1 to {MAX_POINTS}, not {n}")
    return [int(labeling, 2) for labeling in family], n
