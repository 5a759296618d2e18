"""A union of intervals in [0, 1] with label noise: samples, ERM fits and exact true risks."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vcreport.theory.interval_fits import SegmentTable

FloatArray = NDArray[np.float64]
LabelArray = NDArray[np.bool_]

# The number of points in a batch, small enough for the CPU cache. No result depends on it.
_BATCH_POINTS = 2**15


@dataclass(frozen=True)
class Target:
    """A distribution of examples (x, y) with x uniform on [0, 1].

    The noise-free label starts at 0 and changes at each of the ascending `ends`. It is then flipped
    with probability `noise`.
    """

    ends: tuple[Fraction, ...]
    noise: Fraction

    @property
    def intervals(self) -> list[tuple[Fraction, Fraction]]:
        """The (left, right) intervals on which the noise-free label is 1."""
        return list(zip(self.ends[::2], self.ends[1::2], strict=True))

    def draw(
        self, stream: np.random.Generator, trials: int, m: int
    ) -> tuple[FloatArray, LabelArray]:
        """Draw `trials` samples of size `m`. Return points and labels, each of shape (trials, m).

        Increasing `trials` appends rows and does not change the earlier ones.
        """
        uniform_draws = stream.random((trials, 2, m))
        x = uniform_draws[:, 0]
        is_inside = np.searchsorted(np.array(self.ends, float), x) % 2 == 1
        return x, is_inside ^ (uniform_draws[:, 1] < float(self.noise))

    def best_risks(self, max_intervals: int) -> list[Fraction]:
        """Return the minimum true risk with at most j intervals, for each j ≤ `max_intervals`."""
        table = SegmentTable(np.array([self._compute_gains()], object), max_intervals)
        risks = []
        for j in range(max_intervals + 1):
            wrong_length = self._compute_total_length() - table.get_max_gain(j)[0]
            risks.append(self.noise + (1 - 2 * self.noise) * wrong_length)
        return risks

    def risks(self, intervals: FloatArray) -> FloatArray:
        """Return the true risk of each trial's union of `intervals`, of shape (trials, j, 2)."""
        return float(self.noise) + float(1 - 2 * self.noise) * self.wrong_lengths(intervals)

    def wrong_lengths(self, intervals: FloatArray) -> FloatArray:
        """Return the length on which each trial's union of `intervals` differs from the target.

        `intervals` has shape (trials, j, 2), and the intervals of one trial must be disjoint.
        """
        knots = np.array([0, *self.ends, 1], float)
        gains_at_knots = np.cumsum(np.array([0, *self._compute_gains()], float))
        cumulative_gains = np.interp(intervals, knots, gains_at_knots)
        total_gains: FloatArray = (cumulative_gains[..., 1] - cumulative_gains[..., 0]).sum(axis=-1)
        return float(self._compute_total_length()) - total_gains

    def _compute_gains(self) -> list[Fraction]:
        """Return how much covering each segment of [0, 1] reduces the misclassified length."""
        segments = pairwise([Fraction(0), *self.ends, Fraction(1)])
        return [b - a if i % 2 else a - b for i, (a, b) in enumerate(segments)]

    def _compute_total_length(self) -> Fraction:
        return sum((b - a for a, b in self.intervals), Fraction(0))


@dataclass(frozen=True)
class Fits:
    """The ERM fit with at most j intervals for each sample of a batch.

    `errors` has each sample's number of misclassified examples. `intervals` has shape
    (trials, j, 2), and an unused interval is (0, 0).
    """

    errors: NDArray[np.int64]
    intervals: FloatArray


@dataclass(frozen=True)
class Trials:
    """The results of `run_trials`, each with a row for each j and a column for each trial.

    `errors` (counts of training errors) and `risks` (true risks) are for fits to the whole sample.
    `validation_errors` and `partial_risks` are for fits to the sample without its validation
    examples, and are empty if none were held out.
    """

    errors: FloatArray
    risks: FloatArray
    validation_errors: FloatArray
    partial_risks: FloatArray


def run_trials(
    target: Target,
    stream: np.random.Generator,
    trials: int,
    m: int,
    max_intervals: int,
    validation_size: int = 0,
) -> Trials:
    """Fit unions of 0 to `max_intervals` intervals to each of `trials` samples of size `m`.

    If `validation_size` is not 0, fit each sample again without that many of its last examples,
    and count the errors on those.
    """
    batch_size = max(1, _BATCH_POINTS // m)
    errors, risks, validation_errors, partial_risks = [], [], [], []
    for start in range(0, trials, batch_size):
        x, y = target.draw(stream, min(batch_size, trials - start), m)
        fits = fit_each(*in_order(x, y), max_intervals)
        errors.append([fit.errors for fit in fits])
        risks.append([target.risks(fit.intervals) for fit in fits])
        if validation_size:
            fits = fit_each(
                *in_order(x[:, :-validation_size], y[:, :-validation_size]), max_intervals
            )
            validation_set = in_order(x[:, -validation_size:], y[:, -validation_size:])
            validation_errors.append([count_errors(fit.intervals, *validation_set) for fit in fits])
            partial_risks.append([target.risks(fit.intervals) for fit in fits])
    batch_lists = errors, risks, validation_errors, partial_risks
    return Trials(*(np.hstack(batches or [[]], dtype=float) for batches in batch_lists))


def in_order(x: FloatArray, y: LabelArray) -> tuple[FloatArray, LabelArray]:
    """Sort each row of points `x` in ascending order, and reorder the labels `y` to match."""
    order = x.argsort(axis=1)
    return np.take_along_axis(x, order, axis=1), np.take_along_axis(y, order, axis=1)


def fit_each(x: FloatArray, y: LabelArray, max_intervals: int) -> list[Fits]:
    """Apply `fit_intervals` to each sorted row of `x` and `y`, for j from 0 to `max_intervals`.

    Return a Fits for each j. An endpoint beyond the outermost point is 0 or 1.
    """
    table = SegmentTable(np.where(y, np.int32(1), np.int32(-1)), max_intervals)
    midpoints = np.pad((x[:, :-1] + x[:, 1:]) / 2, ((0, 0), (1, 1)), constant_values=(0, 1))
    rows = np.arange(len(x))[:, None, None]
    return [
        Fits(y.sum(axis=1) - table.get_max_gain(j), midpoints[rows, table.find_endpoints(j)])
        for j in range(max_intervals + 1)
    ]


def count_errors(intervals: FloatArray, x: FloatArray, y: LabelArray) -> NDArray[np.int64]:
    """Count, for each sorted row of `x` and `y`, the examples that its `intervals` misclassify."""
    prefix_sums = np.pad(np.where(y, 1, -1).cumsum(axis=1), ((0, 0), (1, 0)))
    gaps = np.array(
        [row.searchsorted(endpoints) for row, endpoints in zip(x, intervals, strict=True)]
    )
    endpoint_sums = prefix_sums[np.arange(len(x))[:, None, None], gaps]
    total_gains = (endpoint_sums[..., 1] - endpoint_sums[..., 0]).sum(axis=1)
    errors: NDArray[np.int64] = y.sum(axis=1) - total_gains
    return errors
