"""Render the formulas in figure labels with the handout's fonts.

Matplotlib uses one font for the whole of a label that contains $…$, so Chinese text next to a
formula would be lost, and it takes large operators from fonts that no page embeds. It has no
public API to change either, so this module, and no other, uses its private names.
"""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import _mathtext
from matplotlib.font_manager import get_font
from matplotlib.mathtext import MathTextParser, get_unicode_index

from vcreport.errors import InputError
from vcreport.fonts import find_font_family, get_font_path, require_glyphs
from vcreport.latex.alphabets import to_math_alphabet
from vcreport.plotting.latex_compat import convert_to_mathtext

# The Unicode mathematical alphabet for each mathtext font name.
_UNICODE_ALPHABETS = {
    "normal": "ITALIC",
    "it": "ITALIC",
    "bf": "BOLD",
    "bfit": "BOLD ITALIC",
    "bb": "DOUBLE-STRUCK",
    "cal": "SCRIPT",
    "scr": "SCRIPT",
    "frak": "FRAKTUR",
    "sf": "SANS-SERIF",
    "tt": "MONOSPACE",
}
# Glyphs are positioned individually, but in a PDF a combining accent attaches to the previous one.
_COMBINING_TO_SPACING = str.maketrans(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c\u20d7", "`´ˆ˜¯˘˙¨ˇ→"
)
_original_parse = MathTextParser.parse


class _HandoutFonts(_mathtext.TruetypeFonts):
    """A mathtext font set that takes every glyph from the handout's fonts."""

    def _get_info(
        self, fontname: str, font_class: str, sym: str, fontsize: float, dpi: float
    ) -> Any:
        if sym == r"\combiningrightarrowabove":
            fontsize *= 0.6
        return super()._get_info(fontname, font_class, sym, fontsize, dpi)

    def _get_glyph(self, fontname: str, font_class: str, sym: str) -> tuple[Any, int, bool]:
        base_character = chr(get_unicode_index(sym)).translate(_COMBINING_TO_SPACING)
        alphabet = _UNICODE_ALPHABETS.get(fontname)
        character = _convert_to_alphabet(base_character, alphabet) if alphabet else base_character
        require_glyphs(character, "")
        family = find_font_family(character) or "vc-math"
        is_slanted = character != base_character and "ITALIC" in str(alphabet)
        return get_font(get_font_path(family)), ord(character), is_slanted


def _convert_to_alphabet(character: str, alphabet: str) -> str:
    """Return the variant of `character` in a mathematical `alphabet`, or `character` if none."""
    name = unicodedata.name(character, "")
    if alphabet == "ITALIC" and name.startswith("GREEK CAPITAL"):
        return character
    return to_math_alphabet(character, alphabet)


def _parse_label(parser: Any, label: str, *arguments: Any, **options: Any) -> Any:
    """Wrap `MathTextParser.parse` to accept more LaTeX and raise `InputError` on failure."""
    try:
        return _original_parse(parser, convert_to_mathtext(label), *arguments, **options)
    except ValueError as error:
        cause = str(error).strip().rpartition("Exception: ")[2].partition(", found")[0]
        raise InputError(
            f"matplotlib cannot render the formula in the label '{label}' ({cause}); "
            "figure labels support only mathtext commands, not those defined in macros.tex"
        ) from None


@contextmanager
def patch_mathtext() -> Iterator[None]:
    """Temporarily install the handout's fonts as the font set "custom", and accept more LaTeX."""
    parser: Any = MathTextParser
    font_sets = parser._font_type_mapping
    originals = font_sets["custom"], parser.parse
    font_sets["custom"], parser.parse = _HandoutFonts, _parse_label
    try:
        yield
    finally:
        font_sets["custom"], parser.parse = originals
