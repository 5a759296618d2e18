"""Draw the dependency graph of the results in the handout's chapters."""

import math
from dataclasses import dataclass

from matplotlib.figure import Figure

import vcreport as vc
from vcreport.plotting.style import BLUE, GREY, PAPER
from vcreport.results.model import Json

from ._diagrams import canvas, write

# In inches.
ROW_HEIGHT = 0.62
BOX_HALF_HEIGHT = 0.13


@dataclass(frozen=True)
class Result:
    """A node of the graph. `x` is in inches, and `row` is below the results that it `uses`."""

    chapter: str
    row: int
    x: float
    uses: tuple[str, ...] = ()


RESULTS = {
    "hoeffding": Result("one-hypothesis", 0, 0.6),
    "swaps": Result("random-swaps", 0, 1.85),
    "ghost": Result("ghost-sample", 0, 3.12),
    "sauer": Result("sauer", 0, 4.38),
    "no_free_lunch": Result("fundamental-theorem", 0, 5.65),
    "finite_class": Result("finite-class", 1, 0.6, ("hoeffding",)),
    "rademacher": Result("rademacher", 1, 1.85, ("swaps",)),
    "vc_bound": Result("random-swaps", 1, 3.12, ("swaps", "ghost")),
    "model_selection": Result("model-selection", 2, 1.5, ("finite_class", "vc_bound")),
    "sample_complexity": Result("sample-complexity", 2, 3.45, ("vc_bound", "sauer")),
    "fundamental": Result("fundamental-theorem", 2, 5.35, ("vc_bound", "sauer", "no_free_lunch")),
}
# The (row, x) of each result in the narrow layout, where two are below the results that use them.
NARROW_POSITIONS = {
    "hoeffding": (0, 0.45),
    "swaps": (0, 1.55),
    "ghost": (0, 2.85),
    "finite_class": (1, 0.55),
    "rademacher": (1, 1.62),
    "vc_bound": (1, 2.75),
    "model_selection": (2, 0.75),
    "sample_complexity": (3, 0.9),
    "fundamental": (3, 2.65),
    "sauer": (4, 1.3),
    "no_free_lunch": (4, 2.75),
}


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    handout_chapters = context.config.handout.chapters
    included = {
        name: result for name, result in RESULTS.items() if result.chapter in handout_chapters
    }
    edges = []
    connected_chapters = set()
    for name, result in included.items():
        for dependency in result.uses:
            if dependency in included:
                edges.append({"used": dependency, "proved": name})
                connected_chapters |= {included[dependency].chapter, result.chapter}
    return vc.Outcome({"steps": edges, "chapters": sorted(connected_chapters)}, [])


def draw(values: Json, labels: dict[str, str], narrow: bool = False) -> Figure:
    """Draw a box for each connected result and an arrow for each dependency."""
    nodes = {}
    for edge in values["steps"]:
        for name in edge.values():
            result = RESULTS[name]
            nodes[name] = Result(result.chapter, *NARROW_POSITIONS[name]) if narrow else result
    rows = sorted({result.row for result in nodes.values()}, reverse=True)
    y = {name: 0.18 + ROW_HEIGHT * rows.index(result.row) for name, result in nodes.items()}
    figure, axes = canvas(max(y.values(), default=0) + 0.18, narrow)
    box_style = {
        "boxstyle": "round,pad=0.35",
        "facecolor": PAPER,
        "edgecolor": BLUE,
        "linewidth": 0.8,
    }
    for name, result in nodes.items():
        write(axes, result.x, y[name], labels[name], bbox=box_style, size=10)
    arrow_style = {"arrowstyle": "-|>", "color": GREY, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 1}
    for edge in values["steps"]:
        source, target = edge["used"], edge["proved"]
        # Shift each end toward the other box, so that arrows at the same box do not overlap.
        x_offset = 0.09 * (nodes[target].x - nodes[source].x)
        y_offset = math.copysign(BOX_HALF_HEIGHT, y[source] - y[target])
        start = nodes[source].x + x_offset, y[source] - y_offset
        end = nodes[target].x - x_offset, y[target] + y_offset
        axes.annotate("", end, start, arrowprops=arrow_style)
    return figure
