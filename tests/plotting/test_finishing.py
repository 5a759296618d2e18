"""Test that a figure keeps the layout that its author gave it."""

import pytest
from matplotlib.figure import Figure

from vcreport.plotting.collisions import find_collisions
from vcreport.plotting.finishing import finalize_figure
from vcreport.plotting.style import DEFAULT_SIZE, use_figure_style


@pytest.fixture(autouse=True)
def figure_style():
    with use_figure_style():
        yield


def draw_colorbar():
    figure = Figure()
    images = [axes.imshow([[0, 1]]) for axes in figure.subplots(1, 2)]
    figure.colorbar(images[0], cax=figure.add_axes((0.92, 0.15, 0.02, 0.7)))
    return figure


def draw_legend():
    figure = Figure()
    figure.add_subplot().plot([0.5, 0.5], label="training error")
    figure.legend(loc="center right")
    figure.tight_layout(rect=(0, 0, 0.75, 1))
    return figure


def draw_boxes():
    figure = Figure(figsize=(16, 2))
    axes = figure.add_subplot()
    for index in range(4):
        axes.text(0.125 + index / 4, 0.5, "feature number <= 0.5", ha="center", size=14, bbox={})
    return figure


@pytest.mark.parametrize("draw", [draw_colorbar, draw_legend, draw_boxes])
def test_authors_size_and_positions_are_unchanged(draw):
    def describe_layout(figure):
        return figure.bbox.bounds, [axes.get_position().bounds for axes in figure.axes]

    figure = draw()
    finalize_figure(figure)
    assert describe_layout(figure) == describe_layout(draw())
    assert not find_collisions(figure)


def test_default_grid_with_overlapping_labels_is_spaced_out():
    figure = Figure()
    for axes in figure.subplots(3, 2).flat:
        axes.set(title="title", xlabel="x", ylabel="y")
    assert find_collisions(figure)
    finalize_figure(figure)
    assert not find_collisions(figure)
    assert figure.get_figheight() > DEFAULT_SIZE[1]


def test_saved_region_includes_legend_outside_canvas_and_layout():
    figure = Figure()
    axes = figure.add_subplot()
    axes.plot([0, 1], label="a long name for a curve")
    legend = axes.legend(loc="upper left", bbox_to_anchor=(1.1, 1))
    legend.set_in_layout(False)
    figure.subplots_adjust(left=0.2)
    assert finalize_figure(figure).x1 * figure.dpi > legend.get_window_extent().x1


def test_distant_label_does_not_enlarge_saved_region_without_limit():
    figure = Figure()
    figure.add_subplot().text(1000, 0, "stray")
    assert finalize_figure(figure).width < 15


def test_title_is_above_tick_labels_at_top():
    figure = Figure()
    axes = figure.add_subplot()
    axes.matshow([[0, 1, 2]])
    axes.set_title("a title")
    finalize_figure(figure)
    assert not find_collisions(figure)


def test_grid_call_without_arguments_shows_grid():
    axes = Figure().add_subplot()
    axes.grid()
    assert axes.get_xgridlines()[0].get_visible()


@pytest.mark.parametrize(("rotation", "has_collisions"), [(0, True), (45, False)])
def test_long_tick_labels_collide_unless_slanted(rotation, has_collisions):
    figure = Figure()
    figure.add_subplot().set_xticks(range(12), ["a long category"] * 12, rotation=rotation)
    assert bool(find_collisions(figure)) == has_collisions


def test_saved_region_includes_artist_without_extent():
    figure = Figure()
    axes = figure.add_subplot()
    axes.quiverkey(axes.quiver([1], [1]), 0.3, 1.1, 1, "key", labelpos="E")
    assert finalize_figure(figure).y1 >= figure.get_figheight()
