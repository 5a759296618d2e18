"""Test the slide layout of tall figures."""

import pytest
from matplotlib.figure import Figure

from vcreport.plotting.slide_layout import create_slide_figure
from vcreport.plotting.style import use_figure_style


def create_slide_axes(plot):
    """Lay out a tall figure for a slide and return its axes, which `plot` draws on."""

    def draw():
        figure = Figure(figsize=(6, 6))
        plot(figure.add_subplot())
        return figure

    with use_figure_style():
        figure, _ = create_slide_figure(draw)
    assert figure.get_figheight() < 5
    return figure.axes[0]


def test_diagram_keeps_aspect_ratio():
    box = create_slide_axes(lambda axes: axes.axis("off")).bbox
    assert box.width == pytest.approx(box.height, rel=0.02)


def test_bar_labels_do_not_overlap():
    axes = create_slide_axes(
        lambda axes: axes.barh([f"bar {index}" for index in range(24)], range(24))
    )
    assert 72 * axes.bbox.height / axes.figure.dpi / 24 > 8


def test_long_legend_fits_within_axes():
    def plot(axes):
        for index in range(16):
            axes.plot([], label=f"line {index}")
        axes.legend()

    axes = create_slide_axes(plot)
    assert axes.get_legend().get_window_extent().height <= axes.bbox.height


def test_legend_that_would_cover_data_prevents_slide_layout():
    def draw():
        figure = Figure(figsize=(6, 6))
        axes = figure.add_subplot(ylim=(0, 1))
        for index in range(16):
            axes.axhline(0.3, label=f"line {index}")
        axes.legend(loc="upper right")
        return figure

    with use_figure_style():
        assert create_slide_figure(draw) is None
