"""Test the structure of the built-in chapters, and the names that users' copies depend on."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from support import compute_values, load_chapter_tree, load_settings

from vcreport.document import nodes

RELEASED_NAMES = json.loads(Path(__file__).with_name("released_names.json").read_text("utf-8"))
CHAPTERS = load_settings().handout.chapters
REFERENCE_CHAPTERS = {"notation", "self-checks", "solutions", "further-reading"}
LESSONS = [name for name in CHAPTERS if name not in REFERENCE_CHAPTERS]


def find_boxes(node, kind):
    return [box for box in node.find_all(nodes.Box) if box.kind == kind]


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_has_figure_and_ends_with_graded_exercises_with_solutions(name):
    chapter = load_chapter_tree(name, "en")
    assert list(chapter.find_all(nodes.Drawing))
    exercises = find_boxes(chapter, "exercise")
    assert 2 <= len(exercises) <= 3
    assert chapter.children[-len(exercises) :] == exercises
    assert all(box.attributes["grade"] and find_boxes(box, "solution") for box in exercises)


@pytest.mark.parametrize("name", LESSONS)
def test_observation_has_at_most_three_items(name):
    for box in find_boxes(load_chapter_tree(name, "en"), "observation"):
        assert len(list(box.find_all(nodes.Item))) <= 3


@pytest.mark.parametrize("name", LESSONS)
def test_prediction_is_not_answered_by_next_block(name):
    kinds = [getattr(block, "kind", "") for block in load_chapter_tree(name, "en").children]
    kinds_after_prediction = {after for before, after in pairwise(kinds) if before == "prediction"}
    assert not kinds_after_prediction & {"observation", "figure", "table"}


def test_both_languages_cite_primary_sources_in_same_chapters():
    def collect_citations(language):
        citations = set()
        for name in LESSONS:
            for citation in load_chapter_tree(name, language).find_all(nodes.Citation):
                citations.update((work.key, name) for work in citation.works)
        return citations

    assert collect_citations("zh") == collect_citations("en")
    assert collect_citations("en") >= {
        ("hoeffding1963", "one-hypothesis"),
        ("vapnik1971", "vc-dimension"),
        ("sauer1972", "sauer"),
        ("cover1965", "cover"),
        ("valiant1984", "fundamental-theorem"),
        ("blumer1989", "fundamental-theorem"),
    }


def test_released_claims_keep_their_values():
    claims = compute_values()["claims"]
    for name, value_names in RELEASED_NAMES["claims"].items():
        assert set(value_names.split()) <= set(claims[name]["values"]), name


@pytest.mark.parametrize("name", RELEASED_NAMES["references"])
def test_released_references_stay_in_their_chapters(name):
    targets = {target.name for target in load_chapter_tree(name, "en").find_all(nodes.Target)}
    assert set(RELEASED_NAMES["references"][name].split()) <= targets
