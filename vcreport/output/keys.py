"""Keep keys directories out of everything that is published, and remember where they are."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vcreport.errors import InputError
from vcreport.output.manifest import GENERATOR, MANIFEST

ANSWERS = "answers.csv"
LINKS_SUFFIX = ".links.csv"
# Lists each keys directory with its output directories. It is local state, which git ignores.
_REGISTRY = ".vcreport/keys.json"
_DEFAULT_LOCATIONS = {"keys": ["output"]}


class KeysLocation(NamedTuple):
    """A keys directory, and the output directories with its sheets. --keys named the first."""

    keys: Path
    outputs: list[Path]


def is_keys_directory(directory: Path) -> bool:
    path = directory / MANIFEST
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(200)
            return GENERATOR.encode() in start and b'"keys": true' in start
    return False


def validate_keys_directory(keys_directory: Path, output_directory: Path) -> None:
    """Reject a keys directory that overlaps this or an earlier output, also through a symlink."""
    if _is_inside(keys_directory, output_directory) or _is_inside(output_directory, keys_directory):
        raise InputError(
            f"--keys: the keys directory and the output directory {output_directory} must not be "
            "one inside the other, or students could read the answers; "
            "choose another, such as keys",
            str(keys_directory),
        )
    for directory in _list_ancestors(keys_directory):
        if (directory / "results.json").is_file() and (directory / MANIFEST).is_file():
            message = f"--keys: this is inside {directory}, the output directory of a build"
            raise InputError(f"{message}; choose another, such as keys", str(keys_directory))


def reject_keys_in_output(output_directory: Path) -> None:
    """Reject an output directory that is in, contains or links to the keys of an earlier build."""
    candidates = _list_ancestors(output_directory)
    for parent, subdirectories, _ in os.walk(output_directory):
        subdirectories[:] = [name for name in subdirectories if name != ".git"]
        candidates += (Path(parent, name) for name in subdirectories)
    for directory in filter(is_keys_directory, candidates):
        raise InputError(
            f"this keys directory and the output directory {output_directory} are one inside the "
            "other, so students could read the answers; move the keys, or choose another with -o",
            str(directory),
        )


def list_keys_locations(project_directory: Path) -> list[KeysLocation]:
    """Return the existing keys directories of a project. keys/ belongs to output/ by default."""
    locations = []
    for keys, outputs in _read_registry(project_directory).items():
        keys_directory = Path(os.path.normpath(project_directory / keys))
        if is_keys_directory(keys_directory):
            output_directories = [(project_directory / output).resolve() for output in outputs]
            locations.append(KeysLocation(keys_directory, output_directories))
    return locations


def register_output(
    project_directory: Path, keys_directory: Path, output_directory: Path, *, is_first: bool
) -> None:
    """Record that `output_directory` has the sheets of `keys_directory`."""
    keys = _to_relative_path(keys_directory, project_directory)
    output = _to_relative_path(output_directory, project_directory)
    registry = _read_registry(project_directory)
    known = registry.get(keys, [])
    outputs = list(dict.fromkeys([output, *known] if is_first else [*known, output]))
    if outputs != known:
        path = project_directory / _REGISTRY
        path.parent.mkdir(exist_ok=True)
        path.with_name(".gitignore").write_text("*\n")
        path.write_text(json.dumps(registry | {keys: outputs}, indent=2))


def hide_from_git(keys_directory: Path, project_directory: Path) -> None:
    """Keep `git add .` from staging keys. The project's .gitignore already covers keys/."""
    directory, project = keys_directory.resolve(), project_directory.resolve()
    is_in_checkout = any(
        parent == project or (parent / ".git").exists() for parent in directory.parents
    )
    path = directory / ".gitignore"
    if is_in_checkout and directory != project / "keys" and not os.path.lexists(path):
        path.write_text("*\n")


def _read_registry(project_directory: Path) -> dict[str, list[str]]:
    path = project_directory / _REGISTRY
    try:
        stored = json.loads(path.read_bytes())
        return _DEFAULT_LOCATIONS | {keys: list(map(os.fspath, stored[keys])) for keys in stored}
    except FileNotFoundError:
        return _DEFAULT_LOCATIONS
    except (ValueError, LookupError, TypeError):
        message = "this file is damaged; delete it, and build with --keys again"
        raise InputError(message, str(path)) from None


def _to_relative_path(path: Path, project_directory: Path) -> str:
    """Return `path` relative to the project if it is inside, so that the project can move."""
    path, root = path.resolve(), project_directory.resolve()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _list_ancestors(path: Path) -> list[Path]:
    """Return `path` and its parents, resolved and as typed: a site is often copied via links."""
    resolved = path.resolve()
    unresolved_parents = (
        [] if ".." in path.parts else [parent.resolve() for parent in path.absolute().parents]
    )
    return [resolved, *resolved.parents, *unresolved_parents]


def _is_inside(inner: Path, outer: Path) -> bool:
    # Windows and macOS do not tell Output from output, and the directories may not exist yet.
    return str(outer.resolve()).casefold() in (
        str(ancestor).casefold() for ancestor in _list_ancestors(inner)
    )
