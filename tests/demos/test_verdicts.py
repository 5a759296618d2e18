"""Test how the verdicts of observations depend on the settings."""

import pytest
from support import run_demo


def get_verdicts(name, *overrides):
    """Return each claim's verdict by its id without the demo prefix. None means undecided."""
    verdicts = {}
    for claim_id, claim in run_demo(name, *overrides)["claims"].items():
        verdicts[claim_id.partition(".")[2]] = claim["holds"] if claim["decided"] else None
    return verdicts


@pytest.mark.parametrize(
    ("noise", "expected"),
    [(0.15, (True, True, True)), (0, (True, False, True)), (0.5, (False, False, True))],
)
def test_overfitting_claims_require_noise_and_signal(noise, expected):
    verdicts = get_verdicts("overfitting", f"overfitting.noise={noise}")
    assert (verdicts["underfits"], verdicts["overfits"], verdicts["flatters"]) == expected


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("seed=52", True),
        ("model_selection.sample_sizes=[2, 5]", None),
        ("model_selection.sample_sizes=[1600]", None),
        ("overfitting.noise=0.5", None),
        ("model_selection.validation_share=0.999", False),
    ],
)
def test_validation_sooner_verdict_depends_on_trials(override, expected):
    assert get_verdicts("model_selection", override)["validation_sooner"] is expected


def test_rademacher_bound_is_not_sharper_for_tiny_sample():
    assert get_verdicts("rademacher", "rademacher.sample_size=2")["sharper"] is False
