"""Find a % in a formula that may be meant either as a percent sign or as a comment."""

from vcreport.document.patterns import compile_lazily

_PERCENT_OR_ESCAPE = compile_lazily(r"\\verb\*?([^a-zA-Z\s*]).*?\1|\\.|(?P<digit>\d)?%")
_WORD = compile_lazily(r"\s*[^\W\d_]{2}")


def find_ambiguous_percent(latex: str, *, has_closing_delimiter: bool) -> tuple[int, str] | None:
    """Return the 0-based line and the error message for the first ambiguous % in `latex`."""
    lines = latex.split("\n")
    for index, line in enumerate(lines):
        is_last_line = index == len(lines) - 1
        for match in _PERCENT_OR_ESCAPE.finditer(line):
            if match[0].startswith("\\"):
                continue
            if not match["digit"]:
                if is_last_line and has_closing_delimiter:
                    return index, (
                        "this % starts a comment, which hides the end of the formula; "
                        "write \\% for a percent sign, or \\bmod for a remainder"
                    )
                break
            if not is_last_line and _WORD.match(line, match.end()):
                return index, (
                    "this % may be a percent sign or start a comment; "
                    "write \\% for the sign, or a space before a comment"
                )
    return None
