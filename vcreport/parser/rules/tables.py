"""Parse pipe tables and their captions. A `|` in a formula or in code does not separate cells."""

import re
from itertools import pairwise

from markdown_it.rules_block import StateBlock

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.attributes import split_attributes
from vcreport.parser.rules.span_scanner import scan_spans
from vcreport.parser.rules.state import (
    create_error,
    get_line,
    get_line_offset,
    join_lines,
    push_container,
    push_inline,
    report_error,
)

_DELIMITER_CELL = compile_lazily(r"\s*(:?)-+(:?)\s*")
# The delimiter row of a Pandoc simple table, which is aligned by spaces alone.
_SIMPLE_TABLE_DELIMITER = compile_lazily(r"-{2,}(?: +-{2,})+")
_CAPTION = compile_lazily(r"(?:Table)?: +(?=\S)")
_ALIGNMENTS = {(":", ""): "left", ("", ":"): "right", (":", ":"): "center"}
_MAX_CAPTION_LINES = 30

Cells = list[tuple[int, str]]


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a pipe table, with an optional caption above or below it."""
    caption = _find_caption(state, start, end)
    header_line = state.skipEmptyLines(caption.stop) if caption else start
    alignments = _parse_alignments(state, header_line, end)
    if (
        not silent
        and header_line + 1 < end
        and _SIMPLE_TABLE_DELIMITER.fullmatch(get_line(state, header_line + 1))
    ):
        hint = "write | between its cells, and |---|---|"
        raise create_error(state, header_line, f"this table syntax is not supported; {hint}")
    if not alignments or silent:
        return bool(alignments)
    stop = header_line + 2
    while stop < end and _is_table_row(state, stop, end):
        stop += 1
    caption = caption or _find_caption(state, state.skipEmptyLines(stop), end)
    if caption is None:
        _push_table(state, header_line, stop, alignments)
        state.line = stop
        return True
    text = join_lines(state, caption.start, caption.stop)
    title, attributes = split_attributes(text.partition(":")[2])
    if message := attributes.describe_unsupported((), ()):
        report_error(state, caption.start, message)
    with push_container(state, "box", start, kind="table", attributes=attributes, callout=""):
        push_inline(state, title, get_line_offset(state, caption.start) + text.index(":") + 1)
        _push_table(state, header_line, stop, alignments)
    state.line = max(stop, caption.stop)
    return True


def _parse_alignments(state: StateBlock, header_line: int, end: int) -> list[str]:
    """Return each column's alignment, or an empty list if no table starts at `header_line`."""
    if header_line + 1 >= end or "|" not in get_line(state, header_line + 1):
        return []
    delimiters = [
        _DELIMITER_CELL.fullmatch(text)
        for _, text in _split_at_pipes(get_line(state, header_line + 1), set())
    ]
    if (
        not all(delimiters)
        or "|" not in get_line(state, header_line)
        or state.sCount[header_line + 1] < state.blkIndent
    ):
        return []
    return [
        _ALIGNMENTS.get((delimiter[1], delimiter[2]), "") for delimiter in delimiters if delimiter
    ]


def _find_caption(state: StateBlock, start: int, end: int) -> range | None:
    """Return the line range of the caption that begins at line `start`, if there is one."""
    if start >= end or not _CAPTION.match(get_line(state, start)):
        return None
    stop = start + 1
    while stop < min(end, start + _MAX_CAPTION_LINES) and get_line(state, stop):
        if _parse_alignments(state, stop, end) or _starts_other_block(state, stop, end):
            break
        stop += 1
    return range(start, stop)


def _starts_other_block(state: StateBlock, line: int, end: int) -> bool:
    return any(rule(state, line, end, True) for rule in state.md.block.ruler.getRules("blockquote"))


def _is_table_row(state: StateBlock, line: int, end: int) -> bool:
    text = get_line(state, line)
    if "|" not in text or state.sCount[line] < state.blkIndent or _CAPTION.match(text):
        return False
    return not _starts_other_block(state, line, end)


def _push_table(state: StateBlock, start: int, stop: int, alignments: list[str]) -> None:
    with push_container(state, "table", start):
        for line in (start, *range(start + 2, stop)):
            cells = _split_row(get_line(state, line), len(alignments))
            while len(cells) > len(alignments) and not cells[-1][1].strip():
                cells.pop()
            if len(cells) > len(alignments):
                message = f"this row has {len(cells)} cells under {len(alignments)} headings"
                report_error(state, line, f"{message}; write \\| for a bar")
                continue
            cells += [(0, "")] * (len(alignments) - len(cells))
            with push_container(state, "row", line):
                for (column, text), align in zip(cells, alignments, strict=True):
                    with push_container(state, "cell", line, align=align):
                        push_inline(state, text, get_line_offset(state, line) + column)


def _split_row(text: str, column_count: int) -> Cells:
    """Split a row at each `|` outside formulas and code, or at all if that fits `column_count`."""
    verbatim_offsets: set[int] = set()
    for span in scan_spans(text):
        verbatim_offsets.update(range(span.start, span.end))
    cells = _split_at_pipes(text, verbatim_offsets)
    # A missing $ would otherwise merge two cells.
    naive_cells = cells if len(cells) == column_count else _split_at_pipes(text, set())
    return naive_cells if len(naive_cells) == column_count else cells


def _split_at_pipes(text: str, verbatim_offsets: set[int]) -> Cells:
    """Return the offset and text of each cell, ignoring the pipes at `verbatim_offsets`."""
    matches = re.finditer(r"\\.|\|", text)
    pipe_offsets = [
        pipe.start() for pipe in matches if pipe[0] == "|" and pipe.start() not in verbatim_offsets
    ]
    boundaries = [-1, *pipe_offsets, len(text)]
    cells = [(left + 1, text[left + 1 : right]) for left, right in pairwise(boundaries)]
    # A leading or trailing pipe does not delimit a cell.
    start = 0 if cells[0][1] else 1
    stop = len(cells) if cells[-1][1] else len(cells) - 1
    return cells[start:stop] or [(0, "")]
