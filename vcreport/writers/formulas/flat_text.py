"""Render a formula without stacked parts as HTML text with <sub> and <sup>, for the PDF.

Text is much cheaper than an image, and inherits the colour of its sentence.
"""

import html
import re
import unicodedata
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from vcreport.latex.elements import (
    TOKEN_TAGS,
    get_operator_spacing,
    get_rendered_text,
    get_space_width,
    is_auto_sized,
    is_prime,
)
from vcreport.results.notation import format_superscript

WORD_JOINER = "\u2060"
# The widths, in ems, of the font's spaces that justification does not stretch.
_FIXED_SPACE_WIDTHS = {"\u2003": 1.0, "\u2002": 0.5, "\u2005": 0.25, "\u2006": 0.167}
_COMBINING_ACCENTS = {"ˆ": "\u0302", "¯": "\u0304", "˜": "\u0303", "˙": "\u0307"}
# On any other letter, the font would draw a combining accent through the glyph.
_X_HEIGHT_LETTERS = set("acegmnopqrsuvwxyzαγεημνπρστφω")
_BREAK_AFTER_CHARACTERS = set("|‖/\\)]}⟩⌉⌋!?+−±∓-–—…⋯%′″‴.,;:")


class _NotFlatError(Exception):
    """A node cannot be rendered as text."""


def render_as_text(nodes: Iterable[Element]) -> str | None:
    """Return HTML that contains no line break opportunity, or None if `nodes` need an image."""
    try:
        return _render_row(nodes, in_script=False)
    except _NotFlatError:
        return None


def _format_space(width: float) -> str:
    """Return fixed-width space characters that add up to about `width` ems."""
    text = ""
    for character, character_width in _FIXED_SPACE_WIDTHS.items():
        while width > character_width - 0.05:
            text += character
            width -= character_width
    return text


def _render_row(nodes: Iterable[Element], *, in_script: bool) -> str:
    text = ""
    for node in nodes:
        left_space, right_space = get_operator_spacing(node)
        text += (
            _escape_without_breaks(_format_space(left_space))
            + _render_node(node, in_script=in_script)
            + _escape_without_breaks(_format_space(right_space))
        )
    return text


def _render_node(node: Element, *, in_script: bool) -> str:
    if {"style", "class", "minsize", "displaystyle"} & set(node.attrib):
        raise _NotFlatError
    match node.tag, list(node):
        case tag, _ if tag in TOKEN_TAGS:
            return _escape_without_breaks(get_rendered_text(node))
        case "mspace", _ if "width" in node.attrib:
            return _escape_without_breaks(_format_space(get_space_width(node)))
        case "mrow", children if not any(map(is_auto_sized, children)):
            return _render_row(children, in_script=in_script)
        case "mover", [base, accent] if (
            base.text in _X_HEIGHT_LETTERS and accent.text in _COMBINING_ACCENTS
        ):
            return _render_node(base, in_script=in_script) + _COMBINING_ACCENTS[accent.text]
        case "msup", [base, exponent] if is_prime(exponent):
            return _render_node(base, in_script=in_script) + _render_node(
                exponent, in_script=in_script
            )
        case "msup", [base, exponent] if power := _parse_integer(exponent):
            # Use superscript characters, so that 10⁻³ keeps its meaning when it is copied.
            return _render_node(base, in_script=in_script) + format_superscript(power)
        case "msub" | "msup" as tag, [base, script] if not in_script:
            # A second level of scripts would be too small.
            base_html = _render_node(base, in_script=False)
            html_tag = tag.removeprefix("m")
            return f"{base_html}<{html_tag}>{_render_node(script, in_script=True)}</{html_tag}>"
    raise _NotFlatError


def _parse_integer(node: Element) -> int | None:
    """Return the nonzero integer that `node` consists of, or None."""
    parts = list(node) if node.tag == "mrow" and not node.attrib else [node]
    text = "".join(part.text or "?" for part in parts if set(part.attrib) <= {"lspace", "rspace"})
    is_number = re.fullmatch("−?[1-9][0-9]{0,8}", text) and len(parts) == 1 + text.startswith("−")
    return int(text.replace("−", "-")) if is_number else None


def _escape_without_breaks(text: str) -> str:
    """Escape `text` as HTML, adding a word joiner at each line break opportunity."""
    return "".join(_escape_character(character) for character in text)


def _escape_character(character: str) -> str:
    if unicodedata.east_asian_width(character) in "WF":
        return WORD_JOINER + character + WORD_JOINER
    if character.isspace() or character in _BREAK_AFTER_CHARACTERS:
        return html.escape(character) + WORD_JOINER
    return html.escape(character, quote=False)
