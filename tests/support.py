"""Shortcuts into the pipeline for tests. Overrides are written as for --set."""

import os
import subprocess
import sys
from contextlib import closing
from functools import cache
from typing import NamedTuple

import pypdfium2

from vcreport.cache.store import Cache
from vcreport.document.outline import Outline
from vcreport.document.serialization import decode_tree
from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage
from vcreport.pipeline.chapters import parse_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.figures import FigureUse, draw_figures
from vcreport.pipeline.linked_files import load_attachments
from vcreport.pipeline.numbering import number_handout
from vcreport.pipeline.references import OutputPaths
from vcreport.pipeline.references import resolve_chapters as resolve_document
from vcreport.pipeline.result_files import add_claim_sentences
from vcreport.pipeline.settings import load_project
from vcreport.plotting.style import use_figure_style
from vcreport.project.labels import load_labels
from vcreport.project.options import Options
from vcreport.project.sources import get_defaults_directory, read_sources
from vcreport.results.storing import deserialize_outcome
from vcreport.runtime.dependencies import DependencyRecorder
from vcreport.runtime.settings import DemoLoader, SettingsView
from vcreport.runtime.tasks import create_run_task
from vcreport.writers.markdown.document_writer import get_picture_urls, write_markdown

ROOT = get_defaults_directory()
SOURCES = read_sources(ROOT)


class MemoryCache(Cache):
    """Saves the tests from rerunning the demos that an override does not affect."""

    def __init__(self):
        super().__init__(None)
        self.entries = {}

    def get(self, key):
        return self.entries.get(key)

    def put(self, key, blobs):
        self.entries[key] = list(blobs)


EXECUTOR = Executor(MemoryCache())


class ChapterOutput(NamedTuple):
    outline: Outline
    tree: bytes
    markdown: str


def load_default_project(*overrides):
    return load_project(SOURCES, Options(overrides=overrides), EXECUTOR)


def load_settings(*overrides):
    """Return the settings as a demo sees them in `context.config`."""
    return SettingsView(DemoLoader("", DependencyRecorder(load_default_project(*overrides))))


def run_demo(name, *overrides):
    """Run one demo without a cache, and return its values and claims."""
    result = Executor(Cache(None)).run_task(
        Stage(""), create_run_task(load_default_project(*overrides), name)
    )
    return deserialize_outcome(result.value.load())


def draw_figure(name, language, *overrides):
    """Return the matplotlib Figure that a demo draws."""
    project = load_default_project(*overrides)
    spec = project.figures[name]
    draw = getattr(DemoLoader(spec.demo, DependencyRecorder(project)).load_module(), spec.function)
    with use_figure_style():
        return draw(
            run_demo(spec.demo, *overrides)["values"], get_labels()[language].get(spec.topic)
        )


def render_figure_svgs(language, *overrides):
    context = create_context(*overrides)
    uses = [FigureUse(name, language, "", 0) for name in context.project.figures]
    figures = draw_figures(context, uses, ("svg",))
    return {".".join(key): drawn.rendered.inline_svg for key, drawn in figures.items()}


@cache
def create_context(*overrides):
    project = load_default_project(*overrides)
    results = run_demos(project, EXECUTOR)
    return BuildContext(SOURCES, Options(), EXECUTOR, project, get_labels(), results)


def compute_values(*overrides):
    """Return the variables of a chapter, except the labels."""
    context = create_context(*overrides)
    return {
        "config": context.project.config,
        "demos": context.results.values,
        "claims": context.results.claims,
        "solutions": True,
    }


@cache
def get_labels():
    return load_labels(SOURCES)


def resolve_handout(context, language):
    """Parse and resolve the chapters of the handout. An image's output path is its source path."""
    parsed = parse_chapters(context, context.project.config["handout"]["chapters"], [language])
    outlines = [chapter.outline for chapter in parsed[language]]
    output_paths = OutputPaths(
        {path: path for outline in outlines for path in outline.images},
        {path: file.name for path, file in load_attachments(context, outlines).items()},
    )
    return resolve_document(context, parsed, number_handout(context, parsed), output_paths)[
        language
    ]


def write_chapter_output(chapter, language):
    image_paths = {path: path for path in chapter.outline.images}
    urls = get_picture_urls(chapter.outline, language, image_paths)
    markdown = write_markdown(chapter.tree, get_labels()[language]["page"], urls)
    return ChapterOutput(chapter.outline, chapter.tree, markdown)


@cache
def _resolve_default_handout(language, *overrides):
    return resolve_handout(create_context(*overrides), language)


@cache
def resolve_chapters(language, *overrides):
    """Return a `ChapterOutput` for each chapter of the built-in handout, by name."""
    resolved = _resolve_default_handout(language, *overrides)
    return {chapter.outline.name: write_chapter_output(chapter, language) for chapter in resolved}


def load_chapter_tree(name, language, *overrides):
    return decode_tree(resolve_chapters(language, *overrides)[name].tree)


def get_claim_sentence(claim_id, language, *overrides):
    document = {language: _resolve_default_handout(language, *overrides)}
    claims = add_claim_sentences(compute_values(*overrides)["claims"], [document])
    return claims[claim_id]["sentence"][language]


def read_directory(directory):
    """Return the content of every file under `directory`, by path."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def get_differing_files(first, second):
    return sorted(name for name in {*first, *second} if first.get(name) != second.get(name))


def run_python(*arguments, cwd, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


def read_pdf_pages(path):
    with closing(pypdfium2.PdfDocument(path)) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


def format_cell(*lines):
    """Return a Python cell with `lines`."""
    return "\n".join(["```{python}", *lines, "```", "", ""])
