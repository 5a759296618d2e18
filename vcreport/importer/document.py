"""Define the result of reading a file, which is the same for every input format."""

import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, field

from vcreport.importer.locations import SourceText
from vcreport.importer.pandoc import Node, create_node
from vcreport.latex.macros import Macros

_KEYWORDS_BY_KIND = {
    "theorem": "thm theo 定理",
    "lemma": "lem 引理",
    "proposition": "prop 命题",
    "corollary": "cor coro 推论",
    "definition": "def defn defi dfn 定义",
    "example": "exmp 例 例子",
    "exercise": "problem question exer prob 习题 练习",
    "remark": "rem rmk remarks note 注 注记",
    "proof": "pf 证明",
    "algorithm": "算法",
    "claim": "",
    "fact": "",
    "conjecture": "",
    "assumption": "",
}
KIND_BY_KEYWORD = {
    keyword: kind
    for kind, keywords in _KEYWORDS_BY_KIND.items()
    for keyword in (kind, *keywords.split())
}
# Matches names such as sol, mysolution and printanswers, but not resolution or console.
SOLUTION_NAME = re.compile(
    r"(?<!re)(?<!dis)solution|answer|soln|^(?:my|show|hide|with|no)?(?:sols?|ans|解)\*?$|解答|答案",
    re.IGNORECASE,
)


class ImportedDocument(Struct):
    """A Pandoc tree with the further node types Box, Unconverted, Part and Appendix."""

    path: Path
    blocks: list[Node]
    title: list[Node]
    # Returns the path and content of the image with this address, or None if there is none.
    read_image: Callable[[str], tuple[Path, bytes] | None]
    # Whether each heading of level 1 starts a chapter.
    has_chapters: bool = False
    # The macros that the formulas still contain.
    macros: Macros = field(default_factory=Macros)
    # The file name and BibTeX text of each bibliography.
    bibliographies: list[tuple[str, str]] = []
    # The printed name of each block kind that the document declares.
    kind_labels: dict[str, str] = {}
    # The text that the offsets of the nodes refer to. A Word file has none.
    source: SourceText | None = None


def create_box(kind: str, title: list[Node], blocks: list[Node], label: str = "") -> Node:
    return create_node("Box", [kind, title, blocks, label])


def create_label(label: str) -> Node:
    """Return an inline that names the block, heading or list item that contains it."""
    return create_node("Span", [[label, [], []], []])


def create_reference(label: str, command: str = "ref") -> Node:
    return create_node("Link", [["", [], [["command", command]]], [], [f"#{label}", ""]])
