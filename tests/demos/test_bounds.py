"""Test the `bounds` demo."""

import json
import math
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from support import run_demo

from vcreport.demos import bounds
from vcreport.demos.bounds import draw
from vcreport.errors import BuildError
from vcreport.plotting.style import use_figure_style
from vcreport.theory.classes import COUNTED_CLASSES

ROOT = Path(__file__).parents[2]
EXTREME_OVERRIDES = [
    (),
    ("bounds.epsilon=0.999", "bounds.delta=0.999"),
    ("bounds.epsilon=1e-12", "bounds.delta=1e-100"),
    ('bounds.epsilon="2/3"', 'bounds.delta="1/3"'),
]


def parse_vertices(curve):
    return [tuple(map(float, pair.split(","))) for pair in curve["points"].split()]


def test_table_matches_reference_and_linear_search():
    rows = run_demo("bounds")["values"]["sample_sizes"]
    by_dimension = {row["d"]: row for row in rows.values() if row["count"] == "sauer"}
    reference = json.loads((ROOT / "tests/reference.json").read_text())["sample_size"]["cases"]
    for case in reference:
        if case["delta"] == "0.05":
            assert by_dimension[case["d"]][case["bound"]] == case["m"]
    expected_size = next(
        m for m in range(80, 999) if 2 * (2 * m * (2 * m - 1) + 2) * math.exp(-m / 40) <= 0.05
    )
    assert rows["class=halfplane, count=growth"]["realizable"] == expected_size


@pytest.mark.parametrize("overrides", EXTREME_OVERRIDES)
def test_lab_curves_are_clipped_and_pass_through_markers(overrides):
    values = run_demo("bounds", *overrides)["values"]
    lab = values["lab"]
    assert len(json.dumps(lab, indent=2)) < 60_000
    for chart in lab["charts"].values():
        assert list(chart["curves"]) == list(COUNTED_CLASSES)
        bound_curves = chain.from_iterable(curves.items() for curves in chart["curves"].values())
        for bound, curve in bound_curves:
            xs, ys = zip(*parse_vertices(curve), strict=True)
            assert list(xs) == sorted(xs)
            assert list(ys) == sorted(ys, reverse=True)
            assert chart["x_range"][0] == xs[0] < xs[-1] <= chart["x_range"][1]
            assert ys[-1] <= lab["y_floor"] < min(lab["deltas"].values())
            assert {
                y for x, y in parse_vertices(curve) if x < chart["condition_from"][bound]["x"]
            } == {0}
            for delta, marker in curve["sufficient"].items():
                delta_y = lab["deltas"][delta]
                assert all(y >= delta_y - 0.01 for x, y in parse_vertices(curve) if x < marker["x"])
                assert all(y <= delta_y + 0.01 for x, y in parse_vertices(curve) if x > marker["x"])
    for name, curves in lab["charts"][lab["epsilon"]]["curves"].items():
        row = values["sample_sizes"][f"class={name}, count=growth"]
        for bound, curve in curves.items():
            assert curve["sufficient"][lab["delta"]]["m"] == row[bound]


def test_bound_below_one_at_side_condition_has_vertical_drop():
    curve = run_demo("bounds")["values"]["lab"]["charts"]["0.1"]["curves"]["constant"]["realizable"]
    x = round(math.log10(80), 3)
    y = round(math.log10(2 * math.exp(-2)), 2)
    assert parse_vertices(curve)[1:3] == [(x, 0), (x, y)]


@pytest.mark.parametrize("overrides", EXTREME_OVERRIDES)
@pytest.mark.parametrize("language", ["zh", "en"])
def test_figure_has_every_curve_and_marker_within_axis_limits(overrides, language):
    labels = tomllib.loads((ROOT / "report/labels/bounds.toml").read_text("utf-8"))[language]
    with use_figure_style():
        figure = draw(run_demo("bounds", *overrides)["values"], labels)
        figure.draw_without_rendering()
    for axes in figure.axes:
        data_lines = [line for line in axes.lines if line.get_transform() == axes.transData]
        points = list(chain.from_iterable(line.get_xydata() for line in data_lines))
        assert len(points) > 30
        assert all(axes.viewLim.padded(0.03).contains(*point) for point in points)


def test_incorrect_bound_formula_raises_build_error(monkeypatch):
    original = bounds.log_bound
    monkeypatch.setattr(bounds, "log_bound", lambda *arguments: original(*arguments) - math.log(2))
    with pytest.raises(BuildError, match=r"bounds\.least"):
        run_demo("bounds", "bounds.delta=0.04")
