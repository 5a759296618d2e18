"""Normalize math-core's MathML to a subset that browsers and the PDF layout render alike.

In the result a token contains only text, every operator has explicit spacing and stretching,
limits that move beside their operator in inline style are scripts, and no <mrow> is redundant.
"""

from itertools import chain
from xml.etree.ElementTree import Element

from vcreport.latex.alphabets import to_math_alphabet
from vcreport.latex.elements import (
    INTEGRALS,
    LARGE_OPERATORS,
    LIMIT_TAGS,
    ROW_TAGS,
    SCRIPT_TAGS,
    THICK_SPACE,
    TOKEN_TAGS,
    create_element,
    create_space,
    format_ems,
    get_core_operator,
    get_space_width,
    has_accent,
    is_auto_sized,
    is_prime,
    parse_ems,
    parse_style,
)
from vcreport.latex.math_core_compat import HINT_MARKER
from vcreport.latex.operators import set_operator_spacing, set_operator_stretching
from vcreport.latex.tables import normalize_table
from vcreport.latex.text_mode import convert_text_element, insert_chinese_spacing

_SCRIPT_TAG_BY_LIMIT_TAG = dict(zip(LIMIT_TAGS, SCRIPT_TAGS, strict=False))
_LIMIT_TAG_BY_SCRIPT_TAG = dict(zip(SCRIPT_TAGS, LIMIT_TAGS, strict=False))
_LINE_NOTATIONS = {"mover": "top", "munder": "bottom"}
_NARROW_ACCENTS = {"\u0302": "ˆ", "~": "˜", "ˇ": "ˇ"}
_CHANCERY_SELECTOR, _ROUNDHAND_SELECTOR = "\ufe00", "\ufe01"


def normalize_mathml(math: Element) -> Element:
    """Normalize the <math> element `math` in place, and return it."""
    math[:] = _normalize_row(list(math), math.get("display") == "block")
    return math


def _normalize_row(nodes: list[Element], display: bool) -> list[Element]:
    row = []
    for node in nodes:
        row += _normalize_node(node, display)
    for node in row:
        if (operator := get_core_operator(node)) is not None:
            set_operator_spacing(operator, in_row=True)
    if all(node.tag == "mspace" or _is_normal_height_token(node) for node in row):
        # Chromium reserves the width of a tall bracket even if it does not stretch it.
        for node in filter(is_auto_sized, row):
            node.set("stretchy", "false")
    return insert_chinese_spacing(row)


def _is_normal_height_token(node: Element) -> bool:
    return (
        node.tag in TOKEN_TAGS and node.text not in LARGE_OPERATORS and "minsize" not in node.attrib
    )


def _wrap_in_row(nodes: list[Element]) -> Element:
    """Return the only element of `nodes`, or else an <mrow> that contains them."""
    return nodes[0] if len(nodes) == 1 else create_element("mrow", *nodes)


def _normalize_node(node: Element, display: bool) -> list[Element]:
    """Return the normalized elements that replace `node` in its row."""
    if node.tag == "mrow" and display and node.get("displaystyle") == "true":
        node.attrib.clear()
    display = node.get("displaystyle", str(display).lower()) == "true"
    if request := _get_hint_request(node):
        return _apply_hint(request, _normalize_row(list(node)[1:], display))
    if node.tag == "mtext":
        return convert_text_element(node, [])
    if node.tag in TOKEN_TAGS:
        return [_normalize_token(node)]
    if node.tag == "mspace":
        return [create_space(get_space_width(node))] if get_space_width(node) else []
    if node.tag in SCRIPT_TAGS or node.tag in LIMIT_TAGS:
        return _normalize_scripts(node, display)
    if node.tag in ("mfrac", "mroot"):
        node[:] = [_normalize_argument(child, display and node.tag == "mroot") for child in node]
        return [node]
    if node.tag not in ROW_TAGS:
        node[:] = [_wrap_in_row(_normalize_node(child, display)) for child in node]
        return [normalize_table(node) if node.tag == "mtable" else node]
    has_limits_in_middle = [child.tag in LIMIT_TAGS for child in node] == [False, True, False]
    if has_limits_in_middle and _is_extensible_arrow(node[1]):
        node[1][0].attrib.update(lspace=format_ems(THICK_SPACE), rspace=format_ems(THICK_SPACE))
        return _normalize_node(node[1], display)

    children = [child for child in node if "menclose" not in child.get("class", "")]
    node[:] = _normalize_row(children, display)
    style = parse_style(node)
    if node.tag == "mpadded" and "padding-right" in style:
        left_padding = parse_ems(style.get("padding-left"))
        right_padding = parse_ems(style["padding-right"])
        return [
            *_create_nonzero_space(left_padding),
            *_unwrap_row(create_element("mrow", *node)),
            *_create_nonzero_space(right_padding),
        ]
    return _unwrap_row(node)


