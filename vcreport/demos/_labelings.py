"""Draw a grid with one panel for each labeling of a small point set in the plane."""

import math
from collections import defaultdict
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from vcreport.plotting.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    NARROW_WIDTH,
    PAPER,
    VERMILION,
    WIDTH,
    legend_below,
)
from vcreport.results.model import Json

Point = tuple[float, float]
ShapesByKind = defaultdict[str, list[list[Point]]]

# In sketch units. The column width and row height include the spacing between panels.
COLUMN_WIDTH = 1.72
ROW_HEIGHT = 2.0
HEADING_HEIGHT = 0.45

LEGEND_ROW_INCHES = 0.25


def draw_labelings(records: Sequence[Json], labels: dict[str, str], narrow: bool) -> Figure:
    """Draw each record as a heading and one panel per labeling.

    A panel shows the separating line, or the intersecting convex hulls if there is none.
    """
    figure_width, column_count, legend_rows = (NARROW_WIDTH, 4, 2.5) if narrow else (WIDTH, 8, 1)
    font_size = 9 if narrow else 8
    figure = Figure()
    axes = figure.add_subplot()
    shapes: ShapesByKind = defaultdict(list)
    top = 0.0
    for record in records:
        axes.text(0, top - 0.08, labels["heading"].format_map(record), va="top")
        low, high = record["sketch"]["frame"]
        for index, labeling in enumerate(sorted(record["certificates"])):
            row, column = divmod(index, column_count)
            x = column * COLUMN_WIDTH - low
            y = top - HEADING_HEIGHT - row * ROW_HEIGHT - high
            for kind, shape in _get_panel_shapes(record, labeling):
                shapes[kind].append([(x + dx, y + dy) for dx, dy in shape])
            is_impossible = labeling in record["impossible"]
            caption = labels["impossible"].format(labeling=labeling) if is_impossible else labeling
            axes.text(x + 0.5, y + low - 0.07, caption, ha="center", va="top", size=font_size)
        top -= HEADING_HEIGHT + math.ceil(record["total"] / column_count) * ROW_HEIGHT

    grid_width = column_count * COLUMN_WIDTH - 0.12
    legend_height = LEGEND_ROW_INCHES * legend_rows
    figure_height = figure_width * -top / grid_width + legend_height
    figure.set_size_inches(figure_width, figure_height)
    figure.subplots_adjust(0, legend_height / figure_height, 1, 1)
    axes.set(xlim=(-0.05, grid_width - 0.05), ylim=(top, 0))
    axes.set_axis_off()
    _draw_shapes(axes, shapes, labels)
    legend_below(figure, 2 if narrow else 5)
    return figure


def _get_panel_shapes(record: Json, labeling: str) -> list[tuple[str, Sequence[Point]]]:
    """Return the (kind, vertices) pairs of the panel for `labeling`, in sketch coordinates."""
    points = record["sketch"]["points"]
    marks = record["sketch"]["marks"][labeling]
    low, high = record["sketch"]["frame"]
    shapes: list[tuple[str, Sequence[Point]]] = [
        ("frame", [(low, low), (high, low), (high, high), (low, high), (low, low)])
    ]
    shapes += [(label, [point]) for label, point in zip(labeling, points, strict=True)]
    if "common_point" not in marks:
        return shapes + [(kind, marks[kind]) for kind in ("region", "line") if marks[kind]]
    offending_indices = [number - 1 for number in record["certificates"][labeling]["offending"]]
    for label in "01":
        hull = [points[i] for i in offending_indices if labeling[i] == label]
        if len(hull) > 2:
            hull.append(hull[0])  # Close the polygon.
        shapes.append(("hulls", hull))
    return [*shapes, ("common_point", [marks["common_point"]])]


def _draw_shapes(axes: Axes, shapes: ShapesByKind, labels: dict[str, str]) -> None:
    """Draw all shapes of each kind as one path, to keep the SVG small."""

    def build_path(kind: str) -> Path:
        return Path.make_compound_path(*map(Path, shapes[kind]))

    def plot_shapes(
        kind: str, style: str, color: str, marker_size: float = 0, face_color: str | None = None
    ) -> None:
        # A NaN vertex separates consecutive lines. Markers need no separator.
        separator = [] if marker_size else [(float("nan"), float("nan"))]
        vertices: list[Point] = []
        for shape in shapes[kind]:
            vertices += shape + separator
        if vertices:
            x, y = zip(*vertices, strict=True)
            axes.plot(
                x, y, style, color=color, ms=marker_size, mfc=face_color, lw=1, label=labels[kind]
            )

    axes.add_artist(PathPatch(build_path("region"), facecolor=FAINT, linewidth=0))
    axes.add_artist(PathPatch(build_path("frame"), fill=False, edgecolor=GREY, linewidth=0.4))
    plot_shapes("line", "-", BLUE)
    plot_shapes("hulls", "--", VERMILION)
    plot_shapes("common_point", "x", VERMILION, 8)
    # Label 0 has a larger marker than label 1, so that both are visible on a duplicate point.
    plot_shapes("0", "o", INK, 5.5, PAPER)
    plot_shapes("1", "o", INK, 4)
