"""Compare the files of two builds, and give each changed file a reason or an origin."""

from collections.abc import Iterator
from dataclasses import replace

from vcreport.diff.compare.attribution import Attributor
from vcreport.diff.compare.causes import CauseIndex
from vcreport.diff.compare.figures import describe_figure_change, get_changed_libraries
from vcreport.diff.model import Changes, FileChange, ImageFile, PictureKey, PictureVersions
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.tree import ORIGIN_OTHER_CHANGES, ORIGIN_SETTINGS
from vcreport.output.embedded_checksum import KINDS_WITH_CHECKSUM
from vcreport.output.manifest_schema import FileEntry
from vcreport.project.options import get_edition_languages
from vcreport.results.files import RESULTS_FILE_NAME

_PICTURE_FILE_KINDS = ("figure", "image")
_FORMAT_NAME_BY_KIND = {"page": "HTML", "index": "HTML", "pdf": "PDF"}


def is_optional_file(entry: FileEntry) -> bool:
    """Return whether an up-to-date directory may lack the file. HTML and PDF are not committed."""
    return entry.kind in KINDS_WITH_CHECKSUM or entry.format == "pdf"


def compare_files(
    old: BuildSnapshot,
    new: BuildSnapshot,
    changes: Changes,
    causes: CauseIndex,
    attributor: Attributor,
) -> Changes:
    """Return `changes` with the changed figures, templates and other files added."""
    entries = old.entries | new.entries
    skipped_names = {*_find_skipped_entries(old, new), *_find_skipped_entries(new, old)}
    figures = list(changes.figures)
    files: list[FileChange] = []
    # These files can be described only after all other changes are known.
    deferred_names = []
    has_changed_scope = any(
        setting.key in ("--no-solutions", "--only") for setting in changes.settings
    )
    for name in sorted(entries.keys() - skipped_names):
        if old.files.get(name) == new.files.get(name):
            continue
        kind = entries[name].kind
        if (
            kind == "table"
            and has_changed_scope
            and not (old.is_edited(name) or new.is_edited(name))
        ):
            change = FileChange(name, "it contains what the published pages show", ORIGIN_SETTINGS)
        elif reason := _describe_missing_or_edited_file(name, old, new):
            # An added or removed document is already reported with the chapters.
            # So is the edit that made the documents read or ignore a table's demo.
            is_derived = kind == "record" or (
                kind == "table"
                and any(entries[name].demo not in side.results["demos"] for side in (old, new))
            )
            is_reported = is_derived and (name in old.entries) != (name in new.entries)
            change = FileChange(name, reason, ORIGIN_OTHER_CHANGES if is_reported else "")
        elif kind == "figure":
            change = describe_figure_change(name, old, new, causes, attributor)
        elif kind == "table":
            change = _describe_table_change(name, entries[name].demo, causes)
        elif kind in ("results", "record", "markdown", *KINDS_WITH_CHECKSUM):
            deferred_names.append(name)
            continue
        else:
            change = FileChange(name, "it was replaced")
        if kind in _PICTURE_FILE_KINDS:
            figures.append(change)
        else:
            files.append(change)

    changes = replace(changes, figures=figures, templates=_compare_templates_and_labels(old, new))
    for name in deferred_names:
        if document_change := _describe_document_change(name, old, new, changes):
            files.append(document_change)
    return replace(changes, files=files, pictures=_pair_pictures(old, new, figures))


def describe_missing_content(snapshot: BuildSnapshot, other: BuildSnapshot) -> Iterator[str]:
    """Yield a description of each part that cannot be compared because `snapshot` lacks it."""
    for language in sorted(other.languages - snapshot.languages):
        yield f"the language {language}, which {snapshot.name} lacks"
    if not snapshot.files:
        yield (
            "chapters (except the claims’ sentences), figures, tables, templates, HTML and "
            f"PDF, since {snapshot.name} contains only results"
        )
        return
    if not other.files:
        return
    if missing_names := _list_missing_formats_and_files(snapshot, other):
        yield f"{', '.join(missing_names)}, which {snapshot.name} lacks"
    if not snapshot.has_manifest:
        yield f"templates, labels and checksums, as {snapshot.name} has no manifest.json"
    elif not snapshot.has_current_format:
        yield (
            f"which numbers are literals, and manual edits of HTML and PDF: {snapshot.name} has an "
            "earlier format, so its Markdown was compared word by word"
        )


