"""Test a project whose output was built by a578220 with `--format md`, without index.html."""

import shutil
from pathlib import Path

import pytest

from vcreport.diff import diff
from vcreport.diff.check import check_output_directory


@pytest.fixture
def legacy_project(project):
    shutil.unpack_archive(Path(__file__).with_name("a578220.zip"), project.directory)
    return project


def get_edits(changes):
    pairs = []
    # A project's own chapters no longer get the default title.
    for prose in (prose for prose in changes.prose if prose.chapter != "(title)"):
        pairs += [(passage.removed, passage.added) for passage in prose.passages]
    return pairs


def test_legacy_output_equals_itself(legacy_project):
    assert not diff(legacy_project.output, legacy_project.output).differs


def test_legacy_output_as_old_or_new_build_reports_edits(legacy_project):
    chapter = legacy_project.directory / "report/en/mine.md"
    chapter.write_text(chapter.read_text().replace("fair", "bent").replace("0.1", "0.2"))
    new = legacy_project.build(
        output=legacy_project.directory / "new", overrides="hoeffding.gamma=0.2"
    ).folder
    forward, backward = diff(legacy_project.output, new), diff(new, legacy_project.output)
    assert get_edits(forward)[0] == ("fair", "bent") and get_edits(backward)[0] == ("bent", "fair")
    assert "{+0.2 stands beside" in forward.view()
    assert any("earlier format" in line for line in forward.not_compared)
    for changes in (forward, backward):
        assert all("bent" in changes.view(view) for view in ("text", "markdown", "html", "json"))


def test_upgrade_alone_reports_no_edit(legacy_project):
    changes = diff(legacy_project.output, project=legacy_project.directory, jobs=1)
    assert get_edits(changes) == []
    assert not [value for value in changes.values if value.change == "removed"]


def test_edited_legacy_markdown_is_reported(legacy_project):
    copy = shutil.copytree(legacy_project.output, legacy_project.directory / "copy")
    (copy / "handout.en.md").write_text(
        legacy_project.read("handout.en.md").replace("fair", "bent")
    )
    changes = diff(legacy_project.output, copy)
    assert get_edits(changes) == [("fair", "bent")]
    assert "handout.en.md: it was edited" in changes.view()


def test_legacy_output_fails_check_until_rebuilt(legacy_project):
    result = check_output_directory(legacy_project.directory, jobs=1)
    assert result.differs and result.changes.faults == []
    (legacy_project.output / "mine.txt").write_text("not from a build")
    assert "record/handout.en.json" in legacy_project.build().written
    assert (legacy_project.output / "mine.txt").exists()
    assert not check_output_directory(legacy_project.directory, jobs=1).differs
