"""Test the `plane` demo."""

import numpy as np
import pytest
from support import draw_figure, run_demo

KITE = [[0, 0], [2, 1], [0, 4], [-2, 1]]
DART = [[0, 0], [9, 0], [1, 1], [0, 7]]


def test_radon_cases_use_first_matching_point_sets():
    overrides = (
        f'point_sets.kite={{class="halfplane", points={KITE}}}',
        f'point_sets.dart={{class="halfplane", points={DART}}}',
        'handout.point_sets=["dart", "kite", "square"]',
    )
    values = run_demo("plane", *overrides)["values"]
    assert (values["crossing"]["points"], values["enclosed"]["points"]) == (KITE, DART)
    assert values["crossing"]["certificate"]["common_point"] == [0, 1]
    assert values["enclosed"]["labeling"] == "1101"

    (axes,) = draw_figure("plane-radon", "en", *overrides).axes
    alphas = [
        int(text.get_text().replace("−", "-"))
        for text in axes.texts
        if text.get_text()[-1].isdigit()
    ]
    for alpha, points in ((alphas[:4], KITE), (alphas[4:], DART)):
        assert any(alpha)
        assert not (np.array(alpha) @ np.column_stack([np.ones(4), points])).any()


@pytest.mark.parametrize(
    "override",
    [
        "handout.point_sets=[]",
        "point_sets.collinear.points=[[0,0],[0,0],[1,1]]",
        "point_sets.square.points=[[0,0],[1,0],[2,0],[0,1]]",
        "point_sets.inside.points=[[0,0],[1,0],[2,0],[0,1]]",
    ],
)
def test_case_without_matching_set_falls_back_to_standard_set(override):
    assert run_demo("plane", override)["values"] == run_demo("plane")["values"]


def test_shattered_pair_is_outer_points_of_collinear_set():
    override = "point_sets.collinear.points=[[1,3],[0,5],[2,1]]"
    values = run_demo("plane", override)["values"]
    assert values["shattered"]["points"] == [[0, 5], [2, 1]]
    (axes,) = draw_figure("plane-shattering", "en", override).axes
    captions = [text.get_text() for text in axes.texts if "fails" in text.get_text()]
    assert captions == ["011 fails", "100 fails"]
