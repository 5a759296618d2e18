"""Test the comparison of a chapter's two versions in a build."""

import pytest

GAMMA, DELTA = "{{ config.hoeffding.gamma }}", "{{ config.hoeffding.delta }}"
SHEET = '[documents.homework]\nkind = "sheet"\nchapters = ["sheet"]\nvariants = 2'


def get_warnings(project, **options):
    return project.build(**{"languages": "zh,en", "formats": "md", **options}).notices


@pytest.mark.parametrize(
    ("zh", "en"),
    [
        ("抛四十次。", "Toss it 40 times."),
        ("抛 125 次，再抛 2 次。", "Toss it one hundred and twenty-five times, then twice."),
        ("三个点", "three points"),
        ("共 300 万个，其中 1 万个有误。", "Of 3 million, 10,000 are wrong."),
        ("三万五千个，百分之五，七成，零点五", "35000 of them, 5%, 70%, 0.5"),
        ("２０２７ 年 3 月 8 日下午 3 点", "March 8th, 2027 at 15:00"),
        ("20 世纪 70 年代", "In the 1970s"),
        ("一半，第 2 个", "50% of the second"),
        ("取 $40$ 个点，$0.50$。", "Take 0.5 and 40 points."),
        ("$x > 0$。\n\n绝对值最大。", "$x > 0$.\n\nIt is furthest from 0."),
        ("3～5 个", "3-5 of them"),
        ("若 $b$ 且 $a \\leq x^{2}$。", "If $a\\le x^2,$ and $b$."),
        ("$$x = 1 \\quad \\text{若 } y > 0$$", "$$\\text{if } y>0, \\; x=1.$$"),
        ("$a < 1$，$b < 2$", "$a < 1, b < 2$"),
        ("样本量 $m$。\n\n它很大。", "The size $m$.\n\nSo $m$ is large."),
        ("有 $a+b$。有 $c+d$。", "We have $a+b$.\n\nWe have $c+d$."),
        ("甲 $a+b$。\n\n乙 $c+d$。", "B $c+d$.\n\nA $a+b$."),
        (f"容差 {GAMMA}", "{% set g = config.hoeffding.gamma %}{{ g }} unit{{ 's' if g else '' }}"),
        ("文字 <!-- 12 -->", "Text {# 13 #}"),
    ],
)
def test_difference_of_language_produces_no_warning(project, write_versions, zh, en):
    write_versions(zh, en)
    assert get_warnings(project) == []


@pytest.mark.parametrize(
    ("zh", "en", "expected"),
    [
        ("抛 40 次。", "Toss it 400 times.", "400, but report/zh/mine.md:3 has the number 40;"),
        ("抛四十次。", "Toss it 400 times.", "the number 400, but report/zh/mine.md:3 does not"),
        ("$x > 0$。\n\n取 0。", "$x > 0$.\n\nTake 7.", "has the number 0"),
        ("温度 -5", "It is 5", "has the number -5"),
        ("$a + b$", "$a - b$", "$a - b$, but report/zh/mine.md:3 has the formula $a + b$"),
        ("大小为 $m$", "Size $n$", "$n$, but report/zh/mine.md:3 has the formula $m$"),
        ("大小", "Size $n$", "the formula $n$"),
        (GAMMA, DELTA, "hoeffding.delta, but report/zh/mine.md:3 has the value config.hoeffding"),
        ("0.1", GAMMA, "the value config.hoeffding.gamma"),
        (GAMMA, "{{ config.hoeffding.gamma * 2 }}", "printed differently"),
        ("对。", '{% claim "hoeffding.vacuous" %}Yes.{% endclaim %}', "claim hoeffding.vacuous"),
        ("![图](figure:sauer)", "![Plot](figure:hoeffding)", "has figure:sauer"),
        ("文字", "Text\n\n::: theorem\n$x > 17$\n:::", "a numbered theorem"),
        ("::: lemma\n真\n:::", "::: theorem\nTrue\n:::", "a numbered lemma"),
        ("$$x = y$$", "$$x = y$$ (eq-x)", "the equation #eq-x"),
        ("文字", "Text\n\n## More\n\nText", "a numbered section"),
        ("::: exercise {points=4}\n问\n:::", "::: exercise {points=5}\nAsk\n:::", "points=5"),
        (
            "::: lemma {#a}\n甲\n:::\n\n::: lemma {#b}\n乙\n:::",
            "::: lemma {#b}\nB\n:::\n\n::: lemma {#a}\nA\n:::",
            "the lemma #b first",
        ),
    ],
)
def test_difference_of_content_produces_warning(project, write_versions, zh, en, expected):
    write_versions(zh, en)
    assert expected in "\n".join(get_warnings(project))


