"""Test the rendering of formulas for the browser."""

import re
from xml.etree.ElementTree import fromstring

from latex.helpers import convert_formula

from vcreport.writers.formulas import browser


def test_script_level_is_capped_at_two():
    page = fromstring(browser.render_inline(convert_formula("a^{b^{c^d}}", display=False)))
    assert [node.text for node in page.iterfind(".//*[@scriptlevel='2']")] == ["d"]


def test_long_inline_formula_splits_after_relations():
    page = browser.render_inline(
        convert_formula(r"a_{i=1} + bbbbbbbbbbbb \le \frac{c=d}{e} = fg", display=False)
    )
    fragments = [
        "".join(fromstring(fragment).itertext()) for fragment in re.findall("<math.*?</math>", page)
    ]
    assert fragments == ["ai=1+", "bbbbbbbbbbbb≤", "c=de=", "fg"]
