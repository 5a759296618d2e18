"""Replace each cell's placeholder in a chapter's tree by the cell's code and outputs."""

import re
from collections.abc import Mapping
from typing import Any

from markdown_it.token import Token

from vcreport.document import nodes
from vcreport.document.names import list_block_kinds, make_anchor
from vcreport.document.nodes import Box, Chapter, CodeBlock, Node, Paragraph, Text, Value
from vcreport.document.visitor import extract_plain_text, transform_tree
from vcreport.errors import InputError
from vcreport.parser.rules.registry import get_markdown_parser
from vcreport.parser.rules.state import ParserEnv
from vcreport.parser.tree_builder.blocks import BlockBuilder
from vcreport.parser.tree_builder.state import TreeBuilderState
from vcreport.parser.tree_builder.tokens import tokenize_chapter
from vcreport.project.cells import (
    PLACEHOLDER_LANGUAGE,
    CellOutput,
    ChapterCells,
    CodeCell,
    get_output_key,
    list_picture_names,
)
from vcreport.results.model import Json
from vcreport.results.tracing import KeyPath
from vcreport.templating.recorder import ExpressionOutput
from vcreport.templating.render import Origin, RenderedTemplate

_NUMBER = re.compile(r"[-+−]?[\d.,]+(?:e[-+]?\d+)?%?|-?inf|NaN|nan|None|…|")


def bind_cell_variables(text: str, cells: ChapterCells) -> str:
    """Return the template `text` with the variable `cells` defined."""
    if not cells.demo:
        return text
    for key in cells.markdown_keys:
        text = text.replace(f'cells["{key}"]', f'cells["{key}"] | safe')
    return f"{{% set cells = demos[{cells.demo!r}] %}}{text}"


def explain_omitted_variable(error: InputError, cells: ChapterCells) -> InputError:
    """Return `error`, or a better one if it is about a variable that could not be stored."""
    for name, reason in cells.omitted_variables.items():
        if error.message.startswith(f"{name!r} is undefined"):
            return InputError(f"cells.{reason}", error.file, error.line)
    return error


