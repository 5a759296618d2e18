"""Test a course: each change is reported once, and answers only for keys or sources."""

import re
import shutil

import pytest

from vcreport.diff import diff

SETTINGS = """
[handout]
chapters = ["first", "second"]
[documents.week-1]
chapters = ["first"]
[documents.week-2]
chapters = ["second"]
[documents.hw]
kind = "sheet"
chapters = ["hw"]
variants = "roster.csv"
"""
FIRST = """# First

## Section {#old}

Alpha is {{ config.hoeffding.gamma }}.

::: theorem
Beta holds, as [](#thm-b) says.
:::

::: theorem {#thm-b}
Gamma holds.
:::
"""
SHEET = """# Homework

::: exercise
{{ variant }}, double {{ demos.task.size }}.
:::

::: solution
Dear {{ variant }}, it is clearly {{ demos.task.result }}. <!-- PRIVATE -->
$x % PRIVATE
$
:::
"""
TASK = """
import vcreport as vc

def run(settings, context):
    size = int(context.stream().random() * 1000)
    return vc.Outcome({"size": size, "result": 3 * size + 1}, [])
"""
VIEWS = ("text", "markdown", "html", "json")


@pytest.fixture
def sheets(create_course):
    course = create_course(
        {
            "report/report.toml": SETTINGS,
            "report/roster.csv": "Name\nZelda Quux\nYorick Xyzzy\n",
            "report/en/first.md": FIRST,
            "report/en/second.md": "# Second\n\nText.\n",
            "report/zh/second.md": "# 第二\n\n文字。\n",
            "report/en/hw.md": SHEET,
            "report/demos/task.py": TASK,
        }
    )
    course.build_output(output="output", keys=course.directory / "keys")
    return course


def edit_solution_and_answer(course):
    course.replace_text("report/en/hw.md", "clearly", "simply")
    course.replace_text("report/en/hw.md", "<!-- PRIVATE", "<!-- PRIVATE too")
    course.replace_text("report/demos/task.py", "3 * size + 1", "2 * size")


def assert_no_private_text(changes):
    for view in VIEWS:
        text = re.sub(r"base64,[^)\"]+", "", changes.view(view, everything=True))
        assert not re.search("Zelda|Quux|Yorick|Xyzzy|PRIVATE|a secret for tests", text), view


@pytest.mark.parametrize("old", ["output", "HEAD", "keys"])
def test_changed_answers_are_shown_for_keys_or_sources(sheets, old):
    sheets.commit_all()
    old_keys = shutil.copytree(sheets.directory / "keys", sheets.directory / "old-keys")
    edit_solution_and_answer(sheets)
    if old == "keys":
        sheets.build_output(output="output", keys=sheets.directory / "keys")
        changes = diff(old_keys, sheets.directory / "keys")
    else:
        changes = diff(old if old == "HEAD" else sheets.old_output, project=sheets.directory)
    assert changes.differs
    assert "[-clearly-]{+simply+}" in changes.view()
    assert re.search(r"result: \[-\d+-\]\{\+\d+\+\}", changes.view())
    assert ("2 * size" in changes.view()) == (old == "HEAD")
    assert_no_private_text(changes)


def test_published_directories_show_no_answer_and_say_so(sheets):
    edit_solution_and_answer(sheets)
    changes = diff(sheets.old_output, sheets.build_output(), project=sheets.directory)
    assert not changes.differs
    assert "the keys of the sheets" in changes.view()
    assert b"task" not in (sheets.old_output / "manifest.json").read_bytes()


def test_student_name_added_to_solution_is_not_shown(sheets):
    sheets.replace_text("report/en/hw.md", "clearly", "{{ variant | upper }} {{ variant }}")
    changes = diff(sheets.old_output, project=sheets.directory)
    assert changes.differs
    assert "QUUX" not in changes.view()
    assert_no_private_text(changes)


def test_sheet_code_without_keys_is_not_called_ineffective(sheets):
    shutil.rmtree(sheets.directory / "keys")
    sheets.commit_all()
    sheets.replace_text("report/demos/task.py", "3 * size + 1", "2 * size")
    assert (
        "possibly on the keys: report/demos/task.py:run"
        in diff("HEAD", project=sheets.directory).view()
    )


def test_renamed_id_is_reported_as_edit(sheets):
    sheets.replace_text("report/en/first.md", "{#old}", "{#new}")
    changes = diff(sheets.old_output, sheets.build_output())
    assert changes.view().count("[-{#old}-]{+{#new}+}") == 1
    assert "another version" not in changes.view()
    assert ">1 edit<" in changes.view("html")


def test_reordered_documents_are_reported_as_edit(sheets):
    week = '[documents.week-1]\nchapters = ["first"]\n'
    sheets.replace_text("report/report.toml", week, "")
    sheets.replace_text("report/report.toml", "[documents.hw]", f"{week}[documents.hw]")
    changes = diff(sheets.old_output, sheets.build_output())
    assert changes.view().count("now in the order week-2, week-1, hw") == 1
    assert "another version" not in changes.view()
    assert ">1 edit<" in changes.view("html")


def test_edits_of_one_language_chapter_are_counted_once(sheets):
    for word in ("Alpha", "Beta", "Gamma"):
        sheets.replace_text("report/en/first.md", word, f"{word}s")
    changes = diff(sheets.old_output, sheets.build_output())
    assert ">3 edits<" in changes.view("html")
    assert changes.view().count("{+") == 3


def test_removed_chapter_is_counted_once(course):
    changes = diff(course.old_output, course.build_output('handout.chapters=["other"]'))
    assert ">1 edit<" in changes.view("html")


def test_setting_is_shown_once_for_all_documents(sheets):
    view = diff(sheets.old_output, sheets.build_output("hoeffding.gamma=0.2")).view("html")
    assert view.count('<div class="pane first"') == 1


def test_student_name_in_changed_source_is_masked(sheets):
    sheets.commit_all()
    sheets.replace_text("report/demos/task.py", "1000)", '999) + (context.variant == "Zelda Quux")')
    sheets.replace_text(
        "report/en/hw.md", "clearly", '{% if variant == "Yorick Xyzzy" %}so{% endif %}'
    )
    changes = diff("HEAD", project=sheets.directory)
    assert 'context.variant == "…"' in changes.view()
    assert_no_private_text(changes)


def test_edited_answers_file_is_not_compared(sheets, diff_error):
    keys = sheets.directory / "keys"
    sheets.rewrite_bytes("keys/answers.csv", lambda content: content.replace(b",", b";"))
    changes = diff(sheets.old_output, project=sheets.directory)
    assert not changes.differs
    assert "the keys of the sheets" in changes.view()
    assert "edited after the build" in diff_error(keys, keys)
