"""Define the nodes that a chapter is parsed into. Every transform and writer operates on them.

Nodes compare by identity. The cache stores a tree as JSON, so loading one never executes code.
Class and field names are part of the record format, so renaming one changes the output.
"""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from vcreport.document.math import Math
from vcreport.results.tracing import KeyPath

NodeT = TypeVar("NodeT", bound="Node")


class Node(Struct, kw_only=True, eq=False, tag=True, omit_defaults=True):
    """The base class of all nodes.

    `line` is the line in the chapter's file. `under` lists the keys, in `Chapter.choices`, of the
    Jinja branches that produced the node.
    """

    line: int = 0
    under: list[str] = []
    children: list["AnyNode"] = []

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all of its descendants in document order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)

    def find_all(self, node_type: type[NodeT]) -> Iterator[NodeT]:
        """Yield every instance of `node_type` in this subtree, in document order."""
        return (node for node in self.walk() if isinstance(node, node_type))


class Target(Node, kw_only=True):
    """A node that can be numbered or referenced.

    `ordinal` is its position in its counter within the chapter, or 0 if it is unnumbered.
    """

    kind: str
    name: str = ""
    ordinal: int = 0
    number: str = ""
    # Further names, from labels in its text.
    aliases: list[str] = []


# Inline nodes


class Text(Node):
    """Literal text from the source."""

    text: str


class Value(Text):
    """The output of a `{{ … }}` expression.

    `expression` is the expression's fingerprint, and `sources` are the key paths that it read.
    """

    expression: str = ""
    sources: list[KeyPath] = []
    # Fingerprints of the literals assigned to the template variables that it read.
    typed: list[KeyPath] = []


class SoftBreak(Node):
    """The end of a source line. `space` is false between Chinese characters."""

    space: bool = True


class LineBreak(Node):
    pass


class Styled(Node):
    """Styled inline content. `style` is em, strong, s, u, sub, sup or mark."""

    style: str


class Code(Node):
    pass


class Formula(Node):
    """A formula. Its children are its LaTeX source, as `Text` and `Value` nodes."""

    math: Math


class Link(Node):
    """A hyperlink. `file` is the project path, if it links to a file published with the page."""

    address: str
    title: str = ""
    file: str = ""


class Reference(Node):
    r"""A cross-reference to the target `name`.

    If `automatic`, its text is generated from the target. `address` is empty if no page contains
    the target. If `terse`, it omits text that the source has next to it, as in Lemma~\ref{a}.
    """

    name: str
    automatic: bool = True
    address: str = ""
    terse: bool = False


class CitedWork(Struct):
    """One work in a `Citation`, as in [see @key, p. 3]."""

    key: str
    prefix: str = ""
    locator: str = ""
    with_author: bool = True


class Citation(Node):
    """A citation. Once resolved, its children are its formatted text.

    A `narrative` citation is a grammatical part of its sentence.
    """

    works: list[CitedWork]
    narrative: bool = False


class Note(Target):
    """A footnote at its point of reference. References to the same footnote share a `label`."""

    label: str = ""


class Picture(Node):
    """An image or figure. Its children are the alternative text. `width` is a CSS length."""

    source: str
    width: str = ""
    title: str = ""


class Image(Picture):
    """An image file. `source` is a project path."""


class Drawing(Picture):
    """A computed figure. `source` is the figure's name."""


# Block nodes


class Paragraph(Node):
    """A paragraph. It is `tight` in a tight list item, and `continues` after display math."""

    tight: bool = False
    continues: bool = False
    centred: bool = False


class Heading(Target):
    level: int
    optional: bool = False
    unnumbered: bool = False


class Title(Node):
    """The title or caption of a `Box`."""


class Box(Target):
    """A ::: block. Its first child is its `Title`.

    For a solution that is detached from its exercise, `solves` is the exercise's name.
    """

    attributes: dict[str, str] = {}
    solves: str = ""

    @property
    def title(self) -> list[Node]:
        return self.children[0].children

    @property
    def body(self) -> list[Node]:
        return self.children[1:]


