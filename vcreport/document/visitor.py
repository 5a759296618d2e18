"""Traverse a tree: write each node as text, replace nodes, or extract the plain text."""

from collections.abc import Callable, Iterable

from vcreport.document.nodes import Formula, LineBreak, Node, Note, SoftBreak, Text
from vcreport.errors import BuildError, InputError


class NodeWriter:
    """A visitor that renders nodes as text.

    A subclass defines `write_Paragraph`, and so on, for every node type that it can encounter.
    """

    def __init__(self, file: str) -> None:
        self.file = file

    def write(self, node: Node) -> str:
        """Dispatch on the type of `node`. Add its location to an `InputError` without a file."""
        method = getattr(self, f"write_{type(node).__name__}", None)
        if method is None:
            message = f"{type(self).__name__} cannot write a {type(node).__name__}; this is a bug"
            raise BuildError(message, self.file, node.line)
        try:
            return str(method(node))
        except InputError as error:
            if error.file:
                raise
            raise InputError(error.message, self.file, node.line) from None

    def write_all(self, nodes: Iterable[Node]) -> str:
        return "".join(map(self.write, nodes))


def transform_tree(node: Node, replace_node: Callable[[Node], list[Node]]) -> None:
    """Replace each descendant of `node` with `replace_node(descendant)`, innermost first."""
    for child in node.children:
        transform_tree(child, replace_node)
    new_children: list[Node] = []
    for child in node.children:
        new_children += replace_node(child)
    node.children = new_children


def extract_plain_text(nodes: Iterable[Node]) -> str:
    """Return the text of `nodes` without markup, for a bookmark, running head or screen reader."""
    return "".join(map(_extract_node_text, nodes))


def _extract_node_text(node: Node) -> str:
    match node:
        case Text():
            return node.text
        case Formula():
            return node.math.text
        case SoftBreak(space=False) | Note():
            return ""
        case SoftBreak() | LineBreak():
            return " "
    return extract_plain_text(node.children)
