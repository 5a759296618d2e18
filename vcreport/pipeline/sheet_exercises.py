"""Find the exercises of the sheets, and the other chapters that solve them, without parsing.

A sheet is parsed only for a variant, which is after the handout.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product

from vcreport.document.names import make_anchor
from vcreport.document.patterns import compile_lazily
from vcreport.pipeline.chapter_sources import (
    can_use_solutions_chapter,
    find_chapter_file,
    read_chapter_text,
    read_included_chapters,
)
from vcreport.pipeline.context import BuildContext
from vcreport.project.options import LANGUAGES, SOLUTIONS_NAME

# The first line of an exercise, with the option lines under it.
_EXERCISE_HEADER = compile_lazily(r"(?im)^.*(?:exercise|#exr-).*(?:\n[ \t>]*(?::\w|\\label).*)*")
_DECLARED_NAME = compile_lazily(r"(?:[\s{]#|:(?:label|name):\s+|\\label\{)([^\s{}]+)(?=[\s}]|$)")
_INCLUDED_NAME = compile_lazily(r"""from\s*=\s*["']?[^\s#"'{}]+#([^\s"'{}]+)""")
# A line that may open a solution, with the next, which may be its title.
_SOLUTION_HEADER = compile_lazily(r"(?im)^.*(?:\bsol|answer|[解答]).*(?=(\n.*)?)")
_COMPUTED_REFERENCE = compile_lazily(r"\]\(#[^\s()]*\{\{")


def list_private_exercises(context: BuildContext, chapter_name: str) -> list[str]:
    """Return the names of the sheets' exercises, whose solutions `chapter_name` must not show."""
    sheet_chapters = _list_chapters(context, on_sheets=True)
    if chapter_name == SOLUTIONS_NAME:
        # It solves the built-in exercises with the handout's numbers, which no sheet has.
        builtin_files = context.sources.builtin_files
        sheet_chapters = [
            name for name in sheet_chapters if f"report/en/{name}.md" not in builtin_files
        ]
    return sorted(_find_private_names(context, sheet_chapters))


def find_solving_chapters(context: BuildContext, sheet_chapter: str) -> list[str]:
    """Return the chapters outside the sheets that may solve an exercise of `sheet_chapter`."""
    names = _find_private_names(context, [sheet_chapter])
    for text in _read_chapters(context, [sheet_chapter]):
        names.update(map(make_anchor, _INCLUDED_NAME.findall(text)))
    if not names:
        return []
    solving_chapters = []
    for chapter_name in _list_chapters(context, on_sheets=False):
        headers = "\n".join(map(_extract_solution_headers, _read_chapters(context, [chapter_name])))
        anchors = make_anchor(headers)
        if any(name in anchors for name in names) or _COMPUTED_REFERENCE.search(headers):
            solving_chapters.append(chapter_name)
    return solving_chapters


def has_included_chapters(context: BuildContext, chapter_names: Sequence[str]) -> bool:
    """Return whether a sheet with these chapters may take anything from another chapter."""
    sources = context.sources
    pairs = product(chapter_names, LANGUAGES)
    sheet_paths = {find_chapter_file(sources, name, language) for name, language in pairs}
    return list_sheet_files(context, chapter_names) != sheet_paths


def list_sheet_files(context: BuildContext, chapter_names: Sequence[str]) -> set[str]:
    """Return the paths of a sheet's chapters, and of those that they include from."""
    sources = context.sources
    paths = set()
    for name, language in product(chapter_names, LANGUAGES):
        path = find_chapter_file(sources, name, language)
        needs_solutions = can_use_solutions_chapter(sources, name)
        included = read_included_chapters(
            sources,
            context.executor,
            read_chapter_text(sources, context.executor, path),
            language,
            find_solving_chapters(context, name),
            needs_solutions=needs_solutions,
        )
        paths.add(path)
        paths.update(included_path for included_path, _ in included.values())
    return paths


def _find_private_names(context: BuildContext, sheet_chapters: Iterable[str]) -> set[str]:
    """Return the exercise names in `sheet_chapters` that no chapter outside the sheets has too."""
    names = _find_exercise_names(context, sheet_chapters)
    return names and names - _find_exercise_names(context, _list_chapters(context, on_sheets=False))


def _find_exercise_names(context: BuildContext, chapter_names: Iterable[str]) -> set[str]:
    texts = _read_chapters(context, chapter_names)
    return {name for text in texts for name in _extract_exercise_names(text)}


def _list_chapters(context: BuildContext, *, on_sheets: bool) -> list[str]:
    names = dict.fromkeys(name for spec in context.project.documents for name in spec.chapters)
    return [name for name in names if context.is_sheet_chapter(name) == on_sheets]


def _read_chapters(context: BuildContext, names: Iterable[str]) -> list[str]:
    sources = context.sources
    paths = {find_chapter_file(sources, name, language) for name in names for language in LANGUAGES}
    return [read_chapter_text(sources, context.executor, path) for path in sorted(paths)]


@lru_cache(maxsize=512)
def _extract_exercise_names(text: str) -> tuple[str, ...]:
    headers = "\n".join(_EXERCISE_HEADER.findall(text))
    return tuple(map(make_anchor, _DECLARED_NAME.findall(headers)))


@lru_cache(maxsize=512)
def _extract_solution_headers(text: str) -> str:
    return "\n".join(match[0] + (match[1] or "") for match in _SOLUTION_HEADER.finditer(text))
