"""Parse chapters through the cache. One is parsed again only if it, or a value it read, changed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from vcreport.cache.store import Cache
from vcreport.document.names import make_anchor
from vcreport.document.outline import Outline, build_outline
from vcreport.document.serialization import EncodedTree, decode_tree, encode_tree
from vcreport.errors import InputError
from vcreport.executor.task import Task, Traced
from vcreport.pipeline.chapter_sources import (
    MACROS_FILE,
    can_use_solutions_chapter,
    find_chapter_file,
    has_cell_syntax,
    read_chapter_text,
    read_included_chapters,
)
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.parsed_chapter import (
    ChaptersByLanguage,
    ChapterSource,
    ParsedChapter,
    iter_all_chapters,
    list_printed_values,
    list_visible_claims,
)
from vcreport.pipeline.required_demos import get_variable_state, require_demos
from vcreport.pipeline.sheet_exercises import find_solving_chapters, list_private_exercises
from vcreport.project.documents import HANDOUT_NAME, DocumentSpec, collect_languages
from vcreport.project.options import LANGUAGES, SOLUTIONS_NAME
from vcreport.project.sources import get_chapter_name
from vcreport.results.model import Json
from vcreport.transforms.include_exercises import IncludeSources
from vcreport.transforms.slides import select_slides
from vcreport.writers.base import WRITE_CHAPTERS, WRITE_CHAPTERS_IN_PROCESS

_PARSE_CHAPTERS = WRITE_CHAPTERS._replace(preload_modules=("vcreport.plotting.export",))


class Selection(NamedTuple):
    """A document with its parsed chapters."""

    spec: DocumentSpec
    chapters: ChaptersByLanguage


def require_chapters(context: BuildContext) -> None:
    """Raise InputError if a document under [documents], built or not, lists a missing chapter."""
    for spec in context.project.documents[1:]:
        for name in spec.chapters:
            find_chapter_file(
                context.sources, name, LANGUAGES[-1], f"documents.{spec.name}.chapters"
            )


def parse_chapters(
    context: BuildContext, names: Sequence[str], languages: Sequence[str]
) -> ChaptersByLanguage:
    if context.project.cell_programs:
        _require_cell_demos(context, names, languages)
    tasks = [
        _create_parse_task(context, name, language) for language in languages for name in names
    ]
    results = iter(context.executor.run_tasks(_PARSE_CHAPTERS, tasks))
    return {language: [next(results).value for _ in names] for language in languages}


def select_chapters(
    context: BuildContext, handout_chapters: ChaptersByLanguage, specs: Sequence[DocumentSpec]
) -> list[Selection]:
    """Return the chapters of each of `specs` but the sheets. An empty document is dropped."""
    selections = []
    for spec in specs:
        if spec.kind == "sheet":
            continue
        chapters = {
            language: _select_in_language(context, spec, language, handout_chapters[language])
            for language in collect_languages(spec.select_editions(context.options))
        }
        has_content = any(chapter.outline.targets for chapter in iter_all_chapters(chapters))
        if has_content or spec.name == HANDOUT_NAME:
            selections.append(Selection(spec, chapters))
    return selections


def search_unlisted_chapters(
    context: BuildContext, target_name: str, language: str
) -> list[Outline]:
    """Return the outlines of the chapters outside the handout that may define `target_name`."""
    sources = context.sources
    keyword = max(re.split(r"-+", target_name), key=len)
    names = set(map(get_chapter_name, sources.list_chapter_files()))
    outlines = []
    for name in sorted(names.difference(context.project.config["handout"]["chapters"])):
        # A draft may not parse.
        with suppress(InputError):
            path = find_chapter_file(sources, name, language)
            source = read_chapter_text(sources, context.executor, path)
            if make_anchor(name) == target_name or keyword in source:
                outlines.append(parse_chapters(context, [name], [language])[language][0].outline)
    return outlines


def _require_cell_demos(
    context: BuildContext, names: Sequence[str], languages: Sequence[str]
) -> None:
    """Request the cells of all these chapters at once, so that they run in parallel."""
    from vcreport.pipeline.cells import list_cell_demos

    paths = []
    for name, language in product(names, languages):
        # The error is reported when the chapter is parsed.
        with suppress(InputError):
            paths += _read_chapter_source(context, name, language).list_paths()
    require_demos(context, list_cell_demos(context.project, paths))


def _select_in_language(
    context: BuildContext, spec: DocumentSpec, language: str, handout_chapters: list[ParsedChapter]
) -> list[ParsedChapter]:
    context = context.for_document(spec)
    chapters_by_name = {chapter.outline.name: chapter for chapter in handout_chapters}
    for name in context.released_solutions:
        # The handout's version was parsed without its solutions.
        chapters_by_name.pop(name, None)
    other_names = [name for name in spec.chapters if name not in chapters_by_name]
    other_chapters = parse_chapters(context, other_names, [language])[language]
    chapters_by_name |= zip(other_names, other_chapters, strict=True)
    chapters = [chapters_by_name[name] for name in spec.chapters]
    if spec.kind != "slides":
        return chapters
    tasks = [Task(partial(_convert_to_slides, chapter.tree), ParsedChapter) for chapter in chapters]
    return context.executor.run_tasks(WRITE_CHAPTERS_IN_PROCESS, tasks)


def _create_parse_task(
    context: BuildContext, name: str, language: str
) -> Task[Traced[ParsedChapter]]:
    source = _read_chapter_source(context, name, language)
    if paths := [path for path in source.list_paths() if has_cell_syntax(context.sources, path)]:
        from vcreport.pipeline.cells import get_chapter_cells, remove_image_contents

        cells = {path: remove_image_contents(get_chapter_cells(context, path)) for path in paths}
        if context.is_notebook and source.path in cells:
            cells[source.path] = replace(cells[source.path], is_for_notebook=True)
        source = replace(source, cells=cells)
    listed_names = context.project.config["handout"]["chapters"]
    has_solutions_chapter = context.should_show_solutions(SOLUTIONS_NAME)
    variables = {
        "config": context.project.config,
        "demos": context.results.values,
        "claims": context.results.claims,
        "labels": context.labels[language],
        "solutions": context.should_show_solutions(name),
        "chapters": [
            other for other in listed_names if other != SOLUTIONS_NAME or has_solutions_chapter
        ],
        "variant": context.variant.name if context.variant else "",
    }
    return Task(
        partial(_parse_chapter, source, variables, context.executor.cache),
        Traced[ParsedChapter],
        # A key and its sheet have different dependencies, so each has an entry of its own.
        key=(source, language, variables["solutions"]),
        get_state=partial(get_variable_state, variables),
    )


def _read_chapter_source(context: BuildContext, name: str, language: str) -> ChapterSource:
    sources = context.sources
    path = find_chapter_file(sources, name, language)
    text = read_chapter_text(sources, context.executor, path)
    macros = sources.read_text(MACROS_FILE) if MACROS_FILE in sources else ""
    is_sheet = context.variant is not None
    needs_solutions = is_sheet and can_use_solutions_chapter(sources, name)
    solving_names = find_solving_chapters(context, name) if is_sheet else []
    included = read_included_chapters(
        sources, context.executor, text, language, solving_names, needs_solutions=needs_solutions
    )
    # Only a sheet may include the solutions of a sheet's chapter.
    private_names = [] if is_sheet else list(filter(context.is_sheet_chapter, included))
    private_exercises = list_private_exercises(context, SOLUTIONS_NAME if needs_solutions else name)
    includes = IncludeSources(
        included, needs_solutions, private_names, private_exercises, solving_names
    )
    is_on_sheet = context.is_sheet_chapter(name)
    is_public = is_on_sheet or not context.options.solutions
    source = ChapterSource(name, path, text, macros, includes, is_on_sheet, is_public=is_public)
    if ".ipynb" not in text:
        return source
    listed_names = {name for spec in context.project.documents for name in spec.chapters}
    paths = (f"report/{code}/{name}.ipynb" for code in LANGUAGES for name in listed_names)
    return replace(source, notebook_paths=sorted(paths))


def _parse_chapter(
    source: ChapterSource, variables: dict[str, Json], cache: Cache
) -> Traced[ParsedChapter]:
    from vcreport.pipeline.chapter_parser import parse_chapter

    return parse_chapter(source, variables, cache)


def _convert_to_slides(tree: EncodedTree) -> ParsedChapter:
    chapter = decode_tree(tree)
    select_slides(chapter)
    outline = build_outline(chapter)
    # A section is only the title over its slides, so a reference to it leads to the notes.
    outline.targets = [
        target for target in outline.targets if target.kind not in ("section", "subsection")
    ]
    return ParsedChapter(
        outline, encode_tree(chapter), list_printed_values(chapter), list_visible_claims(chapter)
    )
