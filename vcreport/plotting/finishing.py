"""Prepare any figure for saving: fonts, rasterization, the saved region and the dark theme."""

import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.colorizer import ColorizingArtist
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import weight_dict
from matplotlib.gridspec import GridSpec, SubplotParams
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle, Wedge
from matplotlib.text import Text
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox, BboxBase

from vcreport.errors import InputError
from vcreport.fonts import get_text_families, require_glyphs
from vcreport.plotting.collisions import find_collisions
from vcreport.plotting.style import DEFAULT_SIZE, PAPER, WIDTH
from vcreport.writers.figure_svg import BOLD_GROUP_ID, FIXED_COLOUR_CLASS

# Above this many elements in one axes, a raster image is smaller and renders faster.
_MAX_VECTOR_ELEMENTS = 2000
# One SVG element takes about as many bytes as this many path vertices.
_VERTICES_PER_ELEMENT = 10
_MARGIN_INCHES = 0.05
# The height of matplotlib's default figure, relative to its width.
_MATPLOTLIB_ASPECT = 0.75


def finalize_figure(figure: Figure, page_width: float = WIDTH) -> Bbox | None:
    """Prepare `figure` for saving, in place.

    Return the region of the canvas to save, in inches, or None for the whole canvas.
    """
    for axes in figure.axes:
        _remove_hidden_ticks(axes)
    _apply_handout_fonts(figure)
    panels = figure.findobj(Axes)
    for axes in panels:
        if axes.name == "rectilinear" and axes.axison:
            for line in (*axes.get_xgridlines(), *axes.get_ygridlines()):
                # Grid lines already end at the frame, and each clipping path slows the PDF down.
                line.set_clip_on(False)
        if sum(map(_estimate_element_count, _get_data_artists(axes))) > _MAX_VECTOR_ELEMENTS:
            for artist in _get_data_artists(axes):
                artist.set_rasterized(True)
    crop_box = None
    if not _is_laid_out_for_page(figure, page_width):
        _complete_layout(figure)
        crop_box = _compute_crop_box(figure, page_width)
    if any(map(_needs_light_background, panels)):
        figure.set_gid(FIXED_COLOUR_CLASS)
    return crop_box


def _remove_hidden_ticks(axes: Axes) -> None:
    """Remove the ticks of `axes` if its axis is off; creating ticks is the slowest drawing step."""
    share_groups = (axes.get_shared_x_axes(), axes.get_shared_y_axes())
    is_unshared = all(len(group.get_siblings(axes)) == 1 for group in share_groups)
    if not axes.axison and is_unshared and axes.name == "rectilinear":
        axes.xaxis.set_major_locator(NullLocator())
        axes.yaxis.set_major_locator(NullLocator())


def _apply_handout_fonts(figure: Figure) -> None:
    """Set all text in the handout's fonts, and reject characters that they lack.

    No other font is embedded, and TeX rendering would make the output depend on the machine.
    """
    matplotlib.rcParams.update(
        {
            "font.family": list(get_text_families()),
            "mathtext.fontset": "custom",
            "text.usetex": False,
        }
    )
    for text in figure.findobj(Text):
        text.set_fontfamily(list(get_text_families()))
        text.set_math_fontfamily("custom")
        text.set_usetex(False)
        text.get_fontproperties().set_file(None)
        if "$" in text.get_text() and is_bold(text):
            # Matplotlib writes no weight for a label with a formula.
            text.set_gid(BOLD_GROUP_ID)
        try:
            require_glyphs(text.get_text(), "")
        except InputError as error:
            raise InputError(f"in the label {text.get_text()!r}, {error.message}") from None


def is_bold(text: Text) -> bool:
    weight = text.get_fontweight()
    return int(weight_dict.get(str(weight), weight)) >= weight_dict["semibold"]


def _get_data_artists(axes: Axes) -> list[Artist]:
    return [*axes.images, *axes.collections, *axes.lines, *axes.patches]


def _estimate_element_count(artist: Artist) -> float:
    """Estimate the size of `artist` in SVG, as a number of elements."""
    match artist:
        case QuadMesh():
            return np.size(artist.get_coordinates()) / 2
        case Collection():
            paths = artist.get_paths()
            vertex_count = sum(map(len, paths))
            return max(
                len(paths), np.size(artist.get_offsets()) / 2, vertex_count / _VERTICES_PER_ELEMENT
            )
        case Line2D():
            point_count = len(artist.get_path())
            return (
                point_count
                if artist.get_marker() != "None"
                else 1 + point_count / _VERTICES_PER_ELEMENT
            )
    return 1


def has_layout_engine(figure: Figure) -> bool:
    """Return whether `figure` positions its axes whenever it is drawn."""
    return not isinstance(figure.get_layout_engine(), PlaceHolderLayoutEngine | None)


def _has_default_size(figure: Figure) -> bool:
    return tuple(figure.get_size_inches()) == DEFAULT_SIZE


def _has_default_margins(figure: Figure) -> bool:
    return vars(figure.subplotpars) == vars(SubplotParams())


def _is_laid_out_for_page(figure: Figure, page_width: float) -> bool:
    """Return whether the author chose the margins of `figure` for a width of `page_width`."""
    return (
        figure.get_figwidth() == page_width
        and figure.get_layout_engine() is None
        and not _has_default_size(figure)
        and not _has_default_margins(figure)
    )


