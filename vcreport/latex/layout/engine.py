"""Lay out a MathML tree as boxes, following MathML Core and the MATH table as a browser does.

This module traverses the tree and selects the style of each child. `fractions`, `radicals`,
`scripts`, `enclosures` and `tables` position the resulting boxes.
"""

from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

from vcreport.errors import InputError
from vcreport.latex.elements import (
    LARGE_OPERATORS,
    TOKEN_TAGS,
    get_operator_spacing,
    get_rendered_text,
    get_space_width,
    has_accent,
    is_auto_sized,
    is_prime,
    parse_ems,
    parse_style,
)
from vcreport.latex.layout.boxes import (
    Box,
    build_roundhand_box,
    build_stretched_symbol,
    build_text_box,
)
from vcreport.latex.layout.enclosures import add_background, build_enclosure
from vcreport.latex.layout.fractions import build_fraction
from vcreport.latex.layout.radicals import build_root
from vcreport.latex.layout.scripts import (
    ScriptPair,
    attach_scripts,
    build_accent,
    build_limits,
    build_scripts,
)
from vcreport.latex.layout.style import Style, centre_on_axis
from vcreport.latex.layout.tables import build_table

# Must match mathml.css.
_SMALL_CAPS_SCALE = 0.8


def lay_out_node(node: Element, style: Style) -> Box:
    """Lay out `node` and its descendants. Raise InputError for an unsupported element."""
    if node.tag not in _LAYOUT_FUNCTIONS:
        raise InputError(
            f"the PDF does not support <{node.tag}> in a formula; write it another way"
        )
    if "displaystyle" in node.attrib:
        style = style._replace(display=node.get("displaystyle") == "true")
    if "scriptlevel" in node.attrib:
        style = style._replace(script_level=int(node.attrib["scriptlevel"]))
    box = _LAYOUT_FUNCTIONS[node.tag](node, style)
    if "style" in node.attrib:
        box.colour = parse_style(node).get("color", "")
    _record_layout(node, style, box)
    return box


def lay_out_row(nodes: Iterable[Element], style: Style) -> Box:
    """Lay out `nodes` side by side, stretching auto-sized fences to the height of the rest."""
    nodes = list(nodes)
    boxes = [None if is_auto_sized(node) else lay_out_node(node, style) for node in nodes]
    fence_height = compute_fence_height([box for box in boxes if box], style)
    row_box = Box()
    x = 0.0
    for node, box in zip(nodes, boxes, strict=True):
        if box is None:
            box = _build_centred_symbol(get_rendered_text(node), fence_height, style)
            _record_layout(node, style, box)
        left_space, right_space = get_operator_spacing(node)
        row_box.add_box(box, x + left_space * style.size)
        x += box.width + (left_space + right_space) * style.size
    row_box.width = x
    if len(boxes) == 1 and boxes[0]:
        row_box.italic_correction = boxes[0].italic_correction
        row_box.accent_attachment = boxes[0].accent_attachment
    return row_box


def compute_fence_height(boxes: list[Box], style: Style) -> float:
    """Return the minimum height of fences around `boxes`. As in TeX, it may be slightly less."""
    axis = style.get_constant("AXIS_HEIGHT")
    half_heights = [max(box.ascent - axis, box.descent + axis) for box in boxes]
    height = 2 * max(half_heights, default=0)
    return max(0.9 * height, height - 0.5 * style.size)


def _record_layout(node: Element, style: Style, box: Box) -> None:
    if style.record is not None:
        style.record[node] = style, box


def _build_centred_symbol(symbol: str, min_height: float, style: Style) -> Box:
    return centre_on_axis(build_stretched_symbol(symbol, style.size, min_height), style)


def _lay_out_token(node: Element, style: Style) -> Box:
    text = get_rendered_text(node)
    classes = node.get("class", "")
    if classes == "roundhand":
        return build_roundhand_box(text, style.size)
    if classes == "capitals":
        return build_text_box(text, style.size * _SMALL_CAPS_SCALE)
    if "minsize" in node.attrib:
        return _build_centred_symbol(text, parse_ems(node.get("minsize")) * style.size, style)
    if node.tag == "mo" and text in LARGE_OPERATORS and style.display:
        return _build_centred_symbol(text, style.get_constant("DISPLAY_OPERATOR_MIN_HEIGHT"), style)
    return build_text_box(text, style.size, classes)


def _lay_out_space(node: Element, style: Style) -> Box:
    box = Box(
        width=get_space_width(node) * style.size,
        ascent=parse_ems(node.get("height")) * style.size,
        descent=parse_ems(node.get("depth")) * style.size,
    )
    return add_background(box, "") if node.get("class") == "rule" else box


def _lay_out_phantom(node: Element, style: Style) -> Box:
    content = lay_out_row(node, style)
    return Box(content.width, content.ascent, content.descent)


