"""Test that a 0.1.0 project that copied every chapter, label and setting builds unmodified."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest

import vcreport


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    with ZipFile(Path(__file__).with_name("report-a578220.zip")) as archive:
        archive.extractall(directory)
    return directory


def test_copied_project_builds_completely_without_warnings(project_directory):
    result = vcreport.build(project_directory, languages="zh,en", jobs=1)
    assert list(result.notices) == []
    for language in ("zh", "en"):
        text = (result.folder / f"handout.{language}.md").read_text(encoding="utf-8")
        source_paths = (project_directory / "report" / language).glob("*.md")
        source_text = "".join(path.read_text(encoding="utf-8") for path in source_paths)
        assert text.count("<!-- chapter: ") == 17
        assert text.count("](figures/") == source_text.count("](figure:")
        assert not re.search("omitted|略去|未收录", text)
    english_text = (result.folder / "handout.en.md").read_text(encoding="utf-8")
    assert "**Theorem 1.1 (Hoeffding’s inequality).**" in english_text
    assert "**Self-check 14.8 (A larger shattered set).**" in english_text
    assert "| 0.5 | 10 | 0.344 | 1.64 | 4.76 | 1.68 |" in english_text


def test_student_output_has_no_solutions(project_directory, tmp_path):
    vcreport.build(
        project_directory, tmp_path, languages="en", formats="html", solutions=False, jobs=1
    )
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert "exercises" in results["demos"] and "solutions" not in results["demos"]
    assert (tmp_path / "handout.en.html").read_text(encoding="utf-8").count("data-lab=") >= 4
