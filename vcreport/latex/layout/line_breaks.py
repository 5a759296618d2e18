"""Find where a formula may be broken across lines, for both HTML and PDF."""

import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise
from xml.etree.ElementTree import Element

from vcreport.latex.elements import (
    LARGE_OPERATORS,
    MEDIUM_SPACE,
    SCRIPT_TAGS,
    THICK_SPACE,
    create_element,
    format_ems,
    get_core_operator,
    get_operator_spacing,
    get_space_width,
    is_auto_sized,
)
from vcreport.latex.layout.engine import compute_fence_height, lay_out_node
from vcreport.latex.layout.style import Style

# Consecutive nodes of a row.
Run = list[Element]
# The cost of each kind of break. Each level of brackets adds more than any of the others.
_GAP_COST, _RELATION_COST, _OPERATION_COST, _FACTOR_COST, _BRACKET_COST = range(5)
_MAX_BRACKET_DEPTH = 8
# In characters, for inline formulas.
_MAX_UNBROKEN_LENGTH = 10
_MIN_FRAGMENT_LENGTH = 2


def measure_run(run: Run, *, display: bool) -> float:
    """Return the width of `run` in ems."""
    return sum(_measure_node(node, display) for node in run)


@lru_cache(maxsize=2000)
def _measure_node(node: Element, display: bool) -> float:
    return lay_out_node(node, Style(display)).width + sum(get_operator_spacing(node))


def get_display_lines(math: Element) -> list[list[Run]]:
    """Return the cells of each line of a display formula."""
    if len(math) == 1 and math[0].tag == "mtable" and math[0].get("class") == "lines":
        return [list(map(list, line)) for line in math[0]]
    return [[list(math)]]


def split_at_best_breaks(run: Run, *, display: bool) -> list[Run]:
    """Split `run` at all its cheapest break points, unwrapping its widest node if it has none.

    A display formula breaks before a relation, and an inline formula after it.
    """
    while True:
        if costs := _compute_break_costs(run, display):
            min_cost = min(costs.values())
            boundaries = [
                0,
                *(index for index, cost in costs.items() if cost == min_cost),
                len(run),
            ]
            return [run[start:end] for start, end in pairwise(boundaries)]
        widest_node = max(run, key=lambda node: _measure_node(node, display), default=None)
        if widest_node is None or not (parts := _unwrap_node(widest_node, display)):
            return [run]
        index = run.index(widest_node)
        run = [*run[:index], *parts, *run[index + 1 :]]


def split_inline_formula(run: Run) -> list[Run]:
    """Split an inline formula into fragments that are neither long nor very short."""
    if count_characters(run) <= _MAX_UNBROKEN_LENGTH:
        return [run]
    parts = split_at_best_breaks(run, display=False)
    if len(parts) == 1:
        return [run]
    fragments: list[Run] = []
    for part in parts:
        max_length = _MAX_UNBROKEN_LENGTH * (1 if _can_break_outside_brackets(part) else 2)
        is_short = count_characters(part) <= max_length
        for fragment in [part] if is_short else split_inline_formula(part):
            if fragments and (_is_too_short(fragment) or _is_too_short(fragments[-1])):
                fragments[-1] = fragments[-1] + fragment
            else:
                fragments.append(fragment)
    return fragments


def _is_too_short(fragment: Run) -> bool:
    return count_characters(fragment) < _MIN_FRAGMENT_LENGTH


def count_characters(run: Run) -> int:
    """Count the characters in `run`, as a cheap estimate of its width."""
    return sum(len("".join(node.itertext())) for node in run)


def _can_break_outside_brackets(run: Run) -> bool:
    return any(cost <= _OPERATION_COST for cost in _compute_break_costs(run, False).values())


def split_at_relation(run: Run) -> tuple[Run, Run]:
    """Split a chain of relations before its first relation. Return ([], `run`) for other runs."""
    costs = _compute_break_costs(run, True)
    index = 0
    if min(costs.values(), default=0) == _RELATION_COST:
        index = min(costs, key=costs.__getitem__)
    return run[:index], run[index:]


def _compute_break_costs(run: Run, display: bool) -> dict[int, int]:
    """Return the cost of a break before each index of `run` at which one is allowed."""
    depths = _compute_bracket_depths(run)
    # With deeper nesting, splitting one level at a time would be too slow.
    cost_per_level = _BRACKET_COST if max(map(abs, depths), default=0) <= _MAX_BRACKET_DEPTH else 0
    nonspace_indices = [index for index, node in enumerate(run) if node.tag != "mspace"]
    costs = {}
    for before, after in pairwise(nonspace_indices):
        gap = sum(map(get_space_width, run[before + 1 : after]))
        if (cost := _get_break_cost(run[before], run[after], gap, display)) is not None:
            costs[after] = cost + depths[before] * cost_per_level
    return costs


