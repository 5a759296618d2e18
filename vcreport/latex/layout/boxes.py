"""Define layout boxes, and build them from the glyphs of the fonts.

Lengths are in ems of the surrounding text. A box's origin is the left end of its baseline, and y
increases upwards.
"""

from functools import cache
from math import ceil
from typing import NamedTuple

import uharfbuzz as hb
from msgspec import Struct

from vcreport import fonts

# Of the math font.
_UNITS_PER_EM = 1000
# How often each extender of a stretched symbol may be repeated.
_MAX_EXTENDER_REPEATS = 400


class TextGlyph(NamedTuple):
    """A character drawn as text. `font_style` may contain "bold", "italic" and "invisible"."""

    character: str
    size: float
    font_style: str = ""


class OutlineGlyph(NamedTuple):
    """A glyph that no character maps to, such as a tall bracket, and that is drawn as a path."""

    glyph_id: int
    size: float


class Line(NamedTuple):
    dx: float
    dy: float
    thickness: float
    is_dashed: bool = False


class Circle(NamedTuple):
    radius: float
    thickness: float


Primitive = TextGlyph | OutlineGlyph | Line | Circle


class Box(Struct):
    """A rectangle on a baseline that contains positioned boxes and drawing primitives."""

    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    # (x, y, child), in reading order.
    children: list[tuple[float, float, "Box | Primitive"]] = []
    # How far the top of the content leans to the right.
    italic_correction: float = 0.0
    # The x position of an accent, or None for the centre.
    accent_attachment: float | None = None
    colour: str = ""

    @property
    def height(self) -> float:
        return self.ascent + self.descent

    def add_box(self, box: "Box", x: float, y: float = 0.0) -> "Box":
        """Add `box` at (`x`, `y`), extend this box to contain it, and return this box."""
        ascent, descent = box.ascent + y, box.descent - y
        if self.children:
            ascent, descent = max(ascent, self.ascent), max(descent, self.descent)
        self.width = max(self.width, x + box.width)
        self.ascent, self.descent = ascent, descent
        self.children.append((x, y, box))
        return self

    def add_rule(self, x: float, y: float, width: float, thickness: float) -> None:
        """Add a horizontal line that is vertically centred on `y`."""
        line = Line(width, 0, thickness)
        self.add_box(Box(width, thickness / 2, thickness / 2, [(0, 0, line)]), x, y)


def load_math_font() -> hb.Font:
    return fonts.load_font("vc-math")


@cache
def get_math_constant(name: str) -> float:
    """Return the constant `name` from the font's MATH table, in ems."""
    return float(load_math_font().get_math_constant(hb.OTMathConstant[name]) / _UNITS_PER_EM)


def build_text_box(text: str, size: float, font_style: str = "") -> Box:
    """Build a box with the characters of `text` side by side."""
    box = Box()
    for character in text:
        glyph_box = _measure_glyph(*_find_glyph(character), size)
        glyph_box.children.append((0, 0, TextGlyph(character, size, font_style)))
        _append_glyph(box, glyph_box, is_only_glyph=len(text) == 1)
    return box


def build_roundhand_box(text: str, size: float) -> Box:
    """Build a box for `text` in the font's alternate script alphabet, which \\mathscr uses."""
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(load_math_font(), buffer, {"ss01": True})
    box = Box()
    for glyph_info in buffer.glyph_infos:
        glyph_box = _build_outline_box(glyph_info.codepoint, size)
        _append_glyph(box, glyph_box, is_only_glyph=len(text) == 1)
    return _add_invisible_text(box, text, size)


def build_stretched_symbol(
    symbol: str, size: float, min_length: float, *, vertical: bool = True
) -> Box:
    """Build the smallest variant of `symbol` that spans `min_length`, or else its largest."""
    font = load_math_font()
    direction = "TTB" if vertical else "LTR"
    base_glyph_id = font.get_nominal_glyph(ord(symbol)) if len(symbol) == 1 else None
    if not base_glyph_id:
        return build_text_box(symbol, size)
    min_advance = min_length / size * _UNITS_PER_EM
    variants = font.get_math_glyph_variants(base_glyph_id, direction)
    parts, _ = font.get_math_glyph_assembly(base_glyph_id, direction)
    glyph_id = next((variant.glyph for variant in variants if variant.advance >= min_advance), None)
    if glyph_id is None and parts:
        assembly = _build_assembly(parts, min_advance, size, direction)
        return _add_invisible_text(assembly, symbol, size)
    if not glyph_id:
        glyph_id = variants[-1].glyph if variants else base_glyph_id
    if glyph_id == base_glyph_id:
        return build_text_box(symbol, size)
    return _add_invisible_text(_build_outline_box(glyph_id, size), symbol, size)


