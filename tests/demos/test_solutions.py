"""Check the answers to the self-checks against values computed without `vcreport.theory`."""

import math
from itertools import combinations, product
from pathlib import Path

import pytest
from scipy.optimize import linprog
from support import run_demo

REPORT_DIRECTORY = Path(__file__).parents[2] / "report"


@pytest.fixture(scope="module")
def exercises():
    return run_demo("exercises")["values"]


@pytest.fixture(scope="module")
def answers():
    return run_demo("solutions")["values"]


def find_separable_labelings(points):
    """Return the half-plane labelings of `points`, by solving a linear program for each."""

    def is_feasible(labeling):
        signs = [1 if label == "0" else -1 for label in labeling]
        rows = [[sign, sign * x, sign * y] for sign, (x, y) in zip(signs, points, strict=True)]
        return linprog([0, 0, 0], rows, [-1] * len(rows), bounds=(None, None)).success

    labelings = map("".join, product("01", repeat=len(points)))
    return {labeling for labeling in labelings if is_feasible(labeling)}


def is_shattered(family, coordinates):
    restriction = set()
    for labeling in family:
        restriction.add(tuple(labeling[i] for i in coordinates))
    return len(restriction) == 2 ** len(coordinates)


def test_half_plane_counts_match_linear_programming(exercises, answers):
    assert set(answers["local_dimension"]["labelings"]) == find_separable_labelings(
        exercises["collinear"]
    )
    assert (answers["local_dimension"]["on_line"], answers["local_dimension"]["extended"]) == (2, 3)
    assert (
        answers["degenerate"]["count"] == len(find_separable_labelings(exercises["medians"])) == 32
    )
    realized = find_separable_labelings(exercises["radon"])
    assert len(realized) == 14
    assert realized.isdisjoint(answers["radon"]["impossible"])


def test_radon_point_is_intersection_of_diagonals(answers):
    radon = answers["radon"]
    assert (radon["alpha"], radon["c"], radon["common_point"]) == ([3, -2, 3, -4], 6, [2, 2])
    weights = [{term["point"]: term["weight"] for term in hull} for hull in radon["hulls"]]
    assert weights == [{1: "1/2", 3: "1/2"}, {2: "1/3", 4: "2/3"}]


def test_degenerate_set_has_midpoints_and_centroid(exercises):
    points = exercises["medians"]
    corners, midpoints, centroid = points[:3], points[3:6], points[6]
    expected_midpoints = [
        [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2] for a, b in combinations(corners, 2)
    ]
    assert midpoints == expected_midpoints
    assert centroid == [sum(column) / 3 for column in zip(*corners, strict=True)]


def test_two_interval_count_matches_enumeration(exercises, answers):
    labelings = map("".join, product("01", repeat=exercises["two_intervals_n"]))
    count = sum(len(labeling.replace("0", " ").split()) <= 2 for labeling in labelings)
    assert answers["two_intervals"]["count"] == count


def test_split_shatters_coordinates_named_in_solution(answers):
    split = answers["split"]
    assert split["U"]["members"] == ["000", "011", "101", "110"]
    assert split["I"]["members"] == ["000", "011", "110"]
    for name, dimension in {"F": 2, "U": 2, "I": 1}.items():
        assert split[name]["dimension"] == dimension
        assert is_shattered(split[name]["members"], range(dimension))


def test_swap_and_no_free_lunch_answers_match_expected_values(answers):
    swaps = answers["swaps"]
    assert (swaps["union"], swaps["total"], swaps["swaps"]) == (6, 8, 16)
    assert swaps["bound"] == pytest.approx(6 * math.exp(-1 / 2))
    assert answers["no_free_lunch"] == {"unseen": "3/4", "risk": "3/8", "failure": "2/7"}


def test_sample_sizes_match_fixed_point_iteration(exercises, answers):
    def compute_search_steps(epsilon, m):
        growth = sum(math.comb(2 * m, j) for j in range(exercises["d"] + 1))
        required_size = math.ceil(8 / epsilon**2 * math.log(4 * growth / exercises["delta"]))
        return [m] if required_size <= m else [m, *compute_search_steps(epsilon, required_size)]

    assert answers["sample_sizes"]["steps"] == compute_search_steps(exercises["epsilon"], 50)
    assert answers["sample_sizes"]["erm"] == compute_search_steps(exercises["epsilon"] / 2, 200)[-1]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_only_solutions_chapter_reads_answers(language):
    readers = []
    for chapter in (REPORT_DIRECTORY / language).glob("*.md"):
        text = chapter.read_text("utf-8")
        if "demos.solutions" in text or '"solutions.' in text:
            readers.append(chapter.stem)
    assert readers == ["solutions"]
