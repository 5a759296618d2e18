"""Test that a changed literal in Jinja code is an edit, and never leaks a solution."""

import pytest
from support import get_differing_files, read_directory

from vcreport.diff import diff

NEW_GAMMA = "hoeffding.gamma=0.2"
PREAMBLE = "{% set g = config.hoeffding.gamma %}{% set rows = demos.hoeffding.tails %}\n"
MACRO = "{% macro f(k, more=1) %}{{ k * more * g }}{% endmacro %}"
ROW_KEYS = '"phi=0.5, m=10"', '"phi=0.5, m=25"'
# Each case is a chapter body, and the old and new replacement for its @.
EDITS = [
    ("{% for k in [1, @] %}{{ k * g }} and {% endfor %}", "2", "3"),
    ("{% for k in [g, 1@] %}{{ k }} and {% endfor %}", "", ", 5"),
    ("{% for k in range(@, 4) %}{{ k * g }} and {% endfor %}", "1", "2"),
    ("{% for k, n in [(1, @)] %}{{ n * g }}{% endfor %}", "2", "3"),
    ("{% for k, n in {@: 1}.items() %}{{ k * g }}{% endfor %}", "2", "3"),
    ("{% set ks = [1, @] %}{% for k in ks if k > 4 * g %}Big. {% endfor %}", "2", "0"),
    ("{% set ks = [1, @] %}{{ ks[1] * g }}", "2", "3"),
    ("{% set ks = [1, @] %}{{ (ks | sum) * g }}", "2", "3"),
    ("{% set ks = [1@] %}{{ (ks | sum) * g }}", "", ", 3"),
    ("{% set k = [1, 2][@] * 3 %}{{ k * g }}", "0", "1"),
    ("{% set a, b = 1, @ %}{{ b * g }}", "2", "3"),
    ('{% set d = {"a": {"k": @}} %}{{ d.a.k * g }}', "2", "3"),
    ('{% set d = [{"k": @}] %}{{ (d | sum(attribute="k")) * g }}', "2", "3"),
    ("{% set d = dict(big=@) %}{{ g * (5 if d.big else 1) }}", "true", "false"),
    ('{% set t = "%s %s" % ("@", g) %}{{ t }}', "wide", "broad"),
    ("{% set ns = namespace(k=1) %}{% set ns.k = @ %}{{ ns.k * g }}", "2", "3"),
    ("{% if g < 1 %}{% set k = @ %}{% endif %}{{ k * g }}", "2", "3"),
    ("{% set k = 1 %}{% if @ %}{% set k = 3 %}{% endif %}{{ k * g }}", "true", "false"),
    ("{% with k = @ %}{{ k * g }}{% endwith %}", "2", "3"),
    ("{% set k = @ %}{% macro h() %}{{ k * g }}{% endmacro %}{{ h() }}", "2", "3"),
    ("{% set t = @ %}{% if g > t %}Wide.{% else %}Narrow.{% endif %}", "0.5", "0.01"),
    (MACRO + "{{ f(1) }} and {{ f(@) }}", "2", "3"),
    (MACRO + "{{ f(1@) }}", "", ", more=3"),
    ('{% macro h(w) %}{{ w ~ " " ~ g }}{% endmacro %}{{ h("@") }}', "wide", "broad"),
    ("{% macro h(big) %}{{ g * (5 if big else 1) }}{% endmacro %}{{ h(@) }}", "true", "false"),
    ("{% macro h(r) %}{{ r.hoeffding }}{% endmacro %}{{ h(rows[@]) }}", *ROW_KEYS),
    ("{% for r in rows.values() if r.phi == @ %}{{ r.hoeffding }} {% endfor %}", "0.5", "0.1"),
    ("{% for key in [@] %}{{ rows[key].hoeffding }}{% endfor %}", *ROW_KEYS),
    ("{% for r in [rows[@]] %}{{ r.hoeffding }}{% endfor %}", *ROW_KEYS),
    (
        "{% macro h() %}{{ caller(@) }}{% endmacro %}{% call(k) h() %}{{ k * g }}{% endcall %}",
        "2",
        "3",
    ),
]


def build_chapter(project, name, body, *overrides, solutions):
    project.write_chapter(f"{PREAMBLE}So {body} stays.")
    options = {"formats": "md", "overrides": overrides, "solutions": solutions}
    return project.build(output=project.directory / name, **options).folder


@pytest.mark.parametrize("solutions", [True, False])
@pytest.mark.parametrize(("body", "old", "new"), EDITS)
def test_changed_literal_is_an_edit_but_changed_setting_is_not(project, body, old, new, solutions):
    baseline = build_chapter(project, "first", body.replace("@", old), solutions=solutions)
    unedited = build_chapter(
        project, "same", body.replace("@", old), NEW_GAMMA, solutions=solutions
    )
    edited = build_chapter(
        project, "edited", body.replace("@", new), NEW_GAMMA, solutions=solutions
    )
    assert diff(baseline, unedited).prose == []
    assert diff(baseline, edited).prose != []


@pytest.mark.parametrize(
    "body",
    [
        "{% if g > 0.15 %}{% set k = 2 %}{% else %}{% set k = 3 %}{% endif %}{{ k * g }}",
        "{% set a = 2 %}{% set b = 3 %}{{ a if g > 0.15 else b }}",
        '{% set words = ["narrow", "wide"] %}{{ words[(g > 0.15) | int] }}',
        "{% for k in [2 * g, 1] %}{{ k }} and {% endfor %}",
        "{% macro h(k) %}{{ k }}{% endmacro %}{{ h(2 * g) }}",
        "{% if g < 0.15 %}Narrow.{% elif true %}Wide.{% endif %}",
    ],
)
def test_literal_selected_by_values_is_not_an_edit(project, body):
    old = build_chapter(project, "old", body, solutions=True)
    changes = diff(old, build_chapter(project, "new", body, NEW_GAMMA, solutions=True))
    assert changes.folded and changes.prose == []


@pytest.mark.parametrize(
    ("visible_body", "solution_body"),
    [
        ('{% set d = {"k": 2, "answer": @} %}{{ d.k * g }}', "{{ d.answer }}"),
        ("{% set d = dict(k=2, answer=@) %}{{ d.k * g }}", "{{ d.answer }}"),
        ("{% set d = [2, @] %}{{ (d | first) * g }}", "{{ d[1] }}"),
        ("{% for k, answer in [(g, @)] %}{{ k }} {% endfor %}", "None."),
        ("{% for answer in [g, @] | sort %}Try. {% endfor %}", "None."),
        ("{% macro h(k, answer) %}{{ k * g }}{% endmacro %}{{ h(2, @) }}", "{{ h(@, 0) }}"),
        ("{% macro h(big) %}{{ big }}{% endmacro %}{% set big = true %}", "{{ h(@ > 0) }}"),
        ("{% set r = rows.values() | first %}", "{% set s = r if @ else 0 %}"),
    ],
)
def test_student_output_does_not_depend_on_answer(project, visible_body, solution_body):
    footer = "{{ g if big | default(true) else 0 }} {{ r.hoeffding if r is defined else 0 }}"
    body = f"{visible_body}\n\n::: solution\n{solution_body}\n:::\n\n<!-- @ -->\n{footer}"
    first_output, second_output = (
        build_chapter(project, answer, body.replace("@", answer), solutions=False)
        for answer in "78"
    )
    assert get_differing_files(read_directory(first_output), read_directory(second_output)) == []
