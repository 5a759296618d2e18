"""Test loading a build from a directory or a standalone results.json."""

import pytest

from vcreport.diff import diff


def test_directory_without_results_is_rejected(course, diff_error):
    assert "it has no results.json" in diff_error(course.directory, course.old_output)


def test_standalone_results_compare_only_their_content(course):
    course.replace_text("report/en/mine.md", "fair", "biased")
    results_path = course.old_output / "results.json"
    changes = diff(results_path, course.build_output())
    assert not changes.differs
    assert "figures, tables, templates, HTML and PDF" in changes.not_compared[0]

    course.replace_text("report/en/mine.md", "the bound is", "the limit is")
    (prose,) = diff(results_path, project=course.directory, jobs=1).prose
    assert (prose.chapter, prose.passages[0].added) == ("hoeffding.vacuous", "limit")


def test_directory_without_manifest_is_compared_partially(course):
    new = course.build_output("seed=7")
    (new / "manifest.json").unlink()
    changes = diff(course.old_output, new, ignore_noise=True)
    assert not changes.differs
    assert "has no manifest.json" in changes.not_compared[0]


@pytest.mark.parametrize("name", ["handout.en.md", "figures"])
def test_symlink_in_directory_is_rejected(course, diff_error, name):
    (course.old_output / name).rename(course.directory / "outside")
    (course.old_output / name).symlink_to(course.directory / "outside")
    assert "is a symlink" in diff_error(course.old_output, course.old_output)
