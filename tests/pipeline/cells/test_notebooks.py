"""The notebooks that `--format ipynb` writes for students."""

import json

import nbclient
import nbformat
import pytest
from support import format_cell

NOTEBOOK = "notebooks/mine.en.ipynb"


def read_code_cells(project):
    cells = json.loads(project.read(NOTEBOOK))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def test_published_notebook_runs_with_numbers_of_page(project, tmp_path):
    project.write("report/en/local.txt", "beside")
    project.write("report/en/helper.py", "WORD = 'helper'")
    project.write("report/data/shared.txt", "shared")
    project.write(
        "report/en/mine.md",
        "---\ntitle: Mine\nresources: [local.txt, '*.py', ../data]\n---\n\nLet $x$ be random.\n\n"
        + format_cell("#| include: false", "import helper, numpy as np", "x = np.random.rand()")
        + format_cell("texts = open('local.txt').read(), context.path('shared.txt').read_text()")
        + format_cell("print(x, context.stream(1).random(), *texts, helper.WORD)")
        + format_cell("def f():", "    ### BEGIN SOLUTION", "    return 1", "    ### END SOLUTION")
        + format_cell("#| tags: [solution]", "y = 1")
        + format_cell("y + f()")
        + format_cell("#| error: true", "1 / 0"),
    )
    assert not project.build(formats="html,ipynb").diagnostics
    assert f'href="{NOTEBOOK}"' in project.read("handout.en.html")
    published = project.output.rename(tmp_path / "published")
    notebook = nbformat.read(published / NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    nbclient.execute(notebook, cwd=published / "notebooks", timeout=120)
    assert notebook.cells[0].source == "# 1 Mine\n\nLet $x$ be random."
    printed = notebook.cells[4].outputs[0].text
    assert printed.endswith(" beside shared helper\n")
    assert printed in (published / "handout.en.md").read_text("utf-8")


def test_notebook_has_only_needed_hidden_code_and_no_solution(project):
    project.write_chapter(
        format_cell(
            "#| include: false",
            "import math  # private remark",
            "items = []",
            "items.append(2)",
            "answer = math.sqrt(sum(items))",
        )
        + format_cell("def double():", "    return 2 * size  # public remark")
        + format_cell("#| echo: false", "size = len(items)", "print(answer)")
        + format_cell("double()")
        + f"::: solution\n{format_cell('size = 5')}:::\n\n"
        + f"{{% if solutions %}}\n{format_cell('size = 6')}{{% endif %}}\n\n"
        + format_cell("### BEGIN SOLUTION", "size = 7", "### END SOLUTION", "size")
    )
    project.build(formats="ipynb")
    assert read_code_cells(project) == [
        "items = []\nitems.append(2)",
        "def double():\n    return 2 * size  # public remark",
        "size = len(items)",
        "double()",
        "pass\nsize",
    ]


def test_unlisted_data_file_is_named_and_not_published(project, read_output_text):
    project.write("report/data/grades.txt", "confidential")
    project.write_chapter(format_cell("size = len(context.path('grades.txt').read_text())"))
    [warning] = project.build(formats="ipynb").diagnostics
    assert "report/data/grades.txt" in warning.message
    assert "resources: [../data/grades.txt]" in warning.hint
    assert "confidential" not in read_output_text()


@pytest.mark.parametrize(
    ("resource", "expected"),
    [("nothing.csv", "there is no"), ("mine.md", "a chapter's source"), ("../*.toml", "a source")],
)
def test_missing_or_private_resource_is_rejected(project, resource, expected):
    front_matter = f"---\ntitle: Mine\nresources: ['{resource}']\n---\n"
    project.write("report/en/mine.md", front_matter + format_cell("1"))
    assert expected in project.get_build_error(formats="ipynb")


@pytest.mark.parametrize(("code", "has_notebook"), [("1", True), ("context.seed > 0", False)])
def test_sheet_has_notebook_only_without_random_numbers(project, code, has_notebook):
    project.write_settings('[documents.hw]\nkind = "sheet"\nchapters = ["hw"]')
    project.write("report/en/hw.md", "# Homework\n\n" + format_cell(code))
    project.build(formats="html,ipynb")
    assert (project.output / "notebooks/hw.en.ipynb").exists() == has_notebook
    assert ("notebooks/" in project.read("hw.en.html")) == has_notebook


@pytest.mark.parametrize("option", ["echo: true", "echo: false", "tags: [hide-cell]"])
def test_cell_after_typed_solution_label_is_private(project, option, read_output_text):
    plot = ("import matplotlib.pyplot as plt", "plt.title('Shown');")
    private_plot = (f"#| {option}", "plt.title('Pri' + 'vate title');")
    project.write_chapter(
        format_cell("#| tags: [hide-output]", *plot)
        + f"::: exercise\nDraw it.\n\nSolution:\n\n{format_cell(*private_plot)}:::"
    )
    project.build(formats="html,ipynb", solutions=False)
    assert "Shown" in project.read(NOTEBOOK)
    assert "vate title" not in read_output_text()
