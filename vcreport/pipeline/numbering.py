"""Number the whole handout. Every other document keeps or refers to these numbers."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from vcreport.bibliography.model import CitationContext
from vcreport.bibliography.tree import build_bibliography_chapter
from vcreport.document.outline import build_outline
from vcreport.errors import InputError
from vcreport.pipeline.bibliography import (
    BIBLIOGRAPHY_FILE,
    list_citation_groups,
    load_works,
    read_bibliography,
)
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.parsed_chapter import ChaptersByLanguage, ParsedChapter
from vcreport.project.options import LANGUAGES
from vcreport.project.sources import SETTINGS_FILE, resolve_setting_path
from vcreport.transforms.numbering import Numbering
from vcreport.transforms.typed_numbers import iter_number_warnings


class HandoutNumbering(Struct, frozen=True):
    """The numbers and the cited works of the handout in one language."""

    targets: Numbering
    citations: CitationContext


NumberingByLanguage = Mapping[str, HandoutNumbering]


def number_handout(context: BuildContext, handout: ChaptersByLanguage) -> NumberingByLanguage:
    citations = {
        language: collect_citations(context, chapters, language)
        for language, chapters in handout.items()
    }
    has_citations = any(cited.works for cited in citations.values())
    numbering = {}
    for language, chapters in handout.items():
        outlines = [chapter.outline for chapter in chapters]
        if has_citations:
            title = context.labels[language]["citations"]["heading"]
            empty_list = build_bibliography_chapter([], title, BIBLIOGRAPHY_FILE, language)
            outlines.append(build_outline(empty_list))
        targets = Numbering(outlines, context.labels[language]["page"])
        context.diagnostics.add_all(iter_number_warnings(targets))
        numbering[language] = HandoutNumbering(targets, citations[language])
    return numbering


def collect_citations(
    context: BuildContext, chapters: Sequence[ParsedChapter], language: str
) -> CitationContext:
    """Load the works that `chapters` cite, in the order of their first citation.

    Works that only solutions cite come last, so that the others have one number for all readers.
    """
    keys = [key for chapter in chapters for key in chapter.outline.citations]
    keys += [key for chapter in chapters for key in chapter.outline.solution_citations]
    entries = read_bibliography(context.sources, context.executor) if keys else {}
    # Any other key is a reference in Quarto's syntax, or an error when the chapter is resolved.
    known_keys = [key for key in dict.fromkeys(keys) if key in entries]
    works = load_works(known_keys, entries, context.executor)
    labels = {code: context.labels[code]["citations"] for code in LANGUAGES}
    style = context.project.config["handout"]["citations"]
    if not style.endswith(".csl"):
        return CitationContext(works, style, language, labels)
    path = resolve_setting_path(style)
    if path not in context.sources:
        message = f"handout.citations names {path}, which does not exist; save the style there"
        raise InputError(message, SETTINGS_FILE)
    groups = list_citation_groups([chapter.outline for chapter in chapters], set(known_keys))
    return CitationContext(works, path, language, labels, context.sources.read_text(path), groups)
