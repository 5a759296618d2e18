"""Test that variants and the addresses of students' sheets follow from the secret."""

import csv
import hashlib

import pytest
from support import read_directory

DEMO = """
import vcreport as vc

def run(settings, context):
    return vc.Outcome({"seed": str(context.seed)})
"""
SHEET = "# Sheet\n\n::: exercise\nGuess.\n\n::: solution\n{{ demos.drawing.seed }}\n:::\n:::\n"


@pytest.fixture
def build_keys(project, monkeypatch):
    """A function that builds sheets, and returns their rows of answers.csv."""
    monkeypatch.delenv("VCREPORT_SECRET")
    project.write("report/demos/drawing.py", DEMO)
    project.write("report/en/sheet.md", SHEET)

    def build_sheets(top='secret = "first"', table="", names=("hw",), **options):
        tables = (
            f'[documents.{n}]\nkind = "sheet"\nchapters = ["sheet"]\n{table}\n' for n in names
        )
        settings = f'{top}\n[handout]\nchapters = ["mine"]\n{"".join(tables)}'
        project.write("report/report.toml", settings)
        project.build(keys=project.directory / "keys", **options)
        return [row["solution_en"] for row in read_rows(project, "answers.csv")]

    return build_sheets


def read_rows(project, name):
    with (project.directory / "keys" / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_numbers_follow_secret_and_sheet_but_not_seed(build_keys):
    homework, resit = build_keys(names=("hw", "resit"))
    assert homework != resit
    assert build_keys('seed = 7\nsecret = "first"') == [homework]
    assert build_keys('secret = "second"') != [homework]


def test_environment_and_set_override_secret(build_keys, project, monkeypatch):
    expected = build_keys('secret = "SECONDSECRET"')
    assert build_keys(overrides="secret=SECONDSECRET") == expected
    files = read_directory(project.output) | read_directory(project.directory / "keys")
    assert b"SECONDSECRET" not in b"".join(
        [*files.values(), project.read("manifest.json").encode()]
    )
    assert build_keys() != expected
    monkeypatch.setenv("VCREPORT_SECRET", "SECONDSECRET")
    assert build_keys() == expected


def test_sheet_seed_replaces_secret_and_name(build_keys):
    expected = str(int.from_bytes(hashlib.sha256(b"52|A").digest()[:7]))
    assert build_keys(table='seed = 52\nvariants = ["A"]', names=("hw", "resit")) == [expected] * 2


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("", "vcreport init ."),
        ('secret = " "', "vcreport init ."),
        ("secret = 9876", "must be text"),
    ],
)
def test_missing_or_invalid_secret_is_rejected(build_keys, top, expected):
    with pytest.raises(ValueError, match=expected) as raised:
        build_keys(top)
    assert "9876" not in str(raised.value)


def test_chapter_cannot_print_secret(build_keys, project):
    project.write_chapter("{{ config.secret }}")
    with pytest.raises(ValueError, match=r"mine\.md:3"):
        build_keys()


def test_corrected_name_keeps_numbers_and_address(build_keys, project):
    table = 'variants = "roster.csv"'
    project.write("report/data/roster.csv", "学号,姓名\n01,Anne\n02,Bo\n03,Bo\n")
    answers, links = build_keys(table=table), read_rows(project, "hw.links.csv")
    assert len(set(answers)) == 3
    assert [(row["id"], row["name"]) for row in links] == [
        ("01", "Anne"),
        ("02", "Bo"),
        ("03", "Bo"),
    ]
    project.write("report/data/roster.csv", "学号,姓名\n01,Ann\n02,Bo\n03,Bo\n")
    assert build_keys(table=table) == answers
    assert read_rows(project, "hw.links.csv")[0]["path"] == links[0]["path"]
    assert "Ann" in project.read(links[0]["path"])
    build_keys('secret = "second"', table)
    assert not (project.output / links[0]["path"]).exists()


def test_setting_that_only_key_prints_is_not_published(build_keys, project):
    settings = "class Settings(vc.Settings):\n    answer: int = 7654321\n"
    project.write("report/demos/drawing.py", DEMO + settings)
    project.write(
        "report/en/sheet.md", SHEET.replace("demos.drawing.seed", "config.drawing.answer")
    )
    project.write_chapter("{{ demos.drawing.seed }}")
    assert build_keys() == ["7654321"]
    assert "7654321" not in project.read("results.json")
