"""Create the tasks that describe, run, draw and verify a demo."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.json import encode

from vcreport.executor.task import JsonText, Task, Traced
from vcreport.project.cells import CellProgram
from vcreport.project.labels import Labels
from vcreport.project.model import FigureSpec, Project
from vcreport.results.model import Json
from vcreport.runtime import jobs
from vcreport.runtime.dependencies import DependencyRecorder, get_dependency_state
from vcreport.runtime.jobs import CellRun, DemoDescription, DrawnFigure

if TYPE_CHECKING:
    from vcreport.runtime.settings import DemoLoader

T = TypeVar("T")


def create_describe_task(project: Project, demo: str) -> Task[Traced[DemoDescription]]:
    return _create_task(project, demo, partial(jobs.describe_demo), Traced[DemoDescription])


def create_run_task(project: Project, demo: str) -> Task[Traced[JsonText]]:
    settings = repr(project.config.get(demo))
    return _create_task(project, demo, partial(jobs.run_demo), Traced[JsonText], settings)


def create_cells_task(project: Project, demo: str) -> Task[Traced[CellRun]]:
    """Return the task that runs the cell program `demo`. An edit of the prose keeps its key."""
    program = project.cell_programs[demo]
    # Both languages draw the same random numbers, even if their code differs.
    stream_name = demo.partition(".")[0]
    steps = [(step.key, step.code, step.allowed_error) for step in program.steps]
    code = (program.file, steps, program.figure_formats, project.list_implicit_modules(demo))
    job = partial(_run_cells, program=program)
    call = partial(_run_job, job, stream_name, project)
    key = (job.func.__name__, demo, code, project.variant is not None)
    return Task(call, Traced[CellRun], key, partial(get_dependency_state, project))


def create_draw_task(
    project: Project, figure: FigureSpec, values: Json, labels: Labels, formats: tuple[str, ...]
) -> Task[Traced[DrawnFigure]]:
    """`values` are those of the figure's demo, and `labels` those of one language."""
    topic = labels.get(figure.topic, {})
    job = partial(jobs.draw_figure, figure=figure, values=values, labels=topic, formats=formats)
    return _create_task(project, figure.demo, job, Traced[DrawnFigure])


def create_verify_task(project: Project, demo: str, values: Json) -> Task[Traced[list[str]]]:
    job = partial(jobs.verify_values, values=values)
    return _create_task(project, demo, job, Traced[list[str]])


def rerun_in_new_process(task: Task[Traced[T]]) -> T:
    """Run a task of this module again, uncached, in a process that inherits nothing."""
    return task.call(spawn=True).value


def _create_task(
    project: Project, demo: str, job: partial[T], result_type: type[Traced[T]], *extra_key: Any
) -> Task[Traced[T]]:
    # A variant's run may have other dependencies than the handout's, so they share no entry.
    is_variant = project.variant is not None
    user_modules = project.list_implicit_modules(demo)
    key = (job.func.__name__, demo, user_modules, encode(job.keywords), is_variant, extra_key)
    get_state = partial(get_dependency_state, project)
    return Task(partial(_run_job, job, demo, project), result_type, key, get_state)


def _run_cells(loader: "DemoLoader", program: CellProgram) -> CellRun:
    from vcreport.runtime.cells.job import run_program

    return run_program(loader, program)


def _run_job(
    job: Callable[["DemoLoader"], T], demo: str, project: Project, *, spawn: bool = False
) -> Traced[T]:
    from vcreport.runtime.settings import DemoLoader

    if demo in project.cell_programs or project.list_implicit_modules(demo):
        from vcreport.runtime.subprocess_runner import run_user_code

        return run_user_code(job, demo, project, spawn=spawn)
    recorder = DependencyRecorder(project)
    return recorder.attach_to(job(DemoLoader(demo, recorder)))
