"""Test sentences that unusual settings or a missing chapter could make false or vacuous."""

import math
import re

import pytest
from support import (
    compute_values,
    draw_figure,
    load_chapter_tree,
    load_settings,
    resolve_chapters,
    run_demo,
)

from vcreport.document import nodes

ONE_PAIR = "swaps={first=[1], second=[1], first_labels='0', second_labels='0', rho=[0]}"
TINY_DELTA = ("uniform.delta=0.000001", "uniform.trials=300")


def render_chapter_text(name, *overrides, language="en"):
    """Return the chapter's Markdown on one line, without block quote markers."""
    markdown = resolve_chapters(language, *overrides)[name].markdown
    return " ".join(re.sub(r"(?m)^[> ]+", "", markdown).split())


@pytest.mark.parametrize(
    ("name", "overrides", "phrase"),
    [
        # Nothing is learned from pure noise.
        ("finite-class", ("uniform.noise=0.5",), "better than promised"),
        ("sample-patterns", ("uniform.noise=0.5",), "it varies by"),
        ("model-selection", ("overfitting.noise=0.5",), "sooner"),
        ("model-selection", ("overfitting.noise=0.5",), "steadier"),
        # With no training examples left, validation does not fail because of a random split.
        ("model-selection", ("model_selection.validation_share=0.999",), "one split"),
        # Bounds above 1 are not compared.
        ("one-hypothesis", ("hoeffding.gamma=0.001",), "variance pays"),
        ("one-hypothesis", ("hoeffding.gamma=0.001",), "falls faster"),
        ("one-hypothesis", ("hoeffding.gamma=0.001",), "matters more"),
        ("one-hypothesis", ("hoeffding.tolerances=[0.5]",), "first drops"),
        ("finite-class", ("uniform.sample_size=5",), "better than promised"),
        ("finite-class", ("uniform.sample_sizes=[1, 4]",), "times the quantile"),
        ("one-hypothesis", ("hoeffding.gamma=0.5", "hoeffding.rates=[0.5]"), "the better one"),
        ("random-swaps", ("symmetrization.sample_size=10",), "dearer step"),
        ("random-swaps", ("symmetrization.sample_size=10",), "very cautious"),
        ("random-swaps", ("swaps.rho=[0.1]",), "main culprit"),
        ("rademacher", ("rademacher.sample_size=10",), "gives 0."),
        # A simulation cannot resolve a probability far below 1 / trials.
        ("random-swaps", TINY_DELTA, "The simulated probability does so"),
        ("finite-class", TINY_DELTA, "With every real threshold the quantile"),
        ("random-swaps", TINY_DELTA, "costs a factor"),
        # Content that the settings remove is not mentioned.
        ("random-swaps", (ONE_PAIR,), "even-numbered"),
        ("random-swaps", (ONE_PAIR,), "shaded rows"),
        ("half-planes", ('handout.point_sets=["square"]',), "Different shapes"),
        ("sauer", ("sauer={class='constant', points=[1], delete=1}",), "the lower dimension"),
        ("half-planes", ("handout.point_sets=[]",), "Observations"),
        ("notation", ('handout.chapters=["notation", "cover", "erm"]',), "The main results"),
    ],
)
def test_phrase_is_omitted_when_settings_make_it_misleading(name, overrides, phrase):
    assert phrase in render_chapter_text(name)
    assert phrase not in render_chapter_text(name, *overrides)


def test_standalone_model_selection_chapter_states_its_problem():
    text = render_chapter_text("model-selection", 'handout.chapters=["model-selection"]')
    assert "label 1 just on (0.15, 0.35) and (0.6, 0.85)" in text


def test_small_risk_increase_is_not_rounded_to_zero():
    text = render_chapter_text("overfitting", "overfitting.noise=0.49")
    assert 0 < float(re.search(r"true risk rises by (0\.\d+)", text)[1]) < 0.005


def test_count_for_zero_points_is_explained():
    assert "with no hyperplane" in render_chapter_text("cover", "growth.sizes=[0]")
    assert "with no hyperplane" not in render_chapter_text("cover")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_claim_thresholds_are_not_printed_as_results(language):
    for name in ("finite-class", "fundamental-theorem"):
        percentages = set(re.findall(r"[\d.]+%", render_chapter_text(name, language=language)))
        assert not percentages & {"25%", "75%", "10%", "1%"}


@pytest.mark.parametrize("threshold", [0.3, 0.3337])
def test_printed_exponent_is_one_for_any_target_threshold(threshold):
    """Check the exponent for all real thresholds.

    On a grid it would depend on the spacing, and on whether t* is a grid point.
    """
    claims = run_demo("uniform", f"uniform.threshold={threshold}", "uniform.grid_size=11")["claims"]
    power = claims["uniform.real_excess_falls_faster"]["values"]["power"]
    assert power["estimate"] == pytest.approx(1, abs=0.05)


def test_unobserved_event_reports_upper_confidence_limit():
    limit = compute_values()["demos"]["symmetrization"]["unseen_limit"]
    assert limit == pytest.approx(math.log(40) / 2000, rel=0.01)
    assert "reaches up to 0.0018" in render_chapter_text("random-swaps")


def test_unresolved_crossings_are_not_marked():
    for overrides, count in (((), 3), (TINY_DELTA, 1)):
        (axes,) = draw_figure("symmetrization", "en", *overrides).axes
        assert len(axes.lines[-1].get_xdata()) == count


@pytest.mark.parametrize("seed", range(3))
def test_intervals_do_not_exceed_maximum_excess_risk(seed):
    overrides = (f"seed={seed}", "uniform.trials=1", "uniform.sample_size=2")
    demo_values = run_demo("uniform", *overrides)["values"]
    for row in [*demo_values["by_grid_size"].values(), demo_values["every_threshold"]]:
        assert row["mean_excess"]["wide_high"] <= 0.56


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "last_chapter", ["half-planes", "cover", "sample-patterns", "fundamental-theorem"]
)
def test_truncated_handout_does_not_reference_later_chapters(last_chapter, language):
    all_chapters = load_settings().handout.chapters
    included_chapters = all_chapters[: all_chapters.index(last_chapter) + 1]
    for name in included_chapters:
        chapter = load_chapter_tree(name, language, f"handout.chapters={included_chapters}")
        assert [link.name for link in chapter.find_all(nodes.Reference) if not link.address] == []


def test_introduction_links_only_to_included_chapters():
    override = 'handout.chapters=["notation", "sauer", "cover"]'
    links = {
        link.name
        for link in load_chapter_tree("notation", "en", override).find_all(nodes.Reference)
    }
    assert links == {"sauer", "tbl-notation"}
