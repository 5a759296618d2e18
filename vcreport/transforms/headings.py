"""Give a chapter exactly one title, and remove manually typed numbers from its headings."""

import re

from vcreport.document.names import make_anchor
from vcreport.document.nodes import Chapter, Citation, Heading, Text
from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import HAN_RANGE
from vcreport.document.visitor import extract_plain_text
from vcreport.errors import InputError

_DEFINITE_NUMBER = compile_lazily(
    r"(?:第\s*[\d一二三四五六七八九十]+\s*[章节]|Chapter \d+\b|[一二三四五六七八九十]{1,3}、"
    r"|\d{1,2}(?:\.\d{1,2})*(?:\.(?!\d)|、))[.:：]?\s*"
)
# Such a number may be part of the title, as in "0.5 is enough" and "3 examples".
_AMBIGUOUS_NUMBER = compile_lazily(
    rf"([1-9]\d?)((?:\.\d{{1,2}})*)(?:\s++(?![-+=<>×/])|(?=[{HAN_RANGE}]))"
)
_BIBLIOGRAPHY_TITLES = ("references", "bibliography", "参考文献")


def normalize_headings(chapter: Chapter) -> dict[int, str]:
    """Make the first heading the title, and shift the others below it.

    Remove the manual numbers, and return them by line.
    """
    title = chapter.children[0] if chapter.children else None
    if not isinstance(title, Heading):
        message = 'a chapter starts with its title, as in "# Title"'
        raise InputError(message, chapter.file, title.line if title else 1)
    # The first heading often repeats the title from the front matter.
    second_block = chapter.children[1] if len(chapter.children) > 1 else None
    if (
        isinstance(second_block, Heading)
        and second_block.level == 1
        and extract_plain_text([second_block]) == extract_plain_text([title])
    ):
        title = second_block
        del chapter.children[0]
    headings = list(chapter.find_all(Heading))
    # Later headings at the title's level become sections, and their subheadings are demoted.
    top_level = title.level
    level_shift = 1 - top_level
    for heading in headings[1:]:
        if heading.level <= top_level:
            top_level = heading.level
            level_shift = 2 - top_level
        heading.level = min(max(heading.level + level_shift, 2), 6)
        heading.kind = "section" if heading.level == 2 else "subsection"
    title.level = 1
    title.kind = "chapter"
    if title.name != make_anchor(chapter.name):
        chapter.alias = title.name
        title.name = make_anchor(chapter.name)
    if title.unnumbered:
        chapter.numbering = "none"
    typed_numbers = _strip_manual_numbers(headings) if chapter.numbering != "none" else {}
    # Pandoc puts the bibliography under such a final heading. vcreport generates the heading.
    last_block = chapter.children[-1]
    if (
        isinstance(last_block, Heading)
        and last_block is not title
        and extract_plain_text([last_block]).lower() in _BIBLIOGRAPHY_TITLES
        and any(chapter.find_all(Citation))
    ):
        chapter.children.pop()
    return typed_numbers


def _strip_manual_numbers(headings: list[Heading]) -> dict[int, str]:
    """Remove a leading number from each numbered heading, unless it is the entire heading."""
    candidates: list[tuple[Heading, Text]] = []
    for heading in headings:
        first_node = heading.children[0] if heading.children else None
        if type(first_node) is Text and not heading.unnumbered:
            candidates.append((heading, first_node))
    numbered_count = sum(
        bool(_DEFINITE_NUMBER.match(node.text) or _AMBIGUOUS_NUMBER.match(node.text))
        for _, node in candidates
    )
    typed_numbers = {}
    for heading, node in candidates:
        match = _match_manual_number(node.text, numbered_count, len(headings))
        if match and (node.text[match.end() :] or len(heading.children) > 1):
            typed_numbers[heading.line] = match[0]
            node.text = node.text[match.end() :]
    return typed_numbers


def _match_manual_number(
    text: str, numbered_count: int, heading_count: int
) -> re.Match[str] | None:
    """Match the heading number at the start of `text`.

    An ambiguous number counts if the author numbers most headings (`numbered_count` of
    `heading_count`), or if it is dotted and no lowercase letter follows it.
    """
    if match := _DEFINITE_NUMBER.match(text):
        return match
    match = _AMBIGUOUS_NUMBER.match(text)
    if not match:
        return None
    precedes_title = not text[match.end() :][:1].islower()
    min_count = 2 if precedes_title else 3
    are_most_numbered = numbered_count >= min_count and 2 * numbered_count >= heading_count
    is_dotted = bool(match[2])
    return match if are_most_numbered or (is_dotted and precedes_title) else None
