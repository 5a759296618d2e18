"""Test documents that contain a selection of the handout's chapters, and --only."""

import json

import pytest
from support import get_differing_files

import vcreport

BIBLIOGRAPHY = """
@book{early, author = {Ann Abel}, title = {Earlybook}, year = 2001, publisher = {P}}
@book{middle, author = {Bo Berg}, title = {Middlebook}, year = 2002, publisher = {P}}
"""
LATE_DEMO = """
import vcreport as vc
from matplotlib.figure import Figure

class Settings(vc.Settings):
    knob: int = 7654321

def run(settings, context):
    rows = [{"n": 1, "word": "LATEROW"}]
    return vc.Outcome({"rows": vc.Table(("n",), rows)}, [vc.theorem("later.sure", True)])

def draw(values, labels):
    figure = Figure()
    figure.add_subplot(title="LATEPLOT")
    return figure
"""


def test_weekly_document_keeps_handout_numbers_and_links_across_documents(course):
    site = course.build_site()
    assert "Theorem 2.1 (Halfway)" in site.parse_page("week-2.en.html").text
    assert ["week-1.en.html#thm-one", "Theorem 1.1"] in site.parse_page("week-2.en.html").links
    links = site.parse_page("week-1.en.html").links
    assert ["week-2.en.html#thm-two", "Theorem 2.1"] in links
    assert ["handout.en.html#thm-three", "Theorem 3.1"] in links
    assert ["#thm-two", "Theorem 2.1"] in site.parse_page("handout.en.html").links
    assert site.find_dead_links() == []


def test_adding_documents_leaves_handout_content_unchanged(course):
    with_weeks = course.build_site().files
    course.write("report/report.toml", '[handout]\nchapters = ["one", "two", "three"]')
    without_weeks = course.build_site().files
    assert with_weeks["handout.en.md"] == without_weeks["handout.en.md"]
    assert with_weeks["results.json"] == without_weeks["results.json"]
    assert not [name for name in without_weeks if "week" in name]


def test_cross_document_link_keeps_edition_when_available(course):
    course.write_settings('[documents.week-3]\nchapters = ["three"]\nlanguages = ["en"]')
    course.write(
        "report/zh/one.md", "# 第一\n\n::: theorem {#thm-one}\n[](#thm-two) [](#thm-three)\n:::"
    )
    site = course.build_site(languages=None)
    assert [name for name in site.files if name.startswith("week-3")] == ["week-3.en.html"]
    addresses = {address for address, _ in site.parse_page("week-1.zh-en.html").links}
    assert {
        "week-2.zh-en.html#thm-two",
        "week-3.en.html#thm-three",
        "handout.zh-en.html#thm-three",
    } <= addresses
    assert site.find_dead_links() == []


def test_home_page_lists_title_date_and_formats_of_each_document(course):
    course.write_settings('[documents.talk]\nkind = "slides"\nchapters = ["two"]')
    home = course.build_site().parse_page("index.html")
    assert (
        home.text.index("2027-03-01") < home.text.rindex("First steps") < home.text.index("Second")
    )
    assert ["week-2.en.html", "HTML"] in home.links
    assert "this needs --format pdf" in home.text


