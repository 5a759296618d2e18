"""Warn about project files that a build did not use, with a hint at the likely mistake."""

import shlex
from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import PurePosixPath
from unicodedata import normalize

from vcreport.diagnostics import Diagnostic
from vcreport.project.options import LANGUAGES
from vcreport.project.sources import Sources

IMPORTABLE_SUFFIXES = (".tex", ".docx", ".rst")
_MAX_LISTED_FILES = 6
_UNLISTED_CHAPTER_HINT = "add a chapter by listing it in handout.chapters"
_UNLISTED_LANGUAGE_HINT = "add the language to handout.languages"
# A build reads exactly one file of each of these kinds.
_STYLES_FILE = "templates/custom.css"
_MACROS_FILE = "report/macros.tex"
_REFERENCES_FILE = "report/references.bib"
_HINTS_BY_SUFFIX = {
    ".css": f"custom styles go in {_STYLES_FILE}",
    ".bib": f"references go in {_REFERENCES_FILE}",
    ".csl": "name a citation style in handout.citations",
    ".sty": f"commands go in {_MACROS_FILE}",
    ".tex": f"commands go in {_MACROS_FILE}",
    ".md": "a chapter is report/en/NAME.md or report/zh/NAME.md, listed in handout.chapters",
    ".py": "a demo is report/demos/NAME.py, and a helper module is used only if a demo imports it",
    ".ttf": "list a font in handout.fonts",
    ".otf": "list a font in handout.fonts",
}
_HINTS_BY_DIRECTORY = {
    "report/labels": "labels are read by the demo of that name, or by a chapter as labels.NAME",
    "templates": "no template of this build includes it",
}
_DEFAULT_HINT = "no chapter, demo or setting of this build references it"


def check_unused_files(sources: Sources, used_files: Collection[str]) -> list[Diagnostic]:
    """Return warnings for the user's files that are not in `used_files`.

    Files with the same directory and hint share one warning.
    """
    used_files = {normalize("NFC", name) for name in used_files}
    chapter_files = set(sources.list_chapter_files())
    used_markdown_files = (name for name in used_files if name.endswith(".md"))
    known_files = sorted(
        {*sources.builtin_files, *used_markdown_files, _MACROS_FILE, _REFERENCES_FILE}
    )
    used_chapter_names = {PurePosixPath(name).name for name in chapter_files & used_files}
    groups = defaultdict(list)
    for name in sorted(sources.user_files.keys() - used_files):
        if name in sources.builtin_files and _is_harmless_override(name, sources, chapter_files):
            continue
        path = PurePosixPath(name)
        if name in chapter_files:
            status = "not in the handout"
            is_listed = path.name in used_chapter_names
            hint = _UNLISTED_LANGUAGE_HINT if is_listed else _UNLISTED_CHAPTER_HINT
        else:
            status = "not used"
            hint = _choose_hint(name, known_files)
        groups[path.parent, status, hint].append(name)
    return [
        Diagnostic(f"{_format_subject(names)} {status}", hint=hint)
        for (_, status, hint), names in groups.items()
    ]


def find_misnamed_chapter(chapter_name: str, sources: Sources) -> str | None:
    """Find a user file that matches `chapter_name` except for its suffix, case or directory."""
    for path in map(PurePosixPath, sources.user_files):
        if _guess_intended_path(path).name == f"{chapter_name.lower()}.md":
            return str(path)
    return None


def find_importable_chapter(chapter_name: str, sources: Sources) -> PurePosixPath | None:
    """Find a user file that `vcreport import` would convert to the chapter `chapter_name`."""
    for path in map(PurePosixPath, sources.user_files):
        if path.stem == chapter_name and path.suffix.lower() in IMPORTABLE_SUFFIXES:
            return path
    return None


def suggest_import(path: PurePosixPath, default_language: str) -> str:
    """Return the hint to convert the file at `path`, in the language of its directory."""
    language = path.parent.name if path.parent.name in LANGUAGES else default_language
    return f"convert it with: vcreport import {shlex.quote(str(path))} --lang {language}"


def _guess_intended_path(path: PurePosixPath) -> PurePosixPath:
    """Lowercase `path`, drop a final .txt, and change a Markdown-like or missing suffix to .md."""
    path = PurePosixPath(str(path).lower().removesuffix(".txt"))
    return path.with_suffix(".md") if path.suffix in (".markdown", ".qmd", "") else path


def _is_harmless_override(name: str, sources: Sources, chapter_files: set[str]) -> bool:
    """Return whether the user's file equals the built-in one, or replaces it whenever needed."""
    user_file, builtin_file = sources.user_files[name], sources.builtin_files[name]
    has_same_lines = user_file.content.splitlines() == builtin_file.content.splitlines()
    is_copy = has_same_lines and not user_file.error_message
    return is_copy or name not in (*chapter_files, _REFERENCES_FILE)


def _choose_hint(name: str, known_files: list[str]) -> str:
    if name == _REFERENCES_FILE:
        return "no chapter cites it"
    path = PurePosixPath(name.lower())
    candidates = [candidate for candidate in known_files if candidate != name]
    if similar_files := _find_similar_files(_guess_intended_path(path), candidates):
        return f"did you mean {' or '.join(similar_files)}?"
    if path.suffix in IMPORTABLE_SUFFIXES and path.parent.name in LANGUAGES:
        return "a build reads only the chapter that vcreport import converts it to"
    if path.suffix in _HINTS_BY_SUFFIX:
        return _HINTS_BY_SUFFIX[path.suffix]
    return _HINTS_BY_DIRECTORY.get(str(path.parent), _DEFAULT_HINT)


def _find_similar_files(path: PurePosixPath, known_files: list[str]) -> list[str]:
    """Return the `known_files` named most like `path`, preferring one in the same directory."""
    candidates = [file for file in map(PurePosixPath, known_files) if file.suffix == path.suffix]
    stem = path.name.partition(".")[0]
    candidate_stems = [file.stem.lower() for file in candidates]
    close_stems = get_close_matches(stem, candidate_stems, n=1, cutoff=0.8)
    matches = [file for file in candidates if file.stem.lower() in close_stems]
    same_directory_matches = [file for file in matches if file.parent == path.parent]
    return list(map(str, same_directory_matches or matches))


def _format_subject(names: list[str]) -> str:
    """Format the start of a warning about `names`: "dir/a is" or "dir/a, b and c are"."""
    # A file name that is not valid UTF-8 could not be printed.
    first_name, *other_names = (name.encode(errors="replace").decode() for name in names)
    if not other_names:
        return f"{first_name} is"
    listed_names = [first_name]
    listed_names += [PurePosixPath(name).name for name in other_names[: _MAX_LISTED_FILES - 1]]
    omitted_count = len(names) - len(listed_names)
    last_item = f"{omitted_count} more" if omitted_count else listed_names.pop()
    return f"{', '.join(listed_names)} and {last_item} are"
