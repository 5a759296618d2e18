"""Test the `line_classes` demo."""

from support import run_demo


def test_default_counts_and_certificates_match_expected_values():
    values = run_demo("line_classes")["values"]
    assert values["realized"]["two_intervals"] == [2, 4, 8, 16, 31, 57]
    assert values["witness"]["certificate"]["intervals"] == [[1.5, 3.5], [4.5, 5.5]]
    assert values["obstruction"]["certificate"]["offending"] == [1, 3, 4, 5, 6]
