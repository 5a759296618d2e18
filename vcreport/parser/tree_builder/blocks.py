"""Build a chapter's block nodes from its tokens."""

import re
from collections.abc import Callable, Mapping
from itertools import chain, groupby, pairwise
from typing import Any

from markdown_it.token import Token

from vcreport.document import nodes
from vcreport.document.nodes import Node, Text
from vcreport.parser.rules.attributes import Attributes
from vcreport.parser.rules.boxes import STORED_ATTRIBUTE_KEYS
from vcreport.parser.tree_builder.formulas import build_formula_nodes, escape_latex
from vcreport.parser.tree_builder.inlines import BLOCK_NODE_TYPES, InlineBuilder, trim_whitespace
from vcreport.parser.tree_builder.state import TreeBuilderState
from vcreport.templating.sentinels import unmask_text

_NAMED_TYPES = (nodes.Box, nodes.Heading)
_DIAGRAM_LANGUAGES = ("mermaid", "flow", "sequence", "tikz")
_CHECKBOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_ATTRIBUTE_FORMATS = {
    "points": (r"\d{1,4}(\.\d\d?)?", "a number, such as 5"),
    "space": (r"(1?\d(\.\d+)?|20)cm|1?\d?\dmm|[0-7](\.\d+)?in", "a height up to 20cm, such as 4cm"),
    "slides": ("true|false", "true or false"),
}


class NoteDefinition(nodes.Note):
    """A footnote's text, until `transforms.footnotes` moves it to its references."""


