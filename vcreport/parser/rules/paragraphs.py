"""Parse paragraphs and underlined headings, each up to the end of a formula that starts in it."""

import re

from markdown_it import rules_block
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.attributes import split_attributes
from vcreport.parser.rules.headings import push_heading
from vcreport.parser.rules.kinds import SOLUTION_KEYWORD
from vcreport.parser.rules.span_scanner import (
    DISPLAY_START,
    MAX_SPAN_LENGTH,
    has_closing_bracket,
    scan_spans,
)
from vcreport.parser.rules.state import (
    get_line,
    get_line_offset,
    get_parser_env,
    join_lines,
    parse_after_marker,
    push_container,
    push_inline,
)

_LIST_MARKER = compile_lazily(r"\d+[.)]( |$)")
# These open a block at any indentation, and no formula extends past one.
_FENCES = (":::", "```", "~~~")
_MAX_SHORT_FORMULA_LENGTH = 100
_DISPLAY_END = compile_lazily(r"(?:\$\$|\\\]|\\end\{\w+\*?\})(?: *[({][^\s]{1,80}[)}])?$")
_DESCRIPTION_MARKER = compile_lazily(rf":[ \t]+(?!{SOLUTION_KEYWORD}|:)\S")
_LINK_DEFINITION = compile_lazily(r"\[((?:\\.|[^\[\]\\]){1,999})\]:[ \t]*(\S*)")
_MAX_DEFINITION_LINES = 30
# A single dash is the marker of a list item that a claim left empty.
_UNDERLINE = compile_lazily(r"=+|-{2,}")
# A heading cannot contain a display or a figure, so dashes under one are a horizontal rule.
_BLOCK_CONTENT = compile_lazily(
    r"^ *(?:\$\$|\\\[|\\begin|\\newpage|!\[|</?(?:img|div|center))", re.MULTILINE
)
_SENTENCE_END = compile_lazily(r"[.,;:!。，；：！]\s*\Z")


def paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a paragraph. A blank line or a block marker inside a formula does not end it."""
    parent_type = state.parentType
    resume_position: tuple[int, int] | None = (start, get_line_offset(state, start))
    while resume_position:
        stop = resume_position[0] + 1
        while stop < state.lineMax and not _is_paragraph_end(state, stop):
            stop += 1
        resume_position = _find_split_formula_end(state, *resume_position, stop)
    state.parentType = parent_type
    state.line = stop
    text = join_lines(state, start, stop)
    if stop < state.lineMax and _is_underline(state, stop) and not _BLOCK_CONTENT.search(text):
        level = 1 if get_line(state, stop).startswith("=") else 2
        title, attributes = split_attributes(text)
        token = push_heading(state, start, level, title, 0, attributes)
        if level == 2 and _SENTENCE_END.search(text):
            token.meta["warning"] = "the dashes under this text make it a heading"
            token.meta["hint"] = "for a horizontal rule, put a blank line above them"
        state.line += 1
        return True
    with push_container(state, "paragraph", start):
        push_inline(state, text, get_line_offset(state, start))
    return True


def _is_underline(state: StateBlock, line: int) -> bool:
    is_aligned = state.sCount[line] >= state.blkIndent and not state.is_code_block(line)
    return is_aligned and bool(_UNDERLINE.fullmatch(get_line(state, line)))


def _is_paragraph_end(state: StateBlock, line: int) -> bool:
    """Return whether `line` is blank or starts a block that interrupts the paragraph."""
    text = get_line(state, line)
    relative_indent = state.sCount[line] - state.blkIndent
    if not text or (relative_indent < 0 and DISPLAY_START.match(text)):
        return True
    if state.sCount[line] < 0 or (relative_indent > 3 and not text.startswith(_FENCES)):
        return False
    if _is_underline(state, line):
        return True
    if state.is_code_block(line) or _is_sentence_continuation(state, line):
        return False
    # Only a list that starts at "1." may interrupt a paragraph, but after a display any list may.
    state.parentType = "root" if _DISPLAY_END.search(get_line(state, line - 1)) else "paragraph"
    rules = state.md.block.ruler.getRules("paragraph")
    return any(rule(state, line, state.lineMax, True) for rule in rules)


def _is_sentence_continuation(state: StateBlock, line: int) -> bool:
    """Return whether a wrapped line starts with a computed number that resembles a list marker."""
    computed_value = get_parser_env(state).rendered.get_origin(get_line_offset(state, line)).value
    previous_line = get_line(state, line - 1)
    is_in_list = previous_line.endswith((":", "：")) or _LIST_MARKER.match(previous_line)
    return bool(computed_value and _LIST_MARKER.match(get_line(state, line)) and not is_in_list)


def _find_split_formula_end(
    state: StateBlock, first_line: int, offset: int, stop: int
) -> tuple[int, int] | None:
    """Return the end line and offset of a formula that starts after `offset` and crosses `stop`."""
    base_offset = get_line_offset(state, first_line)
    end_offset = state.eMarks[stop - 1]
    paragraph_text = join_lines(state, first_line, stop)
    spans = scan_spans(paragraph_text, offset - base_offset)
    suspect_spans = [span for span in spans if span.kind in ("unclosed", "currency")]
    ends_in_brackets = paragraph_text.rfind("\\[") > paragraph_text.rfind("\\]")
    has_open_bracket = ends_in_brackets and has_closing_bracket(state.src, end_offset)
    if not suspect_spans and not has_open_bracket:
        return None
    max_offset = end_offset + MAX_SPAN_LENGTH
    if not has_open_bracket and all(span.kind == "currency" for span in suspect_spans):
        # An apparent price can only be the start of a short formula.
        max_offset = end_offset + _MAX_SHORT_FORMULA_LENGTH
    lookahead_stop = stop
    while lookahead_stop < state.lineMax and state.bMarks[lookahead_stop] < max_offset:
        if get_line(state, lookahead_stop).startswith(_FENCES):
            break
        lookahead_stop += 1
    text = join_lines(state, first_line, lookahead_stop)
    for span in scan_spans(text, offset - base_offset):
        if span.end > len(paragraph_text):
            if span.start < len(paragraph_text) and span.kind in ("inline", "display"):
                return first_line + text.count("\n", 0, span.end), base_offset + span.end
            return None
    return None


def term_description(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse Pandoc's `: text` under a term as an indented block."""
    if not _DESCRIPTION_MARKER.match(get_line(state, start)):
        return False
    if not silent:
        with push_container(state, "blockquote", start):
            parse_after_marker(state, start, 1, end, state.sCount[start] + 2)
    return True


def link_definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a link definition, if its target looks like an address or its label is used.

    CommonMark would treat a line such as `[Hint]: induction` as a definition and print nothing.
    """
    if not get_line(state, start).startswith("["):
        return False
    # Limit the lookahead: for each definition, the rule would scan to the next blank line.
    stop = start + 1
    while stop < min(state.lineMax, start + _MAX_DEFINITION_LINES):
        if state.isEmpty(stop) or _LINK_DEFINITION.match(get_line(state, stop)):
            break
        stop += 1
    match = _LINK_DEFINITION.match(join_lines(state, start, stop))
    if match is None:
        return False
    is_address = re.search(r"^[#<]|^$|^[a-z]+:|^\.*/|\w\.[a-z]{2}", match[2])
    if not is_address and get_parser_env(state).label_counts[normalizeReference(match[1])] < 2:
        return False
    saved_line_max, state.lineMax = state.lineMax, stop
    is_parsed = rules_block.reference(state, start, end, silent)
    state.lineMax = saved_line_max
    return is_parsed
