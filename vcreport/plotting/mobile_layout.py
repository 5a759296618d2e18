"""Lay out a finished figure again for a phone, with its panels stacked vertically."""

import io
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.offsetbox import VPacker
from matplotlib.patches import ConnectionPatch
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from vcreport.document.spacing import HAN_RANGE
from vcreport.plotting.finishing import get_super_labels, has_figure_artists, has_unmeasured_artists
from vcreport.plotting.style import MIN_FONT_SIZE, NARROW_WIDTH, ChartAxes

# All lengths here are in points.
_WIDTH = 72 * NARROW_WIDTH
_GAP = 8
_PADDING = 3
_CONTENT_WIDTH = _WIDTH - 2 * _PADDING
# The width assumed for the labels of an axis before they are measured.
_ESTIMATED_AXIS_MARGIN = 40
# A line may break after each match: a word including its formulas, or one Chinese character.
_UNBREAKABLE_RUN = re.compile(rf"(?:\$[^$]*\$|[^\s{HAN_RANGE}])+\s*|\S[，。；：、）]*\s*")


@dataclass
class _Block:
    """A rectangular item to position. `move_to` takes the x and y of its upper left corner."""

    box: Bbox
    move_to: Callable[[float, float], None]
    fills_row: bool = True


def stack_panels(figure: Figure) -> bool:
    """Stack the panels of `figure` in place, and return whether that succeeded.

    It fails if the arrangement has a meaning, or a part is too wide; discard the figure then.
    """
    figure.set_dpi(72)
    panels = _find_panels(figure)
    rows = [list(row) for _, row in groupby(panels, lambda panel: _get_row_top(panel, panels))]
    if not panels or _has_positioned_artists(figure) or _is_arrangement_meaningful(rows):
        return False
    for row in rows:
        if not _repeat_shared_labels([panel.main_axes for panel in row]):
            return False
    builder = _BlockBuilder(figure)
    for text in figure.findobj(Text):
        if float(text.get_fontsize()) < MIN_FONT_SIZE:
            text.set_fontsize(MIN_FONT_SIZE)
    texts = [text for text in figure.texts if text.get_text()]
    header_texts = [text for text in texts if text.get_position()[1] >= 0.5]
    blocks = [builder.create_text_block(text) for text in header_texts]
    for panel in panels:
        blocks += builder.iter_panel_blocks(panel)
    blocks += [builder.create_legend_block(legend) for legend in figure.legends]
    blocks += [builder.create_text_block(text) for text in texts if text not in header_texts]
    _arrange_blocks(figure, blocks)
    return max(block.box.width for block in blocks) <= _WIDTH


def _has_positioned_artists(figure: Figure) -> bool:
    """Return whether `figure` has artists that would not move with the panel that they refer to."""
    if has_figure_artists(figure) or figure.texts != get_super_labels(figure):
        return True
    for axes in figure.axes:
        for artist in axes.get_children():
            if isinstance(artist, ConnectionPatch) or (
                isinstance(artist, Annotation)
                and "figure" in f"{artist.xycoords}{artist.anncoords}"
            ):
                return True
        has_figure_texts = any(text.get_transform() is figure.transFigure for text in axes.texts)
        if has_figure_texts or has_unmeasured_artists(axes):
            return True
    return False


class _Panel:
    """An axes and the axes that move with it: its `twinx`/`twiny` axes, insets and colour bars."""

    def __init__(self, main_axes: Axes) -> None:
        self.main_axes = main_axes
        self.frame = _get_frame(main_axes)
        self.original_frames = {main_axes: self.frame}

    def set_frame(self, frame: Bbox) -> None:
        """Move the main axes to `frame`, and the attached axes with it."""
        for axes, original in self.original_frames.items():
            x = _remap_interval(original.intervalx, self.frame.intervalx, frame.intervalx)
            y = _remap_interval(original.intervaly, self.frame.intervaly, frame.intervaly)
            axes.set_axes_locator(None)  # type: ignore[arg-type]
            display_box = Bbox(np.column_stack([x, y]))
            axes.set_position(display_box.transformed(axes.figure.transFigure.inverted()))
            axes.set_in_layout(True)


