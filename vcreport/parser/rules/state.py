"""Provide the state and helpers that rules share: reading lines, and pushing located tokens."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from typing import Any, Literal

from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from msgspec import Struct

from vcreport.errors import InputError
from vcreport.parser.rules.span_scanner import (
    MAX_SPAN_LENGTH,
    Span,
    find_alt_text_spans,
    find_spans,
)
from vcreport.templating.render import RenderedTemplate

# Beyond this depth, markdown-it would silently drop the rest of the chapter.
MAX_NESTING = 60
# The characters that an editor displays as a space or does not display.
WHITESPACE = " \t\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b"
WHITESPACE += "\u200c\u200d\u200e\u200f\u202f\u205f\u2060\u3000\ufeff"


class ParserEnv(Struct, dict=True):
    """The state of parsing one chapter, which the rules get from markdown-it's `env`."""

    rendered: RenderedTemplate
    block_kinds: Collection[str]
    spans_by_paragraph: dict[str, dict[int, Span]] = {}
    # The number of currency signs in each paragraph, by the paragraph's text.
    currency_counts: dict[str, int] = {}
    # The names that MyST's (name)= assigns to headings, by line.
    heading_names: dict[int, str] = {}
    errors: list[InputError] = []
    # Whether a ::: was skipped after an error, so that a later closing fence may lack its opening.
    has_skipped_fence: bool = False
    is_in_alt_text: bool = False

    @cached_property
    def label_counts(self) -> Counter[str]:
        """The number of occurrences of each normalized [label] in the chapter."""
        labels = re.findall(r"\[((?:\\.|[^\[\]\\])+)\]", self.rendered.text)
        return Counter(map(normalizeReference, labels))


def get_parser_env(state: StateBlock | StateInline) -> ParserEnv:
    parser_env: ParserEnv = state.env["parser_env"]
    return parser_env


def get_line_offset(state: StateBlock, line: int) -> int:
    """Return the offset of the first visible character of `line`."""
    start, end = state.bMarks[line] + state.tShift[line], state.eMarks[line]
    while start < end and state.src[start] in WHITESPACE:
        start += 1
    return start


def get_line(state: StateBlock, line: int) -> str:
    """Return the text of `line` without its indentation and trailing whitespace."""
    return state.src[get_line_offset(state, line) : state.eMarks[line]].rstrip(WHITESPACE)


def join_lines(state: StateBlock, first_line: int, stop: int) -> str:
    """Return the text from the first visible character of `first_line` up to line `stop`.

    The indentation and quote markers of later lines become spaces, which preserves offsets.
    """
    texts = []
    for line in range(first_line, stop):
        text = state.src[get_line_offset(state, line) : state.eMarks[line]]
        if line > first_line:
            text = text.rjust(state.eMarks[line] - state.eMarks[line - 1] - 1)
        texts.append(text)
    return "\n".join(texts)


def create_error(state: StateBlock, line: int, message: str) -> InputError:
    return get_parser_env(state).rendered.create_error(message, get_line_offset(state, line))


def report_error(state: StateBlock, line: int, message: str) -> None:
    """Record an error that does not prevent the rule from parsing its block."""
    get_parser_env(state).errors.append(create_error(state, line, message))


def push_block(
    state: StateBlock, token_type: str, nesting: Literal[0, 1], line: int, /, **meta: Any
) -> Token:
    """Push a block token that stores `meta` and the offset of `line`."""
    token = state.push(token_type, "", nesting)
    token.meta = {"offset": get_line_offset(state, line), **meta}
    return token


@contextmanager
def push_container(
    state: StateBlock, token_type: str, line: int, /, **meta: Any
) -> Iterator[Token]:
    """Push an opening token on entry and the matching closing token on exit."""
    yield push_block(state, f"{token_type}_open", 1, line, **meta)
    state.push(f"{token_type}_close", "", -1)


def push_inline(state: StateBlock, content: str, offset: int) -> None:
    """Push an inline token for `content`, which starts at `offset` in the rendered text."""
    token = state.push("inline", "", 0)
    token.content = content.strip(WHITESPACE + "\n")
    token.children = []
    token.meta["offset"] = offset + len(content) - len(content.lstrip(WHITESPACE + "\n"))


