"""Test the `overfitting` demo."""

import pytest
from support import run_demo


def test_risk_is_minimal_at_target_interval_count():
    values = run_demo("overfitting")["values"]
    rows = list(values["by_intervals"].values())
    assert [row["best_risk"] for row in rows[:4]] == [0.465, 0.29, 0.15, 0.15]
    assert values["best"]["j"] == 2
    for j, training_error, risk in [
        (1, 0.25, 0.34),
        (2, 0.12, 0.22),
        (8, 0.02, 0.26),
        (16, 0, 0.27),
    ]:
        assert rows[j]["training_error"]["estimate"] == pytest.approx(training_error, abs=0.015)
        assert rows[j]["risk"]["estimate"] == pytest.approx(risk, abs=0.015)
