"""Sanitize an SVG from any editor so that it is self-contained and uses the handout's fonts."""

import base64
import binascii
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from vcreport.errors import InputError
from vcreport.fonts import get_text_families, require_glyphs
from vcreport.writers.figure_svg import embed_svg_fonts
from vcreport.writers.images import raster, svg_pdf, to_data_url
from vcreport.writers.images.svg_styles import simplify_styles

_SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_HTML_LABELS_ERROR = (
    "has labels that only a browser can draw (foreignObject); export it as PNG, or with plain "
    "text: in draw.io, select all and Convert labels to SVG; in Mermaid, htmlLabels: false"
)
_MAX_DEPTH = 100


def create_renditions(content: bytes) -> tuple[bytes, bytes]:
    """Return the sanitized SVG and its rendition for the PDF.

    Raise InputError, with a message that follows the file name, if it cannot be rendered.
    """
    root = _parse_and_sanitize(content)
    svg_pdf.set_explicit_size(root)
    _apply_handout_fonts(root)
    svg_text = ElementTree.tostring(root, "unicode")
    if root.find(".//text") is not None:
        svg_text = embed_svg_fonts(svg_text)
    return svg_text.encode(), svg_pdf.render_for_pdf(root)


def _parse_and_sanitize(content: bytes, depth: int = 0) -> Element:
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"is not a well-formed SVG ({error}); export it again") from None
    if _get_tag_name(root) != "svg":
        raise InputError("is not an SVG; export it again")
    _sanitize_element(root, depth)
    simplify_styles(root)
    root.set("xmlns", _SVG_NAMESPACE.strip("{}"))
    return root


def _get_tag_name(element: Element) -> str:
    return element.tag.removeprefix(_SVG_NAMESPACE)


def _sanitize_element(element: Element, depth: int) -> None:
    """Recursively remove everything from `element` that is not rendered, and reject scripts.

    Editor metadata can contain the user's name and directory paths.
    """
    if depth > _MAX_DEPTH:
        raise InputError(f"nests more than {_MAX_DEPTH} groups; export it as PNG")
    element.tag = _get_tag_name(element)
    if element.tag == "script" or any(key.startswith("on") for key in element.attrib):
        raise InputError("contains a script; export it as a plain SVG")
    href = element.attrib.pop("href", element.get(_XLINK_HREF))
    element.attrib = {
        key: value
        for key, value in element.items()
        if key == _XML_SPACE or not key.startswith(("{", "data-", "content"))
    }
    if href is not None and element.tag != "a":
        element.set("href", _sanitize_href(href.strip(), depth))
    if element.tag == "switch":
        element[:] = _resolve_switch(element)
        element.tag = "g"
    element[:] = [child for child in element if _should_keep_element(child)]
    for child in element:
        _sanitize_element(child, depth + 1)


def _should_keep_element(element: Element) -> bool:
    """Return whether `element` is rendered. Raise InputError if its text would be lost."""
    if _get_tag_name(element) == "foreignObject" and _has_visible_content(element):
        raise InputError(_HTML_LABELS_ERROR)
    if _get_tag_name(element) == "flowRoot" and _get_text_without_whitespace(element):
        raise InputError(
            "has flowed text, which browsers do not render; in Inkscape, Convert to Text"
        )
    return not _get_tag_name(element).startswith(
        ("{", "metadata", "color-profile", "foreignObject")
    )


def _has_visible_content(foreign_object: Element) -> bool:
    has_image = any(element.tag.endswith(("}img", "}svg")) for element in foreign_object.iter())
    return has_image or bool(_get_text_without_whitespace(foreign_object))


def _get_text_without_whitespace(element: Element) -> str:
    return "".join("".join(element.itertext()).split())


def _resolve_switch(switch: Element) -> list[Element]:
    """Return the child of `switch` that a browser renders, as a list of at most one element.

    For an HTML label, return its fallback instead if that is an image or has the complete text.
    """
    candidates = [element for element in switch if "requiredExtensions" not in element.attrib]
    if not candidates or _get_tag_name(candidates[0]) != "foreignObject":
        selected = [element for element in candidates if "systemLanguage" not in element.attrib][:1]
        for element in selected:
            element.attrib.pop("requiredFeatures", None)
        return selected
    label, *fallbacks = candidates
    is_formatted = any(element.tag.endswith(("}sub", "}sup", "}svg")) for element in label.iter())
    for element in fallbacks:
        if _get_tag_name(element) == "image" or (
            _get_text_without_whitespace(element) == _get_text_without_whitespace(label)
            and not is_formatted
        ):
            return [element]
    return [label]


def _sanitize_href(href: str, depth: int) -> str:
    """Return `href` with any embedded image sanitized. Raise InputError for an external file."""
    if href.startswith("#"):
        return href
    if not href.startswith("data:"):
        raise InputError(f"refers to another file, {href[:80]}; embed that file in it")
    header, _, data = href.partition(",")
    try:
        content = unquote_to_bytes(data)
        content = base64.b64decode(content) if header.endswith(";base64") else content
    except binascii.Error:
        raise InputError("contains a damaged image; export it again") from None
    if raster.is_raster(content):
        image, first_frame = raster.create_renditions(content)
        return to_data_url(first_frame or image)
    return to_data_url(ElementTree.tostring(_parse_and_sanitize(content, depth + 10)))


def _apply_handout_fonts(root: Element) -> None:
    """Set all text in the handout's fonts, since the SVG's may not be installed elsewhere."""
    for text in root.iter("text"):
        try:
            require_glyphs("".join(text.itertext()), "")
        except InputError as error:
            raise InputError(f"has text that cannot be rendered: {error.message}") from None
        for element in text.iter():
            style = f"{element.get('style', '')};font-family:{','.join(get_text_families())}"
            element.set("style", style.lstrip(";"))
