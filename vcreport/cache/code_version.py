"""Identify the running code: vcreport's source, by content, and the installed libraries."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import cache_from_source
from io import FileIO
from pathlib import Path
from typing import Any

PACKAGE_DIRECTORY = Path(__file__).parent.parent
# The checksum of each vcreport module as this process loaded it, by path.
_loaded_checksums: dict[str, str] = {}


class _ContentCheckingLoader(SourceFileLoader):
    """Validates bytecode by the source's content, and records the version that it loaded.

    Checked-hash bytecode cannot replace this. pip writes timestamp bytecode, which hides an edit
    that keeps the size and mtime, and no bytecode tells which version a running process loaded.
    """

    def path_stats(self, path: str) -> Mapping[str, Any]:
        source_checksum = _loaded_checksums[path] = _hash_source(path)
        status = super().path_stats(path)
        if _has_current_bytecode(path):
            return status
        return {**status, "mtime": int(source_checksum[:8], 16)}


def _hash_source(path: str) -> str:
    with FileIO(path) as file:
        return hashlib.sha256(file.readall()).hexdigest()


def _has_current_bytecode(source_path: str) -> bool:
    """Return whether timestamp bytecode is newer than the source's ctime, which cannot be set."""
    with suppress(OSError), FileIO(cache_from_source(source_path)) as bytecode:
        source_status = os.stat(source_path)  # noqa: PTH116
        recorded_mtime = int.from_bytes(bytecode.read(12)[8:], "little")
        is_newer = os.fstat(bytecode.fileno()).st_mtime_ns > source_status.st_ctime_ns
        return os.name == "posix" and is_newer and recorded_mtime == int(source_status.st_mtime)
    return False


def _walk_packages() -> Iterator[tuple[str, list[str]]]:
    """Yield each package's directory and module files. pathlib would take a tenth of a build."""
    for directory, subdirectories, files in os.walk(PACKAGE_DIRECTORY):
        is_package = "__init__.py" in files
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"}) if is_package else []
        yield directory, sorted(name for name in files if name.endswith(".py") and name[0] != ".")


def install_content_checking_loader() -> None:
    """Load the rest of vcreport so that stale bytecode cannot hide an edit."""
    for directory, _ in _walk_packages():
        finder = FileFinder(directory, (_ContentCheckingLoader, [".py"]))
        sys.path_importer_cache[directory] = finder


class CodeVersion:
    """A snapshot of the source and the libraries on disk."""

    def __init__(self) -> None:
        self._source_checksums = {}
        for directory, names in _walk_packages():
            for name in names:
                path = directory + os.sep + name
                self._source_checksums[path] = _hash_source(path)
        prefix_length = len(str(PACKAGE_DIRECTORY))
        sources = [(path[prefix_length:], value) for path, value in self._source_checksums.items()]
        description = repr((sys.version, sys.platform, _INSTALLED_LIBRARIES, sources))
        self.fingerprint = hashlib.sha256(description.encode()).hexdigest()

    def is_running(self) -> bool:
        """Return False if this process loaded another version of a module, as a notebook may."""
        return _loaded_checksums.items() <= self._source_checksums.items()


def _list_installed_libraries() -> list[str]:
    # These directories are named NAME-VERSION; listing them is far faster than reading metadata.
    names = []
    for directory in sys.path:
        with suppress(OSError):
            entries = os.listdir(directory or ".")  # noqa: PTH208
            names += [name for name in entries if name.endswith(".dist-info")]
    return sorted(set(names))


# Listed once: a library that is upgraded under a running process stays old in that process.
_INSTALLED_LIBRARIES = _list_installed_libraries()


def get_text_engine_versions() -> list[int]:
    """Return the versions of the system's Pango and HarfBuzz, which shape the text of a PDF."""
    import ctypes

    for name in ("libpango-1.0.so.0", "libpango-1.0.0.dylib", "libpango-1.0-0.dll"):
        with suppress(OSError, AttributeError):
            pango = ctypes.CDLL(name)
            harfbuzz_version = [ctypes.c_uint() for _ in range(3)]
            pango.hb_version(*map(ctypes.byref, harfbuzz_version))
            return [pango.pango_version(), *(number.value for number in harfbuzz_version)]
    return []
