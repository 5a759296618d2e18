"""Test exercise sheets: variants, answer keys, and the absence of answers from the output."""

import csv
import json
import re

import pytest
from support import get_differing_files, read_directory

from vcreport.pipeline import sheets

DEMO = """
import vcreport as vc
from matplotlib.figure import Figure

class Settings(vc.Settings):
    offset: int = 90000000

def run(settings, context):
    n = 1000 + int(8000 * context.stream().random())
    answer = settings.offset + n
    rows = [{"n": n, "answer": answer}]
    claim = vc.theorem("quiz.right", True, answer=answer)
    return vc.Outcome({"n": n, "answer": answer, "rows": vc.Table(("n",), rows)}, [claim])

def draw(values, labels):
    figure = Figure()
    figure.add_subplot(title=f"HIDDENPLOT {values['answer']}")
    return figure
"""
SHEET = """\
# Quiz

::: exercise {#ex-add points=2.5 space=3cm} Adding
Take n={{ demos.quiz.n }}, and use [](#thm-two).

(a) Add.
(b) Check.

::: solution
HIDDENTEXT {{ demos.quiz.answer }}.
:::
:::

::: exercise {points=4}
Say more.
:::

::: solution
=HIDDENTOO
:::
"""
ANSWER_PATTERN = re.compile(rb"(?<![\w.+/])9000\d{4}(?![\w+/])")


@pytest.fixture
def quiz(course):
    """Add the sheet `quiz`, whose answers contain HIDDEN or match `ANSWER_PATTERN`."""
    course.write("report/demos/quiz.py", DEMO)
    course.write("report/en/quiz.md", SHEET)
    course.keys = course.directory / "keys"

    def configure_sheet(variants='variants = ["A", "B"]', **settings):
        course.write_settings(
            f'[documents.quiz]\nkind = "sheet"\nchapters = ["quiz"]\n{variants}', **settings
        )

    course.configure_sheet = configure_sheet
    configure_sheet()
    return course


def read_question_number(site, stem):
    return int(re.search(r"n=(\d+)", site.parse_page(f"{stem}.en.html").text)[1])


def find_leaked_answers(site):
    return site.find_files_containing("HIDDEN") + [
        name for name, content in site.files.items() if ANSWER_PATTERN.search(content)
    ]


