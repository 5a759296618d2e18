"""Plan the new content of a keys directory, so that no edit and no other sheet's key is lost."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from vcreport.cache.fingerprints import compute_checksum
from vcreport.errors import InputError
from vcreport.output.artifacts import BuildOutput
from vcreport.output.keys import ANSWERS, is_keys_directory
from vcreport.output.manifest import GENERATOR, MANIFEST, MANIFEST_FORMAT, is_valid_output_path
from vcreport.output.manifest_schema import KeysManifest, encode_manifest
from vcreport.project.options import Options
from vcreport.results.files import serialize_csv

# Without checksums, a file counts as edited if it is this much newer than its manifest.
_WRITE_SECONDS = 2
_MAX_NAMED_FILES = 3


class KeysUpdate(NamedTuple):
    files: dict[str, bytes]
    # The files that the lecturer edited or added, and that `files` would replace or remove.
    conflicts: list[str]
    # Whether the directory solves other sheets than those of this build, or lacks a file.
    is_stale: bool
    has_changed_answers: bool

    def reject_conflicts(self, directory: Path) -> None:
        if not self.conflicts:
            return
        names = ", ".join(self.conflicts[:_MAX_NAMED_FILES])
        if len(self.conflicts) > _MAX_NAMED_FILES:
            names += f" and {len(self.conflicts) - _MAX_NAMED_FILES} more"
        raise InputError(
            f"new keys would overwrite {names}, which was edited or is not vcreport's, "
            "so nothing was written; move your version elsewhere, or overwrite it with --force",
            str(directory),
        )


def read_keys_manifest(directory: Path) -> KeysManifest:
    """Return the manifest of `directory`, or an empty one if it is not a keys directory yet."""
    if not is_keys_directory(directory):
        return KeysManifest(format=MANIFEST_FORMAT, generator=GENERATOR, files=[])
    try:
        return msgspec.json.decode((directory / MANIFEST).read_bytes(), type=KeysManifest)
    except msgspec.DecodeError as error:
        message = f"this file is damaged ({error}); delete it, and build with --keys and --force"
        raise InputError(message, str(directory / MANIFEST)) from None


def plan_keys_update(
    directory: Path, build_output: BuildOutput, options: Options, *, restore_edits: bool = False
) -> KeysUpdate:
    """Combine the keys of `build_output` with the existing ones of the sheets that it skipped.

    An edited file whose key has not changed is kept, unless `restore_edits` is true.
    """
    previous = read_keys_manifest(directory)
    listed_paths = [
        path for path in previous.files if path != MANIFEST and is_valid_output_path(path)
    ]
    existing = {
        path: (directory / path).read_bytes()
        for path in {*listed_paths, *build_output.keys}
        if (directory / path).is_file()
    }
    files = dict(build_output.keys)
    skipped_sheets = set(build_output.sheets) - set(build_output.built_sheets)
    if skipped_sheets and ANSWERS in existing:
        files[ANSWERS] = _merge_answers(existing[ANSWERS], files[ANSWERS], build_output)
    checksums = {path: compute_checksum(content) for path, content in files.items()}
    for path in existing.keys() - files.keys():
        owner = re.split(r"[/.]", path)[0]
        if owner in skipped_sheets or (owner == "files" and skipped_sheets):
            files[path] = existing[path]
            checksums[path] = previous.checksums.get(path) or compute_checksum(existing[path])

    conflicts = []
    for path, content in sorted(existing.items()):
        if content == files.get(path) or not _is_edited(directory, path, content, previous):
            continue
        if not restore_edits and path in files and previous.checksums.get(path) == checksums[path]:
            files[path] = content
        else:
            conflicts.append(path)
    is_stale = any(existing.get(path) != files.get(path) for path in {*existing, *files})
    has_changed_answers = existing.get(ANSWERS, files[ANSWERS]) != files[ANSWERS]
    manifest = KeysManifest(
        format=MANIFEST_FORMAT,
        generator=GENERATOR,
        editions=options.editions,
        formats=options.formats,
        has_overrides=bool(options.overrides),
        files=sorted([*files, MANIFEST]),
        checksums=dict(sorted(checksums.items())),
    )
    return KeysUpdate(
        {**files, MANIFEST: encode_manifest(manifest)}, conflicts, is_stale, has_changed_answers
    )


def _is_edited(directory: Path, path: str, content: bytes, manifest: KeysManifest) -> bool:
    if path in manifest.checksums:
        return compute_checksum(content) != manifest.checksums[path]
    if path not in manifest.files or path == ANSWERS:
        return True
    # A directory of release 0.2.0 has no checksums.
    written_at = (directory / MANIFEST).stat().st_mtime
    return (directory / path).stat().st_mtime > written_at + _WRITE_SECONDS


def _merge_answers(existing: bytes, new: bytes, build_output: BuildOutput) -> bytes:
    """Return the `new` rows with the `existing` rows of skipped sheets, in the order of sheets."""
    old_reader, new_reader = (
        csv.DictReader(io.StringIO(content.decode("utf-8-sig", errors="replace"), newline=""))
        for content in (existing, new)
    )
    old_rows, new_rows = list(old_reader), list(new_reader)
    rows = []
    for sheet in build_output.sheets:
        source = new_rows if sheet in build_output.built_sheets else old_rows
        for row in source:
            if row.get("sheet") == sheet:
                # A column that the lecturer added is reported as a conflict, not merged.
                rows.append({name: row[name] for name in row if _is_generated(name, new_reader)})
    return serialize_csv(rows, new_reader.fieldnames or ())


def _is_generated(column: str | None, new_reader: "csv.DictReader[str]") -> bool:
    return column in (new_reader.fieldnames or ()) or str(column).startswith("solution_")
