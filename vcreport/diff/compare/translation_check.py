"""Find the blocks that were edited in one language only between two builds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from vcreport.cache.store import Cache, get_cache_directory
from vcreport.diff.model import MergedDocument
from vcreport.diff.tree import (
    CONTAINER_KINDS,
    Change,
    DiffNode,
    MergedItem,
    format_nodes,
    get_children,
    has_edit,
)
from vcreport.errors import VcreportError
from vcreport.output.record_schema import TITLE_CHAPTER, Element
from vcreport.project.options import LANGUAGES
from vcreport.project.sources import read_sources
from vcreport.translations.alignment import PARAGRAPH
from vcreport.translations.edits import (
    OutdatedBlock,
    find_outdated_blocks,
    find_source_line,
    group_texts,
)
from vcreport.translations.source_blocks import TextBlock
from vcreport.translations.status import format_headline


def find_outdated_translations(
    documents: Sequence[MergedDocument], project_directory: Path
) -> list[OutdatedBlock]:
    """Return the outdated blocks of each chapter once, with their lines in the project."""
    versions_by_chapter: dict[tuple[str, str], dict[str, DiffNode]] = {}
    for document in documents:
        for chapter in document.chapters:
            if isinstance(chapter, DiffNode) and chapter.get_field("name") != TITLE_CHAPTER:
                key = document.name, chapter.get_field("name")
                versions_by_chapter.setdefault(key, {})[chapter.get_field("language")] = chapter
    outdated: dict[str, list[OutdatedBlock]] = {}
    for (_, name), versions in versions_by_chapter.items():
        is_bilingual = versions.keys() == set(LANGUAGES)
        if is_bilingual and not outdated.get(name) and any(map(has_edit, versions.values())):
            outdated[name] = _compare_versions(name, versions, project_directory)
    return [block for blocks in outdated.values() for block in blocks]


def describe_project_translations(project_directory: Path, use_cache: bool) -> list[str]:
    """Return a note for each mismatch, and each block that is outdated since it was accepted."""
    from vcreport.executor.executor import Executor
    from vcreport.pipeline.translation_status import check_translations

    executor = Executor(Cache(get_cache_directory() if use_cache else None))
    try:
        statuses = check_translations(read_sources(project_directory), executor, accept=False)
    except VcreportError as error:
        # The error may be in a language that the checked build does not contain.
        return [f"The translations could not be compared: {error}"]
    notes: list[str] = []
    for status in statuses:
        notes += map(format_headline, status.outdated)
        notes += (str(mismatch.create_diagnostic()) for mismatch in status.mismatches)
    return notes


def _compare_versions(
    name: str, versions: dict[str, DiffNode], project_directory: Path
) -> list[OutdatedBlock]:
    old_zh, new_zh, old_en, new_en = (
        _list_blocks(_select_nodes(versions[language], is_old)[0])
        for language in LANGUAGES
        for is_old in (True, False)
    )
    outdated = find_outdated_blocks(name, ("", ""), group_texts((old_zh, old_en)), (new_zh, new_en))
    if not outdated:
        return []

    from vcreport.pipeline.translation_status import read_chapter_blocks

    zh_source, en_source = read_chapter_blocks(project_directory, name)
    sides = [(*zh_source, new_zh), (*en_source, new_en)]
    located = []
    for block in outdated:
        edited_side, other = sides if block.language == LANGUAGES[0] else sides[::-1]
        file, line = edited_side[0], find_source_line(block.line, *edited_side[1:])
        other_file, other_line = other[0], find_source_line(block.counterpart_line, *other[1:])
        located.append(
            replace(
                block,
                file=file,
                line=line,
                counterpart_file=other_file,
                counterpart_line=other_line,
            )
        )
    return located


def _select_nodes(item: MergedItem, is_old: bool) -> list[DiffNode]:
    """Return the old or new version of `item`. Both include the derived changes."""
    if isinstance(item, Change):
        return item.old if is_old and not item.cause else item.new
    if item.merged_children is None:
        return [item]
    children: list[str | Element] = []
    for child in item.merged_children:
        for node in _select_nodes(child, is_old):
            children += (node.text if node.kind == "Text" else node.element, node.trailing_space)
    element = Element(item.kind, item.element.fields, list(filter(None, children)))
    return [DiffNode(element, trailing_space=item.trailing_space)]


def _list_blocks(chapter: DiffNode) -> list[TextBlock]:
    """Return the blocks of `chapter`. A record has no lines, so `line` is a one-based position."""
    positions = count(1)
    return [
        TextBlock(text.strip(), next(positions), kind) for kind, text in _iter_block_texts(chapter)
    ]


def _iter_block_texts(container: DiffNode) -> Iterator[tuple[str, str]]:
    children = get_children(container)
    if container.kind == "Box":
        head_size = 2 if [child.kind for child in children[1:2]] == ["Paragraph"] else 1
        kind = container.get_field("kind")
        yield kind, f"::: {kind} {format_nodes(children[:head_size]).lstrip()}"
        children = children[head_size:]
    for child in children:
        if child.kind in CONTAINER_KINDS and child.kind != "Row":
            yield from _iter_block_texts(child)
        else:
            yield PARAGRAPH if child.kind == "Paragraph" else child.kind, format_nodes([child])