class BlockBuilder:
    """Converts a flat list of block tokens to a tree, with a stack of the open nodes."""

    def __init__(self, state: TreeBuilderState, labels: Mapping[str, Any]) -> None:
        self._state = state
        self._labels = labels
        self._open_nodes: list[Node] = [Node()]
        # The offset of the first visible character of each line.
        self._line_offsets: list[int] = []
        line_start = 0
        for line in state.rendered.text.split("\n"):
            self._line_offsets.append(line_start + len(line) - len(line.lstrip()))
            line_start += len(line) + 1

    def build_blocks(self, tokens: list[Token]) -> list[Node]:
        """Return the top-level nodes for `tokens`."""
        self._state.has_formulas |= any(map(_contains_formula, tokens))
        for token in tokens:
            if token.nesting < 0:
                closed = self._open_nodes.pop()
                self._open_nodes[-1].children += self._finalize_node(closed)
            elif token.type == "inline":
                self._append_inlines(token)
            elif token.type == "math_fence":
                self._append_math_fence(token)
            elif token.type != "skipped":
                offset = self._get_token_offset(token)
                if "warning" in token.meta:
                    self._state.add_warning(offset, token.meta["warning"], token.meta["hint"])
                node = self._state.set_origin(offset, self._build_node(token, offset))
                if token.nesting:
                    self._open_nodes.append(node)
                else:
                    self._open_nodes[-1].children.append(node)
        return self._open_nodes[0].children

    def _append_math_fence(self, token: Token) -> None:
        ranges = token.meta["ranges"]
        parts = self._build_code_text(ranges, escape_latex)
        offset = ranges[0][0] if ranges else token.meta["offset"]
        name = token.meta.get("name", "")
        paragraph = nodes.Paragraph(
            children=build_formula_nodes(self._state, offset, parts, True, name)
        )
        parent = self._open_nodes[-1]
        parent.children += _split_paragraph(paragraph, parent)

    def _get_token_offset(self, token: Token) -> int:
        """Return the offset of `token`. One from a built-in markdown-it rule has only a line."""
        if "offset" in token.meta:
            return int(token.meta["offset"])
        return self._line_offsets[token.map[0] if token.map else 0]

    def _build_node(self, token: Token, offset: int) -> Node:
        """Return the node for `token`. A plain `Node` is later replaced by its children."""
        meta = token.meta
        match token.type.removesuffix("_open"):
            case "paragraph":
                return nodes.Paragraph(tight=token.hidden)
            case "heading":
                attributes = meta["attributes"]
                is_optional = "optional" in attributes.classes
                is_unnumbered = "unnumbered" in attributes.classes
                return nodes.Heading(
                    meta["level"], is_optional, is_unnumbered, kind="", name=attributes.name
                )
            case "box" | "blockquote" if "kind" in meta:
                return self._build_box(meta["kind"], meta["attributes"], meta["callout"], offset)
            case "blockquote":
                return nodes.Quote()
            case "bullet_list" | "lettered":
                return nodes.ItemList()
            case "ordered_list":
                return nodes.ItemList(int(token.attrs.get("start", 1)))
            case "list_item" if token.info:
                return nodes.Item(token.info + token.markup)
            case "list_item" | "lettered_item":
                return nodes.Item(meta.get("marker", ""))
            case "fence" | "indented_code":
                if meta["language"] in _DIAGRAM_LANGUAGES:
                    self._state.add_warning(
                        offset, "this diagram is printed as code", hint="use an image"
                    )
                parts = [*self._build_code_text(meta["ranges"])]
                comments = (part for part in parts if "<!--" in part.text)
                comment = next(comments, None) if meta.get("has_comment") else None
                line = comment.line if comment else 0
                return nodes.CodeBlock(meta["language"], line, children=[*parts])
            case "listing":
                listing: nodes.Listing = meta["node"]
                return listing
            case "steps":
                return nodes.Steps()
            case "step":
                return nodes.Step(int(meta["is_numbered"]), meta["depth"])
            case "table":
                return nodes.Table()
            case "row":
                return nodes.Row()
            case "cell":
                return nodes.Cell(meta["align"])
            case "note_definition":
                return NoteDefinition(unmask_text(meta["label"]), kind="note")
            case "wrapper":
                return Node()
            case "hr":
                return nodes.Rule()
        # The only remaining token type is front_matter.
        if ignored_keys := ", ".join(meta["ignored_keys"]):
            message = f"only the title is read from front matter, not {ignored_keys}"
            self._state.add_warning(offset, message, hint="see report.toml")
        return Node()

    def _build_box(self, kind: str, attributes: Attributes, callout: str, offset: int) -> nodes.Box:
        values = {
            key: attributes.values[key] for key in STORED_ATTRIBUTE_KEYS if key in attributes.values
        }
        for key, (regex, expected) in _ATTRIBUTE_FORMATS.items():
            if key in values and not re.fullmatch(regex, values[key]):
                message = f"invalid {key}={values[key]}; write {expected}"
                self._state.add_error(offset, message)
        if "from" in values and kind != "exercise":
            self._state.add_error(offset, "only an exercise can have from=")
        if "grade" in values and values["grade"] not in self._labels["grades"]:
            message = f"unknown grade={values['grade']}; known: {', '.join(self._labels['grades'])}"
            self._state.add_error(offset, message)
        if kind == "remark" and callout:
            values["callout"] = callout
        return nodes.Box(values, kind=kind, name=attributes.name)

    def _build_code_text(
        self, ranges: list[tuple[int, int]], escape: Callable[[str], str] = str
    ) -> list[Text]:
        text = self._state.rendered.text
        parts = []
        for start, end in ranges:
            parts += self._state.build_text_nodes(text[start:end], start, escape)
        return parts

    def _append_inlines(self, token: Token) -> None:
        parent = self._open_nodes[-1]
        is_in_footnote = any(isinstance(node, NoteDefinition) for node in self._open_nodes)
        can_contain_blocks = isinstance(parent, nodes.Paragraph) and not is_in_footnote
        builder = InlineBuilder(
            self._state, token.content, token.meta["offset"], can_contain_blocks
        )
        inlines = builder.build_inlines(token.children or [])
        for name in builder.anchor_names:
            self._name_enclosing_target(name)
        if isinstance(parent, nodes.Box):
            inlines = [nodes.Title(line=parent.line, under=parent.under, children=inlines)]
        elif isinstance(parent, nodes.Paragraph):
            parent.centred = builder.is_centred
            if isinstance(self._open_nodes[-2], nodes.Item) and not self._open_nodes[-2].children:
                _replace_checkbox(inlines)
        parent.children += inlines

    def _name_enclosing_target(self, name: str) -> None:
        """Give the `name` of an inline label to the enclosing block or heading, or the section."""
        blocks = reversed(self._open_nodes[0].children)
        targets = chain(
            (node for node in reversed(self._open_nodes) if isinstance(node, _NAMED_TYPES)),
            (node for node in blocks if isinstance(node, nodes.Heading)),
        )
        target = next(targets, None)
        if target is None:
            return
        if isinstance(target, nodes.Box) and not target.name:
            target.name = name
        elif name != target.name:
            target.aliases.append(name)

    def _finalize_node(self, node: Node) -> list[Node]:
        """Return the nodes that replace `node` in its parent, once its children are complete."""
        match node:
            case nodes.Paragraph():
                return _split_paragraph(node, self._open_nodes[-1])
            case nodes.Box(kind="algorithm", children=[title, nodes.CodeBlock() as code]):
                node.children = [title, *self._finalize_node(_convert_code_to_steps(code))]
            case nodes.Box(kind="figure" | "table", children=[title, _, *_, last_child]):
                # In Quarto and MyST, the caption is the last paragraph.
                is_caption = isinstance(last_child, nodes.Paragraph) and not any(
                    last_child.find_all(nodes.Picture)
                )
                if is_caption and not title.children:
                    title.children = node.children.pop().children
            case nodes.ItemList(start=int()):
                _keep_irregular_numbers(node)
            case nodes.Steps():
                numbered_steps = (step for step in node.find_all(nodes.Step) if step.number)
                for number, step in enumerate(numbered_steps, 1):
                    step.number = number
        return node.children if type(node) is Node else [node]


