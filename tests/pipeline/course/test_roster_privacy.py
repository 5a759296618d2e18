"""Test that a roster's names give safe file names and appear only in each student's sheet."""

import csv
import re

import pytest

SHEET_TABLE = '[documents.hw]\nkind = "sheet"\nchapters = ["hw"]\nvariants = "roster.csv"'


def test_student_name_is_sanitized_and_appears_only_in_their_sheet(course, site_factory):
    names = [
        "../../Upward",
        "CON",
        "***",
        "O'Neil <b>&",
        "=SUM(A1)",
        "欧阳锋",
        "长" * 120,
        "-rf.",
        "Zoë",
    ]
    course.write("report/data/roster.csv", "\n".join(["name", *names]))
    course.write("report/en/hw.md", "# For {{ variant }}\n\nWords.\n")
    course.write_settings(SHEET_TABLE)
    site = course.build_site(keys=course.directory / "keys")
    pages = [name for name in site.files if name.startswith("hw/") and ".en." in name]
    assert "hw/index.htm" in site.files
    keys = site_factory(course.directory / "keys")
    key_pages = [name for name in keys.files if name.startswith("hw/")]
    assert len(pages) == len(key_pages) == len(names) and "hw/CON.en.html" not in key_pages
    assert all(name.count("/") == 1 and len(name.encode()) < 200 for name in key_pages)
    assert all(re.fullmatch(r"hw/[0-9a-f]{24}\.en\.html", name) for name in pages)
    rows = csv.DictReader(keys.files["hw.links.csv"].decode("utf-8-sig").splitlines())
    paths = {row["name"]: row["path"] for row in rows}
    assert "'=SUM(A1)" in paths
    assert "Name: O'Neil <b>&" in site.parse_page(paths["O'Neil <b>&"]).text
    for part, name in {"Upward": "../../Upward", "欧阳锋": "欧阳锋", "Neil": "O'Neil <b>&"}.items():
        assert site.find_files_containing(part) == [paths[name]]
    assert site.find_dead_links() == []
    assert keys.find_dead_links() == []

    course.write("report/data/roster.csv", "name\nZoë\n")
    assert [
        name for name in course.build_site().files if name.startswith("hw/") and ".en." in name
    ] == [paths["Zoë"]]


@pytest.mark.parametrize("markup", ["[all](../data/roster.csv)", "![all](../data/roster.csv)"])
def test_linking_or_embedding_roster_is_rejected(course, markup):
    course.write("report/data/roster.csv", "name\nAnn\n")
    course.write("report/en/hw.md", f"# Homework\n\n{markup}\n")
    course.write_settings(SHEET_TABLE)
    assert "hw.md:3: report/data/roster.csv is a sheet's roster" in course.get_build_error()