class CellBuilder:
    def __init__(
        self,
        chapter: Chapter,
        cells: ChapterCells,
        state: TreeBuilderState,
        labels: Mapping[str, Any],
        variables: dict[str, Json],
    ) -> None:
        self._chapter = chapter
        self._cells = cells
        self._state = state
        self._diagnostics = state.diagnostics
        self._labels = labels
        self._variables = variables

    def insert_cells(self) -> None:
        self._diagnostics.add_all(self._cells.diagnostics)
        transform_tree(self._chapter, self._replace_placeholder)
        self._move_title_first()

    def _replace_placeholder(self, node: Node) -> list[Node]:
        if not (isinstance(node, CodeBlock) and node.language.startswith(PLACEHOLDER_LANGUAGE)):
            return [node]
        index = node.language.removeprefix(PLACEHOLDER_LANGUAGE)
        if not index.isdecimal() or int(index) >= len(self._cells.cells):
            return [node]
        cell = self._cells.cells[int(index)]
        blocks = self._build_cell(int(index), cell) if cell.options.include else []
        if self._cells.is_for_notebook and not cell.options.solution:
            blocks = [nodes.Fold(node.language, children=blocks)]
        for descendant in Node(children=blocks).walk():
            descendant.line = max(descendant.line, cell.line)
            descendant.under = [*node.under, *descendant.under]
        return blocks

    def _build_cell(self, index: int, cell: CodeCell) -> list[Node]:
        options = cell.options
        code: list[Node] = []
        if options.echo and cell.code:
            lines = enumerate(cell.code.split("\n"), cell.code_line)
            parts: list[Node] = [Text(f"{text}\n", line=line) for line, text in lines]
            code = [CodeBlock(cell.language, children=parts)]
            if options.code_fold:
                summary = options.code_summary or self._labels["code"]
                code = [nodes.Fold(summary, options.code_fold == "show", children=code)]
        outputs = self._build_outputs(index, cell) if options.output else []
        if outputs and "hide-output" in options.tags:
            outputs = [nodes.Fold(self._labels["output"], children=outputs)]
        if cell.has_solution_code and not options.solution:
            # Students get the rest of the code, but the output is that of the solution.
            outputs = _wrap_in_solution(outputs)
        blocks = code + outputs
        if blocks and "hide-cell" in options.tags:
            blocks = [nodes.Fold(self._labels["code"], children=blocks)]
        return _wrap_in_solution(blocks) if options.solution else blocks

    def _build_outputs(self, index: int, cell: CodeCell) -> list[Node]:
        chapter = self._chapter
        names = list_picture_names(make_anchor(chapter.name), chapter.file, index, cell)
        blocks: list[Node] = []
        pictures: list[Paragraph] = []
        for output_index, (output, name) in enumerate(zip(cell.outputs, names, strict=True)):
            key = get_output_key(cell.key, output_index)
            path = ("demos", self._cells.demo, key) if cell.key else ()
            if output.is_truncated:
                hint = "print less, or add the option output: false"
                self._add_warning(cell, "this cell's output is too long, and is cut off", hint)
            if name:
                picture = nodes.Drawing(name) if output.kind == "figure" else nodes.Image(name)
                pictures.append(Paragraph(children=[picture]))
                blocks.append(pictures[-1])
            elif output.kind == "unsupported":
                message = f"this cell's output ({output.text}) needs a script or the network"
                self._add_warning(cell, message, "it is left out; show an image or a table instead")
            elif output.kind != "stderr" or cell.options.warning:
                blocks += self._build_output(cell, output, path)
        self._set_alt_texts(cell, pictures)
        tables = [block for block in blocks if isinstance(block, nodes.Table)]
        has_table_label = cell.options.label.startswith("tbl-")
        if has_table_label and not tables:
            # Such a table may be printed text, or drawn.
            tables, pictures = blocks, []  # type: ignore[assignment]
        blocks = self._add_captions(cell, "figure", blocks, [*pictures], not has_table_label)
        is_named = has_table_label or not pictures
        return self._add_captions(cell, "table", blocks, [*tables], is_named)

    def _build_output(self, cell: CodeCell, output: CellOutput, path: KeyPath) -> list[Node]:
        if output.kind == "table":
            return [_build_table(output.rows, path)]
        is_raw_markdown = output.kind == "stdout" and cell.options.output == "asis"
        if output.kind == "markdown" or is_raw_markdown:
            value = ExpressionOutput(cell.key, [path], True, []) if path else None
            origins = [Origin(cell.line, [], value)]
            rendered = RenderedTemplate(
                self._chapter.file, {}, [], f"{output.text}\n", [0], origins
            )
            parser_env = ParserEnv(rendered, list_block_kinds(self._labels))
            try:
                tokens = get_markdown_parser().parse(rendered.text, {"parser_env": parser_env})
                return self._build_fragment(cell, rendered, tokens, parser_env.errors)
            except InputError as error:
                self._add_warning(cell, "this cell's output is printed as text", error.message)
        return [CodeBlock("output", children=[_create_text(output.text, path), Text("\n")])]

    def _set_alt_texts(self, cell: CodeCell, pictures: list[Paragraph]) -> None:
        options = cell.options
        alt_texts = options.fig_alt if isinstance(options.fig_alt, list) else [options.fig_alt]
        for index, paragraph in enumerate(pictures):
            inlines: list[Node] = [Text(" ".join(_select_item(alt_texts, index).split()))]
            if not extract_plain_text(inlines):
                caption = self._parse_caption(cell, _select_item([*options.fig_cap], index))
                inlines = caption or [Text(self._labels["plot"])]
            paragraph.children[0].children = inlines

    def _add_captions(
        self, cell: CodeCell, kind: str, blocks: list[Node], targets: list[Node], is_named: bool
    ) -> list[Node]:
        """Put `targets` in one box of `kind`, or each in its own if each has a caption."""
        options = cell.options
        captions = [*(options.fig_cap if kind == "figure" else options.tbl_cap)]
        label = options.label if is_named else ""
        if not targets or not (any(captions) or label.startswith(("fig-", "tbl-"))):
            return blocks
        has_caption_per_output = len(captions) > 1
        subcaptions = options.fig_subcap if isinstance(options.fig_subcap, list) else []
        boxes: dict[Node, Box] = {}
        for index, target in enumerate(targets):
            if index == 0 or (has_caption_per_output and index < len(captions)):
                name = f"{label}-{index + 1}" if label and has_caption_per_output else label
                caption = self._parse_caption(cell, _select_item(captions, index))
                box = Box(kind=kind, name=name, children=[nodes.Title(children=caption)])
                boxes[target] = box
            box.children.append(target)
            if kind == "figure" and index < len(subcaptions):
                marker = Text(f"({chr(ord('a') + index % 26)}) ")
                inlines = [marker, *self._parse_caption(cell, subcaptions[index])]
                box.children.append(Paragraph(centred=True, children=inlines))
        return [
            boxes.get(block, block) for block in blocks if block in boxes or block not in targets
        ]

    def _parse_caption(self, cell: CodeCell, caption: str) -> list[Node]:
        if not caption:
            return []
        # As a heading, the caption cannot be taken for a list or another block.
        text = bind_cell_variables(f"# {caption}", self._cells)
        file = self._chapter.file
        try:
            rendered, tokens, errors = tokenize_chapter(text, file, self._variables, ())
            self._state.rendered.reads += rendered.reads
            self._chapter.choices |= rendered.choices
            blocks = self._build_fragment(cell, rendered, tokens, errors)
        except InputError as error:
            self._state.errors.append(InputError(error.message, file, cell.line))
            return []
        return blocks[0].children

    def _build_fragment(
        self,
        cell: CodeCell,
        rendered: RenderedTemplate,
        tokens: list[Token],
        errors: list[InputError],
    ) -> list[Node]:
        """Return the blocks of a caption or an output, or raise its first error."""
        state = TreeBuilderState(rendered, self._state.converter)
        blocks = BlockBuilder(state, self._labels).build_blocks(tokens)
        for error in (*errors, *state.errors):
            raise error
        self._diagnostics.add_all(item._replace(line=cell.line) for item in state.diagnostics)
        return blocks

    def _move_title_first(self) -> None:
        """Move the title above a notebook's setup cells, or else name it after the file."""
        blocks = self._chapter.children
        first_block = next((block for block in blocks if block.children), None)
        headings = [block for block in blocks if isinstance(block, nodes.Heading)]
        if headings and (headings[0] is first_block or headings[0].level == 1):
            blocks.remove(headings[0])
            blocks.insert(0, headings[0])
        elif self._chapter.file.endswith(".ipynb"):
            title = Text(self._chapter.name, line=1)
            blocks.insert(0, nodes.Heading(1, kind="", line=1, children=[title]))

    def _add_warning(self, cell: CodeCell, message: str, hint: str) -> None:
        self._diagnostics.add_warning(message, self._chapter.file, cell.line, hint=hint)


def _select_item(items: list[str], index: int) -> str:
    """Return the item at `index`, or else the last one."""
    return items[min(index, len(items) - 1)] if items else ""


def _wrap_in_solution(blocks: list[Node]) -> list[Node]:
    return [Box(kind="solution", children=[nodes.Title(), *blocks])] if blocks else []


def _create_text(text: str, path: KeyPath) -> Text:
    """Return `text` as a value that was read at `path`. A stored output has no path."""
    return Value(text, str(path[2]), [path]) if path else Text(text)


def _build_table(rows: list[list[str]], path: KeyPath) -> nodes.Table:
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    alignments = [
        "right" if all(map(_NUMBER.fullmatch, column[1:])) else "left"
        for column in zip(*rows, strict=True)
    ]
    table = nodes.Table()
    for row_index, row in enumerate(rows):
        table.children.append(nodes.Row())
        for column_index, text in enumerate(row):
            cell_path = (*path, row_index, column_index) if path else ()
            content: list[Node] = [_create_text(text, cell_path)] if text else []
            table.children[-1].children.append(
                nodes.Cell(alignments[column_index], children=content)
            )
    return table
