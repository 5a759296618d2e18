"""Define the style of all figures: size, fonts, and series distinguishable without colour.

Projects contain copies of the built-in demos, so the names that those import must not change.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from vcreport.fonts import get_font_path, get_text_families
from vcreport.plotting.mathtext import patch_mathtext
from vcreport.results.notation import format_superscript

# The text width of the PDF in inches, so that figures are printed without scaling.
WIDTH = 6.3
# The width of a figure for phones, in inches.
NARROW_WIDTH = 3.5
# The size of a figure that sets none, in inches. The last digit distinguishes it from a set size.
DEFAULT_SIZE = (WIDTH, 3.2001)
# In points. At NARROW_WIDTH, a phone renders text of this size at 11 pixels or more.
MIN_FONT_SIZE = 8.5

# Okabe and Ito's palette. The dark theme has preset shades for the first three and the greys.
BLUE, VERMILION, GREEN, PURPLE, ORANGE = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"
INK, GREY, FAINT, PAPER = "#1a1a1a", "#6b6b6b", "#e4e4e4", "#ffffff"

_COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE)
# Ten, as in matplotlib's cycle, so that series which differ there differ here.
_CYCLE_COLOURS = (*_COLOURS, "#56b4e9", GREY, INK, "#8c564b", "#bcbd22")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X")
_LINE_STYLES = ("-", "--", "-.", ":")

_RC_PARAMS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.linewidth": 0.6,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "legend.edgecolor": FAINT,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.8,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.4,
    "figure.figsize": DEFAULT_SIZE,
    "axes.prop_cycle": cycler(color=_CYCLE_COLOURS),
    "mathtext.fontset": "custom",
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK
    ),
}
# Reapplied after drawing, overriding the author's style, since the saved bytes depend on them.
SAVE_RC_PARAMS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vcreport",
    "svg.image_inline": True,
    "savefig.bbox": None,
}


@contextmanager
def use_figure_style() -> Iterator[None]:
    """Apply the figure style within the block, ignoring the user's matplotlibrc and system fonts.

    Both drawing and saving must happen inside the block.
    """
    for family in (*get_text_families(), "vc-bold", "vc-italic"):
        _register_font(family)
    with matplotlib.rc_context(), patch_mathtext():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            _RC_PARAMS | SAVE_RC_PARAMS | {"font.family": list(get_text_families())}
        )
        yield


@cache
def _register_font(family: str) -> None:
    # The font has one weight. Registering it as bold too avoids a matplotlib warning.
    for weight in ("normal", "bold"):
        font_file = str(get_font_path(family))
        entry = font_manager.FontEntry(fname=font_file, name=family, weight=weight, size="scalable")
        font_manager.fontManager.ttflist.append(entry)


def series(index: int) -> dict[str, Any]:
    """Return the colour, marker and line style of curve `index`, as keyword arguments.

    Each of the three is enough to distinguish the curve from its neighbours.
    """
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _LINE_STYLES[index % len(_LINE_STYLES)],
    }


class ChartAxes(Axes):
    """Axes in the style of the built-in charts: a faint grid, two spines and no tick marks."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.spines[["top", "right"]].set_visible(False)
        self.set_axisbelow(True)
        # Grid lines make tick marks redundant, and each SVG element slows the PDF down.
        self.tick_params(which="both", bottom=False, left=False)
        self.tick_params(pad=1, gridOn=True)

    def set_title(self, *arguments: Any, y: float | None = 1.0, **options: Any) -> Text:
        """Set a title. With a fixed `y`, matplotlib does not measure every label to compute one."""
        return super().set_title(*arguments, y=y, **options)


def panels(count: int, height: float = 2.3, legend_rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Create a figure with `count` axes in a row, and space below them for `legend_below`.

    The margins are fixed, which draws twice as fast as automatic layout.
    """
    bottom_margin = 0.5 + 0.2 * legend_rows
    total_height = height + bottom_margin
    figure = Figure(figsize=(WIDTH, total_height))
    figure.subplots_adjust(
        0.1, bottom_margin / total_height, 0.98, 1 - 0.25 / total_height, wspace=0.28
    )
    return figure, [figure.add_subplot(1, count, i + 1, axes_class=ChartAxes) for i in range(count)]


def legend_below(figure: Figure, columns: int) -> None:
    """Add one legend below all panels, where it covers no data. Each label is listed once."""
    handles_by_label: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    figure.legend(
        handles_by_label.values(),
        handles_by_label,
        loc="lower center",
        ncols=columns,
        borderaxespad=0,
        frameon=False,
    )


def powers_of_ten(axis: Axis, exponents: Sequence[float]) -> None:
    """Format a linear `axis` of log10 values as a logarithmic axis that spans whole decades.

    Unlike matplotlib's log scale, this supports values below 1e-308 and needs no mathtext.
    """
    low = math.floor(min(exponents))
    high = max(math.ceil(max(exponents)), low + 1)
    margin = 0.03 * (high - low)
    axis.axes.set(**{f"{axis.axis_name}lim": (low - margin, high + margin)})  # type: ignore[attr-defined]
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda exponent, _: _format_power_of_ten(round(exponent)))
    )


def _format_power_of_ten(exponent: int) -> str:
    return {0: "1", 1: "10"}.get(exponent, f"10{format_superscript(exponent)}")
