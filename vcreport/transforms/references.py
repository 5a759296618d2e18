"""Resolve a chapter's numbers, references, citations, links and CSV tables before it is written."""

from copy import deepcopy
from urllib.parse import quote, urlsplit

from msgspec import Struct

from vcreport.bibliography.tree import CitationTexts, build_citation_nodes
from vcreport.document import nodes
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Chapter, Node, Text
from vcreport.document.patterns import compile_lazily
from vcreport.document.visitor import transform_tree
from vcreport.project.data_tables import DataTable
from vcreport.transforms.numbering import Referent
from vcreport.transforms.spacing import normalize_spaces

_NUMERIC_OR_EMPTY_CELL = compile_lazily(r"[-−+]?[$€£¥]?[\d.,\xa0 ]+(?:[eE][-+]?\d+)?%?|")


class ResolveContext(Struct):
    """All external inputs of a chapter. If unedited, it is resolved again only if they change."""

    numbers: dict[str, str]
    referents: dict[str, Referent]
    # Both are keyed by project path: a linked file's output name, and a CSV file's rows.
    attachments: dict[str, str]
    tables: dict[str, DataTable]
    citation_texts: CitationTexts
    # The code of each listing, in document order.
    listings: list[str] = []


def resolve_chapter(chapter: Chapter, context: ResolveContext) -> None:
    """Fill in every node of `chapter` that depends on `context`, then normalize the spacing."""

    code_by_listing = dict(zip(chapter.find_all(nodes.Listing), context.listings, strict=True))

    def resolve_node(node: Node) -> list[Node]:
        match node:
            case nodes.Note():
                node.number = str(node.ordinal)
            case nodes.Equation(tag=tag) if tag:
                node.number = tag
            case nodes.Target() if not node.number:
                node.number = context.numbers.get(node.name, "")
            case nodes.Reference():
                _resolve_reference(node, context.referents[node.name])
            case nodes.Formula() if node.math.references:
                names = node.math.references
                numbers = {name: context.referents[make_anchor(name)].number for name in names}
                node.math = node.math.resolve_references(numbers)
            case nodes.Citation() if all(work.key in context.referents for work in node.works):
                return _convert_to_references(node, context)
            case nodes.Citation():
                node.children = build_citation_nodes(node, context.citation_texts, chapter.file)
            case nodes.Link() if node.file in context.attachments:
                path = quote(context.attachments[node.file])
                node.address = f"{path}#{urlsplit(node.address).fragment}".removesuffix("#")
            case nodes.Listing():
                code = Text(code_by_listing[node], line=node.line, under=node.under)
                block = nodes.CodeBlock(node.language, line=node.line, under=node.under)
                block.children = [code]
                return [block]
            case nodes.DataFile():
                return _build_table(node, context.tables[node.source])
        return [node]

    transform_tree(chapter, resolve_node)
    normalize_spaces(chapter)


def _resolve_reference(reference: nodes.Reference, referent: Referent) -> None:
    reference.address = referent.address
    if reference.automatic:
        reference.children = deepcopy(referent.text_nodes)


def _convert_to_references(citation: nodes.Citation, context: ResolveContext) -> list[Node]:
    """Convert a citation whose keys name targets, as in Quarto's @thm-x, to cross-references."""
    inlines: list[Node] = []
    for work in citation.works:
        if inlines:
            inlines.append(Text(", "))
        if prefix := f"{work.prefix} ".lstrip():
            inlines.append(Text(prefix))
        reference = nodes.Reference(make_anchor(work.key), terse=True)
        _resolve_reference(reference, context.referents[work.key])
        inlines.append(reference)
        if work.locator:
            inlines.append(Text(f", {work.locator}"))
    for node in inlines:
        node.line = citation.line
        node.under = citation.under
    return inlines


def _build_table(data_file: nodes.DataFile, data: DataTable) -> list[Node]:
    """Build a paragraph for each title line, then a table with numeric columns right-aligned."""
    rows = [data.header, *data.rows]
    alignments = []
    for _, *body_cells in zip(*rows, strict=True):
        is_numeric = all(map(_NUMERIC_OR_EMPTY_CELL.fullmatch, body_cells))
        alignments.append("right" if is_numeric else "")
    table = nodes.Table()
    for row in rows:
        cells: list[Node] = [
            nodes.Cell(alignment, children=[Text(text)])
            for alignment, text in zip(alignments, row, strict=True)
        ]
        table.children.append(nodes.Row(children=cells))
    blocks: list[Node] = [nodes.Paragraph(children=[Text(line)]) for line in data.title_lines]
    blocks.append(table)
    for block in blocks:
        for node in block.walk():
            node.line = data_file.line
            node.under = data_file.under
    return blocks
