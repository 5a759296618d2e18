"""Cache Pango's text measurements, since formulas and table cells repeat short texts."""

from functools import lru_cache
from math import inf
from typing import Any

from weasyprint.layout.inline import split_text_box
from weasyprint.text import line_break

# All style properties that affect the measurement of a text.
_TEXT_PROPERTIES = (
    *("font_family", "font_size", "font_style", "font_stretch", "font_weight", "font_kerning"),
    *("font_variant_ligatures", "font_variant_position", "font_variant_caps"),
    *("font_variant_numeric", "font_variant_alternates", "font_variant_east_asian"),
    *("font_feature_settings", "font_variation_settings", "font_language_override"),
    *("lang", "direction", "letter_spacing", "word_spacing", "tab_size", "text_decoration_line"),
    *("white_space", "overflow_wrap", "word_break"),
    *("hyphens", "hyphenate_character", "hyphenate_limit_chars", "hyphenate_limit_zone"),
)
# In characters. A longer text rarely repeats or fits on one line.
_MAX_CACHED_LENGTH = 70

can_break_text = lru_cache(maxsize=10_000)(line_break.can_break_text)


class MeasurementCache:
    """Cache text measurements for one font configuration."""

    def __init__(self) -> None:
        self._measurements: dict[Any, Any] = {}

    def split_first_line(
        self,
        text: str,
        style: Any,
        context: Any,
        width: float | None,
        spacing: float,
        **options: bool,
    ) -> Any:
        """Replace WeasyPrint's `split_first_line`, caching the results for short texts."""
        if len(text) <= _MAX_CACHED_LENGTH and not spacing:
            if not width:
                return self._measure_text(text, style, context, width, options)
            unwrapped = self._measure_text(text, style, context, None, {})
            _, _, resume_index, natural_width, *_ = unwrapped
            if width == inf or (resume_index is None and natural_width <= width):
                return unwrapped
        return line_break.split_first_line(text, style, context, width, spacing, **options)

    def _measure_text(
        self, text: str, style: Any, context: Any, width: float | None, options: dict[str, bool]
    ) -> Any:
        if not hasattr(style, "text_key"):
            style.text_key = repr([style[name] for name in _TEXT_PROPERTIES])
        key = (text, style.text_key, width, *options.items())
        if key not in self._measurements:
            self._measurements[key] = line_break.split_first_line(
                text, style, context, width, 0, **options
            )
        return self._measurements[key]


def get_strut(style: Any) -> tuple[float, float]:
    """Replace `strut`: return the line height and baseline of `style`, cached on it."""
    if not hasattr(style, "strut"):
        style.strut = line_break.strut(style)
    return style.strut  # type: ignore[no-any-return]


def split_text(*arguments: Any, **options: Any) -> tuple[Any, ...]:
    """Replace `split_text_box`, keeping a fallback font from increasing the line height."""
    box, *remaining_results = split_text_box(*arguments, **options)
    if box and box.style["line_height"] != "normal":
        box.baseline = get_strut(box.style)[1]
    return box, *remaining_results
