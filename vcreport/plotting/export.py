"""Export a matplotlib Figure as bytes that depend only on what it shows."""

import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from vcreport.errors import InputError
from vcreport.fonts import get_text_families
from vcreport.plotting.collisions import Collision, record_collisions
from vcreport.plotting.fingerprint import (
    compute_appearance_fingerprints,
    compute_drawing_fingerprint,
)
from vcreport.plotting.finishing import finalize_figure, is_bold
from vcreport.plotting.mobile_layout import stack_panels
from vcreport.plotting.slide_layout import create_slide_figure, get_candidate_heights
from vcreport.plotting.style import NARROW_WIDTH, SAVE_RC_PARAMS, WIDTH, use_figure_style
from vcreport.writers.figure_svg import (
    BOLD_GROUP_ID,
    FIXED_COLOUR_CLASS,
    MOBILE_RENDITION,
    SLIDE_RENDITION,
    embed_svg_fonts,
)
from vcreport.writers.rendered_figure import RenderedFigure

# For the SVG, this is the resolution of the pictures in it.
_DOTS_PER_INCH = {"svg": 150, "png": 300, "pdf": 300}
_NO_METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "png": {"Software": None},
    "pdf": dict.fromkeys(["CreationDate", "Creator", "Producer"]),
}


def export_figure(
    draw: Callable[..., object],
    formats: tuple[str, ...],
    has_narrow_layout: Callable[[], bool] = bool,
) -> RenderedFigure:
    """Draw a figure and save it in each of `formats`, which must include "svg".

    MOBILE_RENDITION requests the layout for a phone: the same figure with its panels stacked,
    unless `draw` takes `narrow=True` and lays that out itself.
    SLIDE_RENDITION requests that for a slide.
    """
    narrow_svg = slide_svg = None
    with use_figure_style():
        figure = _call_draw(draw)
        area = finalize_figure(figure)
        is_tall = bool(get_candidate_heights(figure))
        fingerprint = compute_drawing_fingerprint(figure)
        wording, styles = compute_appearance_fingerprints(figure)
        file_formats = [
            format for format in formats if format not in (MOBILE_RENDITION, SLIDE_RENDITION)
        ]
        needs_stacking = MOBILE_RENDITION in formats and not has_narrow_layout()
        collisions: set[Collision] = set()
        with ExitStack() as stack:
            # Plain charts laid out for the page are assumed to have no collision, which saves time.
            if needs_stacking and (
                area or any(axes.texts or axes.get_legend() for axes in figure.axes)
            ):
                collisions = stack.enter_context(record_collisions(figure))
            inline_svg = _save_figure(figure, "svg", area)
        files = {
            format: inline_svg if format == "svg" else _save_figure(figure, format, area)
            for format in file_formats
        }
        if needs_stacking:
            narrow_svg = _save_stacked_figure(figure, collisions)
        elif MOBILE_RENDITION in formats:
            figure = _call_draw(partial(draw, narrow=True))
            narrow_svg = _save_figure(figure, "svg", finalize_figure(figure, NARROW_WIDTH))
        if (
            is_tall
            and SLIDE_RENDITION in formats
            and (slide_layout := create_slide_figure(partial(_call_draw, draw)))
        ):
            slide_svg = _save_figure(slide_layout[0], "svg", slide_layout[1])
    files["svg"] = embed_svg_fonts(inline_svg.decode()).encode()
    return RenderedFigure(files, inline_svg, narrow_svg, slide_svg, fingerprint, wording, styles)


def create_live_figure(draw: Callable[[], object]) -> Figure:
    """Draw a figure in the house style, for the caller to change, save or show in a notebook."""
    with use_figure_style():
        figure = _call_draw(draw)
        finalize_figure(figure)
    # Without pyplot, IPython has no formatter for a Figure.
    vars(figure)["_repr_png_"] = partial(_save_preview, figure)
    return figure


def _save_preview(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with use_figure_style():
        figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH["svg"])
    return buffer.getvalue()


