"""Map characters to and from Unicode's mathematical alphabets.

The alphabets let one font provide all the font styles of a formula.
"""

import unicodedata
from contextlib import suppress
from functools import cache

# Words that a character's name has, but the names of its mathematical forms omit.
_OMITTED_WORDS = ("LATIN", "GREEK", "LETTER", "LUNATE")
# Alphabets that denote other symbols, not font styles. Unicode had some of their letters (ℋ, ℜ, ℝ)
# before it had the alphabets, and names those with these prefixes.
_LETTERLIKE_PREFIXES = {
    "SCRIPT": "SCRIPT",
    "FRAKTUR": "BLACK-LETTER",
    "DOUBLE-STRUCK": "DOUBLE-STRUCK",
}


@cache
def to_math_alphabet(character: str, alphabet: str) -> str:
    """Return the form of `character` in `alphabet`, or `character` if Unicode has none.

    `alphabet` is as in Unicode's character names: BOLD, ITALIC, SANS-SERIF BOLD, MONOSPACE, SCRIPT,
    FRAKTUR, DOUBLE-STRUCK and so on. BOLD also applies to a letter that is already in an alphabet.
    """
    name_words = unicodedata.name(character, "").split()
    base_name = " ".join(word for word in name_words if word not in _OMITTED_WORDS)
    name = f"MATHEMATICAL {alphabet} {base_name}".replace(" MATHEMATICAL", "")
    name = name.replace("BOLD SANS-SERIF", "SANS-SERIF BOLD")
    if name == "MATHEMATICAL ITALIC SMALL H":
        return "\N{PLANCK CONSTANT}"
    with suppress(KeyError):
        return unicodedata.lookup(name)
    if prefix := _LETTERLIKE_PREFIXES.get(alphabet):
        with suppress(KeyError):
            return unicodedata.lookup(f"{prefix} {base_name}")
    return character


def to_math_italic(letter: str) -> str:
    """Return the italic form that a single letter takes in a formula."""
    return to_math_alphabet(letter, "ITALIC")


def strip_font_styles(text: str) -> str:
    """Replace bold and italic letters with plain ones. Keep ℝ and ℋ, which do not mean R and H."""
    return "".join(map(_strip_font_style, text))


@cache
def _strip_font_style(character: str) -> str:
    name = unicodedata.name(character, "")
    is_symbol = any(alphabet in name for alphabet in _LETTERLIKE_PREFIXES)
    if character == "\N{PLANCK CONSTANT}" or (name.startswith("MATHEMATICAL") and not is_symbol):
        return unicodedata.normalize("NFKC", character)
    return character
