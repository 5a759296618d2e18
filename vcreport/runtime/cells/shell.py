"""An IPython shell that collects the outputs of each cell. It needs no kernel and no socket."""

import ast
import io
import linecache
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, Literal

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from vcreport.parser.cells.outputs import convert_bundle
from vcreport.project.cells import CellOutput, ProgramStep

# What is kept of one stream, before carriage returns are applied.
_MAX_STREAM_CHARACTERS = 2_000_000


class OutputCollector:
    """The outputs of the running cell. One that is added as a function is created last."""

    def __init__(self) -> None:
        self._outputs: list[list[CellOutput] | Callable[[], CellOutput]] = []
        self._stream_parts: list[str] = []
        self._stream_kind: Literal["stdout", "stderr"] = "stdout"
        self._character_count = 0
        self._indexes_by_display_id: dict[str, int] = {}
        self._is_clear_pending = False

    def write_stream(self, kind: Literal["stdout", "stderr"], text: str) -> None:
        if kind != self._stream_kind or self._is_clear_pending:
            self._flush_stream()
            self._stream_kind = kind
        if self._character_count <= _MAX_STREAM_CHARACTERS:
            self._character_count += len(text)
            self._stream_parts.append(text)

    def add_output(
        self, output: list[CellOutput] | Callable[[], CellOutput], display_id: str = ""
    ) -> None:
        self._flush_stream()
        self._indexes_by_display_id[display_id] = len(self._outputs)
        self._outputs.append(output)

    def update_output(self, outputs: list[CellOutput], display_id: str) -> None:
        if display_id in self._indexes_by_display_id:
            self._outputs[self._indexes_by_display_id[display_id]] = outputs

    def clear_outputs(self, *, wait: bool = False) -> None:
        """Discard the outputs: now, or with `wait` when the next one arrives."""
        self._is_clear_pending = wait
        if not wait:
            self._outputs, self._stream_parts, self._indexes_by_display_id = [], [], {}
            self._character_count = 0

    def pop_outputs(self) -> Iterator[CellOutput]:
        self._is_clear_pending = False
        self._flush_stream()
        outputs = self._outputs
        self.clear_outputs()
        for output in outputs:
            yield from [output()] if callable(output) else output

    def _flush_stream(self) -> None:
        if self._is_clear_pending:
            self.clear_outputs()
        if self._stream_parts:
            self._outputs.append([CellOutput(self._stream_kind, "".join(self._stream_parts))])
            self._stream_parts = []


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, collector: OutputCollector, kind: Literal["stdout", "stderr"]) -> None:
        self._collector = collector
        self._kind = kind

    def write(self, text: str) -> int:
        self._collector.write_stream(self._kind, "" + text)
        return len(text)

    def fileno(self) -> int:
        """Return the build's standard error, for code that passes the stream to a process."""
        return 2


class _Publisher(DisplayPublisher):
    shell: "CellShell"

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        display_id = (options.get("transient") or {}).get("display_id", "")
        if options.get("update"):
            self.shell.collector.update_output(convert_bundle(data), display_id)
        else:
            self.shell.collector.add_output(convert_bundle(data), display_id)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.collector.clear_outputs(wait=wait)


class _ResultHook(DisplayHook):
    shell: "CellShell"

    def quiet(self) -> bool:
        """Return whether the cell ends with a semicolon. IPython would read that from history."""
        return bool(self.semicolon_at_end_of_expression(self.shell.transformed_code))

    def write_output_prompt(self) -> None:
        """Write no "Out[1]:"."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.collector.add_output(convert_bundle(format_dict))


class _ChapterCompiler(CachingCompiler):
    """Compiles a cell with the file name and the line numbers that it has in its chapter."""

    path = ""
    first_line = 1

    def cache(self, *_: Any, **options: Any) -> str:
        return self.path

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        padding = "\n" * (self.first_line - 1) if filename == self.path else ""
        return super().ast_parse(padding + source, filename, symbol)


class CellShell(InteractiveShell):
    collector: OutputCollector
    transformed_code = ""
    reported_error: BaseException | None = None

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """Keep the backend that collects figures, whichever one %matplotlib names."""
        return None, "inline"

    def enable_gui(self, gui: str | None = None) -> None:
        """Start no event loop."""

    def showtraceback(self, *_: Any, **options: Any) -> None:
        """Keep the exception, which magics such as %%time and %run do not raise again."""
        self.reported_error = self.reported_error or sys.exception()

    showsyntaxerror = showtraceback

    def showindentationerror(self) -> None:
        self.showtraceback()

    def show_usage_error(self, exc: BaseException) -> None:
        self.reported_error = exc

    def system(self, command: str) -> None:
        """Run !command through `subprocess`, which the file tracker sees, and not a terminal."""
        process = subprocess.run(
            self.var_expand(command, depth=1), shell=True, capture_output=True, check=False
        )
        self.collector.write_stream("stdout", process.stdout.decode(errors="replace"))
        self.collector.write_stream("stderr", process.stderr.decode(errors="replace"))

    def transform_cell(self, raw_cell: str) -> str:
        code: str = super().transform_cell(raw_cell)
        self.transformed_code = code
        return code

    def run_step(self, step: ProgramStep, path: str) -> BaseException | None:
        """Run a cell, and return its exception, if any."""
        vars(self.compile).update(path=path, first_line=step.line)
        # Tracebacks and `inspect` must not open the chapter, or its prose would be a dependency.
        lines = self.source_lines.setdefault(path, [])
        lines += ["\n"] * (step.line - 1 - len(lines))
        lines[step.line - 1 :] = [f"{line}\n" for line in step.code.split("\n")]
        linecache.cache[path] = (0, None, lines, path)
        self.reported_error = None
        with self.capture_streams():
            result = self.run_cell(step.code, store_history=True)
        return result.error_before_exec or result.error_in_exec or self.reported_error

    def evaluate_step(self, step: ProgramStep, path: str) -> Any:
        source = "\n" * (step.line - 1) + step.code
        linecache.cache.setdefault(path, (0, None, [], path))
        with self.capture_streams():
            return eval(compile(source, path, "eval"), self.user_ns)

    @contextmanager
    def capture_streams(self) -> Iterator[None]:
        with redirect_stdout(self.streams[0]), redirect_stderr(self.streams[1]):
            yield

    def init_collector(self) -> None:
        self.collector = OutputCollector()
        self.source_lines: dict[str, list[str]] = {}
        self.streams: Any = (_Stream(self.collector, "stdout"), _Stream(self.collector, "stderr"))


def create_shell(ipython_directory: str) -> CellShell:
    """Create the shell of this process, which reads no profile and writes no history."""
    shell = CellShell.instance(
        config=Config(HistoryManager={"enabled": False}),
        ipython_dir=ipython_directory,
        compiler_class=_ChapterCompiler,
        display_pub_class=_Publisher,
        displayhook_class=_ResultHook,
    )
    shell.init_collector()
    # The default format would print the paths of this machine.
    warnings.showwarning = _show_warning
    warnings.resetwarnings()
    for category in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", category)
    return shell


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **options: Any) -> None:
    print(f"{category.__name__}: {message}", file=sys.stderr)
