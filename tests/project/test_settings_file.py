"""Test report.toml and --set: the accepted values, and the error messages for the others."""

import json

import pytest
from support import load_default_project, load_settings

from vcreport import InputError


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("[hoeffding]\ngama = 0.1", "hoeffding.gama is not a setting; did you mean gamma?"),
        ("[hoefding]\ngamma = 0.1", "did you mean hoeffding?"),
        ("gamma = 0.1", "handout.gamma is not a setting; did you mean hoeffding.gamma?"),
        ("[hoeffding]\ngamma = nan", "hoeffding.gamma: found NaN;"),
        ("[hoeffding]\ngamma = true", "hoeffding.gamma: found true;"),
        ("[hoeffding]\ngamma = 1e-99999999", "hoeffding.gamma: found 1E-99999999;"),
        ("[hoeffding]\nrates = []", "hoeffding.rates: found []; must list from 1 to"),
        ("[hoeffding]\nrates = [0.5, 0.50]", "must not repeat"),
        ("[hoeffding]\nrates = [0.5, 1.5]", "rates, entry 2: found 1.5; must be from 0 to 1"),
        ("[hoeffding]\nrates = 0.5", "must be a list"),
        ('[uniform]\ntrials = "many"', 'uniform.trials: found "many"; must be a whole number'),
        ("[uniform]\ntrials = 10_000_000_000", "uniform.trials: found 10000000000; must be from"),
        ("[uniform]\ntrials = 1_000_000\n[symmetrization]\nsample_size = 900_000", "at most"),
        ("[point_sets.a]\npoints = [1]", "point_sets.a.class is missing"),
        ('[point_sets.a]\nclas = "interval"\npoints = [1]', "did you mean class?"),
        ("[point_sets.square]\npoints = [[0, 0], [1]]", "point_sets.square"),
        ('point_sets = ["sqare"]', "handout.point_sets lists 'sqare'"),
        ('paper = "B5"', "handout.paper: found \"B5\"; must be 'A4' or 'Letter'"),
        ('languages = ["fr"]', "must be 'zh' or 'en'"),
        ("seed = 3", "move seed above the first [table]"),
        ("[hoeffding]\ngamma = .1", "write 0.1, not .1"),
        ("[hoeffding]\ngamma = 1/3", 'as "1/3"'),
        ('title = "\\theta"', "backslash written twice"),
        ('title = "\\gamma"', "write a backslash twice"),
        ("title = 3", "handout.title: found 3; must be one line"),
        ('title = {fr = "x"}', "handout.title.fr"),
        ('author = "😀"', "handout.author: the handout's fonts have no glyph"),
        ("[hoeffding]\nrates = [0.5，0.1]", "report.toml:4: found the full-width"),
        ("author = “王”", "report.toml:3: found the full-width or typographic character '“'"),
        ("[point_sets.方形]", "report.toml:3: not valid TOML"),
        (f"seed = {'9' * 5000}", "too many digits"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_setting_reports_file_and_cause(project, text, expected_message):
    project.write_settings(text)
    error = project.get_build_error()
    assert error.startswith("report/report.toml")
    assert expected_message in error
    assert not project.output.exists()


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_non_utf8_file_reports_likely_encoding(project, encoding):
    project.write("report/report.toml", '[handout]\nauthor = "王老师"\n'.encode(encoding))
    assert "not UTF-8 (it may be GBK" in project.get_build_error()


def test_bom_and_crlf_do_not_change_output(project):
    project.write_settings('author = "王"')
    project.write_chapter("::: theorem\nOne\ntwo.\n:::\n\n$$\nx\n$$")
    project.build()
    for path in (project.directory / "report/report.toml", project.directory / "report/en/mine.md"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert project.build().written == []


def test_single_language_setting_builds_one_edition(project):
    project.write_settings('languages = ["en"]')
    handout_paths = [
        path for path in project.build(languages=None).files if path.startswith("handout")
    ]
    assert handout_paths == ["handout.en.html", "handout.en.md"]


def test_unknown_chapter_suggests_similar_name(project):
    project.write_settings(chapters='["saur"]')
    assert "did you mean sauer?" in project.get_build_error()


def test_oversized_chapter_is_rejected(project):
    project.write_chapter("word " * 300_000)
    assert (
        project.get_build_error() == "report/en/mine.md: this file is larger than the limit of 1 MB"
    )


def test_settings_file_outside_report_directory_is_rejected(project):
    (project.directory / "report/report.toml").rename(project.directory / "report.toml")
    assert "would be ignored" in project.get_build_error()


@pytest.mark.parametrize(
    ("override", "expected_author"),
    [
        ('handout.author="A B"', "A B"),
        ("handout.author=A B", "A B"),
        ("handout.author=C# 入门", "C# 入门"),
        ("handout.author=2027-01-02", "2027-01-02"),
        ('handout.author={zh = "甲", en = "A"}', {"zh": "甲", "en": "A"}),
    ],
)
def test_override_accepts_toml_value_or_bare_text(override, expected_author):
    assert load_default_project(override).config["handout"]["author"] == expected_author


@pytest.mark.parametrize(
    ("override", "expected_message"),
    [
        ("seed", "write KEY=VALUE"),
        ("hoeffding.gamma=2", "hoeffding.gamma: found 2"),
        ("hoeffding.rates=[0.1,", "not valid TOML"),
        ("hoeffding.gamma.x=1", "hoeffding.gamma"),
    ],
)
def test_invalid_override_reports_option_and_cause(override, expected_message):
    with pytest.raises(InputError) as raised:
        load_settings(override)
    assert str(raised.value).startswith("--set: ")
    assert expected_message in str(raised.value)


def test_results_store_exact_settings_and_only_selected_point_sets(project):
    project.write_settings(
        'point_sets = ["square"]\n[point_sets.square]\n'
        'points = [[0.1, 1e30], ["1/3", 0.1234567890123456789]]'
    )
    project.write_chapter("{{ demos.point_sets | length }}")
    project.build()
    point_sets = json.loads(project.read("results.json"))["config"]["point_sets"]
    expected_points = [[0.1, str(10**30)], ["1/3", "0.1234567890123456789"]]
    assert point_sets == {"square": {"class": "halfplane", "points": expected_points}}


def test_unknown_label_suggests_similar_name(project):
    project.write("report/labels/page.toml", '[en]\ncontent = "Index"')
    assert "en.content is not a label; did you mean contents?" in project.get_build_error()
