"""Rewrite common LaTeX that matplotlib's mathtext lacks into equivalents that it supports."""

import re

_COMMAND_REPLACEMENTS = {
    **{"le": r"\leq", "ge": r"\geq", "lt": "<", "gt": ">", "coloneqq": ":="},
    **{"gets": r"\leftarrow", "implies": r"\Longrightarrow", "iff": r"\Longleftrightarrow"},
    **{"land": r"\wedge", "lor": r"\vee", "lnot": r"\neg", "bmod": r"\ \mathrm{mod}\ "},
    **{"lvert": r"\vert", "rvert": r"\vert", "lVert": r"\Vert", "rVert": r"\Vert"},
    **{"tfrac": r"\frac", "bm": r"\boldsymbol", "mathds": r"\mathbb", "mathbbm": r"\mathbb"},
    **{"textbf": r"\mathbf", "textit": r"\mathit", "textrm": r"\text", "mbox": r"\text"},
    **{name: rf"\operatorname{{{name}}}" for name in ("argmin", "argmax")},
    # These affect only size or position, so they are dropped.
    **dict.fromkeys(("displaystyle", "textstyle", "limits", "nolimits"), " "),
    **{size + side: " " for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")},
}
_FORMULA = re.compile(r"(?<!\\)\$.+?(?<!\\)\$")
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")
# Mathtext requires braces around each argument, unlike LaTeX: \mathbb R, \sqrt n, \frac12.
_UNBRACED_ARGUMENT = r" *(\\[A-Za-z]+|[A-Za-z0-9])"
_UNBRACED_FIRST_ARGUMENT = re.compile(
    r"(\\(?:math(?:bb|bf|cal|frak|it|rm|scr|sf|tt)|boldsymbol|sqrt|overline|frac)(?![A-Za-z]))"
    + _UNBRACED_ARGUMENT
)
_UNBRACED_SECOND_ARGUMENT = re.compile(rf"(\\frac *{{[^{{}}]*}}){_UNBRACED_ARGUMENT}")


def convert_to_mathtext(label: str) -> str:
    """Rewrite each $…$ formula in `label` so that mathtext can parse it."""
    return _FORMULA.sub(lambda match: _rewrite_formula(match[0]), label)


def _rewrite_formula(formula: str) -> str:
    formula = _COMMAND.sub(lambda match: _COMMAND_REPLACEMENTS.get(match[1], match[0]), formula)
    formula = _UNBRACED_FIRST_ARGUMENT.sub(r"\1{\2}", formula)
    return _UNBRACED_SECOND_ARGUMENT.sub(r"\1{\2}", formula)
