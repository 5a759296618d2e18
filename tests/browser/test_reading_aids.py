"""Test reference previews, inline solutions, footnotes and printing."""

import io

import pypdfium2
import pytest
from playwright.sync_api import expect

PREVIEW_TEXT_BY_HREF = {
    "#thm-mine": "it is positive",
    "#eq-second": "(1.2)",
    "#fig-growth": "Growth",
}
PRINT_MARGINS = dict.fromkeys(("top", "right", "bottom", "left"), "20mm")


def get_reference_link(page, href):
    return page.locator(f".chapter a[href='{href}']").first


@pytest.mark.parametrize("action", ["hover", "focus", "tap"])
def test_reference_shows_preview_without_navigating(user_site, open_page, action):
    page = open_page(user_site.get_url("en"), 390, has_touch=action == "tap")
    preview = page.get_by_role("dialog")
    citation_id = page.locator(".work").get_attribute("id")
    for href, expected_text in (
        PREVIEW_TEXT_BY_HREF | {f"#{citation_id}": "uniform convergence"}
    ).items():
        getattr(get_reference_link(page, href), action)()
        expect(preview).to_contain_text(expected_text, ignore_case=True)
        expect(preview).to_be_in_viewport(ratio=1)
        assert "#" not in page.url
        ids = page.locator("[id]").evaluate_all("(elements) => elements.map((node) => node.id)")
        assert len(ids) == len(set(ids))
        page.keyboard.press("Escape")
        expect(preview).to_be_hidden()


def test_preview_links_to_target_and_closes_on_outside_tap(user_site, open_page):
    page = open_page(user_site.get_url("en"), 390, has_touch=True)
    get_reference_link(page, "#fig-growth").tap()
    page.touchscreen.tap(100, 20)
    expect(page.get_by_role("dialog")).to_be_hidden()
    get_reference_link(page, "#fig-growth").tap()
    page.get_by_role("link", name="Go there").tap()
    expect(page.locator("#fig-growth")).to_be_in_viewport()
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_exercise_gets_one_inline_solution_unless_solution_is_adjacent(user_site, open_page):
    page = open_page(user_site.get_url("en"))
    counts = [page.locator(f"#ex-{name} details").count() for name in ("near", "next", "far")]
    assert counts == [1, 0, 1]
    page.locator("#ex-far summary").click()
    expect(page.locator("#ex-far").get_by_text("From afar")).to_be_visible()
    # The copied figure must not reference elements of the original, which is still collapsed.
    check_references_are_local = """(svg) => [...svg.querySelectorAll("use")]
      .map((use) => svg.contains(document.querySelector(use.getAttribute("href"))))"""
    assert set(page.locator("#ex-far .wide").evaluate(check_references_are_local)) == {True}


def test_every_builtin_exercise_has_inline_solution(builtin_site, open_page):
    page = open_page(builtin_site.get_url("zh-en"))
    assert page.locator(".exercise:not(:has(> .solution))").all_text_contents() == []


def test_solution_links_and_footnotes_work_without_javascript(user_site, open_page):
    page = open_page(user_site.get_url("en"), java_script_enabled=False)
    page.get_by_label("Footnote 1").check()
    expect(page.get_by_role("note")).to_be_visible()
    page.locator("#ex-far").get_by_role("link", name="Solution").click()
    expect(page.locator("details:target")).to_contain_text("From afar")


def test_student_page_has_no_solution_links(build_site):
    site = build_site(
        languages="en", solutions=False, overrides=['handout.chapters=["self-checks","solutions"]']
    )
    assert "--solution-" not in site.read_text("handout.en.html")


def print_pages(page):
    """Print `page` to PDF and return the text of each PDF page."""
    with pypdfium2.PdfDocument(io.BytesIO(page.pdf(format="A4", margin=PRINT_MARGINS))) as pdf:
        return [pdf_page.get_textpage().get_text_bounded() for pdf_page in pdf]


def test_printing_includes_all_columns_and_solutions_and_restores_page(user_site, open_page):
    page = open_page(user_site.get_url("en"))
    page.locator("#ex-near summary").click()
    get_open_states = "(elements) => elements.map((details) => details.open)"
    original_states = page.locator("details").evaluate_all(get_open_states)
    text = " ".join(" ".join(print_pages(page)).split())
    assert "0.111111 0.987654" in text
    assert "gets wrong" in text
    assert "It holds since" in text
    assert text.count("From afar") == text.count("Just below") == 1
    assert page.locator("details").evaluate_all(get_open_states) == original_states


def test_printed_page_never_ends_with_heading_or_caption(builtin_site, open_page):
    page = open_page(builtin_site.get_url("en"))
    headings = page.locator("main :is(h2, h3), .table > figcaption").all_inner_texts()
    heading_prefixes = tuple({"".join(heading.split())[:12] for heading in headings})
    page_texts = print_pages(page)
    assert len(page_texts) > 20
    last_lines = [
        "".join(page_text.strip().splitlines()[-1].split()) for page_text in page_texts[1:]
    ]
    assert [line for line in last_lines if line.startswith(heading_prefixes)] == []