class Equation(Target):
    """One row of display math. It has an explicit `tag`, or is `numbered`, or neither."""

    tag: str = ""
    numbered: bool = False
    # A subequation has a letter, and shares the preceding equation number.
    letter: str = ""
    bare: bool = False

    @property
    def printed_number(self) -> str:
        """The number as printed beside the row: in parentheses unless `bare`."""
        return f"({self.number})" if self.number and not self.bare else self.number


class Display(Node):
    """Display math.

    Its children are a `Formula`, the parent `Equation` if subequations start here, and its `rows`.
    """

    @property
    def rows(self) -> list[Equation]:
        equations = list(self.find_all(Equation))
        return equations[1:] if next(self.find_all(Formula)).math.subequations_row else equations


class ItemList(Node):
    """A list. `start` is None for bullets, and for items with explicit markers."""

    start: int | None = None


class Item(Node):
    marker: str = ""


class Quote(Node):
    pass


class CodeBlock(Node):
    language: str = ""
    # The line of an HTML comment in indented code, which its author may expect to be hidden.
    comment_line: int = 0


class Fold(Node):
    """Blocks that a page collapses under `summary`. Other formats print them as they are."""

    summary: str = ""
    is_open: bool = False


class Steps(Node):
    """The lines of an algorithm."""


class Step(Node):
    """One line of an algorithm. `number` is 0 for a line that states the input or output."""

    number: int = 0
    depth: int = 0


class Table(Node):
    """A table. Its first row is the header."""


class DataFile(Node):
    """A CSV file in the project. Resolving the chapter replaces it with a `Table`."""

    source: str


class Listing(Node):
    """The code in a project file. Resolving the chapter replaces it with a `CodeBlock`.

    `selection` has the options that select some of its lines, such as "symbol".
    """

    source: str
    language: str = ""
    selection: dict[str, str] = {}
    omits_solutions: bool = False


class Row(Node):
    pass


class Cell(Node):
    align: str = ""


class Entry(Target):
    """An entry in the bibliography. `number` is its label, such as [3], if it has one."""


class Rule(Node):
    pass


class PageBreak(Node):
    pass


class Choice(Struct):
    """A branch that Jinja took. `sources` are the key paths of the values that selected it.

    | kind  | id                          | branch                      |
    |-------|-----------------------------|-----------------------------|
    | claim | the claim's id              | holds, fails or undecided   |
    | if    | fingerprint of its test     | the branch's index          |
    | for   | fingerprint of its iterable | the item's key, or the item |

    `iteration` counts a loop's iterations. `hidden_sources` has the key paths of further fields
    that selected the branch but are not displayed. `typed` has the same meaning as in `Value`.
    """

    kind: str
    id: str
    branch: str
    sources: list[KeyPath] = []
    iteration: int = 0
    hidden_sources: list[KeyPath] = []
    typed: list[KeyPath] = []


class Chapter(Node):
    """The root node. Its first child is its title. `language` is the language of its source."""

    name: str
    file: str
    language: str
    part: str = ""
    numbering: str = "chapter"
    # The title's explicit name, if it differs from the one derived from the file name.
    alias: str = ""
    choices: dict[str, Choice] = {}
    # Whether `choices` includes the branches that produced no output.
    has_every_choice: bool = True

    def prune_choices(self) -> None:
        """Drop the choices that no remaining node uses, so that none reveals removed content."""
        used_keys = {key for node in self.walk() for key in node.under}
        self.choices = {key: choice for key, choice in self.choices.items() if key in used_keys}
        self.has_every_choice = False


if TYPE_CHECKING:
    AnyNode = Node
else:
    # To decode a stored tree, msgspec needs the explicit union of all node classes.
    _NODE_CLASSES = [
        value for value in vars().values() if type(value) is type(Node) and issubclass(value, Node)
    ]
    AnyNode = reduce(or_, _NODE_CLASSES)
