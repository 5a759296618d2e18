"""Paint a formula's SVG in the colour of the surrounding text, such as a heading or link."""

from copy import copy
from functools import lru_cache
from typing import Any

from weasyprint import svg
from weasyprint.images import SVGImage

from vcreport.writers.formulas import INHERITED_COLOUR
from vcreport.writers.pdf.libraries import patch_attribute

_original_draw = SVGImage.draw
_cached_parse_colour = lru_cache(svg.color)


def draw_image(image: Any, stream: Any, width: float, height: float, style: Any) -> None:
    """Replace `SVGImage.draw`, substituting the CSS text colour for the formula colour."""

    def parse_colour(colour: str) -> Any:
        return copy(style["color"] if colour == INHERITED_COLOUR else _cached_parse_colour(colour))

    with patch_attribute(svg, "color", parse_colour):
        _original_draw(image, stream, width, height, style)
