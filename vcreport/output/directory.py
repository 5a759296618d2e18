"""Write a build's files to the output directory: all or none, and without touching others."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from vcreport.diagnostics import Diagnostic
from vcreport.errors import BuildError, InputError
from vcreport.output.manifest import (
    GENERATOR,
    MANIFEST,
    MANIFEST_FORMAT,
    is_valid_output_path,
    resolve_path_aliases,
)

# New files wait here until all are complete. After a kill, its journal lists vcreport's files.
STAGING_DIRECTORY = ".vcreport-staging"
_JOURNAL = "journal.json"


class BuildResult(NamedTuple):
    """Paths within `folder`: the whole build, the files written and the files removed."""

    folder: Path
    files: list[str]
    written: list[str]
    removed: list[str]
    notices: Sequence[str] = ()
    # The same for the keys directory, if one was requested or updated.
    keys: "BuildResult | None" = None
    # `notices` as data.
    diagnostics: Sequence[Diagnostic] = ()


def write_directory(
    directory: Path, files: dict[str, bytes], *, force: bool = False
) -> BuildResult:
    """Make vcreport's files in `directory` exactly `files`."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with _lock_directory(directory):
            generated_paths = _list_generated_files(directory, files)
            changed_files = {
                name: content
                for name, content in files.items()
                if _read_regular_file(directory, name) != content
            }
            _reject_foreign_files(directory, changed_files, generated_paths, force)
            stale_paths = sorted(
                name for name in generated_paths - set(files) if _is_regular_file(directory, name)
            )
            if changed_files or stale_paths or (directory / STAGING_DIRECTORY).exists():
                _replace_files(directory, changed_files, stale_paths, generated_paths)
    except OSError as error:
        cause = f"{error.strerror}: {error.filename or directory}"
        raise BuildError(f"could not write the output, which is unchanged ({cause})") from None
    return BuildResult(directory, sorted(files), sorted(changed_files), stale_paths)


def reject_build_output_path(path: Path) -> None:
    """Raise InputError if another command would overwrite a file of an output directory."""
    path = path.resolve()
    for directory in path.parents[:3]:
        if (directory / MANIFEST).is_file() and is_valid_output_path(
            path.relative_to(directory).as_posix()
        ):
            raise InputError("this name belongs to a build; choose another", str(path))


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(directory / ".vcreport.lock"):
            yield
    else:
        # Locking the directory itself leaves no lock file on a course site.
        import fcntl

        descriptor = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def _read_regular_file(directory: Path, name: str) -> bytes | None:
    return (directory / name).read_bytes() if _is_regular_file(directory, name) else None


def _is_regular_file(directory: Path, name: str) -> bool:
    """Return whether this is a file with no symlink in its path."""
    path = directory / name
    return path.is_file() and path.resolve() == directory.resolve() / name


def _list_generated_files(directory: Path, files: dict[str, bytes]) -> set[str]:
    """Return the paths that the manifest, or the journal of an interrupted write, lists."""
    names = json.loads(_read_regular_file(directory, f"{STAGING_DIRECTORY}/{_JOURNAL}") or "[]")
    if (content := _read_regular_file(directory, MANIFEST)) is not None:
        listed = _read_manifest_paths(content, directory, files)
        names += [*listed, *resolve_path_aliases(listed, directory).values()]
    return set(filter(is_valid_output_path, names))


def _read_manifest_paths(content: bytes, directory: Path, files: dict[str, bytes]) -> list[object]:
    try:
        manifest = json.loads(content)
    except ValueError:
        # Truncated, or with git conflict markers: recover the paths that it still contains.
        results = files.get("results.json", content)
        is_generated = (
            GENERATOR.encode() in content
            or _read_regular_file(directory, "results.json") == results
        )
        return [MANIFEST, *content.decode(errors="replace").split('"')] if is_generated else []
    if not isinstance(manifest, dict) or manifest.get("generator") != GENERATOR:
        return []
    if manifest.get("format") not in range(1, MANIFEST_FORMAT + 1):
        raise InputError(
            "a newer vcreport wrote this directory; upgrade", str(directory / MANIFEST)
        )
    listed = manifest.get("files")
    return [MANIFEST, *(listed if isinstance(listed, list) else [])]


def _reject_foreign_files(
    directory: Path, changed_files: dict[str, bytes], generated_paths: set[str], force: bool
) -> None:
    for path in (
        directory / STAGING_DIRECTORY,
        *_list_parent_directories(directory, changed_files),
    ):
        if path.is_symlink() or path.is_file():
            raise InputError(
                "this is a link or a file, where vcreport needs a directory", str(path)
            )
    for name in changed_files:
        if (directory / name).is_dir() and not (directory / name).is_symlink():
            raise InputError(
                "this is a directory, where vcreport needs a file", str(directory / name)
            )
    foreign = sorted(
        name for name in set(changed_files) - generated_paths if os.path.lexists(directory / name)
    )
    if foreign and not force:
        suffix = f" and {len(foreign) - 3} more" if len(foreign) > 3 else ""
        raise InputError(
            f"vcreport did not write {', '.join(foreign[:3])}{suffix} here, so nothing was "
            "written; choose another directory with -o, or overwrite with --force",
            str(directory),
        )


def _replace_files(
    directory: Path,
    changed_files: dict[str, bytes],
    stale_paths: list[str],
    generated_paths: set[str],
) -> None:
    """Stage the new files, then move them into place. Roll back if any step fails."""
    staging = directory / STAGING_DIRECTORY
    is_recovering = _read_regular_file(directory, f"{STAGING_DIRECTORY}/{_JOURNAL}") is not None
    staging.mkdir(exist_ok=True)
    # The manifest goes last, so it never describes files that are not yet there.
    names = [*stale_paths, *sorted(changed_files, key=lambda name: name == MANIFEST)]
    moves = [(directory / name, *_get_staging_paths(staging, i)) for i, name in enumerate(names)]
    started_moves = []
    try:
        for name, (_, new_path, backup_path) in zip(names, moves, strict=True):
            new_path.unlink(missing_ok=True)
            backup_path.unlink(missing_ok=True)
            if name in changed_files:
                _write_durably(new_path, changed_files[name])
        _write_durably(
            staging / "journal.new", json.dumps(sorted({*generated_paths, *changed_files})).encode()
        )
        (staging / "journal.new").replace(staging / _JOURNAL)
        for target, new_path, backup_path in moves:
            started_moves.append((target, backup_path, os.path.lexists(target)))
            _swap_file(target, new_path, backup_path)
    except BaseException:
        for target, backup_path, existed in reversed(started_moves):
            if os.path.lexists(backup_path):
                backup_path.replace(target)
            elif not existed:
                target.unlink(missing_ok=True)
        if not is_recovering:
            shutil.rmtree(staging)
        raise
    shutil.rmtree(staging)
    for parent in reversed(_list_parent_directories(directory, stale_paths)):
        with suppress(OSError):
            parent.rmdir()


def _list_parent_directories(directory: Path, names: Iterable[str]) -> list[Path]:
    """Return the subdirectories that contain the files `names`, parents first."""
    return sorted({directory / parent for name in names for parent in Path(name).parents[:-1]})


def _get_staging_paths(staging: Path, index: int) -> tuple[Path, Path]:
    return staging / f"{index}.new", staging / f"{index}.old"


def _swap_file(target: Path, new_path: Path, backup_path: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(target):
        target.replace(backup_path)
    if new_path.exists():
        new_path.replace(target)


def _write_durably(path: Path, content: bytes) -> None:
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        # Network disks report that they are full only now.
        os.fsync(file.fileno())
