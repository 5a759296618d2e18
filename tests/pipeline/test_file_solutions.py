"""Test that students get a linked file without its solutions. Private text contains SECRET."""

import json

import pytest

from vcreport.errors import InputError
from vcreport.pipeline.file_solutions import strip_file_solutions

CODE = "def f():\n    ### BEGIN SOLUTION\n    return 'SECRET'\n    ### END SOLUTION\n"


def create_cell(source, cell_type="code", **metadata):
    return {"cell_type": cell_type, "source": source, "metadata": metadata}


def encode_notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}}).encode()


def test_text_file_loses_region_and_keeps_its_encoding():
    header = "# 练习\r\n".encode("gbk")
    assert strip_file_solutions(header + CODE.encode(), "a.py") == header + b"def f():\n    pass\n"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.zip", b"\0\n### BEGIN SOLUTION"),
        ("a.csv", b"question,answer\r\n1,2"),
        ("a.ipynb", encode_notebook(create_cell("#| export\nsolution = 1"))),
    ],
)
def test_file_without_solutions_is_unchanged(path, content):
    assert strip_file_solutions(content, path) == content


def test_notebook_loses_solution_cells_regions_and_outputs():
    content = encode_notebook(
        create_cell(CODE),
        create_cell("SECRET", "markdown", tags=["solution"]),
        create_cell("SECRET", nbgrader={"solution": True}),
        create_cell("#@title Solution\nSECRET"),
        create_cell("#| tags: [solution]\nSECRET"),
        create_cell("f()") | {"outputs": [{"output_type": "stream", "text": "SECRET"}]},
    )
    stripped = strip_file_solutions(content, "a.ipynb")
    sources = ["".join(cell["source"]) for cell in json.loads(stripped)["cells"]]
    assert sources == ["def f():\n    pass\n", "f()"] and b"SECRET" not in stripped


@pytest.mark.parametrize(
    ("path", "content", "expected_message"),
    [
        ("a.py", b"x\n### BEGIN SOLUTION\ny", "a.py:2: .*not closed"),
        ("a.py", f"{CODE}# Solution:\ny".encode(), "a.py:5: .*BEGIN SOLUTION"),
        ("a.ipynb", encode_notebook(create_cell("**Answer:** 2", "markdown")), "cell 1: .*tag"),
        ("a.ipynb", b'["solution"]', "not a notebook"),
    ],
)
def test_file_with_unclear_solution_is_rejected(path, content, expected_message):
    with pytest.raises(InputError, match=expected_message):
        strip_file_solutions(content, path)


@pytest.mark.parametrize(
    ("solutions", "is_on_sheet", "is_complete"),
    [(True, False, True), (False, False, False), (True, True, False)],
)
def test_linked_file_is_complete_only_with_solutions(project, solutions, is_on_sheet, is_complete):
    sheet = '[documents.hw]\nkind = "sheet"\nchapters = ["hw"]\n'
    project.write_settings(sheet if is_on_sheet else "")
    project.write("report/files/lab.py", CODE)
    project.write("report/en/hw.md", "# Homework\n\n[lab](../files/lab.py)\n")
    project.write_chapter("[lab](../files/lab.py)")
    project.build(solutions=solutions)
    assert ("SECRET" in project.read("files/lab.py")) is is_complete


def test_published_file_is_complete_once_every_linking_chapter_is_released(project, command):
    notes = '[documents.week]\nchapters = ["mine"]\nsolutions_date = 2020-01-01\n'
    project.write_settings(notes, '["mine", "later"]')
    for name in ("released", "shared"):
        project.write(f"report/files/{name}.py", CODE)
    project.write_chapter("[a](../files/released.py) [b](../files/shared.py)")
    project.write("report/en/later.md", "# Later\n\n[b](../files/shared.py)\n")
    site = project.directory / "site"
    command("publish", project.directory, "-o", site, "--format", "md", "--lang", "en")
    assert "SECRET" in (site / "files/released.py").read_text()
    assert "SECRET" not in (site / "files/shared.py").read_text()
