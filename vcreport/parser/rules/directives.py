"""Parse MyST directives and targets, and MkDocs admonitions."""

import re

from markdown_it.rules_block import StateBlock

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.attributes import Attributes, parse_option_lines
from vcreport.parser.rules.boxes import BlockHeader, apply_directive_argument, push_box
from vcreport.parser.rules.code import get_line_ranges
from vcreport.parser.rules.kinds import extract_keyword, is_block_keyword
from vcreport.parser.rules.state import (
    create_error,
    get_line,
    get_line_offset,
    get_parser_env,
    push_block,
    push_container,
    push_inline,
)
from vcreport.templating.sentinels import unmask_text

_DIRECTIVE = compile_lazily(r"(`{3,}|~{3,})\s*\{([a-zA-Z][\w:-]*)(?:\}\s*|[\s,])")
_ADMONITION = compile_lazily(r'(?:!!!|\?\?\?\+?) *([\w-]+)(?: +"?(.*?)"?)?')
_TARGET = compile_lazily(r"\(([^\s()]+)\)=")
_IGNORED_MARKER = compile_lazily(r"\[toc\]|\[\[_?toc_?\]\]|\\tableofcontents|\+\+\+", re.IGNORECASE)
# These directives are ignored, since the build generates their lists.
_GENERATED_DIRECTIVES = ("contents", "tableofcontents", "bibliography")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode")
_HINTS = {
    "list-table": "write a table with | between its cells",
    "include": "paste the file's text here",
}


def directive(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a fence that is followed by a keyword in braces, which is a directive and not code."""
    text = get_line(state, start)
    match = _DIRECTIVE.match(text)
    if match is None or silent:
        return bool(match)
    fence = match[1]
    keyword = extract_keyword(match[2], Attributes())
    is_block = (
        is_block_keyword(keyword, get_parser_env(state).block_kinds)
        or match[2].startswith("prf:")
        or keyword == "image"
    )
    if not (is_block or keyword in ("math", *_CODE_DIRECTIVES, *_GENERATED_DIRECTIVES)):
        raise create_error(
            state, start, f"{{{keyword}}} is not supported; {_get_directive_hint(keyword)}"
        )
    closing_line = _find_closing_fence(state, start, end, fence)
    if closing_line is None:
        raise create_error(state, start, f"this {{{keyword}}} is not closed by a line of {fence}")
    attributes = Attributes()
    body_start = parse_option_lines(state, start + 1, closing_line, attributes)
    offset = get_line_offset(state, start) + match.end()
    if keyword == "math":
        ranges = [(offset, state.eMarks[start] + 1)]
        for line in range(body_start, closing_line):
            ranges.append((get_line_offset(state, line), state.eMarks[line] + 1))
        push_block(state, "math_fence", 0, start, ranges=ranges, name=attributes.name)
    elif keyword in _CODE_DIRECTIVES and not is_block:
        _push_code(state, start, range(body_start, closing_line), text[match.end() :], attributes)
    elif is_block:
        header = BlockHeader(start, keyword, text[match.end() :], offset, attributes)
        push_box(state, apply_directive_argument(header), body_start, closing_line)
    state.line = closing_line + 1
    return True


def _push_code(
    state: StateBlock, start: int, lines: range, language: str, attributes: Attributes
) -> None:
    """Push the `lines` of a {code-block} as code, below its caption."""
    if attributes.classes:
        message = "this would be visible to students; put it in ::: solution"
        raise create_error(state, start, message)
    if caption := attributes.values.get("caption"):
        with push_container(state, "paragraph", start):
            push_inline(state, caption, get_line_offset(state, start))
    first_line = min(state.skipEmptyLines(lines.start), lines.stop)
    content = state.getLines(first_line, lines.stop, state.sCount[start], True)
    ranges = get_line_ranges(state, first_line, content)
    push_block(state, "fence", 0, start, language=language.lower(), ranges=ranges)


def _find_closing_fence(state: StateBlock, start: int, end: int, fence: str) -> int | None:
    for line in range(start + 1, end):
        text = get_line(state, line)
        if text.startswith(fence) and not text.strip(fence[0]):
            return line
    return None


def _get_directive_hint(keyword: str) -> str:
    return _HINTS.get(keyword, "write ::: remark {#name} Title, then its text, then :::")


def admonition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse `!!! note "Title"` and the lines that are indented under it."""
    match = _ADMONITION.fullmatch(get_line(state, start))
    if match is None or not match[1].isascii():
        return False
    body_start = body_end = state.skipEmptyLines(start + 1)
    while body_end < end and (
        state.isEmpty(body_end) or state.sCount[body_end] > state.sCount[start]
    ):
        body_end += 1
    if body_start >= body_end:
        return False
    if not silent:
        offset = get_line_offset(state, start) + max(0, match.start(2))
        header = BlockHeader(start, match[1], match[2] or "", offset, Attributes())
        push_box(state, header, body_start, body_end)
        state.line = body_end
    return True


def heading_target(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse `(name)=`, which names the heading that follows it."""
    match = _TARGET.fullmatch(get_line(state, start))
    heading_line = state.skipEmptyLines(start + 1) if match else end
    if match is None or heading_line >= end or not get_line(state, heading_line).startswith("#"):
        return False
    if not silent:
        get_parser_env(state).heading_names[heading_line] = unmask_text(match[1])
        state.line = heading_line
    return True


def ignored_marker(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Skip a line that requests a table of contents or separates two notebook cells."""
    if not _IGNORED_MARKER.fullmatch(get_line(state, start)):
        return False
    state.line = start + 1
    return True
