"""Test the `one_sample` demo."""

import numpy as np
import pytest
from support import run_demo


@pytest.mark.parametrize("problem", [(0.3, 0.1), (0, 0), (1, 0.25), (0.7, 0.5)], ids=str)
def test_gap_and_witness_risks_match_definitions(problem):
    best_threshold, noise = problem
    outcome = run_demo(
        "one_sample", f"uniform.threshold={best_threshold}", f"uniform.noise={noise}"
    )
    values = outcome["values"]
    gap, witness = values["gap"], values["witness"]

    def compute_empirical_risk(name, t):
        examples = zip(values[name]["points"], values[name]["labels"], strict=True)
        return np.mean([(x > t) != int(y) for x, y in examples])

    def compute_true_risk(t):
        return noise + (1 - 2 * noise) * abs(t - best_threshold)

    gap_thresholds = np.linspace(gap["left"], gap["right"], 2001)[1:-1]
    assert {compute_empirical_risk("sample", t) for t in gap_thresholds[::50]} == {gap["empirical"]}
    assert (
        min(compute_true_risk(gap_thresholds)),
        max(compute_true_risk(gap_thresholds)),
    ) == pytest.approx((gap["least"], gap["most"]), abs=1e-3)
    t = witness["t"]
    assert (witness["on_sample"], witness["on_ghost"]) == (
        compute_empirical_risk("sample", t),
        compute_empirical_risk("ghost", t),
    )
    assert witness["true"] == pytest.approx(compute_true_risk(t))
    assert values["sample"]["points"] != values["ghost"]["points"]
    assert outcome["claims"]["one_sample.risks_differ"]["holds"] is (noise < 0.5)
