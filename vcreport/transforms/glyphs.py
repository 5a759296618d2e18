"""Report a character that no font has, instead of printing it as an empty box."""

from functools import partial

from vcreport.cache.memo import get_or_compute
from vcreport.cache.store import Cache
from vcreport.diagnostics import Diagnostic
from vcreport.document.emoji import EMOJI, replace_emoji_with_names
from vcreport.document.nodes import Chapter, Citation, Formula, Node, Text
from vcreport.errors import InputError
from vcreport.fonts import find_missing_glyphs, require_glyphs

_ASCII = set(map(chr, range(32, 127)))


def check_glyphs(chapter: Chapter, cache: Cache) -> list[Diagnostic]:
    """Return an error for the first use of each missing character, and one warning for emoji."""
    texts = [(chapter.part, 1), *_collect_texts(chapter)]
    # Few edits bring a new character, so few need the fonts.
    characters = set().union(*(text for text, _ in texts)) - _ASCII
    missing = set(
        get_or_compute(cache, partial(find_missing_glyphs, "".join(sorted(characters))), list[str])
    )
    errors = []
    warnings = []
    for text, line in texts:
        if missing.isdisjoint(text):
            continue
        for emoji in EMOJI.finditer(text):
            if not missing.isdisjoint(emoji[0]):
                message = f"a PDF prints {emoji[0]} as {replace_emoji_with_names(emoji[0])}"
                hint = "to print emoji, list a font file that has them in handout.fonts"
                warnings.append(Diagnostic(message, chapter.file, line, hint))
        other_text = EMOJI.sub("", text)
        try:
            require_glyphs("".join(filter(missing.__contains__, other_text)), chapter.file, [line])
        except InputError as error:
            errors += error.diagnostics
            missing.difference_update(other_text)
    return errors + warnings[:1]


def _collect_texts(node: Node) -> list[tuple[str, int]]:
    match node:
        case Text():
            return [(node.text, node.line)]
        case Citation():
            return [(work.prefix + work.locator, node.line) for work in node.works]
        case Formula():
            # The LaTeX converter has checked it.
            return []
    return [text for child in node.children for text in _collect_texts(child)]
