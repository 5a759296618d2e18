import json

import pytest


@pytest.fixture
def run_log(tmp_path):
    """A line of code that records each run, and a function that counts them."""
    path = tmp_path / "runs.log"
    path.touch()
    return f"_ = open({str(path)!r}, 'a', buffering=1).write('run\\n')", lambda: len(
        path.read_text().split()
    )


@pytest.fixture
def build_markdown(project):
    """A function that builds the chapter `body`, and returns its Markdown after the title."""

    def build_body(body, **options):
        project.write_chapter(body)
        project.build(**{"formats": "md", **options})
        return project.read("handout.en.md").partition("## 1 Mine\n")[2].strip()

    return build_body


@pytest.fixture
def write_notebook(project):
    """A function that replaces the chapter by a notebook of (type, source, other fields)."""

    def write_cells(*cells, **metadata):
        (project.directory / "report/en/mine.md").unlink(missing_ok=True)
        notebook = {"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
        for cell_type, source, *fields in cells:
            cell = {"cell_type": cell_type, "metadata": {}, **dict(*fields)}
            notebook["cells"].append(cell | {"source": source.splitlines(keepends=True)})
        text = json.dumps(notebook, indent=1)
        project.write("report/en/mine.ipynb", text)
        return text

    return write_cells


@pytest.fixture
def read_output_text(project):
    """A function that returns the content of all files in the output directory."""

    def read_all_files():
        paths = (path for path in project.output.rglob("*") if path.is_file())
        return "\n".join(path.read_text("utf-8", errors="replace") for path in paths)

    return read_all_files
