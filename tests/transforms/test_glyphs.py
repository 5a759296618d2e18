"""Test characters that no font has."""

from support import read_pdf_pages

from vcreport.fonts import find_missing_glyphs


def test_fonts_cover_printable_ascii():
    assert find_missing_glyphs("".join(map(chr, range(32, 127))) + "😀") == ["😀"]


def test_emoji_is_kept_in_html_and_named_in_pdf(project):
    project.write_chapter("## Go 🚀\n\nSee `👩🏽\u200d🏫`, 1\ufe0f\u20e3, 🇨🇳 and ⚠\ufe0f.")
    (warning,) = project.build(formats="html,pdf").diagnostics
    assert (warning.line, warning.message) == (3, "a PDF prints 🚀 as [rocket]")
    assert "👩🏽\u200d🏫" in project.read("handout.en.html")
    text = "".join(read_pdf_pages(project.output / "handout.en.pdf"))
    assert "Go [rocket]" in text
    assert "See [woman, school], [1], [CN] and ⚠" in text