def _lay_out_padded(node: Element, style: Style) -> Box:
    content = lay_out_row(node, style)
    left_overlap = {"clap": 0.5, "llap": 1.0}.get(node.get("class", ""), 0.0)
    y = parse_ems(node.get("voffset")) * style.size
    box = Box().add_box(content, -left_overlap * content.width, y)
    for attribute, field in (("width", "width"), ("height", "ascent"), ("depth", "descent")):
        if attribute in node.attrib:
            setattr(box, field, parse_ems(node.get(attribute)) * style.size)
    return box


def _lay_out_fraction(node: Element, style: Style) -> Box:
    script_level = style.script_level if style.display else style.script_level + 1
    child_style = style._replace(display=False, script_level=script_level)
    numerator = lay_out_node(node[0], child_style)
    denominator = lay_out_node(node[1], child_style._replace(cramped=True))
    return build_fraction(node, numerator, denominator, style)


def _lay_out_root(node: Element, style: Style) -> Box:
    has_degree = node.tag == "mroot"
    radicand = lay_out_row(node[:1] if has_degree else node, style._replace(cramped=True))
    degree = None
    if has_degree:
        degree = lay_out_node(node[1], style.to_script_style().to_script_style())
    return build_root(radicand, degree, style)


def _lay_out_scripts(node: Element, style: Style) -> Box:
    base = lay_out_node(node[0], style)
    subscript = node[1] if node.tag != "msup" else None
    superscript = node[-1] if node.tag != "msub" else None
    return build_scripts(node[0], base, _lay_out_script_pair(subscript, superscript, style), style)


def _lay_out_script_pair(
    subscript: Element | None, superscript: Element | None, style: Style
) -> ScriptPair:
    subscript_box = None
    if subscript is not None:
        subscript_box = lay_out_node(subscript, style.to_script_style(cramped=True))
    if superscript is None:
        return ScriptPair(subscript_box)
    if is_prime(superscript):
        # The font's prime glyph is already small and raised.
        return ScriptPair(subscript_box, prime=build_text_box(superscript.text or "", style.size))
    return ScriptPair(subscript_box, lay_out_node(superscript, style.to_script_style()))


def _lay_out_multiscripts(node: Element, style: Style) -> Box:
    base = lay_out_node(node[0], style)
    tags = [child.tag for child in node]
    separator_index = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
    box = Box()
    for index in range(separator_index + 1, len(tags), 2):
        prescripts = _lay_out_script_pair(node[index], node[index + 1], style)
        attach_scripts(box, base, prescripts, style, align_right=True)
    box.add_box(base, box.width)
    for index in range(1, separator_index, 2):
        postscripts = _lay_out_script_pair(node[index], node[index + 1], style)
        attach_scripts(box, base, postscripts, style)
    return box


def _lay_out_under_over(node: Element, style: Style) -> Box:
    if has_accent(node) and node[1].tag == "mo":
        is_over = node.tag == "mover"
        base = lay_out_node(node[0], style._replace(cramped=is_over or style.cramped))
        return build_accent(base, node[1], style, is_over=is_over)

    lower_limit = upper_limit = None
    if node.tag != "mover":
        lower_limit = lay_out_node(node[1], style.to_script_style(cramped=True))
    if node.tag != "munder":
        upper_limit = lay_out_node(node[-1], style.to_script_style())
    if is_auto_sized(node[0]):
        width = max(limit.width for limit in (lower_limit, upper_limit) if limit)
        base = build_stretched_symbol(get_rendered_text(node[0]), style.size, width, vertical=False)
    else:
        base = lay_out_node(node[0], style)
    return build_limits(node[0], base, lower_limit, upper_limit, style)


def _lay_out_enclosure(node: Element, style: Style) -> Box:
    return build_enclosure(node, lay_out_row(node, style), style)


def _lay_out_table(node: Element, style: Style) -> Box:
    cell_contents = []
    for table_row in node:
        cell_contents.append([lay_out_row(cell, style) for cell in table_row])
    return build_table(node, cell_contents, style)


_LAYOUT_FUNCTIONS: dict[str, Callable[[Element, Style], Box]] = {
    **dict.fromkeys(TOKEN_TAGS, _lay_out_token),
    **dict.fromkeys(("math", "mrow"), lay_out_row),
    **dict.fromkeys(("msqrt", "mroot"), _lay_out_root),
    **dict.fromkeys(("msub", "msup", "msubsup"), _lay_out_scripts),
    **dict.fromkeys(("munder", "mover", "munderover"), _lay_out_under_over),
    "mmultiscripts": _lay_out_multiscripts,
    "mspace": _lay_out_space,
    "mphantom": _lay_out_phantom,
    "mpadded": _lay_out_padded,
    "mfrac": _lay_out_fraction,
    "menclose": _lay_out_enclosure,
    "mtable": _lay_out_table,
}
