"""Render, parse and transform one chapter. Its numbers and references are resolved later."""

import re
from collections.abc import Collection, Iterable
from functools import partial
from itertools import chain
from urllib.parse import unquote, urlsplit

from jinja2 import UndefinedError
from msgspec import Struct, msgpack
from msgspec.structs import replace

from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.cache.memo import open_memo
from vcreport.cache.store import Cache
from vcreport.diagnostics import Diagnostic
from vcreport.document.names import list_block_kinds, make_anchor
from vcreport.document.nodes import (
    Box,
    Chapter,
    Citation,
    CodeBlock,
    DataFile,
    Heading,
    Link,
    Listing,
    Node,
    Picture,
    Reference,
)
from vcreport.document.outline import build_outline
from vcreport.document.serialization import encode_tree
from vcreport.document.solutions import is_solution
from vcreport.document.visitor import extract_plain_text, transform_tree
from vcreport.errors import InputError, VcreportError, capture_error, combine_errors
from vcreport.executor.task import Traced, attach_dependencies
from vcreport.latex.converter import ConversionResult, FormulaConverter, Preamble
from vcreport.parser.tree_builder.blocks import BlockBuilder
from vcreport.parser.tree_builder.state import TreeBuilderState
from vcreport.parser.tree_builder.tokens import tokenize_chapter
from vcreport.pipeline.chapter_sources import MACROS_FILE
from vcreport.pipeline.parsed_chapter import (
    ChapterError,
    ChapterSource,
    ParsedChapter,
    list_printed_values,
    list_visible_claims,
)
from vcreport.project.cells import CELLS_DEMO_PREFIX
from vcreport.project.labels import LABELS_DIRECTORY
from vcreport.project.options import SOLUTIONS_NAME
from vcreport.project.sources import get_chapter_name
from vcreport.results.model import Json
from vcreport.results.tracing import KeyPath, Tracer, get_observed_state
from vcreport.templating.render import RenderedTemplate
from vcreport.templating.sentinels import SENTINEL
from vcreport.transforms.counting import count_targets
from vcreport.transforms.footnotes import attach_footnotes
from vcreport.transforms.glyphs import check_glyphs
from vcreport.transforms.headings import normalize_headings
from vcreport.transforms.include_exercises import include_exercises
from vcreport.transforms.prune_empty import prune_empty_nodes
from vcreport.transforms.solution_code import (
    find_solution_parts,
    reject_comment_markers,
    reject_indented_comments,
)
from vcreport.transforms.solutions import name_detached_solutions
from vcreport.transforms.strip_solutions import strip_solutions, strip_solutions_of
from vcreport.transforms.typed_numbers import find_number_mentions
from vcreport.transforms.typed_solutions import convert_typed_solutions
from vcreport.translations.invariants import summarize_chapter

_NUMBERING_STYLES = ("chapter", "appendix", "none")
_USES_NAME = (Reference, Citation, Link, Picture, DataFile, Listing)


class _RawTree(Struct):
    """A tree before its targets are counted and its solutions are stripped."""

    tree: Chapter
    dependencies: list[KeyPath]
    diagnostics: list[Diagnostic]
    included_nodes: list[Node] = []
    typed_numbers: dict[int, str] = {}


