"""Encode metadata in Jinja's output as Unicode private-use characters.

A sentinel is a pair of characters that encodes a kind and a number. It is not a digit, letter or
space, so Jinja filters leave it unchanged. The punctuation in a printed value is masked, so that
no Markdown rule can parse it as syntax.
"""

import re
import string
from enum import IntEnum

from vcreport.document.patterns import compile_lazily

_HIGH_START, _LOW_START, _RADIX = 0xF0000, 0x100000, 0xFFFE
SENTINEL = compile_lazily("([\U000f0000-\U000ffffd][\U00100000-\U0010fffd])")
RESERVED = compile_lazily("[\x00-\x08\x0b-\x1f\x7f\ue000-\ue07f\U000f0000-\U0010ffff]")

# A line break that Jinja does not count, so that an included file takes one line of the source.
UNCOUNTED_NEWLINE = "\u2029"

_MASKABLE_CHARACTERS = string.punctuation + "\n：；％＜"
_MASKS = "".join(chr(0xE000 + index) for index in range(len(_MASKABLE_CHARACTERS)))
_SYNTAX_CHARACTER = compile_lazily(rf"(?!(?<=\d)[.,]\d)[{re.escape(_MASKABLE_CHARACTERS)}]")
_UNMASK_TABLE = str.maketrans(_MASKS, _MASKABLE_CHARACTERS)


class SentinelKind(IntEnum):
    """What a sentinel's number is: a source line, a recorder event or the offset of a guess."""

    LINE, EVENT, GUESS = range(3)


# The events that every template has. SEPARATOR only separates two characters, END closes the
# innermost value or choice, and DROPPED_LINE replaces a line that contained only tags.
SEPARATOR, END, DROPPED_LINE = BUILTIN_EVENTS = range(3)


def encode_sentinel(kind: SentinelKind, number: int) -> str:
    high, low = divmod(number * len(SentinelKind) + kind, _RADIX)
    return chr(_HIGH_START + high) + chr(_LOW_START + low)


def decode_sentinel(sentinel: str) -> tuple[int, int]:
    """Return the number and the kind that `sentinel` encodes."""
    return divmod(
        (ord(sentinel[0]) - _HIGH_START) * _RADIX + ord(sentinel[1]) - _LOW_START, len(SentinelKind)
    )


def mask_text(text: str) -> str:
    """Replace punctuation and newlines with private-use characters, except within a number."""
    return _SYNTAX_CHARACTER.sub(lambda match: _MASKS[_MASKABLE_CHARACTERS.index(match[0])], text)


def unmask_text(text: str) -> str:
    """Restore the characters that `mask_text` replaced."""
    return text.translate(_UNMASK_TABLE)
