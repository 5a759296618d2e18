"""Add or remove spaces around soft line breaks, references and formulas."""

from collections.abc import Iterator

from vcreport.document import nodes
from vcreport.document.nodes import Chapter, Node, Text
from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import HAN_CHARACTER, choose_separator

_INLINE_CONTAINERS = (
    nodes.Paragraph,
    nodes.Heading,
    nodes.Title,
    nodes.Cell,
    nodes.Step,
    nodes.Note,
    nodes.Picture,
)
# Splits generated reference text into kind, opening delimiter, number and closing text.
_REFERENCE_TEXT = compile_lazily(r"([^\W\d]*)([(（\xa0])([^\xa0)）]+)([)）]|\xa0\w|)")
_LAST_WORD = compile_lazily(r"([A-Za-z]{3,})\.?\s*\Z")
_SENTENCE_END = compile_lazily(r"(?:\A|[.?!]\s+)\Z")


def normalize_spaces(chapter: Chapter) -> None:
    """Apply the spacing rules for mixed Chinese and Latin text to all inline content."""
    for node in chapter.walk():
        if isinstance(node, _INLINE_CONTAINERS):
            _normalize_inlines(list(_flatten_inlines(node)), chapter.language == "zh")


def _flatten_inlines(parent: Node) -> Iterator[Node]:
    """Yield the non-empty inline nodes of `parent` in order. Generated text counts as one node."""
    for node in parent.children:
        is_explicit_reference = isinstance(node, nodes.Reference) and not node.automatic
        if isinstance(node, nodes.Styled | nodes.Link) or is_explicit_reference:
            yield from _flatten_inlines(node)
        elif not isinstance(node, Text) or node.text:
            yield node


def _get_spacing_text(node: Node) -> str:
    """Return the text of `node`, or "x" for a non-text node, which is spaced like Latin text."""
    if isinstance(node, nodes.Reference | nodes.Citation):
        return "".join(map(_get_spacing_text, _flatten_inlines(node)))
    if isinstance(node, nodes.SoftBreak):
        return " "
    return node.text if isinstance(node, Text) else "x"


def _normalize_inlines(inlines: list[Node], is_chinese: bool) -> None:
    def get_text(index: int) -> str:
        return _get_spacing_text(inlines[index]) if 0 <= index < len(inlines) else ""

    def get_literal_node(index: int) -> Text | None:
        node = inlines[index] if 0 <= index < len(inlines) else None
        return node if type(node) is Text else None

    def needs_space(before: str, after: str) -> bool:
        return bool(choose_separator(before, after, is_chinese=is_chinese))

    for index, node in enumerate(inlines):
        previous, following = get_literal_node(index - 1), get_literal_node(index + 1)
        if isinstance(node, nodes.SoftBreak):
            node.space = needs_space(get_text(index - 1), get_text(index + 1))
        elif isinstance(node, nodes.Formula):
            _pad_adjacent_chinese(previous, following)
        elif isinstance(node, nodes.Reference | nodes.Citation):
            if isinstance(node, nodes.Reference) and node.terse:
                before = get_text(index - 2) + get_text(index - 1)
                _remove_redundant_label(node, before, get_text(index + 1))
                _pad_adjacent_chinese(previous, following)
            if _SENTENCE_END.search(get_text(index - 2)[-3:] + get_text(index - 1)[-4:]):
                _capitalize_omitted_reference(node)
            # A space is needed after "定理 1.1", but not after "第 3 章".
            if previous and (
                _is_superscript_citation(node)
                or not needs_space(previous.text.rstrip(" "), get_text(index))
            ):
                previous.text = previous.text.rstrip(" ")
            if following and not needs_space(get_text(index), following.text.lstrip(" ")):
                following.text = following.text.lstrip(" ")


def _is_superscript_citation(node: Node) -> bool:
    first_child = node.children[0] if isinstance(node, nodes.Citation) and node.children else None
    return isinstance(first_child, nodes.Styled) and first_child.style == "sup"


def _pad_adjacent_chinese(previous: Text | None, following: Text | None) -> None:
    """Add a space to each neighbour of a node that touches it with a Chinese character."""
    if previous and HAN_CHARACTER.match(previous.text[-1:]):
        previous.text += " "
    if following and HAN_CHARACTER.match(following.text):
        following.text = f" {following.text}"


def _remove_redundant_label(reference: nodes.Reference, before: str, after: str) -> None:
    """Remove the parts of the generated text that the text `before` and `after` already has.

    LaTeX's \\ref prints a bare number, so its users write "Fig." or "第…章" themselves.
    """
    text_node = reference.children[0]
    if not isinstance(text_node, Text):
        return
    match = _REFERENCE_TEXT.fullmatch(text_node.text)
    if not match:
        return
    kind, opening, number, closing = match.groups()
    bracket = opening.strip()
    last_word = _LAST_WORD.search(before[-30:])
    is_abbreviated = last_word and kind.lower().startswith(last_word[1].lower().removesuffix("s"))
    before = before.rstrip()[-30:]
    if bracket and before.endswith(("(", "（")) and after.startswith((")", "）")):
        text_node.text = number
    elif kind and (before.endswith(kind) or is_abbreviated):
        suffix = closing.strip()
        if suffix and not bracket and after.lstrip().startswith(suffix):
            closing = ""
        text_node.text = f"{bracket}{number}{closing}"


def _capitalize_omitted_reference(node: Node) -> None:
    """Capitalize a reference to an omitted target, whose generated text starts with "the"."""
    if isinstance(node, nodes.Reference) and node.automatic and not node.address:
        text_node = next(node.find_all(Text))
        text_node.text = text_node.text[:1].upper() + text_node.text[1:]
