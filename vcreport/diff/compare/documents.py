"""Compare the records of two builds, separating each document's edits from its derived changes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from vcreport.diff.compare.causes import CauseIndex
from vcreport.diff.compare.merge import merge_chapter
from vcreport.diff.compare.passages import extract_passages
from vcreport.diff.model import (
    CHAPTER_ORDER,
    WHOLE_DOCUMENT,
    Changes,
    DerivedChanges,
    FileChange,
    MergedDocument,
    ProseChange,
)
from vcreport.diff.snapshots.legacy_format import convert_markdown_to_record, parse_paragraph
from vcreport.diff.snapshots.schema import parse_record
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.text import mask_numbers
from vcreport.diff.tree import (
    ORIGIN_OTHER_CHANGES,
    ORIGIN_SETTINGS,
    Cause,
    Change,
    DiffNode,
    MergedItem,
    find_heading,
    format_nodes,
    get_children,
    iter_changes,
)
from vcreport.output.record_schema import TITLE_CHAPTER, Element, Record
from vcreport.project.documents import HANDOUT_NAME

# The qualified name of a document, and its language.
DocumentKey = tuple[str, str]
# The kinds of file that contain a document's text, in order of preference.
_TEXT_FILE_KINDS = ("record", "markdown")


def compare_documents(
    old: BuildSnapshot, new: BuildSnapshot, changes: Changes, causes: CauseIndex
) -> Changes:
    """Return `changes` with the edits, derived changes, merged documents and sheet figures."""
    result = replace(
        changes, prose=[], folded=[], figures=[], merged_documents=[], notes=list(changes.notes)
    )
    find_origin = cache(partial(_find_unpublished_origin, old, new))
    for (name, language), old_record, new_record in _iter_record_pairs(old, new, changes):
        if old_record is None or new_record is None:
            remark = "added" if old_record is None else "removed"
            result.prose.append(ProseChange(WHOLE_DOCUMENT, name, language, [], remark, name))
            continue
        document_causes = causes.create_document_view(find_origin, is_variant=new_record.is_sheet)
        if _get_chapter_names(old_record) != _get_chapter_names(new_record):
            document_causes.add_path(("chapters",), Cause(ORIGIN_SETTINGS))
        chapters = list(_merge_chapters(old_record, new_record, document_causes))
        document = MergedDocument(name, language, old_record.kinds | new_record.kinds, chapters)
        result.merged_documents.append(document)
        result.prose.extend(_iter_prose_changes(document, old_record, new_record))
        result.folded.extend(_iter_derived_changes(document))
        for figure in _iter_changed_sheet_pictures(document.base_name, old_record, new_record):
            if figure not in result.figures:
                result.figures.append(figure)
    result.prose.extend(_iter_document_order_changes(old, new))
    return _reclassify_unedited_legacy_chapters(result, old, new)


def _find_unpublished_origin(old: BuildSnapshot, new: BuildSnapshot, source: str) -> str:
    """Return the origin of `source` if a build does not publish its value, and otherwise ""."""
    section, *keys = source.split("/")
    if section not in ("config", "demos", "claims") or not keys:
        return ""
    name = keys[0].partition(".")[0] if section == "claims" else keys[0]
    for snapshot in (old, new):
        entry = snapshot.manifest.demos.get(name)
        if not snapshot.has_current_format or (entry and not entry.partial):
            continue
        if section == "demos":
            return name
        is_for_students = snapshot.manifest.options.is_for_students
        if section == "config" and not is_for_students and name in snapshot.results["config"]:
            continue
        value = snapshot.results[section]
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else value
        # Only a scalar is known to be published in full.
        if section == "config" and (value is None or isinstance(value, dict | list)):
            return ORIGIN_SETTINGS
        if section == "claims" and value is None and is_for_students:
            return name
    return ""


def _iter_record_pairs(
    old: BuildSnapshot, new: BuildSnapshot, changes: Changes
) -> Iterator[tuple[DocumentKey, Record | None, Record | None]]:
    """Yield the old and new record of each document, with None where a build lacks the document.

    If a build has no record, the Markdown is used. If it has only results, the claims are used.
    """
    shared_languages = sorted(old.languages & new.languages)
    if not old.files or not new.files:
        for language in shared_languages:
            yield (HANDOUT_NAME, language), *_create_claim_records(old, new, language, changes)
        return
    old_documents, new_documents = _index_text_files(old), _index_text_files(new)
    for key in sorted(
        {*old_documents, *new_documents}, key=lambda key: (key[0] != HANDOUT_NAME, key)
    ):
        _, language = key
        if language not in shared_languages:
            continue
        if key not in old_documents:
            yield key, None, Record(chapters=[])
        elif key not in new_documents:
            yield key, Record(chapters=[]), None
        else:
            old_names, new_names = old_documents[key], new_documents[key]
            if kind := _select_text_file_kind(old, new, old_names, new_names):
                yield key, _read_record(old, old_names[kind]), _read_record(new, new_names[kind])


def _iter_document_order_changes(old: BuildSnapshot, new: BuildSnapshot) -> Iterator[ProseChange]:
    """Yield the change of the order in which the home page lists the documents, if there is one."""
    old_names, new_names = old.manifest.documents, new.manifest.documents
    old_order = [name for name in old_names if name in new_names]
    new_order = [name for name in new_names if name in old_names]
    if old_order != new_order:
        remark = f"now in the order {', '.join(name for name in new_names if name != HANDOUT_NAME)}"
        for language in sorted(old.languages & new.languages):
            yield ProseChange(CHAPTER_ORDER, "The documents", language, [], remark)


def _index_text_files(snapshot: BuildSnapshot) -> dict[DocumentKey, dict[str, str]]:
    """Map each document to the names of the files that contain its text, by kind."""
    names_by_document: dict[DocumentKey, dict[str, str]] = {}
    for name, entry in snapshot.entries.items():
        if entry.kind in _TEXT_FILE_KINDS:
            key = entry.qualified_document_name, entry.edition
            names_by_document.setdefault(key, {})[entry.kind] = name
    return names_by_document


def _select_text_file_kind(
    old: BuildSnapshot, new: BuildSnapshot, old_names: dict[str, str], new_names: dict[str, str]
) -> str | None:
    """Return the kind of file by which to compare a document, or None if none is in both builds."""
    shared_kinds = [
        kind
        for kind in _TEXT_FILE_KINDS
        if old_names.get(kind) in old.files and new_names.get(kind) in new.files
    ]
    if len(shared_kinds) == len(_TEXT_FILE_KINDS):
        # If the records are equal, only a manual edit of the Markdown remains to be found.
        has_equal_records = old.files[old_names["record"]] == new.files[new_names["record"]]
        if has_equal_records and (
            old.is_edited(old_names["markdown"]) or new.is_edited(new_names["markdown"])
        ):
            return "markdown"
    return shared_kinds[0] if shared_kinds else None


def _read_record(snapshot: BuildSnapshot, name: str) -> Record:
    entry = snapshot.entries[name]
    if entry.kind == "record":
        return parse_record(snapshot.files[name], f"{snapshot.location}/{name}")
    return convert_markdown_to_record(snapshot.read_text(name), entry.edition)


def _create_claim_records(
    old: BuildSnapshot, new: BuildSnapshot, language: str, changes: Changes
) -> tuple[Record, Record]:
    """Create an old and a new record, with one chapter for each claim that did not flip.

    If any setting or value changed, numbers are masked, since only words can then reveal an edit.
    """
    flipped_ids = {conclusion.id for conclusion in changes.conclusions}
    records = Record(chapters=[]), Record(chapters=[])
    for claim_id, new_claim in new.results["claims"].items():
        old_claim = old.results["claims"].get(claim_id)
        if old_claim is None or claim_id in flipped_ids:
            continue
        sentences = [claim["sentence"].get(language, "") for claim in (old_claim, new_claim)]
        if _has_changed_inputs(changes):
            old_values, new_values = repr(old_claim.get("values")), repr(new_claim.get("values"))
            if mask_numbers(old_values) != mask_numbers(new_values):
                continue
            sentences = list(map(mask_numbers, sentences))
        for record, sentence in zip(records, sentences, strict=True):
            fields = {"name": claim_id, "language": language}
            record.chapters.append(Element("Chapter", fields, [parse_paragraph(sentence)]))
    return records


def _has_changed_inputs(changes: Changes) -> bool:
    """Return whether any setting or value that a chapter could print has changed."""
    return bool(changes.settings or changes.values or changes.simulated)


def _iter_changed_sheet_pictures(sheet_name: str, old: Record, new: Record) -> Iterator[FileChange]:
    for name in sorted(old.pictures.keys() & new.pictures.keys()):
        if old.pictures[name] != new.pictures[name]:
            yield FileChange(f"{name} in {sheet_name}", "its content changed")


def _get_chapter_names(record: Record) -> list[str]:
    return [chapter.fields.get("name", "") for chapter in record.chapters]


def _merge_chapters(old: Record, new: Record, causes: CauseIndex) -> Iterator[MergedItem]:
    """Yield the merged chapters in their new order, followed by the removed chapters."""
    old_chapters = {chapter.fields.get("name"): DiffNode(chapter) for chapter in old.chapters}
    new_chapters = {chapter.fields.get("name"): DiffNode(chapter) for chapter in new.chapters}
    for name, chapter in new_chapters.items():
        if name not in old_chapters:
            yield Change([], [chapter])
        elif old_chapters[name] == chapter:
            yield chapter
        else:
            yield merge_chapter(old_chapters[name], chapter, causes)
    for name, chapter in old_chapters.items():
        if name not in new_chapters:
            yield Change([chapter], [])


def _iter_prose_changes(
    document: MergedDocument, old: Record, new: Record
) -> Iterator[ProseChange]:
    """Yield the added, removed and edited chapters, and any change of their order."""
    for item in document.chapters:
        if isinstance(item, Change):
            (chapter,) = item.new or item.old
            passages = []
            remark = "added" if item.new else "removed"
        else:
            chapter = item
            passages = [passage for passage, _ in extract_passages(chapter, document.box_labels)]
            remark = ""
        if passages or remark:
            name, title = chapter.get_field("name"), _format_chapter_title(chapter)
            yield ProseChange(name, title, document.language, passages, remark, document.name)

    old_names, new_names = _get_chapter_names(old), _get_chapter_names(new)
    old_order = [name for name in old_names if name in new_names]
    new_order = [name for name in new_names if name in old_names]
    if old_order != new_order:
        listed_names = ", ".join(name for name in new_names if name != TITLE_CHAPTER)
        remark = f"now in the order {listed_names}"
        yield ProseChange(
            CHAPTER_ORDER, "The chapters", document.language, [], remark, document.name
        )


def _format_chapter_title(chapter: DiffNode) -> str:
    heading = find_heading(chapter)
    if heading is None:
        return chapter.get_field("name")
    return f"{heading.get_field('number')} {format_nodes(get_children(heading))}".strip()


def _iter_derived_changes(document: MergedDocument) -> Iterator[DerivedChanges]:
    """Yield the derived changes of each chapter, grouped by `Cause.group_key`."""
    for chapter in document.chapters:
        if isinstance(chapter, Change):
            continue
        count_by_group = Counter(
            change.cause.group_key for change in iter_changes(chapter) if change.cause
        )
        wording_changes = extract_passages(chapter, document.box_labels, derived_wording=True)
        for (origin, is_noise), count in count_by_group.items():
            passages = [
                passage
                for passage, change in wording_changes
                if change.cause and change.cause.group_key == (origin, is_noise)
            ]
            name = chapter.get_field("name")
            yield DerivedChanges(
                name, document.language, count, origin, is_noise, passages, document.name
            )


def _reclassify_unedited_legacy_chapters(
    changes: Changes, old: BuildSnapshot, new: BuildSnapshot
) -> Changes:
    """Reclassify the prose changes of a chapter as derived if its source is unchanged.

    This applies to two builds of format 1, whose manifests have a fingerprint of each chapter.
    """
    if not _has_changed_inputs(changes):
        return changes
    is_markdown_edited = _has_edited_markdown(old) or _has_edited_markdown(new)
    edits = []
    derived_changes = list(changes.folded)
    for prose in changes.prose:
        old_fingerprint = old.manifest.chapters.get(prose.language, {}).get(prose.chapter)
        new_fingerprint = new.manifest.chapters.get(prose.language, {}).get(prose.chapter)
        if old_fingerprint and old_fingerprint == new_fingerprint and not is_markdown_edited:
            count = len(prose.passages)
            derived_changes.append(
                DerivedChanges(prose.chapter, prose.language, count, ORIGIN_OTHER_CHANGES)
            )
        else:
            edits.append(prose)
    return replace(changes, prose=edits, folded=derived_changes)


def _has_edited_markdown(snapshot: BuildSnapshot) -> bool:
    return any(map(snapshot.is_edited, snapshot.get_existing_entries("markdown")))
