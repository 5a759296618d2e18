"""Exact probabilities over all 2ᵐ swaps of a paired sample.

A behaviour is a row of m loss differences aᵢ, each −1, 0 or 1. Swapping pair i negates aᵢ.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from vcreport.errors import InputError
from vcreport.results.exact import Real
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.ranges import MAX_PAIRS, MAX_SIGNED_SUMS, check_work, validate_real

# The target number of signed sums in memory at a time, small enough for the CPU cache.
_BLOCK_SIZE = 2**19


def swap_probability(differences: Iterable[Sequence[int]], rho: Real) -> Fraction:
    """Return P(|Σ σᵢaᵢ| / m > ρ for some row a), exactly, for m independent uniform signs σ.

    `differences` has one row of −1, 0 and 1 for each behaviour, and `rho` is at least 0. Raise
    InputError for invalid arguments, or above the limits MAX_PAIRS and MAX_SIGNED_SUMS.
    """
    exact_rho = validate_real("rho", rho)
    rows = _validate_differences(differences)
    return share_above(largest_sum_counts(rows), exact_rho)


def largest_sum_counts(rows: Sequence[Sequence[int]]) -> list[int]:
    """Return the histogram of max over `rows` of |Σ σᵢaᵢ|, over all 2ᵐ sign vectors σ.

    Entry j, from 0 to m, is the number of sign vectors whose maximum is j. Raise InputError above
    the limits MAX_PAIRS and MAX_SIGNED_SUMS.
    """
    m = len(rows[0])
    a = np.unique(np.array(rows, dtype=np.int8), axis=0)
    a = a[:, a.any(axis=0)]
    n = a.shape[1]
    if n == 0:
        return [1 << m] + [0] * m
    check_work("the number of pairs with a non-zero difference", n, MAX_PAIRS)
    check_work("the number of distinct behaviours times swaps", len(a) << n, MAX_SIGNED_SUMS)
    # Negating every sign changes no |sum|, so the first is fixed at +1. The other signs are
    # enumerated in two groups, whose sums are then combined (meet in the middle).
    inner_count = min(n - 1, max((_BLOCK_SIZE // len(a)).bit_length() - 1, n // 2))
    inner_sums = _enumerate_signed_sums(np.zeros(len(a), np.int8), a[:, n - inner_count :])
    outer_sums = _enumerate_signed_sums(a[:, 0], a[:, 1 : n - inner_count])
    counts = np.zeros(m + 1, np.int64)
    sums = np.empty_like(inner_sums)
    for offset in outer_sums.T:
        np.add(inner_sums, offset[:, None], out=sums)
        counts += np.bincount(np.abs(sums, out=sums).max(axis=0), minlength=m + 1)
    return [int(count) << (m - n + 1) for count in counts]


def share_above(counts: Sequence[int], rho: Fraction) -> Fraction:
    """Return the probability that the largest sum exceeds mρ, from `largest_sum_counts`."""
    m = len(counts) - 1
    return Fraction(sum(counts[math.floor(m * rho) + 1 :]), 1 << m)


def signed_sum_tail(row: Sequence[int], rho: Fraction) -> Fraction:
    """Return P(|Σ σᵢaᵢ| / m > ρ), exactly, for the single behaviour `row` and ρ ≥ 0.

    With n non-zero differences, j of which are negative after the swaps, the sum is n − 2j.
    """
    n = sum(map(abs, row))
    max_negative_count = math.ceil((n - len(row) * rho) / 2) - 1
    return Fraction(2 * sauer_bound(n, max_negative_count), 1 << n)


def swap_bound(m: int, rho: Fraction, behaviour_count: int = 1) -> float:
    """Return `behaviour_count` · 2 exp(−mρ²/2): Hoeffding's bound with a union bound over rows."""
    return 2 * behaviour_count * math.exp(-m * rho**2 / 2)


def _enumerate_signed_sums(start: NDArray[np.int8], columns: NDArray[np.int8]) -> NDArray[np.int8]:
    """Return, for each row, `start` plus its sum under every choice of signs for `columns`."""
    sums = start[:, None]
    for column in columns.T:
        sums = np.hstack([sums + column[:, None], sums - column[:, None]])
    return np.ascontiguousarray(sums)


def _validate_differences(differences: Iterable[Sequence[int]]) -> list[list[int]]:
    try:
        rows = [list(row) for row in differences]
        entries = set(chain.from_iterable(rows))
    except TypeError:
        raise InputError("differences must be a list of rows, each a list of -1, 0 and 1") from None
    if not entries or len({len(row) for row in rows}) > 1:
        raise InputError("differences must have at least one row, all of one non-zero length")
    if invalid_entries := entries - {-1, 0, 1}:
        example = min(map(repr, invalid_entries))
        raise InputError(f"differences may contain only -1, 0 and 1, not {example}")
    return rows
