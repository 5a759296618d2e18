"""Write the chapters of an edition as HTML: the step that web pages and PDFs share."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from vcreport.cache.store import Cache
from vcreport.document.serialization import EncodedTree
from vcreport.executor.task import Stage, Task, Workflow, request_results
from vcreport.project.options import get_edition_languages
from vcreport.writers.html.chapters import WrittenChapter
from vcreport.writers.html.writer import ChapterContext
from vcreport.writers.images import PreparedImage
from vcreport.writers.rendered_figure import RenderedFigure
from vcreport.writers.resolved_document import ResolvedChapter, ResolvedDocument

# A chapter in one language, or in the two of the paired edition.
ChapterInputs = Sequence[tuple[EncodedTree, ChapterContext]]


class Medium(NamedTuple):
    """What differs between HTML for a screen, for paper and for slides."""

    stage: Stage
    # The suffix of the files that references to other documents lead to.
    link_suffix: str
    select_figure_svgs: Callable[[RenderedFigure], list[bytes]]
    select_image: Callable[[PreparedImage], bytes]
    # A module-level function, since its name is part of the cache key.
    write_chapter: Callable[[ChapterInputs, Cache], WrittenChapter]


def write_chapters(
    document: ResolvedDocument, edition: str, medium: Medium, cache: Cache
) -> Workflow[list[WrittenChapter]]:
    """Write each chapter in a task of its own, so that an edit rewrites only that chapter."""
    languages = get_edition_languages(edition)
    builders = [_ContextBuilder(document, language, edition, medium) for language in languages]
    translations = list(zip(*(document.chapters[language] for language in languages), strict=True))
    first_language_ids = {name[1:] for name in document.list_fragments(languages[0])}
    tasks = []
    for first, *others in translations:
        inputs = [(first.tree, builders[0].create_context(first))]
        # A chapter that exists in one language only is not paired with itself.
        if others and others[0].outline.language != first.outline.language:
            context = builders[1].create_context(others[0], first_language_ids)
            inputs.append((others[0].tree, context))
        tasks.append(Task(partial(medium.write_chapter, inputs, cache), WrittenChapter, inputs))
    results = yield from request_results(medium.stage, tasks)

    written_chapters = []
    for written, chapters in zip(results, translations, strict=True):
        rows = [replace(row, sides=list(map(Markup, row.sides))) for row in written.rows]
        part_headings = [chapter.part_heading for chapter in chapters]
        written_chapters.append(replace(written, rows=rows, parts=part_headings))
    return written_chapters


class _ContextBuilder:
    """Selects the part of a document that one chapter's HTML depends on."""

    def __init__(
        self, document: ResolvedDocument, language: str, edition: str, medium: Medium
    ) -> None:
        self._document = document
        self._language = language
        self._medium = medium
        self._external_urls = document.get_external_urls(language, edition, medium.link_suffix)
        self._title_anchor = document.get_title_anchor(language)
        self._exercises_by_solution: dict[str, str] = {}
        for chapter in document.chapters[language]:
            self._exercises_by_solution |= chapter.outline.exercise_by_solution

    def create_context(
        self, chapter: ResolvedChapter, used_ids: Collection[str] = ()
    ) -> ChapterContext:
        document, medium, outline = self._document, self._medium, chapter.outline
        target_names = dict.fromkeys(target.name for target in outline.targets)
        return ChapterContext(
            language=self._language,
            labels=document.renderer.labels[self._language]["page"],
            figures={
                name: medium.select_figure_svgs(document.figures[name, self._language])
                for name in outline.figures
            },
            images={path: medium.select_image(document.images[path]) for path in outline.images},
            duplicate_ids=[name for name in target_names if name in used_ids],
            solutions={
                solution: exercise
                for solution, exercise in self._exercises_by_solution.items()
                if exercise in target_names
            },
            external_urls={
                fragment: self._external_urls[fragment]
                for fragment in chapter.referenced_fragments
                if fragment in self._external_urls
            },
            root_path=document.root_url,
            sheet_mode=("key" if document.is_key else "blank") if document.variant else "",
            has_title_in_header=self._title_anchor == outline.targets[0].name,
            downloads=document.downloads.get((outline.name, self._language), ()),
        )
