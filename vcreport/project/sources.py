"""Overlay a project's files on the built-in ones, listed once so that a build sees one state."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from unicodedata import normalize

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.cache.store import Cache
from vcreport.errors import InputError
from vcreport.project.source_file import SourceFile

SETTINGS_FILE = "report/report.toml"
TRANSLATIONS_FILE = "report/translations.lock"
SOURCE_DIRECTORIES = ("report", "templates")
MAX_TEXT_BYTES = 2**20
MAX_FILE_BYTES = 50 * 2**20
# If a chapter has several files in one language, the first of these is read.
CHAPTER_SUFFIXES = (".md", ".qmd", ".ipynb")
_CHAPTER_FILE = re.compile(r"report/(zh|en)/[^/]+\.(md|qmd|ipynb)")
# Hidden, backup and temporary files that editors, Python and file managers create.
_IGNORED_NAME = re.compile(
    r"\..*|.*~|#.*#|~\$.*|.*\.(bak|orig|swp|tmp)|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini"
)


def get_defaults_directory() -> Path:
    """Return the parent of the built-in report/ and templates/: in the wheel, or the checkout."""
    wheel_directory = PACKAGE_DIRECTORY / "defaults"
    return wheel_directory if wheel_directory.is_dir() else PACKAGE_DIRECTORY.parent


class Sources:
    """The built-in and user files, keyed by NFC-normalized project path.

    `directory` is None if there is no project.
    """

    def __init__(
        self,
        directory: Path | None,
        builtin_files: dict[str, SourceFile],
        user_files: dict[str, SourceFile],
    ) -> None:
        self.directory = directory
        self.builtin_files = builtin_files
        self.user_files = user_files

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sources) and vars(self) == vars(other)

    def list_files(self, directory: str) -> list[str]:
        """Return the sorted project paths of all files below `directory`."""
        return sorted(
            name
            for name in {*self.builtin_files, *self.user_files}
            if name.startswith(f"{directory}/")
        )

    def list_chapter_files(self) -> list[str]:
        """Return the sorted paths of the chapters directly in report/zh and report/en."""
        return [name for name in self.list_files("report") if _CHAPTER_FILE.fullmatch(name)]

    def __contains__(self, name: str) -> bool:
        return bool(self._get_layers(name))

    def get_file(self, name: str) -> SourceFile:
        """Return the user's file, or else the built-in one. It is cheap to send to a worker."""
        return self._get_layers(name)[-1]

    def read_layers(self, name: str, max_bytes: int = MAX_TEXT_BYTES) -> list[bytes]:
        """Read the built-in file and then the user's file, skipping any that does not exist."""
        return [file.read_bytes(max_bytes) for file in self._get_layers(name)]

    def read_bytes(self, name: str, max_bytes: int = MAX_FILE_BYTES) -> bytes:
        return self.get_file(name).read_bytes(max_bytes)

    def read_text(self, name: str) -> str:
        return decode_text(self.read_bytes(name, MAX_TEXT_BYTES), name)

    def compute_fingerprint(self, cache: Cache, include: Callable[[str], bool] = bool) -> str:
        """Hash the names and contents, but not the location, of files that `include` accepts."""
        checksums = []
        for layer in (self.builtin_files, self.user_files):
            checksums.append(
                {name: file.get_checksum(cache) for name, file in layer.items() if include(name)}
            )
        return compute_fingerprint(*checksums)

    def _get_layers(self, name: str) -> list[SourceFile]:
        name = normalize("NFC", name)
        return [files[name] for files in (self.builtin_files, self.user_files) if name in files]


def get_chapter_name(path: str) -> str:
    return posixpath.splitext(path.split("/", 2)[2])[0]


def list_chapter_paths(name: str, language: str) -> list[str]:
    """Return the paths that the chapter `name` can have in `language`."""
    return [f"report/{language}/{name}{suffix}" for suffix in CHAPTER_SUFFIXES]


