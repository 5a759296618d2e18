"""Test that keys follow their sheets, and that an edit among them is never lost."""

import csv
import json
import os
import subprocess

import pytest
from support import read_directory

import vcreport

DEMO = """
import vcreport as vc

def run(settings, context):
    number = int(context.stream().integers(10**8))
    return vc.Outcome({"number": number, "answer": number + 1})
"""
SHEET = """# Sheet

::: exercise
Add to {{ demos.adding.number }}.

::: solution
{{ demos.adding.answer }}
:::
:::
"""
SHEETS = "".join(
    f'[documents.{name}]\nkind = "sheet"\nchapters = ["sheet"]\nvariants = 2\n'
    for name in ("hw1", "hw2")
)


@pytest.fixture(params=["inside", "outside"])
def keys(request, project, tmp_path):
    """A keys directory, inside or outside the project, after one build."""
    project.write("report/demos/adding.py", DEMO)
    project.write("report/en/sheet.md", SHEET)
    project.write_settings(SHEETS)
    directory = project.directory / "keys" if request.param == "inside" else tmp_path / "marking"
    project.build(keys=directory)
    return directory


def read_answers(keys):
    with (keys / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row["answers"] for row in csv.DictReader(file)}


def edit_demo(project):
    project.write("report/demos/adding.py", DEMO.replace("10**8", "10**7"))


def add_marks(keys):
    lines = (keys / "answers.csv").read_bytes().splitlines()
    (keys / "answers.csv").write_bytes(b"\n".join(line + b",mark" for line in lines))


def assert_keys_solve_sheets(keys, site):
    for stem, answer in read_answers(keys).items():
        number = int(answer.removeprefix("answer = ")) - 1
        assert f"Add to {number}." in (site / f"{stem}.en.html").read_text(encoding="utf-8")


def test_plain_build_updates_keys_and_check_notices_stale_ones(project, keys, command):
    before = read_directory(keys)
    edit_demo(project)
    project.build()
    assert read_directory(keys) != before
    assert_keys_solve_sheets(keys, project.output)
    assert command("check", project.directory)[0] == 0
    for name, content in before.items():
        (keys / name).write_bytes(content)
    status, report, _ = command("check", project.directory)
    assert status == 1 and "keys do not match" in report


def test_publish_updates_keys_in_their_own_formats(project, keys):
    names = set(read_directory(keys))
    edit_demo(project)
    site = project.directory / "site"
    vcreport.publish(project.directory, site, formats="html")
    assert set(read_directory(keys)) == names
    assert_keys_solve_sheets(keys, site)


def test_build_with_override_elsewhere_leaves_keys(project, keys, tmp_path):
    before = read_directory(keys)
    project.build(output=tmp_path / "other-secret", overrides='secret="x"', solutions=False)
    assert read_directory(keys) == before


def test_keys_follow_last_build_and_name_directory_left_behind(project, keys, tmp_path):
    site = tmp_path / "site"
    assert project.build(output=site).notices == []
    edit_demo(project)
    (warning,) = project.build().notices
    assert warning.startswith(f"{site}: its sheets are older than the keys")
    project.write("report/demos/adding.py", DEMO)
    (warning,) = project.build(output=site).notices
    assert warning.startswith(f"{project.output}: its sheets are older")
    assert_keys_solve_sheets(keys, site)


def test_keys_under_another_name_are_ignored_by_git(project, keys):
    project.build(keys=project.directory / "answers")
    subprocess.run(["git", "init", "-q"], cwd=project.directory, check=True)
    status = subprocess.check_output(["git", "status", "--short"], cwd=project.directory, text=True)
    assert "report/" in status and "answers" not in status and ".vcreport" not in status


@pytest.mark.parametrize("only", [None, "hw2"])
def test_edited_answers_are_rejected_before_anything_is_written(project, keys, only):
    add_marks(keys)
    project.write_chapter("New words.")
    before = read_directory(keys), read_directory(project.output)
    error = project.get_build_error(keys=keys, only=only)
    assert "answers.csv" in error and "--force" in error
    assert (read_directory(keys), read_directory(project.output)) == before
    project.build(keys=keys, only=only, force=True)
    assert b"mark" not in (keys / "answers.csv").read_bytes()
    assert len(read_answers(keys)) == 4


def test_plain_build_keeps_marks_until_answers_change(project, keys, command):
    add_marks(keys)
    project.write_chapter("New words.")
    project.build()
    assert b",mark" in (keys / "answers.csv").read_bytes()
    assert command("check", project.directory)[0] == 0
    edit_demo(project)
    assert "answers.csv" in project.get_build_error()


def test_edited_key_is_not_removed(project, keys):
    (keys / "hw1/2.en.html").write_text("annotated")
    project.write_settings(SHEETS.replace("variants = 2", "variants = 1"))
    assert "hw1/2.en.html" in project.get_build_error(keys=keys)


def test_only_one_sheet_keeps_keys_of_other(project, keys):
    before = read_directory(keys)
    project.build(keys=keys, only="hw2")
    assert read_directory(keys) == before
    old_answers = read_answers(keys)
    edit_demo(project)
    project.build(keys=keys, only="hw2")
    changed = [stem for stem, answer in read_answers(keys).items() if answer != old_answers[stem]]
    assert changed == ["hw2/1", "hw2/2"]


def test_keys_without_checksums_are_replaced_unless_edited(project, keys):
    manifest = json.loads((keys / "manifest.json").read_bytes())
    released = {name: manifest[name] for name in ("format", "generator", "keys", "files")}
    page = keys / "hw1/1.en.html"
    page.write_text("as release 0.2.0 wrote it")
    (keys / "manifest.json").write_text(json.dumps(released))
    written_at = page.stat().st_mtime
    os.utime(page, (written_at + 60, written_at + 60))
    assert "hw1/1.en.html" in project.get_build_error(keys=keys)
    os.utime(page, (written_at, written_at))
    assert project.build(keys=keys).keys.written == ["hw1/1.en.html", "manifest.json"]


def test_output_that_overlaps_earlier_keys_is_rejected(project, keys, tmp_path):
    linking_site = tmp_path / "public"
    (linking_site / "staff").mkdir(parents=True)
    (linking_site / "staff/answers").symlink_to(keys)
    for output in (keys.parent, keys, keys / "site", linking_site):
        assert "students could read the answers" in project.get_build_error(
            output=output, force=True
        )
