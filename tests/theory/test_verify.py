"""Test that the verifier accepts stored certificates and detects any single mutation of one."""

import pytest
from support import run_demo

from vcreport.theory.verify import unverified

LARGE_SET_OVERRIDE = (
    f"point_sets.large={{class='halfplane', points={[[i, i * i] for i in range(9)]}}}"
)
# For points on an axis, one entry of w could change and leave the proof valid.
SLANTED_SET_OVERRIDE = "point_sets.collinear.points=[[1,4],[0,8],[2,0]]"


@pytest.fixture
def point_sets():
    return run_demo("point_sets", LARGE_SET_OVERRIDE, SLANTED_SET_OVERRIDE)["values"]


def iter_entries(data):
    """Yield every (container, key) in the nested `data`."""
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from iter_entries(data[key])


def select_point_set(point_sets, name):
    return point_sets | {"summary": {}, "sets": {name: point_sets["sets"][name]}}


def test_demo_output_has_no_errors(point_sets):
    assert unverified(point_sets) == []


@pytest.mark.parametrize("name", ["collinear", "constant", "threshold", "large"])
def test_single_mutation_reports_one_error(point_sets, name):
    point_sets = select_point_set(point_sets, name)
    for container, key in iter_entries(point_sets["sets"][name]["certificates"]):
        original_value = container[key]
        changed_value = (not original_value) if isinstance(original_value, bool) else 1000
        for invalid_value in (
            changed_value,
            "x",
            "1e999999999",
            "1/0",
            float("nan"),
            [[1]],
            {"a": 1},
        ):
            # With no interval to scale, any scale is valid.
            if key == "scale" and not container["intervals"] and invalid_value == 1000:
                continue
            container[key] = invalid_value
            assert len(unverified(point_sets)) == 1, (key, invalid_value)
        container[key] = original_value


@pytest.mark.parametrize(
    ("name", "labeling", "forged"),
    [
        ("square", "1010", {"realizable": True, "w": [0, 0], "b": 0, "margins": [0] * 4}),
        ("square", "1100", {"alpha": [0] * 4, "c": 0, "offending": [], "common_point": [0, 0]}),
        (
            "square",
            "1100",
            {"alpha": [1, -1, 1, -1], "c": 2, "offending": [1, 2, 3, 4], "common_point": [0.5] * 2},
        ),
        ("threshold", "011", {"reason": "pattern", "offending": [2, 1], "pattern": "10"}),
        ("threshold", "011", {"reason": "repeat", "offending": [2, 1], "pattern": "10"}),
        (
            "threshold",
            "100",
            {
                "realizable": True,
                "scale": 2,
                "scaled_intervals": [[1, 3]],
                "intervals": [[0.5, 1.5]],
            },
        ),
    ],
)
def test_invalid_certificate_is_rejected(point_sets, name, labeling, forged):
    point_sets["sets"][name]["certificates"][labeling] = {"realizable": False} | forged
    expected = f"point set {name!r}: the certificate of {labeling!r} does not verify"
    assert unverified(point_sets) == [expected]


def test_missing_and_miscounted_entries_are_reported(point_sets):
    del point_sets["sets"]["square"]["certificates"]["1010"], point_sets["sets"]["inside"]
    point_sets["sets"]["large"]["certificates"].popitem()
    point_sets["sets"]["collinear"]["impossible"] = []
    point_sets["summary"]["name=triangle"]["realized"] = 7
    assert unverified(point_sets) == [
        "point set 'triangle': its count differs from the summary's",
        "point set 'inside': missing",
        "point set 'collinear': its count or its impossible labelings differ from its certificates",
        "point set 'square': the certificate of '1010' is missing",
        "point set 'large': a certificate is missing",
    ]


@pytest.mark.parametrize("invalid_value", [None, 3, "x", [], {"a": None}])
def test_malformed_data_is_reported(point_sets, invalid_value):
    assert unverified(invalid_value)
    for key in ("hypothesis_class", "points", "certificates", "realized"):
        assert unverified(
            point_sets | {"stand_ins": {"a": point_sets["sets"]["square"] | {key: invalid_value}}}
        )
