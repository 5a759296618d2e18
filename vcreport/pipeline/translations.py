"""Compare the two versions of each bilingual chapter, and warn where they differ."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from msgspec.msgpack import decode

from vcreport.diagnostics import Diagnostic
from vcreport.errors import VcreportError
from vcreport.executor.task import Stage, Task
from vcreport.pipeline.chapter_sources import find_chapter_file
from vcreport.pipeline.chapters import parse_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.parsed_chapter import ChaptersByLanguage, ParsedChapter
from vcreport.pipeline.required_demos import run_with_required_demos
from vcreport.pipeline.sheets import run_for_default_variant
from vcreport.project.documents import DocumentSpec, collect_languages
from vcreport.project.labels import LABELS_DIRECTORY, find_missing_labels
from vcreport.project.options import LANGUAGES
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import TRANSLATIONS_FILE, Sources
from vcreport.translations.invariants import BlockSummary
from vcreport.translations.mismatches import Mismatch, find_mismatches, list_mismatch_ids

_COMPARE_TRANSLATIONS = Stage("Comparing the translations", min_parallel_tasks=None)
_MAX_WARNINGS_PER_CHAPTER = 10

MismatchesByChapter = dict[str, list[Mismatch]]


def warn_about_translations(
    context: BuildContext, specs: Sequence[DocumentSpec], handout: ChaptersByLanguage
) -> None:
    """Report the missing labels, and the mismatches in `specs` that were not accepted."""
    built_languages = {
        spec.name: collect_languages(spec.select_editions(context.options)) for spec in specs
    }
    _warn_about_missing_labels(context, sorted(set().union(*built_languages.values())))
    mismatches: MismatchesByChapter = {}
    for spec in specs:
        names = list_bilingual_chapters(context.sources, spec, built_languages[spec.name])
        names = [name for name in names if name not in mismatches]
        # A language or a variant that this build does not publish must not fail it.
        try:
            mismatches |= compare_chapters(context, spec, names, handout)
        except VcreportError:
            for name in names:
                with suppress(VcreportError):
                    mismatches |= compare_chapters(context, spec, [name], handout)
    for chapter_mismatches in exclude_accepted(context, mismatches).values():
        diagnostics = [mismatch.create_diagnostic() for mismatch in chapter_mismatches]
        context.diagnostics.add_all(diagnostics[:_MAX_WARNINGS_PER_CHAPTER])
        if omitted := diagnostics[_MAX_WARNINGS_PER_CHAPTER:]:
            context.diagnostics.add_warning(
                f"the translations differ in {len(diagnostics)} items in total",
                omitted[0].file,
                hint="`vcreport translations` lists them",
            )


def find_chapter_files(sources: Sources, name: str) -> tuple[str, str]:
    """Return the Chinese and the English file, which are equal for a one-language chapter."""
    return find_chapter_file(sources, name, "zh"), find_chapter_file(sources, name, "en")


def list_bilingual_chapters(
    sources: Sources, spec: DocumentSpec, built_languages: Collection[str]
) -> list[str]:
    """Return the chapters of `spec` that have two versions, of which the project has one or both.

    A version in a language that is not built counts only if the project wrote and declares it.
    """
    names = []
    for name in spec.chapters:
        files = find_chapter_files(sources, name)
        user_languages = {
            language
            for language, file in zip(LANGUAGES, files, strict=True)
            if file in sources.user_files
        }
        languages = user_languages.intersection(spec.languages).union(built_languages)
        if files[0] != files[1] and user_languages and languages.issuperset(LANGUAGES):
            names.append(name)
    return names


def compare_chapters(
    context: BuildContext, spec: DocumentSpec, names: Sequence[str], handout: ChaptersByLanguage
) -> MismatchesByChapter:
    """Return the mismatches of the chapters `names` of `spec`. Reuse those parsed in `handout`."""
    if not names:
        return {}
    if spec.kind == "sheet":
        parse = partial(_parse_versions, names=names, handout={})
        versions = run_for_default_variant(context, spec, parse)
    else:
        # A demo that only the unpublished language reads must stay out of the build's results.
        pending_demos = set(context.project.demos).difference(context.results.metadata)
        parse = partial(_parse_versions, names=names, handout=handout)
        versions = run_with_required_demos(context, pending_demos, parse)
    tasks = []
    for zh, en in versions:
        files = zh.outline.file, en.outline.file
        call = partial(_compare_summaries, files, zh.block_summaries, en.block_summaries)
        tasks.append(Task(call, list[Mismatch]))
    return dict(zip(names, context.executor.run_tasks(_COMPARE_TRANSLATIONS, tasks), strict=True))


def exclude_accepted(context: BuildContext, mismatches: MismatchesByChapter) -> MismatchesByChapter:
    """Return `mismatches` without those that the project accepted as deliberate."""
    file = context.sources.user_files.get(TRANSLATIONS_FILE)
    if file is None or not any(mismatches.values()):
        return mismatches
    key = [file.get_checksum(context.executor.cache)]
    task = Task(partial(_read_accepted_differences, file), set[tuple[str, str]], key)
    accepted = context.executor.run_task(_COMPARE_TRANSLATIONS, task)
    remaining = {}
    for name, listed_mismatches in mismatches.items():
        pairs = zip(listed_mismatches, list_mismatch_ids(listed_mismatches), strict=True)
        # If one of several equal mismatches is new, it is unknown which, so all are reported.
        new_descriptions = {item.descriptions for item, id in pairs if (name, id) not in accepted}
        remaining[name] = [
            item for item in listed_mismatches if item.descriptions in new_descriptions
        ]
    return remaining


def _parse_versions(
    context: BuildContext, names: Sequence[str], handout: ChaptersByLanguage
) -> list[tuple[ParsedChapter, ParsedChapter]]:
    versions = []
    for language in LANGUAGES:
        chapters = {chapter.outline.name: chapter for chapter in handout.get(language, ())}
        missing_names = [name for name in names if name not in chapters]
        parsed = parse_chapters(context, missing_names, [language])[language]
        chapters |= zip(missing_names, parsed, strict=True)
        versions.append([chapters[name] for name in names])
    return list(zip(*versions, strict=True))


def _compare_summaries(files: tuple[str, str], zh: bytes, en: bytes) -> list[Mismatch]:
    versions = decode(zh, type=list[BlockSummary]), decode(en, type=list[BlockSummary])
    return find_mismatches(files, versions)


def _read_accepted_differences(file: SourceFile) -> set[tuple[str, str]]:
    from vcreport.translations.accepted_state import read_entries

    return {
        (name, entry.difference)
        for name, entries in read_entries(file).items()
        for entry in entries
        if entry.difference
    }


def _warn_about_missing_labels(context: BuildContext, languages: list[str]) -> None:
    sources, executor = context.sources, context.executor
    files = sources.compute_fingerprint(
        executor.cache, lambda path: path.startswith(LABELS_DIRECTORY)
    )
    key = files, sorted(sources.user_files), languages
    task = Task(partial(find_missing_labels, sources, languages), list[Diagnostic], key)
    context.diagnostics.add_all(executor.run_task(_COMPARE_TRANSLATIONS, task))
