"""Parse the LaTeX theorem environments and sections that Pandoc passes through to a PDF."""

import re

from markdown_it.rules_block import StateBlock

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.parser.rules.attributes import parse_option_lines, split_attributes
from vcreport.parser.rules.boxes import BlockHeader, push_box
from vcreport.parser.rules.commands import get_environment_hint
from vcreport.parser.rules.headings import push_heading
from vcreport.parser.rules.span_scanner import DISPLAY_START
from vcreport.parser.rules.state import (
    create_error,
    get_line,
    get_line_offset,
    get_parser_env,
    push_block,
    report_error,
)

_BEGIN = compile_lazily(r"\\begin\{([a-z]+)\}\s*")
_SECTION = compile_lazily(r"\\(chapter|(?:sub){0,2}section)(\*?)\{(.*)\}\s*")
_HEADING_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4}
# These are not parsed as blocks, since their content is LaTeX too: \caption, tabular, algorithmic.
_FLOAT_ENVIRONMENTS = ("figure", "table", "algorithm")


def latex_environment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    r"""Parse an environment that starts with a line such as `\begin{lemma}[Title]\label{name}`."""
    match = _BEGIN.match(get_line(state, start))
    if match is None or DISPLAY_START.match(match[0]):
        return False
    if match[1] in _FLOAT_ENVIRONMENTS or match[1] not in get_parser_env(state).block_kinds:
        return not silent and _skip_unsupported_environment(state, start, end, match[1])
    title, attributes = split_attributes(get_line(state, start)[match.end() :])
    if title and not re.fullmatch(r"\[.*\]\s*", title):
        return False
    if not silent:
        closing_line = _find_closing_line(state, start, end, match[1])
        body_start = parse_option_lines(state, start + 1, closing_line, attributes)
        offset = get_line_offset(state, start) + match.end() + 1
        header = BlockHeader(start, match[1], title.rstrip()[1:-1], offset, attributes)
        push_box(state, header, body_start, closing_line)
        state.line = closing_line + 1
    return True


def _skip_unsupported_environment(state: StateBlock, start: int, end: int, name: str) -> bool:
    """Report one error for a whole environment, and none for each command in it."""
    message = f"\\begin is LaTeX outside a formula; {get_environment_hint(state, name)}"
    try:
        state.line = _find_closing_line(state, start, end, name) + 1
    except InputError:
        raise create_error(state, start, message) from None
    report_error(state, start, message)
    ranges = [(get_line_offset(state, start), state.eMarks[state.line - 1])]
    push_block(state, "skipped", 0, start, ranges=ranges)
    return True


def _find_closing_line(state: StateBlock, start: int, end: int, name: str) -> int:
    depth = 0
    for line in range(start, end):
        text = get_line(state, line)
        depth += text.startswith(f"\\begin{{{name}}}") - (text == f"\\end{{{name}}}")
        if depth == 0:
            return line
    raise create_error(state, start, f"this \\begin is not closed by a line of \\end{{{name}}}")


def latex_section(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a sectioning command as a heading. The starred form is unnumbered."""
    if not get_line(state, start).startswith("\\"):
        return False
    text, attributes = split_attributes(get_line(state, start))
    match = _SECTION.fullmatch(text)
    if match and not silent:
        if match[2]:
            attributes.classes.append("unnumbered")
        state.line = parse_option_lines(state, start + 1, end, attributes)
        push_heading(state, start, _HEADING_LEVELS[match[1]], match[3], match.start(3), attributes)
    return bool(match)
