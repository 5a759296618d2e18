"""Recognize text that was decoded with the wrong legacy encoding."""

import re

_LETTER = "A-Za-zÀ-ÖØ-öø-ÿŠŒŽšœžŸ"
_CONSONANT = "[b-df-hj-np-tv-z]"
_PATTERNS_BY_ENCODING = {
    "cp1252": (
        # A symbol inside a word, as in Wa³êsa. Units such as °C and m³ do not match.
        rf"[¢-©¬¯¶¸¹¼-¾ƒ†‡ˆ˜][{_LETTER}]|[{_LETTER}]([¤¦¨¬¯¶¸ƒˆ˜]|[³¿][a-zà-ÿ])|[a-z]{{3}}³|"
        # A run of high bytes, as from Cyrillic or a double-byte encoding.
        r"[¡-ÿ]{4}|"
        # Central European letters in positions where no Western language has their replacements.
        r"ø[áíýšž]|[áíýšž]ø|[a-z]iæ\b|([Èè]|\bÆ)[aeiouáí]|"
        rf"{_CONSONANT}[ìù][a-zšž]|ñ{_CONSONANT}"
    ),
    # Private-use characters, or an ideograph that replaces accented letters in a Latin word.
    "gb18030": r"[\ue000-\uf8ff]|\b[A-Z][a-z]*[一-鿿][a-z]{2}",
}


def find_mojibake(text: str, encoding: str) -> int | None:
    """Return an offset at which `text`, decoded as `encoding`, is plainly garbled, or None."""
    if match := re.search(_PATTERNS_BY_ENCODING[encoding], text):
        return match.start()
    if encoding == "gb18030":
        characters = set(re.findall(r"[^\0-\x7f]", text))
        rare_characters = set(filter(_is_rare_character, characters))
        if len(rare_characters) * 3 > len(characters):
            return min(map(text.index, rare_characters))
    return None


def _is_rare_character(character: str) -> bool:
    """Return whether `character` is kana, or is common in neither form of written Chinese."""
    if "ぁ" <= character <= "ヶ":
        return True
    # Big5 has its common characters below this code.
    is_traditional = b"" < character.encode("big5", "ignore") < b"\xc7"
    return not is_traditional and not character.encode("gb2312", "ignore")
