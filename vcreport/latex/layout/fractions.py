"""Position the numerator, the denominator and the bar of a fraction."""

from xml.etree.ElementTree import Element

from vcreport.latex.elements import parse_ems
from vcreport.latex.layout.boxes import Box
from vcreport.latex.layout.style import Style


def build_fraction(node: Element, numerator: Box, denominator: Box, style: Style) -> Box:
    """Build the box of the <mfrac> `node`. With a line thickness of 0 it has no bar."""
    axis = style.get_constant("AXIS_HEIGHT")
    thickness = style.get_constant("FRACTION_RULE_THICKNESS")
    if "linethickness" in node.attrib:
        thickness = parse_ems(node.get("linethickness")) * style.size
    if thickness:
        min_gap = style.get_constant(
            "FRACTION_NUMERATOR_GAP_MIN", "FRACTION_NUM_DISPLAY_STYLE_GAP_MIN"
        )
        shift_up = style.get_constant(
            "FRACTION_NUMERATOR_SHIFT_UP", "FRACTION_NUMERATOR_DISPLAY_STYLE_SHIFT_UP"
        )
        shift_down = style.get_constant(
            "FRACTION_DENOMINATOR_SHIFT_DOWN", "FRACTION_DENOMINATOR_DISPLAY_STYLE_SHIFT_DOWN"
        )
        shift_up = max(shift_up, axis + thickness / 2 + min_gap + numerator.descent)
        shift_down = max(shift_down, thickness / 2 + min_gap + denominator.ascent - axis)
    else:
        shift_up = style.get_constant("STACK_TOP_SHIFT_UP", "STACK_TOP_DISPLAY_STYLE_SHIFT_UP")
        shift_down = style.get_constant(
            "STACK_BOTTOM_SHIFT_DOWN", "STACK_BOTTOM_DISPLAY_STYLE_SHIFT_DOWN"
        )
        min_gap = style.get_constant("STACK_GAP_MIN", "STACK_DISPLAY_STYLE_GAP_MIN")
        gap = shift_up - numerator.descent + shift_down - denominator.ascent
        shortfall = max(0, min_gap - gap)
        shift_up += shortfall / 2
        shift_down += shortfall / 2

    padding = 0.1 * style.size
    width = max(numerator.width, denominator.width)
    box = Box(width + 2 * padding)
    box.add_box(numerator, padding + (width - numerator.width) / 2, shift_up)
    if thickness:
        box.add_rule(padding, axis, width, thickness)
    return box.add_box(denominator, padding + (width - denominator.width) / 2, -shift_down)
