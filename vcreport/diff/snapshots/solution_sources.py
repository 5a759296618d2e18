"""Extract the solutions from a chapter's source without rendering it, since Jinja is code."""

import re

from vcreport.diff.text import mask_free_strings

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\{#(?!\w[^#{}\n]*\}).*?#\}|%%.*?%%", re.DOTALL)
_FORMULA = re.compile(
    r"\$\$.*?\$\$|\$[^$]*\$|\\\[.*?\\\]|\\\(.*?\\\)|\\begin\{([\w*]+)\}.*?\\end\{\1\}", re.DOTALL
)
_JINJA_TAG = r"\{\{.*?\}\}|\{%.*?%\}"
_LATEX_COMMENT = re.compile(rf"({_JINJA_TAG}|\\%)|%.*")
_STATEMENT = re.compile(_JINJA_TAG, re.DOTALL)
_FENCE = re.compile(r"[\s>]*:{3,}\s*(.*)")
_SOLUTION_HEADER = re.compile(r"(?:\{[^}]*?)?\b(?:solution|answer)\b|解|答", re.IGNORECASE)


def extract_solutions(source: str) -> list[str]:
    """Return the text of each `::: solution` block, without comments.

    The strings in Jinja tags are masked, since a condition may name a student.
    """
    source = _COMMENT.sub("", source)
    source = _FORMULA.sub(lambda formula: _LATEX_COMMENT.sub(r"\1", formula[0]), source)
    source = _STATEMENT.sub(lambda statement: mask_free_strings(statement[0]), source)
    solutions: list[list[str]] = []
    # The number of open blocks, from the solution inwards.
    depth = 0
    for line in source.splitlines():
        fence = _FENCE.fullmatch(line)
        if depth and fence:
            depth += 1 if fence[1] else -1
        elif depth:
            solutions[-1].append(line)
        elif fence and _SOLUTION_HEADER.match(fence[1]):
            depth = 1
            solutions.append([])
    return [" ".join(lines) for lines in solutions]
