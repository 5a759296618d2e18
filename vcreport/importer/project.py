"""Implement `vcreport import`, which adds chapters to a project and overwrites nothing."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vcreport.diagnostics import Diagnostic
from vcreport.document.names import list_block_kinds, make_anchor
from vcreport.errors import InputError
from vcreport.importer.chapters import write_chapters
from vcreport.importer.citations import CitationCollector, parse_bibliographies
from vcreport.importer.document import ImportedDocument
from vcreport.importer.images import ImageCollector
from vcreport.importer.latex_reader import read_latex
from vcreport.importer.latex_source import read_source_text
from vcreport.importer.markup_reader import read_restructured_text, read_word
from vcreport.importer.pandoc import extract_text
from vcreport.importer.state import SharedState, WriterState
from vcreport.importer.targets import TargetRegistry
from vcreport.project.labels import load_labels
from vcreport.project.sources import SETTINGS_FILE, get_defaults_directory, read_sources
from vcreport.project.unused import IMPORTABLE_SUFFIXES

_BIBLIOGRAPHY_FILE = "report/references.bib"
_MACROS_FILE = "report/macros.tex"
_PAGE_LABELS_FILE = "report/labels/page.toml"
_DEFINED_NAME = re.compile(r"(?:\{#|\\label\{)([^\s{}]+)")


class ImportResult(NamedTuple):
    """`messages` say what was written, and `diagnostics` what was not converted."""

    messages: list[str]
    diagnostics: list[Diagnostic]


def import_files(paths: Sequence[Path], directory: Path, language: str) -> ImportResult:
    """Convert the files at `paths` to chapters in `language` of the project in `directory`.

    Nothing is written unless every file can be read and no chapter's path is taken.
    """
    documents = _read_documents(paths, _read_optional_text(directory / _MACROS_FILE))
    chapter_directory = directory / "report" / language
    shared = _create_shared_state(directory, language, documents)
    drafts: dict[Path, tuple[WriterState, str]] = {}
    diagnostics = []
    for document in documents:
        state = WriterState(document, shared)
        texts = write_chapters(state)
        if not texts:
            diagnostics.append(Diagnostic("this file has no text to import", str(document.path)))
        for number, text in enumerate(texts, 1):
            path = chapter_directory / f"{document.path.stem}{f'-{number}' * (number > 1)}.md"
            if os.path.lexists(path) or path in drafts:
                status = "would be written twice" if path in drafts else "already exists"
                message = f"{path} {status}, so nothing was written; rename one of the files"
                raise InputError(message, str(document.path))
            drafts[path] = state, text
    if not drafts:
        raise InputError("this file has no text to import", str(paths[0]))

    files = {}
    for path, (state, text) in drafts.items():
        text, chapter_diagnostics = state.resolve_placeholders(text, str(path))
        files[path] = text.encode()
        diagnostics += chapter_diagnostics
    files |= shared.images.files
    if shared.new_kind_labels:
        files[directory / _PAGE_LABELS_FILE] = _format_kind_labels(shared.new_kind_labels, language)
    names = [path.stem for path in drafts]
    hints = []
    if os.path.lexists(directory / SETTINGS_FILE):
        name_list = ", ".join(map(_format_toml, names))
        hints.append(f"List {name_list} in chapters under [handout] in {SETTINGS_FILE}.")
    else:
        files[directory / SETTINGS_FILE] = _format_settings(documents, names, language, shared)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    messages = [f"wrote {path}" for path in files]
    messages += _append_entries(directory / _BIBLIOGRAPHY_FILE, shared.citations.format_entries())
    return ImportResult(messages + hints, diagnostics)


def _read_optional_text(path: Path) -> str:
    return read_source_text(path) if path.is_file() else ""


def _read_documents(paths: Sequence[Path], project_macros: str) -> list[ImportedDocument]:
    """Read each file once. One that another of `paths` includes is no document of its own."""
    for path in paths:
        if path.suffix.lower() not in IMPORTABLE_SUFFIXES:
            message = f"import reads {', '.join(IMPORTABLE_SUFFIXES)}; a build reads Markdown as is"
            raise InputError(message, str(path))
        if not path.is_file():
            raise InputError("there is no such file", str(path))
    documents = []
    for path in {path.resolve(): path for path in paths}.values():
        try:
            match path.suffix.lower():
                case ".tex":
                    documents.append(read_latex(path, project_macros))
                case ".docx":
                    documents.append(read_word(path))
                case _:
                    documents.append(read_restructured_text(path))
        except RecursionError:
            raise InputError("groups or blocks nest too deeply", str(path)) from None
    included_paths = set()
    for document in documents:
        source_paths = (
            {origin.path for origin in document.source.origins} if document.source else ()
        )
        included_paths |= set(map(Path.resolve, source_paths)) - {document.path.resolve()}
    return [document for document in documents if document.path.resolve() not in included_paths]


def _create_shared_state(
    directory: Path, language: str, documents: Sequence[ImportedDocument]
) -> SharedState:
    existing_names = [make_anchor(document.path.stem) for document in documents]
    for path in sorted((directory / "report" / language).glob("*.md")):
        names = (path.stem, *_DEFINED_NAME.findall(read_source_text(path)))
        existing_names += map(make_anchor, names)
    bibliography_path = directory / _BIBLIOGRAPHY_FILE
    entries = parse_bibliographies(
        [(str(bibliography_path), _read_optional_text(bibliography_path))]
    )
    has_page_labels = os.path.lexists(directory / _PAGE_LABELS_FILE)
    sources = read_sources(directory if has_page_labels else get_defaults_directory())
    return SharedState(
        TargetRegistry(existing_names),
        ImageCollector(directory / "report" / "images"),
        CitationCollector(entries),
        list_block_kinds(load_labels(sources)[language]["page"]),
        new_kind_labels={},
        can_add_kinds=not has_page_labels,
    )


def _format_toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _format_kind_labels(labels: dict[str, str], language: str) -> bytes:
    lines = [f"{kind} = {_format_toml(label)}" for kind, label in labels.items()]
    return "\n".join([f"[{language}.kinds]", *lines, ""]).encode()


def _format_settings(
    documents: Sequence[ImportedDocument], names: list[str], language: str, shared: SharedState
) -> bytes:
    title = extract_text(documents[0].title) or documents[0].path.stem
    lines = ["[handout]", f"title = {_format_toml(title)}", f'languages = ["{language}"]']
    if shared.citations.has_unstructured_entries():
        lines.append('citations = "numeric"')
    lines += ["chapters = [", *(f"    {_format_toml(name)}," for name in names), "]", ""]
    return "\n".join(lines).encode()


def _append_entries(path: Path, entries: str) -> list[str]:
    """Append the BibTeX `entries` to the file at `path`, and return the messages to print."""
    if not entries:
        return []
    is_new = not path.exists()
    with path.open("ab") as file:
        file.write(entries.encode() if is_new else f"\n{entries}".encode())
    return [f"wrote {path}" if is_new else f"appended the newly cited entries to {path}"]
