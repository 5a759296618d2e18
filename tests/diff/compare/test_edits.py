"""Test that every source edit, and nothing else, is an edit, even if settings change too."""

import html
import json
import re
from random import Random

import pytest

from vcreport.diff import diff

NEW_GAMMA = "hoeffding.gamma=0.2"
EXTRA_SAMPLE_SIZE = "hoeffding.sample_sizes=[10, 25, 50, 75, 100, 200, 500, 1000]"
TABLE = """
| m | bound |
|--:|--:|
{% for row in demos.hoeffding.tails.values() if row.phi == 0.5 %}
| {{ row.m }} | about {{ row.hoeffding | num }} |
{% endfor %}
"""


@pytest.fixture
def chapter_diff(project):
    """A function that diffs two bodies of one chapter. `overrides` apply to the new build."""

    def diff_bodies(old, new, *overrides, language="en", old_overrides=(), **options):
        for name, body, build_overrides in (("old", old, old_overrides), ("new", new, overrides)):
            project.write_chapter(body, language)
            project.build(
                output=project.directory / name, formats="md", overrides=build_overrides, **options
            )
        return diff(project.directory / "old", project.directory / "new")

    return diff_bodies


def get_edits(changes):
    pairs = []
    for prose in changes.prose:
        pairs += [(passage.removed, passage.added) for passage in prose.passages]
    return pairs


@pytest.mark.parametrize(
    ("body", "old", "new", "expected"),
    [
        ("Take 0.1, as {{ config.hoeffding.gamma }} is.", "0.1", "0.2", [("0.1", "0.2")]),
        (
            r"So $0.1 \le {{ config.hoeffding.gamma }}$.",
            "0.1",
            "0.2",
            [("0.1 \\le 0.1", "0.2 \\le 0.2")],
        ),
        ("{% set k = 2 %}So {{ k * config.hoeffding.gamma }}.", "2", "4", [("0.2", "0.8")]),
        (
            '{% set r = demos.hoeffding.tails["phi=0.5, m=10"] %}So {{ r.hoeffding | num }}.',
            "m=10",
            "m=25",
            [("1.64", "0.271")],
        ),
        (
            "See [this](https://a.invalid).",
            "a.inv",
            "b.inv",
            [("https://a.invalid", "https://b.invalid")],
        ),
        ("A word here.", "word", "*word*", [("word", "*word*")]),
        ("A data set.", "data set", "dataset", [("data set", "dataset")]),
        ("Odd , this.", " ,", ",", [("Odd ", "Odd")]),
        ("::: lemma\nTrue.\n:::", "lemma", "theorem", [("lemma", "theorem")]),
        ("One. Two words more.", " Two", "\n\nTwo", [("", "¶")]),
        ("```\nif x:\n    y\n```", "    y", "y", [("    y", "y")]),
        ("Let $x$ be.", " $", "$", [("Let ", "Let")]),
        ("$$x \\tag{A}$$", "{A}", "{B}", [("\\tag{A}", "\\tag{B}")]),
        ("Yes.[^1]\n\n[^1]: Or no.", "no.", "not.", [("no", "not")]),
        ("![A curve](figure:hoeffding)", "curve", "line", [("curve", "line")]),
        ("A.", "A.", "A. {% if config.hoeffding.gamma > 0.15 %}Wide.{% endif %}", [("", "Wide.")]),
        (
            "A.",
            "A.",
            'A. {% claim "hoeffding.vacuous" %}So.{% else %}So.{% endclaim %}',
            [("", "So.")],
        ),
        (TABLE, "about", "near", [("about", "near")] * 7),
    ],
)
def test_edit_with_changed_gamma_is_reported(chapter_diff, body, old, new, expected):
    assert get_edits(chapter_diff(body, body.replace(old, new, 1), NEW_GAMMA)) == expected


def test_edit_in_loop_with_all_rows_replaced_is_reported(chapter_diff):
    changes = chapter_diff(TABLE, TABLE.replace("about", "near"), "hoeffding.sample_sizes=[7]")
    assert "near" in changes.view().partition("Settings")[0]


def test_changed_macro_is_an_edit_of_its_formulas(chapter_diff):
    body = r"$\newcommand{\risk}{L}$ So $\risk$, and $\risk < {{ config.hoeffding.gamma }}$."
    changes = chapter_diff(body, body.replace("{L}", "{R}"), NEW_GAMMA)
    assert changes.view().count("{+R") == 1 and "R < 0.2" in changes.view()