def _list_missing_formats_and_files(snapshot: BuildSnapshot, other: BuildSnapshot) -> list[str]:
    """List the formats that `snapshot` lacks entirely, and its skipped files of other formats."""
    existing_formats = {
        _get_format_name(snapshot.entries.get(name, FileEntry()))
        for name in snapshot.files
        if name != "index.html"
    }
    missing_names = []
    for name, entry in sorted(_find_skipped_entries(snapshot, other).items()):
        if entry.kind == "record" or not _has_shared_languages(entry, snapshot, other):
            continue
        if name in other.files or name in snapshot.entries:
            format_name = _get_format_name(entry)
            missing_names.append(name if format_name in existing_formats else format_name)
    return list(dict.fromkeys(missing_names))


def _get_format_name(entry: FileEntry) -> str:
    return _FORMAT_NAME_BY_KIND.get(entry.kind, entry.format.upper())


def _has_shared_languages(entry: FileEntry, snapshot: BuildSnapshot, other: BuildSnapshot) -> bool:
    """Return whether both builds have every language of the file."""
    shared_languages = snapshot.languages & other.languages
    return not entry.edition or set(get_edition_languages(entry.edition)) <= shared_languages


def _find_skipped_entries(snapshot: BuildSnapshot, other: BuildSnapshot) -> dict[str, FileEntry]:
    """Return the files of a language or format that `snapshot` lacks. They are not a difference."""
    built_formats = {"", "svg", *snapshot.manifest.options.figure_formats}
    return {
        name: entry
        for name, entry in (snapshot.entries | other.entries).items()
        if name not in snapshot.files
        and (
            is_optional_file(entry)
            or not _has_shared_languages(entry, snapshot, other)
            or entry.format not in built_formats
            or (entry.kind == "record" and not snapshot.has_current_format)
        )
    }


def _describe_missing_or_edited_file(name: str, old: BuildSnapshot, new: BuildSnapshot) -> str:
    """Return a reason if the file was added, removed, deleted or edited after a build, else ""."""
    for snapshot, unlisted_reason in ((old, "it was added"), (new, "it was removed")):
        if name not in snapshot.entries:
            return unlisted_reason
        if name not in snapshot.files:
            return f"it is missing from {snapshot.name}"
    edited_builds = [snapshot.name for snapshot in (old, new) if snapshot.is_edited(name)]
    if not edited_builds:
        return ""
    build_names = " and ".join(dict.fromkeys(edited_builds))
    if new.entries[name].kind in KINDS_WITH_CHECKSUM:
        return f"it was edited after the build, or is from another build, in {build_names}"
    return f"it was edited after the build, in {build_names}"


def _describe_table_change(name: str, demo: str, causes: CauseIndex) -> FileChange:
    if cause := causes.find_cause([f"demos/{demo}"]):
        return FileChange(name, f"it follows the values of {demo}", demo, cause.is_noise)
    return FileChange(
        name, f"it changed in a way that the values in {RESULTS_FILE_NAME} do not explain"
    )


