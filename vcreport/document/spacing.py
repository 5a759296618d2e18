"""Decide where spaces belong in text that mixes Chinese with Latin letters, digits and formulas."""

from vcreport.document.patterns import compile_lazily

# The body of a character class for Han characters, with their radicals and the kana.
HAN_RANGE = "\u2e80-\u2fdf\u3040-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HAN_CHARACTER = compile_lazily(f"[{HAN_RANGE}]")
_FULL_WIDTH_PUNCTUATION = compile_lazily("[\u3000-\u303f\uff00-\uff65]")
# Both languages use these. They count as full-width in a Chinese context.
_AMBIGUOUS_PUNCTUATION = "“”‘’—…"


def choose_separator(before: str, after: str, *, is_chinese: bool = False) -> str:
    """Return the separator to insert between the texts `before` and `after`.

    It is a space, except between two Chinese characters and next to full-width punctuation.
    """
    boundary = before[-1:] + after[:1]
    han_count = len(HAN_CHARACTER.findall(boundary))
    if han_count == 2 or _FULL_WIDTH_PUNCTUATION.search(boundary):
        return ""
    has_ambiguous_punctuation = any(mark in boundary for mark in _AMBIGUOUS_PUNCTUATION)
    return "" if has_ambiguous_punctuation and (is_chinese or han_count > 0) else " "
