"""Align two sequences of blocks, such as a chapter and its translation."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from msgspec import Struct

from vcreport.document.spacing import HAN_CHARACTER

# The kind of block that a translator may split or merge.
PARAGRAPH = "paragraph"
# A larger gap between anchors is bisected, which keeps the running time linear.
_MAX_TABLE_CELLS = 2500
# The number of English characters that translate one Han character, approximately.
_HAN_LENGTH = 3

# An index into the left sequence, and one into the right.
IndexPair = tuple[int, int]
# Corresponding blocks: their indexes in the left sequence, and those in the right.
IndexGroup = tuple[list[int], list[int]]


class Signature(Struct, frozen=True):
    """The properties by which a block is aligned. Only blocks of the same `kind` are paired."""

    kind: str
    features: frozenset[str]
    length: int


def measure_length(text: str) -> int:
    """Return a length that is similar for `text` and its translation."""
    return len(text) + (_HAN_LENGTH - 1) * len(HAN_CHARACTER.findall(text))


def compute_similarity(left: frozenset[str], right: frozenset[str]) -> float:
    """Return the Jaccard index of two sets, or 0 if both are empty."""
    shared_count = len(left & right)
    return shared_count / (len(left) + len(right) - shared_count or 1)


def align_blocks(left: Sequence[Signature], right: Sequence[Signature]) -> list[IndexPair]:
    """Return one-to-one pairs, sorted by left index.

    Blocks with equal and unique features are anchors, and are paired in any order. The gaps
    between anchors are aligned by dynamic programming.
    """
    left_indexes, right_indexes = _index_unique_signatures(left), _index_unique_signatures(right)
    anchors = {i: right_indexes[key] for key, i in left_indexes.items() if key in right_indexes}
    right_anchors = set(anchors.values())
    ordered_anchors = _select_ordered_pairs(list(anchors.items()))
    pairs = list(anchors.items())
    for start, end in pairwise([(-1, -1), *ordered_anchors, (len(left), len(right))]):
        left_gap = [i for i in range(start[0] + 1, end[0]) if i not in anchors]
        right_gap = [j for j in range(start[1] + 1, end[1]) if j not in right_anchors]
        pairs += _align_gap(left, right, left_gap, right_gap)
    return sorted(pairs)


def group_blocks(left: Sequence[Signature], right: Sequence[Signature]) -> list[IndexGroup]:
    """Partition both sequences into groups of corresponding blocks.

    An unpaired paragraph joins the adjacent group that shares more of its features. Any other
    unpaired block forms a group with one empty side.
    """
    pairs = align_blocks(left, right)
    groups: list[IndexGroup] = [([i], [j]) for i, j in pairs]
    for side, (this_side, other) in enumerate([(left, right), (right, left)]):
        group_by_index = {pair[side]: group for pair, group in zip(pairs, groups, strict=False)}
        for index, signature in enumerate(this_side):
            if index in group_by_index:
                continue
            neighbours = [group_by_index[i] for i in (index - 1, index + 1) if i in group_by_index]
            neighbours = [group for group in neighbours if group[1 - side]]
            if signature.kind == PARAGRAPH and neighbours:
                scores = [
                    _score_neighbour(
                        signature, this_side[group[side][0]], other[group[1 - side][0]]
                    )
                    for group in neighbours
                ]
                group = neighbours[scores.index(max(scores))]
            else:
                group = [], []
                groups.append(group)
            group[side].append(index)
            group_by_index[index] = group
    return [(sorted(left_group), sorted(right_group)) for left_group, right_group in groups]


def find_preceding_counterpart(pairs: Sequence[IndexPair], index: int) -> int | None:
    """Return the right index of the last of the sorted `pairs` whose left is below `index`."""
    position = bisect_left(pairs, (index, -1))
    return pairs[position - 1][1] if position else None


def _score_neighbour(
    unpaired: Signature, neighbour: Signature, counterpart: Signature
) -> tuple[int, int]:
    """Return the features and the length of `counterpart` that `neighbour` does not explain."""
    shared_features = unpaired.features & (counterpart.features - neighbour.features)
    return len(shared_features), counterpart.length - neighbour.length


def _index_unique_signatures(
    signatures: Sequence[Signature],
) -> dict[tuple[str, frozenset[str]], int]:
    indexes = defaultdict(list)
    for index, signature in enumerate(signatures):
        if signature.features:
            indexes[signature.kind, signature.features].append(index)
    return {
        key: matching_indexes[0]
        for key, matching_indexes in indexes.items()
        if len(matching_indexes) == 1
    }


def _select_ordered_pairs(pairs: list[IndexPair]) -> Iterator[IndexPair]:
    """Yield a long subsequence of the sorted `pairs` in which the right index increases too."""
    right_indexes = [j for _, j in pairs]
    matcher = SequenceMatcher(None, right_indexes, sorted(right_indexes), autojunk=False)
    for start, _, size in matcher.get_matching_blocks():
        yield from pairs[start : start + size]


def _align_gap(
    left: Sequence[Signature], right: Sequence[Signature], rows: list[int], columns: list[int]
) -> list[IndexPair]:
    """Return the order-preserving pairs of `rows` and `columns` with the highest total score."""
    if len(rows) * len(columns) > _MAX_TABLE_CELLS:
        row_middle, column_middle = len(rows) // 2, len(columns) // 2
        return [
            *_align_gap(left, right, rows[:row_middle], columns[:column_middle]),
            *_align_gap(left, right, rows[row_middle:], columns[column_middle:]),
        ]
    # totals[r][c] is the best score of rows[r:] and columns[c:].
    totals = [[0.0] * (len(columns) + 1) for _ in range(len(rows) + 1)]
    for r in reversed(range(len(rows))):
        for c in reversed(range(len(columns))):
            paired_total = totals[r + 1][c + 1] + _score_pair(left[rows[r]], right[columns[c]])
            totals[r][c] = max(paired_total, totals[r + 1][c], totals[r][c + 1])
    pairs = []
    r = c = 0
    while r < len(rows) and c < len(columns):
        if totals[r][c] == totals[r + 1][c + 1] + _score_pair(left[rows[r]], right[columns[c]]):
            pairs.append((rows[r], columns[c]))
            r, c = r + 1, c + 1
        elif totals[r][c] == totals[r + 1][c]:
            r += 1
        else:
            c += 1
    return pairs


def _score_pair(left: Signature, right: Signature) -> float:
    if left.kind != right.kind:
        return -1
    length_ratio = min(left.length, right.length) / max(left.length, right.length, 1)
    return 1 + compute_similarity(left.features, right.features) + length_ratio / 2
