"""Test the rendering of formulas for GitHub."""

import pytest
from latex.helpers import convert_formula

from vcreport.writers.formulas import github


@pytest.mark.parametrize(
    ("latex", "before", "after", "expected"),
    [
        ("x + y", " ", ",", "$x + y$"),
        ("x", "当", "时", "$`x`$"),
        ("\\{a,\nb\\}", "", "", r"$`\{a, b\}`$"),
        (r"\def\v{\bm{w}}\v < 5%", "", "", r"$`\boldsymbol{w} < 5\%`$"),
        (r"\text{if $x$}", "", "", r"$`\text{if \(x\)}`$"),
        (r"\text{a_b $x_1$}", "", "", r"$`\text{a\_b \(x_1\)}`$"),
        (r"x\rarr\infin", "", "", "$x→∞$"),
        (r"\operatorname{VC}(H)", "", "", r"$\mathop{\mathrm{VC}}\nolimits(H)$"),
        (r"\argmin x \phantom{y}", "", "", r"$`\mathop{\mathrm{arg\,min}} x \quad`$"),
    ],
)
def test_inline_formula_renders_in_github_syntax(latex, before, after, expected):
    assert github.render_inline(convert_formula(latex, display=False), before, after) == expected


def test_display_has_tag_on_each_numbered_row():
    formula = convert_formula(
        r"\begin{align}a &= b \label{x} \\[1ex] &= c \notag \\ &= d \tag{A}\end{align}"
    )
    assert github.render_display(formula, ["(3.1)", "", "(A)"]).splitlines() == [
        "```math",
        r"\begin{align*}",
        r"a &= b \tag{3.1} \\",
        r"&= c \\",
        r"&= d \tag{A}",
        r"\end{align*}",
        "```",
    ]
