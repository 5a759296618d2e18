"""Test `vcreport init`: new projects, ignore rules, and the migration of existing projects."""

import hashlib
import re
import subprocess
import tomllib

import pytest
from support import read_directory

from vcreport.cli.migration import list_sheets
from vcreport.diagnostics import DiagnosticCollector
from vcreport.project.model import find_project
from vcreport.project.sources import read_sources
from vcreport.project.variants import list_variants

SETTINGS = "report/report.toml"
SHEET = '[documents.hw]\nkind = "sheet"\nchapters = ["mine"]\n'


@pytest.fixture(autouse=True)
def unset_secret(monkeypatch):
    monkeypatch.delenv("VCREPORT_SECRET")


def read_settings(directory):
    return tomllib.loads((directory / SETTINGS).read_text(encoding="utf-8-sig"))


def test_new_projects_get_different_secrets_and_no_pins(tmp_path, command):
    secrets = set()
    for name in "ab":
        stdout = command("init", tmp_path / name, "--course")[1]
        settings = read_settings(tmp_path / name)
        assert settings["secret"] not in stdout
        assert "seed" not in settings["documents"]["homework-1"]
        secrets.add(settings["secret"])
    assert [len(secret) for secret in secrets] == [32, 32]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "documents",
    [
        '# kind = "sheet"\n[documents.hw]  # 作业\n  kind = "sheet"  # mine\n[documents.hw.title]',
        "[documents.'hw']\n'kind'='sheet'",
        '[documents]\nhw = { kind = "sheet", title = \'kind = "sheet"\' }\n',
        'documents = { hw = { chapters = [\n"a"], kind = "sheet" }, w = { kind = "notes" } }\n',
        'documents.hw.kind = "sheet"\nhandout.paper = "A4"\ndocuments.hw.variants = 2\n',
        '[documents]\n"hw" . kind = "sheet"\n',
        'documents = { hw.kind = "sheet" }\n',
    ],
)
def test_migration_only_inserts_secret_and_pins(project, command, documents, line_end):
    original = f"\ufeff# Mine\nseed = 7\n{documents}".replace("\n", line_end)
    project.write(SETTINGS, original)
    expected = read_settings(project.directory)
    expected["documents"]["hw"]["seed"] = 7
    status, stdout, stderr = command("init", project.directory, "--course")
    actual = read_settings(project.directory)
    assert status == 0 and actual.pop("secret") not in stdout + stderr
    assert actual == expected

    text = (project.directory / SETTINGS).read_bytes().decode()
    assert set(re.findall(r"\r?\n", text)) == {line_end}
    inserted = (
        r"(?<=\ufeff)# The sheets'.*\n.*\n.*\n|\r?\n.*seed = 7  # Keeps.*\.|, (hw\.)?seed = 7"
    )
    assert re.sub(inserted, "", text) == original
    line = int(re.search(r"report\.toml:(\d+): seed = 7 \(hw\)", stdout)[1])
    assert line > 5 and "seed = 7" in text.splitlines()[line - 1]
    files = read_directory(project.directory)
    command("init", project.directory, "--course")
    assert read_directory(project.directory) == files


@pytest.mark.parametrize(
    ("roster", "setting", "released_names"),
    [
        ("ID,Name,Surname\n1,Ann,Abel\n", "", ["Ann"]),
        ("名字,姓氏,电子邮件地址\n小明,王,a@b\n", "", ["小明"]),
        ("学号,姓,名\n1,王,小明\n", "", ["王 小明"]),
        ("Last name,First name,ID\nAbel,Ann,1\n,Bo,2\n", "", ["Ann Abel", "Bo"]),
        ('Student,ID\nPoints Possible,\n"Abel, Ann",101\n', "", ["Abel, Ann"]),
        ("点名册,,\n课程：甲,,教师：乙\n序号,学号,姓名\n1,2027001,王小明\n", "", ["1"]),
        ("2027001.0,Ann\n2027002.0,Bo\n", "", ["2027001.0", "2027002.0"]),
        ("id,name\n7.0,Ann\n", 'columns = ["name", "id"]', ["Ann 7.0"]),
    ],
)
def test_migrated_roster_keeps_released_seeds(project, command, roster, setting, released_names):
    project.write_settings(f'{SHEET}variants = "class.csv"\n{setting}')
    project.write("report/data/class.csv", roster)
    assert "id_column = " in command("init", project.directory)[1]
    sources = read_sources(project.directory)
    (sheet,) = list_sheets(find_project(sources))
    variants = list_variants(sheet, sources, "secret", DiagnosticCollector())
    digests = [hashlib.sha256(f"52|{name}".encode()).digest() for name in released_names]
    assert [variant.seed for variant in variants] == [int.from_bytes(d[:7]) for d in digests]


def test_course_added_during_migration_is_not_pinned(project, command):
    command("init", project.directory, "--course")
    settings = read_settings(project.directory)
    assert settings["secret"] and "seed" not in settings["documents"]["homework-1"]


def test_empty_secret_is_filled_in(project, command):
    project.write(SETTINGS, f'secret = ""\n{SHEET}')
    command("init", project.directory)
    assert len(read_settings(project.directory)["secret"]) == 32


def test_secret_in_environment_prevents_pins(project, command, monkeypatch):
    monkeypatch.setenv("VCREPORT_SECRET", "in use")
    project.write(SETTINGS, SHEET)
    assert "unset it" in command("init", project.directory)[1]
    assert (project.directory / SETTINGS).read_text() == SHEET


def test_missing_roster_stops_migration_before_any_change(project, command):
    project.write_settings(f'{SHEET}variants = "class.csv"')
    files = read_directory(project.directory)
    status, _, stderr = command("init", project.directory)
    assert status == 2 and "there is no roster report/data/class.csv" in stderr
    assert read_directory(project.directory) == files


@pytest.mark.parametrize("gitignore", [None, "mine\r\nkeys/"])
def test_git_add_after_init_omits_private_files(project, command, gitignore):
    if gitignore:
        project.write(".gitignore", gitignore)
    project.write_settings(f'{SHEET}variants = "data/b [1].csv"')
    names = ["b [1].csv", "Roster.xlsx", "2027/学生名单.xls", "class list.csv", "1_Grades-ML.csv"]
    for name in [*names, "scores.csv"]:
        project.write(f"report/data/{name}", "name\nAnn\n")
    project.write("changes.html", "")
    command("init", project.directory)
    for arguments in (["init"], ["add", "."], ["ls-files"]):
        process = subprocess.run(
            ["git", *arguments], cwd=project.directory, check=True, capture_output=True, text=True
        )
    expected = [".gitattributes", ".gitignore", "report/data/scores.csv", "report/en/mine.md"]
    assert process.stdout.splitlines() == [*expected, SETTINGS]
    assert (project.directory / ".gitignore").read_bytes().startswith((gitignore or "#").encode())
