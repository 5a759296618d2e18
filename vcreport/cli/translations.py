"""Implement `vcreport translations`."""

from collections.abc import Iterator, Sequence

from vcreport.cache.store import Cache, get_cache_directory
from vcreport.diff.text import escape_control_characters, format_count
from vcreport.executor.executor import Executor
from vcreport.pipeline.translation_status import check_translations
from vcreport.project.sources import TRANSLATIONS_FILE, get_project_directory, read_sources
from vcreport.translations.status import ChapterStatus, format_headline, list_labelled_texts

_ACCEPT_COMMAND = "`vcreport translations --accept`"


def report_translations(project: str | None, *, accept: bool, jobs: int, cache: bool) -> int:
    """Print the state of the translations in `project`, and return the exit status."""
    sources = read_sources(get_project_directory(project))
    executor = Executor(Cache(get_cache_directory() if cache else None), jobs)
    statuses = check_translations(sources, executor, accept)
    if not statuses:
        print("The project has no chapter of its own in two languages.")
        return 0
    for line in _format_acceptance(statuses) if accept else _format_statuses(statuses):
        print(escape_control_characters(line))
    return int(not accept and any(status.is_outdated for status in statuses))


def _format_acceptance(statuses: Sequence[ChapterStatus]) -> Iterator[str]:
    for status in statuses:
        for mismatch in status.mismatches:
            yield f"Accepted as deliberate: {mismatch.create_diagnostic()._replace(hint='')}"
    yield f"{TRANSLATIONS_FILE}: accepted {format_count(len(statuses), 'chapter')}"


def _format_statuses(statuses: Sequence[ChapterStatus]) -> Iterator[str]:
    for status in statuses:
        for block in status.outdated:
            yield format_headline(block)
            for label, text in list_labelled_texts(block):
                prefix = f"  {label}:".ljust(11)
                for line in text.split("\n"):
                    yield prefix + line
                    prefix = " " * len(prefix)
            yield ""
        for mismatch in status.mismatches:
            yield f"Warning: {mismatch.create_diagnostic()._replace(hint='')}"
    if new_names := [status.name for status in statuses if not status.has_baseline]:
        yield (
            f"Not accepted yet, so edits are not tracked: {', '.join(new_names)}. "
            f"Run {_ACCEPT_COMMAND} once both languages agree."
        )
    if outdated_count := sum(status.is_outdated for status in statuses):
        yield (
            f"Out of date: {format_count(outdated_count, 'chapter')}. Update the translation, "
            f"or run {_ACCEPT_COMMAND} if it needs no change."
        )
    elif tracked_count := len(statuses) - len(new_names):
        yield f"Up to date: {format_count(tracked_count, 'chapter')}."
