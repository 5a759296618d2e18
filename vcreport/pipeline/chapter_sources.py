"""Find the source file of a chapter, and those that it includes exercises from."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial

from msgspec.structs import replace

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage, Task
from vcreport.project.cells import (
    CELL_LANGUAGES,
    INCLUDE_PATTERN,
    ScannedChapter,
    resolve_included_path,
)
from vcreport.project.options import LANGUAGES, SOLUTIONS_NAME
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import (
    CHAPTER_SUFFIXES,
    MAX_FILE_BYTES,
    MAX_TEXT_BYTES,
    Sources,
    decode_text,
    get_chapter_name,
    list_chapter_paths,
)
from vcreport.project.toml_files import suggest_name
from vcreport.project.unused import find_importable_chapter, find_misnamed_chapter, suggest_import
from vcreport.transforms.include_exercises import find_included_chapters

MACROS_FILE = "report/macros.tex"
_READ_CELLS = Stage("Reading the cells", min_parallel_tasks=None)
_CELL_SYNTAX = compile_lazily(
    rf"(?i)(?:`|~~~) *\{{(?:code-cell|{'|'.join(CELL_LANGUAGES)})[\s,}}]|\{{eval\}}`|\{{< *include "
)


def find_chapter_file(
    sources: Sources, name: str, language: str, setting: str = "handout.chapters"
) -> str:
    """Return the chapter's path in `language`, or else in another. `setting` lists the chapter."""
    for candidate_language in (language, *LANGUAGES):
        paths = list_chapter_paths(name, candidate_language)
        # The project's notebook replaces a built-in chapter of that name.
        for path in sorted(paths, key=lambda path: path not in sources.user_files):
            if path in sources:
                return path
    if misnamed_path := find_misnamed_chapter(name, sources):
        hint = f"rename {misnamed_path} to that"
    elif importable_path := find_importable_chapter(name, sources):
        hint = suggest_import(importable_path, language)
    else:
        known = set(map(get_chapter_name, sources.list_chapter_files()))
        hint = suggest_name(name, sorted(known))
    raise InputError(f"{setting}: there is no report/{language}/{name}.md; {hint}")


def has_cell_syntax(sources: Sources, path: str) -> bool:
    """Return whether the chapter at `path` may have cells. If not, their reader is not loaded."""
    if not path.endswith(".md"):
        return path.endswith(CHAPTER_SUFFIXES)
    with suppress(InputError):
        if path in sources.user_files:
            return bool(_CELL_SYNTAX.search(sources.read_text(path)))
    return False


def scan_chapter_file(sources: Sources, executor: Executor, path: str) -> ScannedChapter:
    paths = [path]
    for text_path in () if path.endswith(".ipynb") else paths:
        for _, name in re.findall(INCLUDE_PATTERN, sources.read_text(text_path)):
            included = resolve_included_path(name, path)
            if included.endswith((".md", ".qmd")) and included in sources and included not in paths:
                paths.append(included)
    return _load_scanned_file(executor, *map(sources.get_file, paths))


# Several stages of a build read each chapter, and a notebook may be large.
@lru_cache(maxsize=256)
def _load_scanned_file(executor: Executor, *files: SourceFile) -> ScannedChapter:
    key = [(file.name, file.get_checksum(executor.cache)) for file in files]
    return executor.run_task(_READ_CELLS, Task(partial(_scan_file, *files), ScannedChapter, key))


def _scan_file(file: SourceFile, *included_files: SourceFile) -> ScannedChapter:
    from vcreport.parser.cells.notebook import scan_notebook
    from vcreport.parser.cells.scanner import scan_chapter
    from vcreport.transforms.solution_code import strip_solution_code

    if file.name.endswith(".ipynb"):
        scanned = scan_notebook(decode_text(file.read_bytes(MAX_FILE_BYTES), file.name), file.name)
    else:
        texts = {
            source.name: decode_text(source.read_bytes(MAX_TEXT_BYTES), source.name)
            for source in (file, *included_files)
        }
        scanned = scan_chapter(texts[file.name], file.name, texts)
    cells = []
    for cell in scanned.cells:
        public_code = strip_solution_code(cell.code, file.name, cell.code_line)
        cells.append(replace(cell, has_solution_code=public_code != cell.code))
    return replace(scanned, cells=cells)


def read_chapter_text(sources: Sources, executor: Executor, path: str) -> str:
    """Return the chapter's template, in which each cell is a placeholder."""
    if has_cell_syntax(sources, path):
        return scan_chapter_file(sources, executor, path).text
    return sources.read_text(path)


def can_use_solutions_chapter(sources: Sources, name: str) -> bool:
    """Return whether the exercises of the sheet chapter `name` are solved in solutions.md.

    The built-in solutions belong to the built-in exercises, whatever names the project's have.
    """
    return any(
        f"report/{language}/{name}.md" in sources.builtin_files
        or any(path in sources.user_files for path in list_chapter_paths(SOLUTIONS_NAME, language))
        for language in LANGUAGES
    )


def read_included_chapters(
    sources: Sources,
    executor: Executor,
    source: str,
    language: str,
    solving_names: Sequence[str],
    *,
    needs_solutions: bool,
) -> dict[str, tuple[str, str]]:
    """Return the path and source, by name, of each chapter that `source` may include from."""
    names = [*find_included_chapters(source), *solving_names]
    chapters = {}
    if names or needs_solutions:
        for name in (*names, SOLUTIONS_NAME):
            with suppress(InputError):
                path = find_chapter_file(sources, name, language)
                chapters[name] = path, read_chapter_text(sources, executor, path)
    return chapters
