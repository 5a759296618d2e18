"""Align the Chinese and English versions of a chapter into the rows of the paired edition."""

from msgspec.structs import asdict

from vcreport.document import nodes
from vcreport.document.nodes import Node

# The Chinese blocks and the English blocks of one row.
BlockPair = tuple[list[Node], list[Node]]

_ROW_KINDS = {nodes.Display: "math_block", nodes.CodeBlock: "fence", nodes.ItemList: "list"}


def get_row_kind(block: Node) -> str:
    """Return the suffix of the CSS class of `block`'s row, as in pair-h2 and pair-theorem."""
    if isinstance(block, nodes.Heading):
        return f"h{block.level}"
    if isinstance(block, nodes.Box):
        return block.kind
    return _ROW_KINDS.get(type(block), type(block).__name__.lower())


def pair_blocks(zh_blocks: list[Node], en_blocks: list[Node]) -> list[BlockPair]:
    """Pair block by block where two sections have the same structure, else section by section.

    A row with no English side, such as a formula, is identical in both languages.
    """
    zh_sections, en_sections = _split_sections(zh_blocks), _split_sections(en_blocks)
    if len(zh_sections) != len(en_sections):
        zh_sections = [zh_blocks[:1], zh_blocks[1:]]
        en_sections = [en_blocks[:1], en_blocks[1:]]
    pairs: list[BlockPair] = []
    for zh_section, en_section in zip(zh_sections, en_sections, strict=True):
        if list(map(get_row_kind, zh_section)) == list(map(get_row_kind, en_section)):
            for zh_block, en_block in zip(zh_section, en_section, strict=True):
                en_side = [] if _are_equivalent(zh_block, en_block) else [en_block]
                pairs.append(([zh_block], en_side))
        elif zh_section and en_section and _is_section_start(zh_section[0]):
            pairs += [(zh_section[:1], en_section[:1]), (zh_section[1:], en_section[1:])]
        else:
            pairs.append((zh_section, en_section))
    return pairs


def _is_section_start(block: Node) -> bool:
    return isinstance(block, nodes.Heading) and block.level <= 2


def _split_sections(blocks: list[Node]) -> list[list[Node]]:
    sections: list[list[Node]] = []
    for block in blocks:
        if _is_section_start(block):
            sections.append([])
        sections[-1].append(block)
    return sections


def _are_equivalent(left: Node, right: Node) -> bool:
    """Return whether two nodes render identically.

    Boxes and figures never do, since a box's head and a figure's labels are localized.
    """
    if type(left) is not type(right) or isinstance(left, nodes.Box | nodes.Drawing):
        return False
    if isinstance(left, nodes.Formula) and isinstance(right, nodes.Formula):
        return left.math.latex.split() == right.math.latex.split()
    return (
        _get_subclass_fields(left) == _get_subclass_fields(right)
        and len(left.children) == len(right.children)
        and all(map(_are_equivalent, left.children, right.children))
    )


def _get_subclass_fields(node: Node) -> dict[str, object]:
    """Return the fields of `node` that the base class `Node` does not define."""
    return {
        name: value for name, value in asdict(node).items() if name not in Node.__struct_fields__
    }
