"""Typed, cacheable units of work. This module describes them; `executor` runs them."""

import json
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, Self, TypeVar

from msgspec import Struct

from vcreport.cache.file_state import FileDependency

T = TypeVar("T")
# Names something that a task read, such as ("demos", "uniform", "trials").
DependencyKey = Sequence[Any]


class JsonText(Struct, frozen=True):
    """A user's data inside a result. MessagePack rejects huge integers and lone surrogates."""

    text: str

    @classmethod
    def from_value(cls, value: Any) -> Self:
        return cls(json.dumps(value))

    def load(self) -> Any:
        return json.loads(self.text)


class Task(Struct, Generic[T], frozen=True):
    """A call whose result is cached as a `result_type`, which msgspec must be able to decode."""

    call: partial[T]
    result_type: type[T]
    # Everything known in advance that the result depends on. None stands for the call's arguments.
    key: Sequence[Any] | None = None
    # Returns the current state of a dependency. Required if the result is `Traced`.
    get_state: Callable[[DependencyKey], Any] | None = None
    # Costlier tasks start first, so that the workers finish together.
    cost: int = 0


class Traced(Struct, Generic[T], frozen=True):
    """The result of a task that discovers its dependencies as it runs.

    The executor reuses it while `Task.get_state` returns the recorded state of each dependency.
    """

    value: T
    dependencies: JsonText
    file_dependencies: JsonText

    def get_dependency_keys(self) -> list[DependencyKey]:
        return [key for key, _ in self.dependencies.load()]

    def get_file_dependencies(self) -> list[FileDependency]:
        return [FileDependency(*fields) for fields in self.file_dependencies.load()]


def attach_dependencies(
    value: T,
    states: Iterable[tuple[DependencyKey, Any]],
    file_dependencies: Iterable[FileDependency] = (),
) -> Traced[T]:
    """Pair `value` with the state of each dependency.

    `file_dependencies` are those of them that the whole build's cache entry depends on too.
    """
    return Traced(
        value, JsonText.from_value(list(states)), JsonText.from_value(list(file_dependencies))
    )


class Stage(NamedTuple):
    """A group of similar tasks, and how to schedule them. `title` is reported as progress."""

    title: str
    # Workers are started only for at least this many cache misses. None never starts them, which
    # suits tasks that are mostly imports: later workers then inherit those modules.
    min_parallel_tasks: int | None = 2
    # Imported while the workers run, for the workers of the next stage to inherit.
    preload_modules: tuple[str, ...] = ()
    # Whether the tasks are so similar that the errors of the others would repeat the first.
    stops_at_first_error: bool = False


class TaskBatch(NamedTuple):
    stage: Stage
    tasks: Sequence[Task[Any]]


# A generator that yields the tasks it needs, is sent their results, and returns a T. It never sees
# the executor, so `Executor.run_workflows` can run the tasks of many workflows in one pool.
Workflow = Generator[TaskBatch, list[Any], T]


def request_results(stage: Stage, tasks: Sequence[Task[T]]) -> Workflow[list[T]]:
    """Ask for the results of `tasks`, as in `results = yield from request_results(…)`."""
    return (yield TaskBatch(stage, tasks))
