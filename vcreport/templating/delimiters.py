"""Decide which of a source's `{{`, `{%`, `{#` and `<!--` are delimiters and which are literal.

Jinja runs before Markdown is parsed, so the positions of formulas and code are not yet known. In
those, braces belong to LaTeX and a comment is an example. The scanner guesses at each ambiguous
delimiter and marks it with a sentinel. The parser then checks where each sentinel is, and the
chapter is rendered again with the wrong guesses reversed.
"""

import re
from collections.abc import Collection

from msgspec import Struct

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.templating.sentinels import (
    DROPPED_LINE,
    SEPARATOR,
    SentinelKind,
    encode_sentinel,
    mask_text,
)

_OPENING_DELIMITER = compile_lazily(r"\{[{%#]|<!--")
_TAG_CONTENT = (
    r"""(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|(?!\{%|\{\{\s|\n[ \t]*\n)[\s\S])*?"""
)
_EXPRESSION = compile_lazily(r"\{\{(?>" + _TAG_CONTENT + r"\}\})")
_TAG = compile_lazily(r"\{%[-+]?\s*([a-z]\w*)(" + _TAG_CONTENT + r")[-+]?%\}")
_KNOWN_TAG_START = compile_lazily(
    r"\{%[-+]? *(?:end)?(?:if|elif|else|for|set|claim|undecided|macro|raw)\b"
)
_RAW_END = compile_lazily(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_FIRST_NAME = compile_lazily(r"\{\{(?:-\s+)?([^\W\d]\w*)(?![^{}\n]*\}(?!\}))")
_ASSIGNED_NAMES = compile_lazily(r"\{%[-+]?\s*(?:set\s+([\w ,]+)|macro\s+(\w+))")
_TARGET_NAME = compile_lazily(r"\{#\w[^#{}\n]*\}")
_VIDEO_SHORTCODE = compile_lazily(r"\{\{< *video ")
_BRACE = compile_lazily(r"#\}|[{}]")
BLOCK_KEYWORDS = (
    "if",
    "for",
    "claim",
    "macro",
    "call",
    "filter",
    "with",
    "set",
    "autoescape",
    "block",
)
_IMPLICIT_NAMES = {"claim": "c", "for": "loop", "macro": "caller varargs kwargs"}
_MAX_TAG_LENGTH = 20_000
# Jinja prints nothing for this comment, but still counts its line.
_SILENT_NEWLINE = "{#\n#}"


class UnclosedDelimiterError(InputError):
    """The delimiter or block tag at the source offset `offset` has no partner."""

    offset = 0


class _OpenBlock(Struct):
    """A block tag that is not yet closed, with the variables that it declares."""

    keyword: str
    offset: int
    names: set[str]
    branch_keywords: set[str] = set()


def escape_literal_delimiters(
    source: str, names: Collection[str], reversed_guesses: Collection[int]
) -> str:
    """Hide from Jinja each delimiter in `source` that is literal text, preserving line numbers.

    `names` are the defined variables. `reversed_guesses` are the source offsets of the delimiters
    that an earlier pass classified wrongly.
    """
    return _DelimiterScanner(source, names, reversed_guesses).scan_source()


def is_indented_comment(source: str, start: int) -> bool:
    """Return whether each line of the HTML comment at `start` is indented as code is."""
    line_start = source.rfind("\n", 0, start) + 1
    if source[line_start:start].strip(" \t"):
        return False
    lines = source[line_start : source.find("-->", start)].expandtabs(4).split("\n")
    return all(line.startswith("    ") or not line.strip() for line in lines)


class _DelimiterScanner:
    """Each `_scan_*` method consumes the delimiter at `start` and returns the next offset."""

    def __init__(self, source: str, names: Collection[str], reversed_guesses: Collection[int]):
        self.source = source
        self.reversed_guesses = reversed_guesses
        self.names = set(names)
        for variables, macro_name in _ASSIGNED_NAMES.findall(source):
            self.names.update(re.findall(r"\w+", variables or macro_name))
        self.open_blocks: list[_OpenBlock] = []
        self.output: list[str] = []
        # The fragments of the current line, each with a flag that is true if it prints nothing.
        self.current_line: list[tuple[str, bool]] = []

    def scan_source(self) -> str:
        scanners = {
            "{{": self._scan_expression,
            "{%": self._scan_tag,
            "{#": self._scan_jinja_comment,
            "<!--": self._scan_html_comment,
        }
        position = 0
        while delimiter := _OPENING_DELIMITER.search(self.source, position):
            self._append_text(self.source[position : delimiter.start()])
            position = scanners[delimiter[0]](delimiter.start())
        self._append_text(self.source[position:] + "\n")
        if self.open_blocks:
            raise self._create_unclosed_error(self.open_blocks[-1])
        return "".join(self.output)

    def _append_text(self, text: str) -> None:
        """Append plain text, and drop a completed line that contains only tags and comments."""
        first_line, *later_lines = text.split("\n")
        self.current_line.append((first_line, False))
        if not later_lines:
            return
        silent_fragments = [fragment for fragment, is_silent in self.current_line if is_silent]
        has_output = any(
            fragment.strip() for fragment, is_silent in self.current_line if not is_silent
        )
        if (
            silent_fragments
            and not has_output
            and not silent_fragments[-1].endswith(("-%}", "-#}"))
        ):
            self.output += silent_fragments
            self.output += [encode_sentinel(SentinelKind.EVENT, DROPPED_LINE), _SILENT_NEWLINE]
        else:
            self.output += [fragment for fragment, _ in self.current_line]
            self.output.append("\n")
        self.output += [f"{line}\n" for line in later_lines[:-1]]
        self.current_line = [(later_lines[-1], False)]

    def _copy_source(self, start: int, end: int, *, is_silent: bool) -> int:
        self.current_line.append((self.source[start:end], is_silent))
        return end

    def _escape_delimiter(self, start: int, *, is_guess: bool = True) -> int:
        """Hide a delimiter from Jinja by inserting a sentinel after its first character."""
        if is_guess:
            sentinel = encode_sentinel(SentinelKind.GUESS, start)
        else:
            sentinel = encode_sentinel(SentinelKind.EVENT, SEPARATOR)
        self.current_line.append((self.source[start] + sentinel, False))
        return start + 1

    def _scan_expression(self, start: int) -> int:
        """Treat `{{` as Jinja if whitespace or a defined name follows it."""
        next_character = self.source[start + 2 : start + 3]
        if next_character == "{" or _VIDEO_SHORTCODE.match(self.source, start):
            return self._escape_delimiter(start, is_guess=False)
        name = _FIRST_NAME.match(self.source, start, start + _MAX_TAG_LENGTH)
        scopes = (self.names, *(block.names for block in self.open_blocks))
        is_defined = name and any(name[1] in scope for scope in scopes)
        if not (next_character.isspace() or is_defined or start in self.reversed_guesses):
            return self._escape_delimiter(start)
        if next_character == "<":
            message = "Quarto's {{< shortcodes >}} are not supported; write the content instead"
            raise InputError(message, line=self.source.count("\n", 0, start) + 1)
        expression = _EXPRESSION.match(self.source, start, start + _MAX_TAG_LENGTH)
        if expression is None:
            message = "this {{ is not closed by }}; write two LaTeX braces as { {"
            raise self._create_error(message, start)
        return self._copy_source(start, expression.end(), is_silent=False)

    def _scan_tag(self, start: int) -> int:
        tag = _TAG.match(self.source, start, start + _MAX_TAG_LENGTH)
        if tag is None:
            if start in self.reversed_guesses or _KNOWN_TAG_START.match(self.source, start):
                raise self._create_error("this {% is not closed by %}", start)
            return self._escape_delimiter(start)
        keyword, arguments = tag.groups()
        if keyword == "raw":
            end_tag = _RAW_END.search(self.source, tag.end())
            if end_tag is None:
                raise self._create_unclosed_error(_OpenBlock("raw", start, set()))
            return self._copy_source(start, end_tag.end(), is_silent=False)
        self._track_nesting(keyword, arguments, start)
        return self._copy_source(start, tag.end(), is_silent=True)

    def _track_nesting(self, keyword: str, arguments: str, start: int) -> None:
        """Update the stack of open blocks, and report an unbalanced tag at its line.

        Jinja would report the line at which parsing failed, which may be the last one.
        """
        if keyword in BLOCK_KEYWORDS and not (keyword == "set" and "=" in arguments):
            declarations = arguments.partition(" in ")[0] if keyword not in ("if", "claim") else ""
            names = re.findall(r"\w+", f"{declarations} {_IMPLICIT_NAMES.get(keyword, '')}")
            self.open_blocks.append(_OpenBlock(keyword, start, set(names)))
        elif keyword.startswith("end") and keyword[3:] in BLOCK_KEYWORDS:
            opening_keyword = keyword[3:]
            if all(block.keyword != opening_keyword for block in self.open_blocks):
                message = f"this {{% {keyword} %}} closes no {{% {opening_keyword} %}}"
                raise self._create_error(message, start)
            innermost = self.open_blocks.pop()
            if innermost.keyword != opening_keyword:
                raise self._create_unclosed_error(innermost)
        elif keyword in ("else", "undecided") and self.open_blocks:
            innermost = self.open_blocks[-1]
            if keyword in innermost.branch_keywords:
                raise self._create_unclosed_error(innermost)
            innermost.branch_keywords.add(keyword)

    def _scan_jinja_comment(self, start: int) -> int:
        """Treat `{#` as a Jinja comment, unless a plain brace closes it, as in \\text{# a}."""
        if _TARGET_NAME.match(self.source, start):
            return self._escape_delimiter(start, is_guess=False)
        if start not in self.reversed_guesses and not self._is_closed_as_comment(start):
            return self._escape_delimiter(start)
        end = self.source.find("#}", start + 2)
        if end < 0 or self.source.find("{# ", start + 2, end) >= 0:
            raise self._create_error("this {# is not closed by #}", start)
        return self._copy_source(start, end + 2, is_silent=True)

    def _is_closed_as_comment(self, start: int) -> bool:
        """Return whether `#}` occurs before the plain brace that would close this `{#`."""
        depth = 0
        for brace in _BRACE.finditer(self.source, start + 2):
            depth += 1 if brace[0] == "{" else -1
            if brace[0] == "#}" or not 0 <= depth < 20:
                return brace[0] == "#}"
        return False

    def _scan_html_comment(self, start: int) -> int:
        """Remove an HTML comment, unless it is unclosed or is an example between backticks."""
        next_comment = self.source.find("<!--", start + 4)
        end = self.source.find("-->", start + 2, next_comment if next_comment >= 0 else None)
        is_inline_code = self.source.endswith("`", 0, start) and (
            self.source.startswith("`", start + 4) or self.source.startswith("`", end + 3)
        )
        is_indented = is_indented_comment(self.source, start)
        if end < 0 or (start in self.reversed_guesses and not is_indented) or is_inline_code:
            return self._escape_delimiter(start, is_guess=False)
        is_resolved = start in self.reversed_guesses
        guess = "" if is_resolved else encode_sentinel(SentinelKind.GUESS, start)
        if is_indented and not is_resolved:
            # Removing it would also remove the indentation that may make it code.
            masked_lines = map(mask_text, self.source[start : end + 3].split("\n"))
            self._append_text(guess + "\n".join(masked_lines))
        else:
            newlines = _SILENT_NEWLINE * self.source.count("\n", start, end)
            self.current_line.append((guess + newlines, True))
        return end + 3

    def _create_unclosed_error(self, block: _OpenBlock) -> InputError:
        message = f"this {{% {block.keyword} %}} is not closed by {{% end{block.keyword} %}}"
        return self._create_error(message, block.offset)

    def _create_error(self, message: str, offset: int) -> InputError:
        line = self.source.count("\n", 0, offset) + 1
        error = UnclosedDelimiterError(f"invalid Jinja: {message}", line=line)
        error.offset = offset
        return error
