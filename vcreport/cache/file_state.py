"""Dependencies on the file system and the environment, and whether they have changed."""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

# What a task may depend on. The dependency's path is that of a file, unless noted.
FILE = "file"  # Its content.
LISTING = "listing"  # The names in a directory.
PRESENCE = "presence"  # Whether it exists, and its type.
METADATA = "metadata"  # Its size, timestamps and permissions.
ENVIRONMENT = "environment"  # The variable that the path names; for "", the names of all.
UNKNOWN = "unknown"  # Something that cannot be tracked, and so always counts as changed.
KINDS = FILE, LISTING, PRESENCE, METADATA, ENVIRONMENT, UNKNOWN
# The kinds whose state is the same in every copy of a project.
CONTENT_KINDS = FILE, LISTING, PRESENCE

_NANOSECONDS_PER_SECOND = 10**9


class FileDependency(NamedTuple):
    """`path` is relative to the project if it is inside. `state` is what the task saw."""

    kind: str
    path: str
    state: str


class FileStat(NamedTuple):
    """A file's metadata. A program can set `mtime_ns` back, but not `ctime_ns`."""

    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int

    @classmethod
    def from_path(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    def can_detect_edits(self) -> bool:
        """Return whether any later edit would change this metadata.

        It would not within the clock tick of the last edit, nor on Windows, which has no ctime.
        """
        second = _NANOSECONDS_PER_SECOND
        clock_tick = second // 20 if self.ctime_ns % second else 2 * second
        return os.name == "posix" and time.time_ns() > self.ctime_ns + clock_tick


_file_checksums: dict[Path, tuple[FileStat, str]] = {}


def compute_file_checksum(path: Path) -> str:
    """Return a file's SHA-256. `serve` polls each second, so it is read only after an edit."""
    stat = FileStat.from_path(path)
    if path in _file_checksums and _file_checksums[path][0] == stat:
        return _file_checksums[path][1]
    is_cacheable = stat.can_detect_edits()
    with path.open("rb") as file:
        file_checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if is_cacheable:
        _file_checksums[path] = stat, file_checksum
    return file_checksum


def get_variable_state(environment: Mapping[str, str], name: str) -> str:
    """Return the state of an ENVIRONMENT dependency: a checksum, as the value may be a secret."""
    value = environment.get(name) if name else sorted(environment)
    return hashlib.sha256(ascii((name, value)).encode()).hexdigest()


def get_file_state(project_directory: Path, kind: str, relative_path: str) -> str:
    """Return the current state of a dependency, to compare with a recorded one."""
    path = project_directory / relative_path
    try:
        if kind == UNKNOWN:
            return os.urandom(16).hex()
        if kind == ENVIRONMENT:
            return get_variable_state(os.environ, relative_path)
        if kind == METADATA:
            return repr(FileStat.from_path(path))
        if kind == PRESENCE and path.is_symlink():
            return f"link to {os.path.realpath(path)}, {path.exists()}"
        if kind == LISTING:
            return "/".join(sorted(entry.name for entry in path.iterdir()))
        if path.is_dir():
            return "directory"
        # Reading a pipe or a device here would take its content from the task.
        if kind == PRESENCE or not path.is_file():
            return f"{path.stat().st_size} bytes"
        return compute_file_checksum(path)
    except OSError as error:
        return type(error).__name__


def are_unchanged(project_directory: Path, dependencies: Sequence[FileDependency]) -> bool:
    return all(
        get_file_state(project_directory, kind, path) == state for kind, path, state in dependencies
    )


class Watchlist:
    """The last build's dependencies outside the project's sources, for `serve` to poll."""

    def __init__(self) -> None:
        self._project_directory = Path()
        self._dependencies: list[FileDependency] = []

    def watch_files(self, project_directory: Path, dependencies: Sequence[FileDependency]) -> None:
        self._project_directory = project_directory
        self._dependencies = [item for item in dependencies if item.kind != UNKNOWN]

    def poll_changes(self) -> bool:
        """Return whether a dependency has changed since the last call."""
        previous = self._dependencies
        self._dependencies = [
            FileDependency(kind, path, get_file_state(self._project_directory, kind, path))
            for kind, path, _ in previous
        ]
        return previous != self._dependencies
