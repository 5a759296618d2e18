"""Test the rendering of formulas for the PDF."""

import re
import unicodedata
from xml.etree.ElementTree import fromstring

import pypdfium2
import pytest
from writers.formulas.helpers import render_for_pdf

from vcreport.document.math import EquationRow, Math
from vcreport.errors import InputError
from vcreport.latex.layout import engine
from vcreport.writers.formulas import RowAnnotation, pdf

SUM = "+".join(f"a_{n} x_{n}" for n in range(9))


def get_positioned_characters(context):
    """Return each character in the images, with its x and y in hundredths of an em."""
    characters = []
    for svg in context.assets.values():
        for run in fromstring(svg).iterfind("{*}text"):
            xs, ys = run.get("x").split(), run.get("y").split()
            for character, x, y in zip(run.text, xs, ys, strict=True):
                characters.append((unicodedata.normalize("NFKC", character), float(x), float(y)))
    return characters


def get_positions(latex, display=True):
    return {
        character: (x, y)
        for character, x, y in get_positioned_characters(render_for_pdf(latex, display)[1])
    }


@pytest.mark.parametrize(
    ("latex", "expected_text"),
    [
        (r"-x - 1", "−𝑥 − 1"),
        (r"\varepsilon < \Pi(h)", "𝜀 &lt; Π(ℎ)"),
        (r"L_{S'} \in \mathcal{H}", "𝐿<sub>𝑆′</sub> ∈ ℋ"),
        (r"2^{n-1} \ln k", "2<sup>𝑛−1</sup> ln 𝑘"),
        (r"1.8×10⁻¹⁰", "1.8 × 10⁻¹⁰"),
        (r"x^{07} y^{1\,2}", "𝑥<sup>07</sup>𝑦<sup>1 2</sup>"),
        (r"\hat\varphi \left(x\right)", "𝜑\u0302 (𝑥)"),
        (r"\textbf{w}", "𝐰"),
    ],
)
def test_flat_formula_renders_as_text(latex, expected_text):
    output, context = render_for_pdf(latex, display=False)
    assert " ".join(output.replace("\u2060", "").split()) == expected_text
    assert not context.assets


def test_long_inline_formula_uses_image_only_for_stacked_fragment_and_can_break():
    output, context = render_for_pdf(r"abc + def \le \frac{p}{q} = uvw", display=False)
    assert [character for character, *_ in get_positioned_characters(context)] == ["p", "q", "="]
    # A word joiner after a space forbids a break there.
    assert re.findall("(.)\u2060?\u2005(?!\u2060|[+≤])", output) == ["≤"]


def test_inline_sum_has_limits_beside_operator():
    inline, displayed = (get_positions(r"\sum_{i}^{n} x", display) for display in (False, True))
    assert inline["n"][0] > displayed["n"][0] + 20
    assert displayed["n"][1] < inline["n"][1]


def test_chinese_character_is_one_em_wide_and_spaced_from_letter():
    positions = get_positions(r"\text{如果}x")
    assert positions["果"][0] - positions["如"][0] == pytest.approx(100, abs=1)
    assert positions["x"][0] - positions["果"][0] == pytest.approx(117, abs=1)


def test_hat_position_follows_slant_and_height_of_base():
    over_a, over_e = get_positions(r"\hat a"), get_positions(r"\widehat{E}")
    assert over_e["ˆ"][0] > over_a["ˆ"][0]
    assert over_e["ˆ"][1] < over_a["ˆ"][1] - 10


def test_extensible_arrow_stretches_but_arrow_in_label_does_not():
    short, long = (get_positions(rf"a \xrightarrow{{{label}}} b") for label in ("m", r"m\to\infty"))
    assert long["b"][0] - short["b"][0] == pytest.approx(150, abs=10)
    assert long["∞"][0] - long["m"][0] < 140


@pytest.mark.parametrize(
    ("latex", "expected_path_count"),
    [
        (r"\begin{array}{|c|c|}\hline a&b\\\hline c&d\\\hline\end{array}", 9),
        (r"\begin{array}{cc}a&b\\c&d\end{array}", 0),
        (r"\cancel{x}", 1),
        (r"\overline{x}", 1),
        (r"\boxed{x}", 4),
        (r"\begin{array}{ccc}a&b&c\\\cline{2-3}d&e&f\\\cline{1-1}\end{array}", 3),
        (r"\rule{2cm}{1pt}", 1),
        (r"\rule{0pt}{1em}x", 0),
    ],
)
def test_rules_and_strikes_render_as_stroked_paths(latex, expected_path_count):
    (svg,) = render_for_pdf(latex)[1].assets.values()
    assert len(fromstring(svg).findall("{*}path[@stroke]")) == expected_path_count