def _get_frame(axes: Axes) -> Bbox:
    return axes.get_position().transformed(axes.figure.transFigure).frozen()


def _remap_interval(interval: Any, old_frame: Any, new_frame: Any) -> Any:
    """Map `interval` along one axis, for a frame that moves from `old_frame` to `new_frame`.

    An interval outside the frame keeps its distance from it; any other is scaled with the frame.
    """
    if interval[0] >= old_frame[1]:
        return interval + new_frame[1] - old_frame[1]
    if interval[1] <= old_frame[0]:
        return interval + new_frame[0] - old_frame[0]
    return np.interp(interval, old_frame, new_frame)


def _find_panels(figure: Figure) -> list[_Panel]:
    """Group the visible axes of `figure` into panels, and return these in reading order."""
    visible_axes = [axes for axes in figure.axes if axes.get_visible()]
    colorbar_axes = set()
    for axes in visible_axes:
        for mappable in (*axes.images, *axes.collections):
            if mappable.colorbar:
                colorbar_axes.add(mappable.colorbar.ax)
    panels: list[_Panel] = []
    for axes in visible_axes:
        frame = _get_frame(axes)
        centre = frame.get_points().mean(axis=0)
        parent_panels = [panel for panel in panels if panel.frame.contains(*centre)]
        if axes in colorbar_axes or axes.get_label() == "<colorbar>":
            parent_panels = sorted(
                panels, key=lambda panel: np.hypot(*panel.frame.get_points().mean(0) - centre)
            )
        if parent_panels:
            parent_panels[0].original_frames[axes] = frame
        elif axes.axison or axes.has_data() or axes.texts or axes.tables or axes.get_legend():
            panels.append(_Panel(axes))
    return sorted(panels, key=lambda panel: (-_get_row_top(panel, panels), panel.frame.x0))


def _get_row_top(panel: _Panel, panels: list[_Panel]) -> float:
    centre_y = panel.frame.intervaly.mean()
    return float(max(other.frame.y1 for other in panels if other.frame.containsy(centre_y)))


def _is_arrangement_meaningful(rows: list[list[_Panel]]) -> bool:
    """Return whether panels are read against each other, as in a pair plot or a joint plot."""
    panels = [panel for row in rows for panel in row]
    is_grid = 1 < len(rows) < len(panels)
    charts = [panel.main_axes for panel in panels if panel.main_axes.axison]
    for labels in ([axes.get_xlabel() for axes in charts], [axes.get_ylabel() for axes in charts]):
        if is_grid and any(labels) and not all(labels):
            return True
    for first, second in combinations(panels, 2):
        axes = first.main_axes
        groups = (axes.get_shared_x_axes(), axes.get_shared_y_axes())
        is_shared = any(group.joined(axes, second.main_axes) for group in groups)
        has_same_size = np.allclose(first.frame.size, second.frame.size, rtol=0.05)
        # The two parts of a broken axis lack the spines that face each other.
        has_same_spines = _get_visible_spines(axes) == _get_visible_spines(second.main_axes)
        if is_shared and (is_grid or not has_same_size or not has_same_spines):
            return True
        if first.frame.padded(_PADDING).overlaps(second.frame):
            return True
    return False


def _get_visible_spines(axes: Axes) -> set[str]:
    return {side for side, spine in axes.spines.items() if spine.get_visible()}


def _repeat_shared_labels(row: list[Axes]) -> bool:
    """Give each axes in `row` the labels that it shares with a neighbour.

    Return False if an axes has no y label and it is unclear whether its neighbour's applies.
    """
    label = ""
    for previous, axes in zip([row[0], *row], row, strict=False):
        if not (axes.axison and axes.get_frame_on()) or axes.name != "rectilinear":
            continue
        if len(axes.get_shared_x_axes().get_siblings(axes)) > 1:
            axes.tick_params(labelbottom=axes.xaxis.get_ticks_position() != "top")
        is_shared = axes is not previous and axes.get_shared_y_axes().joined(axes, previous)
        if is_shared and axes.yaxis.get_ticks_position() != "right":
            axes.tick_params(labelleft=True)
        elif axes is not previous and not _has_y_tick_labels(axes) and _has_y_tick_labels(previous):
            return False
        if label and not axes.get_ylabel():
            if not (isinstance(axes, ChartAxes) or axes.get_ylim() == previous.get_ylim()):
                return False
            axes.set_ylabel(label, fontproperties=previous.yaxis.label.get_fontproperties())
        if is_shared:
            axes.yaxis.label.set_visible(True)
        label = axes.get_ylabel()
    return True


