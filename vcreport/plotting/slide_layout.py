"""Lay out a tall figure again for a slide, with shorter panels and the same font sizes."""

from collections.abc import Callable

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from vcreport.plotting.collisions import find_collisions
from vcreport.plotting.finishing import finalize_figure, has_figure_artists, has_layout_engine
from vcreport.plotting.style import WIDTH

# In inches. A slide scales the first height by nearly 2, so 9-point text appears at 17 points.
_CANDIDATE_HEIGHTS = (2.8, 3.3, 3.9, 4.6)
# In points: the minimum at which a curve is still legible.
_MIN_PANEL_HEIGHT = 36


def get_candidate_heights(figure: Figure) -> list[float]:
    """Return the candidate heights at which a slide would show the text of `figure` larger."""
    scale = max(1, figure.get_figwidth() / WIDTH)
    heights = [scale * height for height in _CANDIDATE_HEIGHTS]
    return [height for height in heights if height < 0.95 * figure.get_figheight()]


def create_slide_figure(draw: Callable[[], Figure]) -> tuple[Figure, Bbox] | None:
    """Return the shortest layout that adds no collision to the original, and the region to save.

    `draw` creates a new figure for each attempt. Return None if no candidate height is acceptable.
    """
    original = draw()
    finalize_figure(original)
    if has_figure_artists(original):
        return None
    original_collisions = find_collisions(original)
    min_panel_height = min(_MIN_PANEL_HEIGHT, 0.6 * _measure_shortest_panel(original))
    for height in get_candidate_heights(original):
        figure = draw()
        if not has_layout_engine(figure):
            _scale_margins(figure, figure.get_figheight() / height)
        for axes, original_axes in zip(figure.axes, original.axes, strict=True):
            # Keep the aspect ratio of a diagram: it has no axis to show that it was stretched.
            if not axes.axison and axes.get_aspect() == "auto":
                axes.set_box_aspect(original_axes.bbox.height / original_axes.bbox.width)
        figure.set_figheight(height)
        crop_box = finalize_figure(figure) or Bbox.union(
            [figure.bbox_inches, figure.get_tightbbox()]
        )
        if (
            find_collisions(figure) <= original_collisions
            and _measure_shortest_panel(figure) >= min_panel_height
        ):
            return figure, crop_box.frozen()
    return None


def _scale_margins(figure: Figure, ratio: float) -> None:
    """Multiply the vertical margins by `ratio`: they are fractions of the height, but hold text."""
    subplot_params = figure.subplotpars
    bottom_margin = subplot_params.bottom * ratio
    top_margin = (1 - subplot_params.top) * ratio
    if bottom_margin + top_margin < 1:
        figure.subplots_adjust(
            bottom=bottom_margin, top=1 - top_margin, hspace=subplot_params.hspace * ratio
        )


def _measure_shortest_panel(figure: Figure) -> float:
    """Return the height of the shortest axes, in points."""
    height_fractions = (axes.get_position().height for axes in figure.axes)
    return 72 * figure.get_figheight() * min(height_fractions, default=1.0)
