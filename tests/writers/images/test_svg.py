"""Test the sanitizing and rendering of SVG files as drawing programs export them."""

import base64
import io
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from PIL import Image

from vcreport.errors import InputError
from vcreport.writers.images.svg import create_renditions

HTML_LABEL = (
    '<switch><foreignObject requiredFeatures="x"><div xmlns="http://www.w3.org/1999/xhtml">%s</div>'
    '</foreignObject><text y="20">%s</text></switch>'
)


class Renditions(NamedTuple):
    content: bytes
    for_print: bytes


def render_svg_body(body, attributes='width="100" height="40"'):
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'.encode()
    return Renditions(*create_renditions(svg))


def extract_embedded_image(svg):
    (image,) = ElementTree.fromstring(svg)
    return base64.b64decode(image.get("href").partition(",")[2])


def rasterize_for_pdf(body):
    """Return the bitmap that the PDF uses for an SVG with this `body`."""
    return Image.open(io.BytesIO(extract_embedded_image(render_svg_body(body).for_print)))


def test_simple_paths_and_text_stay_vector_in_pdf():
    body = '<path d="M0 0 9 9" stroke="red"/><text y="20">你好</text>'
    pdf_rendition = render_svg_body(body).for_print.decode()
    assert "<path" in pdf_rendition and "你好" in pdf_rendition


def test_baseline_shift_moves_text_in_pdf():
    text = '<text y="25">x<tspan baseline-shift="%s">x</tspan></text>'
    _, top, _, bottom = rasterize_for_pdf(text % "0").getbbox()
    assert rasterize_for_pdf(text % "super").getbbox()[1] < top - 20
    assert rasterize_for_pdf(text % "sub").getbbox()[3] > bottom + 10


@pytest.mark.parametrize(
    "fill", ["light-dark(rgb(0, 128, 128), var(--night, #000))", "var(--a)", "var(--b, teal)"]
)
def test_theme_dependent_fill_resolves_to_light_colour(fill):
    rules = ":root{--a:teal} @media (prefers-color-scheme: dark){rect{fill:red!important}}"
    body = f'<style>{rules}</style><rect width="100%" height="100%" style="fill:{fill}"/>'
    assert rasterize_for_pdf(body).getpixel((9, 9)) == (0, 128, 128, 255)
    assert b"dark" not in render_svg_body(body).content


def test_html_label_with_complete_fallback_uses_fallback():
    unsupported_warning = '<switch><g requiredFeatures="x"/><text>Text is not SVG</text></switch>'
    body = HTML_LABEL % ("True <b>risk</b>", "True risk") + unsupported_warning
    for rendition in render_svg_body(body):
        assert b">True risk<" in rendition
        assert b"foreignObject" not in rendition
        assert b"not SVG" not in rendition


@pytest.mark.parametrize(
    "body",
    [
        HTML_LABEL % ("Empirical risk", "Empiri..."),
        HTML_LABEL % ("h<sub>1</sub>", "h1"),
        "<foreignObject><p>Alone</p></foreignObject>",
    ],
)
def test_html_label_without_complete_fallback_reports_export_hint(body):
    with pytest.raises(InputError, match="Convert labels to SVG"):
        render_svg_body(body)


def test_editor_and_camera_metadata_is_removed():
    photo = io.BytesIO()
    Image.new("RGB", (8, 8)).save(photo, "JPEG", comment="private")
    sanitized = render_svg_body(
        '<!-- private --><metadata>private</metadata><e:view e:a="private"/>'
        f'<image href="data:image/jpeg;base64,{base64.b64encode(photo.getvalue()).decode()}"/>',
        'width="9" height="9" xmlns:e="urn:editor" e:docname="private" content="private"',
    ).content
    assert b"private" not in sanitized + extract_embedded_image(sanitized)


@pytest.mark.parametrize(
    ("attributes", "expected_size"),
    [
        ('width="1in" height="36pt"', ("96", "48")),
        ('width="200" viewBox="0 0 4 1"', ("200", "50")),
        ("", ("300", "150")),
        ('width="100%" viewBox="0,0,4,1"', ("672", "168")),
    ],
)
def test_all_renditions_have_same_explicit_size(attributes, expected_size):
    for rendition in render_svg_body("<mask/>", attributes):
        root = ElementTree.fromstring(rendition)
        assert (root.get("width"), root.get("height")) == expected_size


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<g>", "not a well-formed SVG"),
        ("<g>" * 200 + "</g>" * 200, "nests more than"),
        ('<rect onclick="a()"/>', "contains a script"),
        ('<rect fill="url(other.svg#a)"/>', "another file"),
        ('<style>@import "a.css";</style>', "another file"),
        ("<flowRoot><flowPara>A</flowPara></flowRoot>", "Convert to Text"),
        ("<text>ก</text>", "no glyph for 'ก'"),
    ],
    ids=range(7),
)
def test_unsupported_svg_raises_input_error(body, message):
    with pytest.raises(InputError, match=message):
        render_svg_body(body)