def _compute_bracket_depths(run: Run) -> list[int]:
    """Return the bracket depth after each node. Vertical bars count only if they pair up."""
    depth_changes, bar_indices = [], []
    for index, node in enumerate(run):
        symbol = _get_operator_symbol(node)
        depth_changes.append(_get_depth_change(symbol))
        if symbol in ("|", "‖") and max(get_operator_spacing(node)) < THICK_SPACE:
            bar_indices.append(index)
    if len(bar_indices) % 2 == 0:
        for bar_number, index in enumerate(bar_indices):
            depth_changes[index] = -1 if bar_number % 2 else 1
    return list(accumulate(depth_changes))


def _get_break_cost(before: Element, after: Element, gap: float, display: bool) -> int | None:
    """Return the cost of a break between two nodes `gap` ems apart, or None if it is forbidden."""
    if gap >= 1:
        return _GAP_COST
    operator_space = get_operator_spacing(after)[0] if display else get_operator_spacing(before)[1]
    if operator_space >= MEDIUM_SPACE:
        return _RELATION_COST if operator_space >= THICK_SPACE else _OPERATION_COST
    if _get_operator_symbol(before) in (",", ";"):
        return _OPERATION_COST
    if (
        max(get_operator_spacing(before)) >= MEDIUM_SPACE
        or _get_depth_change(_get_operator_symbol(before)) > 0
    ):
        return None
    if (
        _get_operator_symbol(before) in LARGE_OPERATORS
        and _get_operator_symbol(after) in LARGE_OPERATORS
    ):
        return None
    is_word_boundary = before.tag == "mtext" and _is_word_boundary((before.text or " ")[-1], after)
    is_factor = _get_operator_symbol(after) in LARGE_OPERATORS or (
        before.tag not in ("mi", "mn", "mo", "mtext", *SCRIPT_TAGS)
        and after.tag in ("mrow", "mfrac")
    )
    is_between_brackets = (
        _get_depth_change(_get_operator_symbol(before))
        < 0
        < _get_depth_change(_get_operator_symbol(after))
    )
    return _FACTOR_COST if is_word_boundary or is_factor or is_between_brackets else None


def _is_word_boundary(last_character: str, after: Element) -> bool:
    is_chinese = unicodedata.east_asian_width(last_character) in "WF"
    return last_character.isspace() or (is_chinese and (after.text or "x")[0].isalpha())


def _get_operator_symbol(node: Element) -> str:
    operator = get_core_operator(node)
    return "" if operator is None else operator.text or ""


def _get_depth_change(symbol: str) -> int:
    """Return 1 for an opening bracket, -1 for a closing one, and 0 otherwise."""
    return {"Ps": 1, "Pe": -1}.get(unicodedata.category(symbol[:1] or " "), 0)


def _unwrap_node(node: Element, display: bool) -> Run:
    """Return nodes that render like `node` but allow breaks between them, or else []."""
    if node.tag == "mtext":
        return _split_words(node)
    if node.tag in ("msub", "msup", "msubsup") and node[0].tag == "mrow":
        parts = _unwrap_node(node[0], display)
        return [*parts[:-1], create_element(node.tag, parts[-1], *node[1:])] if parts else []
    if node.tag != "mrow":
        return []
    style = Style(node.get("displaystyle", str(display).lower()) == "true")
    fence_height = format_ems(
        compute_fence_height(
            [lay_out_node(child, style) for child in node if not is_auto_sized(child)], style
        )
    )
    parts = []
    for child in node:
        size_attributes = (
            {"minsize": fence_height, "maxsize": fence_height} if is_auto_sized(child) else {}
        )
        attributes = node.attrib | child.attrib | size_attributes
        if "style" in node.attrib and "style" in child.attrib:
            attributes["style"] = f"{node.get('style')};{child.get('style')}"
        parts.append(create_element(child.tag, *child, text=child.text, **attributes))
    return parts


def _split_words(node: Element) -> Run:
    """Split an <mtext> into one element per word. Return [] if it is a single word."""
    words = [""]
    for character in node.text or "":
        if words[-1] and _is_word_boundary(words[-1][-1], create_element("mtext", text=character)):
            words.append("")
        words[-1] += character
    return (
        [create_element("mtext", text=word, **node.attrib) for word in words]
        if len(words) > 1
        else []
    )
