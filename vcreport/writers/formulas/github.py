"""Render a formula for the Markdown edition, in the syntax that GitHub supports."""

import re

from vcreport.document.math import Math
from vcreport.latex.tokens import (
    Group,
    flatten_items,
    group_environments,
    serialize_tokens,
    split_items,
    strip_whitespace,
    tokenize_latex,
)

# GitHub parses these as Markdown even inside $…$, but not inside $`…`$.
_MARKDOWN_SYNTAX = re.compile(r"\\\W|[*<>$`~&\[]|\W_|_\W")
_TAG_ESCAPES = str.maketrans({symbol: f"\\{symbol}" for symbol in "#$%&_{}"})


def render_inline(math: Math, before: str, after: str) -> str:
    """Return an inline formula as $…$, or as $`…`$ where GitHub would misread that.

    `before` and `after` are the adjacent characters, or "" at either end of a line.
    """
    latex = " ".join(math.latex.split())
    # A $ would end the formula, and a backtick would end its code span.
    latex = _replace_dollars(latex).replace("`", "‘")
    is_delimited = not before.strip() and after in " \n.,;:)"
    return f"${latex}$" if is_delimited and not _MARKDOWN_SYNTAX.search(latex) else f"$`{latex}`$"


def render_display(math: Math, numbers: list[str]) -> str:
    """Return a fenced math block. `numbers` has one entry per row, such as "(3.1)", or ""."""
    if len(numbers) > 1 and any(numbers):
        (table,) = group_environments(tokenize_latex(math.latex))
        assert isinstance(table, Group)
        lines = zip(split_items(table.items, "\\\\"), numbers, strict=True)
        rows = [
            serialize_tokens(strip_whitespace(line)) + _format_tag(number) for line, number in lines
        ]
        environment_name = "align*" if "aligned" in table.text else "gather*"
        latex = "\n".join(
            [f"\\begin{{{environment_name}}}", " \\\\\n".join(rows), f"\\end{{{environment_name}}}"]
        )
    else:
        latex = math.latex + _format_tag(numbers[0])
    return f"```math\n{latex}\n```"


def _format_tag(number: str) -> str:
    if number.startswith("(") and number.endswith(")"):
        return f" \\tag{{{number[1:-1].translate(_TAG_ESCAPES)}}}"
    return f" \\tag*{{{number.translate(_TAG_ESCAPES)}}}" if number else ""


def _replace_dollars(latex: str) -> str:
    r"""Rewrite \text{if $x$} as \text{if \(x\)}."""
    tokens = []
    is_opening = True
    for token in flatten_items(tokenize_latex(latex)):
        if token.text == "$":
            token = token._replace(text="\\(" if is_opening else "\\)")
            is_opening = not is_opening
        tokens.append(token)
    return serialize_tokens(tokens)
