"""Test the `growth` demo."""

from itertools import combinations

import pytest
from support import draw_figure, run_demo

from vcreport.demos import growth
from vcreport.errors import BuildError
from vcreport.theory import classes
from vcreport.theory.points import turn
from vcreport.theory.streams import stream


def test_results_are_independent_of_seed_and_size_order():
    expected = run_demo("growth", "growth.sizes=[0,5,9]")
    assert run_demo("growth", "seed=1", "growth.sizes=[9,0,5]") == expected
    row = run_demo("growth")["values"]["counts"]["n=5"]
    assert (row["enumerated"], row["sauer"], row["all_labelings"]) == (22, 26, 32)


def test_points_on_small_grid_are_sampled_in_general_position(monkeypatch):
    monkeypatch.setattr(growth, "COORDINATE_LIMIT", 9)
    points = growth.sample_general_position(stream(1, "growth"), 8)
    assert all(turn(*triple) for triple in combinations(points, 3))


def test_incorrect_cover_formula_raises_build_error(monkeypatch):
    monkeypatch.setattr(classes, "regions", lambda n, q: n * n + 2)
    with pytest.raises(BuildError, match=r"growth\.cover"):
        run_demo("growth", "growth.sizes=[17]")


@pytest.mark.parametrize("sizes", [[0], [3, 20], [100]], ids=str)
def test_figure_has_every_count_within_axis_limits(sizes):
    for axes in draw_figure("growth", "en", f"growth.sizes={sizes}").axes:
        low, high = axes.get_ylim()
        assert list(axes.lines[-1].get_xdata()) == sizes
        assert all(low < height < high for height in axes.lines[-1].get_ydata())
