"""Load the cited works from report/references.bib, and format them.

A project's entries override built-in ones.
"""

from collections.abc import Mapping, Sequence, Set
from functools import cache, partial

from msgspec import Struct
from msgspec.json import encode

from vcreport.bibliography.inheritance import Entry, EntryLookup, resolve_inherited_fields
from vcreport.bibliography.model import CitationContext, Run, Work
from vcreport.bibliography.tree import build_bibliography_chapter
from vcreport.document.outline import CitationGroup, Outline, build_outline
from vcreport.document.serialization import EncodedTree, encode_tree
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.executor.task import JsonText, Stage, Task
from vcreport.fonts import require_glyphs
from vcreport.project.sources import Sources, decode_text
from vcreport.results.model import Json

BIBLIOGRAPHY_FILE = "report/references.bib"
_MAX_FILE_BYTES = 20 * 2**20
_READ_BIBLIOGRAPHY = Stage("Reading the bibliography", min_parallel_tasks=None)

# By key, the entries that one file has for it. They stay undecoded unless they are cited.
EntriesByKey = Mapping[str, JsonText]


class FormattedBibliography(Struct):
    """The text of a document's citations by group id, and its chapter of cited works."""

    citation_texts: dict[str, list[Run]]
    outline: Outline
    tree: EncodedTree


def read_bibliography(sources: Sources, executor: Executor) -> EntriesByKey:
    contents = sources.read_layers(BIBLIOGRAPHY_FILE, _MAX_FILE_BYTES)
    tasks = [Task(partial(_parse_entries, content), dict[str, JsonText]) for content in contents]
    entries: dict[str, JsonText] = {}
    for layer in executor.run_tasks(_READ_BIBLIOGRAPHY, tasks):
        entries |= layer
    return entries


def load_works(keys: Sequence[str], entries: EntriesByKey, executor: Executor) -> list[Work]:
    """Convert the entries with these `keys`. The others are not validated."""
    if not keys:
        return []
    find_parent = _create_entry_lookup(entries)
    cited_entries = [
        resolve_inherited_fields(_load_entry(entries[key]), find_parent) for key in keys
    ]
    task = Task(partial(_convert_entries, cited_entries), list[Work], encode(cited_entries))
    return executor.run_task(_READ_BIBLIOGRAPHY, task)


def list_citation_groups(outlines: Sequence[Outline], work_keys: Set[str]) -> list[CitationGroup]:
    """Return the citations whose keys are all in `work_keys`, with those of solutions last."""
    groups = [
        group
        for outline in outlines
        for group in outline.citation_groups
        if all(work.key in work_keys for work in group.works)
    ]
    return sorted(groups, key=lambda group: group.is_in_solution)


def format_bibliography(
    citations: CitationContext, outlines: Sequence[Outline], executor: Executor
) -> FormattedBibliography:
    """Format the citations in `outlines`, and list the works that they cite.

    Numbers and year suffixes are assigned among all works in `citations`.
    """
    groups = list_citation_groups(outlines, {work.key for work in citations.works})
    call = partial(_format_bibliography, citations, groups)
    task = Task(call, FormattedBibliography, encode([citations, groups]))
    return executor.run_task(_READ_BIBLIOGRAPHY, task)


def _format_bibliography(
    citations: CitationContext, groups: list[CitationGroup]
) -> FormattedBibliography:
    from vcreport.bibliography.styles import apply_style

    texts, entries = apply_style(citations, groups)
    cited_keys = {work.key for group in groups for work in group.works}
    entries = [entry for entry in entries if entry.work.key in cited_keys]
    if citations.csl_text:
        # A style adds its own terms and punctuation.
        require_glyphs(encode([texts, entries]).decode(), citations.style)
    title = citations.labels[citations.language]["heading"]
    chapter = build_bibliography_chapter(entries, title, BIBLIOGRAPHY_FILE, citations.language)
    texts_by_id = {group.get_id(): text for group, text in zip(groups, texts, strict=True)}
    return FormattedBibliography(texts_by_id, build_outline(chapter), encode_tree(chapter))


def _create_entry_lookup(entries: EntriesByKey) -> EntryLookup:
    """Return a function that finds a parent entry. As in BibTeX, the key's case is ignored."""

    @cache
    def index_lowercase_keys() -> EntriesByKey:
        return {key.lower(): entry for key, entry in entries.items()}

    def find_entry(key: str) -> Entry | None:
        encoded = entries.get(key) or index_lowercase_keys().get(key.lower())
        return None if encoded is None else _load_entry(encoded)

    return find_entry


def _load_entry(encoded: JsonText) -> Entry:
    """Decode the entries that have one key, and return the first. Reject one that differs."""
    entry, *duplicates = encoded.load()
    for duplicate in duplicates:
        if duplicate["fields"] != entry["fields"]:
            key, line = entry["key"], entry["line"]
            message = f"the key {key} is used on line {line} too; rename one of the two"
            raise InputError(message, BIBLIOGRAPHY_FILE, duplicate["line"])
    return dict(entry)


def _parse_entries(content: bytes) -> dict[str, JsonText]:
    from vcreport.bibliography.bibtex import parse_bibtex_entries

    entries_by_key: dict[str, list[Json]] = {}
    for entry in parse_bibtex_entries(decode_text(content, BIBLIOGRAPHY_FILE), BIBLIOGRAPHY_FILE):
        entries_by_key.setdefault(entry["key"], []).append(entry)
    return {key: JsonText.from_value(entries) for key, entries in entries_by_key.items()}


def _convert_entries(entries: list[Json]) -> list[Work]:
    from vcreport.bibliography.works import make_work

    works = [make_work(**entry) for entry in entries]
    for work in works:
        require_glyphs(encode(work).decode(), work.file, [work.line])
    return works
