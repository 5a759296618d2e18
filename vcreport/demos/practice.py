"""Compute the inputs and the answers of the exercises at the end of each chapter.

A fraction that must be printed as "5/16" and not as 0.3125 is stored as a string.
"""

import math
from fractions import Fraction
from typing import Any

import vcreport as vc
from vcreport.theory import sine
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.bounds import BOUNDS, condition_holds, condition_start
from vcreport.theory.classes import CLASSES, HALF_PLANES
from vcreport.theory.cover import regions
from vcreport.theory.points import Vector, all_labelings, turn
from vcreport.theory.tails import hoeffding_sample_size, union_tolerance

ExerciseValues = dict[str, Any]

DELTA = Fraction(1, 20)


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    values = {
        "test_set": _solve_test_set(error_count=84, m=1200),
        "bits": _solve_bits(bits=64, epsilon=Fraction(1, 10)),
        "centre": _solve_centre([(0, 0), (6, 0), (0, 6), (2, 2)]),
        "runs": _solve_runs("0110100111"),
        "separator": _solve_separator([(1, 1), (2, 1), (1, 3)], "100"),
        "forced_dimension": _solve_forced_dimension(n=10, count=200),
        "half_spaces": _solve_half_spaces(p=3, n=10),
        "perfect_fits": _solve_perfect_fits(
            [Fraction(x, 20) for x in (2, 7, 16, 18)], Fraction(1, 2)
        ),
        "ghost_factor": _solve_ghost_factor(m=4000, epsilon=Fraction(1, 20)),
        "accuracy": _solve_accuracy(d=2, m=10_000),
        "two_guarantees": _solve_two_guarantees(m=1000),
        "frequency": _solve_frequency("101"),
    }
    guarantees = values["two_guarantees"]
    is_agnostic_valid = condition_holds("erm", guarantees["m"], guarantees["agnostic"])
    is_realizable_valid = condition_holds("realizable", guarantees["m"], guarantees["realizable"])
    claim = vc.theorem("practice.two_guarantees", is_agnostic_valid and is_realizable_valid)
    return vc.Outcome(values, [claim])


def _solve_test_set(error_count: int, m: int) -> ExerciseValues:
    rate = Fraction(error_count, m)
    gamma = union_tolerance(m, 1, DELTA)
    inputs = {"errors": error_count, "m": m, "delta": DELTA}
    interval = {"low": rate - gamma, "high": rate + gamma}
    return {**inputs, "rate": rate, "gamma": gamma, **interval, "halved": 4 * m}


def _solve_bits(bits: int, epsilon: Fraction) -> ExerciseValues:
    m = hoeffding_sample_size(epsilon / 2, DELTA / 2**bits)
    m_for_double = hoeffding_sample_size(epsilon / 2, DELTA / 2 ** (2 * bits))
    return {"bits": bits, "epsilon": epsilon, "delta": DELTA, "m": m, "doubled": m_for_double}


def _solve_centre(points: list[Vector]) -> ExerciseValues:
    realized = HALF_PLANES.labelings(points)
    impossible = sorted(set(all_labelings(len(points))) - realized)
    return {"points": points, "impossible": impossible, "realized": len(realized)}


def _solve_runs(labeling: str) -> ExerciseValues:
    runs = f"0{labeling}".count("01")
    gaps = len(labeling) + 1
    count = math.comb(gaps, 2 * runs)
    return {"labeling": labeling, "runs": runs, "ends": 2 * runs, "gaps": gaps, "count": count}


def _solve_separator(points: list[Vector], labeling: str) -> ExerciseValues:
    """Solve w·x + b = 2y − 1 for the three `points` of a triangle, by Cramer's rule."""
    rows = [(x, y, 2 * int(label) - 1) for (x, y), label in zip(points, labeling, strict=True)]
    determinant = turn(*points)
    x_replaced = [(score, y) for _, y, score in rows]
    y_replaced = [(x, score) for x, _, score in rows]
    w = Fraction(turn(*x_replaced), determinant), Fraction(turn(*y_replaced), determinant)
    x, y, score = rows[0]
    return {"points": points, "labeling": labeling, "w": w, "b": score - w[0] * x - w[1] * y}


def _solve_forced_dimension(n: int, count: int) -> ExerciseValues:
    d = next(d for d in range(n + 1) if sauer_bound(n, d) >= count)
    return {"n": n, "count": count, "d": d, "too_small": d - 1, "bound": sauer_bound(n, d - 1)}


def _solve_half_spaces(p: int, n: int) -> ExerciseValues:
    return {"p": p, "n": n, "q": p + 1, "cover": regions(n, p + 1), "sauer": sauer_bound(n, p + 1)}


def _solve_perfect_fits(points: list[Fraction], target: Fraction) -> ExerciseValues:
    left = max(x for x in points if x <= target)
    right = min(x for x in points if x > target)
    max_risk = max(target - left, right - target)
    return {"points": points, "target": target, "left": left, "right": right, "worst": max_risk}


def _solve_ghost_factor(m: int, epsilon: Fraction) -> ExerciseValues:
    miss_probability = 1 / (m * epsilon**2)
    min_size = condition_start("uniform", epsilon)
    return {
        "m": m,
        "epsilon": epsilon,
        "start": min_size,
        "miss": miss_probability,
        "factor": str(1 / (1 - miss_probability)),
    }


def _solve_accuracy(d: int, m: int) -> ExerciseValues:
    growth = sauer_bound(2 * m, d)
    epsilon = BOUNDS["uniform"].accuracy(m, growth, DELTA)
    return {"d": d, "m": m, "delta": DELTA, "growth": growth, "epsilon": epsilon}


def _solve_two_guarantees(m: int) -> ExerciseValues:
    growth = CLASSES["threshold"].growth(2 * m)
    agnostic = BOUNDS["erm"].accuracy(m, growth, DELTA)
    realizable = BOUNDS["realizable"].accuracy(m, growth, DELTA)
    return {"m": m, "delta": DELTA, "agnostic": agnostic, "realizable": realizable}


def _solve_frequency(labeling: str) -> ExerciseValues:
    points = sine.shattered_points(len(labeling))
    turns = sine.half_turns(labeling)
    phases = [str(turns * x) for x in points]
    return {"points": points, "labeling": labeling, "half_turns": str(turns), "phases": phases}