def read_answer_rows(keys_directory):
    with (keys_directory / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_sheet_shows_points_total_name_line_and_answer_space(quiz):
    site = quiz.build_site()
    page = site.parse_page("quiz/A.en.html")
    for expected_text in (
        "Name:",
        "Variant A",
        "Total: 6.5 points",
        "Exercise 1 (Adding; 2.5 points)",
        "(b)",
    ):
        assert expected_text in page.text
    assert b'class="answer-space" style="height:3cm"' in site.files["quiz/A.en.html"]
    assert ["../week-2.en.html#thm-two", "Theorem 2.1"] in page.links
    assert ["quiz/B.en.html", "HTML"] in site.parse_page("index.html").links
    assert site.find_dead_links() == quiz.warnings == []


def test_variant_values_depend_only_on_name_and_secret(quiz):
    first_site = quiz.build_site()
    assert read_question_number(first_site, "quiz/A") != read_question_number(first_site, "quiz/B")
    quiz.configure_sheet('variants = ["C", "B", "A"]')
    second_site = quiz.build_site(cache=False)
    assert all(
        first_site.files[f"quiz/{variant}.en.html"] == second_site.files[f"quiz/{variant}.en.html"]
        for variant in "AB"
    )
    assert read_question_number(
        quiz.build_site(overrides="secret=other"), "quiz/A"
    ) != read_question_number(first_site, "quiz/A")


def test_each_key_answers_its_variant(quiz, site_factory):
    published = quiz.build_site(keys=quiz.keys)
    keys, rows = site_factory(quiz.keys), read_answer_rows(quiz.keys)
    assert [(row["variant"], row["exercise"], row["points"]) for row in rows] == [
        (variant, *rest) for variant in "AB" for rest in (("1", "2.5"), ("2", "4"))
    ]
    for variant, row in zip("AB", rows[::2], strict=True):
        answer = 90000000 + read_question_number(published, f"quiz/{variant}")
        assert f"HIDDENTEXT {answer}" in keys.parse_page(f"quiz/{variant}.en.html").text
        assert row["answers"] == f"answer = {answer}"
    assert rows[1]["solution_en"] == "'=HIDDENTOO"
    assert keys.files["quiz/A.en.html"].count(b'<details class="box solution" open>') == 2
    assert keys.find_dead_links() == []
    assert get_differing_files(published.files, quiz.build_site().files) == []

    quiz.configure_sheet('variants = ["A"]')
    quiz.build_site(keys=quiz.keys, solutions=False)
    assert sorted(read_directory(quiz.keys)) == ["answers.csv", "manifest.json", "quiz/A.en.html"]
    assert site_factory(quiz.keys).find_files_containing("HIDDENTEXT") == [
        "answers.csv",
        "quiz/A.en.html",
    ]


@pytest.mark.parametrize("variants", ['variants = ["A"]', "", 'languages = ["zh"]'])
@pytest.mark.parametrize("in_handout", [False, True])
def test_output_has_no_answers_under_any_option(quiz, site_factory, variants, in_handout):
    quiz.write("report/files/HIDDENFILE.txt", "HIDDENATTACHED")
    quiz.write(
        "report/en/HIDDEN.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    )
    hidden_content = (
        "::: solution\n![a](figure:quiz) ![b](HIDDEN.svg) [c](../files/HIDDENFILE.txt)\n"
        '{% claim "quiz.right" %}HIDDENCLAIM {{ c.answer }}{% endclaim %}\n:::\n'
        "{% if solutions %}HIDDENBRANCH{% endif %}\n"
    )
    quiz.write("report/en/quiz.md", f"{SHEET}\n{hidden_content}")
    chapters = '["one", "two", "three", "quiz"]' if in_handout else '["one", "two", "three"]'
    quiz.configure_sheet(variants, chapters=chapters)
    for options in ({}, {"only": "handout"}, {"figures": "png"}, {"solutions": False}):
        assert find_leaked_answers(quiz.build_site(keys=quiz.keys, **options)) == [], options
    if "zh" not in variants:
        assert len(find_leaked_answers(site_factory(quiz.keys))) >= 3


def test_output_is_independent_of_solution_text(quiz):
    quiz.configure_sheet(chapters='["one", "two", "three", "quiz"]')
    before = quiz.build_site().files
    quiz.write("report/en/quiz.md", SHEET.replace("HIDDENTEXT", "Quite another"))
    assert get_differing_files(before, quiz.build_site().files) == []


def test_results_omit_unpublished_user_demo_and_keep_other_demos(quiz):
    quiz.write("report/demos/next_week.py", DEMO.replace("quiz.right", "next_week.right"))
    chapter = (quiz.directory / "report/en/three.md").read_text("utf-8")
    quiz.write("report/en/three.md", chapter + "\n{{ demos.growth | length }}")
    site = quiz.build_site()
    assert find_leaked_answers(site) == []
    demos = json.loads(site.files["results.json"])["demos"]
    assert demos["growth"] and not {"next_week", "quiz", "solutions"} & demos.keys()


def test_exercise_included_from_sheet_has_no_solution(quiz):
    quiz.write("report/en/three.md", "# T {#thm-three}\n\n::: exercise {from=quiz#ex-add}\n:::\n")
    site = quiz.build_site()
    assert "Take n=" in site.parse_page("handout.en.html").text
    assert find_leaked_answers(site) == []


def test_included_exercise_with_published_solution_is_rejected(quiz, site_factory):
    exercise = "::: exercise {#ex-old} Old\nASKED\n:::\n\n::: solution\nSOLVED\n:::\n"
    quiz.write("report/en/three.md", f"# T {{#thm-three}}\n\n{exercise}")
    quiz.write(
        "report/en/quiz.md", "# Q\n\n::: exercise {from=three#ex-old points=1}\nMore.\n:::\n"
    )
    assert re.search(
        r"quiz\.md:3: students could read .* report/en/three\.md:7", quiz.get_build_error()
    )
    published = quiz.build_site(solutions=False, keys=quiz.keys)
    assert "(Old; 1 point). ASKED" in published.parse_page("quiz/A.en.html").text
    assert published.find_files_containing("SOLVED") == []
    assert re.search(
        r"ASKED\s*More\.\s*Solution\.\s*SOLVED",
        site_factory(quiz.keys).parse_page("quiz/A.en.html").text,
    )


def test_appendix_solution_appears_only_in_key(quiz, site_factory):
    quiz.write("report/en/quiz.md", "# Quiz\n\n::: exercise {#ex-own}\nAsked.\n:::\n")
    quiz.write("report/en/solutions.md", "# Answers\n\n::: solution [](#ex-own)\nHIDDEN\n:::\n")
    quiz.configure_sheet(chapters='["one", "two", "three", "solutions"]')
    assert find_leaked_answers(quiz.build_site()) == []
    assert find_leaked_answers(quiz.build_site(solutions=False, keys=quiz.keys)) == []
    assert "quiz/A.en.html" in find_leaked_answers(site_factory(quiz.keys))


def test_self_checks_sheet_has_keys_and_leaves_appendix_unchanged(course):
    course.write_settings(chapters='["self-checks", "solutions"]')
    appendix = course.build_site().files["handout.en.md"]
    sheet = '[documents.test]\nkind = "sheet"\nchapters = ["self-checks"]\nvariants = 2'
    course.write_settings(sheet, chapters='["self-checks", "solutions"]')
    published = course.build_site(keys=course.directory / "keys")
    assert published.files["handout.en.md"] == appendix
    rows = read_answer_rows(course.directory / "keys")
    assert len(rows) == 16
    assert all(row["answers"] and row["solution_en"] for row in rows)
    assert "Solution" not in published.parse_page("test/1.en.html").text


def test_chapter_can_branch_on_variant_name(quiz):
    quiz.write("report/en/quiz.md", '# Quiz {{ variant }}\n\nn={{ {"A": 3, "B": 5}[variant] }}\n')
    site = quiz.build_site()
    assert [read_question_number(site, f"quiz/{variant}") for variant in "AB"] == [3, 5]
    quiz.configure_sheet('variants = ["A", "B", "C"]')
    assert re.search(r"quiz\.md:3: .*in the variant 'C' of quiz", quiz.get_build_error())


def test_demo_read_by_computed_name_varies_per_variant(quiz):
    quiz.write("report/en/quiz.md", '# Quiz\n\nn={{ demos["qu" ~ "iz"].n }}\n')
    site = quiz.build_site()
    assert read_question_number(site, "quiz/A") != read_question_number(site, "quiz/B")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("report/demos/quiz.py", "1000 +", "1001 +"),
        ("report/en/quiz.md", "Say more", "Say less"),
        ("report/en/two.md", "# Middle\n", "# Middle\n\n::: lemma\nNew.\n:::\n"),
        ("report/report.toml", 'chapters = ["two"]', 'chapters = ["three"]'),
        ("report/report.toml", "[handout]", '[handout]\ncourse = "New"'),
    ],
)
def test_source_edit_invalidates_cached_sheet(quiz, file, old, new):
    before = quiz.build_site().files["quiz/A.en.html"]
    quiz.write(file, quiz.read(f"../{file}").replace(old, new))
    assert quiz.build_site().files["quiz/A.en.html"] != before


