"""Split a display formula into lines, and extract the label, tag and numbering of its rows."""

from collections.abc import Callable
from itertools import chain, pairwise

from msgspec import Struct

from vcreport.document.math import EquationRow
from vcreport.errors import InputError
from vcreport.latex.tokens import (
    Group,
    Item,
    Token,
    TokenReader,
    get_environment_name,
    serialize_tokens,
    split_items,
    strip_whitespace,
    tokenize_latex,
)

_NUMBERED_PER_LINE = {"align", "alignat", "flalign", "eqnarray", "gather"}
_NUMBERED_ONCE = {"equation", "multline"}
_UNNUMBERED = {"aligned", "alignedat", "split", "gathered", "multlined", "displaymath", "math"}
LINE_ENVIRONMENTS = {*_NUMBERED_PER_LINE, *_NUMBERED_ONCE, *_UNNUMBERED}
_LENGTH_UNITS = ("pt", "em", "ex", "mm", "cm", "in", "mu", "px")


class _Numbering(Struct):
    r"""The \label, \tag and \nonumber commands in a line or in a whole display."""

    labels: list[Token] = []
    tags: list[list[Item]] = []
    is_unnumbered: bool = False
    is_tag_bare: bool = False

    def merge_labels_and_tags(self, other: "_Numbering") -> None:
        self.labels += other.labels
        self.tags += other.tags
        self.is_tag_bare |= other.is_tag_bare


def extract_rows(
    items: list[Item], label: str, convert_tag: Callable[[list[Item]], str]
) -> tuple[list[Item], list[EquationRow]]:
    """Return a display formula without its labels and tags, and its rows.

    `convert_tag` converts a tag to plain text. A formula with several lines is returned as one
    `aligned` or `gathered` environment.
    """
    outer = _Numbering([Token(label, 0)] if label else [])
    environment_names = []
    while True:
        content = strip_whitespace(_extract_numbering(items, _Numbering(), recursive=False))
        environment_name = get_environment_name(content[0]) if len(content) == 1 else ""
        if environment_name.rstrip("*") not in LINE_ENVIRONMENTS:
            break
        (group,) = strip_whitespace(_extract_numbering(items, outer, recursive=False))
        assert isinstance(group, Group)
        items = get_environment_body(group)
        environment_names.append(environment_name)

    lines, numberings = [], []
    for line in split_lines(items):
        numbering = _Numbering()
        lines.append(_extract_numbering(line, numbering))
        numberings.append(numbering)
    while len(lines) > 1 and not strip_whitespace(lines[-1]):
        # Labels and tags after a trailing \\ belong to the previous line.
        lines.pop()
        trailing = numberings.pop()
        numberings[-1].merge_labels_and_tags(trailing)
    labelled_count = sum(bool(numbering.labels or numbering.tags) for numbering in numberings)
    is_per_line = labelled_count > 1 or any(
        name.rstrip("*") in _NUMBERED_PER_LINE for name in environment_names
    )
    if outer.labels or outer.tags or not is_per_line:
        for numbering in numberings:
            outer.merge_labels_and_tags(numbering)
            outer.is_unnumbered |= numbering.is_unnumbered
        numberings = [outer]
    is_automatic = not outer.is_unnumbered and any(
        name in _NUMBERED_PER_LINE or name in _NUMBERED_ONCE for name in environment_names
    )
    rows = [_create_row(numbering, is_automatic, convert_tag) for numbering in numberings]
    if len(lines) > 1 or _has_alignment_tab(lines):
        return wrap_lines(lines), rows
    return strip_whitespace(lines[0]), rows