def _has_y_tick_labels(axes: Axes) -> bool:
    return any(
        tick.label1.get_visible() or tick.label2.get_visible()
        for tick in axes.yaxis.get_major_ticks()
    )


class _BlockBuilder:
    """Measures and resizes the parts of a figure, and converts each to a `_Block`."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        self._renderer = RendererSVG(1, 1, io.StringIO())  # type: ignore[no-untyped-call]

    def _measure_artist(self, artist: Any) -> Bbox:
        return artist.get_window_extent(self._renderer)  # type: ignore[no-any-return]

    def _wrap_text(self, text: Text, max_width: float) -> None:
        if not text.get_text() or self._measure_artist(text).width <= max_width:
            return
        lines = [""]
        for word in _UNBREAKABLE_RUN.findall(text.get_text()):
            text.set_text((lines[-1] + word).strip())
            if lines[-1] and self._measure_artist(text).width > max_width:
                lines.append("")
            lines[-1] += word
        text.set_text("\n".join(line.strip() for line in lines))

    def create_text_block(self, text: Text) -> _Block:
        text.set(rotation=0, ha="left", va="top", multialignment="center", wrap=False)
        text.set_transform(self._figure.dpi_scale_trans)
        self._wrap_text(text, _CONTENT_WIDTH)
        return _Block(self._measure_artist(text), lambda x, y: text.set_position((x / 72, y / 72)))

    def create_legend_block(self, legend: Legend) -> _Block:
        """Arrange the entries of `legend` in as many columns as fit, and return its block."""
        legend.set_loc("upper left")
        legend.borderaxespad = 0
        for text in legend.get_texts():
            self._wrap_text(text, 0.8 * _CONTENT_WIDTH)
        legend_box: Any = legend.get_children()[0]
        columns = legend_box.get_children()[1].get_children()
        entries = []
        for column in columns:
            entries += column.get_children()
        for column_count in range(min(4, len(entries)), 0, -1):
            row_count = math.ceil(len(entries) / column_count)
            spacing = columns[0].sep
            columns[:] = [
                VPacker(
                    pad=0,
                    sep=spacing,
                    align="baseline",
                    children=entries[start : start + row_count],
                )
                for start in range(0, len(entries), row_count)
            ]
            legend_box.set_figure(self._figure)
            if legend_box.get_bbox(self._renderer).width <= _CONTENT_WIDTH:
                break

        def move_to(x: float, y: float) -> None:
            legend.set_bbox_to_anchor((x / 72, y / 72), self._figure.dpi_scale_trans)

        return _Block(legend_box.get_bbox(self._renderer), move_to)

    def iter_panel_blocks(self, panel: _Panel) -> Iterator[_Block]:
        """Resize `panel` to fit, and yield its block and one for each legend moved below it."""
        main_axes = panel.main_axes
        old_frame = panel.frame
        has_fixed_aspect = (
            main_axes.get_aspect() != "auto" or main_axes.get_box_aspect() is not None
        )
        max_width = old_frame.width if has_fixed_aspect else 2 * old_frame.width

        def compute_frame(available_width: float) -> Bbox:
            width = min(max_width, max(available_width, _CONTENT_WIDTH / 3))
            height_scale = width / old_frame.width if has_fixed_aspect else 1
            return Bbox.from_bounds(0, 0, width, old_frame.height * height_scale)

        frame = compute_frame(_CONTENT_WIDTH - (_ESTIMATED_AXIS_MARGIN if main_axes.axison else 0))
        legends = []
        for axes in panel.original_frames:
            if legend := axes.get_legend():
                legends.append(legend)
        detached_legends = [
            legend for legend in legends if self._should_detach_legend(legend, old_frame, frame)
        ]
        for legend in legends:
            legend.set_in_layout(False)
        panel.set_frame(frame)
        for axes in panel.original_frames:
            for text in axes.get_children():
                if isinstance(text, Text) and text not in axes.texts:
                    self._wrap_text(text, frame.width)
            self._wrap_text(axes.xaxis.label, max(frame.width, _CONTENT_WIDTH / 2))
        self._rotate_crowded_tick_labels(main_axes)

        # A narrower frame may have different ticks, and so different margins: measure again.
        content_box = self._measure_panel(panel)
        for _ in range(2):
            if content_box.width <= _CONTENT_WIDTH:
                break
            frame = compute_frame(frame.width - (content_box.width - _CONTENT_WIDTH) - 1)
            panel.set_frame(frame)
            self._rotate_crowded_tick_labels(main_axes)
            content_box = self._measure_panel(panel)

        def move_to(x: float, y: float) -> None:
            panel.set_frame(frame.translated(x - content_box.x0, y - content_box.y1))

        yield _Block(content_box, move_to, fills_row=False)
        yield from map(self.create_legend_block, detached_legends)

    def _measure_panel(self, panel: _Panel) -> Bbox:
        boxes = (
            axes.get_tightbbox(
                self._renderer, bbox_extra_artists=[*axes.texts, *axes.tables, *axes.child_axes]
            )
            for axes in panel.original_frames
        )
        return Bbox.union([box for box in boxes if box])

    def _should_detach_legend(self, legend: Legend, old_frame: Bbox, new_frame: Bbox) -> bool:
        """Return whether `legend` is too large for `new_frame` or anchored outside `old_frame`."""
        legend_box: Any = legend.get_children()[0]
        legend_size = legend_box.get_bbox(self._renderer).size
        if legend_size[0] > 0.5 * new_frame.width or legend_size[1] > new_frame.height:
            return True
        is_anchored = legend.get_bbox_to_anchor().bounds != legend.parent.bbox.bounds
        if not is_anchored:
            return False
        centre = self._measure_artist(legend).get_points().mean(axis=0)
        return not old_frame.contains(*centre)

    def _rotate_crowded_tick_labels(self, axes: Axes) -> None:
        """Rotate x tick labels that would touch, by 45 degrees or, if space is short, by 90."""
        if not axes.axison or axes.name != "rectilinear":
            return
        labels = [label for label in axes.get_xticklabels() if label.get_text()]
        boxes = sorted(map(self._measure_artist, labels), key=lambda box: box.x0)
        if any(left.x1 + 2 > right.x0 for left, right in pairwise(boxes)):
            can_slant = axes.bbox.width / len(labels) > 1.6 * MIN_FONT_SIZE
            for label in labels:
                label.set(
                    rotation=45 if can_slant else 90,
                    ha="right",
                    va="center",
                    rotation_mode="anchor",
                )


def _arrange_blocks(figure: Figure, blocks: list[_Block]) -> None:
    """Position `blocks` in centred rows from the top of `figure`. Small panels share a row."""

    def measure_row(row: list[_Block]) -> float:
        return sum(block.box.width + _GAP for block in row) - _GAP

    rows: list[list[_Block]] = []
    for block in blocks:
        extended_row = [*rows[-1], block] if rows else []
        if (
            extended_row
            and measure_row(extended_row) <= _CONTENT_WIDTH
            and not any(item.fills_row for item in extended_row)
        ):
            rows[-1] = extended_row
        else:
            rows.append([block])
    row_heights = [max(block.box.height for block in row) + _GAP for row in rows]
    total_height = sum(row_heights) - _GAP + 2 * _PADDING
    figure.set_size_inches(NARROW_WIDTH, total_height / 72)
    y = total_height - _PADDING
    for row, height in zip(rows, row_heights, strict=True):
        x = (_WIDTH - measure_row(row)) / 2
        for block in row:
            block.move_to(x, y)
            x += block.box.width + _GAP
        y -= height
