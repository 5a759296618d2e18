"""Parse footnotes: a reference `[^1]` with its definition `[^1]: …`, or an inline `^[…]`."""

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.state import (
    emit_container,
    emit_error,
    emit_token,
    find_closer,
    get_line,
    parse_after_marker,
    push_container,
)

_REFERENCE = compile_lazily(r"\[\^([^\s\[\]]{1,100})\]")
_DEFINITION = compile_lazily(rf"{_REFERENCE.pattern}[:：]")


def footnote_definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    match = _DEFINITION.match(get_line(state, start))
    if match and not silent:
        with push_container(state, "note_definition", start, label=match[1]):
            parse_after_marker(state, start, match.end(), end, state.sCount[start] + 2)
        state.line = max(state.line, start + 1)
    return bool(match)


def footnote_reference(state: StateInline, silent: bool) -> bool:
    match = _REFERENCE.match(state.src, state.pos, state.posMax)
    return match is not None and emit_token(
        state, silent, "note_reference", match.end(), label=match[1]
    )


def inline_footnote(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("^[", state.pos):
        return False
    end = find_closer(state, state.pos + 2, "[", "]")
    if end is None:
        return emit_error(state, silent, "this footnote is not closed by ]", state.posMax)
    return emit_container(state, silent, "note", (state.pos + 2, end), end + 1)
