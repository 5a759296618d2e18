"""Check that an output directory matches a fresh build, and that its certificates verify."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from vcreport.build import StrPath, find_stale_keys
from vcreport.cache.store import Cache, get_cache_directory
from vcreport.diff.compare.builds import compare_builds
from vcreport.diff.compare.figures import get_changed_libraries
from vcreport.diff.compare.files import is_optional_file
from vcreport.diff.compare.translation_check import (
    describe_project_translations,
    find_outdated_translations,
)
from vcreport.diff.model import KEYS_NOT_COMPARED, FileChange
from vcreport.diff.result import Diff
from vcreport.diff.snapshots.directory import load_directory_snapshot
from vcreport.diff.snapshots.fresh_build import (
    FRESH_BUILD_NAME,
    build_snapshot,
    drop_private_overrides,
)
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.diff.text import escape_control_characters
from vcreport.errors import InputError
from vcreport.output.manifest import MANIFEST
from vcreport.output.manifest_schema import Provenance, encode_manifest_fields
from vcreport.project.sources import get_project_directory, read_sources
from vcreport.results.files import RESULTS_FILE_NAME

_BYTES_DIFFER = "its bytes differ from those of a fresh build"


@dataclass(frozen=True)
class CheckResult:
    """The result of `vcreport check`. `changes` leads from the directory to a fresh build."""

    changes: Diff
    is_reproducible: bool = True

    @property
    def differs(self) -> bool:
        return self.changes.differs

    def view(self, format: str = "text", *, everything: bool = False, colour: bool = False) -> str:
        """Render the result, with the parameters of `Diff.view`.

        On success, the text view is one line and any notes. On failure, it is a diff and a hint.
        """
        report = self.changes.view(format, everything=everything, colour=colour)
        if format != "text":
            return report
        directory = escape_control_characters(self.changes.old)
        if not self.is_reproducible:
            hint = "Draw random numbers from context.stream, sort sets, and do not read the clock."
            return f"{report}\n{hint}\n"
        if self.differs:
            hint = f"{directory} is out of date or was edited; run vcreport build to update it."
            return f"{report}\n{hint}\n"
        lines = [f"{directory} is up to date, and its certificates verify.", *self.changes.notes]
        return "".join(f"{escape_control_characters(line)}\n" for line in lines)


def check_output_directory(
    project: StrPath | None = None,
    output: StrPath | None = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
) -> CheckResult:
    """Check the directory `output` (default: output/ in `project`), as `vcreport check` does."""
    project_directory = get_project_directory(project)
    output_directory = Path(output) if output is not None else project_directory / "output"
    if not output_directory.is_dir():
        message = "no such directory to check; run vcreport build to create it"
        raise InputError(message, str(output_directory))
    if (output_directory / MANIFEST).exists() and not (
        output_directory / RESULTS_FILE_NAME
    ).exists():
        missing_results = FileChange(RESULTS_FILE_NAME, "it is missing")
        return CheckResult(Diff(str(output_directory), FRESH_BUILD_NAME, files=[missing_results]))

    stored = load_directory_snapshot(output_directory)
    fresh = build_snapshot(project_directory, stored, jobs=jobs, use_cache=cache)
    changes = Diff.from_changes(compare_builds(stored, fresh))
    changes = replace(
        changes,
        figures=[file for file in changes.figures if not file.by_library],
        files=[file for file in changes.files if not file.by_library],
        # The keys are checked below.
        not_compared=[text for text in changes.not_compared if text != KEYS_NOT_COMPARED],
    )
    if get_changed_libraries(stored, fresh) and stored.get_existing_entries("pdf"):
        changes.notes.append("So the PDFs could not be compared byte for byte.")
    if not changes.differs:
        changes = replace(changes, files=_find_byte_differences(stored, fresh))
    options = drop_private_overrides(stored.manifest.options)[0]
    stale_keys = [
        FileChange(str(directory), "its keys do not match the sheets that the project builds now")
        for directory in find_stale_keys(project_directory, output_directory, options, jobs, cache)
    ]
    errors, irreproducible_files = _verify_demos(project_directory, stored, fresh, cache)
    changes = replace(
        changes, faults=errors, files=[*irreproducible_files, *stale_keys, *changes.files]
    )
    changes.translations.extend(
        find_outdated_translations(changes.merged_documents, project_directory)
    )
    if not changes.translations:
        changes.notes.extend(describe_project_translations(project_directory, cache))
    return CheckResult(changes, is_reproducible=not irreproducible_files)


def _verify_demos(
    project_directory: Path, stored: BuildSnapshot, fresh: BuildSnapshot, use_cache: bool
) -> tuple[list[str], list[FileChange]]:
    """Return the verification errors in the stored values, and the irreproducible demos' files."""
    from vcreport.executor.executor import Executor
    from vcreport.pipeline.checks import find_irreproducible_demos, verify_stored_values
    from vcreport.pipeline.settings import load_project, read_labels

    sources = read_sources(project_directory)
    executor = Executor(Cache(get_cache_directory() if use_cache else None))
    project = load_project(sources, fresh.manifest.options, executor)
    labels = read_labels(sources, executor)
    figure_entries = fresh.get_existing_entries("figure").values()
    labels_by_figure = {entry.source: labels[entry.edition] for entry in figure_entries}
    irreproducible_files = []
    for demo, difference in find_irreproducible_demos(project, labels_by_figure, executor):
        reason = f"the demo {demo} is not reproducible: two runs differ in {difference}"
        irreproducible_files.append(FileChange(project.get_demo_file(demo), reason))

    # Partial values cannot be verified on their own. They must equal those of the fresh build.
    stored_values = stored.results["demos"]
    complete_values = {
        name: stored_values[name]
        for name, demo_entry in fresh.manifest.demos.items()
        if not demo_entry.partial and name in stored_values
    }
    return verify_stored_values(complete_values, project, executor), irreproducible_files