@pytest.mark.parametrize("random_expression", ["context.stream().random()", "0"])
def test_external_file_edit_invalidates_cached_sheet(quiz, random_expression):
    demo = DEMO.replace("1000 +", 'int(Path("n.txt").read_text()) +')
    demo = demo.replace("context.stream().random()", random_expression)
    quiz.write("report/demos/quiz.py", f"from pathlib import Path\n{demo}")
    quiz.write("n.txt", "1000")
    before = read_question_number(quiz.build_site(), "quiz/A")
    quiz.write("n.txt", "1001")
    assert read_question_number(quiz.build_site(), "quiz/A") == before + 1


def test_new_variant_or_notes_edit_rewrites_no_other_variant(quiz, monkeypatch):
    quiz.build_site()
    written_variants, write_variant = set(), sheets._build_variant
    monkeypatch.setattr(
        sheets,
        "_build_variant",
        lambda context, job: (
            written_variants.add(context.variant.name) or write_variant(context, job)
        ),
    )
    quiz.configure_sheet('variants = ["A", "B", "Newcomer"]')
    quiz.write("report/en/two.md", quiz.read("../report/en/two.md").replace("MIDDLE", "NEWER"))
    quiz.build_site()
    assert written_variants == {"Newcomer"}


def test_check_and_diff_detect_sheet_edit(quiz, command, monkeypatch):
    quiz.build_site(keys=quiz.keys)
    assert command("check", quiz.directory)[0] == 0
    quiz.write("report/en/quiz.md", SHEET.replace("Say more", "Say NEWER"))
    monkeypatch.chdir(quiz.directory)
    assert command("check")[0] == 1
    status, report, _ = command("diff", "output")
    assert status == 1 and "NEWER" in report and "HIDDEN" not in report


@pytest.mark.parametrize(
    "keys_path",
    ["output", "output/keys", "Output/keys", "x/../output/a/b", "link/keys", ".", "report/k"],
)
def test_keys_directory_in_output_or_sources_is_rejected(quiz, keys_path):
    quiz.output.mkdir()
    (quiz.directory / "link").symlink_to(quiz.output)
    assert re.search(
        "must not be one inside|inside the project's source directories",
        quiz.get_build_error(keys=quiz.directory / keys_path),
    )
    assert read_directory(quiz.output) == {}


def test_keys_directory_in_other_build_output_is_rejected(quiz):
    quiz.build(output=quiz.directory / "site")
    assert "the output directory of a build" in quiz.get_build_error(
        keys=quiz.directory / "site" / "keys"
    )


@pytest.mark.parametrize(
    ("attribute", "message"),
    [
        ("space=lots", "write a height up to 20cm"),
        ("space=90cm", "write a height up to 20cm"),
        ("slides=maybe", "write true or false"),
        ("from=ex-radon", "from=CHAPTER#NAME"),
        ("from=self-checks#ex-radom", "did you mean ex-radon?"),
    ],
)
def test_invalid_exercise_attribute_reports_its_line(quiz, attribute, message):
    quiz.write("report/en/quiz.md", f"# Q\n\n::: exercise {{{attribute}}}\nA.\n:::\n")
    error = quiz.get_build_error()
    assert error.startswith("report/en/quiz.md:3:") and message in error
