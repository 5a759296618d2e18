"""Test the validation and storage of the demos' settings."""

import pytest
from support import load_default_project, load_settings

from vcreport.errors import InputError


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("overfitting.target=[0.5, 0.2]", "increasing endpoints"),
        ("overfitting.target=[0.1, 0.2, 0.3]", "increasing endpoints"),
        ("overfitting.max_intervals=2", "more than the target's 2"),
        ("model_selection.trials=100000", "at most 10,000,000"),
        ("sample_complexity.epsilon=0.2", "0.125"),
        ("sample_complexity.delta=0.3", "2/7"),
        (f"point_sets.a={{class='convex', points={[[i, 0] for i in range(61)]}}}", "at most 60"),
    ],
)
def test_setting_outside_assumptions_or_limits_is_rejected(override, message):
    with pytest.raises(InputError, match=message):
        load_default_project(override)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("point_sets.square.points=[[0,0],[1]]", r"square\.points.*point 2 is \[1\].*a pair"),
        ("point_sets.square.points=[1,2]", "point 1 is 1.*a pair"),
        ("point_sets.square.class='interval'", r"point 1 is \[0, 0\].*must be a number"),
        ("point_sets.square.class='circle'", r"square\.class.*halfplane"),
        ("point_sets.square.points=[[0,nan]]", "point 1: .*not a finite number"),
        ("point_sets.interval.points=[true]", "point 1: .*not a finite number"),
        (f"point_sets.interval.points={list(range(501))}", "at most 500 points"),
        ("sauer.delete=5", r"sauer\.delete.*from 1 to 4"),
        ("sauer.delete=0", r"sauer\.delete.*from 1 to 4"),
        ("sauer.points=[]", "from 1 to 50 points"),
        (f"sauer={{class='two_intervals', points={list(range(21))}}}", "from 1 to 20 points"),
        ("growth.sizes=[]", "from 1 to 100"),
        ("growth.sizes=[3,3]", "repeat"),
        ("growth.sizes=[501]", "from 0 to 500"),
        (f"growth.sizes={list(range(490, 500))}", "pairs of points in total"),
    ],
    ids=lambda text: text[:40],
)
def test_invalid_counting_setting_reports_cause(override, message):
    with pytest.raises(InputError, match=message):
        load_settings(override)


def test_points_are_stored_in_input_notation():
    project = load_default_project(f"point_sets.square.points=[[0.1, '2/3'], [{10**30}, -1]]")
    stored_set = project.config["point_sets"]["square"]
    assert stored_set == {"class": "halfplane", "points": [[0.1, "2/3"], [str(10**30), -1]]}


@pytest.mark.parametrize(
    "override",
    [
        *(f"bounds.epsilon={value}" for value in ("0", "1", "1e-13", "nan")),
        *(f"bounds.delta={value}" for value in ("0", "1")),
        *(
            f"no_free_lunch.sample_sizes={value}"
            for value in ("[]", "[0]", "[2, 2]", "[100001]", "[1.5]")
        ),
    ],
)
def test_invalid_setting_reports_key(override):
    with pytest.raises(InputError, match=override.partition("=")[0]):
        load_settings(override)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("hoeffding.sample_sizes=[0]", "from 1 to 1000000"),
        ("hoeffding={sample_sizes=[900000], rates=[0.1234567]}", "digits of all rates"),
        ("uniform.noise=0.51", "from 0 to 0.5"),
        ("uniform.trials=0", "from 1 to 1000000"),
        ("uniform.grid_sizes=[1]", "from 2 to"),
        ("uniform.sample_sizes=[]", "from 1 to 20"),
        ("uniform={trials=1000000, sample_sizes=[5000]}", "trials times the sample sizes"),
        ("swaps.first_labels='012'", "0s and 1s"),
        ("swaps.second=[1, 2]", r"same length, not \[12, 2, 12, 12\]"),
        (f"swaps.first={list(range(29))}", "from 1 to 28"),
        ("swaps.rho=[0.5, '1/2']", "repeat"),
    ],
    ids=lambda text: text[:30],
)
def test_invalid_sampling_setting_reports_cause(override, message):
    with pytest.raises(InputError, match=message):
        load_settings(override)
