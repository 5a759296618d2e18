"""Extract the edits of a merged block as short inline excerpts for the HTML summary."""

from collections.abc import Iterator

from msgspec.structs import replace

from vcreport.diff.text import split_words
from vcreport.diff.tree import (
    CONTAINER_KINDS,
    PICTURE_KINDS,
    TEXT_BLOCK_KINDS,
    Change,
    DiffNode,
    MergedItem,
    create_text_node,
    format_nodes,
    get_children,
    get_merged_children,
    has_edit,
)
from vcreport.output.record_schema import Element

_CONTEXT_WORD_COUNT = 7
_MAX_CHANGED_WORDS = 30
# The kinds of node that an excerpt replaces with their content.
_FLATTENED_KINDS = (*CONTAINER_KINDS, *TEXT_BLOCK_KINDS, *PICTURE_KINDS)


def iter_excerpts(block: MergedItem) -> Iterator[list[MergedItem]]:
    """Yield one line of inline items for each group of nearby edits in `block`."""
    if not has_edit(block):
        return
    if isinstance(block, Change):
        yield [_truncate_change(block)]
        return
    for change in filter(has_edit, block.field_changes):
        yield [change]
    if block.kind in CONTAINER_KINDS or block.kind == "Display":
        for child in block.merged_children or ():
            yield from iter_excerpts(child)
    else:
        yield from _iter_context_windows(_tokenize_children(block))


def _iter_context_windows(tokens: list[MergedItem]) -> Iterator[list[MergedItem]]:
    """Yield each edit in `tokens` with its context. Overlapping windows are combined."""
    edit_indexes = [index for index, token in enumerate(tokens) if has_edit(token)]
    while edit_indexes:
        first_edit = last_edit = edit_indexes.pop(0)
        while edit_indexes and edit_indexes[0] - last_edit <= 2 * _CONTEXT_WORD_COUNT:
            last_edit = edit_indexes.pop(0)
        start = max(0, first_edit - _CONTEXT_WORD_COUNT)
        end = last_edit + _CONTEXT_WORD_COUNT + 1
        yield [
            create_text_node("…" if start else ""),
            *tokens[start:end],
            create_text_node("…" if end < len(tokens) else ""),
        ]


def _tokenize_children(node: DiffNode) -> list[MergedItem]:
    """Split the merged children of `node` into words.

    A derived change is replaced by its new content, and a picture by its description.
    """
    tokens: list[MergedItem] = []
    for child in get_merged_children(node):
        if isinstance(child, Change):
            tokens += child.new if child.cause else [_truncate_change(child)]
        elif child.kind in PICTURE_KINDS:
            tokens += [*child.field_changes, *_tokenize_children(child)]
        else:
            tokens += _split_text_node(child)
    return tokens


def _split_text_node(node: DiffNode) -> list[DiffNode]:
    """Split a Text node into one node per word. Leave any other node whole."""
    words = split_words(node.text) if node.kind == "Text" else []
    if len(words) < 2:
        return [node]
    leading_space = [create_text_node("", " ")] if node.text.startswith(" ") else []
    return [*leading_space, *(create_text_node(word, space) for word, space in words)]


def _truncate_change(change: Change) -> Change:
    return Change(_truncate_nodes(change.old), _truncate_nodes(change.new))


def _truncate_nodes(nodes: list[DiffNode]) -> list[DiffNode]:
    """Flatten `nodes` to inline tokens, and keep the first _MAX_CHANGED_WORDS of them."""
    tokens: list[DiffNode] = []
    for node in nodes:
        tokens += _flatten_to_inlines(node)
    if len(tokens) <= _MAX_CHANGED_WORDS:
        return tokens
    return [*tokens[:_MAX_CHANGED_WORDS], create_text_node("…")]


def _flatten_to_inlines(node: DiffNode) -> Iterator[DiffNode]:
    if node.kind == "Display":
        formula = Element("Formula", node.element.fields, node.element.children)
        yield replace(node, element=formula, trailing_space=" ")
    elif node.kind in _FLATTENED_KINDS and node.element.children:
        for child in get_children(node):
            yield from _flatten_to_inlines(child)
        yield create_text_node("", " ")
    elif node.kind in (*_FLATTENED_KINDS, "Rule", "PageBreak"):
        yield create_text_node(format_nodes([node]).strip())
    else:
        yield from _split_text_node(node)
