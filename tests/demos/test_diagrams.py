"""Check the geometry of the diagrams against the definitions that they illustrate."""

import math
from itertools import product

import numpy as np
import pytest
from support import draw_figure, run_demo

import vcreport

KITE = [[0, 0], [2, 1], [0, 4], [-2, 1]]


def get_plotted_points(axes, label):
    """Return the coordinates of all points that `labelled_points` drew with `label`."""
    points = []
    for line in axes.lines:
        if line.get_label() == f"_{label}":
            points += map(tuple, line.get_xydata())
    return points


@pytest.mark.parametrize(
    ("class_name", "points", "deleted", "coordinates"),
    [
        ("threshold", [1], 1, [1]),
        ("interval", [1, 2, 3], 2, [1, 2, 3]),
        ("halfplane", KITE, 1, [1, 2, 3, 4]),
        ("interval", list(range(12)), 9, [1, 2, 3, 9]),
    ],
)
def test_sauer_cubes_show_split_of_restricted_family(class_name, points, deleted, coordinates):
    override = f'sauer={{class="{class_name}", points={points}, delete={deleted}}}'
    cube = run_demo("sauer", override)["values"]["cube"]
    assert cube["coordinates"] == coordinates
    reordered_points = [points[i - 1] for i in coordinates if i != deleted] + [points[deleted - 1]]
    family = vcreport.labelings(class_name, reordered_points)
    assert {y + "0" for y in cube["F0"]} | {y + "1" for y in cube["F1"]} == family
    (axes,) = draw_figure("sauer", "zh", override).axes
    # Each member of the family appears once in F0 or F1, and once more in U or I.
    assert len(get_plotted_points(axes, 1)) == 2 * len(family)
    assert len(get_plotted_points(axes, 0)) == 2 * (2 ** len(coordinates) - len(family))


def test_growth_region_labeling_matches_enclosing_circles():
    (axes,) = draw_figure("growth-regions", "en").axes
    circles = {3: axes.patches[:3], 4: axes.patches[3:]}
    for text in axes.texts:
        labeling = text.get_text()
        is_inside = [
            math.dist(text.get_position(), circle.center) < circle.radius
            for circle in circles[len(labeling)]
        ]
        assert "".join("1" if flag else "0" for flag in is_inside) == labeling
    regions = run_demo("growth")["values"]["regions"]
    assert (len(axes.texts), regions["arcs"]) == (8 + 14, 14 - 8)


def test_line_class_intervals_cover_exactly_the_ones():
    (axes,) = draw_figure("line_classes", "en").axes
    (cover,) = (line for line in axes.lines if line.get_alpha())
    endpoints = cover.get_xdata()
    height = cover.get_ydata()[0]
    for label in (0, 1):
        row = [x for x, y in get_plotted_points(axes, label) if y == height]
        assert [
            endpoints[0] < x < endpoints[1] or endpoints[3] < x < endpoints[4] for x in row
        ] == [bool(label)] * 3


def test_swap_grid_shows_each_difference_and_sum():
    override = (
        "swaps={first=[1,4,2], second=[3,2,6], first_labels='011', second_labels='100', rho=[0]}"
    )
    rows = np.array(
        [row["differences"] for row in run_demo("swaps", override)["values"]["behaviours"]]
    )
    (axes,) = draw_figure("swaps-grid", "en", override).axes
    grids = rows, rows * [1, -1, 1]
    triangle_counts = [len(patch.get_path()) // 3 for patch in axes.patches]
    assert triangle_counts == [(grid == sign).sum() for grid, sign in product(grids, (1, -1))]
    bars = [line.get_ydata() for line in axes.lines if line.get_label() == "_sums"]
    heights = np.concatenate([np.subtract(y[1::3], y[::3]) for y in bars])
    sums = np.abs(np.concatenate(grids).sum(axis=1))
    assert heights / heights.max() == pytest.approx(sums / sums.max())
