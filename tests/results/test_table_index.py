"""Test how a table uses the index of a pandas object."""

import pandas as pd
import pytest

from vcreport.results.model import Table

FRAME = pd.DataFrame({"model": ["a", "a", "b"], "size": [1, 1, 2], "error": [1.0, 3.0, 5.0]})
MEANS = [{"model": "a", "error": 2.0}, {"model": "b", "error": 5.0}]


@pytest.mark.parametrize(
    "rows",
    [
        FRAME.groupby("model")[["error"]].mean(),
        FRAME.groupby("model")["error"].mean(),
        pd.DataFrame(MEANS).set_index("model", drop=False),
        pd.DataFrame({"error": [2.0, 5.0]}, index=["a", "b"]),
    ],
    ids=["frame", "series", "index and column", "unnamed labels"],
)
def test_table_with_key_in_index_has_key_column(rows):
    assert Table("model", rows).rows == MEANS


def test_table_with_multi_index_has_all_levels():
    table = Table(("model", "size"), FRAME.groupby(["model", "size"]).mean())
    assert table.rows[1] == {"model": "b", "size": 2, "error": 5.0}


def test_table_with_misspelled_key_does_not_use_row_positions():
    assert "modle" not in Table("modle", FRAME).rows[0]
