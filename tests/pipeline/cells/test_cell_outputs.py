"""What cells show, by their outputs and options."""

import json

import pytest
from support import format_cell

PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"


def test_cell_values_and_claims_reach_prose_and_results(project, build_markdown):
    text = build_markdown(
        format_cell(
            "#| include: false",
            "import vcreport as vc",
            "error, scratch = 0.256, 99",
            'vc.observation("fit.small", error < 1, error=error)',
        )
        + "{{ cells.error | num }} or `{python} round(error, 1)` or {eval}`'*a*'`. "
        + '{% claim "fit.small" %}Small.{% endclaim %} `` `{python} x` ``\n\n'
        + format_cell("#| echo: false", "error = 0.5")
    )
    assert text == r"0.5 or 0.3 or \*a\*. Small. `` `{python} x` ``"
    results = json.loads(project.read("results.json"))
    assert sorted(map(str, results["demos"]["cells-mine"].values())) == ["*a*", "0.3", "0.5"]
    assert results["claims"]["fit.small"]["holds"]


def test_code_and_output_with_markup_stay_text(project):
    project.write_chapter(format_cell('print("{{ 1 + 1 }} {% if %} <b>*a*</b> <!-- c -->")'))
    project.build()
    escaped = "{{ 1 + 1 }} {% if %} &lt;b&gt;*a*&lt;/b&gt; &lt;!-- c --&gt;"
    assert project.read("handout.en.html").count(escaped) == 1
    assert project.read("handout.en.md").count("{{ 1 + 1 }} {% if %} <b>*a*</b> <!-- c -->") == 2


def test_rich_outputs_become_nodes(build_markdown):
    text = build_markdown(
        format_cell(
            "#| echo: false",
            "%matplotlib inline",
            "import pandas as pd, PIL.Image",
            "from IPython.display import Markdown, Math, display",
            "display(Markdown('**bold**'), Math('x^2'), PIL.Image.new('RGB', (9, 9)), object())",
            r"print('\x1b[31m10%\r99%')",
            "pd.DataFrame({'k': ['a|b'], 'v': [1.5]}).set_index('k')",
        )
    )
    assert text.startswith("**bold**\n\n```math\nx^2\n```\n\n![A figure drawn by the code](images/")
    assert "```output\n<object>\n```\n\n```output\n99%\n```" in text
    assert text.endswith("| k | v |\n|:--|--:|\n| a\\|b | 1.5 |")


def test_figure_with_label_is_numbered_in_html_and_pdf(project, build_markdown):
    options = ("#| label: fig-a", "#| fig-cap: Of $n$ = `{python} 1 + 1`", "#| fig-alt: A line")
    text = build_markdown(format_cell(*options, PLOT) + "See @fig-a.", formats="html,pdf")
    assert text.endswith(
        "**Figure 1.1.** Of $n$ = 2\n\n![A line](figures/mine.fig-a.en.svg)\n\nSee Figure 1.1."
    )
    assert "#0072b2" in project.read("figures/mine.fig-a.en.svg")


def test_figure_continued_in_later_cell_is_shown_in_both_states(project, build_markdown):
    first = format_cell("import matplotlib.pyplot as plt", "figure, axes = plt.subplots()")
    build_markdown(first + format_cell("axes.set_title('Later')", "figure"))
    assert "Later" not in project.read("figures/mine.cell-1.en.svg")
    assert "Later" in project.read("figures/mine.cell-2.en.svg")


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("echo: true", ["print(", "42", "careful"]),
        ("echo: false", ["42", "careful"]),
        ("eval: false", ["print("]),
        ("output: false", ["print("]),
        ("include: false", []),
        ("warning: false", ["print(", "42"]),
        ("tags: [remove-input, remove_stderr]", ["42"]),
        ("tags: [remove-cell]", []),
    ],
)
def test_option_selects_code_and_outputs(build_markdown, option, expected):
    code = "import warnings\nprint(6 * 7)\nwarnings.warn('care' + 'ful')"
    text = build_markdown(format_cell(f"#| {option}", code))
    assert [part for part in ("print(", "42", "careful") if part in text] == expected


def test_front_matter_sets_defaults_without_warning(project):
    front_matter = (
        "---\ntitle: Mine\nexecute:\n  echo: false\ncode-fold: true\njupyter: python3\n---\n"
    )
    cells = format_cell("first = 1") + format_cell("#| echo: true", "second = 2")
    (project.directory / "report/en/mine.md").unlink()
    project.write("report/en/mine.qmd", front_matter + cells)
    assert not project.build().diagnostics
    page = project.read("handout.en.html")
    assert '<details class="fold"><summary>Code</summary><pre' in page
    assert "second =" in page
    assert "first =" not in page


def test_cells_in_examples_and_comments_do_not_run(build_markdown):
    failing = format_cell("1 / 0")
    text = build_markdown(f"````markdown\n{failing}````\n\n<!--\n{failing}-->\n\n{{#\n{failing}#}}")
    assert text == f"````markdown\n{failing}````"


def test_myst_cell_in_directive_or_list_runs(build_markdown):
    text = build_markdown(
        "````{note}\n```{code-cell} ipython3\n:tags: [remove-input]\n\n6 * 7\n```\n````\n\n"
        "- Item\n\n  ```{code-cell}\n  ---\n  tags: [remove-input]\n  ---\n  _ + 1\n  ```"
    )
    assert "```output\n42\n```" in text
    assert "  ```output\n  43\n  ```" in text


