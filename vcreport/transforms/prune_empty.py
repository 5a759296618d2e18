"""Remove the bullets and boxes that are empty because a claim produced no text."""

from vcreport.document.nodes import Box, Chapter, Item, ItemList, Node
from vcreport.document.visitor import transform_tree


def prune_empty_nodes(chapter: Chapter) -> None:
    """Remove empty bullets, the lists that this empties, and empty unnamed observations."""
    transform_tree(chapter, _prune_node)


def _prune_node(node: Node) -> list[Node]:
    """Return the replacement for `node`: itself without empty bullets, or nothing."""
    match node:
        case ItemList(start=None):
            items = (item for item in node.children if isinstance(item, Item))
            node.children = [item for item in items if item.children or item.marker]
            return [node] if node.children else []
        case Box(kind="observation", name=""):
            return [node] if node.title or node.body else []
    return [node]
