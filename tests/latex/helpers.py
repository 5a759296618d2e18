"""Provide the conversion helper that the formula tests share."""

from vcreport.latex.convert import Macros, convert_latex


def convert_formula(latex, display=True, macros=None, label=""):
    return convert_latex(latex, display=display, macros=macros or Macros(), label=label)
