"""Work around browsers' MathML rendering defects with the math font.

Some workarounds only add classes and measurements, which mathml.css applies.
"""

from copy import deepcopy
from xml.etree.ElementTree import Element

from vcreport.latex.elements import (
    INTEGRALS,
    LIMIT_TAGS,
    TOKEN_TAGS,
    create_element,
    format_ems,
    get_operator_spacing,
    get_rendered_text,
    has_accent,
    is_auto_sized,
    parse_style,
    update_style,
)
from vcreport.latex.layout.boxes import Box, build_text_box, get_ink_centre, get_max_variant_width
from vcreport.latex.layout.engine import lay_out_node, lay_out_row
from vcreport.latex.layout.radicals import build_radical_sign
from vcreport.latex.layout.style import LayoutRecord, Style

_ROOT_TAGS = ("msqrt", "mroot")


def apply_browser_workarounds(math: Element) -> Element:
    """Return a copy of the <math> element `math` with the workarounds applied."""
    math = deepcopy(math)
    if not _can_skip_layout(math):
        _apply_pdf_sizes(math)
    for node in list(math.iter()):
        if parse_style(node).get("color") == "#000000":
            # \color{black} is used to restore the text colour, which is not black on a dark page.
            node.set("style", node.attrib["style"].replace("#000000", "var(--ink)"))
        if node.tag in ("mrow", "mpadded", "mphantom") and _is_embellished_operator(node):
            # MathML treats such a row as one operator, and would drop the spacing within it.
            node.append(create_element("mi"))
        elif node.tag in ("msub", "msup", "msubsup") and "minsize" in node[0].attrib:
            # Chromium enlarges a bracket with a script only if the bracket is in a longer row.
            node[0] = create_element("mrow", node[0], create_element("mspace"))
        elif node.tag in LIMIT_TAGS and has_accent(node):
            if node.tag == "mover":
                _adjust_accent(node[0], node[1])
        elif node.tag in LIMIT_TAGS and is_auto_sized(node[0]):
            # Chromium and WebKit place a label too far from its arrow.
            node.set("class", "labelled")
    return math


def _can_skip_layout(math: Element) -> bool:
    """Return whether nothing in `math` stretches and no script is nested three levels deep."""
    for node in math.iter():
        if node.tag in _ROOT_TAGS or node.text in INTEGRALS or node.get("stretchy") == "true":
            return False
    return math.find("*/*/*/*") is None


def _apply_pdf_sizes(math: Element) -> None:
    """Impose the sizes of the PDF layout, which are closer to TeX's than those browsers choose."""
    record: LayoutRecord = {}
    lay_out_node(math, Style(math.get("display") == "block", record=record))
    # Adjust outer nodes first: an adjusted inner node would change the size of an enclosing root.
    for node, (style, box) in reversed(record.items()):
        if style.script_level > 2:
            node.set("scriptlevel", "2")
        if node.tag in _ROOT_TAGS:
            _set_root_size(node, style._replace(record=None))
        elif node.tag in ("msub", "msubsup") and node[0].text in INTEGRALS and style.display:
            # The lower limit is shifted left, under the integral sign.
            base_width, *limit_widths = (record[child][1].width for child in node)
            _set_excess_width(node, (base_width + max(limit_widths) - box.width) / style.size)
        elif node.tag in LIMIT_TAGS and any(map(is_auto_sized, node)):
            # Chromium does not reserve the width that a symbol gains by stretching horizontally.
            update_style(node, {"min-width": format_ems(box.width / style.size)})
        elif node.get("stretchy") == "true" and len(get_rendered_text(node)) == 1:
            _set_fence_size(node, box, style.size)


def _set_fence_size(fence: Element, box: Box, size: float) -> None:
    if box.height <= build_text_box(get_rendered_text(fence), size).height + 0.01:
        fence.set("stretchy", "false")
        return
    # Request slightly less, so that rounding does not select the next larger variant.
    height = format_ems(box.height / size - 0.05)
    fence.attrib.update(minsize=height, maxsize=height)
    _set_excess_width(fence, get_max_variant_width(get_rendered_text(fence)) - box.width / size)


def _set_root_size(root: Element, style: Style) -> None:
    radicand = lay_out_row(root[:1] if root.tag == "mroot" else root, style._replace(cramped=True))
    radical_sign, extra_gap = build_radical_sign(radicand, style)
    strut = create_element("mspace", height=format_ems((radicand.ascent + extra_gap) / style.size))
    if root.tag == "mroot":
        root[0] = create_element("mrow", root[0], strut)
    else:
        root.append(strut)
    _set_excess_width(root, get_max_variant_width("√") - radical_sign.width / style.size)


def _set_excess_width(node: Element, width: float) -> None:
    """Record the excess `width`, since Chromium always reserves a symbol's widest variant."""
    if width > 0.02:
        update_style(node, {"--spare": format_ems(width)})


def _is_embellished_operator(parent: Element) -> bool:
    """Return whether `parent` contains one spaced operator and otherwise only text and spaces."""
    math_nodes = [node for node in parent if node.tag not in ("mtext", "mspace")]
    return len(math_nodes) == 1 and any(get_operator_spacing(math_nodes[0]))


def _adjust_accent(base: Element, accent: Element) -> None:
    symbol = get_rendered_text(accent)
    if is_auto_sized(accent):
        if symbol in ("~", "ˇ"):
            # Chromium does not stretch these accents.
            scale = lay_out_node(base, Style(False)).width / build_text_box(symbol, 1).width
            accent.attrib.update({"class": "widened", "style": f"--times:{scale:.1f}"})
        return
    if symbol == "\u20d7":
        # WebKit drops a combining character that has no base.
        accent.text = "→"
        accent.attrib["class"] = "vector"
        return
    # Chromium and WebKit centre an accent's box, ignoring its ink extents and the base's slant.
    shift = build_text_box(symbol, 1).width / 2 - get_ink_centre(symbol, 1)
    base_box = build_text_box(get_rendered_text(base), 1) if base.tag in TOKEN_TAGS else None
    if base_box and base_box.accent_attachment is not None:
        shift += base_box.accent_attachment - base_box.width / 2
    accent.attrib.update({"class": "accent", "style": f"--shift:{format_ems(shift)}"})
