"""Test that notes, slides and sheets are compared and checked like the handout."""

import shutil

import pytest
from support import read_directory

from vcreport.diff import diff
from vcreport.diff.check import check_output_directory

DOCUMENTS = """
[documents.week-1]
title = "Week one"
chapters = ["mine"]

[documents.homework]
kind = "sheet"
chapters = ["sheet"]
variants = "roster.csv"
"""
SHEET = """# Sheet

::: exercise
Double {{ demos.dice.number }}.

::: solution
{% for answer in demos.dice.answers %}It is {{ answer }}.{% endfor %}
:::
:::

{% for answer in demos.dice.answers %}
Show your work.
{% endfor %}
"""
DEMO = """
import vcreport as vc

def run(settings, context):
    number = int(context.stream().integers(10**6, 10**7))
    return vc.Outcome({"number": number, "answers": [f"answer{2 * number}"]})
"""


@pytest.fixture
def course_project(project):
    project.write_settings(f'languages = ["en"]\n{DOCUMENTS}')
    project.write("report/en/sheet.md", SHEET)
    project.write("report/demos/dice.py", DEMO)
    project.write("report/data/roster.csv", "name\nAlpha\nBravo\n")
    project.build()
    return project


def replace_text(project, name, old, new):
    project.write(name, (project.directory / name).read_text().replace(old, new))


def diff_with_fresh_build(project):
    return diff(project.output, project=project.directory, jobs=1)


def test_committed_files_contain_no_student_name_or_answer(course_project):
    committed = {
        name: content
        for name, content in read_directory(course_project.output).items()
        if not name.endswith(".html")
    }
    assert sum(name.startswith("record/homework/") for name in committed) == 2
    all_bytes = b"".join(name.encode() + content for name, content in committed.items())
    assert not [word for word in (b"Alpha", b"Bravo", b'"answer1', b"It is") if word in all_bytes]
    assert not check_output_directory(course_project.directory, jobs=1).differs


def test_student_name_printed_on_sheet_is_not_recorded(course_project):
    replace_text(
        course_project,
        "report/demos/dice.py",
        '{"number"',
        '{"who": f"to {context.variant}", "number"',
    )
    name_expressions = (
        "{{ variant }} {{ variant | upper }} {{ demos.dice.who }} $\\text{ {{ variant }} }$"
    )
    replace_text(
        course_project,
        "report/en/sheet.md",
        "# Sheet",
        "# For {{ variant }}\n\n" + name_expressions,
    )
    replace_text(
        course_project,
        "report/en/sheet.md",
        "Double",
        "{% set me = variant %}{{ me | upper }}, double",
    )
    course_project.build()
    assert b"ALPHA" in b"".join(read_directory(course_project.output / "homework").values())
    assert (
        b"alpha" not in b"".join(read_directory(course_project.output / "record").values()).lower()
    )
    assert not diff_with_fresh_build(course_project).differs


def test_record_omits_target_names_of_unpublished_week(course_project):
    course_project.write("report/en/later.md", "# Later\n\n::: theorem {#thm-surprise}\nSo.\n:::\n")
    course_project.write("report/en/mine.md", "# Mine\n\nSee [](#thm-surprise).\n")
    course_project.write_settings(f'languages = ["en"]\n{DOCUMENTS}', chapters='["mine", "later"]')
    course_project.build(only="week-1")
    all_bytes = b"".join(read_directory(course_project.output).values())
    assert b"2.1" in all_bytes and b"surprise" not in all_bytes


def test_sheet_edit_is_listed_once_for_all_variants(course_project):
    replace_text(course_project, "report/en/sheet.md", "Double", "Halve")
    changes = diff_with_fresh_build(course_project)
    assert [prose.document.partition("/")[0] for prose in changes.prose] == ["homework"] * 2
    assert changes.view().count("{+Halve+}") == 1
    assert "Halve" in changes.view("html")


def test_edit_of_hidden_solution_changes_no_file(course_project):
    replace_text(course_project, "report/en/sheet.md", "It is", "We get")
    assert course_project.build().written == []


def test_new_sheet_values_are_a_difference_but_not_an_edit(course_project):
    replace_text(course_project, "report/demos/dice.py", "10**7", "10**8")
    changes = diff_with_fresh_build(course_project)
    assert changes.differs and changes.prose == []
    assert "Following from the variants’ values" in changes.view()


def test_edited_title_and_added_document_are_reported(course_project):
    replace_text(course_project, "report/report.toml", "Week one", "Week two")
    replace_text(
        course_project,
        "report/report.toml",
        "[documents.h",
        '[documents.talk]\nkind = "slides"\nchapters = ["mine"]\n[documents.h',
    )
    text = diff_with_fresh_build(course_project).view()
    assert "[-one-]{+two+}" in text
    assert "talk (talk, en): added" in text


def test_student_page_is_checksummed_and_removed_with_student(course_project):
    pages = sorted((course_project.output / "homework").glob("*.en.html"))
    shutil.copy(*pages)
    report = check_output_directory(course_project.directory, jobs=1).view()
    assert "it was edited" in report
    assert not any(page.name in report for page in pages)
    course_project.write("report/data/roster.csv", "name\nBravo\n")
    assert sum(name.endswith(".html") for name in course_project.build().removed) == 1


def test_only_option_is_reapplied_to_fresh_build(course_project):
    course_project.build(only="week-1")
    assert not check_output_directory(course_project.directory, jobs=1).differs
    replace_text(course_project, "report/en/mine.md", "Some", "More")
    assert [prose.document for prose in diff_with_fresh_build(course_project).prose] == ["week-1"]