def test_multicolumn_cell_is_centred_over_its_columns():
    positions = get_positions(r"\begin{array}{llc}\multicolumn{2}{c}{1}&2\\3&4&5\end{array}")
    assert positions["1"][0] == pytest.approx((positions["3"][0] + positions["4"][0]) / 2, abs=1)
    assert positions["2"][0] == positions["5"][0]


def test_wide_display_breaks_with_aligned_relations():
    output, context = render_for_pdf(rf"f = {SUM} \le {SUM} < {SUM}")
    relations = [
        (x, y) for character, x, y in get_positioned_characters(context) if character in "=≤<"
    ]
    assert len({x for x, _ in relations}) == 1
    assert len({y for _, y in relations}) == 3
    assert float(re.search("width:([0-9.]+)em", output)[1]) < 43
    assert not list(context.diagnostics)


def test_double_sum_does_not_break_between_operators():
    positions = get_positions(rf"f = \sum_p \sum_q \left[{SUM} + {SUM} + {SUM}\right]")
    assert positions["p"][1] == pytest.approx(positions["q"][1], abs=5)


def test_wide_bracketed_formula_breaks_inside_and_keeps_bracket_size():
    _, context = render_for_pdf(rf"\left[\frac12 + {SUM} + {SUM} + {SUM}\right]^2")
    y_positions = {character: y for character, _, y in get_positioned_characters(context)}
    assert y_positions["]"] > y_positions["["] + 100
    assert len(fromstring(*context.assets.values()).findall("{*}path[@transform]")) == 2
    assert not list(context.diagnostics)


@pytest.mark.parametrize(("width", "expected_warning_count"), [(23, 0), (16, 1)])
def test_unbreakable_formula_is_scaled_and_warns_below_80_percent(width, expected_warning_count):
    output, context = render_for_pdf(rf"\frac{{{SUM}}}{{2}}", width=width)
    assert float(re.search("width:([0-9.]+)em", output)[1]) == pytest.approx(width, abs=0.5)
    assert len(list(context.diagnostics)) == expected_warning_count


def test_unsupported_element_raises_input_error():
    formula = Math("<math><maction><mi>x</mi></maction></math>", "x", "x", True, [EquationRow()])
    with pytest.raises(InputError, match="does not support <maction>"):
        pdf.render_display(formula, [RowAnnotation()], pdf.PdfMathContext())


def test_character_dropped_by_layout_raises_input_error(monkeypatch):
    monkeypatch.setitem(
        engine._LAYOUT_FUNCTIONS, "mfrac", lambda node, style: engine.lay_out_row(node[:1], style)
    )
    with pytest.raises(InputError, match="would omit 7"):
        render_for_pdf(r"\frac{x}{7}")


def test_nested_fractions_are_laid_out_once_each(monkeypatch):
    calls, lay_out_fraction = [], engine._LAYOUT_FUNCTIONS["mfrac"]
    monkeypatch.setitem(
        engine._LAYOUT_FUNCTIONS,
        "mfrac",
        lambda *arguments: calls.append(1) or lay_out_fraction(*arguments),
    )
    render_for_pdf(r"\left(\frac{1}{" * 16 + "x" + r"}\right)" * 16)
    assert len(calls) == 16


def test_formula_image_inherits_text_colour(project):
    project.write_chapter("## $\\frac{x}{y}$\n\nWords.")
    project.build(formats="pdf")
    with pypdfium2.PdfDocument(project.output / "handout.en.pdf") as document:
        page = document[len(document) - 1]
        text = page.get_textpage()
        top = text.get_charbox(text.search("Words").get_next()[0])[3]
        heading_image = page.render(
            scale=3, crop=(0, top + 2, 0, page.get_height() - top - 32)
        ).to_pil()
    colours = [colour for _, colour in heading_image.convert("RGB").getcolors(100_000)]
    dark_colours = [(red, blue) for red, _, blue in colours if red < 100]
    assert dark_colours
    assert all(blue > red + 30 for red, blue in dark_colours)
