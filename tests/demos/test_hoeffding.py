"""Test the `hoeffding` demo."""

import pytest
from support import run_demo


def test_ratio_equals_product_of_factors():
    tails = run_demo("hoeffding")["values"]["tails"]
    row = tails["phi=0.5, m=1000"]
    assert (round(row["ratio"]), round(row["prefactor"])) == (23, 20)
    for row in tails.values():
        assert row["prefactor"] * row["exponent_factor"] == pytest.approx(row["ratio"])


def test_underflowing_and_zero_tails_are_stored_correctly():
    tiny_tails = run_demo("hoeffding", "hoeffding={sample_sizes=[40000], rates=[0.5]}")["values"][
        "tails"
    ]
    assert tiny_tails["phi=0.5, m=40000"]["exact_tail"] == "2.64124889048e-352"
    zero_row = run_demo("hoeffding", "hoeffding.gamma=0.6")["values"]["tails"]["phi=0.5, m=10"]
    assert (zero_row["exact_tail"], zero_row["ratio"]) == (0, None)
