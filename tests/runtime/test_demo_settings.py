"""Test the settings that a user's demo declares."""

import pytest

SETTINGS_SOURCE = """
from fractions import Fraction
from typing import Literal
from pydantic import Field
class Inner(vc.Settings):
    depth: int = 1
class Settings(vc.Settings):
    trials: int = Field(10, ge=1)
    rate: float = 0.5
    exact: vc.Number = 0.1
    pair: tuple[int, int] = (1, 2)
    kind: Literal["a", "b"] = "a"
    inner: Inner = Inner()
"""


def test_settings_merge_defaults_file_and_overrides(project, write_demo, build_results):
    write_demo(
        'return vc.Outcome({"kinds": [type(v).__name__ for _, v in settings]})',
        extra_source=SETTINGS_SOURCE,
    )
    project.write_settings('[mine]\nrate = 0.25\nexact = "1/3"\npair = [3, 4]\ninner.depth = 2')
    results = build_results(overrides="mine.kind=b")
    assert results["demos"]["mine"]["kinds"] == [
        "int",
        "float",
        "Fraction",
        "tuple",
        "str",
        "Inner",
    ]
    assert results["config"]["mine"] == {
        **{"trials": 10, "rate": 0.25, "exact": "1/3"},
        **{"pair": [3, 4], "kind": "b", "inner": {"depth": 2}},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mine]\ntrails = 3", "mine.trails is not a setting; did you mean trials?"),
        ("[mine]\ninner.dept = 3", "did you mean depth?"),
        ("[mien]\ntrials = 3", "mien is not a setting; did you mean mine?"),
        ('[mine]\ntrials = "3"', 'mine.trials: found "3"; must be a whole number'),
        ("[mine]\ntrials = 3.0", "must be a whole number"),
        ("[mine]\ntrials = 0", "mine.trials: found 0; must be greater than or equal to 1"),
        ("[mine]\nrate = true", "mine.rate: found true; must be a number"),
        ("[mine]\nrate = nan", "must be a finite number"),
        ("[mine]\npair = [1, true]", "mine.pair, entry 2: found true"),
        ('[mine]\nkind = "c"', "must be 'a' or 'b'"),
    ],
)
def test_invalid_setting_reports_line_and_cause(project, write_demo, text, message):
    write_demo("return vc.Outcome({})", extra_source=SETTINGS_SOURCE)
    project.write_settings(text)
    assert (error := project.get_build_error()).startswith("report/report.toml:")
    assert error.split(":")[1] == ("3" if "mien" in text else "4")
    assert message in error
