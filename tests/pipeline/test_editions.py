"""Test the Markdown, paired and single-language editions of a chapter."""

import re

import pytest
from page_text import read_main_html


def test_markdown_edition_has_numbers_references_and_github_math(project):
    project.write_chapter(
        "::: lemma {#a} Name\nIf $x$ is in $\\{1\\}$ then\n$$\ny\n$$ (e)\n:::\n\nBy [](#a), <i>."
    )
    project.build()
    assert project.read("handout.en.md").partition("-->\n\n")[2] == (
        "## 1 Mine\n\n**Lemma 1.1 (Name).**\n\nIf $x$ is in $`\\{1\\}`$ then\n\n"
        "```math\ny \\tag{1.1}\n```\n\nBy Lemma 1.1, \\<i>.\n"
    )


@pytest.mark.parametrize(
    ("english_source", "expected_rows"),
    [
        ("A\n\n$$x$$\n\n## S\n\nB", ["h1", "paragraph", "h2", "paragraph"]),
        ("A\n\n$$x$$\n\n## S\n\nB\n\nC", ["h1", "paragraph", "h2", "paragraph"]),
        ("A\n\nA\n\n$$x$$\n\n## S\n\nB", ["h1", "section", "h2", "paragraph"]),
        ("A\n\n$$x$$", ["h1", "section"]),
    ],
)
def test_paired_edition_with_unequal_blocks_pairs_sections(project, english_source, expected_rows):
    project.write("report/zh/mine.md", "# 我的\n\n甲\n\n$$x$$\n\n## 节\n\n乙\n")
    project.write_chapter(english_source)
    project.build(languages="zh-en")
    page = read_main_html(project, "zh-en")
    assert re.findall(r'class="pair pair-(\w+)', page) == expected_rows
    assert all(text in page for text in ("甲", "乙", *re.findall("[ABC]", english_source)))
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))


def test_paired_edition_prints_identical_cited_paragraph_once(project):
    project.write_settings('citations = "numeric"')
    project.write("report/zh/mine.md", "# 我的\n\n`same`[@cover1965]\n")
    project.write_chapter("`same`[@cover1965]")
    project.build(languages="zh-en")
    assert read_main_html(project, "zh-en").count("<code>same</code>") == 1


def test_untranslated_chapter_appears_once_in_each_edition(project):
    project.build(languages="zh,en,zh-en")
    for edition in ("zh", "en", "zh-en"):
        assert read_main_html(project, edition).count("Some words.") == 1
        assert '<section class="chapter" lang="en">' in read_main_html(project, edition)
