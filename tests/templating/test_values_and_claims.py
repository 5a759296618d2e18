"""Test how printed values and claim sentences appear in the built output."""

import json

from page_text import extract_text, read_main_html


def test_value_in_formula_is_single_argument(project):
    project.write_chapter("$x^{{10}} \\frac{{ 12 }}{{ 5 }}$")
    project.build()
    assert (
        "<msup><mi>x</mi><mn>10</mn></msup><mfrac><mn>12</mn><mn>5</mn></mfrac>"
        in read_main_html(project)
    )


def test_claim_selects_and_stores_sentence(project):
    project.write_chapter(
        '{% claim "hoeffding.vacuous" %}\nAbove at\n{{ c.sizes | listing }}.\n'
        "{% else %}\nBelow.\n{% endclaim %}"
    )
    for gamma, holds, sentence in [(0.1, True, "Above at 10 and 25."), (0.2, False, "Below.")]:
        project.build(overrides=f"hoeffding.gamma={gamma}")
        claim = json.loads(project.read("results.json"))["claims"]["hoeffding.vacuous"]
        assert (claim["holds"], claim["sentence"]) == (holds, {"en": sentence})
        assert sentence in extract_text(read_main_html(project))


def test_percent_value_in_markdown_display_is_escaped(project):
    project.write_chapter("$$p = {{ 0.05 | percent }} + q$$")
    project.build()
    assert "p = 5\\% + q" in project.read("handout.en.md")
