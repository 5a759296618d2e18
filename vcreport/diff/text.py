"""Split, mask and escape the text of a build."""

import re

from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import HAN_RANGE

_NUMERIC_WORD = r"[0-9]+(?:[./][0-9]+)?(?:×10[⁻⁰¹²³⁴-⁹]+)?%?"
_WORD_AND_SPACE = re.compile(rf"({_NUMERIC_WORD}|\\?[^\W\d_{HAN_RANGE}]+(?:’[a-z]+)?|\S)(\s*)")
_NUMBER = re.compile(r"[-−]?\d+([./]\d+)?(e[-+]?\d+|×10([⁻⁰¹²³⁴-⁹]+|\^\{-?\d+\}))?")
# What a student's record has instead of a printed value.
_MASKED_VALUE = re.compile(r"#[0-9a-f]{16}")
_STRING_LITERAL = compile_lazily(r"""("|')(?:\\.|(?!\1).)*\1""")
_LOWERCASE_KEY = compile_lazily(r"(?:[a-z_][a-z0-9_.]*)?")
# Terminal control codes, line breaks, bidirectional overrides and lone surrogates.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def split_words(text: str) -> list[tuple[str, str]]:
    """Split `text` into (word, trailing whitespace) pairs. Each Chinese character is a word."""
    return _WORD_AND_SPACE.findall(text)


def mask_numbers(text: str) -> str:
    """Replace each number in `text` with "#"."""
    return _NUMBER.sub("#", text)


def abbreviate_masked_values(text: str) -> str:
    """Replace each checksum that masks a value of a student's sheet with a short placeholder."""
    return _MASKED_VALUE.sub("•••", text)


def mask_free_strings(code: str) -> str:
    """Mask each string literal in `code` that is not a lowercase key, as it may name a student."""
    return _STRING_LITERAL.sub(
        lambda match: match[0] if _LOWERCASE_KEY.fullmatch(match[0][1:-1]) else '"…"', code
    )


def escape_control_characters(text: str) -> str:
    """Replace control characters with JSON escapes, so that they cannot affect the display."""
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, pluralised if necessary, as in "2 rows"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