@cache
def get_max_variant_width(symbol: str) -> float:
    """Return the largest width, in ems, that `symbol` has when it is stretched vertically."""
    font = load_math_font()
    base_glyph_id = font.get_nominal_glyph(ord(symbol)) or 0
    variants_and_parts = [
        *font.get_math_glyph_variants(base_glyph_id, "TTB"),
        *font.get_math_glyph_assembly(base_glyph_id, "TTB")[0],
    ]
    glyph_ids = [base_glyph_id, *(entry.glyph for entry in variants_and_parts)]
    return float(max(map(font.get_glyph_h_advance, glyph_ids)) / _UNITS_PER_EM)


def get_ink_centre(symbol: str, size: float) -> float:
    """Return the x position of the centre of the ink extents of `symbol`."""
    font, glyph_id = _find_glyph(symbol)
    extents = font.get_glyph_extents(glyph_id)
    return float((extents.x_bearing + extents.width / 2) * size / font.face.upem)


def _append_glyph(box: Box, glyph_box: Box, *, is_only_glyph: bool) -> None:
    box.add_box(glyph_box, box.width)
    box.italic_correction = glyph_box.italic_correction
    box.accent_attachment = glyph_box.accent_attachment if is_only_glyph else None


def _build_assembly(
    parts: list[hb.OTMathGlyphPart], min_advance: float, size: float, direction: str
) -> Box:
    """Build a symbol from its fixed parts and as many extenders as needed, with equal overlaps.

    `min_advance` is in font units. A part whose `flags` are set is an extender.
    """
    min_overlap = load_math_font().get_math_min_connector_overlap(direction)
    fixed_advance = min_overlap + sum(
        part.full_advance - min_overlap for part in parts if not part.flags
    )
    extender_advance = sum(part.full_advance - min_overlap for part in parts if part.flags)
    repeat_count = 0
    if extender_advance > 0:
        required_count = ceil((min_advance - fixed_advance) / extender_advance)
        repeat_count = min(_MAX_EXTENDER_REPEATS, max(0, required_count))
    sequence = []
    for part in parts:
        sequence += [part] * (repeat_count if part.flags else 1)

    connector_lengths = [part.end_connector_length for part in sequence[:-1]]
    connector_lengths += [part.start_connector_length for part in sequence[1:]]
    excess = sum(part.full_advance for part in sequence) - min_advance
    excess_per_joint = excess / max(1, len(sequence) - 1)
    overlap = max(min_overlap, min([excess_per_joint, *connector_lengths]))

    box = Box()
    offset = 0.0
    for part in sequence:
        part_box = _build_outline_box(part.glyph, size)
        if direction == "TTB":
            box.add_box(part_box, 0, offset + part_box.descent)
        else:
            part_box.width = part.full_advance * size / _UNITS_PER_EM
            box.add_box(part_box, offset)
        offset += (part.full_advance - overlap) * size / _UNITS_PER_EM
    return box


def _build_outline_box(glyph_id: int, size: float) -> Box:
    box = _measure_glyph(load_math_font(), glyph_id, size)
    # A combining accent has no advance width, and lies left of its origin.
    extents = load_math_font().get_glyph_extents(glyph_id)
    shift = 0.0 if box.width else -extents.x_bearing * size / _UNITS_PER_EM
    box.width = box.width or extents.width * size / _UNITS_PER_EM
    box.children.append((shift, 0, OutlineGlyph(glyph_id, size)))
    return box


def _add_invisible_text(box: Box, text: str, size: float) -> Box:
    """Add invisible `text` to `box`, so that its outlines can be searched and copied."""
    y = (box.ascent - box.descent) / 2 - get_math_constant("AXIS_HEIGHT") * size
    for index, character in enumerate(text):
        x = box.width * index / len(text)
        box.children.append((x, y, TextGlyph(character, size, "invisible")))
    return box


def _find_glyph(character: str) -> tuple[hb.Font, int]:
    """Return the font and glyph ID for `character`, or those of a space if no font has it."""
    font = fonts.load_font(fonts.find_font_family(character) or "vc-math")
    return font, font.get_nominal_glyph(ord(character)) or font.get_nominal_glyph(ord(" "))


def _measure_glyph(font: hb.Font, glyph_id: int, size: float) -> Box:
    """Return an empty box with the metrics of the glyph."""
    scale = size / font.face.upem
    extents = font.get_glyph_extents(glyph_id)
    return Box(
        width=font.get_glyph_h_advance(glyph_id) * scale,
        ascent=extents.y_bearing * scale,
        descent=-(extents.y_bearing + extents.height) * scale,
        italic_correction=font.get_math_glyph_italics_correction(glyph_id) * scale,
        accent_attachment=font.get_math_glyph_top_accent_attachment(glyph_id) * scale,
    )
