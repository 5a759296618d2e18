"""Test the executor: typed results, traced tasks, workflows and project fonts."""

import os
import sys
from functools import partial
from typing import NamedTuple

import pytest
from msgspec import Struct

from vcreport.cache.store import Cache
from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage, Task, Traced, attach_dependencies, request_results
from vcreport.fonts import get_project_fonts

STAGE = Stage("Testing")


class Point(NamedTuple):
    x: int
    y: int


class Shape(Struct):
    points: tuple[Point, ...]
    tags: set[str]
    image: bytes


class WorkerState(Struct):
    pid: int
    font_paths: dict[str, str]
    environment: dict[str, str]


def create_shape():
    return Shape((Point(1, 2),), {"convex"}, b"\xff")


def run_in_new_executor(cache_directory, task, fonts=None):
    """Return the result of `task`, and whether it ran instead of coming from the cache."""
    stages = []
    executor = Executor(Cache(cache_directory), progress=stages.append)
    executor.set_fonts(fonts or {})
    result = executor.run_task(STAGE, task)
    return result, bool(stages)


def test_cached_result_has_same_types_as_computed_result(tmp_path):
    task = Task(partial(create_shape), Shape)
    for expected_has_run in (True, False):
        shape, has_run = run_in_new_executor(tmp_path, task)
        assert has_run == expected_has_run
        # Unlike ==, repr distinguishes a Point from a tuple.
        assert repr(shape) == repr(create_shape())


@pytest.mark.parametrize("use_cache", [True, False])
def test_computed_result_is_converted_to_result_type(tmp_path, use_cache):
    task = Task(partial(sorted, [2, 1]), Point)
    point, _ = run_in_new_executor(tmp_path if use_cache else None, task)
    assert type(point) is Point and point == (1, 2)


def read_selected_setting(settings):
    """Return the setting that `selected` names, so that the dependencies vary between runs."""
    name = settings["selected"]
    return attach_dependencies(settings[name], [(["selected"], name), ([name], settings[name])])


def test_traced_task_reruns_only_when_dependency_state_changes(tmp_path):
    settings = {"selected": "a", "a": 1, "b": 2}
    call = partial(read_selected_setting, settings)
    task = Task(call, Traced[int], key=(), get_state=lambda key: settings[key[0]])

    def run_with_changes(**changes):
        settings.update(changes)
        result, has_run = run_in_new_executor(tmp_path, task)
        return result.value, has_run

    assert run_with_changes() == (1, True)
    assert run_with_changes() == (1, False)
    assert run_with_changes(b=3) == (1, False)
    assert run_with_changes(a=4) == (4, True)
    assert run_with_changes(a=1) == (1, False), "the earlier state is still cached"
    assert run_with_changes(selected="b") == (3, True)
    assert run_with_changes(a=5) == (3, False), "a is no longer a dependency"
    assert run_with_changes(b=6) == (6, True)


def test_workflows_share_batches_and_return_results_in_order(monkeypatch):
    def square_and_sum(numbers, round_count):
        for _ in range(round_count):
            tasks = [Task(partial(pow, number, 2), int, cost=number) for number in numbers]
            numbers = yield from request_results(Stage("Square"), tasks)
        (total,) = yield from request_results(Stage("Sum"), [Task(partial(sum, numbers), int)])
        return numbers, total

    executor = Executor(Cache(None))
    run_tasks = executor.run_tasks
    batches = []

    def record_batch(stage, tasks):
        batches.append((stage.title, len(tasks)))
        return run_tasks(stage, tasks)

    monkeypatch.setattr(executor, "run_tasks", record_batch)
    workflows = [square_and_sum([2, 3], 2), square_and_sum([5], 1), square_and_sum([3, 4], 1)]
    assert executor.run_workflows(workflows) == [([16, 81], 97), ([25], 25), ([9, 16], 25)]
    # The other workflows wait for the first one's second round, so the sums are one batch.
    assert batches == [("Square", 5), ("Square", 2), ("Sum", 3)]


def test_workflow_without_tasks_keeps_its_result_index():
    def negate_numbers(numbers):
        if not numbers:
            return []
        tasks = [Task(partial(sum, [-number]), int) for number in numbers]
        return (yield from request_results(STAGE, tasks))

    workflows = [negate_numbers([1]), negate_numbers([]), negate_numbers([2])]
    assert Executor(Cache(None)).run_workflows(workflows) == [[-1], [], [-2]]


def get_worker_state():
    font_paths = {family: str(path) for family, path in get_project_fonts().items()}
    return WorkerState(os.getpid(), font_paths, dict(os.environ))


# Under pytest-xdist this process has a second thread, so forking it warns.
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(sys.platform != "linux", reason="a spawned worker cannot import this module")
def test_project_fonts_reach_worker_without_environment_variables(tmp_path):
    expected_environment = dict(os.environ)
    executor = Executor(Cache(None), jobs=2)
    stage = Stage("Testing", min_parallel_tasks=1)
    task = Task(partial(get_worker_state), WorkerState)
    with executor.reuse_pool():
        # The workers start first, so they cannot inherit the fonts by forking.
        assert executor.run_task(stage, task).font_paths == {}
        executor.set_fonts({"vc-own-a": tmp_path / "a.ttf"})
        worker = executor.run_task(stage, task)
    assert worker.pid != os.getpid()
    assert worker.font_paths == {"vc-own-a": str(tmp_path / "a.ttf")}
    assert worker.environment == dict(os.environ) == expected_environment
    assert get_project_fonts() == {}


def list_project_families():
    return list(get_project_fonts())


def test_font_families_key_cache_and_font_paths_do_not(tmp_path):
    task = Task(partial(list_project_families), list[str])

    def run_with_fonts(**file_names):
        fonts = {family: tmp_path / name for family, name in file_names.items()}
        return run_in_new_executor(tmp_path, task, fonts)

    assert run_with_fonts() == ([], True)
    assert run_with_fonts(a="a.ttf") == (["a"], True)
    assert run_with_fonts(a="moved.ttf") == (["a"], False)
    assert run_with_fonts(a="a.ttf", b="b.ttf") == (["a", "b"], True)
    assert run_with_fonts(b="b.ttf", a="a.ttf") == (["b", "a"], True)
    assert run_with_fonts() == ([], False)
