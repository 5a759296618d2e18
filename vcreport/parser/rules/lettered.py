"""Parse lists whose items start with (a), (i), (1) or 1、, such as the parts of a question."""

import re

from markdown_it.rules_block import StateBlock

from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.state import get_line, parse_after_marker, push_container

_MARKER = compile_lazily(
    r"[(（]([a-zA-Z]|[ivx]{2,4}|\d\d?)(?:\)\s+|）\s*|\)(?=[^\x00-\x7f]))|([a-z])[.)]\s+"
    r"|(\d\d?)[、）]\s*"
)
_ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii".split()  # noqa: SIM905
_LABEL_SEQUENCES = (
    list("abcdefghijklmnopqrstuvwxyz"),
    list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    _ROMAN_NUMERALS,
    [str(number) for number in range(1, 100)],
)
_MAX_SIBLING_DISTANCE = 60


def lettered_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not _match_item_marker(state, start):
        return False
    if silent:
        return True
    line = start
    indent = state.sCount[start]
    with push_container(state, "lettered", start):
        while (
            line < end
            and state.sCount[line] == indent
            and (marker := _match_item_marker(state, line))
        ):
            with push_container(state, "lettered_item", line, marker=marker[0].strip()):
                parse_after_marker(state, line, marker.end(), end, indent + 1)
            state.line = max(state.line, line + 1)
            line = state.skipEmptyLines(state.line)
    return True


def _match_item_marker(state: StateBlock, line: int) -> re.Match[str] | None:
    """Match the list marker on `line`, if a nearby line starts with the adjacent marker.

    A wrapped sentence may also start a line with "(a)", but then no nearby line starts with "(b)".
    """
    marker = _MARKER.match(get_line(state, line))
    if marker is None:
        return None
    label = marker[1] or marker[2] or marker[3]
    for sequence in _LABEL_SEQUENCES:
        if label not in sequence:
            continue
        index = sequence.index(label)
        # The first label needs a successor below it, and any other a predecessor above it.
        if index == 0:
            step = 1
            stop = min(state.lineMax, line + _MAX_SIBLING_DISTANCE)
        else:
            step = -1
            stop = max(-1, line - _MAX_SIBLING_DISTANCE)
        sibling_marker = marker[0].strip().replace(label, sequence[index + step])
        for other_line in range(line + step, stop, step):
            # Read the full source line: `get_line` omits the marker of the item being parsed.
            line_start = state.eMarks[other_line - 1] if other_line else 0
            full_line = state.src[line_start : state.eMarks[other_line]]
            if full_line.lstrip().lstrip("> ").startswith(sibling_marker):
                return marker
    return None
