"""Test the conversion of formulas to plain text."""

import pytest
from latex.helpers import convert_formula


@pytest.mark.parametrize(
    ("latex", "expected_text"),
    [
        (r"\frac12", "1/2"),
        (r"\sqrt{n}", "√n"),
        (r"\frac{1}{\sqrt n}", "1/√n"),
        (r"\frac12 x", "(1/2)x"),
        (r"\sqrt{\frac{a+b}{2m}}", "√((a+b)/(2m))"),
        (r"x_1^2 \le 2^{n-1} e^{-x}", "x₁² ≤ 2ⁿ⁻¹e^(−x)"),
        (r"\hat h \in \mathcal{H} \subset \mathbb{R}", "ĥ ∈ ℋ ⊂ ℝ"),
        (r"\textbf{w} \ln n", "w ln n"),
        (r"\text{if $x>0$, 5% of # heads -- or 10⁻³}", "if x > 0, 5% of # heads – or 10⁻³"),
        (r"a\phantom{b}", "a"),
        (r"\left.\frac ab\right.\left(c\right.d", "a/b (c d"),
        (r"\text{Erd\H{o}s}", "Erdős"),
        (r"{\vspace{1pt}a}\mathop{\arg\min}", "a arg min"),
    ],
)
def test_formula_converts_to_plain_text(latex, expected_text):
    assert convert_formula(latex, display=False).text == expected_text
