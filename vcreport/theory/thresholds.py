"""Noisy thresholds on [0, 1], simulated in vectorized batches of samples.

The label is 1{x > t*}, flipped with probability η, and hypothesis t is 1{x > t}. A sorted sample
divides [0, 1] into m + 1 cells. On each, the number of errors is constant, while the true risk
η + (1 − 2η)|t − t*| is V-shaped. So the largest deviation is at an end of a cell or at the best
hypothesis, and the running time does not depend on the number of thresholds.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from vcreport.results.exact import MAX_EXACT_INTEGER, Real
from vcreport.theory.ranges import (
    MAX_GRID_SIZE,
    MAX_SAMPLE_SIZE,
    MAX_SIMULATED_POINTS,
    MAX_TRIALS,
    check_work,
    validate_integer,
    validate_real,
)
from vcreport.theory.streams import stream

FloatArray = NDArray[np.float64]
LabelArray = NDArray[np.bool_]

# The number of points in a batch, small enough for the CPU cache. No result depends on it.
BATCH_POINTS = 2**14


@dataclass(frozen=True)
class Problem:
    """A distribution with x uniform on [0, 1] and label 1{x > threshold}, flipped by noise.

    `threshold` is t*, and `noise` is the flip probability η, from 0 to 1/2.
    """

    threshold: Fraction
    noise: Fraction

    @property
    def slope(self) -> Fraction:
        """1 − 2η, the increase in true risk per unit of distance from t*."""
        return 1 - 2 * self.noise

    def find_best_threshold(self, k: int | None) -> Fraction:
        """Return a minimum-risk threshold among `k` evenly spaced ones (None: all reals)."""
        return self.threshold if k is None else Fraction(round(self.threshold * (k - 1)), k - 1)

    def compute_regret(self, t: Fraction | int) -> Fraction:
        """Return the true risk of threshold `t` minus the Bayes risk η."""
        return self.slope * abs(t - self.threshold)

    def risk(self, t: Fraction | int) -> Fraction:
        """Return the true risk η + (1 − 2η)|t − t*| of threshold `t`, exactly."""
        return self.noise + self.compute_regret(t)

    def worst_excess(self, k: int | None) -> Fraction:
        """Return the maximum excess risk among `k` evenly spaced thresholds (None: all reals).

        The worst threshold is 0 or 1.
        """
        worst_regret = max(self.compute_regret(0), self.compute_regret(1))
        return worst_regret - self.compute_regret(self.find_best_threshold(k))


@dataclass(frozen=True)
class Simulation:
    """The results of a simulation, as arrays with one entry for each trial.

    `sup_deviation` is sup |L_S − L_D| over the class. `excess` is the excess risk of the leftmost
    empirical risk minimizer.
    """

    sup_deviation: FloatArray
    excess: FloatArray


def simulate_thresholds(
    m: int, k: int | None, trials: int, seed: int, *, threshold: Real = 0.3, noise: Real = 0.1
) -> Simulation:
    """Simulate `trials` samples of size `m` for `k` evenly spaced thresholds (None: all reals).

    `threshold` is t* in [0, 1], and `noise` is the flip probability in [0, 1/2]. The samples do not
    depend on `k`, and increasing `trials` does not change the earlier trials. A result on the
    grid's lattice is the double nearest to its exact value, so `sup_deviation > 0.09` is decided as
    in exact arithmetic. Raise InputError for an argument outside the limits in `ranges`.
    """
    m = validate_integer("m", m, 1, MAX_SAMPLE_SIZE)
    k = None if k is None else validate_integer("k", k, 2, MAX_GRID_SIZE)
    trials = validate_integer("trials", trials, 1, MAX_TRIALS)
    seed = validate_integer("seed", seed, 0, 2**64 - 1)
    problem = Problem(
        validate_real("threshold", threshold, 1), validate_real("noise", noise, Fraction(1, 2))
    )
    check_work("m times trials", m * trials, MAX_SIMULATED_POINTS)
    return simulate_grids(problem, m, [k], trials, seed)[k]


def simulate_grids(
    problem: Problem, m: int, grid_sizes: Sequence[int | None], trials: int, seed: int
) -> dict[int | None, Simulation]:
    """Run `simulate_thresholds` for each k of `grid_sizes`, and return the results by k.

    The samples are drawn and sorted once for all k. The arguments are not validated.
    """
    grids = {k: _Grid(problem, m, k) for k in grid_sizes}
    results = {k: Simulation(np.empty(trials), np.empty(trials)) for k in grids}
    for batch, x, y in samples(problem, m, trials, seed):
        cells = _compute_cells(x, y)
        for k, grid in grids.items():
            results[k].sup_deviation[batch], results[k].excess[batch] = grid.measure_trials(*cells)
    return results


def simulate_ghost_gaps(problem: Problem, m: int, trials: int, seed: int) -> NDArray[np.int64]:
    """Return, for each trial, the integer m · sup |L_S − L_S′| over all real thresholds.

    S is the sample that `simulate_grids` draws for `seed`, and S′ is an independent ghost sample.
    """
    gaps = np.empty(trials, np.int64)
    batch_pairs = zip(
        samples(problem, m, trials, seed), samples(problem, m, trials, seed, "ghost"), strict=True
    )
    for (batch, x, y), (_, ghost_x, ghost_y) in batch_pairs:
        # Moving a threshold past a point adds an error if its label is 1, and removes one if not.
        steps = np.hstack([y, ~ghost_y]) * np.int8(2) - np.int8(1)
        order = np.hstack([x, ghost_x]).argsort(axis=1, kind="stable")
        walk = np.take_along_axis(steps, order, axis=1).cumsum(axis=1, dtype=np.int32)
        initial_gap = ghost_y.sum(axis=1) - y.sum(axis=1)
        gaps[batch] = np.maximum(initial_gap + walk.max(axis=1), -initial_gap - walk.min(axis=1))
        gaps[batch] = np.maximum(gaps[batch], np.abs(initial_gap))
    return gaps


def samples(
    problem: Problem, m: int, trials: int, seed: int, experiment: str = "thresholds"
) -> Iterator[tuple[slice, FloatArray, LabelArray]]:
    """Yield `trials` samples of size `m` in batches of (slice of trial indexes, points, labels).

    The arrays have a row for each trial, with the points sorted. Each `experiment` name has
    independent random streams.
    """
    point_stream, flip_stream = (
        stream(seed, experiment, part, m, problem.threshold, problem.noise)
        for part in ("points", "flips")
    )
    batch_size = max(1, BATCH_POINTS // m)
    threshold, noise = float(problem.threshold), float(problem.noise)
    for start in range(0, trials, batch_size):
        stop = min(start + batch_size, trials)
        x = point_stream.random((stop - start, m))
        x.sort(axis=1)
        # Flips are independent of the points, so they need not be carried through the sort.
        yield slice(start, stop), x, (x > threshold) ^ (flip_stream.random(x.shape) < noise)


def _compute_cells(x: FloatArray, y: LabelArray) -> tuple[FloatArray, FloatArray]:
    """Return each cell's left end and its error count: ones to its left plus zeros to its right.

    An extra column closes the last cell, so that a batch can be read as one flat array of cells.
    """
    trials, m = x.shape
    left_ends = np.empty((trials, m + 2))
    steps = np.zeros((trials, m + 2), np.int32)
    left_ends[:, 0], left_ends[:, 1:-1], left_ends[:, -1] = 0, x, 1
    steps[:, 1:-1] = y * np.int8(2) - np.int8(1)
    errors = steps.cumsum(axis=1, out=steps)
    errors += (m - errors[:, -1:]) // 2
    return left_ends, errors.astype(np.float64)


class _Grid:
    """One class of thresholds, with risks multiplied by `scale` so that they are integers.

    Doubles represent these integers exactly, so only the final division rounds. If `scale` would be
    too large for that, it is 1 and the arithmetic is ordinary floating point.
    """

    def __init__(self, problem: Problem, m: int, k: int | None) -> None:
        self.step_count = None if k is None else k - 1
        risk_per_step = problem.slope / (self.step_count or 1)
        target_offset = problem.slope * problem.threshold
        scale = math.lcm(
            m, problem.noise.denominator, risk_per_step.denominator, target_offset.denominator
        )
        self.scale = scale if 2 * scale <= MAX_EXACT_INTEGER else 1
        best_threshold = problem.find_best_threshold(k)
        self.best_index = float(best_threshold * (self.step_count or 1))
        self.risk_per_error = float(Fraction(1, m) * self.scale)
        self.noise = float(problem.noise * self.scale)
        self.risk_per_step = float(risk_per_step * self.scale)
        self.target_offset = float(target_offset * self.scale)
        self.min_regret = float(problem.compute_regret(best_threshold) * self.scale)

    def measure_trials(
        self, left_ends: FloatArray, errors: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each trial's largest deviation and ERM's excess risk, from `_compute_cells`."""
        trials, width = left_ends.shape
        # A cell contains the thresholds from its first index up to that of the next cell.
        first_indexes = left_ends * (self.step_count or 1)
        if self.step_count:
            np.ceil(first_indexes, out=first_indexes)
            first_indexes[:, -1] += 1
        flat_indexes = first_indexes.ravel()
        is_occupied = np.zeros(trials * width)
        np.less(flat_indexes[:-1], flat_indexes[1:], out=is_occupied[:-1])
        is_occupied = is_occupied.reshape(trials, width)
        is_beyond_best = first_indexes > self.best_index
        is_beyond_best[:, -1] = True

        row_starts = np.arange(0, trials * width, width)
        best_cells = row_starts + is_beyond_best.argmax(axis=1) - 1
        scratch = errors - width
        scratch *= is_occupied
        erm_cells = row_starts + scratch.argmin(axis=1)

        # From here on, risks exclude η and are multiplied by `scale`. The arrays are updated in
        # place: `at_first` and `at_last` hold the signed regret at each cell's first and last
        # threshold, and then the deviation there. `at_first` is a view of `first_indexes`.
        at_first = flat_indexes
        at_first *= self.risk_per_step
        at_first -= self.target_offset
        empirical_risks = np.multiply(errors, self.risk_per_error, out=scratch).ravel()
        empirical_risks -= self.noise
        at_last = at_first[1:] - (self.risk_per_step if self.step_count else 0)
        excess = np.maximum(np.abs(at_first[erm_cells]) - self.min_regret, 0)
        for regrets in (at_first, at_last):
            np.abs(regrets, out=regrets)
            regrets -= empirical_risks[: len(regrets)]
            np.abs(regrets, out=regrets)
        np.maximum(at_first[:-1], at_last, out=at_first[:-1])
        cell_deviations = first_indexes
        cell_deviations *= is_occupied
        deviation_at_ends = at_first[row_starts + cell_deviations.argmax(axis=1)]
        deviation_at_best = np.abs(empirical_risks[best_cells] - self.min_regret)
        deviation = np.maximum(deviation_at_ends, deviation_at_best)
        return deviation / self.scale, excess / self.scale
