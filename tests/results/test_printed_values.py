"""Test which of the values that an expression read count as printed."""

import pytest

from vcreport.results.model import StoredEstimate
from vcreport.results.notation import in_full, significant
from vcreport.results.printed_values import select_printed_paths

ESTIMATE = StoredEstimate(estimate=0.5, low=0.41, high=0.62, trials=100)


def is_printed(text, *values):
    paths = [("demos", index) for index in range(len(values))]
    return select_printed_paths({"demos": list(values)}, text, paths) == paths


@pytest.mark.parametrize(
    "value", [0, 7, -3, 0.1234567, 1.5e-9, 2.5e20, 10**30 + 1, "1/3", "3e-400"]
)
def test_formatted_number_is_printed(value):
    assert is_printed(significant(value), value)
    assert is_printed(in_full(value), value)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12.3%", [0.12345]),
        ("1,234,567", [1234567]),
        ("2.5 \\times 10^{-3}", [0.0025]),
        ("[0.41, 0.62]", [ESTIMATE]),
        ("(1, 2), (3, 4)", [[[1, 2], [3, 4]]]),
        ("3 of 10", [3, 10]),
        ("APPLE", ["apple"]),
    ],
)
def test_value_in_another_notation_is_printed(text, values):
    assert is_printed(text, *values)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("10", [1, 9]),
        ("7", [0, 7]),
        ("2", [[2, 5]]),
        ("even", [42]),
        ("40", [43]),
        ("5", ["apple"]),
        ("yes", [True]),
    ],
)
def test_derived_text_publishes_no_source(text, values):
    paths = [("demos", index) for index in range(len(values))]
    assert select_printed_paths({"demos": values}, text, paths) == []
