"""Test the `roadmap` demo."""

from itertools import combinations

import pytest
from support import draw_figure

from vcreport.demos.roadmap import RESULTS


@pytest.mark.parametrize(
    ("chapters", "expected_names"),
    [
        (["sauer", "cover"], set()),
        (["sauer", "one-hypothesis", "finite-class"], {"Hoeffding", "Finite classes"}),
        (["random-swaps", "erm"], {"Random swaps", "VC bound"}),
    ],
)
def test_roadmap_shows_only_results_of_listed_chapters(chapters, expected_names):
    (axes,) = draw_figure("roadmap", "en", f"handout.chapters={chapters}").axes
    assert {text.get_text() for text in axes.texts} - {""} == expected_names


@pytest.mark.parametrize("language", ["en", "zh"])
def test_full_roadmap_fits_figure_without_overlap(language):
    chapters = sorted({result.chapter for result in RESULTS.values()})
    roadmap = draw_figure("roadmap", language, f"handout.chapters={chapters}")
    roadmap.draw_without_rendering()
    boxes = [
        text.get_bbox_patch().get_window_extent()
        for text in roadmap.axes[0].texts
        if text.get_text()
    ]
    assert len(boxes) == len(RESULTS)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    for box in boxes:
        assert all(roadmap.bbox.contains(*corner) for corner in box.corners())
