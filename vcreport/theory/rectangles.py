"""Closed axis-aligned rectangles.

A labeling is unrealizable if the bounding box of the ones contains a zero.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, product
from operator import or_

from vcreport.theory.certificates import BoxedZero, Rectangle
from vcreport.theory.points import Pair, Vector


def enumerate_masks(points: Sequence[Pair]) -> set[int]:
    """Return the realized labelings as bit masks.

    There is the all-zero labeling, and one for each box that has a point on every side.
    """
    ranked_points = _rank_coordinates(points)
    left_of = _compute_prefix_masks([x for x, _ in ranked_points])
    below = _compute_prefix_masks([y for _, y in ranked_points])
    masks = {0}
    for left, right, bottoms, tops in _iter_tight_boxes(ranked_points):
        slab_mask = left_of[right + 1] ^ left_of[left]
        for bottom, top in product(bottoms, tops):
            masks.add(slab_mask & (below[top + 1] ^ below[bottom]))
    return masks


def count_labelings(points: Sequence[Pair]) -> int:
    """Return len(enumerate_masks(points)), without enumerating them."""
    boxes = _iter_tight_boxes(_rank_coordinates(points))
    return 1 + sum(len(bottoms) * len(tops) for *_, bottoms, tops in boxes)


def compute_local_dimension(points: Sequence[Pair]) -> int:
    """Return the size of the largest shattered subset of `points`.

    A subset is shattered when each of its points is alone on some side of its bounding box.
    """
    ranked_points = _rank_coordinates(points)
    transposed_points = [(y, x) for x, y in ranked_points]
    return max(
        [
            min(len(ranked_points), 1),
            *_iter_shattered_sizes(ranked_points),
            *_iter_shattered_sizes(transposed_points),
        ]
    )


def certify_labeling(points: Sequence[Pair], labeling: str) -> Rectangle | BoxedZero:
    """Return the bounding box of the ones, together with a zero inside it if there is one."""
    one_indexes = [i for i, label in enumerate(labeling) if label == "1"]
    if not one_indexes:
        return Rectangle(None)
    by_x = sorted(one_indexes, key=lambda i: points[i][0])
    by_y = sorted(one_indexes, key=lambda i: points[i][1])
    left, right = points[by_x[0]][0], points[by_x[-1]][0]
    bottom, top = points[by_y[0]][1], points[by_y[-1]][1]
    box = (left, right), (bottom, top)
    for i, (x, y) in enumerate(points):
        if labeling[i] == "0" and left <= x <= right and bottom <= y <= top:
            extreme_numbers = sorted({by_x[0] + 1, by_x[-1] + 1, by_y[0] + 1, by_y[-1] + 1})
            return BoxedZero(box, tuple(extreme_numbers), i + 1)
    return Rectangle(box)


def _rank_coordinates(points: Sequence[Pair]) -> list[Vector]:
    """Replace each coordinate by its rank, since a rectangle's labeling depends only on order."""
    xs = sorted({x for x, _ in points})
    ys = sorted({y for _, y in points})
    return [(bisect_left(xs, x), bisect_left(ys, y)) for x, y in points]


def _compute_prefix_masks(ranks: Sequence[int]) -> list[int]:
    """Return, for each rank, the bit mask of the points of lower rank."""
    masks = [0] * len(ranks)
    for bit, rank in enumerate(reversed(ranks)):
        masks[rank] |= 1 << bit
    return list(accumulate(masks, or_, initial=0))


def _group_by_column(ranked_points: Sequence[Vector]) -> list[list[int]]:
    """Return the ascending y ranks of the points in each column, from left to right."""
    columns = groupby(sorted(set(ranked_points)), key=lambda point: point[0])
    return [[y for _, y in column] for _, column in columns]


def _iter_tight_boxes(
    ranked_points: Sequence[Vector],
) -> Iterator[tuple[int, int, list[int], list[int]]]:
    """Yield (left, right, bottoms, tops) for the boxes that have a point on every side.

    Every combination of one of `bottoms` and one of `tops` is such a box.
    """
    columns = _group_by_column(ranked_points)
    for left, left_column in enumerate(columns):
        rows: list[int] = []
        seen_rows: set[int] = set()
        for right, right_column in enumerate(columns[left:], left):
            for y in set(right_column) - seen_rows:
                insort(rows, y)
            seen_rows.update(right_column)
            start = 0
            for y in sorted({*left_column, *right_column}):
                if y > min(left_column[-1], right_column[-1]):
                    break
                # With the bottom at or just below y, the top must include the next point of
                # both columns.
                min_top = max(
                    column[bisect_left(column, y)] for column in (left_column, right_column)
                )
                stop = bisect_right(rows, y)
                yield left, right, rows[start:stop], rows[bisect_left(rows, min_top) :]
                start = stop


def _iter_shattered_sizes(ranked_points: Sequence[Vector]) -> Iterator[int]:
    """Yield the size of the largest shattered subset for each leftmost and rightmost point.

    It is 2, plus 1 if a higher point lies between them, plus 1 if a lower point does.
    """
    columns = _group_by_column(ranked_points)
    for left, left_column in enumerate(columns):
        lowest, highest = len(ranked_points), -1
        for right_column in columns[left + 1 :]:
            for end_heights in product(left_column, right_column):
                yield 2 + int(highest > max(end_heights)) + int(lowest < min(end_heights))
            lowest, highest = min(lowest, right_column[0]), max(highest, right_column[-1])
