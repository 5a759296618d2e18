"""Test the `no_free_lunch` demo."""

import math
from fractions import Fraction

import pytest
from support import run_demo


@pytest.mark.parametrize(("sizes", "m"), [([1], 1), ([2, 6, 50], 6), ([100], 8)])
def test_target_pair_agrees_only_on_seen_points(sizes, m):
    target_pair = run_demo("no_free_lunch", f"no_free_lunch.sample_sizes={sizes}")["values"][
        "twins"
    ]
    pairs = enumerate(zip(target_pair["target"], target_pair["twin"], strict=True), 1)
    assert [i for i, (first, second) in pairs if first == second] == target_pair["seen"]
    assert 1 <= len(target_pair["seen"]) <= target_pair["m"] == m == len(target_pair["target"]) / 2


def test_each_sine_wave_realizes_its_labeling():
    sine = run_demo("no_free_lunch")["values"]["sine"]
    for wave in sine["waves"]:
        omega = math.pi * Fraction(wave["half_turns"])
        assert "".join("01"[math.sin(omega * x) > 0] for x in sine["points"]) == wave["labeling"]


def test_unseen_rows_are_sorted_and_correct_at_maximum_size():
    rows = run_demo("no_free_lunch", "no_free_lunch.sample_sizes=[100000, 2, 1]")["values"][
        "unseen"
    ]
    expected_last = pytest.approx(math.exp(100_000 * math.log1p(-1 / 200_000)), rel=1e-11)
    assert [row["unseen_probability"] for row in rows.values()] == [0.5, 0.5625, expected_last]
