"""Define the diff tree: the elements of a record, and the changes that a merge puts among them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from vcreport.output.record_schema import Element

LEAF_KINDS = ("Text", "Value")
FORMULA_KINDS = ("Formula", "Display")
PICTURE_KINDS = ("Image", "Drawing")
# Blocks whose children are blocks.
CONTAINER_KINDS = ("Chapter", "Box", "ItemList", "Item", "Quote", "Steps", "Table", "Row")
# Blocks whose children are inline elements.
TEXT_BLOCK_KINDS = ("Paragraph", "Heading", "Title", "Part", "Cell", "Step", "Entry", "CodeBlock")

# The origins of a derived change, besides the name of a demo. The values are in the JSON view.
ORIGIN_SETTINGS = "settings"
ORIGIN_OTHER_CHANGES = "above"
ORIGIN_VARIANTS = "variants"

_STYLE_DELIMITERS = {"em": "*", "strong": "**", "s": "~~", "sub": "~"}
_MARKDOWN_PREFIXES = {
    "Heading": "# ",
    "Quote": "> ",
    "Cell": "| ",
    "Rule": "--- ",
    "Break": "¶",
    "LineBreak": "⏎",
    "PageBreak": "\\newpage ",
}


class Branch(NamedTuple):
    """One branch of a Jinja statement, or one iteration of a loop.

    `statement_kind` is "claim", "if" or "for". `statement_id` is the id of the claim, or a
    fingerprint of the condition or loop. `key` identifies the branch or the iteration.
    """

    statement_kind: str
    statement_id: str
    key: str


# Nested branches, outermost first.
BranchPath = tuple[Branch, ...]


class Cause(NamedTuple):
    """The cause of a derived change.

    `origin` is the name of a demo or an ORIGIN_* constant. `changes_wording` is True if the cause
    selected different text.
    """

    origin: str
    is_noise: bool = False
    changes_wording: bool = False

    @property
    def group_key(self) -> tuple[str, bool]:
        """The key by which derived changes are grouped."""
        return self.origin, self.is_noise


def select_primary_cause(causes: Iterable[Cause | None]) -> Cause | None:
    """Return the first cause that is not noise, or else the first cause."""
    return min(filter(None, causes), key=lambda cause: cause.is_noise, default=None)


class DiffNode(Struct):
    """A record element with its context. Literal text has the kind "Text".

    `branches` are the branches that printed the element, and `branch_sources` has the sources that
    selected each of them. After a merge, `merged_children` replaces the element's children, and
    `field_changes` lists its changed fields.
    """

    element: Element
    branches: BranchPath = ()
    branch_sources: tuple[tuple[str, ...], ...] = ()
    trailing_space: str = ""
    merged_children: "list[DiffNode | Change] | None" = None
    field_changes: "tuple[Change, ...]" = ()

    @property
    def kind(self) -> str:
        return self.element.kind

    @property
    def text(self) -> str:
        """The text of a Text or Value node."""
        return "".join(child for child in self.element.children if isinstance(child, str))

    def get_field(self, name: str) -> str:
        return self.element.fields.get(name, "")


class Change(Struct):
    """A replacement of `old` by `new`. It is a derived change if it has a `cause`, else an edit."""

    old: list[DiffNode]
    new: list[DiffNode]
    cause: Cause | None = None


MergedItem = DiffNode | Change


def create_text_node(text: str, trailing_space: str = "") -> DiffNode:
    return DiffNode(Element("Text", {}, [text]), trailing_space=trailing_space)


def get_children(node: DiffNode) -> list[DiffNode]:
    """Return the recorded children of `node`, with each When element replaced by its content."""
    if node.kind in LEAF_KINDS:
        return []
    return list(_flatten_branches(node.element.children, node.branches, node.branch_sources))


def _flatten_branches(
    children: Iterable[str | Element],
    branches: BranchPath,
    branch_sources: tuple[tuple[str, ...], ...],
) -> Iterator[DiffNode]:
    for child in children:
        if isinstance(child, str):
            yield DiffNode(Element("Text", {}, [child]), branches, branch_sources)
        elif child.kind == "When":
            branch = Branch(*(child.fields.get(name, "") for name in ("by", "of", "branch")))
            yield from _flatten_branches(
                child.children, (*branches, branch), (*branch_sources, child.sources)
            )
        else:
            yield DiffNode(child, branches, branch_sources)


def walk_nodes(*roots: DiffNode) -> Iterator[DiffNode]:
    """Yield `roots` and their recorded descendants in document order."""
    stack = [*reversed(roots)]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(get_children(node))


def get_merged_children(node: DiffNode) -> list[MergedItem]:
    """Return the merged children of `node`, or its recorded children if it was not merged."""
    return [*get_children(node)] if node.merged_children is None else node.merged_children


def iter_changes(item: MergedItem) -> Iterator[Change]:
    """Yield every change in `item`, including changed fields."""
    if isinstance(item, Change):
        yield item
    else:
        yield from item.field_changes
        for child in item.merged_children or ():
            yield from iter_changes(child)


def iter_edits(item: MergedItem) -> Iterator[Change]:
    """Yield the changes in `item` that have no cause."""
    return (change for change in iter_changes(item) if not change.cause)


def has_edit(item: MergedItem) -> bool:
    return any(iter_edits(item))


def find_heading(chapter: DiffNode) -> DiffNode | None:
    """Return the first heading of `chapter`, which is its title."""
    return next((block for block in get_children(chapter) if block.kind == "Heading"), None)


def get_latex(formula: DiffNode) -> str:
    """Return the LaTeX source of `formula`, with macros expanded."""
    if expanded_latex := formula.get_field("latex"):
        return expanded_latex
    return "".join(child.text for child in get_children(formula)).strip()


def format_box_name(box: DiffNode, box_labels: Mapping[str, str]) -> str:
    """Return the label and number of `box`, as in "Theorem 1.1"."""
    kind = box.get_field("kind")
    return f"{box_labels.get(kind, kind)} {box.get_field('number')}".strip()


def format_nodes(nodes: Iterable[DiffNode]) -> str:
    """Format the recorded content of `nodes` as one line of Markdown-like text."""
    return "".join(_format_node(node) + node.trailing_space for node in nodes)


def _format_node(node: DiffNode) -> str:
    if node.kind in LEAF_KINDS:
        return node.text
    if node.kind in FORMULA_KINDS:
        return f"${get_latex(node)}$" if node.kind == "Formula" else f"$${get_latex(node)}$$ "
    content = format_nodes(get_children(node))
    match node.kind:
        case "Styled":
            delimiter = _STYLE_DELIMITERS.get(node.get_field("style"), "^")
            return f"{delimiter}{content}{delimiter}"
        case "Citation":
            return "".join(child.text for child in walk_nodes(node) if child.kind == "Text")
        case "Code":
            return f"`{content}`"
        case "Link":
            return f"[{content}]({node.get_field('address')})"
        case "Reference" if not node.get_field("automatic"):
            return f"[{content}](#{node.get_field('name')})"
        case "Image" | "Drawing":
            return f"![{content}]({node.get_field('source')})"
        case "Note":
            return f"^[{content}]"
        case "Box":
            return f"::: {node.get_field('kind')} {content.lstrip()}::: "
        case "Item":
            return f"{node.get_field('marker') or '-'} {content}"
        case "Row":
            return f"{content}| "
    suffix = " " if node.kind in TEXT_BLOCK_KINDS else ""
    return _MARKDOWN_PREFIXES.get(node.kind, "") + content + suffix
