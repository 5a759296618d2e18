"""Summarize a chapter for the rest of the build, so that only an edited one's tree is loaded."""

from collections.abc import Iterator
from copy import deepcopy

from msgspec import Struct
from msgspec.json import encode

from vcreport.diagnostics import Diagnostic
from vcreport.document import nodes
from vcreport.document.counters import get_counter_name
from vcreport.document.names import make_anchor, make_slug
from vcreport.document.nodes import AnyNode, Chapter, Node
from vcreport.document.solutions import iter_solution_nodes
from vcreport.document.visitor import extract_plain_text, transform_tree

# Maps each name to the line that first uses it.
FirstUseLines = dict[str, int]


class TargetInfo(Struct):
    """The summary of a target. Only a heading has a `title`, and only an equation a `tag`."""

    name: str
    kind: str
    line: int
    counter: str = ""
    ordinal: int = 0
    # The tag that replaces the number, or the subequation letter that follows it.
    tag: str = ""
    title: list[AnyNode] = []


class CitationGroup(Struct, frozen=True):
    """The content of a citation, which a style formats as a unit."""

    works: list[nodes.CitedWork]
    narrative: bool = False
    is_in_solution: bool = False

    def get_id(self) -> str:
        """Return a string that is the same for citations that have the same text."""
        return encode([self.works, self.narrative]).decode()


class Outline(Struct):
    """The targets that a chapter defines, and the names and files that it uses."""

    name: str
    file: str
    language: str
    part: str
    numbering: str
    # The first is the chapter itself. Empty if the whole chapter was stripped.
    targets: list[TargetInfo]
    # Alternative names of its targets: the title's explicit name, labels and GitHub-style slugs.
    aliases: dict[str, str]
    references: FirstUseLines = {}
    citations: FirstUseLines = {}
    solution_citations: FirstUseLines = {}
    citation_groups: list[CitationGroup] = []
    figures: FirstUseLines = {}
    images: FirstUseLines = {}
    links: FirstUseLines = {}
    data_files: FirstUseLines = {}
    # In document order.
    listings: list[nodes.Listing] = []
    # By line, the number that was typed at the start of a heading, such as "第3章".
    typed_numbers: dict[int, str] = {}
    # The phrases such as "Chapter 3" that are typed as text.
    number_mentions: FirstUseLines = {}
    # The `points` attribute of each exercise that has one.
    points: list[str] = []
    # The project files that it references or reads, including from its solutions.
    source_files: list[str] = []
    diagnostics: list[Diagnostic] = []
    # The final value of each counter.
    counter_totals: dict[str, int] = {}
    # The targets that were removed with the solutions.
    stripped_targets: list[TargetInfo] = []
    # Maps the name of each detached solution to the name of the exercise that it solves.
    exercise_by_solution: dict[str, str] = {}


def build_outline(chapter: Chapter) -> Outline:
    """Build the outline of `chapter` from its tree."""
    targets = list(_iter_targets(chapter))
    # Iterate in reverse, so that the first of two headings with the same slug wins.
    aliases = {
        make_slug(extract_plain_text(target.title)): target.name
        for target in reversed(targets)
        if target.title
    }
    for target in chapter.find_all(nodes.Target):
        aliases |= dict.fromkeys(target.aliases, target.name)
    if chapter.alias:
        aliases[chapter.alias] = make_anchor(chapter.name)
    outline = Outline(
        chapter.name,
        chapter.file,
        chapter.language,
        chapter.part,
        chapter.numbering,
        targets,
        aliases,
    )
    solution_nodes = set(iter_solution_nodes(chapter))
    for node in chapter.walk():
        _record_node(outline, node, is_in_solution=node in solution_nodes)
    return outline


def _record_node(outline: Outline, node: Node, *, is_in_solution: bool) -> None:
    """Add the names, files and points that `node` uses to `outline`."""
    match node:
        case nodes.Reference():
            outline.references.setdefault(node.name, node.line)
        case nodes.Formula():
            for name in node.math.references:
                outline.references.setdefault(make_anchor(name), node.line)
        case nodes.Citation():
            citations = outline.solution_citations if is_in_solution else outline.citations
            for work in node.works:
                citations.setdefault(work.key, node.line)
            group = CitationGroup(node.works, node.narrative, is_in_solution)
            outline.citation_groups.append(group)
        case nodes.Drawing():
            outline.figures.setdefault(node.source, node.line)
        case nodes.Image():
            outline.images.setdefault(node.source, node.line)
        case nodes.Link() if node.file:
            outline.links.setdefault(node.file, node.line)
        case nodes.Listing():
            outline.listings.append(node)
        case nodes.DataFile():
            outline.data_files.setdefault(node.source, node.line)
        case nodes.Box():
            if node.kind == "exercise" and "points" in node.attributes:
                outline.points.append(node.attributes["points"])
            if node.solves:
                outline.exercise_by_solution[node.name] = node.solves


def _iter_targets(chapter: Chapter) -> Iterator[TargetInfo]:
    for target in chapter.find_all(nodes.Target):
        if target.name:
            tag = (target.tag or target.letter) if isinstance(target, nodes.Equation) else ""
            title = _copy_title(target) if isinstance(target, nodes.Heading) else []
            counter = get_counter_name(target)
            yield TargetInfo(
                target.name, target.kind, target.line, counter, target.ordinal, tag, title
            )


def _copy_title(heading: nodes.Heading) -> list[Node]:
    """Copy the content of `heading` for other chapters, without links, notes or provenance."""

    def simplify_node(node: Node) -> list[Node]:
        if isinstance(node, nodes.Note | nodes.Citation):
            return []
        if isinstance(node, nodes.Link | nodes.Reference | nodes.Picture):
            return node.children
        node.line = 0
        node.under = []
        return [nodes.Text(node.text) if isinstance(node, nodes.Value) else node]

    heading_copy = deepcopy(heading)
    transform_tree(heading_copy, simplify_node)
    return heading_copy.children
