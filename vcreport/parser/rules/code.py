"""Parse fenced code blocks."""

import re

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

from vcreport.parser.rules.attributes import Attributes
from vcreport.parser.rules.kinds import SOLUTION_KEYWORD, remove_solution_class
from vcreport.parser.rules.state import (
    create_error,
    get_line,
    get_line_offset,
    push_container,
    push_inline,
)
from vcreport.templating.sentinels import unmask_text


def fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse fenced code, and reject an unclosed fence.

    CommonMark would close it at the end of the chapter, and print the solutions as code.
    """
    if not rules_block.fence(state, start, end, silent):
        return False
    if silent:
        return True
    token = state.tokens[-1]
    last_line = state.line - 1
    has_closing_line = token.content.count("\n") == last_line - start - 1
    if not has_closing_line or not get_line(state, last_line).startswith(token.markup):
        raise create_error(state, start, f"this code is not closed by a line of {token.markup}")
    info = unmask_text(token.info).strip()
    info, is_solution = remove_solution_class(info)
    match = re.match(r"\{?\s*\.?([\w+#-]*)", info)
    language = match[1].lower() if match else ""
    _reject_nested_fence(state, start, token.markup, language)
    if re.fullmatch(rf"(?:ad-)?{SOLUTION_KEYWORD}", language):
        raise create_error(
            state, start, "this would be visible to students; write ::: solution instead"
        )
    if info.startswith("{="):
        raise create_error(
            state,
            start,
            f"{info} is raw output, which is not supported; write Markdown here, or delete it",
        )
    ranges = get_line_ranges(state, start + 1, token.content)
    token.meta = {"offset": get_line_offset(state, start), "language": language, "ranges": ranges}
    if language == "math":
        token.type = "math_fence"
    if is_solution:
        state.tokens.pop()
        meta = {"kind": "solution", "attributes": Attributes(), "callout": ""}
        with push_container(state, "box", start, **meta):
            push_inline(state, "", token.meta["offset"])
            state.tokens.append(token)
    return True


def _reject_nested_fence(state: StateBlock, start: int, markup: str, language: str) -> None:
    """Reject code that contains an opening fence, unless its language is Markdown.

    An unclosed block would end at the next block's closing fence, and print all between as code.
    """
    if language not in ("markdown", "md"):
        for line in range(start + 1, state.line - 1):
            if re.fullmatch(rf"{markup} ?[\w{{].*", get_line(state, line)):
                raise create_error(state, start, f"this code is not closed by a line of {markup}")


def get_line_ranges(state: StateBlock, first_line: int, content: str) -> list[tuple[int, int]]:
    """Return the start and end offsets of each line of `content`, including its newline."""
    ranges = []
    for line, text in enumerate(content.split("\n")[:-1], first_line):
        end = state.eMarks[line]
        ranges.append((max(state.bMarks[line], end - len(text)), end + 1))
    return ranges
