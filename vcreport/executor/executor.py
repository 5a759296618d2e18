"""Run tasks: from the cache if possible, and otherwise on a process pool."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from vcreport.cache.file_state import FileDependency
from vcreport.cache.store import Cache
from vcreport.errors import VcreportError, raise_errors
from vcreport.executor.options import Progress
from vcreport.executor.task import JsonText, Stage, Task, TaskBatch, Traced, Workflow
from vcreport.fonts import ProjectFonts, use_project_fonts

if TYPE_CHECKING:
    from vcreport.executor.process_pool import ProcessPool

T = TypeVar("T")


class _Request(NamedTuple):
    """Everything that a worker needs to run a task and store its result."""

    task: Task[Any]
    key: str
    cache: Cache
    fonts: ProjectFonts
    returns_error: bool


class _Response(NamedTuple):
    encoded_result: bytes
    ran_current_code: bool
    error: VcreportError | None = None


class Executor:
    def __init__(self, cache: Cache, jobs: int = 1, progress: Progress | None = None) -> None:
        self.cache = cache
        self.fonts: ProjectFonts = {}
        # False once a worker has loaded source that was edited after the build began.
        self.ran_current_code = True
        self.file_dependencies: set[FileDependency] = set()
        self._jobs = jobs
        self._progress = progress
        self._reported_title = ""
        self._pool: ProcessPool | None = None
        self._is_reusing_pool = False
        self._remembered_errors: dict[str, VcreportError] | None = None

    def set_fonts(self, fonts: ProjectFonts) -> None:
        """Pass `fonts` to all later tasks. They key the cache, as they affect any text."""
        self.fonts = fonts
        self.cache = self.cache.with_namespace(tuple(fonts))

    def create_nested_executor(self) -> "Executor":
        """Return a serial executor that a task can use, also in a worker.

        Its entries are evicted first: a large class's intermediate results must not push the
        finished sheets out of the cache.
        """
        nested = Executor(self.cache.with_low_priority())
        nested.set_fonts(self.fonts)
        return nested

    def run_task(self, stage: Stage, task: Task[T]) -> T:
        return self.run_tasks(stage, [task])[0]

    def run_tasks(self, stage: Stage, tasks: Sequence[Task[T]]) -> list[T]:
        """Return the results of `tasks` in order. If several fail, raise their errors as one."""
        keys = [self._create_task_key(task) for task in tasks]
        tasks_by_key = dict(zip(keys, tasks, strict=True))
        encoded_results = {}
        requests = []
        errors = {} if self._remembered_errors is None else self._remembered_errors
        for key, task in tasks_by_key.items():
            if entry := self._find_cache_entry(key, task):
                encoded_results[key] = entry[0]
            elif key not in errors:
                portable_task = replace(task, get_state=None)
                returns_error = not stage.stops_at_first_error
                requests.append(_Request(portable_task, key, self.cache, self.fonts, returns_error))
        requests.sort(key=lambda request: -request.task.cost)

        for request, response in zip(requests, self._run_requests(stage, requests), strict=True):
            if response.error:
                errors[request.key] = response.error
            else:
                encoded_results[request.key] = response.encoded_result
            self.ran_current_code &= response.ran_current_code
        raise_errors([errors[key] for key in tasks_by_key if key not in encoded_results])

        # A new result is decoded too, so that a build is the same with and without the cache.
        results = {}
        for key, task in tasks_by_key.items():
            result = results[key] = decode(encoded_results.pop(key), type=task.result_type)
            if isinstance(result, Traced):
                self.file_dependencies.update(result.get_file_dependencies())
        return [results[key] for key in keys]

    def run_workflows(self, workflows: Sequence[Workflow[T]]) -> list[T]:
        """Run `workflows` to their ends, and return their results in order.

        Batches of the same stage run together. The stage that was requested first has priority,
        so a workflow that is ahead waits for the others.
        """
        results: dict[int, T] = {}
        pending_batches: dict[int, TaskBatch] = {}
        stage_order: dict[Stage, int] = {}

        def resume_workflow(index: int, task_results: Any) -> None:
            try:
                batch = pending_batches[index] = workflows[index].send(task_results)
                stage_order.setdefault(batch.stage, len(stage_order))
            except StopIteration as stop:
                results[index] = stop.value
                pending_batches.pop(index, None)

        for index in range(len(workflows)):
            resume_workflow(index, None)
        while pending_batches:
            stages = (batch.stage for batch in pending_batches.values())
            stage = min(stages, key=stage_order.__getitem__)
            batches = {i: batch for i, batch in pending_batches.items() if batch.stage == stage}
            tasks = [task for batch in batches.values() for task in batch.tasks]
            task_results = iter(self.run_tasks(stage, tasks))
            for index, batch in batches.items():
                resume_workflow(index, [next(task_results) for _ in batch.tasks])
        return [results[index] for index in range(len(workflows))]

    @contextmanager
    def remember_errors(self) -> Iterator[None]:
        """Run no failed task twice in the block. A failed build repeats them to find all errors."""
        self._remembered_errors = {}
        try:
            yield
        finally:
            self._remembered_errors = None

    @contextmanager
    def reuse_pool(self) -> Iterator[None]:
        """Keep the workers alive inside the block, with the fonts and styles that they load."""
        self._is_reusing_pool = True
        try:
            yield
        finally:
            self._is_reusing_pool = False
            self._shutdown_pool()

    def _create_task_key(self, task: Task[Any]) -> str:
        function = task.call.func
        inputs = (task.call.args, task.call.keywords) if task.key is None else task.key
        return self.cache.create_key(function.__module__, function.__qualname__, inputs)

    def _find_cache_entry(self, key: str, task: Task[Any]) -> list[bytes] | None:
        """Return the entry with the task's result.

        For a traced task, `key` leads to the dependencies of its last run, and the result is
        stored under their states.
        """
        entry = self.cache.get(key)
        if entry is None or task.get_state is None:
            return entry
        states = [
            (dependency, task.get_state(dependency))
            for dependency, _ in JsonText(entry[0].decode()).load()
        ]
        return self.cache.get(self.cache.create_key(key, JsonText.from_value(states)))

    def _run_requests(self, stage: Stage, requests: list[_Request]) -> Iterable[_Response]:
        if requests and self._progress and stage.title != self._reported_title:
            self._progress(stage.title)
            self._reported_title = stage.title
        threshold = stage.min_parallel_tasks
        if self._jobs > 1 and threshold is not None and len(requests) >= threshold:
            from vcreport.executor.process_pool import ProcessPool, can_start_workers

            if can_start_workers():
                size = self._jobs if self._is_reusing_pool else min(self._jobs, len(requests))
                self._pool = self._pool or ProcessPool(size)
                try:
                    return self._pool.map(_run_request, requests, stage.preload_modules)
                finally:
                    if not self._is_reusing_pool:
                        self._shutdown_pool()
        return map(_run_request, requests)

    def _shutdown_pool(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None


def _run_request(request: _Request) -> _Response:
    task, key, cache, fonts, returns_error = request
    try:
        with use_project_fonts(fonts):
            result = task.call()
    except VcreportError as error:
        if not returns_error:
            raise
        return _Response(b"", True, error)
    encoded_result = encode(result)
    if isinstance(result, Traced):
        cache.put(cache.create_key(key, result.dependencies), [encoded_result])
        cache.put(key, [result.dependencies.text.encode()])
    else:
        cache.put(key, [encoded_result])
    return _Response(encoded_result, cache.matches_running_code())
