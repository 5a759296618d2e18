"""Split a display formula that text interrupts into display segments and text segments."""

from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

from msgspec.structs import replace

from vcreport.document.math import EquationRow, Math
from vcreport.errors import InputError
from vcreport.latex.rows import LINE_ENVIRONMENTS
from vcreport.latex.tokens import (
    Group,
    Item,
    TokenReader,
    get_environment_name,
    split_items,
    strip_whitespace,
)


class Segment(NamedTuple):
    """The items of one display formula, or of the text between two."""

    items: list[Item]
    is_text: bool = False


def split_at_intertext(items: list[Item]) -> list[Segment]:
    r"""Split a display formula at each \intertext."""
    match items:
        case [Group() as group] if _is_line_environment(group):
            first_part, *later_parts = split_items(group.items, "\\intertext")
        case _:
            return [Segment(items)]
    column_argument = strip_whitespace(first_part)[:1] if "alignat" in group.text else []
    segments = []
    if strip_whitespace(first_part)[len(column_argument) :] or not later_parts:
        segments.append(Segment([group._replace(items=first_part)]))
    for reader in map(TokenReader, later_parts):
        segments.append(Segment(reader.read_argument(group), is_text=True))
        if reader.peek_text():
            segments.append(Segment([group._replace(items=[*column_argument, *reader])]))
    return segments


def split_subequations(group: Group) -> tuple[list[Segment], str]:
    r"""Return the segments of a subequations environment, and its \label."""
    reader = TokenReader(group.items)
    items: list[Item] = []
    label = ""
    for item in reader:
        if item.text == "\\label":
            label = reader.read_argument_text(item)
        else:
            items.append(item)
    segments = []
    for are_displays, run in groupby(items, _is_line_environment):
        if are_displays:
            for display in run:
                segments += split_at_intertext([display])
        elif text_items := strip_whitespace(list(run)):
            segments.append(Segment(text_items, is_text=True))
    if all(segment.is_text for segment in segments):
        raise InputError("subequations needs an align or an equation inside it", line=group.line)
    return segments, label


def assign_row_letters(parts: list[Math | str], label: str) -> list[Math | str]:
    """Give the displays in `parts` one shared number, and each numbered row a letter."""
    letters = iter(ascii_lowercase)
    output: list[Math | str] = []
    group_row: EquationRow | None = EquationRow(label, numbered=True)
    for part in parts:
        if isinstance(part, Math) and part.display:
            rows = [
                replace(row, letter=next(letters, "")) if row.numbered else row for row in part.rows
            ]
            if any(row.numbered and not row.letter for row in rows):
                raise InputError("subequations can number at most 26 rows; start another")
            part = replace(part, rows=rows, subequations_row=group_row)
            group_row = None
        output.append(part)
    return output


def _is_line_environment(item: Item) -> bool:
    return get_environment_name(item).rstrip("*") in LINE_ENVIRONMENTS
