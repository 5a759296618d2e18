"""Time the Python API on small and large inputs, and the simulation against a per-trial loop."""

import os
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np

import vcreport
from benchmarks.default_project import load_default_project
from benchmarks.tables import COLUMNS, Row, format_result, print_environment, print_table
from benchmarks.timing import create_argument_parser, require_condition, run_command, time_calls
from vcreport.demos import uniform
from vcreport.runtime.context import Context
from vcreport.runtime.dependencies import DependencyRecorder
from vcreport.runtime.settings import DemoLoader
from vcreport.theory.streams import stream
from vcreport.theory.thresholds import Problem, Simulation, simulate_grids

TRIAL_COUNT = 20_000


def simulate_per_trial(
    problem: Problem, m: int, grid_sizes: list[int | None], trials: int, seed: int
) -> dict[int | None, Simulation]:
    """Compute `simulate_grids` one trial at a time, on the same samples, sorting once for all k."""
    point_stream, flip_stream = (
        stream(seed, "thresholds", name, m, problem.threshold, problem.noise)
        for name in ("points", "flips")
    )
    threshold, noise = float(problem.threshold), float(problem.noise)

    def compute_risk(thresholds: np.ndarray) -> np.ndarray:
        return noise + (1 - 2 * noise) * np.abs(thresholds - threshold)

    grids = {k: np.linspace(0, 1, k) for k in grid_sizes if k}
    true_risks = {k: compute_risk(grid) for k, grid in grids.items()}
    min_risks = {k: risks.min() for k, risks in true_risks.items()}
    results = {k: Simulation(np.empty(trials), np.empty(trials)) for k in grid_sizes}
    increments = np.empty(m + 1)
    for trial in range(trials):
        x = np.sort(point_stream.random(m))
        y = (x > threshold) ^ (flip_stream.random(m) < noise)
        increments[0] = m - np.count_nonzero(y)
        increments[1:] = np.where(y, 1, -1)
        # errors[i] is the training error of a threshold with i points to its left.
        errors = increments.cumsum() / m
        for k, result in results.items():
            if k:
                grid_errors = errors[x.searchsorted(grids[k], "right")]
                result.sup_deviation[trial] = np.abs(grid_errors - true_risks[k]).max()
                result.excess[trial] = true_risks[k][grid_errors.argmin()] - min_risks[k]
            else:
                endpoint_risks = compute_risk(np.concatenate([[0], x, [1]]))
                result.sup_deviation[trial] = max(
                    np.abs(errors - endpoint_risks[:-1]).max(),
                    np.abs(errors - endpoint_risks[1:]).max(),
                    abs(errors[x.searchsorted(threshold)] - noise),
                )
                result.excess[trial] = endpoint_risks[errors.argmin()] - noise
    return results


def simulate_per_grid(
    problem: Problem, m: int, grid_sizes: list[int | None], trials: int, seed: int
) -> dict[int | None, Simulation]:
    """Run `simulate_per_trial` separately for each grid size, that is, for each table row."""
    return {k: simulate_per_trial(problem, m, [k], trials, seed)[k] for k in grid_sizes}


def measure_simulation(run_count: int) -> Iterator[Row]:
    """Time the `uniform` demo against the baseline loops, and at large grid and trial counts."""
    project = load_default_project(f"uniform.trials={TRIAL_COUNT}")
    loader = DemoLoader("uniform", DependencyRecorder(project))
    settings = loader.load_settings()
    context = Context(loader)
    _verify_baseline(Problem(settings.threshold, settings.noise))
    run_demo = partial(uniform.run, settings, context)

    def run_baseline(simulate: Callable[..., object]) -> None:
        with patch.object(uniform, "simulate_grids", simulate):
            run_demo()

    demo_seconds, per_grid_seconds, per_trial_seconds = time_calls(
        run_count,
        run_demo,
        partial(run_baseline, simulate_per_grid),
        partial(run_baseline, simulate_per_trial),
    )
    yield f"the `uniform` demo, {TRIAL_COUNT:,} trials", *format_result(demo_seconds, "s")
    for case, baseline_seconds in [
        ("speedup over a per-trial numpy loop for each row", per_grid_seconds),
        ("speedup over that loop with one sort for all k", per_trial_seconds),
    ]:
        yield case, *format_result(baseline_seconds / demo_seconds, "×", minimum=8)

    def bind_grid_size(k: int) -> Callable[[], object]:
        grid_settings = settings.model_copy(update={"grid_size": k, "grid_sizes": [k]})
        return partial(uniform.run, grid_settings, context)

    coarse_seconds, fine_seconds = time_calls(
        run_count, bind_grid_size(101), bind_grid_size(1_000_001)
    )
    yield "the demo at k = 101", *format_result(coarse_seconds, "s")
    yield "the demo at k = 1,000,001", *format_result(fine_seconds, "s")
    ratio = fine_seconds / coarse_seconds
    yield "ratio of k = 1,000,001 to k = 101", *format_result(ratio, "×", maximum=1.5)

    script = "import vcreport; vcreport.simulate_thresholds(100, 1001, 1_000_000, 1)"
    measurement = run_command([sys.executable, "-c", script])
    yield "a million trials at m = 100, one whole process", *format_result(measurement.seconds, "s")
    yield "its peak memory", *format_result(measurement.megabytes, "MB", maximum=300)


