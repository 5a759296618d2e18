"""Extract from a chapter's tree the content that must be the same in every language."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from msgspec import Struct

from vcreport.document import nodes
from vcreport.document.counters import get_counter_name
from vcreport.document.nodes import Chapter, Node
from vcreport.document.patterns import compile_lazily
from vcreport.project.cells import CELLS_DEMO_PREFIX
from vcreport.project.options import LANGUAGES
from vcreport.results.tracing import KeyPath
from vcreport.translations.alignment import PARAGRAPH, Signature, measure_length
from vcreport.translations.formulas import split_formula
from vcreport.translations.numerals import iter_typed_numbers

Category = Literal["block", "formula", "value", "claim", "figure", "number"]

_CONTAINERS = (
    nodes.Box,
    nodes.ItemList,
    nodes.Item,
    nodes.Quote,
    nodes.Steps,
    nodes.Table,
    nodes.Fold,
)
_LANGUAGE_MARKER = compile_lazily(r"(?i)(?<![a-z])(?:zh|cn|en|chinese|english)(?![a-z])|[-_./]")
_PRINTED_NUMBER = compile_lazily(r"(?<![A-Za-z])[-−]?[0-9]+(?:\.[0-9]+)?|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SIGNED_NUMBER = compile_lazily(r"-?[0-9]+(?:\.[0-9]+)?(?:\\%)?")
# In space-separated tokens: a letter or command with an optional font, accent and subscript.
_SYMBOL = compile_lazily(r"(?:\\(?:math\w+|hat|bar|tilde) )?\\?[^\W\d_]+(?: _ [^\s{]+)?")
# Stands for a node in a block's prose, so that the digits around it stay separate.
_OBJECT = "\ufffc"


class Invariant(Struct, frozen=True, array_like=True):
    """One item that a translation must contain too.

    `key` is compared. `description` is shown, and does not depend on computed values. An optional
    item, such as a lone symbol, may be paraphrased but not replaced by another.
    """

    category: Category
    key: str
    description: str
    line: int
    is_optional: bool = False
    # For a numbered block: the name of its counter.
    counter: str = ""


class BlockSummary(Struct, array_like=True):
    """The invariants of a paragraph, heading, display, table row or the title of a box."""

    kind: str
    line: int
    invariants: list[Invariant] = []
    # The typed text outside formulas.
    prose: str = ""
    # The keys of items that it contains indirectly, such as the symbols in its formulas.
    mentions: list[str] = []
    # The names that it defines, references or cites.
    names: list[str] = []

    def create_signature(self) -> Signature:
        keys = [item.key for item in self.invariants if not item.is_optional]
        return Signature(self.kind, frozenset([*keys, *self.names]), measure_length(self.prose))


def summarize_chapter(chapter: Chapter) -> list[BlockSummary]:
    """Return the blocks of `chapter`, whose targets must not have default names yet."""
    return list(_iter_summaries(chapter, chapter))


def _iter_summaries(container: Node, chapter: Chapter) -> Iterator[BlockSummary]:
    children = container.children
    if isinstance(container, nodes.Box):
        # The first paragraph identifies a box that has no name.
        has_paragraph = bool(container.body) and isinstance(container.body[0], nodes.Paragraph)
        head, children = children[: 1 + has_paragraph], children[1 + has_paragraph :]
        yield _BlockSummarizer(container, container.kind, chapter).summarize_nodes(head)
    for child in children:
        if isinstance(child, _CONTAINERS):
            yield from _iter_summaries(child, chapter)
        else:
            kind = getattr(child, "kind", type(child).__name__.lower())
            kind = PARAGRAPH if isinstance(child, nodes.Display) else kind
            yield _BlockSummarizer(child, kind, chapter).summarize_nodes(child.children)


class _BlockSummarizer:
    def __init__(self, block: Node, kind: str, chapter: Chapter) -> None:
        self._choices = chapter.choices
        self._summary = BlockSummary(kind, block.line)
        # The pieces of the prose, each with its line.
        self._texts: list[tuple[str, int]] = []
        self._add_target(block)
        if isinstance(block, nodes.Drawing | nodes.Image | nodes.DataFile):
            self._add_file(block)

    def summarize_nodes(self, content: list[Node]) -> BlockSummary:
        for node in content:
            self._visit_node(node)
        summary = self._summary
        summary.prose = "".join(text for text, _ in self._texts)
        end_offsets = list(accumulate(len(text) for text, _ in self._texts))
        for number, typed, offset in iter_typed_numbers(summary.prose):
            _, line = self._texts[bisect_right(end_offsets, offset)]
            # Zero is often paraphrased: "further from 0" is "larger in absolute value".
            is_optional = number == "0"
            summary.invariants.append(
                Invariant("number", number, f"the number {typed}", line, is_optional)
            )
        summary.mentions = sorted(set(summary.mentions))
        return summary

    def _add_invariant(
        self, category: Category, key: str, description: str, node: Node, is_optional: bool = False
    ) -> None:
        line = node.line or self._summary.line
        self._summary.invariants.append(Invariant(category, key, description, line, is_optional))

    def _visit_node(self, node: Node) -> None:
        self._add_choices(node)
        self._add_target(node)
        text = _OBJECT
        match node:
            case nodes.Value() if node.sources:
                self._add_value(node)
            case nodes.Text():
                text = node.text
            case nodes.SoftBreak() | nodes.LineBreak():
                text = " "
            case nodes.Formula():
                self._add_formula(node)
            case nodes.Drawing() | nodes.Image():
                self._add_file(node)
            case nodes.Reference():
                self._summary.names.append(f"@{node.name}")
            case nodes.Citation():
                self._summary.names += (f"@{work.key}" for work in node.works)
        self._texts.append((text, node.line or self._summary.line))
        if node.children and not isinstance(node, nodes.Formula):
            for child in node.children:
                self._visit_node(child)
            self._texts.append((_OBJECT, node.line))

    def _add_choices(self, node: Node) -> None:
        for choice in map(self._choices.__getitem__, node.under):
            self._summary.mentions += map(_format_key_path, choice.sources)
            key = f"the claim {choice.id}"
            if choice.kind == "claim" and key not in self._summary.mentions:
                self._summary.mentions.append(key)
                self._add_invariant("claim", key, key, node)

    def _add_target(self, node: Node) -> None:
        if not isinstance(node, nodes.Target) or isinstance(node, nodes.Note):
            return
        if node.name:
            self._summary.names.append(f"#{node.name}")
        if counter := get_counter_name(node):
            # A heading's name may be a slug of its title.
            has_name = node.name and not isinstance(node, nodes.Heading)
            key = f"the {node.kind} #{node.name}" if has_name else f"a numbered {node.kind}"
            line = node.line or self._summary.line
            self._summary.invariants.append(Invariant("block", key, key, line, counter=counter))
        if isinstance(node, nodes.Box) and "points" in node.attributes:
            key = f"points={node.attributes['points']}"
            self._add_invariant("number", key, key, node)

    def _add_file(self, node: nodes.Picture | nodes.DataFile) -> None:
        if isinstance(node, nodes.Drawing):
            self._add_invariant("figure", f"figure:{node.source}", f"figure:{node.source}", node)
        else:
            self._add_invariant("figure", _LANGUAGE_MARKER.sub("", node.source), node.source, node)

    def _add_value(self, value: nodes.Value) -> None:
        key_paths = [_generalize_cell_path(path) for path in value.sources if path[0] != "labels"]
        paths = sorted(set(map(_format_key_path, key_paths)))
        self._summary.mentions += paths
        if not paths:
            return
        description = f"the value {_describe_key_path(key_paths[-1])}"
        if numbers := _PRINTED_NUMBER.findall(value.text):
            self._add_invariant("value", " ".join([*paths, *numbers]), description, value)
        else:
            # The expression may only select a word, such as a plural.
            self._add_invariant("value", paths[-1], description, value, is_optional=True)

    def _add_formula(self, formula: nodes.Formula) -> None:
        source = ""
        for part in formula.find_all(nodes.Text):
            self._add_choices(part)
            is_computed = isinstance(part, nodes.Value) and bool(part.sources)
            if isinstance(part, nodes.Value) and is_computed:
                self._add_value(part)
            source += _OBJECT if is_computed else part.text
        description = f"the formula ${' '.join(source.split())}$".replace(_OBJECT, "…")
        # Without values, use the LaTeX with its macros expanded.
        latex = source if _OBJECT in source else formula.math.latex
        self._summary.mentions += (number for number, _, _ in iter_typed_numbers(latex))
        for tokens in split_formula(latex):
            clause = "".join(tokens)
            symbols = _SYMBOL.findall(" ".join(tokens))
            self._summary.mentions += (f"${symbol}" for symbol in (*symbols, *tokens))
            if _SIGNED_NUMBER.fullmatch(clause):
                self._texts.append((_OBJECT + clause, formula.line))
            elif clause != _OBJECT:
                key = f"${' '.join(tokens)}"
                is_symbol = len(tokens) == 1 or symbols == [key[1:]]
                self._add_invariant("formula", key, description, formula, is_symbol)


def _format_key_path(key_path: KeyPath) -> str:
    """Join `key_path` with dots, without the keys that select a language."""
    return ".".join(str(key) for key in key_path if key is not None and key not in LANGUAGES)


def _generalize_cell_path(key_path: KeyPath) -> KeyPath:
    """Replace a path into the results of cells, whose keys change if a comment is translated."""
    is_cell_value = len(key_path) > 1 and str(key_path[1]).startswith(CELLS_DEMO_PREFIX)
    return ("of a cell",) if is_cell_value else key_path


def _describe_key_path(key_path: KeyPath) -> str:
    """Format `key_path` without row keys and indexes, which depend on the settings."""
    return _format_key_path(tuple(key for key in key_path if re.fullmatch(r"\D[^=]*", str(key))))
