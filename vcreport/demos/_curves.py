"""Plot simulated estimates with their confidence intervals."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from vcreport.results.model import Json


def plot_estimates(axes: Axes, x: Sequence[float], values: Sequence[Json], **style: Any) -> None:
    """Plot a curve through the stored estimates in `values`, with a bar for each 95% interval."""
    axes.plot(x, [value["estimate"] for value in values], markersize=2.8, **style)
    # Plot all bars as one line, separated by NaN, to keep the SVG small.
    separator = float("nan")
    bar_x: list[float] = []
    bar_y: list[float] = []
    for position, value in zip(x, values, strict=True):
        bar_x += [position, position, separator]
        bar_y += [value["low"], value["high"], separator]
    axes.plot(bar_x, bar_y, color=style["color"], linewidth=0.8)