def test_outputs_that_cannot_be_shown_are_reported(project):
    project.write_chapter(
        format_cell("from IPython.display import HTML", "HTML('<script>run()</scr' + 'ipt>')")
        + format_cell("for i in range(10**5): print(i)")
        + "```{r}\nx <- 1\n```"
    )
    warnings = "\n".join(map(str, project.build().diagnostics))
    assert "mine.md:3: this cell's output (text/html) needs a script" in warnings
    assert "mine.md:8: this cell's output is too long" in warnings
    assert "mine.md:12: this r cell did not run" in warnings
    assert "99999" not in project.read("handout.en.md")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (format_cell("#| echo: false", "", "x = 1", "1 / 0"), "7: ZeroDivisionError"),
        (format_cell("def f():", "    [][0]") + format_cell("f()"), "5: IndexError"),
        (format_cell("x = 1", "x = )"), "5: SyntaxError"),
        (format_cell("%%time", "1 / 0"), "4: ZeroDivisionError"),
        (format_cell("%nothing"), "4: UsageError"),
        ("a\n`{python} nothing`", "4: NameError"),
        (format_cell("#| echo: maybe", "1"), "3: the cell option echo must be true or false"),
        (format_cell("#| echo: true", "#| fig-cap: a: b", "1"), "5: invalid YAML"),
        ("```{python}\n1", "3: this cell is not closed"),
        (format_cell("x = [0] * 9999") + "{{ cells.x }}", "7: cells.x is an iterator, or has more"),
    ],
)
def test_error_names_chapter_line(project, body, expected):
    project.write_chapter(body)
    assert project.get_build_error().startswith(f"report/en/mine.md:{expected}")


def test_allowed_error_is_shown_and_later_cells_run(build_markdown):
    text = build_markdown(format_cell("#| error: true", "1 / 0") + format_cell("6 * 7;", "6 * 8"))
    assert "```output\nZeroDivisionError: division by zero\n```" in text
    assert text.endswith("```output\n48\n```")


def test_included_file_has_macros_and_cells_and_keeps_line_numbers(project, build_markdown):
    macros = "::: {.hidden}\n$$\n\\newcommand{\\size}{n}\n$$\n:::\n\n"
    project.write("report/en/_part.qmd", macros + format_cell("#| echo: false", "x = 1"))
    body = "{{< include _part.qmd >}}\n\n$\\size$ is {{ cells.x }}."
    assert build_markdown(body) == "$n$ is 1."
    assert not project.build().diagnostics
    project.write_chapter(f"{body} $\\nothing$")
    assert project.get_build_error().startswith("report/en/mine.md:5: invalid LaTeX")
    project.write("report/en/_part.qmd", format_cell("1 / 0"))
    assert project.get_build_error().startswith("report/en/_part.qmd:2: ZeroDivisionError")
    project.write("report/en/_part.qmd", "{{< include _part.qmd >}}")
    assert "includes itself" in project.get_build_error()


def test_conditional_content_follows_html(build_markdown):
    conditions = ("visible when-format=html", "visible when-format=pdf", "hidden unless-format=pdf")
    blocks = (f"::: {{.content-{text}}}\nBlock {n}\n:::\n\n" for n, text in enumerate(conditions))
    assert build_markdown("".join(blocks)) == "Block 0"


def test_notebook_error_names_line_of_json_file(project, write_notebook):
    text = write_notebook(("markdown", "# Mine\n\nText"), ("code", "x = 1\n1 / 0"))
    line = text[: text.index("1 / 0")].count("\n") + 1
    assert project.get_build_error().startswith(f"report/en/mine.ipynb:{line}: ZeroDivisionError")


def test_notebook_saved_with_exception_shows_only_that_exception(project, write_notebook):
    stored = {"outputs": [{"output_type": "error", "ename": "ZeroDivisionError"}]}
    write_notebook(("code", "1 / 0", stored))
    project.build()
    assert "ZeroDivisionError: division by zero" in project.read("handout.en.md")
    write_notebook(("code", "nothing", stored))
    assert "NameError" in project.get_build_error()


def test_stored_output_of_invalid_type_is_reported(project, write_notebook):
    outputs = [{"output_type": "display_data", "data": {"text/html": 1}}]
    write_notebook(("code", "x", {"outputs": outputs}), execute=False)
    assert "(text/html)" in project.build().diagnostics[0].message


def test_notebook_without_execution_shows_stored_outputs(project, write_notebook):
    outputs = [{"output_type": "stream", "name": "stdout", "text": ["stored\n"]}]
    write_notebook(("code", "1 / 0", {"outputs": outputs}), ("markdown", "# Mine"), execute=False)
    project.build()
    expected = "## 1 Mine\n\n```python\n1 / 0\n```\n\n```output\nstored\n```\n"
    assert project.read("handout.en.md").endswith(expected)


@pytest.mark.parametrize("content", ["", "[]", '{"worksheets": []}', '{"cells": [1]}'])
def test_invalid_notebook_is_rejected(project, write_notebook, content):
    write_notebook()
    project.write("report/en/mine.ipynb", content)
    assert project.get_build_error().startswith("report/en/mine.ipynb: this is not a notebook")
