"""Compare a project's translations with the accepted state, and record a new one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from vcreport.cache.store import Cache
from vcreport.document.names import make_anchor
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.fonts import use_project_fonts
from vcreport.pipeline.chapter_sources import has_cell_syntax, read_chapter_text, scan_chapter_file
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.settings import load_project, read_labels
from vcreport.pipeline.translations import (
    MismatchesByChapter,
    compare_chapters,
    exclude_accepted,
    find_chapter_files,
    list_bilingual_chapters,
)
from vcreport.project.cells import PLACEHOLDER_LANGUAGE, CodeCell
from vcreport.project.options import LANGUAGES, Options
from vcreport.project.sources import TRANSLATIONS_FILE, Sources, get_chapter_name, read_sources
from vcreport.translations.accepted_state import (
    create_entries,
    encode_entries,
    read_entries,
    select_baseline,
)
from vcreport.translations.edits import find_outdated_blocks, group_texts
from vcreport.translations.mismatches import list_mismatch_ids
from vcreport.translations.source_blocks import TextBlock, split_source
from vcreport.translations.status import ChapterStatus


def check_translations(sources: Sources, executor: Executor, accept: bool) -> list[ChapterStatus]:
    """Return the status of each bilingual chapter. With `accept`, then record the present state."""
    project = load_project(sources, Options(), executor)
    mismatches: MismatchesByChapter = {}
    with use_project_fonts(executor.fonts):
        labels = read_labels(sources, executor)
        results = run_demos(project, executor, project.user_modules)
        context = BuildContext(sources, Options(), executor, project, labels, results)
        for spec in project.documents:
            names = list_bilingual_chapters(sources, spec, spec.languages)
            names = [name for name in names if name not in mismatches]
            mismatches |= compare_chapters(context, spec, names, {})
    statuses = list(_iter_statuses(sources, executor, exclude_accepted(context, mismatches)))
    if accept and sources.directory and mismatches:
        _write_accepted_state(sources, executor, sources.directory / TRANSLATIONS_FILE, mismatches)
    return statuses


def read_chapter_blocks(project_directory: Path, anchor: str) -> list[tuple[str, list[TextBlock]]]:
    """Return the file and blocks, in each language, of the chapter that a record calls `anchor`.

    If the project cannot provide that chapter, return its conventional paths without blocks.
    """
    with suppress(InputError):
        sources = read_sources(project_directory)
        executor = Executor(Cache(None))
        names = {make_anchor(name): name for name in _list_chapter_names(sources)}
        name = names.get(anchor, anchor)
        return list(
            zip(
                find_chapter_files(sources, name),
                _read_versions(sources, executor, name),
                strict=True,
            )
        )
    return [(f"report/{language}/{anchor}.md", []) for language in LANGUAGES]


def _list_chapter_names(sources: Sources) -> set[str]:
    return set(map(get_chapter_name, sources.list_chapter_files()))


def _read_versions(
    sources: Sources, executor: Executor, name: str
) -> tuple[list[TextBlock], list[TextBlock]]:
    zh_file, en_file = find_chapter_files(sources, name)
    return _read_blocks(sources, executor, zh_file), _read_blocks(sources, executor, en_file)


def _read_blocks(sources: Sources, executor: Executor, file: str) -> list[TextBlock]:
    """Return the blocks of a chapter, with the code of each cell instead of its placeholder."""
    blocks = split_source(read_chapter_text(sources, executor, file))
    if has_cell_syntax(sources, file):
        cells = scan_chapter_file(sources, executor, file).cells
        for index, block in enumerate(blocks):
            if placeholder := re.match(rf"[`~]+{PLACEHOLDER_LANGUAGE}(\d+)", block.text):
                blocks[index] = _create_cell_block(cells[int(placeholder[1])])
    return blocks


def _create_cell_block(cell: CodeCell) -> TextBlock:
    options = cell.options
    values = {"fig-cap": options.fig_cap, "fig-alt": options.fig_alt, "tbl-cap": options.tbl_cap}
    captions = [
        f"#| {name}: {text}"
        for name, value in values.items()
        for text in ([value] if isinstance(value, str) else value)
        if text
    ]
    lines = [f"```{{{cell.language}}}", *captions, cell.code.strip(), "```"]
    return TextBlock("\n".join(lines), cell.line, "code")


def _iter_statuses(
    sources: Sources, executor: Executor, mismatches: MismatchesByChapter
) -> Iterator[ChapterStatus]:
    accepted = read_entries(sources.user_files.get(TRANSLATIONS_FILE))
    builtin_accepted = read_entries(sources.builtin_files.get(TRANSLATIONS_FILE))
    for name, chapter_mismatches in mismatches.items():
        versions = _read_versions(sources, executor, name)
        entries = accepted.get(name, [])
        if not entries:
            # The built-in state applies to a copy, but not to another chapter of the same name.
            texts = {block.text for blocks in versions for block in blocks}
            entries = builtin_accepted.get(name, [])
            shared_count = sum(not texts.isdisjoint(entry.zh + entry.en) for entry in entries)
            entries = entries if 2 * shared_count > len(entries) else []
        outdated = []
        if entries:
            baseline = select_baseline(entries, versions)
            files = find_chapter_files(sources, name)
            outdated = find_outdated_blocks(name, files, baseline, versions)
        yield ChapterStatus(name, bool(entries), outdated, chapter_mismatches)


def _write_accepted_state(
    sources: Sources, executor: Executor, path: Path, mismatches: MismatchesByChapter
) -> None:
    """Replace the file at `path` atomically. An unlisted chapter keeps its entries."""
    accepted = read_entries(sources.user_files.get(TRANSLATIONS_FILE))
    entries = {name: accepted[name] for name in _list_chapter_names(sources).intersection(accepted)}
    for name, chapter_mismatches in mismatches.items():
        groups = group_texts(_read_versions(sources, executor, name))
        entries[name] = create_entries(name, groups, list_mismatch_ids(chapter_mismatches))
    with TemporaryDirectory(prefix=".", dir=path.parent) as directory:
        staged_path = Path(directory, path.name)
        staged_path.write_bytes(encode_entries(entries))
        staged_path.replace(path)
