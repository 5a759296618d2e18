"""Test tables that are too wide or too tall for a page or a slide."""

import re

SLIDES_SETTINGS = '[documents.deck]\nkind = "slides"\nchapters = ["mine"]'


def format_table(header, *rows):
    lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(["::: table Caption", *lines, ":::"])


def test_wide_table_keeps_each_number_whole_and_inside_margins(project, built_pdf):
    numbers = [f"-0.123456{index:02}" for index in range(16)]
    project.write_chapter(format_table([f"c{index}" for index in range(16)], numbers))
    pdf = built_pdf()
    assert set(re.findall(r"-0\.\d{8}", pdf.text)) == set(numbers)
    assert max(character.right for character in pdf.pages[0].characters) <= pdf.right


def test_cell_taller_than_page_starts_under_caption(project, built_pdf):
    text = "First " + "some more words " * 450 + "Last"
    project.write_chapter(format_table(["key", "text"], ["a", text]))
    pdf = built_pdf()
    assert [pdf.find_page_number(word) for word in ("Caption", "First", "Last")] == [1, 1, 2]


def test_slide_table_with_footnote_is_split_evenly(project, built_pdf, pdf_parser):
    rows = [[f"Row{index}", "x^[A note.]" if index == 10 else "x"] for index in range(11)]
    project.write_settings(SLIDES_SETTINGS)
    project.write_chapter(format_table(["key", "value"], *rows))
    built_pdf()
    slides = pdf_parser(next(project.output.rglob("deck.en.pdf")))
    texts = [page.text + page.margins for page in slides.pages[1:]]
    assert [(text.count("Row"), "Caption" in text) for text in texts] == [(6, True), (5, True)]
