"""Paint SVG text in figures and formulas, avoiding WeasyPrint's two Pango calls per glyph."""

from collections.abc import Iterator
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

from weasyprint.svg.utils import alpha_value, color, normalize, size

from vcreport.fonts import get_all_families, get_text_families, has_glyph, load_font
from vcreport.writers.pdf.weasyprint_backend.fonts import HandoutFont

_ANCHOR_FRACTIONS = {"middle": 0.5, "end": 1}
# The figure fonts have one style, so bold and italic are synthesized, as a browser does.
_BOLD_WEIGHTS = {"bold", "bolder", "600", "700", "800", "900"}
_BOLD_STROKE_EMS = 0.035
_ITALIC_SKEW = 0.25


class _PositionedGlyph(NamedTuple):
    text: str
    family: str
    glyph_id: int
    x: float
    y: float
    advance: float


def paint_text(svg: Any, node: Any, font_size: float) -> None:
    """Replace the painter of <text> and <tspan>, which may list a position for each character."""
    glyphs = _position_glyphs(svg, node, font_size)
    if not glyphs:
        return
    stream = svg.stream
    text_width = svg.cursor_position[0] - glyphs[0].x
    anchor_offset = _ANCHOR_FRACTIONS.get(node.get("text-anchor"), 0) * text_width
    with stream.stacked():
        fill, stroke = svg.set_graphical_state(node, font_size)
        if fill and not stroke and node.get("font-weight") in _BOLD_WEIGHTS:
            stroke_colour = color(fill)
            stroke_colour.alpha *= alpha_value(node.get("fill-opacity", 1))
            stream.set_color(stroke_colour, stroke=True)
            stream.set_line_width(_BOLD_STROKE_EMS * font_size)
            stroke = fill
        skew = _ITALIC_SKEW if node.get("font-style") in ("italic", "oblique") else 0
        stream.begin_text()
        svg.fill_stroke(fill, stroke, text=True)
        for (family, y), grouped in groupby(glyphs, lambda glyph: (glyph.family, glyph.y)):
            run = list(grouped)
            font = stream._fonts.setdefault(family, HandoutFont(family))
            operands = []
            cursor_x = run[0].x
            for glyph in run:
                font.to_unicode.setdefault(glyph.glyph_id, glyph.text)
                adjustment = round((cursor_x - glyph.x) * 1000 / font_size)
                operands.append(f"{adjustment or ''}<{glyph.glyph_id:04x}>")
                cursor_x += glyph.advance - adjustment * font_size / 1000
            stream.set_font_size(font.hash, font_size)
            stream.set_text_matrix(1, 0, skew, -1, run[0].x - anchor_offset, y)
            stream.show_text("".join(operands))
        stream.end_text()


def _iter_coordinates(node: Any, axis: str, font_size: float) -> Iterator[float | None]:
    """Return the coordinates that attribute `axis` lists, followed by None indefinitely."""
    coordinates = (size(length, font_size) for length in normalize(node.get(axis)).split())
    return chain(coordinates, repeat(None))


def _position_glyphs(svg: Any, node: Any, font_size: float) -> list[_PositionedGlyph]:
    """Choose a font and position for each character of `node`, advancing the SVG's cursor."""
    requested_families = [name.strip("\"' ") for name in node.get("font-family", "").split(",")]
    candidates = [name for name in requested_families if name in get_all_families()] + list(
        get_text_families()
    )
    xs = _iter_coordinates(node, "x", font_size)
    ys = _iter_coordinates(node, "y", font_size)
    glyphs = []
    for text, x, y in zip(node.text or "", xs, ys, strict=False):
        family = next((name for name in candidates if has_glyph(name, text)), None)
        if family is None:
            # Glyph coverage was checked when the figure was drawn, so this character is invisible.
            continue
        font = load_font(family)
        glyph_id = font.get_nominal_glyph(ord(text))
        advance = font.get_glyph_h_advance(glyph_id) * font_size / font.face.upem
        x = svg.cursor_position[0] if x is None else x
        y = svg.cursor_position[1] if y is None else y
        glyphs.append(_PositionedGlyph(text, family, glyph_id, x, y, advance))
        svg.cursor_position = x + advance, y
    return glyphs