def _call_draw(draw: Callable[[], object]) -> Figure:
    with warnings.catch_warnings():
        # plt.show() does no harm, and the author's choice of font is about to be replaced.
        warnings.filterwarnings("ignore", ".*non-interactive|Glyph .* missing")
        figure = _get_figure(draw())
    matplotlib.rcParams.update(SAVE_RC_PARAMS)
    return figure


def _save_stacked_figure(figure: Figure, original_collisions: set[Collision]) -> bytes | None:
    """Return the SVG of `figure` with its panels stacked, or None if that adds a collision."""
    if not stack_panels(figure):
        return None
    with record_collisions(figure) as collisions:
        svg = _save_figure(figure, "svg", None)
    return svg if collisions <= original_collisions else None


def _save_figure(figure: Figure, format: str, area: Bbox | None) -> bytes:
    buffer = io.BytesIO()
    # A figure wider than the page is scaled down, and the resolution applies after that.
    dpi = _DOTS_PER_INCH[format] * min(1, WIDTH / figure.get_figwidth())
    with nullcontext() if format == "svg" else _use_styled_fonts(figure):
        figure.savefig(
            buffer, format=format, dpi=dpi, bbox_inches=area, metadata=_NO_METADATA[format]
        )
    return (
        _minify_svg(buffer.getvalue().decode()).encode() if format == "svg" else buffer.getvalue()
    )


@contextmanager
def _use_styled_fonts(figure: Figure) -> Iterator[None]:
    """Set bold and italic text in fonts of that style, since matplotlib synthesizes neither."""
    texts = [
        text for text in figure.findobj(Text) if is_bold(text) or text.get_fontstyle() != "normal"
    ]
    for text in texts:
        text.set_fontfamily(["vc-bold" if is_bold(text) else "vc-italic", *get_text_families()])
    yield
    for text in texts:
        text.set_fontfamily(list(get_text_families()))


@cache
def warm_up_matplotlib() -> None:
    """Pay the one-time cost of a process's first figure, so that forked processes do not."""

    def draw_sample() -> Figure:
        figure = Figure()
        figure.text(0, 0, "$x$")
        return figure

    export_figure(draw_sample, ("svg",))


def _get_figure(result: object) -> Figure:
    """Return the Figure that `result`, the return value of a `draw` function, stands for."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if result is None and pyplot and pyplot.get_fignums():
        result = pyplot.gcf()
    if isinstance(result, Axes):
        result = result.get_figure(root=True)
    if not isinstance(result, Figure):
        actual = "nothing" if result is None else f"a {type(result).__name__}"
        raise InputError(f"draw returned {actual}; it must return the matplotlib Figure")
    return result


def _minify_svg(svg: str) -> str:
    """Drop what costs bytes or PDF time, and the style rule that would leak into a page."""
    svg = re.sub(
        r"<defs>\s*<style.*?</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL
    )
    svg = svg.replace("<svg", '<svg stroke-linejoin="round"', 1)
    svg = re.sub(r"<[^>]*>", _minify_tag, svg)
    svg = re.sub(r">\s*\n\s*<", ">\n<", svg)
    replacement_count = 1
    while replacement_count:
        svg, replacement_count = re.subn(r"<g>\n((?:(?!</?g[ >]).*\n)*)</g>\n", r"\1", svg)
    return svg


def _minify_tag(match: re.Match[str]) -> str:
    tag = " ".join(match[0].split()).replace(
        f' id="{FIXED_COLOUR_CLASS}"', f' class="{FIXED_COLOUR_CLASS}"'
    )
    tag = tag.replace(f' id="{BOLD_GROUP_ID}"', ' style="font-weight:700"')
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r' transform="rotate\(-0 [^"]*"', "", tag)
    if "scale(" not in tag and "matrix(" not in tag:
        tag = re.sub(r"\d+\.\d{3,}", lambda number: f"{round(float(number[0]), 2):g}", tag)
    if tag.startswith("<tspan"):
        # A formula's glyphs name their fonts as the font files do, not as a page does.
        families = ", ".join(f"'{family}'" for family in get_text_families())
        tag = re.sub("font-family: '[^']*'", f"font-family: {families}", tag)
    return tag.replace(": ", ":").replace("; ", ";").replace("base64, ", "base64,")