def _create_nonzero_space(width: float) -> list[Element]:
    return [create_space(width)] if width else []


def _unwrap_row(node: Element) -> list[Element]:
    """Return the children of `node` if it is a redundant <mrow>, else `node` alone."""
    is_redundant = node.tag == "mrow" and not node.attrib and not any(map(is_auto_sized, node))
    return list(node) if is_redundant else [node]


def _normalize_argument(node: Element, display: bool) -> Element:
    """Normalize a script, numerator or similar argument to a single element."""
    if node.tag == "msup" and node[0].tag == "mrow" and not len(node[0]) and is_prime(node[1]):
        # Treat x^{'} as x'.
        node = node[1]
    elif node.tag == "mrow" and len(node) and all(map(is_prime, node)):
        primes = "".join(node.itertext())
        node = create_element("mo", text={"′′": "″", "′′′": "‴"}.get(primes, primes))
    if node.tag == "mo":
        set_operator_spacing(node, in_row=False)
    return _wrap_in_row(_normalize_node(node, display))


def _normalize_token(node: Element) -> Element:
    text = node.text or ""
    if _ROUNDHAND_SELECTOR in text:
        node.set("class", "roundhand")
    node.text = text.replace(_CHANCERY_SELECTOR, "").replace(_ROUNDHAND_SELECTOR, "")
    if node.tag == "mo":
        set_operator_stretching(node, is_stacked=False)
    return node


def _normalize_scripts(node: Element, display: bool) -> list[Element]:
    """Normalize an element with scripts, limits or an accent."""
    base, *scripts = node
    if node.tag in LIMIT_TAGS:
        if _is_arrow_spacer(scripts[0]):
            return _normalize_node(base, display)
        if scripts[0].text == "\u0332":
            content = _normalize_row([base], display)
            return [create_element("menclose", *content, notation=_LINE_NOTATIONS[node.tag])]
        for child in node:
            if child.tag == "mo" and (child is base or has_accent(node)):
                set_operator_stretching(child, is_stacked=True)
        if has_accent(node):
            _select_accent_width(scripts[0], base)

    limits_mode = _get_limits_mode(base)
    base_nodes = _normalize_node(base, display)
    # The spacing around an operator belongs outside its scripts.
    leading_space, trailing_space = [], []
    if len(base_nodes) > 1 and base_nodes[0].tag == "mspace":
        leading_space.append(base_nodes.pop(0))
    if len(base_nodes) > 1 and base_nodes[-1].tag == "mspace":
        trailing_space.append(base_nodes.pop())
    if limits_mode == "limits" or (limits_mode == "displaylimits" and display):
        node.tag = _LIMIT_TAG_BY_SCRIPT_TAG.get(node.tag, node.tag)
    elif _has_movable_limits(base) and not display and not has_accent(node):
        node.tag = _SCRIPT_TAG_BY_LIMIT_TAG.get(node.tag, node.tag)
    node[:] = [
        _wrap_in_row(base_nodes),
        *(_normalize_argument(script, False) for script in scripts),
    ]
    return [*leading_space, node, *trailing_space]


def _select_accent_width(accent: Element, base: Element) -> None:
    """Use the narrow accent over a single letter, where the wide one would be twice as wide."""
    if accent.get("stretchy") != "false" and accent.text in _NARROW_ACCENTS:
        is_wide = len("".join(base.itertext()).strip(_CHANCERY_SELECTOR + _ROUNDHAND_SELECTOR)) > 1
        accent.text = accent.text if is_wide else _NARROW_ACCENTS[accent.text]
        accent.set("stretchy", str(is_wide).lower())


def _is_arrow_spacer(node: Element) -> bool:
    r"""Return whether `node` is math-core's minimum width for the label of an \xrightarrow.

    That width is much larger than LaTeX's.
    """
    return node.tag == "mspace" and node.get("width") == "3.5em"


