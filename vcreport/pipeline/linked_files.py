"""Load the files that chapters link to, and those that they show as tables."""

import posixpath
from collections.abc import Sequence
from urllib.parse import unquote

from vcreport.document.outline import Outline
from vcreport.errors import InputError
from vcreport.output.artifacts import Artifact
from vcreport.output.manifest import is_valid_output_path
from vcreport.pipeline.attachments import load_attachment
from vcreport.pipeline.context import BuildContext
from vcreport.project.data_tables import DataTable, parse_data_table
from vcreport.project.secret import derive_token
from vcreport.project.sources import get_chapter_name
from vcreport.project.toml_files import suggest_name

_PAGE_SUFFIXES = ("", ".html", ".htm")


def load_attachments(context: BuildContext, outlines: Sequence[Outline]) -> dict[str, Artifact]:
    """Return the linked files by path in the project. Warn about a link to an unknown page."""
    attachments = {}
    for outline in outlines:
        for path, line in outline.links.items():
            if path in attachments:
                continue
            url = posixpath.relpath(path, posixpath.dirname(outline.file))
            is_page = posixpath.splitext(path)[1] in _PAGE_SUFFIXES
            if path in context.sources or not (is_page or is_valid_output_path(url)):
                keeps_solutions = _should_keep_solutions(context, outlines, path)
                name, content = load_attachment(
                    path, context.sources, outline.file, line, keeps_solutions=keeps_solutions
                )
                attachment = Artifact(name, "attachment", content, inputs=(path,))
                attachments[path] = _hide_personal_file(context, outline, path, attachment)
            elif not is_valid_output_path(url):
                message = (
                    f"there is no {path}, so this link works only if your site has {url} "
                    "beside the handout"
                )
                context.diagnostics.add_warning(message, outline.file, line)
    return attachments


def _should_keep_solutions(context: BuildContext, outlines: Sequence[Outline], path: str) -> bool:
    """Return whether each chapter that links to `path` shows solutions, and no sheet names it."""
    if context.is_key:
        return True
    for name in {get_chapter_name(outline.file) for outline in outlines if path in outline.links}:
        specs = (spec for spec in context.project.documents if name in spec.chapters)
        contexts = list(map(context.for_document, specs)) or [context]
        if not all(other.should_show_solutions(name) for other in contexts):
            return False
    sources = context.sources
    return not any(
        posixpath.basename(path) in unquote(sources.read_bytes(file))
        for file in sources.list_chapter_files()
        if context.is_sheet_chapter(get_chapter_name(file))
    )


def _hide_personal_file(
    context: BuildContext, outline: Outline, path: str, attachment: Artifact
) -> Artifact:
    """Give a file an unguessable name if a student's sheet computes its path."""
    variant = context.variant
    if variant is None or not variant.is_private or context.is_key:
        return attachment
    typed_path = posixpath.relpath(path, posixpath.dirname(outline.file))
    if typed_path in unquote(context.sources.read_text(outline.file)):
        return attachment
    suffix = posixpath.splitext(attachment.name)[1]
    name = f"{variant.sheet_name}/{derive_token(variant.token, path)}{suffix}"
    return attachment._replace(name=name, private=True)


def read_data_tables(context: BuildContext, outline: Outline) -> dict[str, DataTable]:
    sources, tables = context.sources, {}
    for path, line in outline.data_files.items():
        if path not in sources:
            message = f"there is no {path}; {suggest_name(path, sources.list_files('report/data'))}"
            raise InputError(message, outline.file, line)
        tables[path] = parse_data_table(sources.read_bytes(path), path)
        for note in tables[path].notes:
            context.diagnostics.add_info(note, path)
    return tables
