"""A snapshot of one project file at the start of a build. A large file stays on disk."""

from pathlib import Path
from typing import NamedTuple, Self

from vcreport.cache.file_state import FileStat, compute_file_checksum
from vcreport.cache.fingerprints import compute_checksum
from vcreport.cache.store import Cache
from vcreport.errors import BuildError, InputError

_MAX_IN_MEMORY_BYTES = 2**17


class SourceFile(NamedTuple):
    """A small file has `content`, a large one `stat`, and an unreadable one `error_message`."""

    name: str
    path: Path
    content: bytes = b""
    stat: FileStat | None = None
    error_message: str = ""

    @classmethod
    def from_path(cls, path: Path, name: str) -> Self:
        try:
            if not path.is_file():
                return cls(name, path, error_message="this is a broken link, or not a regular file")
            stat = FileStat.from_path(path)
            with path.open("rb") as file:
                if stat.size > _MAX_IN_MEMORY_BYTES:
                    return cls(name, path, stat=stat)
                return cls(name, path, file.read())
        except OSError as error:
            return cls(name, path, error_message=f"this file cannot be read ({error.strerror})")

    def read_bytes(self, max_bytes: int) -> bytes:
        if self.error_message:
            raise InputError(self.error_message, self.name)
        if self.stat is None:
            return self.content
        if self.stat.size > max_bytes:
            message = f"this file is larger than the limit of {max_bytes // 2**20} MB"
            raise InputError(message, self.name)
        content = self.path.read_bytes()
        self._require_unchanged()
        return content

    def get_checksum(self, cache: Cache) -> str:
        """Return the checksum of the content. That of a large file is cached until an edit."""
        if self.stat is None:
            return self.error_message or compute_checksum(self.content)
        key = cache.create_key("checksum", str(self.path), self.stat)
        if entry := cache.get(key):
            return entry[0].decode()
        is_cacheable = self.stat.can_detect_edits()
        file_checksum = compute_file_checksum(self.path)
        self._require_unchanged()
        if is_cacheable:
            cache.put(key, [file_checksum.encode()])
        return file_checksum

    def _require_unchanged(self) -> None:
        if FileStat.from_path(self.path) != self.stat:
            raise BuildError("this file changed during the build; build again", self.name)
