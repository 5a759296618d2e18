"""Draw the figures that chapters show, from the demos' values."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from vcreport.cache.file_state import CONTENT_KINDS
from vcreport.errors import InputError
from vcreport.executor.task import Stage
from vcreport.pipeline.context import BuildContext
from vcreport.project.model import FigureSpec, Project
from vcreport.project.toml_files import suggest_name
from vcreport.runtime.jobs import DrawnFigure
from vcreport.runtime.tasks import create_draw_task
from vcreport.writers.pdf.document_writer import PDF_MODULES


class FigureUse(NamedTuple):
    """A figure in one language, and where a chapter refers to it."""

    name: str
    language: str
    file: str
    line: int


def require_figure(project: Project, name: str, file: str, line: int) -> FigureSpec:
    """Return the figure `name`. `file` and `line` locate the reference, for the error."""
    if name not in project.figures:
        message = f"there is no figure {name!r}; {suggest_name(name, list(project.figures))}"
        raise InputError(message, file, line)
    return project.figures[name]


def draw_figures(
    context: BuildContext, uses: Iterable[FigureUse], formats: tuple[str, ...]
) -> dict[tuple[str, str], DrawnFigure]:
    """Return the figures by name and language."""
    project = context.project
    uses = list(uses)
    cell_figures = get_cell_figures(context, uses)
    tasks = {}
    for name, language, file, line in uses:
        if (name, language) in cell_figures:
            continue
        figure = require_figure(project, name, file, line)
        values, labels = context.results.values[figure.demo], context.labels[language]
        tasks[name, language] = create_draw_task(project, figure, values, labels, formats)
    preload_modules = PDF_MODULES if "pdf" in context.options.formats else ()
    stage = Stage("Drawing the figures", preload_modules=preload_modules)
    results = context.executor.run_tasks(stage, list(tasks.values()))
    return cell_figures | {
        key: replace(
            result.value,
            files=[file for file in result.get_file_dependencies() if file.kind in CONTENT_KINDS],
        )
        for key, result in zip(tasks, results, strict=True)
    }


def get_cell_figures(
    context: BuildContext, uses: Sequence[FigureUse]
) -> dict[tuple[str, str], DrawnFigure]:
    """Return those of `uses` that cells have drawn, by name and language."""
    if not context.project.cell_programs:
        return {}
    from vcreport.pipeline.cells import find_cell_figures

    figures: dict[tuple[str, str], DrawnFigure] = {}
    for language in sorted({use.language for use in uses}):
        names = [use.name for use in uses if use.language == language]
        figures_by_name = find_cell_figures(context, names, language)
        figures |= {
            (name, language): figures_by_name[name] for name in names if name in figures_by_name
        }
    return figures
