"""Test the conversion of LaTeX to MathML, and its errors."""

import re
from xml.etree.ElementTree import fromstring

import pytest
from latex.helpers import convert_formula
from support import ROOT

from vcreport.document.math import EquationRow
from vcreport.errors import InputError
from vcreport.latex.macros import parse_preamble


def get_mathml_tags(latex, display=True):
    return [node.tag for node in fromstring(convert_formula(latex, display).mathml).iter()]


@pytest.mark.parametrize(
    ("latex", "equivalent_latex"),
    [
        ("x % note\n+ y", "x + y"),
        ("5% + x", r"5\% + x"),
        ("2×10⁻¹⁰", "2×10^{-10}"),
        (r"\def\R{\mathbf{R}}\R^2", r"\mathbf{R}^2"),
        (r"\newcommand\R{Q}\R", "Q"),
        (r"\newcommand{\sin}{s}\sin", "s"),
        (r"\newcommand{\p}[2][a]{#1+#2}\p{b}=\p[c]d", "a+b=c+d"),
        (r"\def\pair(#1,#2){#2,#1}\pair(ab,c)", "c,ab"),
        (r"\newcommand\a{x}\providecommand\a{y}\a", "x"),
        (r"\let\old\phi\let\phi\varphi\let\varphi\old \phi\varphi", r"\varphi\phi"),
        (r"\def\v{ab}\hat\v_\v", r"\hat{ab}_{ab}"),
        (r"\def\a{\alpha}\a b", r"\alpha b"),
        (r"\def\lp{\left(}\def\rp{\right)}\lp\frac12\rp", r"\left(\frac12\right)"),
        (r"\DeclareMathOperator*{\best}{best}\best_x f", r"\operatorname*{best}_x f"),
        (r"\DeclarePairedDelimiter\abs||\abs{x}\abs*{x^2}", r"|x|\left|x^2\right|"),
        (r"x_1,\dotsc,x_n+\dotsb+y", r"x_1,\dots,x_n+\dots+y"),
        (r"\left<x^2\right>", r"\left\langle x^2\right\rangle"),
        (r"f\mathop{}\!x", r"f\,\,\!x"),
        (r"a\not\!\perp b", r"a\not\perp b"),
        (r"a\neq*b", "a≠*b"),
        (r"\color{#f00}x", r"\color{red}x"),
        (r"\textcolor{blue!60!black}x", r"{\color[HTML]{000099}x}"),
        (r"\definecolor{c}{rgb}{0,0,1}\colorlet{d}{red!0}\color{c!20!d}x", r"\color{#ccf}x"),
        (r"\bbox[2px,yellow]{x^2}", r"\colorbox{yellow}{$x^2$}"),
        (r"\require{cancel}x^{'}y^{\prime\prime}f’", "x'y''f'"),
        (r"\verb|a_{%|", r"\texttt{a\_\{\%}"),
        (r"\text{\ensuremath{x_1}-a}\ensuremath y", r"\text{$x_1$-a}y"),
        (r"\mbox{\boldmath$x$}", r"\boldsymbol{x}"),
        (r"a\kern{1em}b\hspace*{.1\textwidth}c", r"a\quad b\hspace{4em}c"),
        (r"\def\p#1#2{\rlap{$#1#2$}}\mathpalette\p\perp", r"\mathrlap{\perp}"),
        (r"\cfrac[l]{1}{2}", r"\cfrac12"),
        (r"\bigl.x\bigr|", r"x\bigr|"),
        (r"\cases{1&if $x$}", r"\begin{cases}1&\text{if $x$}\end{cases}"),
        (r"\begin{array}{}a\\\hline\hline b\end{array}", r"\begin{array}{c}a\\\hline b\end{array}"),
        (r"\begin{bmatrix}[c|c]a&b\end{bmatrix}", r"\left[\begin{array}{c|c}a&b\end{array}\right]"),
        (r"\begin{matrix}[a]\end{matrix}", r"\begin{matrix} [a]\end{matrix}"),
        (r"\newenvironment{m}[1]{#1\left(}{\right)}\begin{m}fx\end{m}", r"f\left(x\right)"),
        (r"\NewDocumentCommand\p{O{2} m}{#2_#1}\p x\p[1]y", "x_2y_1"),
        (r"\DeclarePairedDelimiterX\p[2](){#2,#1}\p ab\p[\big]cd", r"(b,a)\big(d,c\big)"),
        (r"\def\x{\ifmmode a\else b\fi}\x", "a"),
        (r"\begin{eqnarray}a&=&b\\&<&c\end{eqnarray}", r"\begin{align}a&=b\\&<c\end{align}"),
        (r"\begin{split}a&=b\\[2pt]&<c\end{split}", r"a&=b\vspace{2pt}\\&<c"),
        (r"\begin{array}{@{}*{2}{c}}a&b\end{array}", r"\begin{array}{cc}a&b\end{array}"),
    ],
)
def test_equivalent_latex_converts_to_same_mathml(latex, equivalent_latex):
    assert convert_formula(latex).mathml == convert_formula(equivalent_latex).mathml


