"""Compute the answers to the self-checks, and verify the statements of each worked solution."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations, product
from math import comb
from typing import Any

import vcreport as vc
from vcreport.theory import no_free_lunch
from vcreport.theory.binomials import sauer_bound
from vcreport.theory.bounds import sample_size, search_steps
from vcreport.theory.classes import HALF_PLANES, LINE_CLASSES
from vcreport.theory.cover import count_from_lines, crowded_lines, line_cost
from vcreport.theory.points import Vector, all_labelings, turn
from vcreport.theory.sauer import dimension, split
from vcreport.theory.swaps import signed_sum_tail, swap_bound, swap_probability

from .exercises import Exercises, asked_of

# The values that one solution prints, and whether its check passed. A fraction that must be
# printed as "3/4" and not as 0.75 is stored as a string.
Answer = tuple[dict[str, Any], bool]


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    exercises = asked_of(context)
    values = {}
    checks = {}
    for name, solve in SOLVERS.items():
        values[name], checks[name] = solve(exercises)
    if exercises.crowded:
        values["crowded"], checks["degenerate"] = _solve_crowded(exercises.crowded)
    return vc.Outcome(values, [vc.theorem(f"solutions.{name}", checks[name]) for name in checks])


def _solve_local_dimension(exercises: Exercises) -> Answer:
    family = HALF_PLANES.labelings(exercises.collinear)
    on_line = dimension(family)
    extended = dimension(HALF_PLANES.labelings([*exercises.collinear, exercises.off_the_line]))
    values = {"labelings": sorted(family), "count": len(family), "on_line": on_line}
    return {**values, "extended": extended}, on_line < extended == HALF_PLANES.vc_dimension


def _solve_radon(exercises: Exercises) -> Answer:
    points = exercises.radon
    labelings = set(all_labelings(len(points)))
    impossible = sorted(labelings - HALF_PLANES.labelings(points), reverse=True)
    proof = HALF_PLANES.certificate(points, impossible[0]).to_dict()
    hulls = []
    sign_labelings = []
    for sign in (1, -1):
        coefficients = [sign * alpha for alpha in proof["alpha"]]
        hull = [
            {"point": i, "weight": str(Fraction(coefficient, proof["c"]))}
            for i, coefficient in enumerate(coefficients, 1)
            if coefficient > 0
        ]
        hulls.append(hull)
        sign_labelings.append("".join("1" if value > 0 else "0" for value in coefficients))
    return {**proof, "hulls": hulls, "impossible": impossible}, sign_labelings == impossible


def _solve_two_intervals(exercises: Exercises) -> Answer:
    n = exercises.two_intervals_n
    counts_by_runs = [comb(n + 1, 2 * j) for j in range(3)]
    labelings = LINE_CLASSES["two_intervals"].labelings(range(n))
    run_histogram = Counter(f"0{labeling}".count("01") for labeling in labelings)
    counts_by_size = [comb(n, j) for j in range(LINE_CLASSES["two_intervals"].vc_dimension + 1)]
    values = {
        "gaps": n + 1,
        "by_runs": counts_by_runs,
        "by_size": counts_by_size,
        "count": len(labelings),
    }
    return values, run_histogram == dict(enumerate(counts_by_runs)) and len(labelings) == sum(
        counts_by_size
    )


def _solve_split(exercises: Exercises) -> Answer:
    F = exercises.family
    n = len(F[0])
    d = dimension(F)
    parts = split(F, exercises.delete)
    families = {"F": F, "F0": parts.F0, "F1": parts.F1, "U": parts.U, "I": parts.I}
    values = {
        name: {"members": sorted(family), "size": len(family), "dimension": dimension(family)}
        for name, family in families.items()
    }
    # The solution bounds each dimension by counting: shattering j coordinates needs 2ʲ members.
    is_counting_tight = all(
        dimension(family) == len(family).bit_length() - 1 for family in (F, parts.U, parts.I)
    )
    are_sizes_correct = len(F) == len(parts.U) + len(parts.I) < sauer_bound(n, d)
    holds = is_counting_tight and are_sizes_correct and dimension(parts.I) < dimension(parts.U) == d
    return {**values, "n": n, "sauer": sauer_bound(n, d)}, holds


def _solve_degenerate(exercises: Exercises) -> Answer:
    return _solve_by_counting_lines(exercises.medians)


def _solve_crowded(points: tuple[Vector, ...]) -> Answer:
    values, holds = _solve_by_counting_lines(points)
    triples = [triple for triple in combinations(points, 3) if turn(*triple) == 0]
    return {**values, "triples": triples}, holds and len(triples) == values["lines"]


def _solve_by_counting_lines(points: tuple[Vector, ...]) -> Answer:
    """Count the labelings of `points`, whose collinear subsets must all have the same size."""
    n = len(points)
    count = HALF_PLANES.count(points)
    ((line_size, line_count),) = crowded_lines(points).items()
    cover = HALF_PLANES.growth(n)
    sauer = sauer_bound(n, HALF_PLANES.vc_dimension)
    lines = {"lines": line_count, "line_size": line_size, "line_cost": line_cost(line_size)}
    holds = count_from_lines(points) == count < cover < sauer
    return {"n": n, **lines, "count": count, "cover": cover, "sauer": sauer}, holds


def _solve_swaps(exercises: Exercises) -> Answer:
    rows = exercises.differences
    rho = exercises.rho
    m = len(rows[0])

    def is_bad_swap(signs: tuple[int, ...], row: tuple[int, ...]) -> bool:
        return abs(sum(sign * a for sign, a in zip(signs, row, strict=True))) > m * rho

    bad_swaps = []
    for row in rows:
        bad_swaps.append([signs for signs in product((1, -1), repeat=m) if is_bad_swap(signs, row)])
    union_size = len(set().union(*bad_swaps))
    total_size = sum(map(len, bad_swaps))
    bound = swap_bound(m, rho, len(rows))
    holds = (
        swap_probability(rows, rho) == Fraction(union_size, 2**m)
        and sum(signed_sum_tail(row, rho) for row in rows) == Fraction(total_size, 2**m)
        and union_size < total_size < 2**m < bound * 2**m
    )
    values = {
        "level": m * rho,
        "swaps": 2**m,
        "bad": bad_swaps,
        "union": union_size,
        "total": total_size,
        "bound": bound,
    }
    return values, holds


def _solve_sample_sizes(exercises: Exercises) -> Answer:
    d, epsilon, delta = exercises.d, exercises.epsilon, exercises.delta
    steps = list(search_steps("uniform", lambda n: sauer_bound(n, d), epsilon, delta))
    uniform = sample_size("uniform", d, epsilon, delta)
    erm = sample_size("erm", d, epsilon, delta)
    uniform_at_half_epsilon = sample_size("uniform", d, epsilon / 2, delta)
    values = {"steps": steps, "uniform": uniform, "erm": erm, "ratio": erm / uniform}
    return values, steps[-1] == uniform and 4 * uniform < erm == uniform_at_half_epsilon


def _solve_no_free_lunch(exercises: Exercises) -> Answer:
    unseen = no_free_lunch.unseen_floor(1, exercises.points_per_example)
    risk = no_free_lunch.forced_risk(unseen)
    failure = no_free_lunch.failure_floor(risk, no_free_lunch.EPSILON)
    risk_on_2m_points = no_free_lunch.forced_risk(no_free_lunch.unseen_floor(1, 2))
    lower_bounds = {"unseen": unseen, "risk": risk, "failure": failure}
    holds = failure > no_free_lunch.failure_floor(risk_on_2m_points, no_free_lunch.EPSILON)
    return {name: str(bound) for name, bound in lower_bounds.items()}, holds


SOLVERS: dict[str, Callable[[Exercises], Answer]] = {
    "local_dimension": _solve_local_dimension,
    "radon": _solve_radon,
    "two_intervals": _solve_two_intervals,
    "split": _solve_split,
    "degenerate": _solve_degenerate,
    "swaps": _solve_swaps,
    "sample_sizes": _solve_sample_sizes,
    "no_free_lunch": _solve_no_free_lunch,
}