def _find_byte_differences(stored: BuildSnapshot, fresh: BuildSnapshot) -> list[FileChange]:
    """Return the files that look the same to a reader, but that the next build would rewrite."""
    if MANIFEST not in stored.files:
        return [FileChange(MANIFEST, "it is missing")]
    if not stored.has_current_format:
        return [FileChange(MANIFEST, "an earlier version of vcreport wrote this directory")]
    if _summarize_manifest(stored) != _summarize_manifest(fresh):
        return [FileChange(MANIFEST, "it does not describe this build")]
    if stored.entries.keys() == fresh.entries.keys() and not get_changed_libraries(stored, fresh):
        if stored.files[MANIFEST] != _encode_with_stored_provenance(stored, fresh):
            return [FileChange(MANIFEST, _BYTES_DIFFER)]
        names = [name for name in fresh.files if name in stored.files and name != MANIFEST]
    else:
        names = [
            RESULTS_FILE_NAME,
            *fresh.get_existing_entries("record"),
            *fresh.get_existing_entries("markdown"),
        ]
    return [
        FileChange(name, _BYTES_DIFFER)
        for name in sorted(names)
        if stored.files[name] != fresh.files[name]
    ]


def _encode_with_stored_provenance(stored: BuildSnapshot, fresh: BuildSnapshot) -> bytes:
    """Return the fresh manifest with the stored fingerprints, which a refactoring may outdate."""
    fields = json.loads(fresh.files[MANIFEST])
    stored_fields = json.loads(stored.files[MANIFEST])
    for name in ("documents", *Provenance.__struct_fields__):
        if name in stored_fields:
            fields[name] = stored_fields[name]
        else:
            del fields[name]
    return encode_manifest_fields(fields)


def _summarize_manifest(snapshot: BuildSnapshot) -> object:
    """Return the parts of the manifest that must be equal in a stored and a fresh build."""
    manifest = snapshot.manifest
    required_entries = {
        name: entry for name, entry in snapshot.entries.items() if not is_optional_file(entry)
    }
    has_valid_checksums = all(
        name in manifest.checksums and not snapshot.is_edited(name) for name in required_entries
    )
    return required_entries, has_valid_checksums, manifest.labels, manifest.demos
