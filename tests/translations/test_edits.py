"""Test the tracking of edits since the accepted state, and between two builds."""

import json
import random
import subprocess

import pytest

from vcreport import diff
from vcreport.project.sources import get_defaults_directory
from vcreport.translations.edits import find_outdated_blocks, group_texts
from vcreport.translations.source_blocks import split_source

ZH = "第一段。\n\n抛 40 次硬币。\n\n- 甲项\n- 乙项\n\n::: lemma\n它成立。\n:::\n\n最后一段。"
EN = (
    "The first paragraph.\n\nToss a coin\n40 times.\n\n- Item one\n- Item two\n\n"
    "::: lemma\nIt holds.\n:::\n\nThe last paragraph."
)
THEOREM = "\n\n::: theorem\nA new result.\n:::"


def find_outdated(zh, en):
    baseline = group_texts((split_source(ZH), split_source(EN)))
    blocks = find_outdated_blocks("mine", ("zh", "en"), baseline, (*map(split_source, (zh, en)),))
    return [(block.old, block.new, block.counterpart_line) for block in blocks]


@pytest.mark.parametrize(
    ("zh", "en"),
    [
        (ZH.replace("硬币", "硬\n币"), EN.replace("coin\n40", "coin 40").replace("t p", "t\n  p")),
        (ZH, EN.replace("The first paragraph.\n\n", "") + "\n\nThe first paragraph."),
        (ZH, EN.replace("- Item one\n- Item two", "* Item two\n* Item one")),
        (ZH, EN.replace("coin\n", "coin\n<!-- a\n\nnote -->\n") + " {# note #}"),
        (ZH, EN.replace("coin\n", "coin\n\n")),
        (ZH.replace("第一段", "开头"), EN.replace("The first paragraph", "An opening")),
        (ZH.replace("第一段。", ""), EN.replace("The first paragraph.", "")),
        (ZH + "\n\n::: theorem\n新结果。\n:::", EN + THEOREM),
        (
            ZH.replace("第一段", "开头"),
            EN.replace("The first paragraph.", "") + "\n\nThe very first paragraph.",
        ),
    ],
)
def test_layout_change_or_edit_of_both_is_up_to_date(zh, en):
    assert find_outdated(zh, en) == []


@pytest.mark.parametrize(
    ("zh", "en", "expected"),
    [
        (ZH, EN.replace("Toss", "Flip"), [("Toss a coin 40 times.", "Flip a coin 40 times.", 3)]),
        (ZH.replace("最后一段", "结尾"), EN, [("最后一段。", "结尾。", 13)]),
        (ZH, EN.replace("The last paragraph.", ""), [("The last paragraph.", "", 12)]),
        (ZH, EN + THEOREM, [("", "::: theorem A new result.", 12)]),
        (
            ZH.replace("甲", "丙"),
            EN.replace("two", "three"),
            [("- Item two", "- Item three", 6), ("- 甲项", "- 丙项", 6)],
        ),
        (
            ZH.replace("最后", "末尾"),
            EN.replace("last", "final") + "\n\nMore.",
            [("", "More.", 12)],
        ),
    ],
)
def test_edit_of_one_language_is_outdated(zh, en, expected):
    assert find_outdated(zh, en) == expected


def test_code_indentation_is_an_edit():
    old, new = (split_source(f"```python\nif x:\n\n{indent}y\n```") for indent in ("", "  "))
    (block,) = find_outdated_blocks("mine", ("zh", "en"), group_texts((old, old)), (old, new))
    assert block.new == "```python\nif x:\n\n  y\n```"


def test_random_edit_after_shuffle_finds_its_counterpart():
    generator = random.Random(1)
    zh = split_source("\n\n".join(f"第 {index} 段。" for index in range(60)))
    paragraphs = [f"This is paragraph {index} of many." for index in range(60)]
    baseline = group_texts((zh, split_source("\n\n".join(paragraphs))))
    for index in generator.sample(range(60), 10):
        edited = [*paragraphs[:index], f"{paragraphs[index]} Edited.", *paragraphs[index + 1 :]]
        generator.shuffle(edited)
        versions = zh, split_source("\n\n".join(edited))
        (block,) = find_outdated_blocks("mine", ("zh", "en"), baseline, versions)
        assert block.counterpart == f"第 {index} 段。"


def test_command_lists_edit_until_accepted(project, write_versions, command):
    write_versions(ZH, EN)
    assert command("translations", project.directory, "--accept")[0] == 0
    project.write_chapter(EN.replace("Toss", "Flip"))
    status, output, _ = command("translations", project.directory)
    assert status == 1
    assert output.startswith("report/zh/mine.md:5: the Chinese is out of date")
    assert "Toss a coin 40 times." in output and "Flip a coin 40 times." in output
    project.build(formats="md")
    assert "the Chinese is out of date" in command("check", project.directory)[1]
    command("translations", project.directory, "--accept")
    assert command("translations", project.directory) == (0, "Up to date: 1 chapter.\n", "")


def test_never_accepted_project_fails_only_on_mismatch(project, write_versions, command):
    write_versions(ZH, EN)
    status, output, _ = command("translations", project.directory)
    assert status == 0 and "Not accepted yet" in output
    project.write_chapter(EN.replace("40", "400"))
    assert command("translations", project.directory)[0] == 1


def test_one_language_project_writes_no_state(project, command):
    assert command("translations", project.directory, "--accept")[0] == 0
    assert not (project.directory / "report/translations.lock").exists()


