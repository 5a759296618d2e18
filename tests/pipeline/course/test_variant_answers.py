"""Check each variant's answers against values computed independently from its questions."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import pytest
from msgspec.structs import replace
from support import EXECUTOR, load_default_project, run_demo

from vcreport.pipeline.demos import run_demos

VARYING_FIELDS = (
    "collinear",
    "radon",
    "two_intervals_n",
    "family",
    "differences",
    "points_per_example",
)


@cache
def compute_variant_results():
    project = load_default_project()
    variant_projects = (
        replace(project, variant=f"student {number}", variant_seed=number) for number in range(100)
    )
    return [
        run_demos(variant_project, EXECUTOR, ["exercises", "solutions"])
        for variant_project in variant_projects
    ]


@pytest.fixture
def variant_values():
    return [
        (results.values["exercises"], results.values["solutions"])
        for results in compute_variant_results()
    ]


def compute_signed_area(p, q, r):
    """Return twice the signed area of the triangle pqr."""
    return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])


def compute_separable_labelings(points):
    """Return the half-plane labelings of `points`.

    Project onto directions slightly to either side of each pair's normal, and try each threshold.
    """
    labelings = set()
    for (p, q), tilt in product(product(points, repeat=2), (-1, 1)):
        dx, dy = q[0] - p[0], q[1] - p[1]
        scores = [1000 * (dx * y - dy * x) + tilt * (dx * x + dy * y) for x, y in points]
        labelings |= {"".join("01"[score >= threshold] for score in scores) for threshold in scores}
    return labelings | {"0" * len(points)}


def is_shattered(indexes, family):
    restrictions = {tuple(labeling[index] for index in indexes) for labeling in family}
    return len(restrictions) == 2 ** len(indexes)


def compute_dot_product(left, right):
    return sum(map(math.prod, zip(left, right, strict=True)))


def compute_vc_dimension(family):
    n = len(next(iter(family)))
    subsets = (subset for size in range(n + 1) for subset in combinations(range(n), size))
    return max(len(subset) for subset in subsets if is_shattered(subset, family))


def test_all_claims_hold_in_every_variant():
    assert all(
        claim["holds"] for results in compute_variant_results() for claim in results.claims.values()
    )


def test_variants_differ_from_handout_in_questions_and_answers(variant_values):
    handout_questions, handout_answers = (
        run_demo("exercises")["values"],
        run_demo("solutions")["values"],
    )
    for questions, answers in variant_values:
        assert all(questions[field] != handout_questions[field] for field in VARYING_FIELDS)
        assert all(
            answers[name] != handout_answers[name]
            for name in handout_answers
            if name != "degenerate"
        )
        assert answers["crowded"]["count"] != handout_answers["degenerate"]["count"]
    for field in ("collinear", "radon", "family", "crowded", "differences"):
        assert len({repr(questions[field]) for questions, _ in variant_values}) > 90


def test_half_plane_counts_match_enumeration(variant_values):
    for questions, answers in variant_values:
        line, answer = questions["collinear"], answers["local_dimension"]
        assert line == sorted(line) and set(answer["labelings"]) == compute_separable_labelings(
            line
        )
        assert answer["on_line"] == compute_vc_dimension(compute_separable_labelings(line))
        assert answer["extended"] == compute_vc_dimension(
            compute_separable_labelings([*line, questions["off_the_line"]])
        )
        crowded = answers["crowded"]
        assert crowded["count"] == len(compute_separable_labelings(questions["crowded"]))
        assert [compute_signed_area(*triple) for triple in crowded["triples"]] == [0] * crowded[
            "lines"
        ]


def test_radon_partition_is_valid(variant_values):
    for questions, answers in variant_values:
        points, radon = questions["radon"], answers["radon"]
        lifted = zip(*([1, *point] for point in points), strict=True)
        assert [compute_dot_product(radon["alpha"], row) for row in lifted] == [0, 0, 0]
        all_labelings = set(map("".join, product("01", repeat=4)))
        assert all_labelings - compute_separable_labelings(points) == set(radon["impossible"])
        for hull in radon["hulls"]:
            terms = [(Fraction(term["weight"]), points[term["point"] - 1]) for term in hull]
            combination = [sum(weight * point[axis] for weight, point in terms) for axis in (0, 1)]
            assert combination == radon["common_point"]
            assert len(terms) == 2 and sum(weight for weight, _ in terms) == 1


def test_two_interval_count_matches_recurrence(variant_values):
    for questions, answers in variant_values:
        # Indexed by the number of label changes so far, starting from a 0 before the first point.
        labeling_counts = [1, 0, 0, 0, 0]
        for _ in range(questions["two_intervals_n"]):
            labeling_counts = [
                same + changed
                for same, changed in zip(labeling_counts, [0, *labeling_counts], strict=False)
            ]
        assert answers["two_intervals"]["count"] == sum(labeling_counts)


def test_deletion_split_matches_definition(variant_values):
    for questions, answers in variant_values:
        deleted_index, split = questions["delete"] - 1, answers["split"]
        shortened = [y[:deleted_index] + y[deleted_index + 1 :] for y in questions["family"]]
        assert split["U"]["members"] == sorted(set(shortened))
        assert split["I"]["members"] == sorted({y for y in shortened if shortened.count(y) == 2})
        for name in "FUI":
            members, size = split[name]["members"], split[name]["dimension"]
            assert (
                size
                == compute_vc_dimension(members)
                == compute_vc_dimension({y[:size] for y in members})
            )


def test_swap_counts_match_enumeration(variant_values):
    for questions, answers in variant_values:
        exceeding = []
        for signs in product((1, -1), repeat=4):
            gaps = [abs(compute_dot_product(signs, row)) / 4 for row in questions["differences"]]
            exceeding.append(sum(gap > questions["rho"] for gap in gaps))
        swaps = answers["swaps"]
        assert (swaps["union"], swaps["total"]) == (sum(map(bool, exceeding)), sum(exceeding))


def test_sample_sizes_are_minimal_for_bound(variant_values):
    def is_sufficient(m, d, epsilon, delta):
        growth = sum(math.comb(2 * m, j) for j in range(d + 1))
        return math.log(4 * growth) - m * epsilon**2 / 8 <= math.log(delta)

    for questions, answers in variant_values:
        for name, epsilon_factor in (("uniform", 1), ("erm", 1 / 2)):
            m = answers["sample_sizes"][name]
            parameters = (questions["d"], questions["epsilon"] * epsilon_factor, questions["delta"])
            assert is_sufficient(m, *parameters) and not is_sufficient(m - 1, *parameters)


def test_no_free_lunch_bounds_match_closed_form(variant_values):
    for questions, answers in variant_values:
        k, lower_bounds = questions["points_per_example"], answers["no_free_lunch"]
        assert Fraction(lower_bounds["risk"]) == Fraction(k - 1, 2 * k)
        assert Fraction(lower_bounds["failure"]) == Fraction(3 * k - 4, 7 * k)
