"""Load the answers of sheets from a keys directory."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vcreport.cache.fingerprints import compute_checksum
from vcreport.diff.snapshots.schema import read_limited_bytes
from vcreport.errors import InputError
from vcreport.output.keys import ANSWERS, LINKS_SUFFIX, list_keys_locations


class SheetKeys(NamedTuple):
    """The content of answers.csv, which is at `location`."""

    answers: bytes
    location: str
    # The files of the keys directory, or None for one of release 0.2.0, which marks no roster.
    file_names: Collection[str] | None
    # Whether they may be from a later build than the one that they are attached to.
    is_guess: bool = False

    def has_roster(self, sheet: str) -> bool:
        return self.file_names is None or sheet + LINKS_SUFFIX in self.file_names


def load_keys(directory: Path) -> SheetKeys:
    """Load the keys in `directory`, and reject an answers.csv that was edited after the build."""
    from vcreport.output.keys_update import read_keys_manifest

    manifest = read_keys_manifest(directory)
    path = directory / ANSWERS
    content = read_limited_bytes(path)
    if manifest.checksums and manifest.checksums.get(ANSWERS) != compute_checksum(content):
        message = "this file was edited after the build, so its answers cannot be compared"
        raise InputError(f"{message}; build with --keys into a new directory", str(path))
    return SheetKeys(content, str(path), manifest.files if manifest.checksums else None)


def find_keys(project_directory: Path, output_directory: Path) -> SheetKeys | None:
    """Return the keys that were built with `output_directory`, if they are known to be unedited."""
    for location in list_keys_locations(project_directory):
        if location.outputs[0] == output_directory.resolve():
            with suppress(InputError):
                keys = load_keys(location.keys)
                if keys.file_names is not None:
                    return keys
    return None
