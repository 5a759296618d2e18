"""Test the course that `init --course` creates."""

import csv
import json
import math

import pytest

import vcreport


@pytest.fixture
def starter_directory(tmp_path, command):
    assert command("init", tmp_path / "course", "--course")[0] == 0
    return tmp_path / "course"


def test_full_and_student_builds_have_no_dead_links_or_leaks(
    starter_directory, site_factory, command
):
    for flags in (["--lang", "en"], ["--no-solutions", "--only", "week-1,week-2,homework-1"]):
        result = command(
            "build",
            starter_directory,
            "--format",
            "html",
            "--keys",
            starter_directory / "keys",
            *flags,
        )
        assert result[0] == 0 and "not used" not in result[2]
        site = site_factory(starter_directory / "output")
        assert (
            site.find_dead_links()
            == site_factory(starter_directory / "keys").find_dead_links()
            == []
        )
        with (starter_directory / "keys/answers.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert len(rows) == 12
        assert site.find_files_containing("The share of errors is") == []
        assert "homework" not in json.loads(site.files["results.json"])["demos"]
        assert all(
            "Solution" not in site.parse_page(f"homework-1/{variant}.en.html").text
            for variant in "ABC"
        )
    assert (
        site.find_files_containing("Symmetrization") == site.find_files_containing("Week 3") == []
    )


def test_homework_key_has_correct_sample_size(starter_directory, site_factory):
    vcreport.build(
        starter_directory,
        languages="en",
        formats="html",
        only="homework-1",
        keys=starter_directory / "keys",
    )
    for variant in "ABC":
        text = (
            site_factory(starter_directory / "keys")
            .parse_page(f"homework-1/{variant}.en.html")
            .text
        )
        m = int(text.partition("m=")[2].partition(" ")[0])
        sufficient_size = m + int(text.partition(", which is ")[2].partition(" ")[0])
        tails = [
            2 * math.exp(-2 * 0.02**2 * size) for size in (sufficient_size, sufficient_size - 1)
        ]
        assert tails[0] <= 0.05 < tails[1]


def test_init_in_existing_project_is_idempotent_and_git_ignores_keys(project, command):
    project.write(".gitignore", "mine")
    for _ in range(2):
        assert command("init", project.directory, "--course")[0] == 0
    ignore_patterns = (project.directory / ".gitignore").read_text().splitlines()
    assert ignore_patterns[0] == "mine" and ignore_patterns.count("keys/") == 1
    assert ignore_patterns.index("output/**/*.pdf") < ignore_patterns.index("!output/files/*")
    assert "output/**/*.html" in ignore_patterns
    assert "homework-1/C.en.html" in project.build(only="homework-1").files
