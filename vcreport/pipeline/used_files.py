"""List the sources that a build used, to warn the author about the others."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from vcreport.cache.file_state import FILE, PRESENCE
from vcreport.pipeline.bibliography import BIBLIOGRAPHY_FILE
from vcreport.pipeline.chapter_sources import MACROS_FILE
from vcreport.pipeline.chapters import Selection
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.documents import ResolvedDocuments
from vcreport.pipeline.parsed_chapter import ChaptersByLanguage, ParsedChapter, iter_all_chapters
from vcreport.project.labels import LABELS_DIRECTORY
from vcreport.project.model import CLASSES_DIRECTORY
from vcreport.project.sources import TRANSLATIONS_FILE, list_chapter_paths, resolve_setting_path
from vcreport.project.unused import check_unused_files
from vcreport.project.variants import get_roster_path


def warn_about_unused_files(
    context: BuildContext, handout: ChaptersByLanguage, selections: Sequence[Selection]
) -> None:
    chapters = iter_all_chapters(handout, *(selection.chapters for selection in selections))
    used_paths = {*context.used_paths, *_iter_project_files(context), *iter_chapter_files(chapters)}
    context.diagnostics.add_all(check_unused_files(context.sources, used_paths))


def list_visible_sources(
    context: BuildContext, resolved: ResolvedDocuments, other_paths: Iterable[str]
) -> set[str]:
    """Return the label files and scripts that the documents use, in any format."""
    figures = context.project.figures
    topics = {
        "page",
        "citations",
        *(figures[name].topic for name, _ in resolved.figures if name in figures),
    }
    paths = {*other_paths, *(f"{LABELS_DIRECTORY}/{topic}.toml" for topic in topics)}
    for document in resolved.documents:
        for chapters in document.chapters.values():
            paths.update(*(chapter.outline.source_files for chapter in chapters))
    if not context.options.is_for_students:
        # Any template of the project may use them.
        paths.update(context.sources.user_files)
    return paths


def iter_chapter_files(chapters: Iterable[ParsedChapter]) -> Iterator[str]:
    """Yield the paths that `chapters` use, also in their stripped solutions."""
    yield MACROS_FILE
    for chapter in chapters:
        outline = chapter.outline
        yield from (outline.file, *outline.source_files, *chapter.included_files)
        if outline.citations or outline.solution_citations:
            yield BIBLIOGRAPHY_FILE


def _iter_project_files(context: BuildContext) -> Iterator[str]:
    """Yield fonts, rosters, demos and what they read, and listed chapters that --lang skips."""
    project = context.project
    yield TRANSLATIONS_FILE
    yield from map(resolve_setting_path, project.config["handout"]["fonts"])
    yield resolve_setting_path(project.config["handout"]["citations"])
    for spec in project.documents:
        yield get_roster_path(spec, context.sources)
        for language in spec.languages:
            for name in spec.chapters:
                paths = list_chapter_paths(name, language)
                yield from [path for path in paths if path in context.sources.user_files][:1]
    yield from map(project.get_demo_file, project.demos)
    yield from (f"{CLASSES_DIRECTORY}/{name}.py" for name in project.user_classes)
    yield from (f"{LABELS_DIRECTORY}/{figure.topic}.toml" for figure in project.figures.values())
    for dependency in context.executor.file_dependencies:
        if dependency.kind in (FILE, PRESENCE):
            yield posixpath.normpath(dependency.path)
