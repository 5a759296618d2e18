"""Build the nodes for a formula from its literal text and printed values."""

from collections.abc import Iterator

from vcreport.document.math import MAX_FORMULA_LENGTH, EquationRow, Math
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Display, Equation, Formula, Node, Text, Value
from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.latex.comments import find_ambiguous_percent
from vcreport.parser.rules.span_scanner import MAX_SPAN_LENGTH
from vcreport.parser.tree_builder.state import TreeBuilderState

_EXPECTS_ARGUMENT = compile_lazily(r"(?:[\^_}]|\\[a-zA-Z]+)\Z")
_UNKNOWN_COMMAND = compile_lazily(r"Unknown command\W+(\w+)")
_DEFINED_COMMAND = compile_lazily(r"(?:command|def|let|Operator|DelimiterX?)\*?\s*\{?\\(\w+)")
_TEXT_ARGUMENT = compile_lazily(r"\\text[a-z]*\{[^{}]*\}|\\\$")
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&{}"} | {"\\": "\\backslash "}
)


def escape_latex(text: str) -> str:
    """Escape the characters of a printed value that are special in LaTeX."""
    return text.translate(_ESCAPES)


def join_latex_parts(parts: list[Text]) -> str:
    """Join `parts` as LaTeX, bracing a value that is an argument: x^{{ n }} gives x^{10}."""
    fragments = [""]
    for part in parts:
        is_argument = isinstance(part, Value) and _EXPECTS_ARGUMENT.search(fragments[-1][-40:])
        fragments.append(f"{{{part.text}}}" if is_argument else part.text)
    return "".join(fragments)


def build_formula_nodes(
    state: TreeBuilderState, offset: int, parts: list[Text], is_display: bool, name: str = ""
) -> list[Node]:
    """Convert a formula to nodes: none if it only defines macros, several if text interrupts it."""
    if state.has_escaped_subscripts:
        for part in parts:
            part.text = part.text.replace("\\_", "_")
    latex = join_latex_parts(parts)
    try:
        passages = state.converter.convert_formula(latex, display=is_display, label=name)
    except InputError as error:
        unknown_command = _UNKNOWN_COMMAND.search(error.message)
        if not (unknown_command and unknown_command[1] in state.failed_definitions):
            _add_error(state, offset, parts, error.line or 0, error.message)
        state.failed_definitions.update(_DEFINED_COMMAND.findall(latex))
        return []
    formula_nodes: list[Node] = []
    for passage in passages:
        if isinstance(passage, str):
            formula_nodes.append(state.set_origin(offset, Text(passage)))
        else:
            formula_nodes.append(_build_math_node(state, offset, passage, parts))
            parts = []
    return formula_nodes


def validate_percent_signs(
    state: TreeBuilderState, offset: int, parts: list[Text], has_closing_delimiter: bool
) -> None:
    latex = join_latex_parts(parts)
    if "%" in latex and (
        ambiguity := find_ambiguous_percent(latex, has_closing_delimiter=has_closing_delimiter)
    ):
        _add_error(state, offset, parts, *ambiguity)


def describe_overlong_formula(text: str, start: int, closer: str) -> str | None:
    """Return an error message if the formula at `start` ends beyond the scanned length."""
    scanned_text = _TEXT_ARGUMENT.sub("", text[start + 2 : start + MAX_SPAN_LENGTH - 2])
    is_ended = closer in scanned_text or (closer == "$" and "\n\n" in scanned_text)
    if is_ended or text.find(closer, start + MAX_SPAN_LENGTH - 2) < 0:
        return None
    return (
        f"a formula may have at most {MAX_FORMULA_LENGTH} characters; "
        f"split this one, or add its missing {closer}"
    )


def _add_error(
    state: TreeBuilderState, offset: int, parts: list[Text], line_index: int, message: str
) -> None:
    """Report an error on the 0-based `line_index` of the formula at `offset`."""
    lines = [state.rendered.get_error_line(offset), *_iter_source_lines(parts)]
    line = lines[min(line_index, len(lines) - 1)]
    state.errors.append(InputError(message, state.rendered.file, line))


def _build_math_node(state: TreeBuilderState, offset: int, math: Math, parts: list[Text]) -> Node:
    formula = state.set_origin(offset, Formula(math, children=[*parts]))
    if not math.display:
        return formula
    rows = [math.subequations_row, *math.rows] if math.subequations_row else math.rows
    equations = (state.set_origin(offset, _build_equation(row)) for row in rows)
    return state.set_origin(offset, Display(children=[formula, *equations]))


def _build_equation(row: EquationRow) -> Equation:
    name = make_anchor(row.label)
    return Equation(row.tag, row.numbered, row.letter, row.bare, kind="equation", name=name)


def _iter_source_lines(parts: list[Text]) -> Iterator[int]:
    """Yield the source line number of each line of a formula after its first."""
    for part, next_part in zip(parts, [*parts[1:], *parts[-1:]], strict=True):
        yield from [next_part.line] * part.text.count("\n")
