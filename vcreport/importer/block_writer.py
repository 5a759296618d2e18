"""Write the block nodes of a Pandoc tree in the syntax of a chapter."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from string import ascii_lowercase
from textwrap import dedent, indent
from typing import Any

from vcreport.importer.document import create_box
from vcreport.importer.escaping import (
    escape_block_marker,
    escape_text,
    format_code_block,
    format_code_span,
)
from vcreport.importer.inline_writer import InlineWriter, flatten_blocks, is_solution, unwrap_spans
from vcreport.importer.pandoc import Node, create_node, extract_text
from vcreport.importer.state import PROBLEM_MARKER, WriterState
from vcreport.importer.targets import Target

_ROMAN_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_LABELS_BY_LIST_STYLE = {
    "LowerAlpha": ascii_lowercase,
    "UpperAlpha": ascii_lowercase.upper(),
    "LowerRoman": _ROMAN_NUMERALS,
    "UpperRoman": _ROMAN_NUMERALS,
}
# As in LaTeX, by the depth of the list.
_DEFAULT_LIST_STYLES = ("Decimal", "LowerAlpha", "LowerRoman", "UpperAlpha")
_DELIMITER_CELLS = {"AlignLeft": ":--", "AlignRight": "--:", "AlignCenter": ":-:"}
_CALLOUTS = ("tip", "hint", "important", "attention", "warning", "danger", "caution", "note")
# A remark has no number, which a reference to it needs.
_NUMBERED_REMARK = "numbered-remark"
_INLINE_TYPES = ("Str", "Space", "StepEnd", "Span", "Marker")


class BlockWriter:
    def __init__(self, state: WriterState) -> None:
        self._state = state
        self._inlines = InlineWriter(state)
        self._subfigure_count = 0
        self._list_depth = 0
        # Within an algorithm, the solutions that are to follow it. Elsewhere None.
        self._step_solutions: list[Node] | None = None

    def write_blocks(self, blocks: list[Node]) -> str:
        texts = []
        for block in blocks:
            texts.append(self._write_block(block))
            postponed, self._state.postponed_blocks = self._state.postponed_blocks, []
            texts += map(self._write_block, postponed)
        return "\n\n".join(filter(None, texts))

    def _write_block(self, block: Node) -> str:
        self._state.track_offset(block)
        if self._step_solutions is not None and is_solution(block):
            self._step_solutions.append(block)
            return ""
        content: Any = block.get("c")
        match block["t"]:
            case "Para" | "Plain" | "Caption" | "Title" | "Part" | "Item":
                return self._write_paragraph(content)
            case "LineBlock":
                return self._write_paragraph(
                    flatten_blocks([create_node("Para", x) for x in content])
                )
            case "Header":
                return self._write_heading(*content)
            case "Box":
                return self._write_box(*content)
            case "Figure":
                return self._write_box(
                    "figure", flatten_blocks(content[1][1]), content[2], content[0][0]
                )
            case "Div":
                return self._write_division(content[0][0], content[1])
            case "BlockQuote":
                return indent(self.write_blocks(content), "> ", lambda _: True)
            case "CodeBlock":
                self._state.add_label(content[0][0])
                languages = [name for name in content[0][1] if re.fullmatch("[a-z0-9+]+", name)]
                return format_code_block(content[1], languages[0] if languages else "text")
            case "BulletList":
                return self._write_list(["-"] * len(content), content)
            case "OrderedList":
                (start, style, _), items = content
                style_name = style["t"]
                if style_name == "DefaultStyle":
                    style_name = _DEFAULT_LIST_STYLES[self._list_depth % len(_DEFAULT_LIST_STYLES)]
                self._list_depth += 1
                text = self._write_list(_list_markers(start, style_name, len(items)), items)
                self._list_depth -= 1
                return text
            case "DefinitionList":
                items = [
                    [create_node("Para", [create_node("Strong", term)]), *chain(*definitions)]
                    for term, definitions in content
                ]
                return self._write_list(["-"] * len(items), items)
            case "Table":
                return self._write_table(*content)
            case "Unconverted":
                code = self._state.report_unconverted(*content) + self._format_source(content[0])
                return f"::: solution\n{code}\n:::" if is_solution(block) else code
            case node_type if node_type in _INLINE_TYPES:
                return self._write_paragraph([block])
        # The rest only set the layout: rules, and the indentation markers outside an algorithm.
        return ""

    def _format_source(self, source: str) -> str:
        """Return unconverted `source` as code. A step of an algorithm cannot contain a block."""
        if self._step_solutions is not None:
            return format_code_span(" ".join(source.split()))
        return format_code_block(_dedent_source(source), "latex" if "\\" in source else "text")

    def _write_paragraph(self, inlines: list[Node]) -> str:
        """Write a paragraph, in which displays and multiline code have lines of their own."""
        lines: list[str] = []
        for is_block, group in groupby(_hoist_blocks(inlines), _is_block):
            nodes = list(group)
            if not is_block:
                text = self._inlines.write_inlines(nodes)
                text = re.sub(r"\A(?:\s|<br>)+|(?:\s|<br>)+\Z", "", text)
                stripped_lines = filter(None, (line.strip(" ") for line in text.split("\n")))
                lines += map(escape_block_marker, stripped_lines)
                continue
            for node in nodes:
                if node["t"] != "Math":
                    lines.append(f"\n{self._write_block(node)}\n")
                    continue
                self._state.track_offset(node)
                formula = self._inlines.write_formula(node["c"][1], is_display=True)
                if marker := PROBLEM_MARKER.match(formula):
                    formula = f"\n{marker[0]}{self._format_source(node['c'][1])}\n"
                lines.append(formula)
        return "\n".join(lines).strip("\n")

    def _write_heading(self, level: int, attributes: list[Any], inlines: list[Node]) -> str:
        label, classes, _ = attributes
        target = self._state.target_stack[0] = Target()
        with self._state.enter_target(target):
            self._state.add_label(label)
            text = self._inlines.write_line(inlines).replace("<br>", " ")

        def format_attributes() -> str:
            parts = [target.name and f"#{target.name}", "-" * ("unnumbered" in classes)]
            return f" {{{' '.join(filter(None, parts))}}}" if any(parts) else ""

        return f"{'#' * min(level, 6)} {text}{self._state.defer_text(format_attributes)}" * bool(
            text
        )

    def _write_division(self, label: str, blocks: list[Node]) -> str:
        """Write `blocks`. In reStructuredText, `label` names the first of them."""
        match blocks:
            case [{"t": "Box", "c": [kind, title, body, ""]}, *rest] if label:
                return self.write_blocks([create_box(kind, title, body, label), *rest])
            case [{"t": "Figure" | "Table", "c": [["", *_] as attributes, *_]}, *_]:
                attributes[0] = label
            case _:
                self._state.add_label(label)
        return self.write_blocks(blocks)

    def _write_box(self, kind: str, title: list[Node], blocks: list[Node], label: str) -> str:
        state = self._state
        if kind == "subfigure":
            return self._write_subfigure(title, blocks)
        if kind == "steps":
            kind = "algorithm"
        if kind in ("figure", "table"):
            state.caption_text, self._subfigure_count = _describe_caption(title), 0
        target = Target()
        with state.enter_target(target):
            state.add_label(label)
            heading = self._inlines.write_line(title)
            body = self._write_steps(blocks) if kind == "algorithm" else self.write_blocks(blocks)
        state.caption_text = ""
        if kind == "proof":
            heading = re.sub(r"(?i)^proof\b[.:]?\s*", "", heading)
        shared = state.shared
        kind_label = state.document.kind_labels.get(kind, kind.capitalize())
        has_numbered_remarks = shared.can_add_kinds or _NUMBERED_REMARK in shared.block_kinds
        if kind == "remark" and target.name and has_numbered_remarks:
            kind = _NUMBERED_REMARK
        if kind not in (*shared.block_kinds, *_CALLOUTS):
            if shared.can_add_kinds:
                shared.new_kind_labels[kind] = kind_label
            else:
                reason = f"{kind} is written as a remark; add the kind to report/labels/page.toml"
                heading = f"{escape_text(kind_label)}: {heading}".removesuffix(": ")
                heading += state.report_unconverted(f"\\begin{{{kind}}}", reason)
                kind = "remark"
        opening = filter(None, (":::", kind, target.name and f"{{#{target.name}}}", heading))
        return f"{' '.join(opening)}\n{body}\n:::"

    def _write_subfigure(self, caption: list[Node], blocks: list[Node]) -> str:
        state = self._state
        letter = f"({ascii_lowercase[self._subfigure_count % 26]})"
        self._subfigure_count += 1
        state.is_in_subfigure = True
        with state.enter_target(Target(text=letter, parent=state.target_stack[-1])):
            text = f"{self.write_blocks(blocks)}\n\n*{letter}* {self._inlines.write_line(caption)}"
        state.is_in_subfigure = False
        return text.strip()

    def _write_steps(self, blocks: list[Node]) -> str:
        """Write the body of an algorithm, with a line for each step."""
        lines = []
        depth = 0
        solutions: list[Node] = []
        self._step_solutions = solutions
        for block in blocks:
            depth = max(0, depth + (block["t"] == "Indent") - (block["t"] == "Dedent"))
            if block["t"] not in ("Para", "Plain"):
                lines.append(indent(self._write_block(block), "  " * depth))
                continue
            steps = groupby(block["c"], lambda node: node["t"] in ("StepEnd", "LineBreak"))
            for is_separator, nodes in steps:
                inlines = [{"t": "Space"} if node["t"] == "SoftBreak" else node for node in nodes]
                if not is_separator:
                    lines.append(indent(self._write_paragraph(inlines), "  " * depth))
        self._step_solutions = None
        self._state.postponed_blocks += solutions
        return "\n".join(filter(None, lines))

    def _write_list(self, markers: list[str], items: list[list[Node]]) -> str:
        custom_labels = [_get_item_label(item) for item in items]
        for labels in _LABELS_BY_LIST_STYLE.values():
            if len(items) > 1 and custom_labels == list(labels[: len(items)]):
                markers = [f"({label})" for label in custom_labels]
                items = [[create_node("Para", item[0]["c"][1:]), *item[1:]] for item in items]
                break
        else:
            markers = ["-"] * len(items) if any(custom_labels) else markers
        texts = []
        for marker, label, item in zip(markers, custom_labels, items, strict=True):
            reference_text = label if marker == "-" else marker.rstrip(".")
            target = Target(text=reference_text) if reference_text else self._state.target_stack[-1]
            with self._state.enter_target(target):
                body = self.write_blocks(item)
            texts.append(f"{marker} {indent(body, ' ' * (len(marker) + 1)).lstrip(' ')}".rstrip())
        return ("\n\n" if any("\n\n" in text for text in texts) else "\n").join(texts)

    def _write_table(
        self,
        attributes: list[Any],
        caption: list[Any],
        columns: list[Any],
        head: list[Any],
        bodies: list[Any],
        foot: list[Any],
    ) -> str:
        if caption[1]:
            table = create_node("Table", [attributes, [None, []], columns, head, bodies, foot])
            return self._write_box("table", flatten_blocks(caption[1]), [table], attributes[0])
        rows = [*head[1], *(row for body in bodies for row in (*body[2], *body[3])), *foot[1]]
        # A pipe table has no spans, so a spanning cell is followed by empty ones.
        grid: list[dict[int, str]] = [{} for _ in rows]
        for row_index, (_, cells) in enumerate(rows):
            column = 0
            for _, _, row_span, column_span, blocks in cells:
                while column in grid[row_index]:
                    column += 1
                for spanned_row in grid[row_index : row_index + row_span]:
                    spanned_row |= dict.fromkeys(range(column, column + column_span), "")
                grid[row_index][column] = self._inlines.write_line(flatten_blocks(blocks))
        indices = range(max([len(columns), *map(len, grid)]))
        lines = [[row.get(index, "") for index in indices] for row in grid if any(row.values())]
        delimiters = [_DELIMITER_CELLS.get(alignment["t"], "---") for alignment, _ in columns]
        delimiters += ["---"] * (len(indices) - len(columns))
        lines = [lines[0], delimiters, *lines[1:]] if lines else []
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _is_block(node: Node) -> bool:
    if node["t"] == "Math":
        return bool(node["c"][0]["t"] == "DisplayMath")
    return is_solution(node) or (node["t"] == "Unconverted" and "\n" in node["c"][0])


def _hoist_blocks(inlines: list[Node]) -> Iterator[Node]:
    """Yield `inlines`, with each emphasis split around the displays and other blocks in it."""
    for node in unwrap_spans(inlines):
        if node["t"] not in ("Emph", "Strong", "Underline"):
            yield node
            continue
        for is_block, group in groupby(_hoist_blocks(node["c"]), _is_block):
            children = list(group)
            yield from children if is_block else [create_node(node["t"], children)]


def _list_markers(start: int, style: str, count: int) -> list[str]:
    labels = _LABELS_BY_LIST_STYLE.get(style, "")[start - 1 : start - 1 + count]
    if len(labels) == count:
        return [f"({label})" for label in labels]
    return [f"{start + index}." for index in range(count)]


def _get_item_label(item: list[Node]) -> str:
    r"""Return the text of \item[…] without its brackets, or "" if `item` has none."""
    match item:
        case [{"t": "Para" | "Plain", "c": [{"t": "Marker", "c": ["item", _, inlines]}, *_]}, *_]:
            return extract_text(inlines).strip("().")
    return ""


def _describe_caption(caption: list[Node]) -> str:
    """Return the first sentence of `caption` as the alternative text of an image."""
    inlines = [node for node in caption if node["t"] != "Note"]
    return re.sub(r"[\\{}$]", "", extract_text(inlines).partition(". ")[0])


def _dedent_source(source: str) -> str:
    """Remove the indentation that the lines after the first have in common."""
    first_line, _, rest = source.strip().expandtabs(4).partition("\n")
    return f"{first_line}\n{dedent(rest)}".rstrip()
