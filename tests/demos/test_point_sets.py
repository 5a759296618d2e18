"""Test the `point_sets` demo and its figure as sets are moved, added and removed."""

import pytest
from support import draw_figure, run_demo

from vcreport.demos.point_sets import STANDARD
from vcreport.errors import BuildError
from vcreport.theory import halfplanes, separation
from vcreport.theory.classes import CLASSES, LINE_CLASSES

NO_SETS = "handout.point_sets=[]"
COLLINEAR_SQUARE = "point_sets.square.points=[[0,0],[1,0],[2,0],[3,0]]"


def run_with_new_set(class_name, points):
    return run_demo("point_sets", f"point_sets.new={{class='{class_name}', points={points}}}")[
        "values"
    ]


@pytest.mark.parametrize(
    ("override", "impossible_count"),
    [
        ("handout.point_sets=[]", 2),
        ("point_sets.square.points=[[0,0],[1,0],[2,0],[3,0]]", 8),
        ("point_sets.square.points=[[1,1],[1,1],[1,1],[1,1]]", 14),
    ],
)
def test_figure_marks_each_impossible_labeling(override, impossible_count):
    (axes,) = draw_figure("labelings", "en", override).axes
    assert sum(text.get_text().endswith("fails") for text in axes.texts) == impossible_count
    marker_counts = {line.get_label(): len(line.get_xdata()) for line in axes.lines}
    assert marker_counts["point in both hulls"] == impossible_count
    assert marker_counts["label 0"] == marker_counts["label 1"] == (8 * 3 + 16 * 4) / 2


def test_default_sets_equal_standard_sets():
    values = run_demo("point_sets")["values"]
    assert [name for name, record in values["sets"].items() if record["standard"]] == list(STANDARD)
    assert values["stand_ins"] == {}
    counts = [(row["realized"], row["local_dimension"]) for row in values["summary"].values()]
    assert counts == [(8, 3), (6, 2), (14, 3), (14, 3), (1, 0), (4, 1), (11, 2), (31, 4)]


@pytest.mark.parametrize(
    ("override", "expected_names"),
    [
        (NO_SETS, list(STANDARD)),
        (COLLINEAR_SQUARE, []),
        ("point_sets.square={class='interval', points=[1,2,3,4]}", ["square"]),
        ("point_sets.triangle.points=[]", ["triangle"]),
        ("point_sets.inside.points=[[0,0],[1,0],[1,1],[0,1]]", ["inside"]),
        (f"point_sets.threshold.points={list(range(9))}", ["threshold"]),
    ],
)
def test_missing_required_set_falls_back_to_standard_set(override, expected_names):
    assert list(run_demo("point_sets", override)["values"]["stand_ins"]) == expected_names


@pytest.mark.parametrize("class_name", CLASSES)
@pytest.mark.parametrize(
    "xs", [[], [3], [2, 2, 2], [0.3, "1/3", -1, 0.3], [10**99, 1e-99, 0], [5] * 9], ids=str
)
def test_edge_case_sets_are_certified(class_name, xs):
    points = (
        [list(pair) for pair in zip(xs, xs[::-1], strict=True)]
        if class_name not in LINE_CLASSES
        else xs
    )
    record = run_with_new_set(class_name, points)["sets"]["new"]
    assert len(record["certificates"]) == (2 ** len(xs) if record["complete"] else 3)


def test_large_set_stores_count_and_both_certificate_kinds():
    record = run_with_new_set("two_intervals", list(range(200)))["sets"]["new"]
    assert (record["realized"], record["total"]) == (66_018_451, str(2**200))
    assert {proof["realizable"] for proof in record["certificates"].values()} == {True, False}


def test_sketch_is_invariant_under_large_translation():
    translated_points = [[10**30 + x, y - 10**30] for x, y in STANDARD["square"][1]]
    sets = run_with_new_set("halfplane", translated_points)["sets"]
    assert sets["new"]["sketch"] == sets["square"]["sketch"]
    marks = sets["new"]["sketch"]["marks"]
    assert marks["1010"] == {"common_point": [0.5, 0.5]}
    assert sorted(marks["0110"]["region"]) == [
        [0.5, -0.25],
        [0.5, 1.25],
        [1.25, -0.25],
        [1.25, 1.25],
    ]
    assert sets["threshold"]["sketch"]["marks"]["001"] == {"intervals": [[0.75, 1.25]]}


@pytest.mark.parametrize(
    ("module", "name", "replacement"),
    [
        (separation, "_find_widest_separator", lambda ones, zeros: ((1, 0), 1)),
        (halfplanes, "compute_lifted_rank", lambda points: 3),
    ],
)
def test_incorrect_search_raises_build_error(monkeypatch, module, name, replacement):
    monkeypatch.setattr(module, name, replacement)
    with pytest.raises(BuildError, match="theorem claim point_sets"):
        run_with_new_set("halfplane", [[17, 4]])
