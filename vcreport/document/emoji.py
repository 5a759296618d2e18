"""Recognize emoji. A browser shows them in its own font, but no font of the PDF has them."""

import re
import unicodedata

from vcreport.document.patterns import compile_lazily
from vcreport.fonts import find_missing_glyphs

_PICTOGRAPH = "[\u231a-\u23ff\u25fd-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff]"
# A variation selector, keycap, skin tone or tag.
_MODIFIER = "[\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"
_FLAG_LETTER_A = 0x1F1E6
EMOJI = compile_lazily(
    f"(?P<flag>[\U0001f1e6-\U0001f1ff]{{2}})|[0-9#*]\ufe0f?\u20e3"
    f"|{_PICTOGRAPH}{_MODIFIER}*(?:\u200d{_PICTOGRAPH}{_MODIFIER}*)*"
)


def replace_emoji_with_names(text: str) -> str:
    """Replace each emoji in `text` that no font has with its name, as in [rocket]."""
    return EMOJI.sub(_describe_emoji, text)


def _describe_emoji(match: re.Match[str]) -> str:
    if not find_missing_glyphs(match[0]):
        return match[0]
    if match["flag"]:
        return f"[{''.join(chr(ord(letter) - _FLAG_LETTER_A + ord('A')) for letter in match[0])}]"
    if match[0][0].isascii():
        return f"[{match[0][0]}]"
    names = (unicodedata.name(part[0], "emoji").lower() for part in match[0].split("\u200d"))
    return f"[{', '.join(names)}]"
