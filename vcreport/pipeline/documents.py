"""Resolve selections of parsed chapters into documents that are ready for the writers."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from vcreport.bibliography.tree import BIBLIOGRAPHY_CHAPTER_NAME
from vcreport.document.outline import Outline
from vcreport.document.visitor import extract_plain_text
from vcreport.errors import InputError
from vcreport.output.artifacts import Artifact
from vcreport.pipeline.chapters import Selection
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.figures import FigureUse, draw_figures
from vcreport.pipeline.images import load_template_image, prepare_images
from vcreport.pipeline.linked_files import load_attachments
from vcreport.pipeline.numbering import NumberingByLanguage
from vcreport.pipeline.parsed_chapter import iter_all_chapters
from vcreport.pipeline.references import OutputPaths, resolve_chapters
from vcreport.project.documents import HANDOUT_NAME, DocumentSpec
from vcreport.project.options import SOLUTIONS_NAME
from vcreport.project.variants import get_roster_path
from vcreport.results.model import Json
from vcreport.runtime.jobs import DrawnFigure
from vcreport.writers.figure_svg import MOBILE_RENDITION, SLIDE_RENDITION
from vcreport.writers.images import PreparedImage
from vcreport.writers.resolved_document import ResolvedDocument
from vcreport.writers.target_index import TargetIndex
from vcreport.writers.templates import TemplateRenderer

_MAX_TITLE_PARTS = 3


class ResolvedDocuments(NamedTuple):
    """Documents, and the files that any of them shows or links to."""

    documents: list[ResolvedDocument]
    figures: dict[tuple[str, str], DrawnFigure]
    images: dict[str, PreparedImage]
    attachments: list[Artifact]
    target_index: TargetIndex


def resolve_documents(
    context: BuildContext,
    selections: Sequence[Selection],
    numbering: NumberingByLanguage,
    target_index: TargetIndex | None = None,
) -> ResolvedDocuments:
    """Resolve `selections`. Notes are added to `target_index`, which defaults to a new one."""
    target_index = target_index or TargetIndex()
    chapters = iter_all_chapters(*(selection.chapters for selection in selections))
    outlines = [chapter.outline for chapter in chapters]
    _reject_roster_references(context, outlines)
    image_locations: dict[str, tuple[str, int | None]] = {}
    for outline in outlines:
        image_locations |= {path: (outline.file, line) for path, line in outline.images.items()}
    image_sources = context.sources
    if any(path not in image_sources for path in image_locations):
        from vcreport.pipeline.cells import add_cell_images

        image_sources = add_cell_images(context, image_locations)
    images = prepare_images(image_sources, context.executor, image_locations)
    attachments = load_attachments(context, outlines)
    for outline in outlines:
        context.diagnostics.add_all(outline.diagnostics)
    output_paths = OutputPaths(
        {path: image.name for path, image in images.items()},
        {path: attachment.name for path, attachment in attachments.items()},
    )
    resolved_chapters = [
        resolve_chapters(context, selection.chapters, numbering, output_paths)
        for selection in selections
    ]
    figures = _draw_selected_figures(context, selections)
    rendered_figures = {key: figure.rendered for key, figure in figures.items()}

    documents = []
    for selection, chapters_by_language in zip(selections, resolved_chapters, strict=True):
        title = _get_title(selection)
        document = ResolvedDocument(
            selection.spec,
            title,
            _create_document_renderer(context, selection.spec, title),
            chapters_by_language,
            rendered_figures,
            images,
            target_index,
            context.variant,
            context.is_key,
            has_home_link=len(context.project.documents) > 1 and not context.is_key,
        )
        documents.append(document)
    _index_targets(documents, target_index)
    return ResolvedDocuments(documents, figures, images, list(attachments.values()), target_index)


def create_template_renderer(context: BuildContext) -> TemplateRenderer:
    """Return the renderer of the whole handout and the home page."""
    demos = copy(context.results.values)
    if not context.should_show_solutions(SOLUTIONS_NAME):
        demos.pop(SOLUTIONS_NAME, None)
    return TemplateRenderer(
        context.sources,
        context.project.config,
        demos,
        context.labels,
        context.project.documents[0].select_editions(context.options),
        context.options.formats,
        partial(load_template_image, context.sources, context.executor),
        context.used_paths,
    )


def _create_document_renderer(
    context: BuildContext, spec: DocumentSpec, title: Json
) -> TemplateRenderer:
    renderer = create_template_renderer(context.for_document(spec))
    if spec.name == HANDOUT_NAME:
        return renderer
    handout = context.project.config["handout"]
    course = handout["course"] or handout["title"]
    return replace(
        renderer,
        demos=renderer.demos if spec.kind == "notes" else {},
        editions=spec.select_editions(context.options),
        formats=spec.select_formats(context.options),
        front_matter_overrides={"title": title, "course": course, "date": spec.date},
    )


def _get_title(selection: Selection) -> Json:
    """Return the configured title, or else the chapters' titles in each language."""
    if selection.spec.title:
        return selection.spec.title
    titles = {}
    for language, chapters in selection.chapters.items():
        parts = [
            extract_plain_text(chapter.outline.targets[0].title)
            for chapter in chapters
            if chapter.outline.targets and chapter.outline.name != BIBLIOGRAPHY_CHAPTER_NAME
        ]
        if len(parts) > _MAX_TITLE_PARTS:
            parts = [parts[0], "…", parts[-1]]
        titles[language] = " · ".join(parts)
    return titles


def _draw_selected_figures(
    context: BuildContext, selections: Sequence[Selection]
) -> dict[tuple[str, str], DrawnFigure]:
    uses = []
    for selection in selections:
        for language, chapters in selection.chapters.items():
            for outline in (chapter.outline for chapter in chapters):
                for name, line in outline.figures.items():
                    uses.append(FigureUse(name, language, outline.file, line))
    options = context.options
    formats = options.figure_formats
    if "html" in options.formats:
        formats += (MOBILE_RENDITION,)
    if "pdf" in options.formats and any(spec.kind == "slides" for spec, _ in selections):
        formats += (SLIDE_RENDITION,)
    return draw_figures(context, uses, formats)


def _index_targets(documents: Sequence[ResolvedDocument], target_index: TargetIndex) -> None:
    """Add the handout last: a reference leads to a week's notes if possible."""
    notes = [document for document in documents if document.spec.kind == "notes"]
    for document in sorted(notes, key=lambda document: document.spec.name == HANDOUT_NAME):
        for language in document.chapters:
            fragments = document.list_fragments(language)
            target_index.add_targets(document.stem, document.renderer.editions, language, fragments)


def _reject_roster_references(context: BuildContext, outlines: Sequence[Outline]) -> None:
    rosters = {get_roster_path(spec, context.sources) for spec in context.project.documents}
    for outline in outlines:
        for path, line in (outline.links | outline.data_files).items():
            if path in rosters:
                message = f"{path} is a sheet's roster, and this would publish the students' names"
                raise InputError(message, outline.file, line)
