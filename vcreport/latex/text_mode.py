r"""Convert the text inside a formula to <mtext> elements in the font style of \textbf etc."""

import unicodedata
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element

from vcreport.document.spacing import HAN_CHARACTER
from vcreport.latex.alphabets import to_math_alphabet
from vcreport.latex.elements import THIN_SPACE, create_element, create_space

_LIGATURES = {"---": "—", "--": "–", "‘‘": "“", "’’": "”"}
_FONT_STYLES = {
    "math-core-sans-serif-font": "SANS-SERIF",
    "b": "BOLD",
    "i": "ITALIC",
    "em": "ITALIC",
    "code": "MONOSPACE",
}


def convert_text_element(node: Element, font_styles: list[str]) -> list[Element]:
    """Convert an <mtext>, or an HTML element that math-core nests in one, to text-only elements."""
    if "small-caps" in node.get("style", ""):
        font_styles = [*font_styles, "CAPITALS"]
    elif font_style := _FONT_STYLES.get(node.get("class", node.tag)):
        font_styles = [*font_styles, font_style]
    elif node.get("class") == "math-core-serif-font":
        font_styles = [font_style for font_style in font_styles if font_style == "BOLD"]
    elements = _create_text_runs(node.text or "", font_styles)
    for child in node:
        elements += [
            *convert_text_element(child, font_styles),
            *_create_text_runs(child.tail or "", font_styles),
        ]
    if node.tag in ("s", "u"):
        notation = "bottom" if node.tag == "u" else "horizontalstrike"
        return [create_element("menclose", *elements, notation=notation)]
    return elements


def insert_chinese_spacing(row: list[Element]) -> list[Element]:
    """Insert a thin space wherever Chinese text meets a letter, digit or parenthesis in `row`."""
    output = row[:1]
    for previous, node in pairwise(row):
        last_character = "".join(previous.itertext())[-1:]
        first_character = "".join(node.itertext())[:1]
        if _needs_space_between(last_character, first_character):
            output.append(create_space(THIN_SPACE))
        output.append(node)
    return output


def _needs_space_between(left: str, right: str) -> bool:
    if not all(character.isalnum() or character in (")", "(") for character in (left, right)):
        return False
    return bool(HAN_CHARACTER.match(left)) != bool(HAN_CHARACTER.match(right))


def _create_text_runs(text: str, font_styles: list[str]) -> list[Element]:
    """Return <mtext> elements for `text` in `font_styles`.

    A letter that Unicode lacks in that style gets a CSS class that emboldens or slants it.
    """
    text = unicodedata.normalize("NFC", text)
    for sequence, ligature in _LIGATURES.items():
        if "MONOSPACE" not in font_styles:
            text = text.replace(sequence, ligature)
    alphabet_order = (
        ["MONOSPACE"] if "MONOSPACE" in font_styles else ["SANS-SERIF", "BOLD", "ITALIC"]
    )
    alphabet = " ".join(name for name in alphabet_order if name in font_styles)

    def apply_font_style(letter: str) -> tuple[str, str]:
        """Return the styled `letter` and its CSS classes."""
        if "CAPITALS" in font_styles and letter.islower():
            return letter.upper(), "capitals"
        styled_letter = to_math_alphabet(letter, alphabet) if alphabet else letter
        if styled_letter == letter and letter.isalpha():
            return letter, " ".join(name.lower() for name in ("BOLD", "ITALIC") if name in alphabet)
        return styled_letter, ""

    runs = []
    for classes, letters in groupby(map(apply_font_style, text), key=lambda letter: letter[1]):
        runs.append(create_element("mtext", text="".join(letter for letter, _ in letters)))
        if classes:
            runs[-1].set("class", classes)
    return runs
