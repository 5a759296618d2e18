"""Collect the text that each claim selected, for results.json."""

from collections.abc import Iterator

from vcreport.document import nodes
from vcreport.document.nodes import Chapter, Node

_INLINE_CONTAINERS = (
    nodes.Paragraph,
    nodes.Heading,
    nodes.Cell,
    nodes.Step,
    nodes.Title,
    nodes.Display,
)


def iter_claim_sentences(chapter: Chapter) -> Iterator[tuple[str, list[list[Node]]]]:
    """Yield each claim's id with the inline nodes that it produced, one list per block."""
    claim_ids = {
        key: choice.id for key, choice in chapter.choices.items() if choice.kind == "claim"
    }
    if not claim_ids:
        return
    segments: dict[str, list[list[Node]]] = {key: [] for key in claim_ids}
    for block in chapter.walk():
        if not isinstance(block, _INLINE_CONTAINERS):
            continue
        inlines = block.children[:1] if isinstance(block, nodes.Display) else block.children
        choice_keys = {key for node in block.walk() for key in node.under}
        for key in choice_keys & claim_ids.keys():
            segments[key].append(_find_choice_output(key, inlines))
    for key, claim_id in claim_ids.items():
        yield claim_id, segments[key]


def _find_choice_output(choice_key: str, inlines: list[Node]) -> list[Node]:
    """Return the outermost nodes in `inlines` that the choice `choice_key` produced."""
    output = []
    for node in inlines:
        if choice_key in node.under:
            output.append(node)
        else:
            output += _find_choice_output(choice_key, node.children)
    return output
