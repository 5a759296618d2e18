"""Prepare a sanitized SVG for the PDF, rasterizing it if WeasyPrint would render it wrongly."""

import math
from collections.abc import Iterator
from unicodedata import combining
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import tinycss2
from tinycss2.color4 import parse_color

from vcreport.errors import InputError
from vcreport.fonts import find_font_family, get_font_path, get_text_families, load_font
from vcreport.writers.images import to_data_url
from vcreport.writers.images.svg_styles import iter_declarations

_PAGE_WIDTH_PIXELS = 672
# 400 dpi, where a CSS pixel is 1/96 inch.
_ZOOM = 400 / 96
_MAX_PIXELS = 12_000_000
_PIXELS_PER_UNIT = {
    "px": 1,
    "pt": 96 / 72,
    "pc": 16,
    "mm": 96 / 25.4,
    "cm": 96 / 2.54,
    "in": 96,
    "em": 16,
}

# The elements and properties that WeasyPrint renders correctly.
_SUPPORTED_ELEMENTS = {
    *("g", "defs", "use", "clipPath", "title", "desc", "style", "text"),
    *("path", "rect", "circle", "ellipse", "line", "polyline", "polygon"),
}
_SUPPORTED_PROPERTIES = {
    *("id", "class", "xmlns", "version", "viewBox", "href", "transform", "clip-path", "opacity"),
    *("x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry", "width", "height"),
    *("d", "points", "fill", "fill-opacity", "fill-rule", "stroke", "stroke-opacity"),
    *("stroke-width", "stroke-linecap", "stroke-linejoin", "stroke-miterlimit"),
    *("stroke-dasharray", "stroke-dashoffset", "font-family", "font-size", "text-anchor", "type"),
}


def render_for_pdf(root: Element) -> bytes:
    """Serialize `root` if WeasyPrint supports all of it, otherwise an SVG that wraps its bitmap."""
    width, height = _compute_size(root)
    if all(map(_is_supported_element, root.iterfind(".//*"))) and _has_supported_style(root):
        return ElementTree.tostring(root, "unicode").encode()
    # The wrapper SVG displays the bitmap at the original's size.
    dimensions = f'width="{width:g}" height="{height:g}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {dimensions} viewBox="0 0 {width:g} {height:g}">'
        f'<image {dimensions} preserveAspectRatio="none" '
        f'href="{to_data_url(_rasterize_svg(root, width, height))}"/></svg>'
    ).encode()


def set_explicit_size(root: Element) -> None:
    """Set width, height and viewBox, since renderers disagree on a missing or percentage size."""
    width, height = _compute_size(root)
    root.set("viewBox", root.get("viewBox", f"0 0 {width:g} {height:g}"))
    root.attrib |= {"width": f"{width:g}", "height": f"{height:g}"}


def _compute_size(root: Element) -> tuple[float, float]:
    """Return the width and height of `root` in CSS pixels."""
    width, height = _parse_length(root.get("width", "")), _parse_length(root.get("height", ""))
    view_box = root.get("viewBox", "").replace(",", " ").split()
    view_size = [_parse_length(length) for length in view_box[2:]]
    if len(view_size) == 2 and all(view_size) and not (width and height):
        view_width, view_height = view_size
        width = width or height * view_width / view_height or _PAGE_WIDTH_PIXELS
        height = width * view_height / view_width
    # A browser's default size for an image without dimensions.
    return width or 300, height or 150


def _parse_length(text: str) -> float:
    """Return `text` in CSS pixels, or 0 if it is not a positive length."""
    token = tinycss2.parse_one_component_value(text)
    if token.type not in ("number", "dimension") or not 0 < token.value < 1e9:
        return 0
    return float(token.value * _PIXELS_PER_UNIT.get(getattr(token, "lower_unit", "px"), 0))


def _is_supported_element(element: Element) -> bool:
    if element.tag == "text" and not _is_simple_text(element):
        return False
    return element.tag in _SUPPORTED_ELEMENTS and _has_supported_style(element)


def _is_simple_text(text: Element) -> bool:
    """Return whether `text` is a single run in a script that needs no shaping."""
    characters = "".join((text.text or "").split())
    is_unshaped = all(
        find_font_family(character) in ("vc-math", "vc-song") and not combining(character)
        for character in characters
    )
    return is_unshaped and len(text) == 0 and " " not in text.get("x", "").strip()


def _has_supported_style(element: Element) -> bool:
    for name, value in _iter_properties(element):
        is_paint = name in ("fill", "stroke") and value.strip() != "none"
        if name not in _SUPPORTED_PROPERTIES or "%" in value:
            return False
        if is_paint and getattr(parse_color(value), "space", None) != "srgb":
            return False
    return True


def _iter_properties(element: Element) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each attribute and CSS declaration of `element`."""
    yield from ((name, value) for name, value in element.items() if name != "style")
    yield from (
        (declaration.lower_name, tinycss2.serialize(declaration.value))
        for declaration in iter_declarations(element)
    )


def _rasterize_svg(root: Element, width: float, height: float) -> bytes:
    """Render `root` to PNG with resvg."""
    import resvg_py

    # resvg cannot synthesize italic or bold, so it gets the STIX family that has those faces.
    stix_directory = get_font_path("vc-italic").parent
    stix_paths = [
        stix_directory / f"STIXGeneral{face}.ttf" for face in ("", "Italic", "Bol", "BolIta")
    ]
    font_names = ["STIXGeneral"]
    for family in get_text_families():
        font_names.append(f"'{load_font(family).face.get_name(1)}'")
    svg_text = ElementTree.tostring(root, "unicode")
    svg_text = svg_text.replace(",".join(get_text_families()), ",".join(font_names))
    zoom = min(_ZOOM * _PAGE_WIDTH_PIXELS / width, math.sqrt(_MAX_PIXELS / (width * height)))
    try:
        return resvg_py.svg_to_bytes(
            svg_text,
            zoom=min(zoom, 3 * _ZOOM),
            dpi=96,
            skip_system_fonts=True,
            font_files=[
                str(path) for path in (*stix_paths, *map(get_font_path, get_text_families()))
            ],
        )
    except ValueError as error:
        raise InputError(f"cannot be rendered ({error}); export it as PNG") from None
