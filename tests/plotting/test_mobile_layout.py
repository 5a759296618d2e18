"""Test the mobile layout of figures."""

import numpy as np
import pytest
from browser.user_project.report.demos import plots
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from msgspec.structs import replace

from vcreport.plotting.export import export_figure
from vcreport.plotting.style import MIN_FONT_SIZE, NARROW_WIDTH

DRAW_FUNCTION_NAMES = [
    name for name in vars(plots) if name.startswith("draw") and name != "draw_crowded"
]


@pytest.fixture(autouse=True)
def pyplot_cleanup():
    yield
    pyplot.close("all")


def export_plot(name, *formats):
    """Export the figure of `plots.<name>`; return it in its final state, and the exported files."""
    figures = []

    def draw():
        figures.append(getattr(plots, name)({"powers": [1, 2, 3]}, {}))
        return figures[0]

    rendered = export_figure(draw, ("svg", *formats))
    return figures[0], rendered


@pytest.mark.parametrize("name", DRAW_FUNCTION_NAMES)
def test_narrow_figure_has_minimum_font_size_and_leaves_wide_figure_unchanged(name):
    figure, rendered = export_plot(name, "narrow")
    assert figure.get_figwidth() == NARROW_WIDTH
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= MIN_FONT_SIZE
    assert rendered.narrow_svg
    assert replace(rendered, narrow_svg=None) == export_plot(name)[1]


def test_panels_stack_in_reading_order_with_secondary_axes_attached():
    first, second, third, secondary = (
        axes.get_position() for axes in export_plot("draw_row", "narrow")[0].axes
    )
    assert first.y0 > second.y1 > second.y0 > third.y1
    assert np.allclose(secondary.bounds, third.bounds)


@pytest.mark.parametrize("formats", [(), ("narrow",)])
def test_shared_colorbar_overlaps_no_panel(formats):
    *panels, colorbar = (
        axes.get_position() for axes in export_plot("draw_shared", *formats)[0].axes
    )
    assert not any(panel.overlaps(colorbar) for panel in panels)


def test_figure_with_colliding_text_has_no_narrow_version():
    assert export_plot("draw_crowded", "narrow")[1].narrow_svg is None


def export_grid(plot, *shape, **options):
    """Export subplots that `plot` draws on; return the figure and its SVG for phones."""
    figures = []

    def draw():
        figures.append(Figure(figsize=(8, 3)))
        plot(*figures[0].subplots(*shape, squeeze=False, **options).flat)
        return figures[0]

    svg = export_figure(draw, ("svg", "narrow")).narrow_svg
    return figures[0], svg


@pytest.mark.parametrize("sharey", [True, False])
@pytest.mark.parametrize("is_label_hidden", [True, False])
def test_stacked_panels_repeat_shared_y_label(sharey, is_label_hidden):
    def plot(left, right):
        left.set_ylabel("error")
        if sharey and is_label_hidden:
            right.set_ylabel("error", visible=False)

    assert export_grid(plot, 1, 2, sharey=sharey)[1].count(b">error<") == 2


def test_y_label_that_may_not_apply_to_neighbour_prevents_stacking():
    def plot(left, right):
        left.set_ylabel("loss")
        right.set_ylim(0, 100)

    assert export_grid(plot, 1, 2)[1] is None


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2, 2), {"sharex": "col", "sharey": "row"}),
        ((1, 2), {"sharey": True, "width_ratios": (4, 1)}),
        ((2, 1), {"gridspec_kw": {"hspace": 0}}),
    ],
)
def test_panels_that_are_read_against_each_other_are_not_stacked(shape, options):
    assert export_grid(lambda *panels: None, *shape, **options)[1] is None


def test_text_that_would_overflow_its_shape_prevents_stacking():
    def plot(axes):
        axes.bar_label(
            axes.bar([0, 2], [1, 2]), ["a rather long bar label"] * 2, label_type="center"
        )

    assert export_grid(plot, 1, 1)[1] is None


def test_broken_axis_is_not_stacked():
    def plot(upper, lower):
        upper.spines["bottom"].set_visible(False)
        lower.spines["top"].set_visible(False)

    assert export_grid(plot, 2, 1, sharex=True)[1] is None


def test_table_below_panel_stays_on_canvas():
    def plot(axes):
        axes.set_xticks([])
        axes.table([["a", "b"]] * 4)

    figure, svg = export_grid(plot, 1, 1)
    assert svg
    assert figure.axes[0].tables[0].get_window_extent().y0 >= 0


def test_label_that_would_leave_canvas_prevents_stacking():
    def plot(axes):
        axes.add_artist(Legend(axes, [Line2D([], [])], ["a second legend"], loc=(1.01, 0.5)))

    assert export_grid(plot, 1, 1)[1] is None
