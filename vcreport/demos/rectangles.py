"""Certify every labeling of a few standard point sets for rectangles and for convex sets."""

import math
from collections.abc import Mapping
from itertools import product

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import (
    BLUE,
    GREY,
    INK,
    NARROW_WIDTH,
    PAPER,
    VERMILION,
    WIDTH,
    legend_below,
)
from vcreport.results.model import Json
from vcreport.results.storing import plain
from vcreport.theory.verify import unverified_sets

from ._records import certified

DIAMOND = [(1, 0), (0, 1), (-1, 0), (0, -1)]
SETS: dict[str, tuple[str, list[tuple[int, int]]]] = {
    "diamond": ("rectangle", DIAMOND),
    "square": ("rectangle", [(-1, -1), (1, -1), (1, 1), (-1, 1)]),
    "centred": ("rectangle", [*DIAMOND, (0, 0)]),
    "grid": ("rectangle", list(product((-1, 0, 1), (-1, 0, 1)))),
    "hexagon": ("convex", [(2, 0), (1, 2), (-1, 2), (-2, 0), (-1, -2), (1, -2)]),
    "inside": ("convex", [(0, 0), (10, 0), (5, 10), (5, 3)]),
}
PLOTTED_LABELINGS = [
    ("diamond", "1100"),
    ("diamond", "1110"),
    ("square", "1010"),
    ("centred", "11110"),
    ("hexagon", "101101"),
    ("inside", "1110"),
]
# In sketch units, including the spacing between panels.
ROW_HEIGHT = 1.8
COLUMN_WIDTH = 1.6
FRAME = [(-0.2, -0.2), (1.2, -0.2), (1.2, 1.2), (-0.2, 1.2)]


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    sets = {
        name: certified(class_name, points, standard=True)
        for name, (class_name, points) in SETS.items()
    }
    diamond, square = sets["diamond"], sets["square"]
    hexagon, inside = sets["hexagon"], sets["inside"]
    is_verified = not verify(plain({"sets": sets}))
    claims = [
        vc.theorem(
            "rectangles.placement",
            is_verified and square.realized < diamond.realized == diamond.total,
            diamond=diamond.realized,
            square=square.realized,
        ),
        vc.theorem(
            "rectangles.convex_position",
            is_verified and hexagon.realized == hexagon.total and inside.realized < inside.total,
            hexagon=hexagon.realized,
        ),
    ]
    return vc.Outcome({"sets": sets}, claims)


def verify(values: Json) -> list[str]:
    """Report each stored certificate that fails verification by substitution (`vcreport check`)."""
    return unverified_sets(values, "sets")


def draw(values: Json, labels: Mapping[str, str], narrow: bool = False) -> Figure:
    """Draw selected labelings, each with the smallest hypothesis that contains its ones."""
    figure_width, column_count, legend_height = (
        (NARROW_WIDTH, 3, 0.45) if narrow else (WIDTH, len(PLOTTED_LABELINGS), 0.25)
    )
    grid_width = COLUMN_WIDTH * column_count
    grid_height = ROW_HEIGHT * math.ceil(len(PLOTTED_LABELINGS) / column_count)
    figure_height = figure_width * grid_height / grid_width + legend_height
    figure = Figure(figsize=(figure_width, figure_height))
    figure.subplots_adjust(0, legend_height / figure_height, 1, 1)
    axes = figure.add_subplot(xlim=(-0.3, grid_width - 0.3), ylim=(1.25 - grid_height, 1.25))
    axes.set_axis_off()
    for index, (name, labeling) in enumerate(PLOTTED_LABELINGS):
        row, column = divmod(index, column_count)
        left, bottom = column * COLUMN_WIDTH, -row * ROW_HEIGHT
        _draw_labeling(axes, left, bottom, values["sets"][name], labeling, labels)
    legend_below(figure, 2 if narrow else 3)
    return figure


def _draw_labeling(
    axes: Axes, left: float, bottom: float, record: Json, labeling: str, labels: Mapping[str, str]
) -> None:
    proof = record["certificates"][labeling]
    points = record["sketch"]["points"]

    def to_panel_coordinates(vertices: Json) -> tuple[list[float], list[float]]:
        return [left + x for x, _ in vertices], [bottom + y for _, y in vertices]

    if "alpha" in proof:
        outline = [point for point, a in zip(points, proof["alpha"], strict=True) if a > 0]
        enclosed_zeros = [record["sketch"]["marks"][labeling]["common_point"]]
    else:
        outline = record["sketch"]["marks"][labeling]["outline"]
        enclosed_zeros = [] if proof["realizable"] else [points[proof["zero"] - 1]]
    axes.fill(*to_panel_coordinates(FRAME), fill=False, edgecolor=GREY, linewidth=0.4)
    color = BLUE if proof["realizable"] else VERMILION
    axes.fill(*to_panel_coordinates(outline), facecolor=(color, 0.15), edgecolor=color, linewidth=1)
    for label, face_color in (("1", INK), ("0", PAPER)):
        label_points = [point for point, y in zip(points, labeling, strict=True) if y == label]
        axes.plot(
            *to_panel_coordinates(label_points),
            "o",
            color=INK,
            mfc=face_color,
            ms=5,
            label=labels[label],
        )
    axes.plot(
        *to_panel_coordinates(enclosed_zeros),
        "o",
        color=VERMILION,
        mfc="none",
        ms=10,
        label=labels["caught"],
    )
    caption = labels["realized" if proof["realizable"] else "fails"]
    axes.text(left + 0.5, bottom - 0.28, caption, ha="center", va="top")
