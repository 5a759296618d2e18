"""Convert the LaTeX between a formula's delimiters to a `Math`."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, takewhile
from xml.etree.ElementTree import Element, fromstring, tostring

from math_core import LatexError, LatexToMathML

from vcreport.document.math import MAX_FORMULA_LENGTH, EquationRow, Math
from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.fonts import require_glyphs
from vcreport.latex.builtin_macros import GITHUB_MACROS, MATH_CORE_MACROS, STANDARD_MACROS
from vcreport.latex.elements import TOKEN_TAGS, get_rendered_text
from vcreport.latex.macros import Macros as Macros
from vcreport.latex.macros import expand_macros
from vcreport.latex.math_core_compat import rewrite_for_math_core
from vcreport.latex.normalize_latex import LatexNormalizer
from vcreport.latex.normalize_mathml import normalize_mathml
from vcreport.latex.plain_text import to_plain_text
from vcreport.latex.rows import extract_rows
from vcreport.latex.segments import (
    Segment,
    assign_row_letters,
    split_at_intertext,
    split_subequations,
)
from vcreport.latex.tokens import (
    MAX_DEPTH,
    Group,
    Item,
    Token,
    create_depth_error,
    expand_template,
    flatten_environments,
    get_environment_name,
    group_environments,
    iter_output_tokens,
    serialize_tokens,
    split_items,
    strip_whitespace,
    tokenize_latex,
)

# Control characters, and the noncharacters that delimit reference placeholders and hints.
_FORBIDDEN_CHARACTER = compile_lazily("[\0-\x08\x0b-\x1f\ufdd0-\ufdef\ufffe\uffff]")
# Named entities other than those that XML defines.
_HTML_ONLY_ENTITY = compile_lazily(r"&(?!(?:lt|gt|amp|quot);)\w+;")
# Hints to append to math-core's error messages.
_HINTS_BY_ERROR_PREFIX = {
    "Unknown command": "define it with \\newcommand, here or in report/macros.tex",
    "Unknown color": "use a name such as teal, #1a5fb4, or \\definecolor in report/macros.tex",
    "Not valid in text mode": "within \\text, put a symbol between $ and $",
    "Not valid in math mode": "put it in \\text{…}",
    "Duplicate subscript": "group with braces, as in x_{i_j}",
    "Expected a relation after": "to strike out anything else, write \\cancel{…}",
}


def convert_latex(latex: str, *, display: bool, macros: Macros, label: str = "") -> Math | None:
    """Convert `latex`, and add its definitions to `macros`. Return None if it renders nothing.

    `label` names a display formula as a whole. An error's line is 0-based within `latex`.
    """
    with _add_source_to_errors(latex):
        items = _tokenize_and_expand(latex, macros)
        return _create_math(items, display, macros, label) if items else None


def convert_display(latex: str, macros: Macros, label: str = "") -> list[Math | str]:
    r"""Convert a display formula as `convert_latex` does, to formulas and the text between them.

    \intertext and subequations produce more than one part.
    """
    with _add_source_to_errors(latex):
        items = _tokenize_and_expand(latex, macros)
        match items:
            case []:
                return []
            case [Group("\\begin{subequations}") as group]:
                segments, group_label = split_subequations(group)
                return assign_row_letters(
                    _convert_segments(segments, macros, ""), label or group_label
                )
        return _convert_segments(split_at_intertext(items), macros, label)


def register_definitions(latex: str, macros: Macros) -> None:
    """Add the definitions in `latex`, a formula that was converted earlier, to `macros`."""
    _tokenize_and_expand(latex, macros)


@contextmanager
def _add_source_to_errors(latex: str) -> Iterator[None]:
    """Add an excerpt of `latex` to each InputError, and report a RecursionError as one."""
    try:
        yield
    except RecursionError:
        # A switch such as \bf nests what follows without a brace, so the depth check misses it.
        raise create_depth_error(0) from None
    except InputError as error:
        excerpt = " ".join(latex.split())
        excerpt = excerpt if len(excerpt) <= 80 else f"{excerpt[:80]}…"
        message = f"invalid LaTeX: {error.message}, in ${excerpt}$"
        raise InputError(message, line=error.line or 0) from None


def _tokenize_and_expand(latex: str, macros: Macros) -> list[Item]:
    # The source may be longer than the expanded formula, because of definitions and comments.
    _validate_length(latex, 10 * MAX_FORMULA_LENGTH)
    if match := _FORBIDDEN_CHARACTER.search(latex):
        line = latex.count("\n", 0, match.start())
        raise InputError(f"U+{ord(match[0]):04X} is not a printable character", line=line)
    items = expand_macros(tokenize_latex(latex.replace("\xa0", " ")), macros)
    items = strip_whitespace(expand_macros(items, STANDARD_MACROS))
    _validate_length(serialize_tokens(items), MAX_FORMULA_LENGTH)
    return group_environments(items)


def _convert_segments(segments: list[Segment], macros: Macros, label: str) -> list[Math | str]:
    """Convert each segment. Only the first display formula gets `label`."""
    parts: list[Math | str] = []
    for items, is_text in segments:
        if is_text:
            parts += _convert_text_segment(items, macros)
        else:
            parts.append(_create_math(items, True, macros, label))
            label = ""
    return parts


def _convert_text_segment(items: list[Item], macros: Macros) -> Iterator[Math | str]:
    """Yield plain text, and a formula for each $…$ and for text from a command or group onward."""
    spans = split_items(strip_whitespace(items), "$")
    if len(spans) % 2 == 0 or not all(spans[1::2]):
        raise InputError("between its displays, write a formula as $…$", line=items[0].line)
    for index, span in enumerate(spans):
        if index % 2:
            yield _create_math(span, False, macros, "")
            continue
        plain_items = list(takewhile(lambda item: item.text[0] not in "\\{", span))
        if plain_items:
            yield serialize_tokens(plain_items).replace("\n", " ").replace("~", "\xa0")
        if remaining_items := strip_whitespace(span[len(plain_items) :]):
            text_items = expand_template(r"\text{#1}", remaining_items[0], remaining_items)
            yield _create_math(text_items, False, macros, "")
            if span[-1].text.isspace():
                yield " "


def _create_math(items: list[Item], display: bool, macros: Macros, label: str) -> Math:
    normalizer = LatexNormalizer(macros)
    rows: list[EquationRow] = []
    items = normalizer.normalize_items(items)
    references = normalizer.references
    if display:
        items, rows = extract_rows(items, label, _convert_tag)
    math = _convert_to_mathml(items, display=display)
    if display and len(items) == 1 and get_environment_name(items[0]) in ("aligned", "gathered"):
        math[0].set("class", "lines")
        if len(rows) not in (1, len(math[0])):
            raise InputError("a line ends in a command that is missing its argument")
    portable_items = expand_macros(flatten_environments(items), GITHUB_MACROS)
    portable_latex = serialize_tokens(portable_items).strip()
    return Math(
        tostring(math, "unicode"), portable_latex, to_plain_text(math), display, rows, references
    )


def _validate_length(latex: str, max_length: int) -> None:
    if len(latex) > max_length:
        raise InputError(
            f"a formula may have at most {MAX_FORMULA_LENGTH} characters; is a $ missing?"
        )


def _convert_tag(items: list[Item]) -> str:
    r"""Convert the argument of \tag to plain text."""
    text = to_plain_text(
        _convert_to_mathml([Token("\\text", 0), Group("{", 0, items)], display=False)
    )
    if _FORBIDDEN_CHARACTER.search(text):
        raise InputError(
            "\\ref is not supported in a \\tag; give both equations a \\tag", line=items[0].line
        )
    return text


def _convert_to_mathml(items: list[Item], *, display: bool) -> Element:
    """Convert `items` to normalized MathML, and check that the fonts contain its characters."""
    items = group_environments(expand_macros(items, MATH_CORE_MACROS))
    tokens = list(iter_output_tokens(rewrite_for_math_core(items)))
    latex = "".join(token.text for token in tokens)
    try:
        mathml = _get_math_core_converter().convert_with_local_state(latex, displaystyle=display)
    except LatexError as error:
        byte_offset, _, message = str(error).partition(": ")
        raise InputError(
            _add_error_hint(message), line=_find_line(int(byte_offset), tokens)
        ) from None
    math = fromstring(_HTML_ONLY_ENTITY.sub(lambda entity: html.unescape(entity[0]), mathml))
    _validate_depth(math)
    normalize_mathml(math)
    text = "".join(get_rendered_text(node) for node in math.iter() if node.tag in TOKEN_TAGS)
    try:
        require_glyphs(_FORBIDDEN_CHARACTER.sub("", text), "")
    except InputError as error:
        matching_lines = (token.line for token in tokens if repr(token.text) in error.message)
        raise InputError(error.message, line=next(matching_lines, 0)) from None
    return math


@cache
def _get_math_core_converter() -> LatexToMathML:
    return LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


def _add_error_hint(message: str) -> str:
    message = message.rstrip(".")
    for prefix, hint in _HINTS_BY_ERROR_PREFIX.items():
        if message.startswith(prefix):
            return f"{message} ({hint})"
    return message


def _find_line(byte_offset: int, tokens: list[Token]) -> int:
    """Return the line of the token at `byte_offset`. math-core reports offsets in UTF-8 bytes."""
    for token in tokens:
        byte_offset -= len(token.text.encode())
        if byte_offset < 0:
            return token.line
    return max((token.line for token in tokens), default=0)


def _validate_depth(math: Element) -> None:
    level = [math]
    for _ in range(2 * MAX_DEPTH):
        level = list(chain.from_iterable(level))
        if not level:
            return
    raise create_depth_error(0)