@pytest.mark.parametrize(
    ("latex", "expected_text"),
    [
        (r"\textbf{w1}", "𝐰𝟏"),
        (r"\textit{h}\emph{a}", "ℎ𝑎"),
        (r"\texttt{x}\textsf{x}\textrm{x}", "𝚡𝗑x"),
        (r"\textbf{a\textit{b}}\text{\bf c}", "𝐚𝒃𝐜"),
        (r"\boldsymbol{1\mathcal{H}\mathsf{A}}", "𝟏𝓗𝗔"),
    ],
)
def test_font_command_selects_math_alphabet(latex, expected_text):
    assert "".join(fromstring(convert_formula(latex).mathml).itertext()) == expected_text


def test_mathscr_differs_from_mathcal():
    assert convert_formula(r"\mathscr{F}").mathml != convert_formula(r"\mathcal{F}").mathml


@pytest.mark.parametrize(
    ("latex", "display_tag", "inline_tag"),
    [
        (r"\sum_i", "munder", "msub"),
        (r"\mathop{\mathbb{E}}_x", "munder", "msub"),
        (r"\operatorname*{\mathbb{P}}_x", "munder", "msub"),
        (r"\operatorname{\mathbb{P}}_x", "msub", "msub"),
        (r"\mathop{\inf}\limits_x", "munder", "munder"),
    ],
)
def test_limit_position_matches_latex(latex, display_tag, inline_tag):
    assert display_tag in get_mathml_tags(latex)
    assert inline_tag in get_mathml_tags(latex, display=False)


@pytest.mark.parametrize(
    "nested_latex",
    [r"\begin{matrix}p\\q\\r\end{matrix}", r"\sum_{\substack{i\\j\\k}}", r"\boxed{a\\b\\c}"],
)
def test_line_break_beside_nested_table_splits_only_outer_lines(nested_latex):
    tables = fromstring(convert_formula(rf"{nested_latex} \\ y").mathml).iter("mtable")
    assert [len(table) for table in tables] == [2, 3]


def test_resolving_references_substitutes_numbers():
    formula = convert_formula(r"a \stackrel{\eqref{eq:a_1}}{\le} b \text{ by \ref{b}}")
    assert formula.references == ["eq:a_1", "b"]
    resolved = formula.resolve_references({"eq:a_1": "3.1", "b": "A<"})
    assert "".join(fromstring(resolved.mathml).itertext()) == "a≤(3.1)b\xa0by\xa0A<"
    assert resolved.latex == r"a \stackrel{{(\text{3.1})}}{\le} b \text{ by A<}"


@pytest.mark.parametrize(
    ("latex", "expected_line", "expected_message"),
    [
        ("a % note\n+ b\n+ \\foo", 2, r'"\\foo" \(define it .* report/macros.tex'),
        ("\\def\\a{\n\\foo}\nx\n\\a", 3, r'"\\foo"'),
        ("a\n\\frac{1}{2", 1, r"this \{ is not closed"),
        ("a\n\\left( b", 1, r"\\left is not closed by \\right"),
        ("\\begin{align}\na\\end{gather}", 0, r"not closed by \\end\{align\}"),
        ("a \\label{x}\n\\label{y}", 1, "two labels, x and y"),
        ("\\begin{align}a\\\\\n\\intertext{so}b\\end{align}", 1, "rows of an align"),
        ("x\n+ 😀", 1, "no glyph for '😀'"),
        ("x\n\\color{red!x}", 1, "not a known colour"),
        ("x\n\\rule{wide}{1pt}", 1, "needs a length"),
        ("x\n\\multicolumn{2}{c}{a}", 1, "belongs in an array"),
        ("x\n\\tag{\\ref{a}}", 1, "give both equations"),
        ("\\text{\n\\alpha}", 1, r"between \$ and \$"),
        ("x\x01", 0, "U\\+0001"),
        (r"\def\a{\a\a}\a", 0, "expands infinitely"),
        (r"\def\a#1{\a{#1#1}}\a x", 0, "expands infinitely"),
        (r"\def\a#1{#1#1#1#1}" + r"\a{" * 20 + "x" + "}" * 20, 0, "to too many tokens"),
        (r"\left(\frac1{" * 200 + "x" + r"}\right)" * 200, 0, "60 levels"),
        (r"\hat" * 1000 + " x", 0, "60 levels"),
        (r"\text{" + r"\bf a" * 900 + "}", 0, "60 levels"),
        (r"\begin{matrix}" + "&" * 99 + r"\\" * 99 + r"\end{matrix}", 0, "2500 cells"),
        (r"a\hskip 1em plus 1fil b", 0, "stretchable space"),
        ("x+" * 3000, 0, "5000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_latex_reports_message_and_line(latex, expected_line, expected_message):
    with pytest.raises(InputError, match=expected_message) as error_info:
        convert_formula(latex)
    assert error_info.value.line == expected_line


def test_label_in_inline_formula_is_rejected_with_hint():
    with pytest.raises(InputError, match=r"between \$\$"):
        convert_formula(r"x \label{a}", display=False)


def test_documented_examples_convert():
    documentation = (ROOT / "docs/formulas.md").read_text(encoding="utf-8")
    preamble, display_latex = re.findall("```latex\n(.*?)```", documentation, re.DOTALL)
    macros = parse_preamble(preamble, "report/macros.tex")
    assert convert_formula(r"\E_{h \in \H} \abs{\norm{h}}", macros=macros).text == "𝔼_(h∈ℋ) |‖h‖|"
    assert convert_formula(display_latex).rows == [
        EquationRow("eq-gap", numbered=True),
        EquationRow(),
        EquationRow(tag="∗"),
    ]
