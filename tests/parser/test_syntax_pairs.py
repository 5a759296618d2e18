"""Test the titled pairs of source and expected output in pairs/. A body starts at line 3."""

from pathlib import Path

import cmarkgfm
import pytest
from chapter_bench import link_chapter, render_simplified_html
from cmarkgfm.cmark import Options
from markdown_it.utils import read_fixture_file

from vcreport import InputError


def parametrize_pairs(name):
    """Return a decorator that runs a test on each pair in pairs/`name`.txt."""
    fixtures = read_fixture_file(Path(__file__).with_name("pairs") / f"{name}.txt")
    cases = [
        pytest.param(source, expected.strip(), id=title) for _, title, source, expected in fixtures
    ]
    return pytest.mark.parametrize(("source", "expected"), cases)


@parametrize_pairs("text")
def test_inline_syntax_renders_expected_html(source, expected):
    assert render_simplified_html(f"# Mine\n\n{source}")[1:] == expected.splitlines()


@parametrize_pairs("blocks")
def test_block_syntax_renders_expected_html(source, expected):
    assert render_simplified_html(f"# Mine\n\n{source}")[1:] == expected.splitlines()


@parametrize_pairs("chinese")
def test_chinese_source_renders_expected_html(source, expected):
    assert render_simplified_html(f"# 我的\n\n{source}", "zh")[1:] == expected.splitlines()


@parametrize_pairs("titles")
def test_title_syntax_renders_expected_html(source, expected):
    assert render_simplified_html(source) == expected.splitlines()


@parametrize_pairs("stripped_solutions")
def test_student_chapter_omits_solutions(source, expected):
    assert (
        render_simplified_html(f"# Mine\n\n{source}", solutions=False)[1:] == expected.splitlines()
    )


@parametrize_pairs("rejected")
def test_invalid_source_is_rejected_at_its_line(source, expected):
    line, _, expected_message = expected.partition(": ")
    with pytest.raises(InputError) as raised:
        render_simplified_html(f"# Mine\n\n{source}", solutions=False)
    assert (raised.value.file, raised.value.line) == ("report/en/mine.md", int(line))
    assert expected_message in raised.value.message


@parametrize_pairs("github")
def test_markdown_edition_renders_expected_html_on_github(source, expected):
    markdown = link_chapter(f"# Mine\n\n{source}").markdown.partition("\n\n")[2]
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    page = cmarkgfm.github_flavored_markdown_to_html(markdown, options)
    assert expected in page.replace("\n", "")
