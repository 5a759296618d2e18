"""A 0.2.0 project that copied every built-in file builds after `vcreport init .` adds a secret.

The archive is the output of `vcreport init --course` with every chapter, label, template and demo.
Its expected/ directory contains the results.json and answers.csv that 0.2.0 built from it.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

import vcreport
from vcreport.cli.commands import main


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    with ZipFile(Path(__file__).with_name("project-8a04e2b.zip")) as archive:
        archive.extractall(directory)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("VCREPORT_SECRET")
        with pytest.raises(vcreport.InputError, match=r"run `vcreport init \.`"):
            vcreport.build(directory, formats="html")
        assert main(["init", str(directory)]) == 0
        yield directory


@pytest.fixture(scope="module")
def build_result(project_directory):
    return vcreport.build(project_directory, formats="html", keys=project_directory / "keys")


def iter_values(value, key_path=()):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from iter_values(item, (*key_path, key))
    else:
        yield key_path, value


def test_copied_project_builds_without_warnings(project_directory, build_result):
    assert len(list(project_directory.glob("report/demos/*.py"))) == 22
    assert list(build_result.notices) == []
    assert {"handout.zh-en.html", "week-1.en.html", "index.html"} <= set(build_result.files)


def test_copied_demos_compute_released_values(project_directory, build_result):
    expected = json.loads((project_directory / "expected/results.json").read_bytes())
    actual = json.loads((build_result.folder / "results.json").read_bytes())
    for section in ("config", "demos", "claims"):
        expected_values = dict(iter_values(expected[section]))
        actual_values = dict(iter_values(actual[section]))
        published_paths = expected_values.keys() & actual_values.keys()
        assert len(published_paths) > len(expected_values) / 2
        assert [
            path for path in published_paths if actual_values[path] != expected_values[path]
        ] == []


def test_sheet_keeps_released_answers(project_directory, build_result):
    expected = (project_directory / "expected/answers.csv").read_bytes()
    assert (build_result.keys.folder / "answers.csv").read_bytes() == expected


def test_copied_templates_build_pdf_and_slides(project_directory, tmp_path):
    documents = ["week-1", "lecture-1", "homework-1"]
    result = vcreport.build(
        project_directory, tmp_path, languages="en", formats="pdf", only=documents
    )
    assert {"week-1.en.pdf", "lecture-1.en.pdf", "homework-1/A.en.pdf"} <= set(result.files)