def _create_row(
    numbering: _Numbering, is_automatic: bool, convert_tag: Callable[[list[Item]], str]
) -> EquationRow:
    if len(numbering.labels) > 1:
        first_label, second_label = numbering.labels[:2]
        raise InputError(
            f"one equation has two labels, {first_label.text} and {second_label.text}; keep one, "
            "or give each row of an align its own \\label",
            line=second_label.line,
        )
    if len(numbering.tags) > 1:
        raise InputError("one equation has two \\tag commands; keep one", line=0)
    label = numbering.labels[0].text if numbering.labels else ""
    if numbering.tags:
        return EquationRow(label, tag=convert_tag(numbering.tags[0]), bare=numbering.is_tag_bare)
    return EquationRow(
        label, numbered=bool(label) or (is_automatic and not numbering.is_unnumbered)
    )


def _extract_numbering(
    items: list[Item], numbering: _Numbering, *, recursive: bool = True
) -> list[Item]:
    r"""Return `items` without \label, \tag and \nonumber, and record those in `numbering`."""
    reader = TokenReader(items)
    output: list[Item] = []
    for item in reader:
        if item.text == "\\label":
            numbering.labels.append(Token(reader.read_argument_text(item), item.line))
        elif item.text == "\\tag":
            numbering.is_tag_bare = reader.skip_token("*")
            numbering.tags.append(reader.read_argument(item))
        elif item.text in ("\\nonumber", "\\notag"):
            numbering.is_unnumbered = True
        elif recursive and isinstance(item, Group):
            output.append(item._replace(items=_extract_numbering(item.items, numbering)))
        else:
            output.append(item)
    return output


def get_environment_body(group: Group) -> list[Item]:
    """Return the body of one of the `LINE_ENVIRONMENTS`, rewritten for `aligned` or `gathered`."""
    environment_name = get_environment_name(group).rstrip("*")
    reader = TokenReader(group.items)
    if serialize_tokens(strip_whitespace(group.items)[:3]) in ("[t]", "[b]", "[c]"):
        reader.read_optional_argument(group)
    if environment_name in ("alignat", "alignedat"):
        reader.read_argument(group)
    lines = split_items(list(reader), "\\\\")
    tab = Token("&", group.line)
    if environment_name == "eqnarray":
        # eqnarray has a separate column for the relation.
        for line in lines:
            tab_indices = [index for index, item in enumerate(line) if item.text == "&"]
            if len(tab_indices) > 1:
                del line[tab_indices[1]]
    elif environment_name in ("multline", "multlined") and len(lines) > 1:
        indent = Token("\\qquad", group.line)
        first_line, *later_lines = split_lines(join_lines(lines))
        lines = [[tab, *first_line], *([tab, indent, *line] for line in later_lines)]
    return join_lines(lines)


def split_lines(items: list[Item]) -> list[list[Item]]:
    r"""Split `items` at each \\. The length in \\[2pt] becomes a \vspace{2pt} on the line above."""
    lines = split_items(items, "\\\\")
    for previous_line, line in pairwise(lines):
        if line and line[0].text == "*":
            del line[0]
        texts = [item.text for item in line]
        content = strip_whitespace(line)
        if content and content[0].text == "[" and "]" in texts:
            length = serialize_tokens(line[texts.index("[") + 1 : texts.index("]")]).strip()
            if length.endswith(_LENGTH_UNITS) and length[:-2].strip("+-. ")[:1].isdigit():
                del line[: texts.index("]") + 1]
                previous_line += tokenize_latex(f"\\vspace{{{length}}}")
    if len(lines) > 1 and not strip_whitespace(lines[-1]):
        lines.pop()
    return lines


def wrap_lines(lines: list[list[Item]]) -> list[Item]:
    """Wrap `lines` in `aligned` if any contains &, else in `gathered`."""
    environment_name = "aligned" if _has_alignment_tab(lines) else "gathered"
    return [Group(f"\\begin{{{environment_name}}}", 0, join_lines(lines))]


def join_lines(lines: list[list[Item]]) -> list[Item]:
    r"""Join `lines` with \\."""
    items = list(lines[0])
    for line in lines[1:]:
        items += [Token("\\\\", line[0].line if line else 0), *line]
    return items


def _has_alignment_tab(lines: list[list[Item]]) -> bool:
    return any(item.text == "&" for item in chain.from_iterable(lines))
