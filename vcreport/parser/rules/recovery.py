"""Record the error of a block rule and skip the invalid lines, so that parsing continues."""

from markdown_it.rules_block import StateBlock

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.parser.rules.attributes import Attributes, parse_option_lines
from vcreport.parser.rules.state import get_line, get_line_offset, get_parser_env, push_block

# Each unclosed block is searched to the end of the chapter, which takes quadratic time.
_MAX_ERRORS = 100
_CODE_FENCE = compile_lazily(r"`{3,}|~{3,}")


def recover_from_error(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Try all other block rules. This must be the first rule."""
    token_count = len(state.tokens)
    saved_state = state.level, state.blkIndent, state.lineMax, state.parentType
    try:
        return any(
            rule(state, start, end, silent) for rule in state.md.block.ruler.getRules("")[1:]
        )
    except InputError as error:
        parser_env = get_parser_env(state)
        is_stray_closer = not get_line(state, start).strip(":")
        if not (is_stray_closer and parser_env.has_skipped_fence):
            parser_env.errors.append(error)
    del state.tokens[token_count:]
    state.level, state.blkIndent, state.lineMax, state.parentType = saved_state
    has_too_many_errors = len(parser_env.errors) >= _MAX_ERRORS
    state.line = end if has_too_many_errors else _find_resume_line(state, start, end)
    skipped_range = get_line_offset(state, start), state.eMarks[state.line - 1]
    if ":::" in state.src[slice(*skipped_range)] and not is_stray_closer:
        parser_env.has_skipped_fence = True
    push_block(state, "skipped", 0, start, ranges=[skipped_range])
    return True


def _find_resume_line(state: StateBlock, start: int, end: int) -> int:
    """Return the line after the invalid block at `start`, or the first line of its body."""
    text = get_line(state, start)
    if text.startswith(":::"):
        return parse_option_lines(state, start + 1, end, Attributes())
    fence = _CODE_FENCE.match(text)
    for line in range(start + 1, end):
        text = get_line(state, line)
        if fence and text.startswith(fence[0]):
            # A fence with a language opens the next block.
            return line if text.strip(fence[0][0]) else line + 1
        if not fence and not text:
            return line
    return end
