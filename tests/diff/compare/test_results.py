"""Test the comparison of conclusions, settings and values."""

from decimal import Decimal

import pytest

from vcreport.diff import diff
from vcreport.diff.model import SettingChange


def test_identical_builds_do_not_differ(course):
    changes = diff(course.old_output, course.build_output())
    assert not changes.differs
    assert changes.view().endswith(": no difference\n")


def test_flipped_conclusion_is_listed_first_with_both_sentences(course):
    changes = diff(course.old_output, course.build_output("hoeffding.gamma=0.4"))
    conclusion = next(
        conclusion for conclusion in changes.conclusions if conclusion.id == "hoeffding.vacuous"
    )
    assert (conclusion.old, conclusion.new, conclusion.noise) == ("holds", "does not hold", False)
    assert conclusion.sentences["en"] == (
        "At 10 and 25 the bound is $> 1$.",
        "Every bound has content.",
    )
    assert changes.settings == [SettingChange("hoeffding.gamma", 0.1, 0.4)]
    assert changes.prose == []
    text = changes.view()
    assert text.index("Every bound has content.") < text.index("hoeffding.gamma: 0.1 → 0.4")


def test_added_sample_size_is_reported_as_added_rows(course):
    sizes = "hoeffding.sample_sizes=[10, 25, 50, 75, 100, 200, 500, 1000]"
    changes = diff(course.old_output, course.build_output(sizes))
    assert [(value.table, value.row, value.column, value.change) for value in changes.values] == [
        ("hoeffding.tails", "phi=0.1, m=75", "", "added"),
        ("hoeffding.tails", "phi=0.5, m=75", "", "added"),
    ]
    assert changes.prose == []
    assert {(derived.chapter, derived.follows) for derived in changes.folded} == {
        ("mine", "hoeffding")
    }
    assert all(file.follows for file in changes.files)


def test_one_percent_error_is_summarised_in_few_lines(course, monkeypatch):
    from vcreport.demos import hoeffding

    original_bound = hoeffding.hoeffding_bound
    monkeypatch.setattr(
        hoeffding, "hoeffding_bound", lambda *args: original_bound(*args) * Decimal("1.01")
    )
    changes = diff(course.old_output, project=course.directory, jobs=1, cache=False)
    text = changes.view()
    assert "hoeffding: 14 rows changed, all by +1%; first [phi=0.1, m=10]: 1.637" in text
    assert len(text.splitlines()) <= 16
    assert changes.prose == []
    full_text = changes.view(everything=True)
    assert sum("] hoeffding: " in row for row in full_text.splitlines()) == 14


def test_changed_certificates_are_summarised(course):
    points_override = "point_sets.square.points=[[0, 0], [7, 1], [9, 8], [2, 5]]"
    course.replace_text("report/en/other.md", "Plain", "{{ demos.point_sets.sets | length }}")
    changes = diff(course.build_output(output="old"), course.build_output(points_override))
    count = sum(".certificates." in value.column for value in changes.values)
    assert count > 20
    assert f"square.certificates: {count} values changed" in changes.view()
    assert len(changes.view().splitlines()) < 25


def test_changed_label_noise_rate_is_significant_and_never_noise(course):
    trials = "uniform.trials=2000"
    old, new = (
        course.build_output(trials, output="old"),
        course.build_output(trials, "uniform.noise=0.2"),
    )
    changes = diff(old, new, ignore_noise=True)
    assert ("uniform.by_sample_size", "m=1600", "mean_excess") in [
        (value.table, value.row, value.column) for value in changes.simulated
    ]
    assert "significantly different" in changes.view()
    assert not any(value.noise for value in changes.simulated)


@pytest.mark.parametrize(
    ("old", "new", "expected_text"),
    [
        ("2.00000000000e-86859", "2.02000000000e-86859", "2.020×10⁻⁸⁶⁸⁵⁹ (+1%)"),
        ("1.0e-99999999", "1.0e+99999999", "(×1×10¹⁹⁹⁹⁹⁹⁹⁹⁸)"),
        ("1" + "0" * 400, "1" + "0" * 399 + "1", "0001"),
        ("2/3", 0.75, "2/3 → 0.75 (+12.5%)"),
        (0.123456789, 0.123456788, "0.123456789 → 0.123456788"),
        (0, 1, "0 → 1"),
        ([1, 1], [1, True], "1 → true"),
        (None, 3, "null → 3"),
        ({"a": 1}, [1], "a=1 → [1]"),
    ],
)
def test_change_between_any_value_types_is_formatted(values_diff, old, new, expected_text):
    changes = values_diff({"x": old}, {"x": new})
    assert len(changes.values) == 1
    assert expected_text in changes.view()


def test_reordered_rows_are_not_a_difference(values_diff):
    rows = {"m=1": {"m": 1, "x": 2}, "m=2": {"m": 2, "x": 3.0}}
    assert not values_diff({"t": rows}, {"t": dict(reversed(rows.items()))}).differs
