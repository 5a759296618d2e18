"""Remove the lines of code between solution markers, such as nbgrader's `### BEGIN SOLUTION`."""

import re
from collections.abc import Sequence
from itertools import groupby

from vcreport.document.nodes import Chapter, Code, CodeBlock, Node, Text
from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError

_REGION = r"SOLUTIONS?|HIDDEN[ _-]?TESTS?|MARK[ _-]?SCHEME"
_COMMENT_SIGN = r"(?:[#%;!*=]|//|--|\{-|\bREM\b)"
# A marker in upper case may follow code. In any other case, it is the whole comment.
_MARKER = compile_lazily(
    rf"(?:^|{_COMMENT_SIGN})[ \t]*+(?:BEGIN|START|(END))[ _-]*({_REGION})\b"
    rf"|^\W*+(?:REM )?(?i:(?:BEGIN|START|(END))[ _-]*({_REGION}))\W*$"
    rf"|^\W*+(?i:({_REGION})[ _-]*(?:BEGIN|START|(END))S?)\W*$"
)
_HTML_COMMENT = compile_lazily(r"<!--.{0,40}?-->")
# Otter-Grader marks a single line in this way.
_LINE_MARKER = compile_lazily(r"(?:#|//|%) ?SOLUTION(?: NO PROMPT)?\s*$")


def is_solution_marker(line: str) -> bool:
    return bool(_MARKER.search(line))


def reject_comment_markers(chapter: Chapter, source: str) -> None:
    """Raise InputError for a marker in an HTML comment of `source`, which hides only itself."""
    for comment in _HTML_COMMENT.finditer(source):
        if is_solution_marker(comment[0]):
            line = source.count("\n", 0, comment.start()) + 1
            code_nodes = (node for node in chapter.walk() if isinstance(node, Code | CodeBlock))
            if not any(part.line == line for node in code_nodes for part in node.walk()):
                message = "this marker works only in fenced code; write ::: solution instead"
                raise InputError(message, chapter.file, line)


def reject_indented_comments(chapter: Chapter) -> None:
    """Raise InputError for an HTML comment that is printed because it is indented."""
    for block in chapter.find_all(CodeBlock):
        if block.comment_line:
            message = (
                "this comment is indented by four spaces, so students would see it as code; "
                "remove the indentation, or put code between lines of ```"
            )
            raise InputError(message, chapter.file, block.comment_line)


def strip_solution_code(code: str, file: str, first_line: int = 1, placeholder: str = "") -> str:
    """Return `code` without its solutions, hidden tests and their markers.

    `code` starts at `first_line` of `file`. Raise InputError if the markers are unbalanced.
    A `placeholder` replaces each run of removed lines, at the indentation of its code.
    """
    lines = re.findall(r".*\n|.+", code)
    indices = _find_solution_lines(lines, file, range(first_line, first_line + len(lines)))
    kept_lines: list[str] = []
    for is_removed, group in groupby(enumerate(lines), lambda item: item[0] in indices):
        run = [line for _, line in group]
        if not is_removed:
            kept_lines += run
        elif placeholder:
            first = next((line for line in run if line.strip()[:1] not in ("", "#")), run[0])
            kept_lines.append(f"{first[: len(first) - len(first.lstrip())]}{placeholder}\n")
    return "".join(kept_lines)


def find_solution_parts(block: CodeBlock, file: str) -> list[Node]:
    """Return the children of `block` on the lines that `strip_solution_code` would remove."""
    # A part contains at most one line, and a line has several parts if it contains a value.
    parts_by_line: list[list[Text]] = []
    for part in block.find_all(Text):
        if not parts_by_line or parts_by_line[-1][-1].text.endswith("\n"):
            parts_by_line.append([])
        parts_by_line[-1].append(part)
    lines = ["".join(part.text for part in parts) for parts in parts_by_line]
    indices = _find_solution_lines(lines, file, [parts[0].line for parts in parts_by_line])
    return [part for index in sorted(indices) for part in parts_by_line[index]]


def _find_solution_lines(lines: Sequence[str], file: str, line_numbers: Sequence[int]) -> set[int]:
    """Return the index of each line that is in a marked region, or is a marker."""
    indices = set()
    # The name and line number of each open region, innermost last.
    open_regions: list[tuple[str, int]] = []
    for index, (line, line_number) in enumerate(zip(lines, line_numbers, strict=True)):
        marker = _MARKER.search(line)
        line_marker = _LINE_MARKER.search(line)
        if marker or line_marker or open_regions:
            indices.add(index)
        if marker:
            region = (marker[2] or marker[4] or marker[5]).upper()
            if not (marker[1] or marker[3] or marker[6]):
                open_regions.append((region, line_number))
            elif not open_regions or open_regions.pop()[0][0] != region[0]:
                message = f"this END {region} closes nothing; add a comment BEGIN {region} above it"
                raise InputError(message, file, line_number)
        elif line_marker and not open_regions and not line[: line_marker.start()].strip("#/% \t"):
            message = "this solution has no end; put it between BEGIN SOLUTION and END SOLUTION"
            raise InputError(message, file, line_number)
    if open_regions:
        region, line_number = open_regions[-1]
        message = f"this BEGIN {region} is not closed; add a comment END {region} in the same code"
        raise InputError(message, file, line_number)
    return indices
