"""When cells run, and who sees their results."""

import json
import shutil

from support import format_cell

import vcreport

SHEET = '[documents.hw]\nkind = "sheet"\nchapters = ["hw"]\nvariants = ["A", "B"]'


def test_cells_rerun_only_after_change_of_code_or_input(project, run_log, build_markdown):
    log_line, count_runs = run_log
    project.write("report/en/data.txt", "one")
    project.write("report/en/helper.py", "SIZE = 1")
    code = (log_line, "import helper", "print(open('data.txt').read(), helper.SIZE)")
    assert "one 1" in build_markdown(format_cell(*code))
    build_markdown("More\n\nprose.\n\n" + format_cell("#| echo: false", *code), formats="html")
    build_markdown(format_cell(*code), overrides=["seed=7"])
    assert count_runs() == 1
    project.write("report/en/data.txt", "two")
    assert "two 1" in build_markdown(format_cell(*code))
    project.write("report/en/helper.py", "SIZE = 2")
    assert "two 2" in build_markdown(format_cell(*code))
    assert count_runs() == 3


def test_languages_with_same_code_run_once(project, run_log):
    log_line, count_runs = run_log
    cell = format_cell(log_line, "x = 1")
    project.write_chapter(f"{cell}`{{python}} x` `{{python}} x + 1`")
    project.write_chapter(f"文字\n\n{cell}`{{python}} x + 2` `{{python}} x`", "zh")
    project.build(languages="zh,en", formats="md")
    assert project.read("handout.zh.md").endswith("3 1\n")
    assert project.read("handout.en.md").endswith("1 2\n")
    assert count_runs() == 1


def test_languages_with_other_code_share_random_numbers_and_claims(project):
    for language in ("en", "zh"):
        code = f"import random, vcreport\nx = random.random()  # {language}"
        claim = "vcreport.observation('x.small', x < 1, x=x)"
        project.write_chapter(format_cell(code, claim) + "{{ cells.x }}", language)
    project.build(languages="zh,en", formats="md")
    values = json.loads(project.read("results.json"))["demos"]
    assert values["cells-mine"] == values["cells-mine.zh"]


def test_languages_with_other_files_read_their_own(project):
    for language in ("en", "zh"):
        project.write(f"report/{language}/word.txt", f"word-{language}")
        project.write_chapter(format_cell("print(open('word.txt').read())"), language)
    project.build(languages="zh,en", formats="md")
    assert "word-zh" in project.read("handout.zh.md")
    assert "word-en" in project.read("handout.en.md")


def test_students_get_no_solution_cell_or_hidden_code(project, read_output_text):
    project.write_chapter(
        format_cell("#| include: false", "# hidden comment", "unprinted = 1234 * 2")
        + format_cell("#| echo: false", "print(11 * 11)  # hidden comment")
        + format_cell("#| tags: [solution]", "tagged = 1234 * 3", "tagged")
        + format_cell("y = 0", "### BEGIN SOLUTION", "y = 1234 * 4", "### END SOLUTION", "y")
        + "::: solution\n"
        + format_cell("import matplotlib.pyplot as plt", "plt.title(1234 * 5)", "print(1234 * 6)")
        + "{{ cells.tagged }}\n:::"
    )
    project.build(solutions=False)
    text = read_output_text()
    assert "y = 0" in project.read("handout.en.md")
    assert json.loads(project.read("results.json"))["demos"]["cells-mine"].popitem()[1] == "121"
    for private in ("hidden comment", "unprinted", "tagged", "1234 *", ">3702<", '"3702', '"4936'):
        assert private not in text
    assert not list(project.output.glob("figures/*"))


def test_sheet_cells_run_for_each_variant(project, tmp_path):
    project.write_settings(SHEET)
    project.write(
        "report/en/hw.qmd",
        "# Homework\n\n"
        + format_cell("#| echo: false", "n = int(context.stream().integers(10**8, 10**9))")
        + "::: exercise\nDouble {{ cells.n }}.\n\n::: solution\n"
        + format_cell("import matplotlib.pyplot as plt", "plt.plot([n])", "print(2 * n)")
        + ":::\n:::\n",
    )
    project.build(keys=tmp_path / "keys")
    doubles = set()
    for variant in "AB":
        sheet = project.read(f"hw/{variant}.en.html")
        double = str(2 * int(sheet.partition("Double ")[2].partition(".")[0]))
        assert double not in sheet
        assert double in (tmp_path / f"keys/hw/{variant}.en.html").read_text("utf-8")
        doubles.add(double)
    assert len(doubles) == 2
    assert "cells-hw" not in project.read("results.json")


def test_diff_attributes_output_change_to_seed(project, tmp_path, command):
    project.write_chapter(format_cell("x = context.stream().random()", "x") + "{{ cells.x }}")
    project.build()
    shutil.copytree(project.output, tmp_path / "before")
    project.build(overrides=["seed=7"])
    status, report, _ = command("diff", tmp_path / "before", project.output, "--format", "json")
    assert status == 1
    assert "cells-mine" in report
    changes = vcreport.diff(tmp_path / "before", project.output)
    assert [change.key for change in changes.settings] == ["seed"]
    assert not changes.prose


def test_check_reports_only_cells_with_unseeded_output(project, command):
    project.write_settings(chapters='["mine", "other"]')
    plot = "import matplotlib.pyplot as plt\nplt.plot(context.stream().random(3));"
    project.write("report/en/other.md", "# Other\n\n" + format_cell(plot))
    project.write_chapter(format_cell("import numpy", "numpy.random.default_rng().random()"))
    project.build(formats="md")
    status, report, _ = command("check", project.directory)
    assert status == 1
    assert "report/en/mine.md" in report
    assert "other.md" not in report
