"""Test that the manual's examples run, and that its links resolve."""

import doctest
import re

import pytest
from support import ROOT, load_default_project

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_python_examples_pass_doctest():
    result = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 0 and result.failed == 0


def test_settings_example_builds(project):
    manual = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    project.write("report/report.toml", re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    project.write("report/en/my-notes.md", "# Notes")
    project.build()
    assert "kite" in project.read("handout.en.md")


def test_chapter_example_builds(project):
    manual = (ROOT / "docs/chapters.md").read_text(encoding="utf-8")
    project.write_settings(chapters='["one-hypothesis", "mine"]')
    project.write("report/en/mine.md", re.search(r"```markdown\n(.*?)```", manual, re.DOTALL)[1])
    assert list(project.build(formats="html,pdf", solutions=False).notices) == []
    text = project.read("handout.en.md")
    assert "**Table 2.1.** The sizes that (2.1) gives" in text and "in Figure 2.1 is above" in text
    assert "multiplied by four" not in text and "Last year" not in text


def test_every_setting_is_documented():
    manual = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    tables = {
        name: keys
        for name, keys in load_default_project().config.items()
        if name not in ("seed", "point_sets")
    }
    for table, keys in tables.items():
        rows = "".join(row for row in manual.splitlines() if row.startswith(f"| `{table}."))
        assert [key for key in keys if f"{key}`" not in rows] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