def parse_lines(state: StateBlock, first_line: int, stop: int, indent: int) -> None:
    """Parse the lines from `first_line` up to `stop` as blocks at indentation `indent`."""
    saved_state = state.lineMax, state.blkIndent
    state.lineMax, state.blkIndent = stop, indent
    state.md.block.tokenize(state, first_line, stop)
    state.lineMax, state.blkIndent = saved_state


def parse_after_marker(
    state: StateBlock, line: int, marker_length: int, stop: int, indent: int
) -> None:
    """Parse the blocks of an item that starts on `line`, after its marker."""
    saved_state = state.bMarks[line], state.tShift[line], state.sCount[line]
    # Later lines may be aligned with the text after the marker, and are then not code.
    later_lines = (later for later in range(line + 1, stop) if not state.isEmpty(later))
    later_indents = takewhile(indent.__le__, (state.sCount[later] for later in later_lines))
    indent = min(min(later_indents, default=indent), state.sCount[line] + max(4, marker_length))
    state.bMarks[line] = state.skipSpaces(get_line_offset(state, line) + marker_length)
    state.tShift[line], state.sCount[line] = 0, indent
    parse_lines(state, line, stop, indent)
    state.bMarks[line], state.tShift[line], state.sCount[line] = saved_state


def find_span_at(state: StateInline, position: int) -> Span | None:
    """Return the span that starts at `position`, if any. Each paragraph is scanned once."""
    parser_env = get_parser_env(state)
    spans = parser_env.spans_by_paragraph
    if state.src not in spans:
        find = find_alt_text_spans if parser_env.is_in_alt_text else find_spans
        spans[state.src] = {span.start: span for span in find(state.src)}
    return spans[state.src].get(position)


def is_lone_currency_sign(state: StateInline) -> bool:
    """Return whether the paragraph has exactly one currency sign, which may lack its partner."""
    parser_env = get_parser_env(state)
    if state.src not in parser_env.currency_counts:
        kinds = [span.kind for span in parser_env.spans_by_paragraph[state.src].values()]
        parser_env.currency_counts[state.src] = kinds.count("currency")
    return parser_env.currency_counts[state.src] == 1


def emit_token(state: StateInline, silent: bool, token_type: str, end: int, /, **meta: Any) -> bool:
    """Finish an inline rule: push one token, advance to `end`, and return True."""
    if not silent:
        state.push(token_type, "", 0).meta.update(meta)
    state.pos = end
    return True


def emit_error(state: StateInline, silent: bool, message: str, end: int) -> bool:
    """Finish an inline rule with an error token, which the tree builder raises."""
    return emit_token(state, silent, "error", end, message=message)


def emit_container(
    state: StateInline,
    silent: bool,
    token_type: str,
    content_range: tuple[int, int],
    end: int,
    /,
    **meta: Any,
) -> bool:
    """Finish an inline rule: parse `content_range` between an opening and a closing token."""
    if not silent:
        state.push(f"{token_type}_open", "", 1).meta.update(meta)
        saved_pos_max = state.posMax
        state.pos, state.posMax = content_range
        state.md.inline.tokenize(state)
        state.posMax = saved_pos_max
        state.push(f"{token_type}_close", "", -1)
    state.pos = end
    return True


def find_closer(state: StateInline, start: int, opener: str, closer: str) -> int | None:
    """Return the offset of the `closer` for an `opener` before `start`, skipping math and code."""
    delimiters = re.compile(rf"{re.escape(closer)}|{re.escape(opener)}|\\.|[$`]")
    depth = 0
    position = start
    limit = min(state.posMax, start + MAX_SPAN_LENGTH)
    while depth < MAX_NESTING and (delimiter := delimiters.search(state.src, position, limit)):
        depth += (delimiter[0] == opener) - (delimiter[0] == closer)
        if depth < 0:
            return delimiter.start()
        span = find_span_at(state, delimiter.start())
        position = span.end if span else delimiter.end()
    return None
