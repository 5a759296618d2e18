"""Detect markup that no rule consumed, and that would otherwise be printed verbatim."""

import re

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.kinds import SOLUTION_KEYWORD
from vcreport.parser.rules.state import WHITESPACE

_SPACES = f"[{WHITESPACE}]{{0,8}}"
_COLON = "[:：∶︓﹕꞉;；]"
_DASH = "[-–—−－‐‑]"
_FENCE_HINT = "a block is opened and closed by ASCII ::: on a line of its own"
_MESSAGE_BY_PATTERN = {
    "：：|^：$": f"found full-width colons; {_FENCE_HINT}",
    rf":::|^(?:{_COLON}{_SPACES}){{2,9}}$": _FENCE_HINT,
    rf"(?:{_COLON}{_SPACES}){{2}}[{{.#]{{0,2}}{_SPACES}{SOLUTION_KEYWORD}"
    rf"|^: ?{SOLUTION_KEYWORD}$": (f"this would be visible to students; {_FENCE_HINT}"),
    rf"<(?:summary|details)\b[^<>]{{0,80}}>[\s\S]{{0,40}}?{SOLUTION_KEYWORD}|<{SOLUTION_KEYWORD}>"
    rf"|\[!{SOLUTION_KEYWORD}|^(?:!!!|\?\?\?).{{0,40}}{SOLUTION_KEYWORD}": (
        "this would be visible to students; write ::: solution, then its text, then :::"
    ),
    "<!--": "this <!-- is not closed by -->; comments do not nest",
    rf"[<＜〈《]{_SPACES}[!！]{_SPACES}{_DASH}|[{{｛][{WHITESPACE}]{{1,8}}#\s|｛[#＃]|^% ?(?=\w)"
    r"|^[<!]--.*-->|^\[(?://|comment)\]: ": (
        "this looks like a comment, but would be printed; write <!-- a comment -->"
    ),
    r"\{(?::? ?[.#][^\W\d][^{}]{0,200}|-)\}": (
        "this attribute is not supported here; attributes must follow a heading, a ::: or an image"
    ),
    r"^\+[-=—–:]+\+[-=—–:+]*$|^\| .*\|\n\| ": (
        "this table syntax is not supported; "
        "write | a | b |, then |---|---|, then a line for each row"
    ),
    r"!\[[^\[\]]{0,200}\]\(": (
        "invalid image syntax; write ![text](file){width=50%}, or <file> if its name has spaces"
    ),
    r"\{:toc\}": "delete this list, as the handout has its own table of contents",
    r"^:[a-z][\w-]*:(?:\s|$)|^\([\w:-]+\)=$": (
        "this is MyST or reStructuredText; name a target with {#name}, and refer with [](#name)"
    ),
}
_UNPARSED_SYNTAX = compile_lazily(
    "|".join(f"({regex})" for regex in _MESSAGE_BY_PATTERN), re.MULTILINE
)
_JINJA_CLOSER = compile_lazily(r"(?<=\s)(\}\}|%\}|#\})")


def find_unparsed_syntax(text: str) -> tuple[int, str] | None:
    """Return the offset and error message for markup that remains in the output `text`, if any."""
    if match := _UNPARSED_SYNTAX.search(text):
        return match.start(), list(_MESSAGE_BY_PATTERN.values())[(match.lastindex or 1) - 1]
    match = _JINJA_CLOSER.search(text)
    if match and "{" not in text[: match.start()].replace("{ ", ""):
        return match.start(), f"this {match[1]} closes nothing"
    return None
