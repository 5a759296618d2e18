"""Normalize LaTeX, so that a formula and its translation compare equal."""

from collections.abc import Iterator

from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import HAN_CHARACTER

_TOKEN = compile_lazily(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|\S")
_TEXT_COMMAND = compile_lazily(
    r"\\(?:text(?:rm|it|bf|sf|up|normal)?|mbox|(?:short)?intertext)\s*\{((?:[^{}]|\{[^{}]*\})*)\}"
)
_NESTED_FORMULA = compile_lazily(r"\$([^$]*)\$")
_THOUSANDS_SEPARATOR = compile_lazily(r"(?<=\d)(?:,|\{,\})(?=\d{3}(?!\d))")
_IGNORED_TOKEN = compile_lazily(
    r"[~&。]|\\(?:[,;:!\s]|q?quad|left|right|[bB]igg?[lr]?|displaystyle|limits|nonumber|notag)"
)
_SYNONYMS = {
    r"\leq": r"\le",
    r"\leqslant": r"\le",
    "≤": r"\le",
    r"\geq": r"\ge",
    r"\geqslant": r"\ge",
    "≥": r"\ge",
    r"\neq": r"\ne",
    r"\rightarrow": r"\to",
    r"\dfrac": r"\frac",
    r"\tfrac": r"\frac",
    r"\ldots": r"\dots",
    r"\cdots": r"\dots",
    "，": ",",
    "、": ",",
    ";": ",",
    "；": ",",
    "\\\\": ",",
}
_OPENING_BRACKETS = ("(", "[", "{", r"\{", r"\langle")
_CLOSING_BRACKETS = (")", "]", "}", r"\}", r"\rangle")


def split_formula(latex: str) -> Iterator[list[str]]:
    """Yield the tokens of each clause of `latex`, without words, spacing and punctuation.

    A clause ends at a top-level comma, line break or text, which a translation may reorder.
    """
    latex = _TEXT_COMMAND.sub(lambda match: _replace_text(match[1]), latex)
    latex = _THOUSANDS_SEPARATOR.sub("", latex)
    clause: list[str] = []
    depth = 0
    for token in _TOKEN.findall(latex):
        token = _SYNONYMS.get(token, token)
        if _IGNORED_TOKEN.fullmatch(token) or HAN_CHARACTER.match(token):
            continue
        depth += (token in _OPENING_BRACKETS) - (token in _CLOSING_BRACKETS)
        if token == "," and depth <= 0:
            yield from _finish_clause(clause)
            clause = []
        elif token == "}" and clause[-2:-1] == ["{"]:
            # x^{2} is x^2.
            del clause[-2]
        elif token != "," or clause[-1:] != [","]:
            clause.append(token)
    yield from _finish_clause(clause)


def _replace_text(text: str) -> str:
    """Return a separator for the argument of a text command, and keep the formulas in it."""
    return ",".join(["", *_NESTED_FORMULA.findall(text), ""])


def _finish_clause(tokens: list[str]) -> Iterator[list[str]]:
    if tokens[-1:] == ["."]:
        tokens = tokens[:-1]
    if tokens:
        yield tokens
