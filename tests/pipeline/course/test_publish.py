"""Test that `vcreport publish` writes what is due on a date, and nothing else."""

import datetime
import json

import pytest
from support import read_directory

import vcreport

SCHEDULE = """
[documents.week-1]
chapters = ["one"]
solutions_date = 2027-03-15

[documents.week-2]
chapters = ["two"]
publish_date = 2027-03-08
solutions_date = "2027-03-22"

[documents.hw]
kind = "sheet"
chapters = ["hw"]
publish_date = 2027-03-10
"""


@pytest.fixture
def scheduled(project):
    for name in ("one", "two", "hw"):
        marker = name.upper()
        project.write(
            f"report/en/{name}.md",
            f"# Title {marker}\n\n::: exercise\nTEXT{marker}\n\n"
            f"::: solution\nANSWER{marker}\n:::\n:::\n",
        )
    (project.directory / "report/en/mine.md").unlink()
    project.write_settings(SCHEDULE, '["one", "two"]')
    return project


def publish_site(project, date, name="site", **options):
    site = project.directory / name
    vcreport.publish(project.directory, site, date=date, languages="en", formats="html", **options)
    return read_directory(site)


@pytest.mark.parametrize(
    ("date", "pages", "markers"),
    [
        ("2027-03-07", "week-1", "TEXTONE"),
        ("2027-03-08", "handout week-1 week-2", "TEXTONE TEXTTWO"),
        ("2027-03-10", "handout hw week-1 week-2", "TEXTONE TEXTTWO TEXTHW"),
        ("2027-03-15", "handout hw week-1 week-2", "TEXTONE TEXTTWO TEXTHW ANSWERONE"),
        ("2030-01-01", "handout hw week-1 week-2", "TEXTONE TEXTTWO TEXTHW ANSWERONE ANSWERTWO"),
    ],
)
def test_date_selects_documents_and_solutions(scheduled, site_factory, date, pages, markers):
    files = publish_site(scheduled, date)
    assert sorted(name[:-8] for name in files if name.endswith(".en.html")) == pages.split()
    content = b"".join(files.values()).decode()
    all_markers = [kind + name for kind in ("TEXT", "ANSWER") for name in ("ONE", "TWO", "HW")]
    assert [marker for marker in all_markers if marker in content] == markers.split()
    assert not any(name.startswith("record/") for name in files)
    assert json.loads(files["manifest.json"])["options"]["publish_date"] == date
    assert site_factory(scheduled.directory / "site").find_dead_links() == []


def test_handout_shows_only_released_solutions(scheduled):
    handout = publish_site(scheduled, "2027-03-15")["handout.en.html"]
    assert b"ANSWERONE" in handout and b"ANSWERTWO" not in handout


def test_chapter_in_two_notes_follows_each_date(scheduled):
    review = '[documents.review]\nchapters = ["one"]'
    scheduled.write_settings(SCHEDULE + review, '["one", "two"]')
    files = publish_site(scheduled, "2027-03-15")
    assert [name for name in files if b"ANSWERONE" in files[name]] == ["week-1.en.html"]


def test_same_date_gives_same_bytes_and_passes_check(scheduled, command):
    first = publish_site(scheduled, datetime.date(2027, 3, 10))
    assert publish_site(scheduled, "2027-03-10", "again", cache=False) == first
    assert command("check", scheduled.directory, "-o", scheduled.directory / "site")[0] == 0


def test_earlier_date_removes_later_files(scheduled):
    publish_site(scheduled, "2030-01-01")
    assert publish_site(scheduled, "2027-03-07") == publish_site(scheduled, "2027-03-07", "fresh")


def test_date_defaults_to_today(scheduled, command):
    site = scheduled.directory / "site"
    days = {str(datetime.date.today())}
    assert command("publish", scheduled.directory, "-o", site, "--format", "md")[0] == 0
    days.add(str(datetime.date.today()))
    assert json.loads((site / "manifest.json").read_bytes())["options"]["publish_date"] in days


def test_nothing_due_gives_home_page_without_titles(scheduled):
    schedule = SCHEDULE.replace("solutions_date = 2027-03-15", "publish_date = 2027-03-01")
    scheduled.write_settings(schedule, '["one", "two"]')
    files = publish_site(scheduled, "2027-01-01")
    assert sorted(files) == ["index.html", "manifest.json", "results.json"]
    assert b"Title ONE" not in b"".join(files.values())


@pytest.mark.parametrize("date", ["8 March", "2027-02-30", "2027-03-08T10:00", ""])
def test_invalid_date_is_rejected(scheduled, date):
    with pytest.raises(vcreport.InputError, match=r"--date: found .* as 2027-03-08"):
        publish_site(scheduled, date)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('publish_date = "8 March"', "must be a date"),
        ("publish_date = 2027-03-08T10:00:00", "must be a date with no time"),
        ('kind = "sheet"\nsolutions_date = 2027-03-08', "only notes have a solutions_date"),
        ("seed = 3", "only a sheet has a seed"),
    ],
)
def test_invalid_document_key_is_rejected(project, line, expected):
    project.write_settings(f'[documents.week]\nchapters = ["mine"]\n{line}')
    assert expected in project.get_build_error()


@pytest.mark.parametrize("options", [{"solutions": False}, {"only": "week-1"}, None])
def test_wider_build_over_student_directory_needs_force(scheduled, options):
    site = scheduled.directory / "site"
    if options:
        scheduled.build(output=site, **options)
    else:
        publish_site(scheduled, "2027-03-07")
    before = read_directory(site)
    assert "--force" in scheduled.get_build_error(output=site)
    assert read_directory(site) == before
    scheduled.build(output=site, force=True)
    assert b"ANSWERTWO" in (site / "handout.en.html").read_bytes()


@pytest.mark.parametrize("case", ["only", "other language", "publish"])
def test_solution_of_omitted_sheet_is_not_published(project, case):
    exercise = "# T\n\n::: exercise {#ex-q}\nQ\n\n::: solution\nBODY\n:::\n:::\n"
    project.write("report/en/mine.md", exercise.replace("BODY", "English answer"))
    project.write("report/zh/mine.md", exercise.replace("BODY", "中文解答"))
    project.write("report/en/hw.md", "# Sheet\n\n::: exercise {from=mine#ex-q}\n:::\n")
    project.write_settings(
        '[documents.week]\nchapters = ["mine"]\nsolutions_date = 2027-03-01\n'
        '[documents.hw]\nkind = "sheet"\nchapters = ["hw"]\nlanguages = ["en"]\n'
        "publish_date = 2027-04-01"
    )
    with pytest.raises(vcreport.InputError, match=r"hw\.md:3: .* word for word"):
        if case == "publish":
            publish_site(project, "2027-03-01")
        else:
            project.build(**({"only": "handout"} if case == "only" else {"languages": "zh"}))


def test_check_reports_edited_sheet_without_false_cause(scheduled, command):
    publish_site(scheduled, "2027-03-10")
    scheduled.write("report/en/hw.md", "# Title HW\n\nOther words.\n")
    status, report, _ = command("check", scheduled.directory, "-o", scheduled.directory / "site")
    assert status == 1 and "hw.en.html: it changed" in report
