"""Give access to the sources that a build was made from. Nothing here runs them."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.errors import InputError
from vcreport.project.sources import CHAPTER_SUFFIXES, Sources, decode_text


class SourceTree(NamedTuple):
    """A project's files, by path. `list_files` lists those under report/.

    If `is_guess` is true, the build may be from other sources, so only a definition with the
    recorded fingerprint can be used.
    """

    list_files: Callable[[], Collection[str]]
    # Returns None for a missing file.
    read_file: Callable[[str], bytes | None]
    is_guess: bool = False


def create_project_tree(sources: Sources) -> SourceTree:
    @cache
    def read_file(path: str) -> bytes | None:
        return _read_file_below(sources.directory, path) if sources.directory else None

    return SourceTree(lambda: sources.user_files.keys(), read_file)


def read_python_file(tree: SourceTree, path: str) -> bytes | None:
    """Read `path` from `tree`, or from the installed package if it is a built-in file.

    For a chapter, return the code of its cells.
    """
    if not path.endswith((".py", *CHAPTER_SUFFIXES)):
        return None
    content = tree.read_file(path)
    if content is not None and not path.endswith(".py"):
        return _extract_cells(content, path)
    if content is None and path.startswith(f"{PACKAGE_DIRECTORY.name}/"):
        return _read_file_below(PACKAGE_DIRECTORY.parent, path)
    return content


def _extract_cells(chapter: bytes, path: str) -> bytes | None:
    from vcreport.parser.cells.notebook import scan_notebook
    from vcreport.parser.cells.scanner import scan_chapter
    from vcreport.provenance.computation import join_cells

    scan = scan_notebook if path.endswith(".ipynb") else scan_chapter
    try:
        steps = scan(decode_text(chapter, path), path).steps
    except InputError:
        return None
    return join_cells(steps, keep_line_numbers=True).encode(errors="replace")


def _read_file_below(directory: Path, path: str) -> bytes | None:
    """Return None unless `path`, which may come from a manifest, is a file in `directory`."""
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        return None
    try:
        return (directory / path).read_bytes() if (directory / path).is_file() else None
    except (OSError, ValueError):
        return None