def _compare_templates_and_labels(old: BuildSnapshot, new: BuildSnapshot) -> list[FileChange]:
    """Return the changed template and label files, using the fingerprints in the manifests."""
    if not old.has_manifest or not new.has_manifest:
        return []
    files = []
    old_templates, new_templates = old.manifest.templates, new.manifest.templates
    for name in sorted(old_templates.keys() | new_templates.keys()):
        # A manifest lists a lab's script and a label file only while a document uses it.
        if name.startswith("labs/") and not (name in old_templates and name in new_templates):
            continue
        if name not in old_templates:
            files.append(FileChange(f"templates/{name}", "it was added"))
        elif name not in new_templates:
            files.append(FileChange(f"templates/{name}", "it was removed"))
        elif old_templates[name] != new_templates[name]:
            files.append(FileChange(f"templates/{name}", "it was edited"))

    languages_by_topic: dict[str, list[str]] = {}
    for language in sorted(old.manifest.labels.keys() & new.manifest.labels.keys()):
        old_labels, new_labels = old.manifest.labels[language], new.manifest.labels[language]
        for topic in sorted(old_labels.keys() & new_labels.keys()):
            if old_labels[topic] != new_labels[topic]:
                languages_by_topic.setdefault(topic, []).append(language)
    for topic, languages in languages_by_topic.items():
        reason = f"its labels changed ({', '.join(languages)})"
        files.append(FileChange(f"report/labels/{topic}.toml", reason))
    return files


def _describe_document_change(
    name: str, old: BuildSnapshot, new: BuildSnapshot, changes: Changes
) -> FileChange | None:
    """Describe the change of an HTML, PDF, Markdown or JSON file that was not edited manually.

    Return None if a reader would see no difference.
    """
    entry = new.entries[name]
    if entry.kind in ("results", "record"):
        return None
    if changes.differs:
        return FileChange(name, "it follows the changes above", ORIGIN_OTHER_CHANGES)
    if entry.kind in ("page", "index") and (
        old.entries.keys() != new.entries.keys()
        or old.manifest.options.editions != new.manifest.options.editions
    ):
        # The page links to the other editions and formats, which differ between the builds.
        return None
    if _has_changed_record(entry, old, new):
        return None
    if entry.kind == "markdown" and old.read_text(name).split() == new.read_text(name).split():
        # The Markdown edition keeps the line breaks of a rewrapped paragraph.
        return None
    if entry.kind != "markdown" and get_changed_libraries(old, new):
        reason = "the same content, typeset by another version of a library"
        return FileChange(name, reason, by_library=True)
    if old.manifest.options.publish_date or new.manifest.options.publish_date:
        return FileChange(name, "it changed; a published site has no record that could say how")
    return FileChange(name, "it has the same content, but another version of vcreport wrote it")


def _has_changed_record(entry: FileEntry, old: BuildSnapshot, new: BuildSnapshot) -> bool:
    """Return whether a record of the document that `entry` belongs to has changed.

    A record can change invisibly, as when a variable is renamed. That also changes the checksum
    embedded in the document's pages.
    """
    for name, record_entry in new.get_existing_entries("record").items():
        is_same_document = record_entry.qualified_document_name == entry.qualified_document_name
        if not is_same_document or record_entry.edition not in get_edition_languages(entry.edition):
            continue
        if name in old.files and old.files[name] != new.files[name]:
            return True
    return False


def _pair_pictures(
    old: BuildSnapshot, new: BuildSnapshot, changed_figures: list[FileChange]
) -> dict[PictureKey, PictureVersions]:
    old_pictures, new_pictures = _collect_pictures(old), _collect_pictures(new)
    change_by_name = {file.name: file for file in changed_figures}
    return {
        key: PictureVersions(old_pictures.get(key), new_pictures.get(key), change_by_name.get(name))
        for key, (name, _) in (old_pictures | new_pictures).items()
    }


def _collect_pictures(snapshot: BuildSnapshot) -> dict[PictureKey, ImageFile]:
    """Return the images and the SVG figures of `snapshot`."""
    pictures = {}
    for kind in _PICTURE_FILE_KINDS:
        for name, entry in snapshot.get_existing_entries(kind).items():
            if entry.format in ("", "svg"):
                pictures[entry.source or name, entry.edition] = name, snapshot.files[name]
    return pictures