def _contains_formula(token: Token) -> bool:
    return token.type == "math_fence" or any(
        child.type == "formula" for child in token.children or []
    )


def _keep_irregular_numbers(item_list: nodes.ItemList) -> None:
    """Clear the items' typed numbers if they count up or are all equal, as in 1. 1. 1."""
    items = [item for item in item_list.children if isinstance(item, nodes.Item)]
    numbers = [int(item.marker[:-1]) for item in items]
    is_regular = {second - first for first, second in pairwise(numbers)} in (set(), {0}, {1})
    for item in items:
        if is_regular:
            item.marker = ""
            continue
        # As in a lettered list, a marker is part of its item's paragraph.
        item_list.start = None
        for paragraph in item.children:
            if isinstance(paragraph, nodes.Paragraph):
                paragraph.tight = False


def _split_paragraph(paragraph: nodes.Paragraph, parent: Node) -> list[Node]:
    """Split `paragraph` at each display, figure, table or page break that it contains."""
    blocks: list[Node] = []
    for is_block, group in groupby(
        paragraph.children, lambda node: isinstance(node, BLOCK_NODE_TYPES)
    ):
        children = list(group)
        if is_block:
            for block in children:
                blocks += _unwrap_nested_table(block, parent)
        elif trim_whitespace(children):
            part = nodes.Paragraph(paragraph.tight, bool(blocks), paragraph.centred)
            part.line, part.under = children[0].line, children[0].under
            part.children = children
            blocks.append(part)
    return blocks


def _replace_checkbox(inlines: list[Node]) -> None:
    """Replace a leading task-list marker such as `[x]` with its symbol."""
    first = inlines[0] if inlines else None
    if type(first) is Text and first.text[:4] in _CHECKBOXES:
        first.text = _CHECKBOXES[first.text[:4]] + first.text[4:]


def _unwrap_nested_table(block: Node, parent: Node) -> list[Node]:
    """Remove the box around an unnamed CSV table that is already inside a table box."""
    match block, parent:
        case nodes.Box(kind="table", name="") as box, nodes.Box(kind="table"):
            return box.body
    return [block]


def _convert_code_to_steps(code: nodes.CodeBlock) -> nodes.Steps:
    steps = nodes.Steps(line=code.line, under=code.under)
    line_parts: list[Node] = []
    for part in code.find_all(Text):
        line_parts.append(part)
        if part.text.endswith("\n"):
            part.text = part.text.removesuffix("\n")
            step = nodes.Step(1, line=part.line, under=part.under)
            step.children = [nodes.Code(line=part.line, under=part.under, children=line_parts)]
            steps.children.append(step)
            line_parts = []
    return steps
