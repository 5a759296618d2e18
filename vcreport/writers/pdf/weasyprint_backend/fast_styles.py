"""Speed up WeasyPrint by skipping styles and lengths that no rule sets or no box needs."""

from functools import lru_cache
from typing import Any

from weasyprint import css
from weasyprint.css.properties import INHERITED, INITIAL_NOT_COMPUTED, INITIAL_VALUES
from weasyprint.formatting_structure.boxes import TextBox
from weasyprint.layout.percent import resolve_percentages
from weasyprint.svg.utils import size

_SIDES = ("top", "right", "bottom", "left")
# These depend on the parent or on other properties, even when no rule sets them.
_DERIVED_PREFIXES = ("float", "position", "page", "text_decoration")
_INITIAL_COMPUTED_VALUES = {
    name: value
    for name, value in INITIAL_VALUES.items()
    if name not in INHERITED | INITIAL_NOT_COMPUTED and not name.startswith(_DERIVED_PREFIXES)
}
# Logical properties, such as margin-inline-start, which map to physical properties.
_LOGICAL_PROPERTIES = {name(block="ttb", inline="ltr") for name in css.PHYSICAL_FUNCTIONS.values()}
_MARKER_PREFIXES = ("marker", "footnote-", "note-")
_TEXT_BOX_LENGTHS = {
    **{f"margin_{side}": 0 for side in _SIDES},
    **{f"padding_{side}": 0 for side in _SIDES},
    **{f"border_{side}_width": 0 for side in _SIDES},
    **{"width": "auto", "min_width": 0, "max_width": float("inf")},
    **{"height": "auto", "min_height": 0, "max_height": float("inf")},
}
_cached_size = lru_cache(size)


class StyleFor(css.StyleFor):  # type: ignore[misc]
    """Compute marker styles lazily, since every element has rules for six kinds of marker."""

    def __init__(self, *arguments: Any) -> None:
        self._deferred_styles: dict[tuple[Any, str], tuple[Any, dict[str, Any]]] = {}
        super().__init__(*arguments)

    def set_computed_styles(self, element: Any, **options: Any) -> None:
        pseudo_type = options.get("pseudo_type") or ""
        key = element, pseudo_type
        if pseudo_type.startswith(_MARKER_PREFIXES) and "anchor" not in self._cascaded_styles[key]:
            self._deferred_styles[key] = self._cascaded_styles[key], options
        else:
            super().set_computed_styles(element, **options)

    def __call__(self, element: Any, pseudo_type: str = "") -> Any:
        if deferred := self._deferred_styles.pop((element, pseudo_type), None):
            self._cascaded_styles[element, pseudo_type], options = deferred
            super().set_computed_styles(element, **options)
        return super().__call__(element, pseudo_type or None)


class ComputedStyle(css.ComputedStyle):  # type: ignore[misc]
    """Prefill the properties that no rule sets with their initial values."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if _LOGICAL_PROPERTIES.isdisjoint(self.cascaded):
            self.update(_INITIAL_COMPUTED_VALUES)
            for side in _SIDES:
                if f"border_{side}_style" not in self.cascaded:
                    self[f"border_{side}_width"] = 0
            for name in self.cascaded:
                self.pop(name, None)


class AnonymousStyle(css.AnonymousStyle):  # type: ignore[misc]
    """Prefill the non-inherited properties of an anonymous box with their initial values."""

    def __init__(self, parent_style: Any) -> None:
        super().__init__(parent_style)
        self.update(_INITIAL_COMPUTED_VALUES)


def parse_svg_length(text: str | None, *references: Any) -> Any:
    """Replace `size`, with a fast path for plain numbers, which most lengths in a figure are."""
    try:
        return float(text) if text else 0
    except ValueError:
        return _cached_size(text, *references)


def resolve_lengths(box: Any, containing_block: Any) -> None:
    """Replace `resolve_percentages`, with a fast path for text boxes.

    No CSS rule can give a text box margins or a size.
    """
    if type(box) is TextBox:
        vars(box).update(_TEXT_BOX_LENGTHS)
    else:
        resolve_percentages(box, containing_block)