def parse_chapter(
    source: ChapterSource, variables: dict[str, Json], cache: Cache
) -> Traced[ParsedChapter]:
    """Parse `source` with the template `variables`, and record which of their values it read."""
    strips_solutions = not variables["solutions"]
    with open_memo(
        cache, dict[str, ConversionResult], "formulas", source.name, source.macros
    ) as memo:
        preamble = Preamble(source.macros, MACROS_FILE, memo)
        # The version with solutions determines the numbers, so that students see the same ones.
        complete = visible = _build_with_includes(
            source, {**variables, "solutions": True}, preamble, cache
        )
        dependencies = complete.dependencies
        if strips_solutions and source.name != SOLUTIONS_NAME and ("solutions",) in dependencies:
            visible = _build_with_includes(source, variables, preamble, cache)
            dependencies = dependencies + visible.dependencies

    block_summaries = msgpack.encode(summarize_chapter(complete.tree))
    tree, diagnostics = visible.tree, visible.diagnostics
    name_detached_solutions(tree)
    counts = count_targets(tree, baseline=None if visible is complete else complete.tree)
    complete_outline = build_outline(complete.tree)
    try:
        included_solutions = _index_solutions(complete.included_nodes, source.path)
        is_reduced = _remove_private_content(tree, source, strips_solutions)
        if strips_solutions or source.is_public:
            reject_indented_comments(tree)
        visible_solutions = _index_solutions([tree], source.path)
    except InputError as error:
        raise _create_chapter_error(tree, [error], ()) from None

    label_topics = _list_keys_read(dependencies, "labels")
    outline = build_outline(tree) if is_reduced else complete_outline
    visible_names = {target.name for target in outline.targets}
    outline.stripped_targets = [
        target for target in complete_outline.targets if target.name not in visible_names
    ]
    outline.source_files = [
        source.path,
        *complete_outline.images,
        *complete_outline.links,
        *complete_outline.data_files,
        *(listing.source for listing in complete_outline.listings),
        *(f"{LABELS_DIRECTORY}/{topic}.toml" for topic in label_topics),
    ]
    outline.counter_totals, outline.diagnostics = counts, diagnostics
    outline.typed_numbers = visible.typed_numbers
    outline.number_mentions = find_number_mentions(tree)
    parsed = ParsedChapter(
        outline,
        encode_tree(tree),
        list_printed_values(tree),
        list_visible_claims(tree),
        figures=list(complete_outline.figures),
        demos=_list_keys_read(dependencies, "demos"),
        setting_tables=_list_keys_read(dependencies, "config"),
        claims=_list_keys_read(dependencies, "claims"),
        cell_values=_list_cell_values(dependencies, tree),
        included_files=[path for path, _ in source.includes.chapters.values()],
        visible_solutions=visible_solutions,
        included_solutions=included_solutions,
        block_summaries=block_summaries,
    )
    states = [(key, get_observed_state(variables, key)) for key in dict.fromkeys(dependencies)]
    return attach_dependencies(parsed, states)


def _remove_private_content(tree: Chapter, source: ChapterSource, strips_solutions: bool) -> bool:
    """Remove the solutions that this build must not show. Return whether `tree` may differ."""
    if not strips_solutions:
        private_exercises = () if source.is_on_sheet else source.includes.private_exercises
        return strip_solutions_of(tree, private_exercises)
    if source.name == SOLUTIONS_NAME:
        tree.children, tree.choices = [], {}
    else:
        reject_comment_markers(tree, source.text)
        strip_solutions(tree, is_sheet=source.is_on_sheet)
    return True


def _list_keys_read(dependencies: Iterable[KeyPath], variable: str) -> list[str]:
    """Return the top-level keys of `variable` that were read."""
    return sorted({str(key[1]) for key in dependencies if len(key) > 1 and key[0] == variable})


def _list_cell_values(dependencies: Iterable[KeyPath], tree: Chapter) -> list[tuple[str, str]]:
    paths = chain(dependencies, *(sources for _, sources in list_printed_values(tree)))
    names = {(str(path[1]), str(path[2])) for path in paths if path[0] == "demos" and path[2:]}
    return sorted(name for name in names if name[0].startswith(CELLS_DEMO_PREFIX))


def _index_solutions(roots: Iterable[Node], file: str) -> dict[str, int]:
    """Return the line of each solution in or below `roots`, by a fingerprint of its text."""
    lines = {}
    for node in (node for root in roots for node in root.walk()):
        if isinstance(node, Box) and is_solution(node):
            lines[compute_fingerprint(extract_plain_text(node.body))] = node.line
        elif isinstance(node, CodeBlock) and find_solution_parts(node, file):
            lines[compute_fingerprint(extract_plain_text([node]))] = node.line
    return lines


def _build_with_includes(
    source: ChapterSource, variables: dict[str, Json], preamble: Preamble, cache: Cache
) -> _RawTree:
    result = _build_tree(source, variables, preamble, cache)
    convert_typed_solutions(result.tree, is_sheet=source.is_on_sheet)
    includes = source.includes
    included_trees: dict[str, Chapter] = {}

    def load_included_tree(name: str, required_text: str) -> Chapter | None:
        if name not in includes.chapters or required_text not in includes.chapters[name][1]:
            return None
        if name not in included_trees:
            is_private = name in includes.stripped_chapters
            overrides = {"solutions": variables["solutions"] and not is_private}
            path, text = includes.chapters[name]
            included_source = replace(source, name=name, path=path, text=text)
            included = _build_tree(included_source, variables | overrides, preamble, cache)
            convert_typed_solutions(included.tree, is_sheet=is_private)
            if is_private:
                strip_solutions(included.tree, is_sheet=True)
            included_trees[name] = included.tree
            result.dependencies += included.dependencies
        return included_trees[name]

    result.included_nodes = include_exercises(result.tree, load_included_tree, includes)
    return result


