"""Render a laid-out formula as SVG, with characters as text that can be searched and copied."""

import html
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vcreport import fonts
from vcreport.errors import InputError
from vcreport.latex.elements import TOKEN_TAGS, get_rendered_text
from vcreport.latex.layout.boxes import (
    Box,
    Circle,
    OutlineGlyph,
    Primitive,
    TextGlyph,
    load_math_font,
)
from vcreport.writers.formulas import INHERITED_COLOUR

# Of the SVG's coordinate system.
_UNITS_PER_EM = 100
# In ems: a margin for ink that extends beyond its box, such as the tail of an f.
_BLEED = 0.2


class _PositionedPrimitive(NamedTuple):
    x: float
    y: float
    primitive: Primitive
    colour: str


class SvgImage(NamedTuple):
    """An SVG with its size in ems. `left` and `right` are its overhang past the formula's ends."""

    svg: bytes
    width: float
    depth: float
    left: float
    right: float


def _iter_primitives(
    box: Box, x: float = 0, y: float = 0, colour: str = INHERITED_COLOUR
) -> Iterator[_PositionedPrimitive]:
    """Yield the primitives in `box` with absolute positions and inherited colours."""
    colour = box.colour or colour
    for dx, dy, child in box.children:
        if isinstance(child, Box):
            yield from _iter_primitives(child, x + dx, y + dy, colour)
        else:
            yield _PositionedPrimitive(x + dx, y + dy, child, colour)


def validate_drawn_characters(nodes: Iterable[Element], drawn_characters: Iterable[str]) -> None:
    """Raise InputError unless `drawn_characters` has every letter and digit of `nodes`."""
    text = "".join(map(_get_visible_text, nodes))
    missing = Counter(filter(_is_letter_or_digit, text)) - Counter(drawn_characters)
    if missing:
        raise InputError(
            f"the PDF would omit {' '.join(missing)} from a formula; write it another way"
        )


def _is_letter_or_digit(character: str) -> bool:
    # Unicode classifies accents such as ˆ as (modifier) letters.
    return character.isalnum() and unicodedata.category(character) != "Lm"


def _get_visible_text(node: Element) -> str:
    if node.tag == "mphantom":
        return ""
    text = get_rendered_text(node) if node.tag in TOKEN_TAGS else node.text or ""
    return text + "".join(_get_visible_text(child) + (child.tail or "") for child in node)


def get_drawn_characters(box: Box) -> list[str]:
    """Return the characters that `box` draws as text."""
    return [
        item.primitive.character
        for item in _iter_primitives(box)
        if isinstance(item.primitive, TextGlyph)
    ]


def render_svg(box: Box) -> SvgImage:
    """Render `box` as an SVG image."""
    left, right, top, bottom = (side + _BLEED for side in _compute_extents(box, 0, 0))
    items = list(_iter_primitives(box))
    text_items = [item for item in items if isinstance(item.primitive, TextGlyph)]
    body = [_render_shape(item) for item in items if not isinstance(item.primitive, TextGlyph)]
    body += [_render_text(list(run)) for _, run in groupby(text_items, key=_get_text_style_key)]
    view_box = _format_lengths(-left, -top, left + right, top + bottom)
    family = ",".join(fonts.get_text_families())
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view_box}" font-family="{family}" '
        f'fill="{INHERITED_COLOUR}">{"".join(body)}</svg>'
    )
    return SvgImage(svg.encode(), left + right, bottom, left, right - box.width)


def _compute_extents(box: Box, x: float, y: float) -> tuple[float, float, float, float]:
    r"""Return the left, right, top and bottom extents, with overflow from \smash and \mathclap."""
    extents = [(-x, x + box.width, y + box.ascent, box.descent - y)]
    extents += [
        _compute_extents(child, x + dx, y + dy)
        for dx, dy, child in box.children
        if isinstance(child, Box)
    ]
    left, right, top, bottom = map(max, zip(*extents, strict=True))
    return left, right, top, bottom


