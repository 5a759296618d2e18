"""Test symbols and scripts other than Chinese and English, and a project's custom fonts."""

import base64
import io
import re

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from support import read_pdf_pages

DEMO = """
import vcreport as vc
from matplotlib.figure import Figure

def run(settings, context):
    return vc.Outcome({}, [])

def draw(values, labels):
    figure = Figure(figsize=(2, 1))
    figure.suptitle("김")
    return figure
"""


def build_korean_font(width):
    """Build a font with one glyph: a triangle of `width` units, mapped to 김."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((width, 0))
    pen.lineTo((0, 700))
    pen.closePath()
    builder, file = FontBuilder(1000), io.BytesIO()
    builder.setupGlyphOrder([".notdef", "kim"])
    builder.setupCharacterMap({ord("김"): "kim"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "kim": pen.glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "kim"], (width, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangle", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(file)
    return file.getvalue()


def get_advance_widths(page, character):
    """Return the advance width of `character` in each font embedded in `page` that has it."""
    fonts = re.findall(r"data:font/\w+;base64,([^)]*)", page)
    fonts = [TTFont(io.BytesIO(base64.b64decode(font))) for font in fonts]
    names = [font.getBestCmap().get(ord(character)) for font in fonts]
    return [font["hmtx"][name][0] for font, name in zip(fonts, names, strict=True) if name]


def test_symbols_use_builtin_font(project):
    project.write_chapter("Right ✔ and wrong ✗.")
    project.build(formats="html,pdf")
    assert len(get_advance_widths(project.read("handout.en.html"), "✗")) == 1
    assert "✔" in "".join(read_pdf_pages(project.output / "handout.en.pdf"))


def test_project_font_applies_to_all_outputs_and_invalidates_cache(project):
    project.write_chapter("By 김, where $$\\frac{\\text{김}}{2}$$\n\n![A figure](figure:mine)")
    project.write("report/demos/mine.py", DEMO)
    missing_glyph_error = project.get_build_error()
    assert (
        missing_glyph_error.startswith("report/en/mine.md:3: ")
        and "handout.fonts" in missing_glyph_error
    )

    project.write_settings('author = "김"\nfonts = ["fonts/korean.ttf"]', chapters='["mine"]')
    for width in (900, 500):
        project.write("report/fonts/korean.ttf", build_korean_font(width))
        project.build(formats="html,pdf")
        assert get_advance_widths(project.read("handout.en.html"), "김") == [width]
        assert get_advance_widths(project.read("figures/mine.en.svg"), "김") == [width]
        assert "".join(read_pdf_pages(project.output / "handout.en.pdf")).count("김") == 4

    project.write_settings()
    assert project.get_build_error() == missing_glyph_error


@pytest.mark.parametrize(
    ("setting", "expected_prefix"),
    [
        ('["fonts/web.ttf"]', "report/fonts/web.ttf: this is not an outline font"),
        ('["web.ttf"]', "report/report.toml: handout.fonts: there is no report/web.ttf; did you"),
        ('"fonts/web.ttf"', "report/report.toml:3: handout.fonts: found"),
    ],
)
def test_unusable_font_is_rejected(project, setting, expected_prefix):
    project.write("report/fonts/web.ttf", b"wOF2")
    project.write_settings(f"fonts = {setting}")
    assert project.get_build_error().startswith(expected_prefix)
