"""Add borders, circles, strikes and backgrounds to a box."""

from xml.etree.ElementTree import Element

from vcreport.errors import InputError
from vcreport.latex.elements import parse_style
from vcreport.latex.layout.boxes import Box, Circle, Line
from vcreport.latex.layout.style import Style

# In ems. These must match mathml.css.
RULE_THICKNESS = 0.05
_PADDING = 0.2

SIDES = ("left", "right", "top", "bottom")
_SIDES_BY_NOTATION = {
    "box": SIDES,
    "actuarial": ("right", "top"),
    "phasorangle": ("left", "bottom"),
    "top": ("top",),
    "bottom": ("bottom",),
}


def build_enclosure(node: Element, content: Box, style: Style) -> Box:
    """Build the box of the <menclose> `node`. Raise InputError for an unsupported notation."""
    notations = node.get("notation", "").split()
    thickness = RULE_THICKNESS * style.size
    padding = _PADDING * style.size
    if "circle" in notations:
        radius = max(content.width, content.height, 0.7 * style.size) / 2 + padding
        centre_y = (content.ascent - content.descent) / 2
        circle = Circle(radius - thickness, thickness)
        circle_box = Box(2 * radius, radius, radius, [(radius, 0, circle)])
        return Box().add_box(content, radius - content.width / 2).add_box(circle_box, 0, centre_y)

    bordered_sides: set[str] = set()
    for notation in notations:
        bordered_sides.update(_SIDES_BY_NOTATION.get(notation, ()))
    left, right, top, bottom = (padding if side in bordered_sides else 0 for side in SIDES)
    box = Box(left + content.width + right).add_box(content, left)
    box.ascent, box.descent = content.ascent + top, content.descent + bottom
    add_borders(box, dict.fromkeys(bordered_sides, "solid"), thickness)
    # The starting y and the dy of each strike.
    strikes = {
        "updiagonalstrike": (-box.descent - padding, box.height + 2 * padding),
        "downdiagonalstrike": (box.ascent + padding, -box.height - 2 * padding),
        "horizontalstrike": ((box.ascent - box.descent) / 2, 0),
    }
    for notation in notations:
        if notation in strikes:
            y, dy = strikes[notation]
            box.children.append((0, y, Line(box.width, dy, thickness)))
        elif notation not in _SIDES_BY_NOTATION:
            raise InputError(f"the PDF cannot draw the enclosure {notation}; use \\boxed")
    background = parse_style(node).get("background")
    return add_background(box, background) if background else box


def add_borders(box: Box, borders: dict[str, str], thickness: float) -> None:
    """Add lines along the edges of `box`. `borders` maps a side to its solid or dashed style."""
    for side in sorted(borders):
        x = box.width if side == "right" else 0
        y = box.ascent if side == "top" else -box.descent
        dx, dy = (box.width, 0.0) if side in ("top", "bottom") else (0.0, box.height)
        box.children.append((x, y, Line(dx, dy, thickness, "dashed" in borders[side])))


def add_background(box: Box, colour: str) -> Box:
    """Fill the area of `box` with `colour`, or the inherited colour if "", and return `box`."""
    background = Box(colour=colour)
    background.add_rule(0, (box.ascent - box.descent) / 2, box.width, box.height)
    if box.width and box.height:
        box.children.insert(0, (0, 0, background))
    return box