def _verify_baseline(problem: Problem) -> None:
    """Abort unless `simulate_per_trial` returns the same results as `simulate_grids`."""
    arguments = (problem, 100, [2, 11, 1001, None], 500, 1)
    baseline = simulate_per_trial(*arguments)
    for k, expected in simulate_grids(*arguments).items():
        array_pairs = zip(vars(expected).values(), vars(baseline[k]).values(), strict=True)
        require_condition(
            all(np.allclose(*pair) for pair in array_pairs),
            f"simulate_per_trial differs from simulate_grids at k = {k}",
        )


def iter_api_cases() -> Iterator[tuple[str, Callable[[], object], float | None]]:
    """Yield the description, the call and the target in seconds, if any, of each case."""
    rng = random.Random(0)

    def generate_points(n: int) -> list[list[int]]:
        return [[rng.randrange(10**6), rng.randrange(10**6)] for _ in range(n)]

    def compute_all_certificates(points: list[list[int]]) -> None:
        for labeling in product("01", repeat=len(points)):
            vcreport.certificate("halfplane", points, "".join(labeling))

    for n, max_seconds in [(4, None), (200, 1), (500, None)]:
        call = partial(vcreport.labelings, "halfplane", generate_points(n))
        yield f"`labelings`, half-planes, {n} points", call, max_seconds
    for n in (5, 50):
        call = partial(vcreport.labelings, "two_intervals", list(range(n)))
        yield f"`labelings`, two intervals, {n} points", call, None
    for class_name, n, max_seconds in [
        ("rectangle", 40, 1),
        ("rectangle", 80, None),
        ("convex", 30, None),
    ]:
        call = partial(vcreport.labelings, class_name, generate_points(n))
        yield f"`labelings`, {class_name}, {n} points", call, max_seconds
    for n in (4, 500):
        points = sorted(generate_points(n))
        for pattern, labeling in [
            ("halves", "0" * (n // 2) + "1" * (n // 2)),
            ("mixed", "01" * (n // 2)),
        ]:
            call = partial(vcreport.certificate, "halfplane", points, labeling)
            yield f"`certificate`, {n} points, labels {pattern}", call, None
    call = partial(compute_all_certificates, generate_points(12))
    yield "`certificate`, all 4,096 of 12 points", call, 2
    for m, behaviour_count, max_seconds in [(12, 25, None), (24, 49, 1), (28, 57, None)]:
        behaviours = [rng.choices((-1, 0, 1), k=m) for _ in range(behaviour_count)]
        call = partial(vcreport.swap_probability, behaviours, 0.5)
        yield f"`swap_probability`, m = {m}, {behaviour_count} behaviours", call, max_seconds
    for m, phi, max_seconds in [
        (100, 0.5, None),
        (10**5, 0.5, 2),
        (10**5, 0.37, 2),
        (10**6, 0.5, None),
    ]:
        call = partial(vcreport.binomial_tail, m, phi, 0.1 if m == 100 else 0.01)
        yield f"`binomial_tail`, m = {m:,}, φ = {phi}", call, max_seconds
    for d, epsilon, max_seconds in [(3, 0.1, None), (100, 0.0001, 0.05), (100_000, 0.0001, None)]:
        call = partial(vcreport.sample_size, "erm", d, epsilon, 0.05)
        yield f"`sample_size`, d = {d:,}, ε = {epsilon}", call, max_seconds
    for m, j, max_seconds in [(60, 2, None), (10**5, 50, 1), (10**6, 50, None)]:
        x = [rng.random() for _ in range(m)]
        y = rng.choices((0, 1), k=m)
        call = partial(vcreport.fit_intervals, x, y, j)
        yield f"`fit_intervals`, {m:,} points, j = {j}", call, max_seconds
    for n, labeling_count, max_seconds in [(12, 13, None), (24, 300, 2), (28, 300, None)]:
        labelings = ["".join(rng.choices("01", k=n)) for _ in range(labeling_count)]
        call = partial(vcreport.rademacher, labelings)
        yield f"`rademacher`, {n} points, {labeling_count} labelings", call, max_seconds
    for m, trials in [(100, 1), (100, 2000), (10**6, 20)]:
        call = partial(vcreport.simulate_thresholds, m, 1001, trials, 1)
        yield f"`simulate_thresholds`, m = {m:,}, trials = {trials:,}", call, None


def measure_api_calls(run_count: int) -> Iterator[Row]:
    for case, call, max_seconds in iter_api_cases():
        (seconds,) = time_calls(run_count, call)
        yield case, *format_result(seconds, "s", maximum=max_seconds)


def main() -> None:
    run_count = create_argument_parser(__doc__, default_run_count=5).parse_args().run_count
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print_table(COLUMNS, measure_simulation(run_count))
    print_table(COLUMNS, measure_api_calls(run_count))
    print_environment(run_count)


if __name__ == "__main__":
    main()
