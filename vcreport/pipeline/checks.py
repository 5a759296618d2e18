"""The checks that `vcreport check` makes on the demos, in addition to a build."""

from collections.abc import Iterator

from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage
from vcreport.project.labels import Labels
from vcreport.project.model import Project
from vcreport.results.model import Json
from vcreport.results.storing import deserialize_outcome
from vcreport.runtime.tasks import (
    create_cells_task,
    create_draw_task,
    create_run_task,
    create_verify_task,
    rerun_in_new_process,
)

_CHECK_DEMOS = Stage("Checking the demos")
_MAX_REPORTED_NAMES = 3


def verify_stored_values(values: Json, project: Project, executor: Executor) -> list[str]:
    """Return the errors that each demo's `verify` finds in its `values` from a results.json."""
    demos = [demo for demo in project.verifiable_demos if demo in values]
    tasks = [create_verify_task(project, demo, values[demo]) for demo in demos]
    return [error for result in executor.run_tasks(_CHECK_DEMOS, tasks) for error in result.value]


def find_irreproducible_demos(
    project: Project, figure_labels: dict[str, Labels], executor: Executor
) -> Iterator[tuple[str, str]]:
    """Yield each of the project's demos that differs in a new process, and what differs.

    `figure_labels` has the labels of one language for each figure that is shown.
    """
    # The cells of a sheet may need a variant.
    notes = {name for spec in project.documents if spec.kind != "sheet" for name in spec.chapters}
    for demo, program in project.cell_programs.items():
        if program.chapter not in notes:
            continue
        cells_task = create_cells_task(project, demo)
        first = executor.run_task(_CHECK_DEMOS, cells_task).value
        second = rerun_in_new_process(cells_task)
        # A variable that nothing prints, such as a timer, may differ.
        if (first.outputs, first.figures) != (second.outputs, second.figures):
            yield demo, "the outputs of its cells"
        elif first.outcome.load()["claims"] != second.outcome.load()["claims"]:
            yield demo, "its claims"
    for demo in project.demos:
        if demo not in project.user_modules:
            continue
        run_task = create_run_task(project, demo)
        outcome = deserialize_outcome(executor.run_task(_CHECK_DEMOS, run_task).value.load())
        repeated_outcome = deserialize_outcome(rerun_in_new_process(run_task).load())
        if repr(outcome) != repr(repeated_outcome):
            names = _list_differing_names(outcome, repeated_outcome)
            yield demo, ", ".join(names[:_MAX_REPORTED_NAMES]) or "the order of its results"
            continue
        for name, figure in project.figures.items():
            if figure.demo == demo and name in figure_labels:
                labels = figure_labels[name]
                task = create_draw_task(project, figure, outcome["values"], labels, ("svg",))
                svg = executor.run_task(_CHECK_DEMOS, task).value.rendered.inline_svg
                if svg != rerun_in_new_process(task).rendered.inline_svg:
                    yield demo, f"figure:{name}"


def _list_differing_names(first: Json, second: Json) -> list[str]:
    names = []
    for section in ("values", "claims"):
        for name in first[section] | second[section]:
            if repr(first[section].get(name)) != repr(second[section].get(name)):
                names.append(name)
    return names
