"""Test that figures drawn with plain matplotlib are exported in the handout's style."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from vcreport import InputError
from vcreport.fonts import get_text_families
from vcreport.plotting.export import export_figure
from vcreport.writers.figure_svg import make_ids_unique, to_inline_svg


def export_plot(plot, formats=("svg",), **options):
    """Export a figure with one axes, which is passed to `plot`."""

    def draw():
        figure = Figure(**options)
        plot(figure.add_subplot())
        return figure

    return export_figure(draw, formats)


def test_label_with_formula_and_chinese_uses_handout_fonts(caplog):
    label = r"样本量 $m\,\sqrt{\hat{h}}\in\mathbb{R}\left(\sum_i\alpha\right)$"
    svg = export_plot(
        lambda axes: axes.set_xlabel(label), ("svg", "png", "pdf")
    ).inline_svg.decode()
    assert set("样本量𝑚ℎℝ𝛼∑√") <= set("".join(ElementTree.fromstring(svg).itertext()))
    font_declarations = " ".join(re.findall('font-family:[^;"]*', svg))
    assert set(re.findall("'([^']+)'", font_declarations)) <= set(get_text_families())
    assert not caplog.records


def test_character_without_glyph_is_rejected():
    with pytest.raises(InputError, match="no glyph"):
        export_plot(lambda axes: axes.set_title("\U0001f9a9"))


@pytest.mark.parametrize(
    "plot",
    [
        lambda axes, x, y: axes.scatter(x, y, s=2),
        lambda axes, x, y: axes.plot(x, y, "."),
        lambda axes, x, y: axes.pcolormesh(np.outer(np.sort(x[:300]), np.sort(y[:300]))),
    ],
)
def test_large_data_set_is_rasterized(plot):
    points = np.random.default_rng(0).normal(size=(2, 100_000))
    svg = export_plot(lambda axes: plot(axes, *points)).inline_svg
    assert len(svg) < 300_000
    assert b"<image" in svg and b"<text" in svg


@pytest.mark.parametrize("size", [(3, 2), (12, 5)])
def test_figure_of_any_size_fills_text_width_without_clipping(size):
    def plot(axes):
        axes.plot([1, 2], label="a long name for a curve")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(xlabel="across\nin two lines", ylabel="up")

    pixels = np.array(
        Image.open(io.BytesIO(export_plot(plot, ("svg", "png"), figsize=size).files["png"]))
    )
    assert pixels.shape[1] / 300 == pytest.approx(6.3, abs=0.5)
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255


def render_inline(plot):
    return to_inline_svg(make_ids_unique(export_plot(plot).inline_svg.decode(), "p-"), "")


@pytest.mark.parametrize(
    "plot",
    [
        lambda axes: axes.plot([0], "o", color="black"),
        lambda axes: axes.plot([0], "o", mfc="white"),
        lambda axes: axes.scatter([0], [0], c="white", edgecolors="C0"),
        lambda axes: axes.scatter([0], [0], c="black", linewidths=0),
        lambda axes: axes.bar([0], [1], color="white", edgecolor="C0"),
        lambda axes: axes.bar([0], [1], hatch="/"),
        lambda axes: axes.bar_label(axes.bar([0], [1]), label_type="center"),
        lambda axes: axes.plot([0, 1], color="navy"),
        lambda axes: axes.plot(np.eye(6)),
        lambda axes: axes.text(0, 0, "note", bbox={"fc": "wheat", "ec": "C0"}),
        lambda axes: axes.figure.colorbar(axes.imshow([[0, 1], [2, 3]])),
    ],
)
def test_colour_that_dark_theme_would_change_keeps_whole_figure_on_white(plot):
    svg = render_inline(plot)
    assert "background:#fff" in svg
    assert "var(" not in svg


def test_default_and_medium_colours_follow_dark_theme():
    def plot(axes):
        axes.plot([0, 1], "o-", mfc="none", label="first")
        axes.plot([1, 0], color="red", label="second")
        axes.set_title("fill:#1a1a1a url(#a)")
        axes.legend()

    svg = render_inline(plot)
    assert "background" not in svg
    assert "stroke:var(--figure-0072b2" in svg and "stroke:#ff0000" in svg
    assert ">fill:#1a1a1a url(#a)<" in svg


@pytest.mark.parametrize("style", [{"weight": "bold"}, {"style": "italic"}])
def test_text_style_reaches_png(style):
    def render_png(**options):
        figure = export_plot(lambda axes: axes.text(0.5, 0.5, "a 字", **options), ("svg", "png"))
        return figure.files["png"]

    assert render_png(**style) != render_png()


def test_bold_label_with_formula_is_bold_in_svg():
    svg = export_plot(lambda axes: axes.set_title("risk $R$", weight="bold")).inline_svg
    assert b"font-weight:700" in svg


def test_fingerprint_depends_on_bar_and_image_data():
    def compute_fingerprint(kind, height):
        plots_by_kind = {
            "bar": lambda axes: axes.bar([0], [height]),
            "image": lambda axes: axes.imshow([[0, height]]),
        }
        return export_plot(plots_by_kind[kind]).fingerprint

    for kind in ("bar", "image"):
        assert (
            compute_fingerprint(kind, 1)
            == compute_fingerprint(kind, 1 + 1e-12)
            != compute_fingerprint(kind, 2)
        )


@pytest.mark.parametrize(
    ("latex", "mathtext"),
    [
        (r"$a \le b \ge \left(c\right)$", r"$a \leq b \geq \left(c\right)$"),
        (r"$\tfrac12 + \frac{a}\pi + \sqrt n$", r"$\frac{1}{2} + \frac{a}{\pi} + \sqrt{n}$"),
        (r"$\lVert\bm w\rVert \in \mathbb R$", r"$\Vert\boldsymbol{w}\Vert \in \mathbb{R}$"),
        (r"$\displaystyle\sum\limits_i \bigl(x\bigr)$", r"$\sum_i (x)$"),
    ],
)
def test_common_latex_renders_like_mathtext_equivalent(latex, mathtext):
    def render_label(label):
        return export_plot(lambda axes: axes.set_xlabel(label), ("svg", "png")).files["png"]

    assert render_label(latex) == render_label(mathtext)


def test_unsupported_formula_reports_label_and_cause():
    with pytest.raises(InputError, match=r"label 'risk \$\\risk\$' \(Unknown symbol: \\risk\)"):
        export_plot(lambda axes: axes.set_xlabel(r"risk $\risk$"))