def test_replaced_builtin_language_uses_builtin_state(project, command):
    path = "report/en/further-reading.md"
    project.write_settings(chapters='["further-reading"]')
    project.write(path, (get_defaults_directory() / path).read_text().rstrip() + " Enjoy.\n")
    status, output, _ = command("translations", project.directory)
    assert status == 1 and output.startswith("report/zh/further-reading.md:")


def test_invalid_state_is_rejected_with_its_line(project, write_versions, command):
    write_versions(ZH, EN)
    project.write("report/translations.lock", "# Header\n[1]\n")
    status, _, error = command("translations", project.directory)
    assert status == 2 and "report/translations.lock:2: " in error


def test_branches_that_accept_different_chapters_merge(project, write_versions, command):
    def run_git(*arguments):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
        command_line = ["git", *identity, *arguments]
        subprocess.run(command_line, cwd=project.directory, check=True, capture_output=True)

    def commit_chapters(names, text):
        project.write_settings(chapters=json.dumps(names))
        for name in names[1:]:
            project.write(f"report/zh/{name}.md", "# 标题\n\n文字。\n")
            project.write(f"report/en/{name}.md", f"# Title\n\n{text}\n")
        assert command("translations", project.directory, "--accept")[0] == 0
        project.write_settings(chapters='["mine", "a", "b", "week-1", "week-2"]')
        run_git("add", ".")
        run_git("commit", "-m", "Accept")

    write_versions(ZH, EN)
    run_git("init", "-b", "main")
    commit_chapters(["mine", "a", "b"], "Text.")
    run_git("branch", "other")
    commit_chapters(["mine", "a", "week-1"], "Edited on main.")
    run_git("checkout", "other")
    commit_chapters(["mine", "b", "week-2"], "Edited on other.")
    run_git("merge", "main", "-m", "Merge")
    assert command("translations", project.directory)[:2] == (0, "Up to date: 5 chapters.\n")


def test_conflicted_state_is_read_as_union(project, write_versions, command):
    states = []
    for en in (EN, EN.replace("Toss", "Flip")):
        write_versions(ZH, en)
        command("translations", project.directory, "--accept")
        states.append((project.directory / "report/translations.lock").read_text())
    project.write("report/translations.lock", "<<<<<<< a\n{}=======\n{}>>>>>>> b\n".format(*states))
    assert command("translations", project.directory)[0] == 0


def test_diff_lists_outdated_blocks_of_its_span(project, write_versions):
    write_versions(ZH, EN)
    project.build(languages="zh,en", formats="md")
    project.write_chapter(EN.replace("40", "400") + THEOREM)
    changes = diff(project.output, project=project.directory)
    assert [(block.old, block.new, block.counterpart_line) for block in changes.translations] == [
        ("Toss a coin 40 times.", "Toss a coin 400 times.", 5),
        ("", "::: theorem A new result.", 14),
    ]
    for view in ("text", "markdown", "html"):
        assert "the Chinese is out of date" in changes.view(view)
    assert json.loads(changes.view("json"))["translations"][0]["line"] == 5


def test_diff_ignores_moves_and_derived_changes(project, write_versions):
    text = "{% if demos.hoeffding.tails | length > 4 %}Many{% else %}Few{% endif %} rows."
    write_versions(f"若干行。\n\n## 节\n\n{ZH}", f"{text}\n\n## Section\n\n{EN}")
    project.build(languages="zh,en", formats="md")
    project.write_settings("[hoeffding]\nsample_sizes = [10]")
    moved = EN.replace("The first paragraph.\n\n", "") + "\n\nThe first paragraph."
    project.write_chapter(f"{text}\n\n## Section\n\n{moved}")
    changes = diff(project.output, project=project.directory)
    assert changes.prose and changes.translations == []


def test_notebook_and_qmd_versions_are_compared(project, command):
    def write_notebook(code):
        cells = [
            {"cell_type": "markdown", "source": ["# 标题\n", "\n", "结果是 {{ cells.x }}。"]},
            {"cell_type": "code", "source": [code]},
        ]
        project.write("report/zh/lab.ipynb", json.dumps({"cells": cells}, indent=1))

    project.write_settings(chapters='["mine", "lab"]')
    write_notebook("x = 41  # 答案\nx")
    cell = "```{python}\nx = 41  # The answer\nx\n```"
    project.write("report/en/lab.qmd", "# Title\n\nThe result is {{ cells.x }}.\n\n" + cell)
    assert project.build(languages="zh,en", formats="md").notices == []
    command("translations", project.directory, "--accept")
    write_notebook("x = 42  # 答案\nx")
    status, output, _ = command("translations", project.directory)
    assert status == 1 and output.startswith("report/en/lab.qmd:5: the English is out of date")
    assert "x = 42" in output and "the value of a cell" in output


def test_outdated_cell_is_listed_by_line_with_its_caption(project, write_versions, command):
    cell = "```{python}\n#| fig-alt: A plot\nx = 40\ny = 2\n```"
    write_versions(cell, cell)
    project.build(languages="zh,en", formats="md")
    assert command("translations", project.directory, "--accept")[0] == 0
    project.write_chapter(cell.replace("40", "41"))
    report = command("translations", project.directory)[1]
    assert report.count("#|") == report.count("#| fig-alt: A plot") == 3
    assert "new: x = 41\n      y = 2\n" in diff(project.output, project=project.directory).view()
