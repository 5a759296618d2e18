"""Convert a formula to plain text, for running heads, bookmarks and alternative text."""

import unicodedata
from xml.etree.ElementTree import Element

from vcreport.latex.alphabets import strip_font_styles
from vcreport.latex.elements import (
    INVISIBLE_CHARACTERS,
    get_operator_spacing,
    get_space_width,
    has_accent,
    is_prime,
)

_SUPERSCRIPT_FORMS = dict(zip("0123456789+−()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿ", strict=True))
_SUBSCRIPT_FORMS = dict(zip("0123456789+−()", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎", strict=True))
_COMBINING_ACCENTS = dict(
    zip(
        "ˆ˜¯˙¨ˇ˘´`˚→",
        "\u0302\u0303\u0304\u0307\u0308\u030c\u0306\u0301\u0300\u030a\u20d7",
        strict=True,
    )
)


def to_plain_text(math: Element) -> str:
    """Return the MathML element `math` as plain text, such as 1/2 or √n."""
    return " ".join(unicodedata.normalize("NFC", _convert_node(math)).split())


def _convert_node(node: Element) -> str:
    child_texts = [_convert_node(child) for child in node]
    match node.tag, child_texts:
        case "mi" | "mn" | "mo" | "mtext", _:
            return strip_font_styles(node.text or "").strip(INVISIBLE_CHARACTERS)
        case "mspace", _:
            return " " if get_space_width(node) > 0 else ""
        case "mphantom", _:
            return ""
        case "mfrac", [above, below] if node.get("linethickness") == "0":
            return f"{above} choose {below}"
        case "mfrac", [above, below]:
            return f"{_add_parentheses(above, allow_products=True)}/{_add_parentheses(below)}"
        case "msqrt", _:
            return f"√{_add_parentheses(_join_row(node, child_texts))}"
        case "mroot", [base, degree]:
            return f"{_format_script(degree, _SUPERSCRIPT_FORMS, '')}√{_add_parentheses(base)}"
        case "mover" | "munder", [base, accent] if has_accent(node):
            combining_mark = _COMBINING_ACCENTS.get(accent, accent)
            is_combining = combining_mark and unicodedata.combining(combining_mark[0])
            return base + combining_mark if is_combining else base
        case "menclose", _ if node.get("notation") == "top":
            return _add_parentheses(_join_row(node, child_texts)) + "\u0304"
        case "msub" | "munder", [base, below]:
            return base + _format_script(below, _SUBSCRIPT_FORMS, "_")
        case "msup" | "mover", [base, above]:
            return base + _format_superscript(node[1], above)
        case "msubsup" | "munderover", [base, below, above]:
            return (
                base
                + _format_script(below, _SUBSCRIPT_FORMS, "_")
                + _format_superscript(node[2], above)
            )
        case "mtable", _:
            return "; ".join(child_text.strip() for child_text in child_texts if child_text.strip())
        case "mtr", _:
            return " ".join(child_texts)
    return _join_row(node, child_texts)


def _join_row(node: Element, child_texts: list[str]) -> str:
    text = ""
    for index, (child, child_text) in enumerate(zip(node, child_texts, strict=True)):
        left_space, right_space = get_operator_spacing(child)
        # Without parentheses, \frac12 x would become the ambiguous 1/2x.
        next_character = child_texts[index + 1][:1] if index + 1 < len(child_texts) else ""
        touches_alphanumeric = text[-1:].isalnum() or next_character.isalnum()
        if child.tag == "mfrac" and touches_alphanumeric and not child.get("linethickness"):
            child_text = f"({child_text})"
        text += (" " if left_space else "") + child_text + (" " if right_space else "")
    return text


def _format_superscript(node: Element, text: str) -> str:
    return text if is_prime(node) else _format_script(text, _SUPERSCRIPT_FORMS, "^")


def _format_script(text: str, forms: dict[str, str], marker: str) -> str:
    """Write `text` in the Unicode `forms` if all its characters have one, else after `marker`."""
    if all(character in forms for character in text):
        return "".join(forms[character] for character in text)
    return marker + _add_parentheses(text, allow_products=text.isalpha())


def _add_parentheses(text: str, *, allow_products: bool = False) -> str:
    """Parenthesize `text` unless it is a symbol, a number or, with `allow_products`, a product."""
    text = text.strip()
    base_text = "".join(
        character for character in text if unicodedata.category(character) not in ("Mn", "No", "Lm")
    )
    is_number = base_text.replace(".", "").isdecimal()
    if len(base_text.lstrip("√")) <= 1 or is_number or (allow_products and base_text.isalnum()):
        return text
    return f"({text})"
