"""Test the `symmetrization` demo."""

import json
import math
from fractions import Fraction
from pathlib import Path

import pytest
from support import run_demo

from vcreport.errors import InputError

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text("utf-8"))


@pytest.mark.parametrize("case", REFERENCE["symmetrization"]["cases"], ids=str)
def test_crossings_match_reference(case):
    values = run_demo("symmetrization", f"symmetrization.sample_size={case['m']}")["values"]
    crossings = values["crossings"]
    assert crossings["vc_bound"] == pytest.approx(case["vc_bound"], rel=0.005)
    for column, key in [("deviation", "true"), ("twice_ghost", "twice_ghost")]:
        assert crossings[column]["wide_low"] <= case[key] <= crossings[column]["wide_high"]
    for row in values["curves"].values():
        epsilon = Fraction(str(row["epsilon"]))
        assert row["condition_holds"] == (case["m"] * epsilon**2 >= 2)
        bound = 4 * (2 * case["m"] + 1) * math.exp(-case["m"] * epsilon**2 / 8)
        assert row["vc_bound"] == pytest.approx(min(1, bound))
        for column in ("deviation", "twice_ghost"):
            is_past_crossing = row["epsilon"] >= crossings[column]["estimate"]
            assert (row[column]["estimate"] <= 0.05) == is_past_crossing


def test_sample_size_above_work_limit_is_rejected():
    with pytest.raises(InputError, match=r"symmetrization\.sample_size"):
        run_demo("symmetrization", "symmetrization.sample_size=1000000")
