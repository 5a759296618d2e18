"""Define the math style, which determines the font size and the metrics of each node."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from vcreport.latex.layout.boxes import Box, get_math_constant

_SIZES_BY_SCRIPT_LEVEL = (1.0, 0.7, 0.55)


class Style(NamedTuple):
    """The layout state that a node inherits from its parent, as in TeX."""

    display: bool
    script_level: int = 0
    # In cramped style, as under a bar, superscripts are raised less.
    cramped: bool = False
    # If not None, receives the style and box of each node that is laid out.
    record: "LayoutRecord | None" = None

    @property
    def size(self) -> float:
        return _SIZES_BY_SCRIPT_LEVEL[min(self.script_level, 2)]

    def to_script_style(self, *, cramped: bool = False) -> "Style":
        return Style(False, self.script_level + 1, cramped or self.cramped, self.record)

    def get_constant(self, name: str, display_name: str = "") -> float:
        """Return a MATH constant at this size. In display style `display_name` takes precedence."""
        return (
            get_math_constant(display_name if display_name and self.display else name) * self.size
        )


LayoutRecord = dict[Element, tuple[Style, Box]]


def centre_on_axis(box: Box, style: Style) -> Box:
    """Return `box` shifted so that it is vertically centred on the math axis."""
    if not box.children:
        return box
    shift = style.get_constant("AXIS_HEIGHT") - (box.ascent - box.descent) / 2
    return Box(italic_correction=box.italic_correction).add_box(box, 0, shift)