def test_edit_is_listed_before_added_row_and_renumbering(chapter_diff, project):
    project.write("report/en/first.md", "# First\n")
    body = f"::: table {{#tbl-a}} Bounds\n{TABLE}:::\n\nSee [](#tbl-a), a fair list."
    changes = chapter_diff(
        body, body.replace("fair", "long"), EXTRA_SAMPLE_SIZE, 'handout.chapters=["first", "mine"]'
    )
    assert get_edits(changes) == [("fair", "long")]
    assert {(derived.follows, derived.count) for derived in changes.folded} == {
        ("hoeffding", 1),
        ("above", 3),
    }
    assert changes.view().index("{+long+}") < changes.view().index("Settings")


def test_paragraph_moved_into_theorem_is_reported_as_move(chapter_diff):
    paragraph = "It holds for every class."
    old = f"::: theorem\nA statement.\n:::\n\n{paragraph}"
    changes = chapter_diff(old, f"::: theorem\nA statement.\n\n{paragraph}\n:::")
    assert f"moved from the text to Theorem 1.1: {{+{paragraph}+}}" in changes.view()


def test_reworded_sentence_is_one_passage(chapter_diff):
    old = "Stay. We compute the tail exactly and then compare it with a bound that is known. Stay."
    new = "Stay. One finds the tail precisely and then holds it against a bound that is old. Stay."
    changes = chapter_diff(old, new)
    assert get_edits(changes) == [(old[6:-7], new[6:-7])]
    assert "knownOne" not in re.sub("<[^>]*>", "", changes.view("markdown"))
    assert "exactlyprecisely" not in re.sub("<[^>]*>", "", changes.view("html"))


def test_wording_selected_by_value_is_shown_as_derived_change(chapter_diff):
    body = "It is {% if config.hoeffding.gamma > 0.15 %}wide{% else %}narrow{% endif %}."
    changes = chapter_diff(body, body, NEW_GAMMA)
    assert changes.prose == []
    assert "It is [-narrow-]{+wide+}." in changes.view()


@pytest.mark.parametrize("solutions", [True, False])
@pytest.mark.parametrize(
    "body",
    [
        "{% if 75 in config.hoeffding.sample_sizes %}Has it.{% endif %} Stays.",
        "{% set wide = config.hoeffding.gamma > 0.5 %}{% if wide %}Wide.{% endif %} Stays.",
        "{{ config.hoeffding.rates | last }} stays.",
        '{% claim "hoeffding.bounds_hold" %}{% if config.hoeffding.gamma < 0.5 %}So.{% endif %}'
        "{% endclaim %} Stays.",
        '- {% claim "hoeffding.vacuous" %}Useless.{% endclaim %}\n- Stays.',
    ],
)
def test_text_changed_only_by_settings_is_not_an_edit(chapter_diff, body, solutions):
    overrides = "hoeffding.gamma=0.6", "hoeffding.rates=[0.5]", EXTRA_SAMPLE_SIZE
    changes = chapter_diff(body, body, *overrides, solutions=solutions)
    assert changes.folded and changes.prose == []


@pytest.mark.parametrize("solutions", [True, False])
def test_row_membership_condition_follows_its_table(chapter_diff, solutions):
    body = '{% if "phi=0.5, m=75" in demos.hoeffding.tails %}Has it.{% endif %} Stays.'
    changes = chapter_diff(body, body, EXTRA_SAMPLE_SIZE, solutions=solutions)
    assert changes.folded and changes.prose == []


def test_formula_edited_in_one_language_outdates_translation(chapter_diff, project):
    project.write_chapter("于是 $a + b$。", "zh")
    changes = chapter_diff("So $a + b$.", "So $a - b$.", languages="zh,en")
    assert "report/zh/mine.md: the Chinese is out of date" in changes.view()

    project.write_chapter("于是 $a - b$。", "zh")
    both_edited = project.build(
        output=project.directory / "both", formats="md", languages="zh,en"
    ).folder
    assert diff(project.directory / "old", both_edited).translations == []


def test_hidden_solutions_follow_no_solutions_option(course):
    course.replace_text("report/en/other.md", "Plain", "::: solution\nSecret.\n:::\n\nPlain")
    changes = diff(course.build_output(output="full"), course.build_output(solutions=False))
    assert (changes.prose, changes.values) == ([], [])
    assert ("other", "settings") in [
        (derived.chapter, derived.follows) for derived in changes.folded
    ]


def test_long_unrelated_texts_are_one_replacement(chapter_diff):
    old, new = (
        " ".join(f"{letter}{'x' * (index % 40)}" for index in range(5000)) for letter in "ab"
    )
    assert get_edits(chapter_diff(old, new)) == [(old, new)]


