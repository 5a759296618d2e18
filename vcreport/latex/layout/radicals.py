"""Position the radical sign, the radicand and the degree of a root."""

from vcreport.latex.layout.boxes import Box, build_stretched_symbol
from vcreport.latex.layout.style import Style


def build_root(radicand: Box, degree: Box | None, style: Style) -> Box:
    """Build the box of an <mroot>, or of an <msqrt> if `degree` is None."""
    radical_sign, extra_gap = build_radical_sign(radicand, style)
    thickness = style.get_constant("RADICAL_RULE_THICKNESS")
    top = radicand.ascent + extra_gap + _get_min_gap(style) + thickness

    box = Box()
    x = 0.0
    if degree is not None:
        x = style.get_constant("RADICAL_KERN_BEFORE_DEGREE")
        box.add_box(degree, x, top - 0.45 * radical_sign.height + degree.descent)
        x = max(0, x + degree.width + style.get_constant("RADICAL_KERN_AFTER_DEGREE"))
    box.add_box(radical_sign, x, top - radical_sign.ascent)
    box.add_box(radicand, x + radical_sign.width)
    box.add_rule(x + radical_sign.width, top - thickness / 2, radicand.width, thickness)
    box.ascent += style.get_constant("RADICAL_EXTRA_ASCENDER")
    return box


def build_radical_sign(radicand: Box, style: Style) -> tuple[Box, float]:
    """Return the radical sign, and the gap that it leaves above `radicand` beyond the minimum."""
    thickness = style.get_constant("RADICAL_RULE_THICKNESS")
    min_height = radicand.height + _get_min_gap(style) + thickness
    radical_sign = build_stretched_symbol("√", style.size, min_height)
    # As in TeX, excess height is divided equally above and below the radicand.
    return radical_sign, max(0, radical_sign.height - min_height) / 2


def _get_min_gap(style: Style) -> float:
    return style.get_constant("RADICAL_VERTICAL_GAP", "RADICAL_DISPLAY_STYLE_VERTICAL_GAP")