def _complete_layout(figure: Figure) -> None:
    """Choose the height and the spacing of `figure` if its author chose none, then freeze them."""
    if _has_default_size(figure) and (_has_several_rows(figure) or find_collisions(figure)):
        figure.set_figheight(_MATPLOTLIB_ASPECT * WIDTH)
    if has_layout_engine(figure) or any(axes.name == "3d" for axes in figure.axes):
        figure.draw_without_rendering()
    elif _is_unadjusted_grid(figure):
        _separate_panels(figure)
    # With any layout engine, even the placeholder for "none", savefig would draw twice.
    matplotlib.rcParams.update({"figure.autolayout": False, "figure.constrained_layout.use": False})
    figure.set_layout_engine(None)


def _has_several_rows(figure: Figure) -> bool:
    positions = [axes.get_position(original=True) for axes in figure.axes]
    return bool(positions) and max(box.y0 for box in positions) >= min(box.y1 for box in positions)


def _is_unadjusted_grid(figure: Figure) -> bool:
    """Return whether `figure` has only subplots, at matplotlib's default positions."""
    other_texts = [text for text in figure.texts if text not in get_super_labels(figure)]
    if len(figure.axes) < 2 or figure.legends or other_texts or has_figure_artists(figure):
        return False
    for axes in figure.axes:
        spec = axes.get_subplotspec()
        # `set_position` takes an axes out of the layout.
        if spec is None or not axes.get_in_layout():
            return False
        grid = spec.get_topmost_subplotspec().get_gridspec()
        if isinstance(grid, GridSpec) and grid.locally_modified_subplot_params():
            return False
    return _has_default_margins(figure)


def get_super_labels(figure: Figure) -> list[Text]:
    """Return the texts that `suptitle`, `supxlabel` and `supylabel` added to `figure`."""
    labels = {figure.get_suptitle(), figure.get_supxlabel(), figure.get_supylabel()}
    return [text for text in figure.texts if text.get_text() in labels]


def has_figure_artists(figure: Figure) -> bool:
    """Return whether `figure` has shapes or subfigures, which would not move with its axes."""
    return any((figure.subfigs, figure.artists, figure.lines, figure.patches, figure.images))


def _separate_panels(figure: Figure) -> None:
    """Apply `tight_layout` to `figure` if that removes a collision and adds none."""
    if collisions := find_collisions(figure):
        # If tight_layout cannot position the axes, it warns and leaves them unchanged.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            figure.tight_layout(pad=0.5)
        if not find_collisions(figure) < collisions:
            figure.subplots_adjust(**vars(SubplotParams()))


def _compute_crop_box(figure: Figure, page_width: float) -> Bbox:
    """Return the region that contains everything in `figure`, in inches.

    It is at least `page_width` wide, so that a page scales a figure down and never up.
    """
    # `Figure.get_tightbbox` measures artists twice, and omits legends that are not in the layout.
    artists: list[Artist | None] = [*figure.get_children()]
    for axes in figure.axes:
        artists += axes.get_legend(), *axes.artists
    boxes: list[BboxBase] = []
    for artist in artists:
        if artist and artist is not figure.patch and artist.get_visible():
            box = artist.get_tightbbox()
            if box and np.isfinite(box.extents).all() and (box.width or box.height):
                boxes.append(box)
    if any(map(has_unmeasured_artists, figure.axes)):
        boxes.append(figure.bbox)
    full_box = Bbox.union(boxes or [figure.bbox]).transformed(figure.dpi_scale_trans.inverted())
    # A stray label far outside the canvas must not shrink everything else.
    limit_box = figure.bbox_inches.padded(max(page_width, *figure.get_size_inches()))
    content_box = (Bbox.intersection(full_box, limit_box) or limit_box).padded(_MARGIN_INCHES)
    return content_box.padded(max(0, page_width - content_box.width) / 2, 0)


def has_unmeasured_artists(axes: Axes) -> bool:
    """Return whether `axes` has an artist that reports no extent, such as the key of a quiver."""
    return any(not any(artist.get_window_extent().size) for artist in axes.artists)


def _needs_light_background(axes: Axes) -> bool:
    """Return whether the dark theme would change the meaning of `axes`, or hide its text.

    That applies to mapped colours, to white marks, and to text on bars or wedges. The page itself
    checks the other colours, but in SVG it cannot distinguish white from the background.
    """
    has_filled_shapes = axes.containers or any(isinstance(patch, Wedge) for patch in axes.patches)
    if axes.texts and has_filled_shapes:
        return True
    for artist in _get_data_artists(axes):
        if isinstance(artist, ColorizingArtist) and artist.get_array() is not None:
            return True
        colours: Any = "none"
        if isinstance(artist, Line2D):
            # `PAPER` marks a hollow marker, which stays hollow on any background.
            is_hollow = str(artist.get_markerfacecolor()) == PAPER
            colours = "none" if is_hollow else artist.get_markerfacecolor()
        elif isinstance(artist, PathCollection | Rectangle | Wedge):
            colours = artist.get_facecolor()
        rgba = to_rgba_array(colours)
        if ((rgba[:, :3] == 1).all(axis=1) & (rgba[:, 3] > 0)).any():
            return True
    return False
