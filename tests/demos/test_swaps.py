"""Test the `swaps` demo."""

import json
from fractions import Fraction
from pathlib import Path

import pytest
from support import run_demo

from vcreport.results.exact import stored
from vcreport.theory.swaps import swap_probability

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text("utf-8"))


@pytest.mark.parametrize("case", REFERENCE["swaps"]["cases"], ids=str)
def test_bad_swap_counts_match_reference(case):
    values = run_demo("swaps")["values"]
    level = values["levels"][f"rho={stored(Fraction(case['rho']))}"]
    assert level["bad_swaps"] == case["bad_swaps"]
    assert level["bad_swaps_summed"] == case["sum_over_behaviours"]
    assert level["hoeffding_union"] == pytest.approx(case["hoeffding_union"], abs=1e-4)
    rows = [behaviour["differences"] for behaviour in values["behaviours"]]
    assert (len(rows), swap_probability(rows, case["rho"]) * 4096) == (25, case["bad_swaps"])


def test_lab_data_contains_every_behaviour_and_step():
    sample = "first=[2, 0.5], first_labels='10', second=[0.5, 3], second_labels='10'"
    values = run_demo("swaps", f"swaps={{{sample}, rho=[0.3]}}")["values"]
    assert [(row["threshold"], row["differences"]) for row in values["behaviours"]] == [
        (0.5, [0, 0]),
        (2, [-1, -1]),
        (3, [0, -1]),
        (4, [0, 0]),
    ]
    assert [(row["rho"], row["bad_swaps"]) for row in values["all_levels"].values()] == [
        (0, 4),
        (0.3, 4),
        (0.5, 2),
        (1, 0),
    ]
    assert values["example"]["signed_differences"] == [-1, 1]
    assert values["example"]["largest_total"] == 1
