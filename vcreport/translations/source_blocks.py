"""Split a chapter's source into the blocks whose edits are tracked.

The source is not rendered, so the result covers every branch and depends on no computed value.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from vcreport.document.patterns import compile_lazily
from vcreport.translations.alignment import PARAGRAPH, Signature, measure_length

_FENCE = r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*$.*?(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)"
_CODE_OR_COMMENT = compile_lazily(
    rf"(?P<code>{_FENCE}|`[^`\n]+`)|<!--(?:(?!<!--).)*?-->|\{{#(?:(?!\{{#).)*?#\}}",
    re.MULTILINE | re.DOTALL,
)
_FENCE_MARKER = compile_lazily(r"\s*(```+|~~~+)(?!.*`)")
# A line without content, which ends the current block.
_SEPARATOR = compile_lazily(r"\s*(?::{3,}|\{%-?\s*end(?:claim|if|for)\s*-?%\}|[-:| >]*)\s*")
_STATEMENT = compile_lazily(r"\s*(?:\{%(?:(?!%\}).)*%\}\s*)+")
_BLOCK_START = compile_lazily(
    r"\s*(?:(?P<heading>#{1,6})\s|:{3,}\s*\{?[.#]?(?P<box>\w*)|(?P<row>\|)(?=.*\|\s*$)"
    r"|(?P<item>[-*+]|\d{1,3}[.)]|\(\w{1,3}\))\s)"
)
_FIRST_MARKERS = ("-", "*", "+", "1.", "1)", "(a)", "(i)", "(1)")
_LINE_PREFIX = compile_lazily(r"(?m)^[ \t]*>[ \t>]*|\A\s*(?:[-*+]|\d{1,3}[.)])\s")
_OPTIONAL_SPACE = compile_lazily(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])")
_FEATURE = compile_lazily(r"\$[^$]+\$|\{\{[^{}]+\}\}|\{%[^%]+%\}|[#@(][\w:-]+\b|\d+", re.ASCII)


class TextBlock(Struct, frozen=True):
    """A paragraph, heading, list item, table row or code block. `line` is 0 if it is unknown."""

    text: str
    line: int = 0
    kind: str = PARAGRAPH

    def create_signature(self) -> Signature:
        features = frozenset("".join(feature.split()) for feature in _FEATURE.findall(self.text))
        return Signature(self.kind, features, measure_length(self.text))


def normalize_text(text: str) -> str:
    """Return a key that is the same however `text` is wrapped, indented or renumbered."""
    if _FENCE_MARKER.match(text):
        return text
    return _OPTIONAL_SPACE.sub("", " ".join(_LINE_PREFIX.sub("", text).split()))


def split_source(source: str) -> list[TextBlock]:
    """Return the blocks of `source` without comments. Only code keeps its line breaks."""
    blocks = []
    for kind, lines in _iter_line_groups(source):
        texts = [text for _, text in lines]
        if kind == "code":
            text = "\n".join(texts).strip()
        else:
            continuation = (line.lstrip("> \t") for line in texts[1:])
            text = " ".join(" ".join([texts[0], *continuation]).split())
        content_lines = (number for number, text in lines if not _STATEMENT.fullmatch(text))
        blocks.append(TextBlock(text, next(content_lines, lines[0][0]), kind))
    return blocks


def _iter_line_groups(source: str) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """Yield the kind and the numbered lines of each block."""
    kind, fence = "", ""
    lines: list[tuple[int, str]] = []
    is_in_display = False
    for number, line in _iter_uncommented_lines(source):
        if fence:
            lines.append((number, line))
            fence = "" if line.strip().startswith(fence) else fence
            continue
        line_kind = PARAGRAPH if is_in_display and line.strip() else _classify_line(line, kind)
        is_continuation = line_kind == PARAGRAPH and kind not in ("heading", "row", "code")
        # A statement, such as {% claim %}, belongs to the text after it.
        if kind == "statement" and line_kind:
            kind = line_kind
        elif not (lines and is_continuation):
            if lines:
                yield kind, lines
            kind, lines, is_in_display = line_kind, [], False
        if line_kind:
            lines.append((number, line))
            is_in_display ^= line.count("$$") % 2 == 1
        if line_kind == "code" and (marker := _FENCE_MARKER.match(line)):
            fence = marker[1]
    if lines:
        yield kind, lines


def _iter_uncommented_lines(source: str) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines without comments, except those that are only a comment."""
    marked = _CODE_OR_COMMENT.sub(
        lambda match: match["code"] or "\0" + "\n\0" * match[0].count("\n"), source
    )
    for number, line in enumerate(marked.split("\n"), 1):
        if "\0" not in line or line.strip("\0 \t"):
            yield number, line.replace("\0", "")


def _classify_line(line: str, current_kind: str) -> str:
    """Return the kind of block that `line` starts, PARAGRAPH for text, or "" for a separator."""
    if _SEPARATOR.fullmatch(line.strip()):
        return ""
    if _FENCE_MARKER.match(line):
        return "code"
    if _STATEMENT.fullmatch(line):
        return "statement"
    start = _BLOCK_START.match(line)
    if start is None:
        return PARAGRAPH
    if start["item"] and current_kind == PARAGRAPH and start["item"] not in _FIRST_MARKERS:
        # A wrapped line may start with "40." or "(b)".
        return PARAGRAPH
    return f"box {start['box']}" if start.lastgroup == "box" else str(start.lastgroup)
