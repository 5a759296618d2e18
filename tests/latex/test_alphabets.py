"""Test the mapping of characters to Unicode's mathematical alphabets."""

import pytest

from vcreport.latex.alphabets import to_math_alphabet


@pytest.mark.parametrize(
    ("text", "alphabet", "expected"),
    [
        ("ahϵΓ", "ITALIC", "𝑎ℎ𝜖𝛤"),
        ("h1𝖠", "BOLD", "𝐡𝟏𝗔"),
        ("ER1", "DOUBLE-STRUCK", "𝔼ℝ𝟙"),
        ("AHe", "SCRIPT", "𝒜ℋℯ"),
        ("AR", "FRAKTUR", "𝔄ℜ"),
        ("1+中\ue000", "ITALIC", "1+中\ue000"),
    ],
)
def test_character_maps_to_alphabet_or_stays_unchanged(text, alphabet, expected):
    assert "".join(to_math_alphabet(character, alphabet) for character in text) == expected