def decode_text(content: bytes, file: str) -> str:
    """Decode UTF-8 with an optional byte order mark, and normalize line endings to LF."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            "this file is not UTF-8 (it may be GBK, ANSI or UTF-16); save it as UTF-8",
            file,
            content.count(b"\n", 0, error.start) + 1,
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def resolve_setting_path(name: str) -> str:
    """Return the project path of a file that report.toml names.

    `name` is relative to report/, unless it starts with "report/".
    """
    path = posixpath.normpath(name.replace("\\", "/"))
    return path if path.startswith("report/") else posixpath.normpath(f"report/{path}")


def get_project_directory(project: str | os.PathLike[str] | None) -> Path:
    """Return `project` as a path. Reject a non-directory, or one inside a project's sources."""
    directory = Path(project or ".")
    if not directory.is_dir():
        raise InputError(
            f"not a directory; a project is a directory that contains {SETTINGS_FILE}",
            str(directory),
        )
    resolved_directory = directory.resolve()
    for candidate in (resolved_directory, resolved_directory.parent):
        if candidate.name in SOURCE_DIRECTORIES and (candidate.parent / SETTINGS_FILE).is_file():
            raise InputError(
                f"this is inside a project; run vcreport in {candidate.parent}",
                str(resolved_directory),
            )
    return directory


def reject_path_in_sources(path: Path, project_directory: Path) -> None:
    """Raise `InputError` if the output path `path` is in a source directory of the project."""
    if not (project_directory / SETTINGS_FILE).is_file():
        return
    for name in SOURCE_DIRECTORIES:
        if path.resolve().is_relative_to((project_directory / name).resolve()):
            raise InputError("cannot write inside the project's source directories", str(path))


def read_sources(directory: Path) -> Sources:
    """List the files of the project in `directory`, or only the built-in files if there is none."""
    builtin_files = _read_tree(get_defaults_directory().resolve(), confined=False)
    if (directory / SETTINGS_FILE).is_file():
        return Sources(
            directory.resolve(), builtin_files, _read_tree(directory.resolve(), confined=True)
        )
    for misplaced_path in ("report.toml", "report/zh", "report/en", "report/report.toml.txt"):
        if (directory / misplaced_path).exists():
            raise InputError(
                f"this would be ignored, as a project is a directory that contains {SETTINGS_FILE}",
                str(directory / misplaced_path),
            )
    return Sources(None, builtin_files, {})


def _read_tree(root: Path, *, confined: bool) -> dict[str, SourceFile]:
    """List the source files under `root`. If `confined`, symlinks must not lead outside `root`."""
    files = {}
    for path in sorted(_iter_source_paths(root, confined=confined)):
        # macOS stores an é in a file name as two code points, but a keyboard types it as one.
        name = normalize("NFC", path.relative_to(root).as_posix())
        if confined and path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
            message = "this is a symlink to a file outside the project; copy the file into it"
            files[name] = SourceFile(name, path, error_message=message)
        else:
            files[name] = SourceFile.from_path(path, name)
    return files


def _iter_source_paths(root: Path, *, confined: bool) -> Iterator[Path]:
    for source_directory in SOURCE_DIRECTORIES:
        for directory, subdirectories, file_names in os.walk(
            root / source_directory, followlinks=True
        ):
            real_path, real_parent = Path(directory).resolve(), Path(directory).parent.resolve()
            if (confined and not real_path.is_relative_to(root)) or real_parent.is_relative_to(
                real_path
            ):
                raise InputError(
                    "this symlink points outside the project or forms a loop; "
                    "replace it with a copy of its target",
                    directory,
                )
            subdirectories[:] = [
                name for name in subdirectories if not _IGNORED_NAME.fullmatch(name)
            ]
            yield from (
                Path(directory, name) for name in file_names if not _IGNORED_NAME.fullmatch(name)
            )
