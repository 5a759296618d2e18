"""Test that a sheet's solutions reach only its key, wherever and however they are written."""

import pytest

SHEET_TABLE = '[documents.quiz]\nkind = "sheet"\nchapters = ["quiz"]\nvariants = ["A"]'
EXERCISE = "::: exercise {#ex-q}\nASKED\n:::\n\n"
DEMO = """
import vcreport as vc

def run(settings, context):
    return vc.Outcome({"shown": 17, "answer": 987654}, [])
"""


@pytest.fixture
def quiz(course):
    course.write_settings(SHEET_TABLE)
    course.write("report/en/quiz.md", f"# Quiz\n\n{EXERCISE}")
    course.keys = course.directory / "keys"
    return course


@pytest.mark.parametrize(
    "body",
    [
        f"{EXERCISE}解：HIDDEN",
        "1. ASKED\n\n   **Answer:** HIDDEN",
        f"{EXERCISE}## Solution\nHIDDEN",
    ],
)
def test_typed_solution_on_sheet_appears_only_in_key(quiz, site_factory, body):
    quiz.write("report/en/quiz.md", f"# Quiz\n\n{body}\n")
    site = quiz.build_site(keys=quiz.keys)
    assert "ASKED" in site.parse_page("quiz/A.en.html").text
    assert site.find_files_containing("HIDDEN") == []
    key_files = site_factory(quiz.keys).find_files_containing("HIDDEN")
    assert {"answers.csv", "quiz/A.en.html"} <= set(key_files)


@pytest.mark.parametrize(
    "solution",
    [
        "::: solution [](#ex-q)\n@\n:::",
        "::: remark\nSee.\n\n::: solution [](#ex-q)\n@\n:::\n:::",
        "**Solution to [](#ex-q).** @",
    ],
)
def test_handout_solution_of_sheet_exercise_appears_only_in_key(quiz, site_factory, solution):
    quiz.write("report/demos/d.py", DEMO)
    for word in ("HIDDEN", "EDITED"):
        body = solution.replace("@", word + " {{ demos.d.answer }}")
        quiz.write("report/en/three.md", f"# T {{#thm-three}}\n\n{{{{ demos.d.shown }}}}\n\n{body}")
        for options in ({"only": "handout"}, {}, {"solutions": False}):
            site = quiz.build_site(keys=None if "only" in options else quiz.keys, **options)
            assert site.find_files_containing(word) == site.find_files_containing("987654") == []
        assert site_factory(quiz.keys).parse_page("quiz/A.en.html").text.count(word) == 1
        quiz.keys = quiz.directory / "other-keys"
        quiz.output.rename(quiz.directory / word)


def test_handout_exercise_with_name_of_sheet_exercise_keeps_its_solution(quiz, site_factory):
    body = f"{EXERCISE}Text.\n\n::: solution [](#ex-q)\nPUBLIC\n:::\n"
    quiz.write("report/en/three.md", f"# T {{#thm-three}}\n\n{body}")
    assert "PUBLIC" in quiz.build_site(keys=quiz.keys).parse_page("handout.en.html").text
    assert site_factory(quiz.keys).find_files_containing("PUBLIC") == []


@pytest.mark.parametrize("options", [{}, {"only": "handout"}])
def test_handout_solution_of_exercise_with_computed_name_is_rejected(quiz, options):
    quiz.write("report/en/quiz.md", "# Quiz\n\n::: exercise {#ex-{{ 'q' }} }\nASKED\n:::\n")
    quiz.write("report/en/three.md", "# T {#thm-three}\n\n::: solution [](#ex-q)\nHIDDEN\n:::\n")
    assert quiz.get_build_error(**options).startswith("report/en/three.md:3: ")


def test_included_exercise_with_published_solution_code_is_rejected(quiz):
    code = "```python\n### BEGIN SOLUTION\nHIDDEN\n### END SOLUTION\n```"
    quiz.write("report/en/three.md", f"# T {{#thm-three}}\n\n::: exercise {{#a}}\n{code}\n:::\n")
    quiz.write("report/en/quiz.md", "# Quiz\n\n::: exercise {from=three#a}\n:::\n")
    assert "word for word" in quiz.get_build_error()


def test_typed_handout_solution_of_sheet_exercise_with_unclear_end_is_rejected(quiz):
    body = "**Solution to [](#ex-q).** HIDDEN\n\nMore of it, or not."
    quiz.write("report/en/three.md", f"# T {{#thm-three}}\n\n{body}\n")
    assert quiz.get_build_error().startswith("report/en/three.md:3: cannot tell where")