def _is_extensible_arrow(node: Element) -> bool:
    return any(map(_is_arrow_spacer, chain.from_iterable(node[1:])))


def _has_movable_limits(base: Element) -> bool:
    default = base.text in LARGE_OPERATORS and base.text not in INTEGRALS
    return base.get("movablelimits", str(default).lower()) == "true"


def _get_limits_mode(base: Element) -> str:
    r"""Return the hint of a \mathop: "limits", "nolimits" or "displaylimits"."""
    while not _get_hint_request(base) and base.tag in ("mpadded", "mrow") and len(base) == 1:
        base = base[0]
    return _get_hint_request(base)


def _get_hint_request(node: Element) -> str:
    """Return the request of the hint `node`, or "" if `node` is not a hint."""
    text = (node[0].text or "") if node.tag == "mrow" and len(node) else ""
    return " ".join(text[1:].split()) if text.startswith(HINT_MARKER) else ""


def _apply_hint(request: str, body: list[Element]) -> list[Element]:
    """Apply `request` to the normalized `body`, and return the resulting elements."""
    match request.split(maxsplit=1):
        case ["limits" | "nolimits" | "displaylimits"]:
            # The enclosing \mathop provides the spacing.
            for operator in (node for node in body if node.text in LARGE_OPERATORS):
                operator.attrib.update(lspace="0", rspace="0", movablelimits="false")
            inner = body[1:] if body and body[0].tag == "mspace" else body
            return inner[:-1] if inner and inner[-1].text == "\u2061" else inner
        case ["circle"]:
            return [create_element("menclose", *body, notation="circle")]
        case ["clap" | "llap" | "rlap" as side]:
            return [
                create_element("mpadded", create_element("mrow", *body), width="0", class_=side)
            ]
        case ["smash", sides]:
            attribute_by_side = {"t": "height", "b": "depth"}
            # WebKit does not paint a box whose height is 0.
            dimensions = {
                attribute: "0.05em"
                for side, attribute in attribute_by_side.items()
                if side in sides
            }
            return [create_element("mpadded", *body, **dimensions)]
        case ["below", extra_depth]:
            return [
                create_element("mspace", depth=format_ems(max(0, 0.3 + parse_ems(extra_depth))))
            ]
        case ["span" | "cline", _]:
            return [create_element("mspace", request=request)]
        case ["strike"]:
            return [create_element("menclose", *body, notation="horizontalstrike")]
        case ["raise", height]:
            return [create_element("mpadded", *body, voffset=format_ems(parse_ems(height)))]
        case ["rule", dimensions]:
            return [_create_rule(*map(parse_ems, dimensions.split()))]
        case ["fill", colours]:
            return [_create_colour_box(body, *colours.split())]
        case ["small"]:
            for table in create_element("mrow", *body).iter("mtable"):
                table.attrib.update({"scriptlevel": "1", "class": "small"})
        case ["bold"]:
            for token in create_element("mrow", *body).iter():
                if token.tag in ("mi", "mn"):
                    token.text = "".join(
                        to_math_alphabet(letter, "BOLD") for letter in token.text or ""
                    )
    return body


def _create_rule(offset: float, width: float, height: float) -> Element:
    bar = create_element(
        "mspace", width=format_ems(max(0, width)), height=format_ems(max(0, height)), class_="rule"
    )
    ascent = format_ems(max(0, offset + height))
    descent = format_ems(max(0, -offset))
    return create_element("mpadded", bar, voffset=format_ems(offset), height=ascent, depth=descent)


def _create_colour_box(body: list[Element], border_colour: str, fill_colour: str) -> Element:
    """Create a filled box whose text contrasts with `fill_colour`, on a light or dark page."""
    border_rgb, fill_rgb = (
        bytes(map(int, colour.split(","))) for colour in (border_colour, fill_colour)
    )
    is_light = 0.3 * fill_rgb[0] + 0.6 * fill_rgb[1] + 0.1 * fill_rgb[2] > 110
    content = create_element("mrow", *body, style="color:#111111" if is_light else "color:#ffffff")
    style = f"color:#{border_rgb.hex()};background:#{fill_rgb.hex()}"
    return create_element("menclose", content, notation="box", style=style)