# Each @ is replaced by a word. UNSEEN marks text that is invisible under all of these settings.
BODY_TEMPLATE = r"""
{% set demo = demos.hoeffding %}
## A @ section {#sec-a}

Some @ words, *@ stressed*, a [@ link](https://a.invalid), $\text{@} = {{ config.hoeffding.gamma }}$
and `@`. Then {{ demos.uniform.every_threshold.mean_excess | num }} is @; see [](#tbl-a).[^n]

[^n]: A @ note.

::: table {#tbl-a} The @ caption for {{ config.hoeffding.gamma }}.
| m | @ | ratio |
|--:|--:|--:|
{% for name, row in demo.tails.items() %}
| {{ row.m }} | @ {{ row.hoeffding }} | {% if row.ratio %}{{ row.ratio }}{% else %}—{% endif %} |
{% endfor %}
:::

{% for m in config.hoeffding.sample_sizes %}
Size {{ m }} is @ number {{ loop.index }}{% if loop.last %}.{% else %},{% endif %}
{% endfor %}

- {% claim "hoeffding.vacuous" %}It says nothing at {{ c.sizes | listing }}.{% endclaim %}
- {% claim "hoeffding.bounds_hold" %}Both @ hold.{% else %}UNSEEN{% endclaim %}
- The @ item. {% claim "hoeffding.zero_tail" %}Zero.{% else %}Not zero.{% endclaim %}

::: theorem The @ title
{% if config.hoeffding.gamma < 1 %}A @ statement.{% else %}UNSEEN{% endif %}
$$
\text{@} \le {{ (demo.tails.values() | list | last).hoeffding | num }}
$$
:::

<!-- UNSEEN -->
最后@一段。
"""
OVERRIDE_GROUPS = [
    ["hoeffding.gamma=0.2", "hoeffding.gamma=0.6"],
    [EXTRA_SAMPLE_SIZE, "hoeffding.sample_sizes=[25, 100]", "hoeffding.sample_sizes=[30]"],
    ["seed=3"],
]


@pytest.mark.parametrize("seed", range(30))
def test_random_edits_with_random_settings_are_reported_exactly(chapter_diff, seed):
    random = Random(seed)

    def choose_overrides():
        return [random.choice(group) for group in OVERRIDE_GROUPS if random.random() < 0.6]

    old_overrides = choose_overrides()
    new_overrides = choose_overrides()
    word_indexes = range(BODY_TEMPLATE.count("@"))
    edited_indexes = random.sample(word_indexes, random.choice([0, 1, 1, 2, 5]))

    def create_body(changed_indexes, invisible_text):
        words = (
            f"{'new' if index in changed_indexes else 'old'}{chr(97 + index)}word"
            for index in word_indexes
        )
        return re.sub("@", lambda _: next(words), BODY_TEMPLATE).replace("UNSEEN", invisible_text)

    changes = chapter_diff(
        create_body([], "Hidden"),
        create_body(edited_indexes, "Secret"),
        *new_overrides,
        old_overrides=old_overrides,
    )
    expected_words = {f"new{chr(97 + index)}word" for index in edited_indexes}
    for compared_changes in (changes, changes.exclude_noise()):
        added_text = "\n".join(added for _, added in get_edits(compared_changes))
        assert set(re.findall("new.word", added_text)) == expected_words
        assert all(
            re.search("(old|new).word", "".join(pair)) for pair in get_edits(compared_changes)
        )
        assert bool(get_edits(compared_changes)) == bool(expected_words)
    json_passages = []
    for prose in json.loads(changes.view("json"))["prose"]:
        json_passages += prose["passages"]
    additions_by_view = {
        "json": [passage["added"] for passage in json_passages],
        "text": re.findall(r"\{\+.*?\+\}", changes.view()),
        "markdown": re.findall("<ins>.*?</ins>", changes.view("markdown")),
        "html": re.findall('<ins class="edit.*?</ins>', html.unescape(changes.view("html"))),
    }
    for view, additions in additions_by_view.items():
        assert set(re.findall("new.word", "".join(additions))) == expected_words, view
        assert not re.search("Hidden|Secret", changes.view(view))


def test_rewrapped_paragraph_in_markdown_edition_is_no_difference(create_course):
    settings = '[handout]\nlanguages = ["en"]\nchapters = ["mine"]\n'
    files = {"report/report.toml": settings, "report/en/mine.md": "# Mine\n\nToss a coin.\n"}
    course = create_course(files)
    course.replace_text("report/en/mine.md", "a coin", "a\ncoin")
    assert not diff(course.old_output, project=course.directory).differs
