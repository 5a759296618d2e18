"""Worker processes that share a stage's tasks and exit with the build."""

import io
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from typing import TypeVar

from vcreport.errors import BuildError
from vcreport.executor.options import START_METHOD
from vcreport.executor.watchdog import exit_with_parent

Argument = TypeVar("Argument")
Result = TypeVar("Result")


def can_start_workers() -> bool:
    """Return False in a daemon process, such as a worker of the caller's own pool."""
    return not multiprocessing.current_process().daemon


class ProcessPool:
    def __init__(self, size: int) -> None:
        self._context = multiprocessing.get_context(START_METHOD)
        self._unrelated_children = set(multiprocessing.active_children())
        self._pool = ProcessPoolExecutor(size, self._context, initializer=_initialize_worker)

    def map(
        self,
        function: Callable[[Argument], Result],
        arguments: Sequence[Argument],
        preload_modules: Sequence[str],
    ) -> list[Result]:
        """Apply `function` in the workers, and import `preload_modules` here while they run."""
        try:
            results = self._pool.map(function, arguments)
            if self._context.get_start_method() == "fork":
                _import_quietly(preload_modules)
            return list(results)
        except BrokenExecutor:
            raise BuildError("a worker was killed, perhaps for memory; try --jobs 1") from None
        except KeyboardInterrupt:
            for worker in set(multiprocessing.active_children()) - self._unrelated_children:
                worker.kill()
            raise

    def shutdown(self) -> None:
        self._pool.shutdown()


def _import_quietly(modules: Sequence[str]) -> None:
    # A module that fails to load is reported by the stage that needs it.
    with suppress(OSError), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        for module in modules:
            import_module(module)


def _initialize_worker() -> None:
    if parent := multiprocessing.parent_process():
        exit_with_parent(parent.join)
