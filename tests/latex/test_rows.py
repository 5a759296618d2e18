"""Test the labels, tags and numbering of the rows of a display formula."""

import pytest
from latex.helpers import convert_formula

from vcreport.document.math import EquationRow

NUMBERED, UNNUMBERED = EquationRow(numbered=True), EquationRow()


@pytest.mark.parametrize(
    ("latex", "expected_rows"),
    [
        ("x", [UNNUMBERED]),
        (r"x \label{a}", [EquationRow("a", numbered=True)]),
        (r"x \tag{$*$}", [EquationRow(tag="∗")]),
        (r"x \tag*{[A]}", [EquationRow(tag="[A]", bare=True)]),
        (r"\begin{equation}x\end{equation}", [NUMBERED]),
        (r"\begin{equation}x\nonumber\end{equation}", [UNNUMBERED]),
        (r"\begin{equation*}x\end{equation*}", [UNNUMBERED]),
        (r"\begin{equation}\begin{split}a&=b\\&=c\end{split}\end{equation}", [NUMBERED]),
        (r"\begin{aligned}a&=b\\&=c\end{aligned}\label{a}", [EquationRow("a", numbered=True)]),
        (r"\begin{multline}a\\b\\c\end{multline}", [NUMBERED]),
        (r"\begin{multline*}a\\b\end{multline*}", [UNNUMBERED]),
        (r"\begin{gather}a\\b\notag\\\end{gather}", [NUMBERED, UNNUMBERED]),
        (r"\begin{alignat}{2}a&=b&c&=d\\e&=f\end{alignat}", [NUMBERED, NUMBERED]),
        (
            r"\begin{align*}a\\b\tag{A}\label{b}\end{align*}",
            [UNNUMBERED, EquationRow("b", tag="A")],
        ),
        (r"\begin{align}a\\b\\ \nonumber\end{align}", [NUMBERED, NUMBERED]),
        (
            r"\begin{align}a&=\begin{cases}1\\2\end{cases}\label{a}\\&=b\nonumber\\&=c\end{align}",
            [EquationRow("a", numbered=True), UNNUMBERED, NUMBERED],
        ),
    ],
)
def test_row_numbering_matches_latex(latex, expected_rows):
    formula = convert_formula(latex)
    assert formula.rows == expected_rows
    assert not any(character.isdigit() for character in formula.text.replace("1; 2", ""))


def test_label_on_whole_display_gives_one_numbered_row():
    formula = convert_formula(r"\begin{align}a\\b\end{align}", label="whole")
    assert formula.rows == [EquationRow("whole", numbered=True)]
