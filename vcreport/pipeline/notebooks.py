"""Create a student's notebook for each chapter with cells, and publish the files that it lists."""

import inspect
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from vcreport.document.serialization import EncodedTree, decode_tree
from vcreport.errors import InputError
from vcreport.executor.task import Task
from vcreport.output.artifacts import Artifact
from vcreport.output.manifest import is_valid_output_path
from vcreport.pipeline.attachments import load_attachment
from vcreport.pipeline.cells import list_cell_demos
from vcreport.pipeline.chapter_sources import has_cell_syntax, scan_chapter_file
from vcreport.pipeline.chapters import Selection, parse_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.documents import resolve_documents
from vcreport.pipeline.numbering import NumberingByLanguage
from vcreport.project.cells import CodeCell
from vcreport.project.model import DATA_DIRECTORY
from vcreport.project.toml_files import suggest_name
from vcreport.project.variants import get_roster_path
from vcreport.results.selection import select_settings
from vcreport.writers.base import WRITE_CHAPTERS_IN_PROCESS
from vcreport.writers.notebook.code_selection import NotebookCode, select_code
from vcreport.writers.notebook.writer import NotebookContent, get_cell_index, write_notebook
from vcreport.writers.resolved_document import ResolvedChapter, ResolvedDocument

_SETUP_CODE = """\
import hashlib, json, pathlib, random, types
import numpy as np

{stream_function}

class Settings(dict):
    __getattr__ = dict.get

context = types.SimpleNamespace(
    seed={seed},
    variant=None,
    config=json.loads({config!r}, object_hook=Settings),
    stream=lambda *parameters, stream=stream: stream({seed}, {demo!r}, *parameters),
    path=pathlib.Path("../data").joinpath,
)
_generator = context.stream("the global generators")
random.seed(_generator.random())
np.random.seed(int(_generator.random() * 2**32))"""


class Notebooks(NamedTuple):
    artifacts: list[Artifact]
    # The paths of a chapter's notebook and resources, by its name and language.
    downloads: dict[tuple[str, str], list[str]]


def create_notebooks(
    context: BuildContext, selections: Sequence[Selection], numbering: NumberingByLanguage
) -> Notebooks:
    """Write the notebooks from trees without solutions, whatever this build's pages show."""
    options = context.options._replace(solutions=False)
    context = replace(context, options=options, released_solutions=(), is_notebook=True)
    artifacts: dict[str, Artifact] = {}
    downloads: dict[tuple[str, str], list[str]] = {}
    for spec, chapters_by_language in selections:
        for language, chapters in chapters_by_language.items():
            names = [
                chapter.outline.name
                for chapter in chapters
                if (chapter.outline.name, language) not in downloads
                and spec.kind != "slides"
                and _can_have_notebook(context, chapter.outline.file)
            ]
            if not names:
                continue
            parsed = dict(
                zip(names, parse_chapters(context, names, [language])[language], strict=True)
            )
            chapters = [parsed.get(chapter.outline.name, chapter) for chapter in chapters]
            selection = Selection(spec, {language: chapters})
            document = resolve_documents(context, [selection], numbering).documents[0]
            for chapter in document.chapters[language]:
                if chapter.outline.name in parsed:
                    files = list(_create_files(context, document, chapter, language))
                    downloads[chapter.outline.name, language] = [file.name for file in files]
                    for file in files:
                        _add_artifact(artifacts, file)
    return Notebooks(list(artifacts.values()), downloads)


def _add_artifact(artifacts: dict[str, Artifact], artifact: Artifact) -> None:
    other = artifacts.setdefault(artifact.name, artifact)
    if other.content != artifact.content:
        message = f"this and {other.inputs[0]} would both be {artifact.name}; rename one of them"
        raise InputError(message, artifact.inputs[0])


def _can_have_notebook(context: BuildContext, path: str) -> bool:
    if not has_cell_syntax(context.sources, path):
        return False
    cells = scan_chapter_file(context.sources, context.executor, path).cells
    if not any(cell.is_python_code for cell in cells):
        return False
    if context.variant is None:
        return True
    demos = list_cell_demos(context.project, [path])
    if context.variant.stem or any(
        context.results.metadata[demo].depends_on_variant for demo in demos
    ):
        message = "this sheet has no notebook, as that would reveal how its numbers are drawn"
        context.diagnostics.add_info(message, path)
        return False
    return True


