"""Position subscripts, superscripts, limits and accents relative to their base."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from vcreport.latex.elements import LARGE_OPERATORS, get_rendered_text, is_auto_sized
from vcreport.latex.layout.boxes import Box, build_stretched_symbol, build_text_box, get_ink_centre
from vcreport.latex.layout.style import Style

# The font stretches these accents only in their combining forms.
_STRETCHABLE_ACCENTS = {"~": "\u0303", "ˇ": "\u030c"}


class ScriptPair(NamedTuple):
    """The scripts on one side of a base. A `prime` replaces the superscript, and is not raised."""

    subscript: Box | None = None
    superscript: Box | None = None
    prime: Box | None = None


def build_scripts(base_node: Element, base: Box, scripts: ScriptPair, style: Style) -> Box:
    """Build the box of an <msub>, <msup> or <msubsup>. `base` is the box of `base_node`."""
    is_large_operator = base_node.text in LARGE_OPERATORS
    correction = base.italic_correction
    x_offsets = (-correction, 0.0) if is_large_operator else (0.0, correction)
    # A letter's subscript stays at the default height, regardless of a descender or an accent.
    is_accented_letter = "accent" in base_node.attrib and base_node[0].tag == "mi"
    is_tall = is_large_operator or (base.height > 1.05 * style.size and not is_accented_letter)
    box = Box().add_box(base, 0)
    attach_scripts(box, base, scripts, style, x_offsets, drop_subscript=is_tall)
    return box


def attach_scripts(
    box: Box,
    base: Box,
    scripts: ScriptPair,
    style: Style,
    x_offsets: tuple[float, float] = (0, 0),
    *,
    align_right: bool = False,
    drop_subscript: bool = True,
) -> None:
    """Append `scripts` to `box`, shifting the subscript and the superscript by `x_offsets`.

    With `drop_subscript`, the subscript is lowered according to the descent of `base`.
    """
    x = box.width
    subscript_offset, superscript_offset = x_offsets
    if scripts.prime:
        box.add_box(scripts.prime, x + superscript_offset)
    subscript = scripts.subscript or Box()
    superscript = scripts.superscript or Box()
    shift_down = max(
        style.get_constant("SUBSCRIPT_SHIFT_DOWN"),
        subscript.ascent - style.get_constant("SUBSCRIPT_TOP_MAX"),
        base.descent + style.get_constant("SUBSCRIPT_BASELINE_DROP_MIN") if drop_subscript else 0,
    )
    shift_name = "SUPERSCRIPT_SHIFT_UP_CRAMPED" if style.cramped else "SUPERSCRIPT_SHIFT_UP"
    shift_up = max(
        style.get_constant(shift_name),
        superscript.descent + style.get_constant("SUPERSCRIPT_BOTTOM_MIN"),
        base.ascent - style.get_constant("SUPERSCRIPT_BASELINE_DROP_MAX"),
    )
    if scripts.subscript and scripts.superscript:
        superscript_bottom = shift_up - superscript.descent
        gap = superscript_bottom + shift_down - subscript.ascent
        shortfall = style.get_constant("SUB_SUPERSCRIPT_GAP_MIN") - gap
        max_rise = style.get_constant("SUPERSCRIPT_BOTTOM_MAX_WITH_SUBSCRIPT") - superscript_bottom
        rise = max(0, min(shortfall, max_rise))
        shift_up += rise
        shift_down += max(0, shortfall - rise)

    max_width = max(subscript.width, superscript.width)
    for script, x_offset, y in (
        (scripts.subscript, subscript_offset, -shift_down),
        (scripts.superscript, superscript_offset, shift_up),
    ):
        if script:
            indent = max_width - script.width if align_right else 0
            box.add_box(script, x + x_offset + indent, y)
    box.width += style.get_constant("SPACE_AFTER_SCRIPT")


def build_limits(
    base_node: Element, base: Box, lower_limit: Box | None, upper_limit: Box | None, style: Style
) -> Box:
    """Build the box of an <munder>, <mover> or <munderover>. `base` is the box of `base_node`."""
    width = max(part.width for part in (lower_limit, upper_limit, base) if part)
    is_large_operator = base_node.text in LARGE_OPERATORS
    x_offset = base.italic_correction / 2 if is_large_operator else 0
    box = Box(width).add_box(base, (width - base.width) / 2)
    if lower_limit:
        drop = style.get_constant("LOWER_LIMIT_GAP_MIN") + lower_limit.ascent
        if is_large_operator:
            drop = max(drop, style.get_constant("LOWER_LIMIT_BASELINE_DROP_MIN"))
        box.add_box(lower_limit, (width - lower_limit.width) / 2 - x_offset, -base.descent - drop)
    if upper_limit:
        rise = style.get_constant("UPPER_LIMIT_GAP_MIN") + upper_limit.descent
        if is_large_operator:
            rise = max(rise, style.get_constant("UPPER_LIMIT_BASELINE_RISE_MIN"))
        box.add_box(upper_limit, (width - upper_limit.width) / 2 + x_offset, base.ascent + rise)
    return box


def build_accent(base: Box, accent_node: Element, style: Style, *, is_over: bool) -> Box:
    """Build the box of `base` with the accent `accent_node` over or under it."""
    symbol = get_rendered_text(accent_node)
    accent = build_text_box(symbol, style.size)
    if is_auto_sized(accent_node):
        stretchable_symbol = _STRETCHABLE_ACCENTS.get(symbol, symbol)
        accent = build_stretched_symbol(stretchable_symbol, style.size, base.width, vertical=False)
    gap = style.get_constant("STRETCH_STACK_GAP_ABOVE_MIN")
    if not is_over:
        y = -base.descent - 2 * gap - accent.ascent
    elif -accent.descent > style.get_constant("ACCENT_BASE_HEIGHT"):
        # The glyph is already positioned for a base of x-height.
        y = max(0, base.ascent - style.get_constant("ACCENT_BASE_HEIGHT"))
    else:
        y = base.ascent + gap + accent.descent

    if is_auto_sized(accent_node) and accent.width:
        width = max(base.width, accent.width)
        box = Box().add_box(base, (width - base.width) / 2)
        return box.add_box(accent, (width - accent.width) / 2, y)
    attachment = base.width / 2
    if is_over and base.accent_attachment is not None:
        attachment = base.accent_attachment
    box = Box(italic_correction=base.italic_correction, accent_attachment=attachment)
    box.add_box(base, 0)
    box.add_box(accent, attachment - get_ink_centre(symbol, style.size), y)
    box.width = base.width
    return box
