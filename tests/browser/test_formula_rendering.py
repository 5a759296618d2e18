"""Test how a real browser renders a user's formulas."""

import io
from xml.etree.ElementTree import fromstring

import pytest
from PIL import Image, ImageOps

from vcreport.latex.convert import Macros, convert_latex
from vcreport.latex.layout.engine import Style, lay_out_row

SUM = "+".join(f"a_{n} x_{n}" for n in range(6))
SHORT_FORMULAS = {
    "plain": "x",
    "cancelled": r"\cancel{x}",
    "overlined": r"\overline{x}",
    "calligraphic": r"\mathcal{F}",
    "script": r"\mathscr{F}",
    "arrow": r"\xrightarrow{\phantom{mmmmmmmm}}",
    "scripts": r"\sum_{i=1}^n x_i^2 \le \prod_j 2^{2^j} \ln n",
    "fractions": r"\frac{a + \frac12}{b^2} = \binom{n}{k} \sqrt{\frac{x}{y}}",
    "words": r"\frac{1}{\text{a} = \text{b}}",
    "matrix": r"\begin{bmatrix} a & b \\ \frac12 & dd \end{bmatrix}",
    "cases": r"\begin{cases} 1 & \text{if $x > 0$} \\ 0 & \text{否则} \end{cases}",
}
WIDE_FORMULAS = [
    rf"$$ f = {SUM} \le {SUM} $$ (eq-chain)",
    rf"$$ \left[ \frac12 + {SUM} + {SUM} \right]^2 $$",
    rf"\begin{{align}} {SUM} &= {SUM} \label{{eq-row}} \\ &\le 1 && \text{{by hand}} \end{{align}}",
    r"$$ x \text{ is the one point of the sample that no other point of it can ever stand for} $$",
    f"Within a line, ${SUM} = {SUM}$.",
]


@pytest.fixture(scope="module")
def page_url(build_site):
    blocks = ["# Mine", *(f"$$ {latex} $$" for latex in SHORT_FORMULAS.values()), *WIDE_FORMULAS]
    files = {
        "report/report.toml": '[handout]\nchapters = ["mine"]',
        "report/en/mine.md": "\n\n".join(blocks),
    }
    return build_site(files, languages="en").get_url("en")


def capture_formula(page, name):
    """Return a monochrome screenshot of the formula `name`, cropped to its content."""
    display = page.locator(".equation").nth(list(SHORT_FORMULAS).index(name))
    image = ImageOps.invert(Image.open(io.BytesIO(display.screenshot())).convert("L"))
    image = image.point(lambda value: 255 * (value > 90))
    return image.crop(image.getbbox())


def test_strokes_alphabets_and_long_arrows_are_rendered(open_page, page_url):
    page = open_page(page_url)
    plain = capture_formula(page, "plain")
    assert capture_formula(page, "cancelled").height > plain.height + 2
    assert capture_formula(page, "overlined").height > plain.height + 2
    assert (
        capture_formula(page, "script").tobytes() != capture_formula(page, "calligraphic").tobytes()
    )
    assert capture_formula(page, "arrow").width > 5 * plain.width


def test_pdf_layout_matches_browser_dimensions(open_page, page_url):
    page = open_page(page_url)
    for name in ("scripts", "fractions", "words", "matrix", "cases"):
        formula = page.locator(".equation math").nth(list(SHORT_FORMULAS).index(name))
        em = formula.evaluate("math => parseFloat(getComputedStyle(math).fontSize)")
        browser_box = formula.bounding_box()
        mathml = convert_latex(SHORT_FORMULAS[name], display=True, macros=Macros()).mathml
        pdf_box = lay_out_row(fromstring(mathml), Style(display=True))
        assert pdf_box.width == pytest.approx(browser_box["width"] / em, rel=0.1), name
        assert pdf_box.height == pytest.approx(browser_box["height"] / em, rel=0.1), name


def test_formulas_on_phone_wrap_without_scrolling_or_shrinking(open_page, page_url):
    page = open_page(page_url, width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    boxes = page.locator("main .scroll").evaluate_all(
        """(boxes) => boxes.map((box) =>
          [box.scrollWidth - box.clientWidth, getComputedStyle(box).fontSize])"""
    )
    assert len(boxes) == len(SHORT_FORMULAS) + 4
    assert {tuple(box) for box in boxes} == {(0, boxes[0][1])}


def test_each_equation_row_has_number_and_anchor(open_page, page_url):
    page = open_page(page_url)
    assert page.locator(".equation .number").all_inner_texts() == ["(1.1)", "(1.2)", "(1.3)"]
    assert page.locator("#eq-row .number").inner_text() == "(1.2)"
