"""Test that separately laid-out chapters merge into one consistent document."""

import pikepdf
import pytest

from vcreport.writers.fonts import encode_data_url, subset_font
from vcreport.writers.pdf.weasyprint_backend import typeset


@pytest.fixture
def typeset_inputs(monkeypatch, tmp_path):
    """Record the HTML of each fragment that is laid out, starting from an empty cache."""
    monkeypatch.setenv("VCREPORT_CACHE_DIR", str(tmp_path / "cache"))
    html_inputs = []
    original = typeset.typeset_fragment

    def record_and_typeset(html, *arguments):
        html_inputs.append(html)
        return original(html, *arguments)

    monkeypatch.setattr(typeset, original.__name__, record_and_typeset)
    return html_inputs


def list_marked_content(tag):
    """Return the (page object ID, MCID) pair of each child of a structure element."""
    pairs = []
    for kid in tag.K:
        if isinstance(kid, int):
            pairs.append((tag.Pg.objgen, kid))
        else:
            pairs.append((kid.Pg.objgen, kid.get("/MCID")))
    return pairs


def test_page_numbers_and_headers_continue_across_chapters(book_project, built_pdf):
    first_page, *later_pages = built_pdf().pages
    assert first_page.margins.strip() == ""
    names = ["first", "first", "second", "second", "third", "third", "fourth", "fourth"]
    assert [page.margins.split() for page in later_pages] == [
        ["A", "book", str(index // 2 + 1), "The", name, str(index + 2)]
        for index, name in enumerate(names)
    ]


def test_bookmarks_and_cross_chapter_links_target_correct_page(book_project, built_pdf):
    pdf = built_pdf()
    page = pdf.find_page_number("Late in the third")
    assert pdf.bookmarks[5:7] == [(0, "3 The third", 6), (1, "3.1 Late in the third", page)]
    with pdf.open_pikepdf() as document:
        (link,) = document.pages[2].Annots
        destination = pikepdf.NameTree(document.Root.Names.Dests)[str(link.Dest)]
        assert document.pages.index(pikepdf.Page(destination[0])) + 1 == page


def test_merged_tag_tree_contains_all_marked_content_and_links(book_project, built_pdf):
    with built_pdf().open_pikepdf() as document:
        tree = document.Root.StructTreeRoot
        parents = pikepdf.NumberTree(tree.ParentTree)
        for page in document.pages:
            operations = pikepdf.parse_content_stream(page, "BDC")
            mcids = [int(entries.MCID) for (_, entries), _ in operations if "/MCID" in entries]
            tags = parents[int(page.StructParents)]
            assert mcids == list(range(len(tags)))
            for mcid, tag in enumerate(tags):
                assert (page.objgen, mcid) in list_marked_content(tag)
                while "/P" in tag:
                    tag = tag.P
                assert tag.objgen == tree.objgen
            for link in page.get("/Annots", []):
                kids = parents[int(link.StructParent)].K
                references = [kid for kid in kids if not isinstance(kid, int) and "/Obj" in kid]
                assert link.objgen in [reference.Obj.objgen for reference in references]


def test_lengthened_chapter_shifts_later_chapters_without_new_layout(
    book_project, built_pdf, filler_text, typeset_inputs
):
    built_pdf()
    typeset_inputs.clear()
    book_project.write("report/en/first.md", f"# The first\n\n{filler_text(60, 'Longer')}")
    pdf = built_pdf()

    chapter, contents = typeset_inputs
    assert "Longer" in chapter and "Filler" not in chapter + contents
    assert pdf.bookmarks[2] == (0, "2 The second", 5)
    assert pdf.pages[-1].margins.split()[-1] == "10"
    cached = pdf.path.read_bytes()
    assert built_pdf(cache=False, jobs=2).path.read_bytes() == cached


def test_two_page_table_of_contents_shifts_all_chapters(project, built_pdf):
    names = [f"c{number}" for number in range(45)]
    project.write_settings(chapters=str(names))
    for name in names:
        project.write(f"report/en/{name}.md", f"# Title {name}\n\nWords.")
    pdf = built_pdf()
    assert pdf.bookmarks[1] == (0, "1 Title c0", 3)
    assert pdf.pages[1].text.split()[-1] == str(len(pdf.pages)) == "47"


def test_short_document_has_title_block_and_no_table_of_contents(project, built_pdf):
    project.write_settings('title = "A sheet"', chapters='["mine", "other", "answers"]')
    project.write("report/en/other.md", "# Other\n\n::: exercise {#ex-a}\nAdd.\n:::")
    project.write("report/en/answers.md", "# Answers\n\n::: solution [](#ex-a)\nFour.\n:::")
    questions, answers = built_pdf().pages
    assert " ".join(questions.text.split()).startswith("A sheet 1 Mine Some words. 2 Other")
    assert "Contents" not in questions.text
    assert "Four." in answers.text


def test_formula_in_chapter_title_appears_in_table_of_contents(
    book_project, built_pdf, filler_text
):
    book_project.write("report/en/first.md", f"# The case $\\frac{{a}}{{7}}$\n\n{filler_text(30)}")
    assert "7" in built_pdf().pages[0].text.partition("The case")[2].partition("second")[0]


def test_custom_css_applies_to_margin_boxes_and_left_pages(book_project, built_pdf, filler_text):
    book_project.write("report/en/first.md", f"# The first\n\n{filler_text(55)}")
    book_project.write(
        "templates/custom.css",
        """h3 { string-set: section content() }
        @page { @top-right { content: string(section) }
                @bottom-center { content: counter(page) "/" counter(pages) } }
        @page a4:left { margin-left: 40mm; margin-right: 10mm }
        @page :first { @bottom-right { content: "Cover" } }""",
    )
    first_page, *later_pages = built_pdf().pages
    assert first_page.margins.split() == ["Cover"]
    for number, page in enumerate(later_pages, 2):
        assert page.margins.split()[-1] == f"{number}/10"
        assert round(min(character.x for character in page.characters)) == (
            71 if number % 2 else 113
        )
    assert "Late in the fourth" in later_pages[-1].margins


def test_custom_css_target_counter_resolves_across_chapters(book_project, built_pdf):
    rule = 'main a::after { content: " on page " target-counter(attr(href), page) }'
    book_project.write("templates/custom.css", rule)
    pdf = built_pdf()
    assert pdf.text.count(f"on page {pdf.find_page_number('Late in the third')}") == 4
    assert pdf.pages[0].text.split()[-1] == str(pdf.bookmarks[-2][2]) == "8"


def test_letter_paper_setting_sets_page_size(book_project, built_pdf):
    book_project.write_settings(
        'paper = "letter"', chapters='["first", "second", "third", "fourth"]'
    )
    assert set(built_pdf().sizes) == {(612, 792)}


def test_custom_css_font_face_is_embedded(project, built_pdf):
    font = encode_data_url("font/ttf", subset_font("vc-mono", "Somewrds."))
    rules = f"@font-face {{ font-family: own; src: url({font}) }} main p {{ font-family: own }}"
    project.write("templates/custom.css", rules)
    pdf = built_pdf()
    assert "Some words." in pdf.text
    assert {character.font for character in pdf.pages[0].lines[-1]} == {"own"}
