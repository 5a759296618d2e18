"""Adapt a figure's SVG for use as a standalone file or inline in an HTML page."""

import html
import math
import re
from itertools import groupby
from xml.etree import ElementTree

from vcreport.fonts import get_text_families
from vcreport.writers.fonts import build_font_face_rules

# The format name and CSS class of a figure's mobile rendition.
MOBILE_RENDITION = "narrow"
# The format name of a figure's slide rendition.
SLIDE_RENDITION = "flat"
_MIN_FONT_PIXELS = 11
_URL_REFERENCE = re.compile(r"url\(#([^)]*)\)")
_FONT_SIZE = re.compile(r"font-size:([\d.]+)px")
# The id of a group whose text is bold.
BOLD_GROUP_ID = "bold-label"
# The CSS class that marks a figure as keeping its colours in the dark theme.
FIXED_COLOUR_CLASS = "as-drawn"
# The colours that screen.css overrides with --figure-RRGGBB variables.
_THEMED_COLOURS = {"#ffffff", "#1a1a1a", "#6b6b6b", "#e4e4e4", "#0072b2", "#d55e00", "#009e73"}
_PAINT = re.compile(r"\b(fill|stroke):(#[0-9a-f]{6})")
# The relative luminances at which a colour has a contrast of 3 to the dark theme's background, and
# above which it would be mistaken for that theme's text.
_MIN_LUMINANCE, _MAX_LUMINANCE = 0.128, 0.45
# The dark theme's shades of the preset colours, which no other series may have.
_DARK_SHADES = {"#56b4e9", "#f58a3c", "#2fc79c"}


def embed_svg_fonts(svg: str) -> str:
    """Embed font subsets in `svg`, so that it renders on a machine without Chinese fonts."""
    characters = set("".join(ElementTree.fromstring(svg).itertext())) - set(" \n")
    style = (
        f"<style>{build_font_face_rules(dict.fromkeys(get_text_families(), characters))}</style>"
    )
    return svg.replace(">", f">\n{style}", 1)


def to_inline_svg(svg: str, alt: str, css_class: str = "wide") -> str:
    """Convert `svg` to inline HTML that the page's theme can recolour.

    `alt` must already be HTML-escaped.
    """
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        # The HTML parser expects SVG element and attribute names without namespaces.
        element.tag = _strip_namespace(element.tag)
        element.tail = None
        element.attrib = {_strip_namespace(name): value for name, value in element.attrib.items()}
        if len(element):
            element.text = None
    root.set("style", f"--legible:{_compute_min_legible_width(root)}px")
    root.set("class", css_class)
    if _can_follow_theme(root):
        _apply_theme_colours(root)
    else:
        root.set("style", f"{root.get('style')};background:#fff")
    _hoist_repeated_styles(root)
    root.attrib = {"role": "img", "aria-label": html.unescape(alt), **root.attrib}
    return ElementTree.tostring(root, "unicode").replace(" />", "/>")


def make_ids_unique(svg: str, prefix: str) -> str:
    """Replace each id in `svg` with `prefix` and an index, and update the references to it.

    Figures on one page would otherwise share ids and use each other's clip paths.
    """
    root = ElementTree.fromstring(svg)
    new_ids: dict[str, str] = {}
    for index, element in enumerate(root.iterfind(".//*[@id]")):
        # A reference to a repeated id selects its first element, as in a browser.
        new_ids.setdefault(element.attrib["id"], f"{prefix}{index}")
        element.set("id", f"{prefix}{index}")
    for element in root.iter():
        for name, value in element.items():
            if _strip_namespace(name) == "href" and value[1:] in new_ids:
                element.set(name, f"#{new_ids[value[1:]]}")
            elif "url(#" in value:
                element.set(
                    name, _URL_REFERENCE.sub(lambda match: f"url(#{new_ids[match[1]]})", value)
                )
    return ElementTree.tostring(root, "unicode")


def _compute_min_legible_width(root: ElementTree.Element) -> int:
    """Return the minimum display width, in pixels, at which every label is legible.

    A label with several font sizes, such as a formula, is measured by its largest.
    """
    min_font_size = math.inf
    for text in root.iter("text"):
        font_sizes: list[float] = []
        for element in text.iter():
            font_sizes += map(float, _FONT_SIZE.findall(element.get("style", "")))
        if font_sizes:
            min_font_size = min(min_font_size, max(font_sizes))
    return math.ceil(float(root.attrib["viewBox"].split()[2]) * _MIN_FONT_PIXELS / min_font_size)


def _strip_namespace(name: str) -> str:
    return name.rpartition("}")[2]


def _can_follow_theme(element: ElementTree.Element, has_fill: bool = False) -> bool:
    """Return whether every colour in `element` stays visible and recognizable on a dark page.

    The answer applies to a whole figure, so that its legend and colour bar match its data.
    `has_fill` is whether an ancestor sets a fill. Matplotlib omits a black one.
    """
    if element.tag == "image" or element.get("class") == FIXED_COLOUR_CLASS:
        return False
    if element.tag in ("defs", "clipPath"):
        return element.find("pattern") is None
    style = element.get("style", "")
    has_fill = has_fill or "fill:" in style or "fill-opacity:0" in style.split(";")
    if element.tag in ("path", "use", "text", "rect") and not has_fill:
        return False
    return all(_is_usable_on_dark(colour) for _, colour in _PAINT.findall(style)) and all(
        _can_follow_theme(child, has_fill) for child in element
    )


def _is_usable_on_dark(colour: str) -> bool:
    if colour in _THEMED_COLOURS:
        return True
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return colour not in _DARK_SHADES and _MIN_LUMINANCE <= luminance <= _MAX_LUMINANCE


def _apply_theme_colours(root: ElementTree.Element) -> None:
    """Make the preset colours in `root` depend on the page's theme. Other colours are unchanged."""

    def rewrite_paint(match: re.Match[str]) -> str:
        name, colour = match.groups()
        is_themed = colour in _THEMED_COLOURS
        return f"{name}:var(--figure-{colour[1:]},{colour})" if is_themed else match[0]

    for element in root.iter():
        if style := element.get("style"):
            element.set("style", _PAINT.sub(rewrite_paint, style))


def _hoist_repeated_styles(root: ElementTree.Element) -> None:
    """Move repeated styles to a parent element, since styles are half of a figure's bytes."""
    font_declaration = "font-family:" + ", ".join(f"'{family}'" for family in get_text_families())
    root.set("style", f"{root.get('style')};{font_declaration}")
    for parent in list(root.iter()):
        if "style" in parent.attrib and parent is not root:
            parent.set("style", parent.attrib["style"].replace(f"{font_declaration};", ""))
        children: list[ElementTree.Element] = []
        for style, run in groupby(parent, _get_inheritable_style):
            shapes = list(run)
            if style and len(shapes) > 1:
                for shape in shapes:
                    del shape.attrib["style"]
                children.append(ElementTree.Element("g", style=style))
                children[-1].extend(shapes)
            else:
                children += shapes
        parent[:] = children


def _get_inheritable_style(element: ElementTree.Element) -> str:
    """Return the style of `element` if it can be moved to a parent group, otherwise ""."""
    style = element.get("style", "")
    is_shape = element.tag in ("use", "path") and "id" not in element.attrib
    return style if is_shape and ";opacity" not in f";{style}" else ""
