"""Find the solutions in a tree."""

from collections.abc import Iterator

from vcreport.document.nodes import Box, Node


def is_solution(node: Node) -> bool:
    return isinstance(node, Box) and node.kind == "solution"


def iter_solution_nodes(node: Node) -> Iterator[Node]:
    """Yield every solution box below `node`, and all of its descendants."""
    for child in node.children:
        yield from child.walk() if is_solution(child) else iter_solution_nodes(child)
