"""Set the attributes that MathML leaves to the browser's operator dictionary.

The dictionaries of browsers differ, and the PDF layout has none.
"""

import unicodedata
from xml.etree.ElementTree import Element

from vcreport.latex.elements import (
    INVISIBLE_CHARACTERS,
    LARGE_OPERATORS,
    MEDIUM_SPACE,
    THICK_SPACE,
    THIN_SPACE,
    format_ems,
    parse_ems,
)

_ADDITIVE_OPERATORS = set("+-−±∓÷/∔∖∧∨∩∪∶∸⊌⊍⊎⊓⊔⊕⊖⊘⊝⊞⊟⊻⊼⊽⋎⋏⋒⋓")
_MULTIPLICATIVE_OPERATORS = set("%*.?@·×•∗∘∙≀⊗⊙⊚⊛⊠⊡⊺⋄⋅⋆⋇⋉⋊⋋⋌⨯⨿")
_UNSPACED_OPERATORS = set("!'&\\_°¬∀∁∂∃∄∇∠∡∢√′″‴⁗♭♮♯" + INVISIBLE_CHARACTERS)
_VERTICAL_BARS = set("|‖⦀")
_HORIZONTAL_BRACKETS = set("⏞⏟⎴⎵⏜⏝⏠⏡")


def is_fence(symbol: str) -> bool:
    return symbol in _VERTICAL_BARS or (
        len(symbol) == 1 and unicodedata.category(symbol) in ("Ps", "Pe")
    )


def is_arrow(symbol: str) -> bool:
    name = unicodedata.name(symbol[:1] or " ", "")
    return "ARROW" in name or "HARPOON" in name


def set_operator_spacing(operator: Element, *, in_row: bool) -> None:
    """Set lspace and rspace, which math-core sets only where TeX differs from the dictionary."""
    left, right = _get_default_spacing(operator) if in_row else (0.0, 0.0)
    operator.set("lspace", format_ems(parse_ems(operator.get("lspace", format_ems(left)))))
    operator.set("rspace", format_ems(parse_ems(operator.get("rspace", format_ems(right)))))


def _get_default_spacing(operator: Element) -> tuple[float, float]:
    symbol = operator.text or ""
    form = operator.get("form")
    if symbol in LARGE_OPERATORS or symbol in _MULTIPLICATIVE_OPERATORS:
        return THIN_SPACE, THIN_SPACE
    if (
        symbol in _UNSPACED_OPERATORS
        or form in ("prefix", "postfix")
        or (is_fence(symbol) and not form)
    ):
        return 0.0, 0.0
    if symbol in (",", ";", ":"):
        return 0.0, THIN_SPACE
    return (
        (MEDIUM_SPACE, MEDIUM_SPACE)
        if symbol in _ADDITIVE_OPERATORS
        else (THICK_SPACE, THICK_SPACE)
    )


def set_operator_stretching(operator: Element, *, is_stacked: bool) -> None:
    """Set the stretchy attribute if `operator` stretches by default.

    An operator that `is_stacked` lies over or under something, and stretches horizontally.
    """
    symbol = operator.text or ""
    if is_stacked:
        is_stretchy = symbol in _HORIZONTAL_BRACKETS or is_arrow(symbol)
    else:
        is_stretchy = is_fence(symbol) or "minsize" in operator.attrib or symbol in "↑↓↕⇑⇓⇕"
    if is_stretchy:
        operator.attrib.setdefault("stretchy", "true")
