"""Test the command line: options, exit statuses and messages."""

import json

import pytest
from support import ROOT, load_default_project, read_directory, run_python

from vcreport.project.model import find_project
from vcreport.project.sources import read_sources


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_import_no_heavy_library(option):
    process = run_python("-X", "importtime", "-m", "vcreport", option, cwd=ROOT)
    assert process.returncode == 0 and "vcreport" in process.stdout
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "argparse" in modules
    assert not modules & {"matplotlib", "weasyprint", "numpy", "pydantic", "jinja2"}


def test_options_select_files_and_removed_files_are_reported(project, command, monkeypatch):
    monkeypatch.chdir(project.directory)
    assert command("--format", "html", "--jobs", "1")[0] == 0
    assert (project.output / "handout.zh-en.html").exists()
    status, stdout, stderr = command("--lang", "en", "--format", "md", "--jobs", "1")
    assert status == 0
    assert "handout.zh-en.html" in stderr
    assert "index.html" in stdout
    paths = sorted(read_directory(project.output))
    assert [path for path in paths if path.startswith("handout")] == ["handout.en.md"]
    assert json.loads(project.read("manifest.json"))["files"] == paths


@pytest.mark.parametrize(
    "args",
    [["--lang", "fr"], ["--format", "doc"], ["--jobs", "0"], ["nowhere"], ["-o", "report/out"]],
)
def test_invalid_argument_prints_one_line_and_exits_with_2(project, command, monkeypatch, args):
    monkeypatch.chdir(project.directory)
    status, stdout, stderr = command("build", *args)
    assert (status, stdout, len(stderr.splitlines())) == (2, "", 1)


def test_diff_and_check_report_changes_in_exit_status(project, command, monkeypatch):
    monkeypatch.chdir(project.directory)
    project.build()
    assert command("check", "--jobs", "1")[0] == command("diff", "output", "--jobs", "1")[0] == 0
    project.write_chapter("Other words.")
    assert command("check", "--jobs", "1")[0] == 1
    status, stdout, _ = command("diff", "output", "--format", "json", "-o", "d.json", "--jobs", "1")
    assert (status, stdout) == (1, "wrote d.json: 1 chapter\n")
    assert "Other" in (project.directory / "d.json").read_text()
    assert command("diff", "nowhere", "output")[0] == 2


@pytest.mark.parametrize("path", ["report/report.toml", "output/results.json"])
def test_diff_does_not_overwrite_source_or_output_file(project, command, monkeypatch, path):
    monkeypatch.chdir(project.directory)
    project.build()
    expected_files = read_directory(project.directory)
    assert command("diff", "output", "output", "-o", path)[0] == 2
    assert read_directory(project.directory) == expected_files


def test_init_copies_defaults_and_overwrites_nothing(tmp_path, command):
    assert command("init", tmp_path, "--chapter", "sauer", "--template", "custom.css")[0] == 0
    tables = find_project(read_sources(tmp_path)).user_tables
    assert tables.pop("secret") and tables == load_default_project().defaults
    written_paths = set(read_directory(tmp_path))
    assert {".gitignore", "report/zh/sauer.md", "templates/custom.css"} <= written_paths
    for path in written_paths:
        (tmp_path / path).write_text("mine")
    status, stdout, _ = command("init", tmp_path, "--chapter", "all")
    assert status == 0 and stdout.count("kept") == len(written_paths) - 1
    assert (tmp_path / ".gitignore").read_text().startswith("mine\n")
    assert all((tmp_path / path).read_text() == "mine" for path in written_paths - {".gitignore"})
    assert "did you mean sauer?" in command("init", tmp_path, "--chapter", "saur")[2]


def test_project_path_without_command_builds(project, command):
    project.write_chapter("Text.")
    assert command(project.directory, "--format", "md", "--lang", "en")[0] == 0
    assert "Text." in project.read("handout.en.md")
