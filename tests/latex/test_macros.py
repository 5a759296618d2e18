"""Test macro definitions in preambles and in formulas."""

import pytest
from latex.helpers import convert_formula

from vcreport.errors import InputError
from vcreport.latex.convert import convert_latex
from vcreport.latex.macros import parse_preamble


def test_definition_persists_in_chapter_without_changing_preamble():
    preamble_macros = parse_preamble(r"\newcommand{\H}{\mathcal{H}}", "report/macros.tex")
    chapter_macros = preamble_macros.copy()
    assert convert_latex(r"\def\d{\delta} % for later", display=True, macros=chapter_macros) is None
    assert convert_latex(r"\def\e{\epsilon} \e", display=True, macros=chapter_macros).text == "ϵ"
    assert convert_formula(r"\H\d\e", macros=chapter_macros).latex == r"\mathcal{H}\delta\epsilon"
    assert list(preamble_macros) == [r"\H"]


PREAMBLE = r"""
\documentclass[11pt]{article}
\usepackage{amsmath, amssymb} % \newcommand{\commented}{x}
\newtheorem{theorem}{Theorem}[section]
\makeatletter
\def\th@plain{\itshape}
\renewcommand\@biblabel[1]{#1.}
\makeatother
\newenvironment{note}{\begin{quote}\def\inner{x}}{\end{quote}}
\setlength{\parskip}{.5\baselineskip}
\newcommand{\norm}[1]{\ensuremath{\lVert#1%
  \rVert}\xspace}
\let\Pr\relax
\DeclareMathOperator{\Pr}{P}
"""


def test_typical_preamble_yields_only_its_macros():
    macros = parse_preamble(PREAMBLE, "report/macros.tex")
    assert [name for name in macros if name[1:].isalpha()] == [r"\norm", r"\Pr"]
    assert convert_formula(r"\Pr(\norm{w})", macros=macros).text == "P(‖w‖)"


def test_preamble_can_swap_starred_variant_and_redefine_left_and_right():
    preamble = r"""
    \DeclarePairedDelimiter\abs|| \let\oldabs\abs \def\abs{\@ifstar{\oldabs}{\oldabs*}}
    \let\oldleft\left \renewcommand\left{\mathopen{}\mathclose\bgroup\oldleft}
    \let\oldright\right \renewcommand\right{\aftergroup\egroup\oldright}
    """
    formula = convert_formula(
        r"\abs{x}\abs*{y}", macros=parse_preamble(preamble, "report/macros.tex")
    )
    assert formula.latex == r"\mathopen{}\mathclose{}\left|x\right||y|"


def test_unclosed_brace_in_preamble_reports_line():
    with pytest.raises(InputError, match=r"report/macros.tex:2: this \{ is not closed"):
        parse_preamble("% mine\n\\def\\a{\\hat{a}\n\\def\\b{b}\n", "report/macros.tex")
