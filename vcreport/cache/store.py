"""A size-limited directory of cache entries, each keyed by the content of its inputs."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from vcreport.cache.code_version import CodeVersion
from vcreport.cache.fingerprints import compute_fingerprint

# Small and large entries each have this limit, so builds full of photos evict only each other.
MAX_BYTES = 256 * 2**20
_LARGE_ENTRY_BYTES = 8 * 2**20
_CHECKSUM_BYTES = 64
# Lists the size of each entry written since the last eviction.
_WRITE_LOG = "written.log"
# An eviction leaves this fraction of `MAX_BYTES` free.
_FREE_FRACTION = 1 / 8
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}\.vcreport(\.\w+)?")


def get_cache_directory() -> Path:
    if configured := os.environ.get("VCREPORT_CACHE_DIR"):
        return Path(configured).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("vcreport", appauthor=False)


class Cache:
    """Stores lists of byte strings. An entry that is unreadable or corrupt is a miss.

    An entry's file contains a checksum, a line with the size of each blob, and the blobs. With
    `directory` None, nothing is stored.
    """

    def __init__(self, directory: Path | None) -> None:
        self._directory = directory
        self._code_version = CodeVersion()
        self._namespace: Sequence[str] = ()
        self._is_low_priority = False

    def with_low_priority(self) -> Self:
        """Return a view whose new entries are evicted first, unless they are read again."""
        view = copy(self)
        view._is_low_priority = True
        return view

    def with_namespace(self, namespace: Sequence[str]) -> Self:
        """Return a view in which every key also depends on `namespace`."""
        view = copy(self)
        view._namespace = namespace
        return view

    def create_key(self, *inputs: Any) -> str:
        """Return a key that changes with `inputs`, vcreport's source and the libraries."""
        return compute_fingerprint(self._code_version.fingerprint, self._namespace, *inputs)

    def get(self, key: str) -> list[bytes] | None:
        path = self._get_entry_path(key)
        if path is None:
            return None
        try:
            with path.open("rb") as file:
                stored_checksum = file.read(_CHECKSUM_BYTES)
                header = file.readline()
                blobs = [file.read(int(size)) for size in header.split()]
        except (OSError, ValueError, OverflowError, MemoryError):
            return None
        if stored_checksum != _compute_entry_checksum(key, [header, *blobs]):
            return None
        with suppress(OSError):
            path.touch()
        return blobs

    def put(self, key: str, blobs: Sequence[bytes]) -> None:
        path = self._get_entry_path(key)
        if path is None:
            return
        # The blobs are not joined: a course's files are too large to copy.
        chunks = [b" ".join(b"%d" % len(blob) for blob in blobs) + b"\n", *blobs]
        temporary_path = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                with temporary_path.open("wb") as file:
                    file.writelines([_compute_entry_checksum(key, chunks), *chunks])
                if self._is_low_priority:
                    os.utime(temporary_path, (0, 0))
                temporary_path.replace(path)
                with path.with_name(_WRITE_LOG).open("ab") as log:
                    log.write(b"%d\n" % (_CHECKSUM_BYTES + sum(map(len, chunks))))
            finally:
                temporary_path.unlink(missing_ok=True)

    def evict_entries(self) -> None:
        """Delete the least recently used entries until the rest fit. Other files are kept."""
        if self._directory is None:
            return
        log_path = self._directory / _WRITE_LOG
        free_bytes = MAX_BYTES * _FREE_FRACTION
        with suppress(OSError, ValueError):
            # Listing a full cache would take a tenth of the time of an edit.
            if sum(map(int, log_path.read_bytes().split())) <= free_bytes:
                return
        with suppress(OSError), os.scandir(self._directory) as listing:
            log_path.write_bytes(b"")
            entries = [entry for entry in listing if _ENTRY_NAME.fullmatch(entry.name)]
            entries.sort(key=lambda entry: -entry.stat().st_mtime_ns)
            total_bytes = {False: 0, True: 0}
            for entry in entries:
                size = entry.stat().st_size
                is_large = size > _LARGE_ENTRY_BYTES
                total_bytes[is_large] += size
                if total_bytes[is_large] > MAX_BYTES - free_bytes:
                    Path(entry).unlink(missing_ok=True)

    def matches_running_code(self) -> bool:
        """Return whether the keys describe the code that this process has loaded."""
        return self._code_version.is_running()

    def _get_entry_path(self, key: str) -> Path | None:
        if self._directory is None or not self.matches_running_code():
            return None
        return self._directory / f"{key}.vcreport"


def _compute_entry_checksum(key: str, chunks: Iterable[bytes]) -> bytes:
    digest = sha256(key.encode())
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest().encode()
