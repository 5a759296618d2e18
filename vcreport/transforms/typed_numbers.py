"""Find text that cites a heading's typed number, which the real number has replaced."""

import re
from collections.abc import Iterator

from vcreport.diagnostics import Diagnostic
from vcreport.document.nodes import Code, CodeBlock, Formula, Heading, Node, Text
from vcreport.document.patterns import compile_lazily
from vcreport.transforms.numbering import Numbering

_CHINESE_DIGITS = "零一二三四五六七八九"
_NUMBER = r"\d{1,2}(?:\.\d{1,2})*(?!\.?\d)|[一二三四五六七八九十]{1,3}"
_MENTION = compile_lazily(
    rf"第\s*(?:{_NUMBER})\s*[章节]|\d{{1,2}}\.\d{{1,2}}\s*节"
    r"|(?:\b(?:[Cc]hapter|[Ss]ection|Ch\.|Sec\.)|§)\s*\d{1,2}(?:\.\d{1,2})*(?!\.?\d)"
)


def find_number_mentions(node: Node) -> dict[str, int]:
    """Return the first line of each phrase such as "Chapter 3" in the prose below `node`."""
    mentions: dict[str, int] = {}
    for text in _iter_prose(node):
        for match in _MENTION.finditer(text.text):
            mentions.setdefault(match[0], text.line)
    return mentions


def iter_number_warnings(numbering: Numbering) -> Iterator[Diagnostic]:
    """Yield a warning for each mention of a typed number that differs from the real one."""
    # By whether it is a chapter and its typed number: each heading's file, name and real number.
    headings: dict[tuple[bool, str], list[tuple[str, str, str]]] = {}
    for chapter in numbering.chapters:
        outline = chapter.outline
        for target in outline.targets:
            if target.title and target.line in outline.typed_numbers:
                key = target.kind == "chapter", _parse_number(outline.typed_numbers[target.line])
                heading = outline.file, target.name, chapter.numbers[target.name]
                headings.setdefault(key, []).append(heading)
    for outline in (chapter.outline for chapter in numbering.chapters):
        for phrase, line in outline.number_mentions.items():
            typed_number = _parse_number(phrase)
            candidates = headings.get((bool(re.search("章|[Cc]h", phrase)), typed_number), [])
            # Several chapters may each have a section with this number.
            candidates = [item for item in candidates if item[0] == outline.file] or candidates
            if candidates and all(number != typed_number for _, _, number in candidates):
                file, name, number = candidates[0]
                message = (
                    f"this says {phrase}, but the heading typed as {typed_number} in {file} "
                    f"is printed {f'as {number}' if number else 'without a number'}"
                )
                hint = f"write [](#{name})" if "--" not in name else "name it, and write [](#name)"
                yield Diagnostic(message, outline.file, line, hint)


def _iter_prose(node: Node) -> Iterator[Text]:
    for child in node.children:
        if isinstance(child, Text):
            yield child
        elif not isinstance(child, Heading | Code | CodeBlock | Formula):
            yield from _iter_prose(child)


def _parse_number(phrase: str) -> str:
    """Return the number in `phrase` in Arabic digits."""
    number: str = re.findall(rf"{_NUMBER}|\d+", phrase)[0]
    if number[0].isdigit():
        return number
    tens, separator, ones = number.rpartition("十")
    value = max(0, _CHINESE_DIGITS.find(ones))
    return str(value + 10 * max(1, _CHINESE_DIGITS.find(tens)) if separator else value)
