"""Run the steps of a chapter's program, and collect their outputs, variables and claims."""

import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable
from copy import deepcopy
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure

from vcreport.errors import InputError
from vcreport.executor.options import START_METHOD
from vcreport.executor.task import JsonText
from vcreport.parser.cells.outputs import MAX_OUTPUT_COUNT, finalize_outputs
from vcreport.plotting.export import export_figure
from vcreport.plotting.style import use_figure_style
from vcreport.project.cells import CellOutput, CellProgram, ProgramStep, get_output_key
from vcreport.results.model import Claim, Outcome
from vcreport.results.storing import serialize_outcome
from vcreport.runtime.cells import backend
from vcreport.runtime.cells.shell import CellShell, create_shell
from vcreport.runtime.cells.variables import convert_inline_value, select_variables
from vcreport.runtime.context import Context
from vcreport.runtime.jobs import CellRun
from vcreport.runtime.settings import DemoLoader
from vcreport.runtime.tracebacks import convert_user_exception
from vcreport.writers.figure_svg import MOBILE_RENDITION
from vcreport.writers.rendered_figure import RenderedFigure

_VALUE_KINDS = ("stdout", "stderr", "text", "error", "markdown", "table")


def run_program(loader: DemoLoader, program: CellProgram) -> CellRun:
    """Run `program`. This changes global state, so it needs a process of its own."""
    path = loader.project.directory / program.file
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    if START_METHOD == "fork" and sys.version_info >= (3, 14):
        # The default became forkserver, whose workers cannot import a function of a cell.
        multiprocessing.set_start_method("fork", force=True)
    with TemporaryDirectory(prefix="vcreport-") as ipython_directory, use_figure_style():
        pyplot.close("all")
        pyplot.switch_backend(f"module://{backend.__name__}")
        shell = create_shell(ipython_directory)
        shell.push({"context": Context(loader)}, interactive=False)
        return _ProgramRunner(loader, program, shell).run_steps()


class _ProgramRunner:
    def __init__(self, loader: DemoLoader, program: CellProgram, shell: CellShell) -> None:
        self._project_directory = loader.project.directory
        self._program = program
        self._shell = shell
        self._claims = _collect_claims()
        self._figures: list[RenderedFigure] = []
        self._cell_figure_count = 0
        self._values: dict[str, Any] = {}
        self._markdown_keys: list[str] = []
        formatter = shell.display_formatter.ipython_display_formatter  # type: ignore[union-attr]
        formatter.for_type(Figure, self._display_figure)
        formatter.for_type(Claim, lambda claim: None)

    def run_steps(self) -> CellRun:
        outputs = {}
        for step in self._program.steps:
            file = step.file or self._program.file
            path = str(self._project_directory / file)
            try:
                if step.is_inline:
                    self._evaluate_expression(step, path)
                else:
                    outputs[step.key] = self._run_cell(step, path)
            except BaseException as error:
                converted = convert_user_exception(error, self._project_directory, file)
                raise type(converted)(
                    converted.message, converted.file, converted.line or step.line
                ) from None

        hidden = self._shell.user_ns_hidden
        variables, omitted_variables = select_variables(
            {
                name: value
                for name, value in self._shell.user_ns.items()
                if name not in hidden or hidden[name] is not value
            }
        )
        outcome = Outcome(variables | self._values, self._claims)
        return CellRun(
            JsonText.from_value(serialize_outcome(outcome, self._program.file)),
            outputs,
            self._figures,
            self._markdown_keys,
            omitted_variables,
        )

    def _evaluate_expression(self, step: ProgramStep, path: str) -> None:
        self._values[step.key], is_markdown = convert_inline_value(
            self._shell.evaluate_step(step, path)
        )
        self._shell.collector.clear_outputs()
        if is_markdown:
            self._markdown_keys.append(step.key)

    def _run_cell(self, step: ProgramStep, path: str) -> list[CellOutput]:
        collector = self._shell.collector
        self._cell_figure_count = 0
        if error := self._shell.run_step(step, path):
            if step.allowed_error not in (base.__name__ for base in type(error).__mro__):
                raise error
            collector.add_output([CellOutput("error", f"{type(error).__name__}: {error}")])
        backend.display_open_figures()
        outputs = finalize_outputs(collector.pop_outputs())
        for index, output in enumerate(outputs):
            if output.kind in _VALUE_KINDS:
                self._values[get_output_key(step.key, index)] = output.rows or output.text
        return outputs

    def _display_figure(self, figure: Figure) -> None:
        """Add a copy of `figure`, which is exported unless `clear_output` discards it."""
        # A closed figure is not shown again at the end of the cell.
        is_open = figure.canvas.manager is not None and pyplot.fignum_exists(figure.number)
        if is_open:
            pyplot.close(figure)
        self._shell.collector.add_output(self._create_exporter(_copy_figure(figure)))

    def _create_exporter(self, figure: Figure) -> Callable[[], CellOutput]:
        parameters = dict.copy(matplotlib.rcParams)

        def restore_figure() -> Figure:
            # Colours such as "C0" are looked up while the figure is drawn.
            matplotlib.rcParams.update(parameters)
            return figure

        def export_output() -> CellOutput:
            self._cell_figure_count += 1
            if self._cell_figure_count > MAX_OUTPUT_COUNT:
                raise InputError(f"a cell can show at most {MAX_OUTPUT_COUNT} figures")
            formats = (*self._program.figure_formats, MOBILE_RENDITION)
            with warnings.catch_warnings(action="ignore"):
                self._figures.append(export_figure(restore_figure, formats))
            return CellOutput("figure", str(len(self._figures) - 1))

        return export_output


def _copy_figure(figure: Figure) -> Figure:
    """Return a copy for the export to change, since a later cell may go on with `figure`."""
    try:
        return deepcopy(figure)
    except Exception:
        # An artist may refer to any object of the user's.
        return figure


def _collect_claims() -> list[Claim]:
    """Return a list that receives each claim created from now on, whether it is assigned or not."""
    claims: list[Claim] = []
    validate_claim = Claim.__post_init__

    def validate_and_collect(claim: Claim) -> None:
        validate_claim(claim)
        claims.append(claim)

    Claim.__post_init__ = validate_and_collect  # type: ignore[method-assign, assignment]
    return claims
