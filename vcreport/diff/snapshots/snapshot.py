"""Define the snapshot of one build, and create it from a set of output files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from vcreport.cache.fingerprints import compute_checksum
from vcreport.diff.snapshots.keys import SheetKeys
from vcreport.diff.snapshots.legacy_format import infer_file_entries
from vcreport.diff.snapshots.schema import StoredManifest, parse_manifest, parse_results
from vcreport.diff.snapshots.source_tree import SourceTree
from vcreport.errors import InputError
from vcreport.output.embedded_checksum import KINDS_WITH_CHECKSUM, has_valid_checksum
from vcreport.output.manifest import MANIFEST, MANIFEST_FORMAT, get_path_alias, is_path_alias
from vcreport.output.manifest_schema import FileEntry
from vcreport.project.options import LANGUAGES, Options
from vcreport.results.files import RESULTS_FILE_NAME
from vcreport.results.model import Json

_PSEUDONYM = re.compile(r"[0-9a-f]{16}")


def _create_placeholder_manifest(file_names: Iterable[str] = ()) -> StoredManifest:
    return StoredManifest(
        format=0,
        options=Options(),
        files=list(file_names),
        checksums={},
        libraries={},
        templates={},
        labels={},
    )


@dataclass(frozen=True)
class BuildSnapshot:
    """One of the two builds in a comparison.

    `files` is keyed by the names in the manifest, and is empty for a standalone results.json.
    """

    name: str
    results: Json
    files: dict[str, bytes] = field(default_factory=dict)
    manifest: StoredManifest = field(default_factory=_create_placeholder_manifest)
    # The path prefix of the files in error messages.
    location: str = ""
    notes: list[str] = field(default_factory=list)
    # Only for the project and for a git revision. A published directory has neither.
    source_tree: SourceTree | None = None
    keys: SheetKeys | None = None

    @cached_property
    def entries(self) -> dict[str, FileEntry]:
        """The entries of all files that the manifest lists, existing or not, except its own."""
        return {
            name: self.manifest.about.get(name, FileEntry())
            for name in self.manifest.files
            if name != MANIFEST
        }

    @cached_property
    def languages(self) -> set[str]:
        """The languages of the files and of the claims' sentences."""
        editions = {entry.edition for entry in self.entries.values()}
        for claim in self.results["claims"].values():
            editions.update(claim["sentence"])
        return editions & set(LANGUAGES)

    @cached_property
    def sheet_names(self) -> set[str]:
        """The documents whose records are marked as those of a sheet."""
        return {
            entry.document
            for name, entry in self.get_existing_entries("record").items()
            if b'\n"is_sheet": true' in self.files[name]
        }

    @property
    def has_sheets(self) -> bool:
        return bool(self.sheet_names)

    @cached_property
    def has_students(self) -> bool:
        """Whether a sheet has a roster. A student's variant is listed as a checksum."""
        return any(_PSEUDONYM.fullmatch(entry.variant) for entry in self.entries.values())

    @property
    def has_manifest(self) -> bool:
        return bool(self.manifest.format)

    @property
    def has_current_format(self) -> bool:
        """Whether the manifest has the current format, and so the build has records."""
        return self.manifest.format == MANIFEST_FORMAT

    def is_demo_partial(self, demo: str) -> bool:
        """Return whether results.json has only the printed values of `demo`, if any."""
        entry = self.manifest.demos.get(demo)
        return entry.partial if entry else self.manifest.options.is_for_students

    def get_existing_entries(self, kind: str) -> dict[str, FileEntry]:
        """Return the entries of `kind` whose files exist."""
        return {
            name: entry
            for name, entry in self.entries.items()
            if entry.kind == kind and name in self.files
        }

    def read_text(self, name: str) -> str:
        return self.files[name].decode(errors="replace")

    def is_edited(self, name: str) -> bool:
        """Return whether the file `name` exists and differs from what the build wrote."""
        return name in self.files and not _matches_checksum(self.files[name], name, self.manifest)


def create_snapshot(
    name: str, location: str, file_names: Iterable[str], read_file: Callable[[str], bytes]
) -> BuildSnapshot:
    """Create a snapshot from `file_names`, reading only the files that the manifest lists."""
    existing_names = set(file_names)
    if RESULTS_FILE_NAME not in existing_names:
        raise InputError(f"not an output directory: it has no {RESULTS_FILE_NAME}", name)
    if MANIFEST in existing_names:
        manifest = parse_manifest(read_file(MANIFEST), f"{location}/{MANIFEST}")
    else:
        manifest = _create_placeholder_manifest(sorted(existing_names))
    if manifest.format < MANIFEST_FORMAT:
        manifest.about = infer_file_entries(manifest)

    listed_names = {RESULTS_FILE_NAME, MANIFEST, *manifest.files}
    real_names = {file_name: file_name for file_name in existing_names & listed_names}
    if any(map(is_path_alias, listed_names)):
        for file_name in existing_names:
            if get_path_alias(file_name) in listed_names:
                real_names[get_path_alias(file_name)] = file_name
    files = {
        listed_name: _restore_line_endings(read_file(real_name), listed_name, manifest)
        for listed_name, real_name in sorted(real_names.items())
    }
    results = parse_results(files[RESULTS_FILE_NAME], f"{location}/{RESULTS_FILE_NAME}")
    return BuildSnapshot(name, results, files, manifest, location)


def _matches_checksum(content: bytes, name: str, manifest: StoredManifest) -> bool:
    """Return whether `content` matches its embedded or listed checksum, or has none."""
    entry = manifest.about.get(name, FileEntry())
    if entry.kind in KINDS_WITH_CHECKSUM and manifest.format == MANIFEST_FORMAT:
        return has_valid_checksum(entry.kind, content, entry.stamp)
    return manifest.checksums.get(name) in (None, compute_checksum(content))


def _restore_line_endings(content: bytes, name: str, manifest: StoredManifest) -> bytes:
    """Convert CRLF to LF if the result matches the checksum.

    With core.autocrlf, git changes line endings on checkout, which must not count as an edit.
    """
    if b"\r" not in content:
        return content
    lf_content = content.replace(b"\r\n", b"\n")
    return lf_content if _matches_checksum(lf_content, name, manifest) else content
