"""Test that output built with --no-solutions contains only the data that visible content reads."""

import json

import pytest
from support import get_differing_files, read_directory

DEMO_SOURCE = """
import vcreport as vc
from matplotlib.figure import Figure

class Settings(vc.Settings):
    asked: int = 610001
    hidden: int = 710001

def run(settings, context):
    rows = [{"n": n, "given": 620000 + n, "answer": 720000 + n} for n in (1, 2)]
    values = {
        "rows": vc.Table(("n",), rows),
        "pair": [630001, 730001],
        "given": 640001,
        "answer": 740001,
        "drawn": [650001, 650002],
        "share": vc.share([True, False, False]),
    }
    return vc.Outcome(values, [vc.observation("quiz.big", True, given=660001, answer=760001)])

def draw(values, labels):
    figure = Figure()
    figure.add_subplot().plot(values["drawn"])
    return figure
"""
SOLUTION_BLOCK = "::: solution\n%s\n:::\n"


def build_student_results(project, body):
    """Build the chapter `body` without solutions, and return the parsed results.json."""
    project.write("report/demos/quiz.py", DEMO_SOURCE)
    project.write_chapter("{% set q = demos.quiz %}\n" + body)
    project.build(solutions=False)
    return json.loads(project.read("results.json"))


def read_all_output(project):
    return b"".join(read_directory(project.output).values()).decode(errors="ignore")


@pytest.mark.parametrize(
    ("body", "expected_values", "answer"),
    [
        ("{{ q.given }}\n" + SOLUTION_BLOCK % "{{ q.answer }}", {"given": 640001}, 740001),
        (
            "{% set a = q.answer %}{{ q.given }}\n" + SOLUTION_BLOCK % "{{ a }}",
            {"given": 640001},
            740001,
        ),
        ("{% set a = q.given + 1 %}{{ a }}", None, 740001),
        ("{{ q.pair[0] }}\n" + SOLUTION_BLOCK % "{{ q.pair[1] }}", {"pair": [630001]}, 730001),
        ('{% if "answer" in q %}{{ q.given }}{% endif %}', {"given": 640001}, 740001),
        ("{{ q.answer if solutions else q.given }}", {"given": 640001}, 740001),
        ("{% if q.given > 1 %}Large.{% endif %}<!-- {{ q.answer }} -->", None, 740001),
        (
            "{% macro task(a, b) %}{{ a }}\n" + SOLUTION_BLOCK % "{{ b }}" + "{% endmacro %}\n"
            "{{ task(q.given, q.answer) }}",
            {"given": 640001},
            740001,
        ),
        (
            "![Line](figure:quiz)\n" + SOLUTION_BLOCK % "{{ q.answer }}",
            None,
            650001,
        ),
        ("{{ q.given }}\n" + SOLUTION_BLOCK % "![Line](figure:quiz)", {"given": 640001}, 650001),
    ],
)
def test_results_contain_only_visible_values(project, body, expected_values, answer):
    assert build_student_results(project, body)["demos"].get("quiz") == expected_values
    assert str(answer) not in read_all_output(project)


def test_table_column_used_only_in_solutions_is_removed(project):
    loop = "{%% for row in q.rows.values() %%}\n{{ row.given }}\n%s{%% endfor %%}"
    build_student_results(project, loop % (SOLUTION_BLOCK % "{{ row.answer }}"))
    assert project.read("tables/quiz-rows.csv") == "n,given\n1,620001\n2,620002\n"
    assert "720001" not in read_all_output(project)


def test_visible_estimate_retains_all_fields(project):
    share = build_student_results(project, "{{ q.share | num }}")["demos"]["quiz"]["share"]
    assert share["low"] < share["estimate"] < share["high"] and share["trials"] == 3


def test_claim_retains_only_visible_text_and_values(project):
    body = '{%% claim "quiz.big" %%}\nBig at {{ c.given }}.\n%s{%% endclaim %%}'
    claims = build_student_results(project, body % (SOLUTION_BLOCK % "SECRET {{ c.answer }}"))[
        "claims"
    ]
    assert list(claims) == ["quiz.big"]
    assert claims["quiz.big"]["values"] == {"given": 660001}
    assert claims["quiz.big"]["sentence"] == {"en": "Big at 660001."}
    assert "SECRET" not in read_all_output(project)


def test_claim_that_only_selects_solution_is_not_stored(project):
    body = '{%% claim "quiz.big" %%}\n%s{%% else %%}\n%s{%% endclaim %%}'
    assert (
        build_student_results(project, body % (SOLUTION_BLOCK % "Yes.", SOLUTION_BLOCK % "No."))[
            "claims"
        ]
        == {}
    )


def test_setting_used_only_in_solution_is_not_stored(project):
    results = build_student_results(
        project, "{{ config.quiz.asked }}\n" + SOLUTION_BLOCK % "{{ config.quiz.hidden }}"
    )
    assert results["config"]["quiz"] == {"asked": 610001}


def test_file_linked_only_from_solution_is_not_copied(project):
    project.write("report/files/key.txt", "SECRET")
    project.write("report/files/task.txt", "Task")
    build_student_results(
        project, "[a](../files/task.txt)\n" + SOLUTION_BLOCK % "[b](../files/key.txt)"
    )
    assert project.read("files/task.txt") == "Task" and "SECRET" not in read_all_output(project)
    assert 'href="files/task.txt"' in project.read("handout.en.html")


def test_editing_solution_leaves_output_unchanged(project):
    build_student_results(project, SOLUTION_BLOCK % "One." + "{{ q.given }} <!-- a -->")
    first_output = read_directory(project.output)
    build_student_results(
        project, SOLUTION_BLOCK % "Two\n\nlines, {{ q.answer }}." + "{{ q.given }} <!-- b -->"
    )
    assert get_differing_files(first_output, read_directory(project.output)) == []


def test_appendix_after_stripped_solutions_retains_letter(project):
    project.write_settings(chapters='["solutions", "mine"]')
    project.write("report/en/mine.md", '{% set numbering = "appendix" %}\n# Mine\n')
    project.build(solutions=False)
    assert "## B Mine" in project.read("handout.en.md")