def _create_files(
    context: BuildContext, document: ResolvedDocument, chapter: ResolvedChapter, language: str
) -> Iterator[Artifact]:
    """Yield the chapter's notebook and then its resources, unless it has no public code."""
    executor, outline = context.executor, chapter.outline
    scanned = scan_chapter_file(context.sources, executor, outline.file)
    call = partial(_select_public_code, chapter.tree, scanned.cells, outline.file)
    code_by_index = executor.run_task(
        WRITE_CHAPTERS_IN_PROCESS, Task(call, dict[int, NotebookCode])
    )
    if not code_by_index:
        return
    code = "\n".join(item.code for item in code_by_index.values())
    demo = next(iter(list_cell_demos(context.project, [outline.file])), "")
    pictures = {path: document.images[path].content for path in outline.images}
    pictures |= {name: document.figures[name, language].files["svg"] for name in outline.figures}
    content = NotebookContent(
        chapter.tree,
        context.labels[language]["page"],
        _create_setup_code(context, demo, code) if demo else "",
        code_by_index,
        pictures,
    )
    task = Task(partial(write_notebook, content), bytes)
    yield Artifact(
        f"notebooks/{outline.name.replace('/', '-')}.{language}.ipynb",
        "attachment",
        executor.run_task(WRITE_CHAPTERS_IN_PROCESS, task),
        inputs=(outline.file,),
    )
    resources = _find_resources(context, outline.file, scanned.resources)
    context.used_paths.update(resources)
    yield from (_load_resource(context, outline.file, path) for path in resources)
    if demo:
        _report_unlisted_inputs(context, outline.file, demo, resources)


def _select_public_code(
    tree: EncodedTree, cells: list[CodeCell], file: str
) -> dict[int, NotebookCode]:
    indexes = map(get_cell_index, decode_tree(tree).walk())
    return select_code(cells, {index for index in indexes if index is not None}, file)


def _create_setup_code(context: BuildContext, demo: str, code: str) -> str:
    """Return the code that defines `context` and seeds the generators, if `code` may need it."""
    from vcreport.theory.streams import stream

    project = context.project
    setting_paths = context.results.metadata[demo].setting_paths
    words = set(re.findall(r"\w+", code))
    if "context" not in words and ("seed",) not in setting_paths:
        return ""
    # A setting that only a solution reads stays private.
    paths = [("config", *path) for path in setting_paths if words.issuperset(("config", *path))]
    config = select_settings(project.config, paths)
    seed = project.config["seed"]
    if any(spec.kind == "sheet" and spec.seed == seed for spec in project.documents):
        seed = 0
    if "seed" in config:
        config["seed"] = seed
    return _SETUP_CODE.format(
        stream_function=re.sub(r'(?s) *""".*?"""\n', "", inspect.getsource(stream)).strip(),
        seed=seed,
        config=json.dumps(config, ensure_ascii=False),
        demo=demo.partition(".")[0],
    )


def _find_resources(context: BuildContext, file: str, patterns: Sequence[str]) -> list[str]:
    """Return the paths that `patterns` match, relative to the chapter `file`."""
    paths = []
    known_paths = sorted(context.sources.user_files)
    for pattern in patterns:
        full_pattern = posixpath.normpath(posixpath.join(posixpath.dirname(file), pattern))
        matches = [
            path
            for path in known_paths
            if f"{path}/".startswith(f"{full_pattern}/")
            or (fnmatchcase(path, full_pattern) and path.count("/") == full_pattern.count("/"))
        ]
        if not matches:
            names = [posixpath.relpath(path, posixpath.dirname(file)) for path in known_paths]
            raise InputError(
                f"resources: there is no {full_pattern}; {suggest_name(pattern, names)}", file
            )
        paths += matches
    return list(dict.fromkeys(paths))


def _load_resource(context: BuildContext, file: str, path: str) -> Artifact:
    """Return the file at `path`, placed so that the chapter's relative paths lead to it."""
    sources, directory = context.sources, posixpath.dirname(file)
    name = posixpath.normpath(f"notebooks/{posixpath.relpath(path, directory)}")
    rosters = {get_roster_path(spec, sources) for spec in context.project.documents}
    if path in rosters or path in sources.list_chapter_files():
        kind = "a sheet's roster" if path in rosters else "a chapter's source"
        raise InputError(f"resources: {path} is {kind}, and must stay private", file)
    _, content = load_attachment(path, sources, file, None)
    if not (name.startswith(("notebooks/", "data/")) and is_valid_output_path(name)):
        message = f"resources: move {path} to {directory}/ or {DATA_DIRECTORY}/"
        raise InputError(message, file)
    return Artifact(name, "attachment", content, inputs=(path,))


def _report_unlisted_inputs(
    context: BuildContext, file: str, demo: str, resources: Sequence[str]
) -> None:
    directory, run = posixpath.dirname(file), context.results.cell_runs[demo]
    # Another language's copy of a file may have been read in its place.
    run_directory = posixpath.dirname(context.project.cell_programs[demo].file)
    listed = {posixpath.relpath(path, directory) for path in resources}
    for path in run.input_files:
        name = posixpath.relpath(path, run_directory)
        if path in context.sources.user_files and name not in listed:
            context.diagnostics.add_warning(
                f"the cells read {path}, which is not published with the notebook",
                file,
                hint=f"if students may have it, add resources: [{name}] to the front matter",
            )
