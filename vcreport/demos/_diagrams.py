"""Draw the common elements of diagrams: an empty canvas, text, and many shapes as one artist."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vcreport.plotting.style import INK, NARROW_WIDTH, PAPER, WIDTH

Point = Sequence[float]

# Slightly larger than the font size of a chart, because a diagram has more free space.
TEXT_SIZE = 11


def canvas(height: float, narrow: bool = False) -> tuple[Figure, Axes]:
    """Create a figure with hidden axes, in which coordinates are inches from the lower left."""
    width = NARROW_WIDTH if narrow else WIDTH
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return figure, axes


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Draw `text` centered at (`x`, `y`). `style` overrides the alignment and the font size."""
    axes.text(x, y, text, **{"ha": "center", "va": "center_baseline", "size": TEXT_SIZE, **style})


def marks(axes: Axes, points: Iterable[Point], marker: str, **style: Any) -> None:
    """Draw `marker` at each of `points`, as one artist."""
    if point_list := list(points):
        x, y = zip(*point_list, strict=True)
        axes.plot(x, y, linestyle="", marker=marker, clip_on=False, **style)


def strokes(axes: Axes, lines: Iterable[Iterable[Point]], **style: Any) -> None:
    """Draw the polylines in `lines` as one artist, separated by NaN vertices."""
    separator = (float("nan"), float("nan"))
    vertices: list[Point] = []
    for line in lines:
        vertices += [*line, separator]
    if vertices:
        x, y = zip(*vertices, strict=True)
        axes.plot(x, y, clip_on=False, **style)


def labelled_points(axes: Axes, points: Iterable[Point], labeling: str, size: float = 7) -> None:
    """Draw `points` filled for label 1 and hollow for label 0, as in every handout figure."""
    examples = list(zip(points, labeling, strict=True))
    for label, face_color in (("0", PAPER), ("1", INK)):
        label_points = [point for point, y in examples if y == label]
        marks(
            axes, label_points, "o", color=INK, mfc=face_color, ms=size, zorder=4, label=f"_{label}"
        )
