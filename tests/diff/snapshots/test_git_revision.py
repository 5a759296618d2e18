"""Test loading a build from a git revision."""

import pytest

from vcreport.diff import diff
from vcreport.diff.model import SettingChange
from vcreport.diff.snapshots import fresh_build


def test_revision_is_compared_with_fresh_build_without_checkout(course, monkeypatch):
    course.commit_all()
    built_formats = []
    original_make_files = fresh_build.load_or_build

    def record_formats(sources, options, *arguments):
        built_formats.append(options.formats)
        return original_make_files(sources, options, *arguments)

    monkeypatch.setattr(fresh_build, "load_or_build", record_formats)
    initial_changes = diff("HEAD", project=course.directory, jobs=1)
    assert not initial_changes.differs
    assert initial_changes.not_compared == ["HTML, which HEAD lacks"]
    assert built_formats == [("md",)]

    course.replace_text("report/report.toml", "[uniform]", "[hoeffding]\ngamma = 0.2\n[uniform]")
    status = course.run_git("status", "--porcelain", "--ignored")
    changes = diff("HEAD", project=course.directory, jobs=1)
    assert changes.settings == [SettingChange("hoeffding.gamma", 0.1, 0.2)]
    assert course.run_git("status", "--porcelain", "--ignored") == status


def test_two_revisions_are_compared(course):
    course.commit_all()
    course.build_output("hoeffding.gamma=0.2", output="output")
    course.run_git("commit", "-qam", "Widen")
    for old in ("HEAD~1", ":/Build"):
        changes = diff(old, "HEAD", project=course.directory)
        assert changes.settings == [SettingChange("hoeffding.gamma", 0.1, 0.2)]


@pytest.mark.parametrize(
    "name", ["nowhere", "HEAD~9", "--output=x", "--all", "^HEAD", "", "a\nb", "HEAD..HEAD", "a\0"]
)
def test_unknown_revision_is_rejected(course, diff_error, name):
    course.commit_all()
    assert "no such directory, results.json or git revision" in diff_error(
        name, project=course.directory
    )


def test_revision_outside_repository_is_rejected(course, diff_error, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(course.directory.parent))
    assert diff_error("HEAD", project=course.directory).startswith("HEAD: no such directory")


def test_revision_without_output_is_rejected(course, diff_error):
    course.old_output.rename(course.directory / "elsewhere")
    course.commit_all()
    assert "no committed output/results.json" in diff_error("HEAD", project=course.directory)


@pytest.mark.parametrize("directory", ["site/week2", "./site/week2/", "课程 one/site/week2"])
def test_revision_with_explicit_directory_is_loaded(course, diff_error, directory):
    (course.directory / "site").mkdir()
    course.old_output.rename(course.directory / "site/week2")
    course.commit_all()
    assert "HEAD:DIRECTORY" in diff_error("HEAD", project=course.directory)
    course.replace_text("report/en/mine.md", "fair", "biased")
    (prose,) = diff(f"HEAD:{directory}", project=course.directory, jobs=1).prose
    assert prose.passages[0].added == "biased"


def test_revision_is_loaded_in_hook_of_linked_worktree(course, monkeypatch):
    course.commit_all()
    course.run_git("worktree", "add", "-q", "../linked")
    repository_root = course.directory.parent
    monkeypatch.setenv("GIT_DIR", str(repository_root / ".git/worktrees/linked"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repository_root / ".git/worktrees/linked/index"))
    assert not diff(
        "HEAD", project=repository_root / "linked" / course.directory.name, jobs=1
    ).differs


def test_committed_symlink_is_rejected(course, diff_error):
    (course.old_output / "handout.en.md").unlink()
    (course.old_output / "handout.en.md").symlink_to("../report/report.toml")
    course.commit_all()
    assert "is a symlink" in diff_error("HEAD", "HEAD", project=course.directory)