def _build_tree(
    source: ChapterSource, variables: dict[str, Json], preamble: Preamble, cache: Cache
) -> _RawTree:
    name, path, text, cells = source.name, source.path, source.text, source.cells.get(source.path)
    if cells:
        from vcreport.parser.tree_builder import cells as cell_nodes

        text = cell_nodes.bind_cell_variables(text, cells)
    tracer = Tracer()
    labels = tracer.trace_value(variables["labels"]["page"], ("labels", "page"))
    rendered, tokens, syntax_errors = tokenize_chapter(
        text, path, variables, list_block_kinds(labels)
    )
    chapter = Chapter(name, path, path.split("/")[1], choices=rendered.choices)
    state = TreeBuilderState(rendered, FormulaConverter(preamble))
    chapter.children = BlockBuilder(state, labels).build_blocks(tokens)
    if cells:
        cell_nodes.CellBuilder(chapter, cells, state, labels, variables).insert_cells()
        syntax_errors = [cell_nodes.explain_omitted_variable(e, cells) for e in syntax_errors]
    if source.notebook_paths:
        transform_tree(chapter, partial(_link_to_notebook, source.notebook_paths))
    # Any other error on a line that could not be rendered or tokenized may be a consequence.
    invalid_lines = {error.line for error in syntax_errors}
    errors: list[VcreportError] = [*syntax_errors]
    errors += [error for error in state.errors if error.line not in invalid_lines]
    with capture_error(errors):
        _read_chapter_variables(chapter, rendered, text)
    with capture_error(errors):
        attach_footnotes(chapter, text if errors else "")
    prune_empty_nodes(chapter)
    typed_numbers = {}
    try:
        typed_numbers = normalize_headings(chapter)
    except InputError as error:
        # The title may be in the invalid lines.
        first_line = chapter.children[0].line if chapter.children else len(text)
        if all((other.line or 0) >= first_line for other in errors):
            errors.append(error)
        chapter.children.insert(0, Heading(1, kind="chapter", name=make_anchor(name)))
    for diagnostic in check_glyphs(chapter, cache):
        if diagnostic.severity == "error":
            errors.append(InputError(diagnostic.message, path, diagnostic.line))
        else:
            state.diagnostics.add_all([diagnostic])
    if errors:
        raise _create_chapter_error(chapter, errors, invalid_lines)
    dependencies = [*rendered.reads, *tracer.get_key_paths()]
    return _RawTree(chapter, dependencies, list(state.diagnostics), typed_numbers=typed_numbers)


def _link_to_notebook(notebook_paths: Collection[str], node: Node) -> list[Node]:
    """Replace a link to a notebook that is a chapter by a reference. The file stays private."""
    if not isinstance(node, Link) or node.file not in notebook_paths:
        return [node]
    name = make_anchor(unquote(urlsplit(node.address).fragment) or get_chapter_name(node.file))
    children = [] if extract_plain_text([node]) == node.address else node.children
    return [Reference(name, not children, line=node.line, under=node.under, children=children)]


def _create_chapter_error(
    chapter: Chapter, errors: list[VcreportError], invalid_lines: Collection[int | None]
) -> ChapterError:
    """Combine `errors` in the order of their lines, with the outline of the rest of `chapter`."""
    first, *later_errors = sorted(
        combine_errors(errors).diagnostics, key=lambda diagnostic: diagnostic.line or 0
    )
    error = ChapterError(first.message, first.file, first.line)
    error.later_errors = later_errors
    # A name or path on an invalid line may contain the placeholder of a value.
    transform_tree(
        chapter,
        lambda node: [] if node.line in invalid_lines and isinstance(node, _USES_NAME) else [node],
    )
    error.outline = build_outline(chapter)
    return error


def _read_chapter_variables(chapter: Chapter, rendered: RenderedTemplate, text: str) -> None:
    numbering = _get_chapter_variable("numbering", "chapter", rendered, text)
    if numbering not in _NUMBERING_STYLES:
        choices = ", ".join(_NUMBERING_STYLES)
        raise InputError(f"numbering is {numbering!r}; choose from {choices}", chapter.file)
    chapter.numbering = numbering
    chapter.part = _get_chapter_variable("part", "", rendered, text)


def _get_chapter_variable(
    name: str, default: str, rendered: RenderedTemplate, source_text: str
) -> str:
    """Return the value that the chapter assigned with {% set %}, as text."""
    try:
        value = f"{rendered.variables.get(name, default)}"
        if not SENTINEL.search(value):
            return value
        message = f'set it to an expression, as in {{% set {name} = "…" %}}, and not to a block'
    except UndefinedError as error:
        message = str(error)
    assignment = re.search(rf"\bset\s+{name}\b", source_text)
    line = source_text.count("\n", 0, assignment.start()) + 1 if assignment else None
    raise InputError(f"{name}: {message}", rendered.file, line)
