"""Create and inspect MathML elements in the form that `normalize_mathml` produces."""

from xml.etree.ElementTree import Element

from vcreport.latex.alphabets import to_math_italic

THIN_SPACE, MEDIUM_SPACE, THICK_SPACE = 0.167, 0.222, 0.278
TOKEN_TAGS = ("mi", "mn", "mo", "mtext")
ROW_TAGS = ("math", "mrow", "mtd", "msqrt", "mpadded", "mphantom", "menclose")
SCRIPT_TAGS = ("msub", "msup", "msubsup", "mmultiscripts")
LIMIT_TAGS = ("munder", "mover", "munderover")
INVISIBLE_CHARACTERS = "\u2061\u2062\u2063\u200b"
INTEGRALS = frozenset("∫∬∭∮∯∰∱∲∳" + "".join(map(chr, range(0x2A0B, 0x2A1D))))
LARGE_OPERATORS = INTEGRALS | frozenset("∏∐∑⋀⋁⋂⋃⨀⨁⨂⨃⨄⨅⨆⨇⨈⨉⨊")

_EMS_PER_UNIT = {
    "em": 1,
    "ex": 0.43,
    "mu": 1 / 18,
    "pt": 0.1,
    "px": 0.075,
    "mm": 0.28,
    "cm": 2.8,
    "in": 7.2,
}
_EMS_PER_UNIT |= {"pc": 1.2, "bp": 0.1}
# In ems: approximately the width of a page.
_MAX_LENGTH = 40.0


def create_element(
    tag: str, *children: Element, text: str | None = None, **attributes: str
) -> Element:
    """Create an element. A trailing _ in an attribute name is dropped, as in `class_`."""
    node = Element(tag, {name.rstrip("_"): value for name, value in attributes.items()})
    node.text = text
    node.extend(children)
    return node


def parse_ems(css_length: str | None) -> float:
    """Convert `css_length` to ems, clamped to ±`_MAX_LENGTH`. Return 0 if it is invalid."""
    css_length = (css_length or "").replace(" ", "")
    try:
        size = float(css_length[:-2].removesuffix("r")) * _EMS_PER_UNIT[css_length[-2:]]
    except (KeyError, ValueError):
        return 0.0
    return max(-_MAX_LENGTH, min(_MAX_LENGTH, size))


def format_ems(size: float) -> str:
    """Format `size`, in ems, as a CSS length."""
    return f"{round(size, 3):g}em" if round(size, 3) else "0"


def parse_style(node: Element) -> dict[str, str]:
    """Return the declarations in the style attribute of `node`, by property name."""
    declarations = (part.partition(":") for part in node.get("style", "").split(";") if part)
    return {name.strip(): value.strip() for name, _, value in declarations}


def update_style(node: Element, changes: dict[str, str]) -> Element:
    """Merge `changes` into the style attribute of `node`, and return `node`."""
    declarations = parse_style(node) | changes
    if declarations:
        node.set("style", ";".join(f"{name}:{value}" for name, value in declarations.items()))
    return node


def create_space(width: float) -> Element:
    # Chromium ignores a negative width.
    if width < 0:
        return create_element("mspace", style=f"margin-left:{format_ems(width)}")
    return create_element("mspace", width=format_ems(width))


def get_space_width(node: Element) -> float:
    return parse_ems(node.get("width") or parse_style(node).get("margin-left"))


def get_rendered_text(token: Element) -> str:
    """Return the characters that a browser draws for `token`."""
    text = token.text or ""
    if token.tag == "mi" and len(text) == 1 and token.get("mathvariant") != "normal":
        return to_math_italic(text)
    return text.strip(INVISIBLE_CHARACTERS)


def get_core_operator(node: Element) -> Element | None:
    """Return the <mo> that is `node` or the base of its scripts and limits, or None."""
    while node.tag in SCRIPT_TAGS or node.tag in LIMIT_TAGS:
        node = node[0]
    return node if node.tag == "mo" else None


def get_operator_spacing(node: Element) -> tuple[float, float]:
    """Return the left and right spacing of `node` in ems, which is 0 unless it is an operator."""
    operator = get_core_operator(node)
    if operator is None:
        return 0.0, 0.0
    return parse_ems(operator.get("lspace")), parse_ems(operator.get("rspace"))


def is_auto_sized(node: Element) -> bool:
    r"""Return whether `node` takes its size from its context, as \left, \middle and \right do."""
    return node.tag == "mo" and node.get("stretchy") == "true" and "minsize" not in node.attrib


def has_accent(node: Element) -> bool:
    return "accent" in node.attrib or "accentunder" in node.attrib


def is_prime(node: Element) -> bool:
    return node.tag == "mo" and set(node.text or " ") <= set("′″‴⁗")
