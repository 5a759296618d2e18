"""Find what overlaps or is cut off in a figure, so that two layouts of it can be compared."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure, FigureBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.table import Table
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

# The child indices that lead from a figure to an artist. They are the same in every layout.
ArtistKey = tuple[int, ...]
# Two artists that overlap, or an artist and the ancestor whose bounds it exceeds.
Collision = tuple[ArtistKey, ArtistKey]

_FIGURE_KEY: ArtistKey = ()
# In points. The box of a text is slightly larger than its glyphs.
_TOLERANCE = 0.5
# Limits the result's size where thousands of texts all overlap.
_MAX_COLLISIONS_PER_ARTIST = 20


class _Item(NamedTuple):
    key: ArtistKey
    artist: Artist
    box: Bbox


@contextmanager
def record_collisions(figure: Figure) -> Iterator[set[Collision]]:
    """Yield a set that receives the collisions of `figure` when it is drawn inside the block.

    Labels have their final positions only during a draw, and the renderer has just measured them.
    """
    collisions: set[Collision] = set()

    def handle_draw(event: Any) -> None:
        collisions.clear()
        collisions.update(_iter_collisions(figure, event.renderer))

    callback_id = figure.canvas.mpl_connect("draw_event", handle_draw)
    try:
        yield collisions
    finally:
        figure.canvas.mpl_disconnect(callback_id)


def find_collisions(figure: Figure) -> set[Collision]:
    """Draw `figure` without output, and return its collisions.

    Artists beyond the canvas are not reported, since the saved region will include them.
    """
    with record_collisions(figure) as collisions:
        figure.draw_without_rendering()
    return {collision for collision in collisions if collision[0] != _FIGURE_KEY}


def _iter_collisions(figure: Figure, renderer: Any) -> Iterator[Collision]:
    tolerance = _TOLERANCE * figure.dpi / 72
    items = []
    for key, artist in _iter_artists(figure, _FIGURE_KEY):
        box = _measure_artist(artist, renderer).padded(-tolerance)
        if np.isfinite(box.extents).all():
            items.append(_Item(key, artist, box))
    extents = np.array([item.box.extents for item in items])
    for index, item in enumerate(items):
        if figure.bbox.padded(tolerance).count_contains(item.box.corners()) < 4:
            yield _FIGURE_KEY, item.key
        for other_index in _find_overlaps(item.box, extents[:index]):
            other = items[other_index]
            if _do_items_collide(other, item):
                yield other.key, item.key
        if isinstance(item.artist, Axes):
            contents = [other for other in items if other.key[:-1] == item.key]
            yield from _iter_content_collisions(item.artist, item.key, contents, renderer)


def _iter_artists(parent: Artist, parent_key: ArtistKey) -> Iterator[tuple[ArtistKey, Artist]]:
    """Yield the visible axes, legends and texts in `parent`. An axis has one key for its ticks."""
    for index, child in enumerate(parent.get_children()):
        key = (*parent_key, index)
        if not child.get_visible():
            continue
        if isinstance(child, Axes | Legend) or _is_visible_text(child):
            yield key, child
        if isinstance(child, Axes | FigureBase):
            yield from _iter_artists(child, key)
        elif isinstance(child, Axis) and child.axes.axison:
            for part_index, texts in enumerate(([child.label], _get_tick_labels(child))):
                yield from (((*key, part_index), text) for text in texts if _is_visible_text(text))
        elif isinstance(child, Table):
            texts = [cell.get_text() for cell in child.get_celld().values()]
            yield from ((key, text) for text in texts if _is_visible_text(text))


def _is_visible_text(artist: Artist) -> bool:
    return isinstance(artist, Text) and artist.get_visible() and bool(artist.get_text().strip())


def _get_tick_labels(axis: Axis) -> list[Text]:
    low, high = sorted(axis.get_view_interval())
    margin = 1e-10 * (high - low)
    labels = [axis.offsetText]
    for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks()):
        if tick.get_visible() and low - margin <= tick.get_loc() <= high + margin:
            labels += tick.label1, tick.label2
    return labels


def _measure_artist(artist: Artist, renderer: Any) -> Bbox:
    if isinstance(artist, Text):
        # The extent of an annotation would include its arrow.
        patch = artist.get_bbox_patch()
        return patch.get_window_extent() if patch else Text.get_window_extent(artist, renderer)
    if isinstance(artist, Legend):
        # The draw has sized the frame, even a hidden one. Measuring would lay the legend out again.
        return artist.get_frame().get_bbox()
    return artist.get_window_extent(renderer)


def _find_overlaps(box: Bbox, extents: Any) -> Any:
    """Return the indices of the rows of `extents`, each x0, y0, x1 and y1, that overlap `box`."""
    does_overlap = (extents[:, :2] < box.max) & (extents[:, 2:] > box.min)
    return np.flatnonzero(does_overlap.all(axis=1))[:_MAX_COLLISIONS_PER_ARTIST]


def _do_items_collide(first: _Item, second: _Item) -> bool:
    """Return whether two items with overlapping boxes collide. `first` is earlier in the tree."""
    if isinstance(first.artist, Axes):
        is_descendant = second.key[: len(first.key)] == first.key
        has_same_extents = np.array_equal(first.box.extents, second.box.extents)
        if is_descendant or has_same_extents:
            return False
    return _get_outline(first).intersects_path(_get_outline(second))


def _get_outline(item: _Item) -> Path:
    """Return the outline of `item`, which for a slanted text is much smaller than its box."""
    artist, width, height, angle = item.artist, item.box.width, item.box.height, 0.0
    if isinstance(artist, Text) and artist.get_rotation() % 90:
        angle = math.radians(artist.get_rotation())
        line_count = artist.get_text().count("\n") + 1
        thickness = 0.8 * float(artist.get_fontsize()) * line_count * artist.figure.dpi / 72
        length = (width + height) / (abs(math.sin(angle)) + abs(math.cos(angle))) - thickness
        width, height = length, thickness
    transform = Affine2D().translate(-0.5, -0.5).scale(width, height).rotate(angle)
    return Path.unit_rectangle().transformed(transform.translate(*item.box.get_points().mean(0)))


def _iter_content_collisions(
    axes: Axes, axes_key: ArtistKey, contents: list[_Item], renderer: Any
) -> Iterator[Collision]:
    """Yield the texts that cross the edge of `axes` or of a patch, and data under a legend."""
    children = {(*axes_key, index): child for index, child in enumerate(axes.get_children())}
    free_texts, patches = set(axes.texts), set(axes.patches)
    texts = [item for item in contents if item.artist in free_texts]
    legends = [item for item in contents if isinstance(item.artist, Legend)]
    if texts:
        frames = {key: child for key, child in children.items() if child in patches}
        keys = [axes_key, *frames]
        boxes = [frame.get_window_extent(renderer) for frame in (axes, *frames.values())]
        extents = np.array([[*box.min, *box.max] for box in boxes])
        for text in texts:
            for index in _find_overlaps(text.box, extents):
                if boxes[index].padded(0.01).count_contains(text.box.corners()) < 4:
                    yield keys[index], text.key
    for legend in legends:
        if legend.box.height > axes.bbox.height:
            yield axes_key, legend.key
        if visible_box := Bbox.intersection(legend.box, axes.bbox):
            for key, child in children.items():
                is_data = child in patches or not isinstance(child, Patch)
                if is_data and child.get_visible() and _has_data_in_box(child, visible_box):
                    yield key, legend.key


def _has_data_in_box(artist: Artist, box: Bbox) -> bool:
    if isinstance(artist, PathCollection):
        return bool(
            box.count_contains(artist.get_offset_transform().transform(artist.get_offsets()))
        )
    if not isinstance(artist, Line2D | Patch):
        return False
    path = artist.get_path().transformed(artist.get_transform())
    if isinstance(artist, Line2D) and artist.get_linestyle() == "None":
        return bool(box.count_contains(path.vertices))
    return path.intersects_bbox(box, filled=isinstance(artist, Patch))