@pytest.mark.parametrize("options", [{}, {"languages": "en"}, {"solutions": False}])
def test_mismatch_in_any_build_reports_both_lines(project, write_versions, options):
    write_versions(
        "引言。\n\n::: solution\n抛 40 次。\n:::",
        "An\nintroduction.\n\n::: solution\nToss it\n400 times.\n:::",
    )
    (warning,) = get_warnings(project, **options)
    assert warning.startswith("report/en/mine.md:8: ") and "report/zh/mine.md:6 " in warning


def test_error_in_unbuilt_language_does_not_fail_build(project, write_versions):
    write_versions("{{ missing }}", "Text")
    assert get_warnings(project, languages="en") == []


def test_demo_of_unbuilt_language_is_not_published(project, write_versions):
    write_versions("{{ demos.sauer.n }}", "Text")
    assert "demos.sauer.n" in get_warnings(project, languages="en")[0]
    assert '"sauer.' not in project.read("results.json")


def test_one_language_chapter_produces_no_warning(project):
    project.write_chapter("Toss it 40 times: $a + b$.")
    assert get_warnings(project) == []


def test_replaced_builtin_language_is_compared_only_if_other_is_built(project):
    project.write_settings(chapters='["mine", "further-reading"]')
    project.write("report/en/further-reading.md", "# Reading\n\nRead 77 books.\n")
    assert get_warnings(project, languages="en") == []
    assert "report/zh/further-reading.md:" in "\n".join(get_warnings(project))


def test_sheet_mismatch_is_reported_once(project):
    project.write_settings(SHEET)
    project.write("report/zh/sheet.md", "# 作业\n\n{{ variant }}：抛 40 次。\n")
    project.write("report/en/sheet.md", "# Homework\n\n{{ variant }}: toss it 400 times.\n")
    (warning,) = get_warnings(project, formats="html")
    assert warning.startswith("report/en/sheet.md:3: ")


def test_many_mismatches_are_truncated(project, write_versions):
    write_versions("文字", "\n\n".join(f"Number {number}." for number in range(100, 130)))
    warnings = get_warnings(project)
    assert len(warnings) == 11 and "30 items in total" in warnings[-1]


def test_accepted_difference_survives_edits_and_hides_no_other(project, write_versions, command):
    write_versions("价格 70 元。\n\n抛 40 次。", "It costs 10 dollars.\n\nToss it 40 times.")
    assert "Accepted as deliberate" in command("translations", project.directory, "--accept")[1]
    project.write_chapter("New.\n\nThe price is 10 dollars.\n\nToss it 40 times.")
    assert get_warnings(project) == []
    assert not list(project.output.rglob("*translations*"))
    project.write_chapter("It costs 10 dollars.\n\nToss it 400 times.")
    (warning,) = get_warnings(project)
    assert "400" in warning


def test_accepted_extra_theorem_does_not_hide_second(project, write_versions, command):
    theorem = "::: theorem\nTrue.\n:::\n\n"
    write_versions("文字", f"Text\n\n{theorem}")
    command("translations", project.directory, "--accept")
    assert get_warnings(project) == []
    project.write_chapter(f"Text\n\n{theorem * 2}")
    assert get_warnings(project)[-1].startswith("report/en/mine.md:9: ")


def test_label_missing_from_built_language_produces_warning(project):
    project.write_chapter("{{ labels.mine.a }} {{ labels.mine.b }}")
    project.write("report/labels/mine.toml", '[zh]\na = "甲"\nb = "乙"\n[en]\na = "A"\n')
    (warning,) = get_warnings(project)
    assert warning.startswith("report/labels/mine.toml:3: the label b is missing from [en]")
    assert get_warnings(project, languages="zh") == []


def test_labels_of_one_language_project_produce_no_warning(project):
    project.write_chapter("{{ labels.mine.a }}")
    project.write("report/labels/mine.toml", '[en]\na = "A"\n')
    project.write("report/labels/page.toml", '[en.kinds]\nconjecture = "Conjecture"\n')
    assert get_warnings(project) == []
