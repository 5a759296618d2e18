"""Resolve the numbers, references, citations, links and data tables of a document's chapters."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from vcreport.bibliography.model import CitationContext
from vcreport.bibliography.tree import CitationTexts
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Reference
from vcreport.document.outline import Outline
from vcreport.document.serialization import EncodedTree, decode_tree, encode_tree
from vcreport.errors import InputError, VcreportError, raise_errors
from vcreport.executor.task import Task
from vcreport.pipeline.bibliography import BIBLIOGRAPHY_FILE, format_bibliography, read_bibliography
from vcreport.pipeline.chapters import search_unlisted_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.linked_files import read_data_tables
from vcreport.pipeline.numbering import NumberingByLanguage, collect_citations
from vcreport.pipeline.parsed_chapter import ChaptersByLanguage, ParsedChapter
from vcreport.project.toml_files import suggest_name
from vcreport.results.model import Json
from vcreport.transforms.claim_sentences import iter_claim_sentences
from vcreport.transforms.numbering import Numbering, Referent
from vcreport.transforms.references import ResolveContext, resolve_chapter
from vcreport.writers.base import WRITE_CHAPTERS_IN_PROCESS
from vcreport.writers.markdown.document_writer import get_picture_urls
from vcreport.writers.markdown.writer import SentenceWriter
from vcreport.writers.resolved_document import ResolvedChapter


class OutputPaths(Struct, frozen=True):
    """The path in the output of each image and attachment, by its path in the project."""

    images: Mapping[str, str] = {}
    attachments: Mapping[str, str] = {}


class _ResolvedTree(Struct):
    tree: EncodedTree
    claim_sentences: dict[str, str]
    referenced_fragments: list[str]


def resolve_chapters(
    context: BuildContext,
    document: ChaptersByLanguage,
    handout: NumberingByLanguage,
    output_paths: OutputPaths,
) -> dict[str, list[ResolvedChapter]]:
    """Return the chapters by language.

    If one language cites a work, each gets a list of works, so that their chapters pair.
    """
    citations = {}
    bibliographies = {}
    for language, chapters in document.items():
        works = collect_citations(context, chapters, language).works
        # The handout's works come first, so that a work has one label in every document.
        all_works = {work.key: work for work in (*handout[language].citations.works, *works)}
        citations[language] = replace(handout[language].citations, works=list(all_works.values()))
        if works:
            outlines = [chapter.outline for chapter in chapters]
            bibliographies[language] = format_bibliography(
                citations[language], outlines, context.executor
            )

    resolved = {}
    for language, chapters in document.items():
        citation_texts: CitationTexts = {}
        if bibliographies:
            bibliography = bibliographies.get(language) or next(iter(bibliographies.values()))
            citation_texts = bibliography.citation_texts
            chapters = [*chapters, ParsedChapter(bibliography.outline, bibliography.tree)]
        resolved[language] = _resolve_language(
            context,
            chapters,
            handout[language].targets,
            citations[language],
            citation_texts,
            output_paths,
        )
    return resolved


def _resolve_language(
    context: BuildContext,
    chapters: Sequence[ParsedChapter],
    handout_numbering: Numbering,
    citations: CitationContext,
    citation_texts: CitationTexts,
    output_paths: OutputPaths,
) -> list[ResolvedChapter]:
    labels = context.labels[citations.language]["page"]
    outlines = [chapter.outline for chapter in chapters]
    numbering = Numbering(
        outlines, labels, handout_numbering, restart_numbers=context.variant is not None
    )
    trees = {chapter.outline.name: chapter.tree for chapter in chapters}
    attachments = output_paths.attachments
    tasks = []
    for numbered in numbering.chapters:
        outline = numbered.outline
        group_ids = [group.get_id() for group in outline.citation_groups]
        resolve_context = ResolveContext(
            numbered.numbers,
            find_referents(context, numbering, outline, citations),
            {path: attachments[path] for path in outline.links if path in attachments},
            read_data_tables(context, outline),
            {
                group_id: citation_texts[group_id]
                for group_id in group_ids
                if group_id in citation_texts
            },
            _read_listings(context, outline),
        )
        picture_urls = get_picture_urls(outline, citations.language, output_paths.images)
        tree = trees[outline.name]
        call = partial(_resolve_tree, tree, resolve_context, labels, picture_urls)
        key = (tree, encode([resolve_context, labels, picture_urls]))
        tasks.append(Task(call, _ResolvedTree, key))
    results = context.executor.run_tasks(WRITE_CHAPTERS_IN_PROCESS, tasks)
    return [
        ResolvedChapter(
            numbered.outline,
            numbered.part,
            result.tree,
            result.claim_sentences,
            result.referenced_fragments,
        )
        for numbered, result in zip(numbering.chapters, results, strict=True)
    ]


def _read_listings(context: BuildContext, outline: Outline) -> list[str]:
    if not outline.listings:
        return []
    from vcreport.pipeline.listings import read_listing

    return [read_listing(context, listing, outline.file) for listing in outline.listings]


def find_referents(
    context: BuildContext, numbering: Numbering, outline: Outline, citations: CitationContext
) -> dict[str, Referent]:
    """Look up each reference. What follows an @ is one too, unless the bibliography has it."""
    work_keys = {work.key for work in citations.works}
    lines_by_name = dict(outline.references)
    for key, line in (outline.citations | outline.solution_citations).items():
        if key not in work_keys:
            lines_by_name[key] = line
    referents = {}
    errors: list[VcreportError] = []
    for written_name, line in lines_by_name.items():
        name = make_anchor(written_name)
        referent = numbering.find_referent(name, outline)
        if referent is None:
            unlisted = search_unlisted_chapters(context, name, citations.language)
            referent = numbering.find_omitted_referent(name, unlisted)
        if referent is None:
            message = _describe_unknown_name(context, written_name, numbering, outline)
            errors.append(InputError(message, outline.file, line))
        else:
            referents[written_name] = referent
    raise_errors(errors)
    return referents


def _describe_unknown_name(
    context: BuildContext, name: str, numbering: Numbering, outline: Outline
) -> str:
    if name in outline.references:
        return f"nothing is named {name!r}; {suggest_name(name, numbering.list_explicit_names())}"
    known = [
        *sorted(read_bibliography(context.sources, context.executor)),
        *numbering.list_explicit_names(),
    ]
    return (
        f"{BIBLIOGRAPHY_FILE} has no entry {name!r}, and nothing is named so (a plain @ is \\@); "
        f"{suggest_name(name, known)}"
    )


def _resolve_tree(
    tree: EncodedTree, resolve_context: ResolveContext, labels: Json, picture_urls: dict[str, str]
) -> _ResolvedTree:
    chapter = decode_tree(tree)
    resolve_chapter(chapter, resolve_context)
    writer = SentenceWriter(chapter, labels, picture_urls)
    sentences: dict[str, str] = {}
    for claim_id, segments in iter_claim_sentences(chapter):
        texts = (sentences.get(claim_id, ""), writer.write_sentence(segments))
        sentences[claim_id] = " ".join(dict.fromkeys(filter(None, texts)))
    fragments = sorted({node.address for node in chapter.find_all(Reference) if node.address})
    return _ResolvedTree(encode_tree(chapter), sentences, fragments)
