"""Test the properties that the browser and PDF renderings of a formula share."""

import html
import random
import re
import unicodedata
from collections import Counter
from xml.etree.ElementTree import fromstring

import pytest
from latex.helpers import convert_formula
from writers.formulas.helpers import render_for_pdf

from vcreport.writers.formulas import RowAnnotation, browser


def test_brackets_around_subscript_are_not_stretched_in_pdf_or_browser():
    latex = r"\left(x_i\right) \left[\frac12\right]"
    (svg,) = render_for_pdf(latex)[1].assets.values()
    assert len(fromstring(svg).findall("{*}path[@transform]")) == 2
    page = fromstring(browser.render_display(convert_formula(latex), [RowAnnotation()]))
    assert [operator.text for operator in page.iterfind(".//mo[@maxsize]")] == ["[", "]"]


TEMPLATES = [
    *("@+@", "@=@", r"@,\quad @", "(@)", r"\left[@\right]^{@}", r"\frac{@}{@}", r"\sqrt[@]{@}"),
    *("{@}_{@}^{@}", r"\sum_{@}@", r"\widehat{@}", r"\overline{@}", r"\underbrace{@}_{@}"),
    *(r"\text{$@$}", r"\color{red}@", r"\begin{cases}@&@\\@\end{cases}", r"\xrightarrow[@]{@}"),
    *(r"\mathop{@}_{@}", r"{\displaystyle @}"),
]


def generate_formula(generator, depth):
    if not depth:
        return generator.choice("abcdefg123456789") + "\\,"
    parts = generator.choice(TEMPLATES).split("@")
    arguments = (generate_formula(generator, generator.randrange(depth)) for _ in parts[1:])
    return parts[0] + "".join(
        f"{{{argument}}}{suffix}" for argument, suffix in zip(arguments, parts[1:], strict=True)
    )


def count_symbols(text):
    return Counter(re.findall("[a-g1-9]", unicodedata.normalize("NFKD", text)))


@pytest.mark.parametrize("display", [True, False])
def test_random_formulas_keep_all_letters_and_digits_in_browser_and_pdf(display):
    generator = random.Random(12)
    for _ in range(60):
        latex = "=".join(generate_formula(generator, 4) for _ in range(5))
        expected_counts = count_symbols(re.sub(r"\{(cases|red)\}|\\[a-z]+", "", latex))
        formula = convert_formula(latex, display)
        page = (
            browser.render_display(formula, [RowAnnotation()])
            if display
            else browser.render_inline(formula)
        )
        assert count_symbols(html.unescape(re.sub("<[^>]*>", "", page))) == expected_counts, latex

        output, context = render_for_pdf(latex, display, width=20)
        images = [context.assets[name].decode() for name in re.findall('src="([^"]*)"', output)]
        text = html.unescape(re.sub("<[^>]*>", "", output + "".join(images)))
        assert count_symbols(text) == expected_counts, latex
