"""Render a formula for each output format: see `browser`, `pdf` and `github`."""

from msgspec import Struct

# The colour keyword with which an SVG image inherits the colour of the surrounding text.
INHERITED_COLOUR = "CanvasText"


class RowAnnotation(Struct, frozen=True):
    """The number and the HTML attributes of one row of a display formula."""

    # Plain text such as "(3.1)", or "".
    number: str = ""
    # Serialized for an HTML start tag, such as ' id="eq-x"', or "".
    attributes: str = ""
