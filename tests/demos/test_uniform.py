"""Test the `uniform` demo."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import run_demo

from vcreport.theory.thresholds import simulate_thresholds

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text("utf-8"))


def test_table_matches_simulate_thresholds():
    values = run_demo("uniform", "uniform={threshold=0.4, noise=0.2}")["values"]
    rows = [*values["by_grid_size"].values(), *values["by_sample_size"].values()]
    for row in [*rows, values["every_threshold"] | {"m": 100, "k": None}]:
        trials = simulate_thresholds(row["m"], row["k"], 2000, 52, threshold=0.4, noise=0.2)
        for column, expected in [
            ("deviation_quantile", np.sort(trials.sup_deviation)[1899]),
            ("excess_quantile", np.sort(trials.excess)[1899]),
            ("mean_excess", trials.excess.mean()),
        ]:
            assert row[column]["estimate"] == pytest.approx(expected, rel=1e-11)
        if row["k"]:
            share = (trials.sup_deviation > row["gamma"]).mean()
            assert row["share_above_gamma"]["estimate"] == share


@pytest.mark.parametrize("seed", range(5))
def test_wide_intervals_contain_reference_values(seed):
    values = run_demo("uniform", f"seed={seed}")["values"]
    rows = [*values["by_grid_size"].values(), *values["by_sample_size"].values()]
    rows = {(row["m"], row["k"]): row for row in rows} | {(100, None): values["every_threshold"]}
    for case in REFERENCE["threshold_simulation"]["cases"]:
        actual = rows[case["m"], case["k"]]["mean_excess"]
        assert actual["wide_low"] <= case["mean_excess"] <= actual["wide_high"]


def test_added_row_leaves_other_rows_unchanged():
    before = run_demo("uniform", "uniform={grid_sizes=[11], sample_sizes=[25]}")["values"]
    after = run_demo("uniform", "uniform={grid_sizes=[5, 11], sample_sizes=[9, 25]}")["values"]
    assert before["by_grid_size"]["k=11"] == after["by_grid_size"]["k=11"]
    assert before["by_sample_size"]["m=25"] == after["by_sample_size"]["m=25"]
