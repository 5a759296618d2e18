"""Render a formula for the PDF, as text if it is flat and otherwise as SVG images.

WeasyPrint cannot render MathML.
"""

import html
from itertools import chain
from xml.etree.ElementTree import fromstring

from msgspec import Struct, field

from vcreport.diagnostics import DiagnosticCollector
from vcreport.document.math import Math
from vcreport.latex.elements import create_element
from vcreport.latex.layout.boxes import Box, build_text_box
from vcreport.latex.layout.engine import lay_out_row
from vcreport.latex.layout.fitting import fit_lines, stack_lines
from vcreport.latex.layout.line_breaks import Run, get_display_lines, split_inline_formula
from vcreport.latex.layout.style import Style
from vcreport.latex.plain_text import to_plain_text
from vcreport.results.notation import convert_superscripts_to_latex
from vcreport.writers.assets import add_asset
from vcreport.writers.formulas import RowAnnotation, flat_text
from vcreport.writers.formulas.svg import (
    get_drawn_characters,
    render_svg,
    validate_drawn_characters,
)

_MIN_SCALE_WITHOUT_WARNING = 0.8
# In ems: the minimum gap between a formula and its number.
_NUMBER_GAP = 1.0
# In ems: an image extends this far into the leading, so that it does not increase the line height.
_OVERHANG = 0.28


class PdfMathContext(Struct):
    """The state that the formulas of one PDF share."""

    assets: dict[str, bytes] = {}
    diagnostics: DiagnosticCollector = field(default_factory=DiagnosticCollector)
    # The file and line of the formula that is being written.
    location: tuple[str | None, int | None] = (None, None)
    # The width available for a display formula and its number, in ems.
    available_width: float = 43.0
    # A page break is allowed within a display formula that has more lines than this.
    max_unbroken_lines: int = 8


def render_inline(math: Math, context: PdfMathContext) -> str:
    """Return the HTML of an inline formula, and add its images to `context`."""
    fragments = split_inline_formula(list(fromstring(math.mathml)))
    return "".join(
        _render_fragment(fragment, context, is_last=fragment is fragments[-1])
        for fragment in fragments
    )


def _render_fragment(run: Run, context: PdfMathContext, *, is_last: bool) -> str:
    """Render `run` so that a line may break after it but not within it."""
    if (text := flat_text.render_as_text(run)) is not None:
        validate_drawn_characters(run, convert_superscripts_to_latex(html.unescape(text)))
        text = text.rstrip(flat_text.WORD_JOINER)
        return text if is_last or text[-1:].isspace() else f"{text}\u200b"
    box = lay_out_row(run, Style(display=False))
    validate_drawn_characters(run, get_drawn_characters(box))
    alt_text = to_plain_text(create_element("mrow", *run))
    scale = _compute_scale(box.width, context.available_width, alt_text, context)
    return _render_image(box, scale, alt_text, context)


def render_display(math: Math, annotations: list[RowAnnotation], context: PdfMathContext) -> str:
    """Return the HTML of a display formula, and add its images to `context`.

    `annotations` has one entry per row.
    """
    root = fromstring(math.mathml)
    number_width = max(build_text_box(annotation.number, 1).width for annotation in annotations)
    available_width = context.available_width - (number_width + _NUMBER_GAP if number_width else 0)
    rows = fit_lines(get_display_lines(root), available_width)
    lines = list(chain.from_iterable(rows))
    validate_drawn_characters(root, chain.from_iterable(map(get_drawn_characters, lines)))
    scale = _compute_scale(lines[0].width, available_width, math.text, context)

    if len(annotations) > 1:
        attributes = ""
        groups = list(zip(rows, annotations, map(to_plain_text, root[0]), strict=True))
    else:
        attributes = annotations[0].attributes
        groups = _group_lines(lines, annotations[0].number, math.text, context)
    body = ""
    for boxes, annotation, alt_text in groups:
        box = stack_lines(boxes)
        image = _render_image(box, scale, alt_text, context, number_width=number_width)
        body += _render_line(image, annotation, number_width)
    classes = "equation long" if len(lines) > context.max_unbroken_lines else "equation"
    return f'<div class="{classes}"{attributes}>{body}</div>'


def _group_lines(
    lines: list[Box], number: str, alt_text: str, context: PdfMathContext
) -> list[tuple[list[Box], RowAnnotation, str]]:
    """Group the lines of a display with one number: all together, or singly if they are many.

    Each group becomes one image, and has an annotation and alternative text.
    """
    if len(lines) <= context.max_unbroken_lines:
        return [(lines, RowAnnotation(number), alt_text)]
    first_line, *middle_lines, last_line = lines
    middle_groups = [([line], RowAnnotation(), "…") for line in middle_lines]
    return [
        ([first_line], RowAnnotation(), alt_text),
        *middle_groups,
        ([last_line], RowAnnotation(number), "…"),
    ]


def _render_line(image: str, annotation: RowAnnotation, number_width: float) -> str:
    if not number_width:
        return f'<div class="line"{annotation.attributes}>{image}</div>'
    width = f"{number_width:.2f}em"
    text = html.escape(annotation.number)
    number = f'<span class="number" style="width:{width}">{text}</span>'
    return f'<div class="line numbered"{annotation.attributes}>{image}{number}</div>'


def _compute_scale(
    width: float, available_width: float, text: str, context: PdfMathContext
) -> float:
    """Return the scale at which `width` fits `available_width`, and warn if it is too small."""
    scale = available_width / width if width > available_width > 0 else 1.0
    if scale < _MIN_SCALE_WITHOUT_WARNING:
        context.diagnostics.add_warning(
            f"a formula is too wide for the PDF, and is scaled to {scale:.0%} of its size",
            *context.location,
            hint=f"break it with \\\\ or name a part of it: {text[:60]}",
        )
    return scale


def _render_image(
    box: Box, scale: float, alt_text: str, context: PdfMathContext, *, number_width: float = 0
) -> str:
    """Add `box` to the assets as SVG, and return its <img> tag.

    `number_width` is the width of a number at the right margin; the formula stays centred.
    """
    image = render_svg(box)
    url = add_asset(context.assets, "image/svg+xml", image.svg)
    width, depth, left, right = (scale * size for size in image[1:])
    style = f"width:{width:.3f}em;vertical-align:{_OVERHANG - depth:.3f}em;"
    style += f"margin:{-_OVERHANG}em 0 {-_OVERHANG}em {-left:.2f}em;"
    if number_width:
        centring_margin = f"50% - {scale * box.width / 2 + number_width + right:.3f}em"
        style += f"margin-right:max({_NUMBER_GAP - right:.2f}em,calc({centring_margin}))"
    else:
        style += f"margin-right:{-right:.2f}em"
    return f'<img class="formula" src="{url}" alt="{html.escape(alt_text or " ")}" style="{style}">'