def test_only_option_omits_unselected_material_and_keeps_reference_numbers(course):
    course.write("report/demos/later.py", LATE_DEMO)
    course.write("report/files/LATEFILE.txt", "LATEATTACHED")
    course.write(
        "report/en/LATEPIC.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    )
    course.write(
        "report/en/three.md",
        "# LATETITLE\n\n::: theorem {#thm-three}\nLATE {{ demos.later.rows.values() | length }}"
        ' {% claim "later.sure" %}LATECLAIM{% endclaim %} [a](../files/LATEFILE.txt)\n:::\n\n'
        "![a](figure:later) ![b](LATEPIC.svg)\n",
    )
    course.write_settings('[documents.week-3]\ntitle = "LATEWEEK"\nchapters = ["three"]')
    assert len(course.build_site().find_files_containing("LATE")) > 8

    site = course.build_site(only="week-1,week-2")
    for text in ("LATEROW", "LATEPLOT", "LATEF", "LATET", "LATEW", "LATEC", "LATEP", "7654321"):
        assert site.find_files_containing(text) == []
    assert site.find_files_containing("week-3") == site.find_files_containing("later.") == []
    assert not [name for name in site.files if name.startswith("handout")]
    page = site.parse_page("week-1.en.html")
    assert "Theorem 3.1 to come" in page.text
    assert "Theorem 3.1" not in [text for _, text in page.links]
    assert json.loads(site.files["results.json"])["config"]["handout"]["chapters"] == ["one", "two"]
    assert site.find_dead_links() == course.warnings == []
    assert "handout.en.html" in course.build().files


def test_only_option_hides_unselected_target_name_in_record(course):
    course.write("report/en/one.md", "# One\n\nWords.\n")
    course.write("report/en/two.md", "# Two\n\nSee [this](#thm-surprise) and [that](#one).\n")
    course.write("report/en/three.md", "# Three\n\n::: theorem {#thm-surprise}\nA\n:::\n")
    course.write_settings()
    assert "record/week-2.en.json" in course.build_site().find_files_containing("thm-surprise")
    site = course.build_site(only="week-1,week-2")
    assert site.find_files_containing("thm-surprise") == []
    assert b'{"name":"one"}' in site.files["record/week-2.en.json"]


def test_weekly_bibliography_lists_cited_works_with_handout_numbers(course):
    course.write("report/references.bib", BIBLIOGRAPHY)
    course.write("report/en/one.md", "# One\n\nSee [@early].\n")
    course.write("report/en/two.md", "# Two\n\nSee [@middle].\n")
    course.write_settings(chapters='["one", "two"]', handout='citations = "numeric"')
    site = course.build_site()
    text = site.parse_page("week-2.en.html").text
    assert "See [2]" in text and "Middlebook" in text and "Earlybook" not in text
    assert site.find_dead_links() == []
    assert course.build_site(only="week-1").find_files_containing("Middlebook") == []


def test_chapter_outside_handout_counts_from_one_and_references_handout(course):
    course.write("report/en/extra.md", "# Extra\n\n::: lemma\nBy [](#thm-two).\n:::\n")
    course.write_settings('[documents.extra]\nchapters = ["three", "extra"]')
    page = course.build_site().parse_page("extra.en.html")
    assert "Theorem 3.1" in page.text and "Lemma 1. By Theorem 2.1" in page.text
    assert course.warnings == []


def test_chapter_edit_changes_only_documents_containing_it(course):
    before = course.build_site().files
    course.write("report/en/two.md", course.read("../report/en/two.md").replace("MIDDLE", "NEWER"))
    changed = get_differing_files(before, course.build_site().files)
    assert [name for name in changed if name.endswith(".html")] == [
        "handout.en.html",
        "week-2.en.html",
    ]


def test_check_and_diff_detect_edit_after_only_build(course, command, monkeypatch):
    course.build_site(only="week-2")
    assert command("check", course.directory)[0] == 0
    course.write("report/en/two.md", course.read("../report/en/two.md").replace("MIDDLE", "NEWER"))
    assert command("check", course.directory)[0] == 1
    monkeypatch.chdir(course.directory)
    assert "NEWER" in vcreport.diff(course.output).view("text")


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[documents.x]\nchapters = ["tow"]', "documents.x.chapters: there is no report/en/tow.md"),
        ('[documents.x]\nchapter = ["two"]', "documents.x.chapter is not a setting; did you mean"),
        ("[documents.x]", "documents.x.chapters is missing"),
        ('[documents.x]\nchapters = ["two"]\nkind = "slide"', "documents.x.kind"),
        ('[documents.x]\nchapters = ["two"]\nvariants = 2', "only a sheet has variants"),
        ('[documents."../x"]\nchapters = ["two"]', "is used as a file name"),
        ('[documents.handout]\nchapters = ["two"]', "the name of another file"),
        ('[documents.Week-1]\nchapters = ["two"]', "the name of another file"),
        ('[documents.figures]\nchapters = ["two"]', "the name of another file"),
    ],
)
def test_invalid_document_table_is_rejected(course, tables, message):
    course.write_settings(tables)
    assert message in course.get_build_error()


@pytest.mark.parametrize("only", ["week-9", "", [], "week-1,"])
def test_only_option_rejects_unknown_document(course, only):
    assert "--only: there is no document" in course.get_build_error(only=only)
    assert not course.output.exists()
