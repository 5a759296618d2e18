"""Test the ways in which a cell is marked as a solution."""

import json

import pytest

from vcreport.parser.cells.notebook import scan_notebook
from vcreport.parser.cells.scanner import scan_chapter


@pytest.mark.parametrize(
    ("code", "is_solution"),
    [
        ("# Solution:\nx = 1", True),
        ("# Answer: 42", True),
        ("# 解：\nx = 1", True),
        ('#@title Solution { display-mode: "form" }\nx = 1', True),
        ("#| echo: true\n\n## Solution to Exercise 2\nx = 1", True),
        ('#| code-summary: "Show solution"\nx = 1', True),
        ("#| nbgrader: {solution: true}\nx = 1", True),
        ("# Answer:", False),
        ("# Solution of the normal equations\nx = 1", False),
        ('#| code-summary: "Show code"\nsolution = 1', False),
    ],
)
def test_cell_with_solution_comment_or_option_is_solution(code, is_solution):
    [cell] = scan_chapter(f"```{{python}}\n{code}\n```", "a.md").cells
    assert cell.options.solution is is_solution


@pytest.mark.parametrize(
    ("source", "is_solution"),
    [
        ("x = 1", True),
        ("# YOUR CODE HERE\nx = 1", True),
        ("x = 1\n### BEGIN HIDDEN TESTS\nx\n### END HIDDEN TESTS", True),
        ("x = 1\n### BEGIN SOLUTION\ny = 2\n### END SOLUTION", False),
        ("# YOUR CODE HERE\nraise NotImplementedError()", False),
    ],
)
def test_nbgrader_cell_without_region_or_stub_is_solution(source, is_solution):
    cells = [
        {"cell_type": cell_type, "source": source, "metadata": {"nbgrader": {"solution": True}}}
        for cell_type in ("code", "markdown")
    ]
    scanned = scan_notebook(json.dumps({"cells": cells}), "a.ipynb")
    assert scanned.cells[0].options.solution is is_solution
    assert ("::: solution" in scanned.text) is is_solution
