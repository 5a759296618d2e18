"""Decide which indented lines are code, and parse them."""

from markdown_it import MarkdownIt
from markdown_it.parser_block import ParserBlock
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.utils import EnvType

from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import HAN_RANGE
from vcreport.parser.rules.code import get_line_ranges
from vcreport.parser.rules.kinds import SOLUTION_KEYWORD
from vcreport.parser.rules.state import (
    get_line,
    get_line_offset,
    get_parser_env,
    push_block,
    report_error,
)
from vcreport.templating.sentinels import unmask_text

_CODE_INDENT = 4
_HINT = "remove the indentation, or put code between lines of ```"
# As code, these would be shown to students.
_BLOCK_OR_SOLUTION = compile_lazily(
    rf":::|(?:(?:[:：;]\s*){{2}}|>[>\s]*\[!|!!!|\?\?\?|```|~~~|\\begin|<(?:summary|details|div))"
    rf".{{0,80}}?{SOLUTION_KEYWORD}|[*_【]*(?:{SOLUTION_KEYWORD}|解|答)[*_]*(?:[:：】]|\.\**\s)"
)
_FORMULA_OR_ENVIRONMENT = compile_lazily(r"\$\$|\\begin\{|\\\[(?:\s|\\[a-zA-Z]|$)")
_BLOCK_MARKER = compile_lazily(r"[-+*] |\d+[.)] |[>#<]|```|~~~")
_PROSE = compile_lazily(
    r"(?<![\w$])\$(?:[\w\\][^$\"]*[\w})|]|\w)\$(?![\w$])|\]\((?:#|https?:)|(?<!\S)\*\*\w[^*]*\*\*"
    rf"|\A(?:[A-Z][a-z]*[ ,][^=;{{}}]*[.?!]\Z|[{HAN_RANGE}]|!\[|\|.*\|\Z|\(\w\) |\\newcommand)"
)


class ChapterBlockState(StateBlock):
    def is_code_block(self, line: int) -> bool:
        """Apply CommonMark's rule, except to a block, a solution, a display or a Jinja block."""
        if self.sCount[line] - self.blkIndent < _CODE_INDENT:
            return False
        text = get_line(self, line)
        if _BLOCK_OR_SOLUTION.match(text) or _FORMULA_OR_ENVIRONMENT.match(text):
            return False
        return not get_parser_env(self).rendered.get_origin(get_line_offset(self, line)).choice_keys


class ChapterBlockParser(ParserBlock):
    """Gives every block rule a `ChapterBlockState`."""

    def parse(self, src: str, md: MarkdownIt, env: EnvType, outTokens: list[Token]) -> list[Token]:
        state = ChapterBlockState(src, md, env, outTokens)
        self.tokenize(state, state.line, state.lineMax)
        return state.tokens


def indented_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse indented lines as code. Reject them as ambiguous if they start like a paragraph."""
    if not state.is_code_block(start):
        return False
    code_indent = state.blkIndent + _CODE_INDENT
    stop = start + 1
    for line in range(start + 1, end):
        if not state.isEmpty(line):
            if state.sCount[line] < code_indent or _BLOCK_OR_SOLUTION.match(get_line(state, line)):
                break
            stop = line + 1
    text = unmask_text(get_line(state, start)[:1000])
    is_prose = bool(_PROSE.search(text))
    if is_prose and not _BLOCK_MARKER.match(text):
        report_error(state, start, f"this indented text may be code or prose; {_HINT}")
    content = state.getLines(start, stop, code_indent, True)
    ranges = get_line_ranges(state, start, content)
    token = push_block(state, "indented_code", 0, start, language="", ranges=ranges)
    token.meta["has_comment"] = "<!--" in unmask_text(content)
    if is_prose or token.meta["has_comment"]:
        token.meta["warning"] = "this is indented by four spaces, so it is printed as code"
        token.meta["hint"] = _HINT
    state.line = stop
    return True
