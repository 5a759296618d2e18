"""Build document nodes from cited works: the text of a citation, and the bibliography chapter."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from vcreport.bibliography.model import FormattedEntry, Run
from vcreport.document import nodes
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Node, Text
from vcreport.document.outline import CitationGroup
from vcreport.errors import InputError

BIBLIOGRAPHY_CHAPTER_NAME = "cited-works"

# The formatted text of each citation, by `CitationGroup.get_id`.
CitationTexts = Mapping[str, list[Run]]


def make_entry_anchor(key: str) -> str:
    return make_anchor(f"cite--{key}")


def build_citation_nodes(citation: nodes.Citation, texts: CitationTexts, file: str) -> list[Node]:
    """Return the formatted text of `citation`, which is in `file`, as inline nodes."""
    runs = texts.get(CitationGroup(citation.works, citation.narrative).get_id())
    if runs is None:
        message = "this citation has both a work and a cross-reference; use separate brackets"
        raise InputError(message, file, citation.line)
    return _build_nodes(runs)


def build_bibliography_chapter(
    entries: Iterable[FormattedEntry], title: str, file: str, language: str
) -> nodes.Chapter:
    chapter = nodes.Chapter(BIBLIOGRAPHY_CHAPTER_NAME, file, language, numbering="none")
    chapter.children = [
        nodes.Heading(1, kind="chapter", name=BIBLIOGRAPHY_CHAPTER_NAME, children=[Text(title)])
    ]
    for entry in entries:
        work = entry.work
        entry_node = nodes.Entry(kind="work", name=make_entry_anchor(work.key), number=entry.label)
        entry_node.line = work.line
        try:
            entry_node.children = _build_nodes(entry.runs)
        except InputError as error:
            raise InputError(error.message, work.file, work.line) from None
        chapter.children.append(entry_node)
    return chapter


def _build_nodes(runs: list[Run]) -> list[Node]:
    inlines: list[Node] = []
    for script, group in groupby(runs, lambda run: run.script):
        children = list(map(_build_node, group))
        inlines += [nodes.Styled(script, children=children)] if script else children
    return inlines


def _build_node(run: Run) -> Node:
    node: Node = Text(run.text)
    if run.math:
        from vcreport.latex.convert import Macros, convert_latex

        if math := convert_latex(run.text, display=False, macros=Macros()):
            node = nodes.Formula(math, children=[node])
    if run.emphasis:
        node = nodes.Styled("em", children=[node])
    if run.strong:
        node = nodes.Styled("strong", children=[node])
    if run.key:
        name = make_entry_anchor(run.key)
        return nodes.Reference(name, automatic=False, address=f"#{name}", children=[node])
    return nodes.Link(run.url, children=[node]) if run.url else node
