"""Fingerprint the content of a figure, independently of the matplotlib version."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, QuadMesh
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vcreport.cache.fingerprints import compute_fingerprint


def compute_drawing_fingerprint(figure: Figure) -> str:
    """Return a fingerprint of the text and plotted data of `figure`."""
    legend_texts = _get_legend_texts(figure)
    texts = [text.get_text() for text in figure.texts]
    return compute_fingerprint(legend_texts, texts, [_describe_axes(axes) for axes in figure.axes])[
        :16
    ]


def compute_appearance_fingerprints(figure: Figure) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return fingerprints of the parts of `figure` that do not depend on its data.

    The first tuple has one for each label, and the second for the style of each labelled line.
    Other artists are excluded because their colours may be derived from the data.
    """
    texts = [text.get_text() for text in figure.texts] + _get_legend_texts(figure)
    styles = []
    for axes in figure.axes:
        texts += [axes.get_title(side) for side in ("left", "center", "right")]
        texts += [axes.get_xlabel(), axes.get_ylabel(), *(text.get_text() for text in axes.texts)]
        handles, labels = axes.get_legend_handles_labels()
        texts += labels
        styles += [_describe_line_style(line) for line in handles if isinstance(line, Line2D)]
    # Keep only letters: numbers depend on the data, and so does the \times before a power of ten.
    letters = ["".join(filter(str.isalpha, text.replace("\\times", ""))) for text in texts]
    return _compute_short_fingerprints(filter(None, letters)), _compute_short_fingerprints(styles)


def _compute_short_fingerprints(items: Iterable[Any]) -> tuple[str, ...]:
    return tuple(sorted({compute_fingerprint(item)[:6] for item in items}))


def _get_legend_texts(figure: Figure) -> list[str]:
    texts: list[str] = []
    for legend in figure.legends:
        texts += [text.get_text() for text in legend.get_texts()]
    return texts


def _describe_line_style(line: Line2D) -> list[Any]:
    colour = _encode_array(to_rgba_array(line.get_color()))
    sizes = float(line.get_linewidth()), float(line.get_markersize())
    return [colour, line.get_linestyle(), str(line.get_marker()), *sizes]


def _describe_axes(axes: Axes) -> list[Any]:
    return [
        [axes.get_title(side) for side in ("left", "center", "right")],
        [axes.get_xlabel(), axes.get_ylabel(), axes.get_xscale(), axes.get_yscale()],
        [text.get_text() for text in axes.texts],
        [
            [
                _encode_array(line.get_xydata()),
                _encode_array(to_rgba_array(line.get_color())),
                line.get_linestyle(),
            ]
            for line in axes.lines
        ],
        [
            _encode_array(patch.get_patch_transform().transform(patch.get_path().vertices))
            for patch in axes.patches
        ],
        [_encode_collection(collection) for collection in axes.collections],
        [_encode_array(mappable.get_array()) for mappable in (*axes.images, *axes.collections)],
    ]


def _encode_collection(collection: Collection) -> list[bytes]:
    if isinstance(collection, QuadMesh):
        return [_encode_array(collection.get_coordinates())]
    return [
        _encode_array(collection.get_offsets()),
        *(_encode_array(path.vertices) for path in collection.get_paths()),
    ]


def _encode_array(array: Any) -> bytes:
    """Return `array` as bytes, rounded to about six significant digits."""
    mantissas, exponents = np.frexp(np.nan_to_num(np.asarray(array, dtype=float)))
    return bytes(np.ldexp(np.round(mantissas * 2**20), exponents).astype("<f8").tobytes())