def _format_lengths(*lengths: float) -> str:
    """Convert `lengths` from ems to SVG units, separated by spaces."""
    return " ".join(f"{round(length * _UNITS_PER_EM, 1) + 0:g}" for length in lengths)


def _get_text_style_key(item: _PositionedPrimitive) -> tuple[object, ...]:
    """Return a key that is equal for glyphs that can share a <text> element."""
    assert isinstance(item.primitive, TextGlyph)
    # Synthetic italic is a shear about one baseline, so y is part of its key.
    return (
        item.primitive.size,
        item.primitive.font_style,
        item.colour,
        "italic" in item.primitive.font_style and item.y,
    )


def _render_text(run: list[_PositionedPrimitive]) -> str:
    glyphs = [item.primitive for item in run if isinstance(item.primitive, TextGlyph)]
    size, font_style, colour = glyphs[0].size, glyphs[0].font_style, run[0].colour
    attributes = {
        "x": _format_lengths(*(item.x for item in run)),
        "y": _format_lengths(*(-item.y for item in run)),
        "font-size": _format_lengths(size),
    }
    if colour != INHERITED_COLOUR or font_style == "invisible":
        attributes["fill"] = "none" if font_style == "invisible" else colour
    if "bold" in font_style:
        attributes |= {"stroke": colour, "stroke-width": _format_lengths(size / 45)}
    if "italic" in font_style:
        attributes["transform"] = f"matrix(1 0 -0.2 1 {_format_lengths(-0.2 * run[0].y)} 0)"
    # SVG collapses ordinary spaces, which would shift later characters to the wrong positions.
    text = html.escape(
        "".join(glyph.character for glyph in glyphs).replace(" ", "\xa0"), quote=False
    )
    attribute_text = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return f"<text {attribute_text}>{text}</text>"


def _render_shape(item: _PositionedPrimitive) -> str:
    x, y, primitive, colour = item
    if isinstance(primitive, OutlineGlyph):
        scale = f"{primitive.size * _UNITS_PER_EM / load_math_font().face.upem:g}"
        transform = f"matrix({scale} 0 0 -{scale} {_format_lengths(x, -y)})"
        path = _get_glyph_path(primitive.glyph_id)
        return f'<path transform="{transform}" fill="{colour}" d="{path}"/>'
    assert not isinstance(primitive, TextGlyph)
    stroke_attributes = (
        f'fill="none" stroke="{colour}" stroke-width="{_format_lengths(primitive.thickness)}"'
    )
    if isinstance(primitive, Circle):
        centre = f'cx="{_format_lengths(x)}" cy="{_format_lengths(-y)}"'
        return f'<circle {centre} r="{_format_lengths(primitive.radius)}" {stroke_attributes}/>'
    if primitive.is_dashed:
        stroke_attributes += f' stroke-dasharray="{_format_lengths(0.2, 0.15)}"'
    path = f"M{_format_lengths(x, -y)}l{_format_lengths(primitive.dx, -primitive.dy)}"
    return f'<path d="{path}" {stroke_attributes}/>'


@cache
def _get_glyph_path(glyph_id: int) -> str:
    """Return the SVG path data of a glyph of the math font."""
    import uharfbuzz as hb

    path_commands: list[str] = []

    def create_callback(command: str) -> object:
        return lambda *values: path_commands.append(
            command + " ".join(f"{value:g}" for value in values[:-1])
        )

    draw_functions = hb.DrawFuncs()
    draw_functions.set_move_to_func(create_callback("M"))
    draw_functions.set_line_to_func(create_callback("L"))
    draw_functions.set_quadratic_to_func(create_callback("Q"))
    draw_functions.set_cubic_to_func(create_callback("C"))
    draw_functions.set_close_path_func(create_callback("Z"))
    load_math_font().draw_glyph(glyph_id, draw_functions, None)
    return "".join(path_commands)
