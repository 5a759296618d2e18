"""Test the `rademacher` demo."""

import pytest
from support import run_demo


def test_accuracy_lies_between_simulated_quantile_and_vc_bound():
    outcome = run_demo("rademacher")
    accuracy = outcome["values"]["accuracy"]
    quantile = outcome["claims"]["rademacher.room_left"]["values"]["quantile"]["estimate"]
    actual = quantile, accuracy["rademacher"], accuracy["vc"]
    assert actual == pytest.approx((0.069, 0.145, 0.471), abs=0.001)
