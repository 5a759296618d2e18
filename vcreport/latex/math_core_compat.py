r"""Rewrite LaTeX into the subset that math-core supports.

A feature that math-core lacks passes through it as a hint, `\@hint{request}{body}`: a group that
starts with the request as text. `normalize_mathml` then applies the request to the MathML.
"""

from collections.abc import Callable

from vcreport.errors import InputError
from vcreport.latex.rows import (
    LINE_ENVIRONMENTS,
    get_environment_body,
    join_lines,
    split_lines,
    wrap_lines,
)
from vcreport.latex.tokens import (
    Group,
    Item,
    Token,
    TokenReader,
    expand_template,
    get_environment_name,
    is_control_word,
    strip_whitespace,
    substitute_arguments,
    tokenize_latex,
)

HINT_MARKER = "\ufdd2"
TEXT_COMMANDS = {"\\text", "\\textrm", "\\textbf", "\\textit", "\\textsf", "\\texttt", "\\textsc"}
_FONT_SWITCHES = {
    **{
        f"\\{font_command}": f"\\text{font_command}"
        for font_command in ("rm", "bf", "it", "sf", "tt", "sc")
    },
    "\\bfseries": "\\textbf",
    "\\itshape": "\\textit",
    "\\em": "\\textit",
}
_TEXT_ESCAPES = {
    **{symbol: f"\\{symbol}" for symbol in "#&_"},
    **{"^": "\\textasciicircum", "\\dots": "\\ldots", "\n": " ", "\\\\": " "},
}
_BEFORE_CENTRED_DOTS = {
    token.text
    for token in tokenize_latex(
        r"+-=<>\times\cdot\le\leq\ge\geq\cup\cap\subset\subseteq\supset\supseteq"
        r"\circ\to\wedge\vee\land\lor\oplus\otimes\int"
    )
}
_ANGLE_BRACKETS = {"<": "\\langle", ">": "\\rangle"}
_DELIMITER_COMMANDS = {
    "\\left",
    *(f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")),
}
_NEGATED_ARROWS = {
    "\\implies": "\\nRightarrow",
    "\\impliedby": "\\nLeftarrow",
    "\\iff": "\\nLeftrightarrow",
}
# math-core supports these spaces only in math mode.
_MATH_ONLY_SPACES = ("\\qquad", "\\enspace", "\\!")
_REJECTION_MESSAGES = {
    "\\label": "\\label names a displayed equation; put this formula between $$",
    "\\tag": "\\tag belongs to a displayed equation; put this formula between $$",
    "\\intertext": "\\intertext belongs between the rows of an align that stands alone",
    "\\cite": "\\cite is not supported inside a formula; cite in the sentence before or after it",
    "\\footnote": "\\footnote is not supported inside a formula; put the note after it",
    "\\begin{subequations}": "subequations stands alone, around an align or an equation",
    "\\multicolumn": "\\multicolumn belongs in an array",
    "\\cline": "\\cline belongs in an array",
    "\\begin{tabular}": "tabular is not supported; write a Markdown table, or an array",
    "\\begin{CD}": "CD is not supported; write an array of \\xrightarrow and \\downarrow",
    "\\begin{tikzcd}": "TikZ is not supported; save the diagram as SVG, and show it as an image",
    "\\bordermatrix": "\\bordermatrix is not supported; write an array with | and \\hline",
    "\\Aboxed": "\\Aboxed is not supported; put \\boxed around what follows the &",
    "\\href": "\\href is not supported inside a formula; put the link in the sentence",
    "\\parbox": "\\parbox is not supported; write \\substack{\\text{…}\\\\\\text{…}}",
    "\\shortstack": "\\shortstack is not supported; write \\substack{\\text{…}\\\\\\text{…}}",
    "\\makebox": "\\makebox is not supported; write \\text and \\hspace",
    "\\enclose": "\\enclose is not supported; write \\boxed, \\textcircled or \\cancel",
    "\\above": "\\above is not supported; write \\genfrac{}{}{1pt}{}{a}{b}",
    "\\boldmath": "\\boldmath is not supported here; write \\boldsymbol{…}",
    **{
        f"\\{name}": f"\\{name} is not supported; define its command with a plain \\newcommand"
        for name in ("if", "ifx", "ifcat", "ifnum", "ifthenelse", "csname", "expandafter")
    },
    "\\ce": "\\ce is not supported; write \\mathrm{H_2O}",
    "\\SI": "\\SI is not supported; write 3\\,\\mathrm{m}",
}


def rewrite_for_math_core(items: list[Item]) -> list[Item]:
    r"""Rewrite `items` for math-core, wrapping them in an environment if they contain \\."""
    if any(item.text == "\\\\" for item in items):
        items = wrap_lines(split_lines(items))
    return _rewrite_items(items)


def _rewrite_items(items: list[Item]) -> list[Item]:
    reader = TokenReader(items)
    output: list[Item] = []
    for item in reader:
        if item.text in _REJECTION_MESSAGES:
            raise InputError(_REJECTION_MESSAGES[item.text], line=item.line)
        if item.text in _ANGLE_BRACKETS and _is_delimiter_expected(output):
            output.append(Token(_ANGLE_BRACKETS[item.text], item.line))
        elif isinstance(item, Group):
            output += _rewrite_group(item)
        elif item.text in _DELIMITER_COMMANDS and reader.skip_token("."):
            output.append(Group("{", item.line, []))
        elif item.text in TEXT_COMMANDS:
            output.append(
                Group("{", item.line, _rewrite_text(reader.read_argument(item), [item.text]))
            )
        elif handler := _COMMAND_HANDLERS.get(item.text):
            output += handler(item, reader)
        else:
            output.append(item)
    return output


def _is_delimiter_expected(output: list[Item]) -> bool:
    r"""Return whether `output` ends in a command such as \big, or in a \left…\right group."""
    return any(
        previous.text in _DELIMITER_COMMANDS for previous in strip_whitespace(output[-2:])[-1:]
    )


def _create_hint(request: str, origin: Item, body: list[Item]) -> list[Item]:
    return expand_template(
        r"{\text{#1}{#2}}", origin, [Token(HINT_MARKER + request, origin.line)], body
    )


def _rewrite_group(group: Group) -> list[Item]:
    environment_name = get_environment_name(group)
    if group.text == "\\left":
        reader = TokenReader(group.items)
        fence = reader.read_item(group).text
        children = [
            Token(_ANGLE_BRACKETS.get(fence, fence), group.line),
            *rewrite_for_math_core(list(reader)),
        ]
        return [group._replace(items=children)]
    if not environment_name:
        return [group._replace(items=rewrite_for_math_core(group.items))]
    if environment_name.rstrip("*") in LINE_ENVIRONMENTS:
        (wrapper,) = wrap_lines(split_lines(get_environment_body(group)))
        assert isinstance(wrapper, Group)
        return [Group(wrapper.text, group.line, _rewrite_cells(wrapper.items))]

    if environment_name == "smallmatrix":
        return _create_hint("small", group, _rewrite_group(group._replace(text="\\begin{matrix}")))
    return [group._replace(items=_rewrite_cells(group.items))]


def _rewrite_cells(items: list[Item]) -> list[Item]:
    return _rewrite_items(join_lines(split_lines(items)))


def _rewrite_text(items: list[Item], font_commands: list[str]) -> list[Item]:
    """Flatten text with nested formulas and font commands to a row of text runs and formulas."""
    reader = TokenReader(items)
    row: list[Item] = []
    run: list[Item] = []
    for item in reader:
        if (nested_items := _read_nested_construct(item, reader, font_commands)) is not None:
            row += [
                *_wrap_in_font_commands(run, font_commands),
                Group("{", item.line, nested_items),
            ]
            run = []
        elif item.text.isspace() and run and not is_control_word(run[-1].text):
            # math-core would drop a space after \%.
            run.append(Token("\\ ", item.line))
        elif item.text.startswith("#"):
            run += substitute_arguments(
                tokenize_latex(item.text.replace("#", "\\#")), [], item.line
            )
        elif item.text in _TEXT_ESCAPES:
            run.append(Token(_TEXT_ESCAPES[item.text], item.line))
        elif reader.peek_text() == "{" and item.text.startswith("\\") and len(item.text) == 2:
            # An accent such as \"{o}.
            run += [item, reader.read_item(item)]
        else:
            run.append(item)
    return row + _wrap_in_font_commands(run, font_commands)


def _read_nested_construct(
    item: Item, reader: TokenReader, font_commands: list[str]
) -> list[Item] | None:
    """Rewrite the construct that `item` starts in text mode. Return None for plain text."""
    match item:
        case Group("{", _, items):
            return _rewrite_text(items, font_commands)
        case Token("$" | "\\(" as opening):
            return rewrite_for_math_core(
                reader.read_until(["$" if opening == "$" else "\\)"], item)
            )
        case Token(text) if text in TEXT_COMMANDS:
            return _rewrite_text(reader.read_argument(item), [*font_commands, text])
        case Token(text) if text in _FONT_SWITCHES:
            reader.skip_spaces()
            return _rewrite_text(list(reader), [*font_commands, _FONT_SWITCHES[text]])
        case Token("\\color"):
            return [*_read_colour_switch(item, reader), *_rewrite_text(list(reader), font_commands)]
        case Token("\\textcolor"):
            return [
                *_read_colour_switch(item, reader),
                Group("{", 0, _rewrite_text(reader.read_argument(item), font_commands)),
            ]
        case Token("\\underline" | "\\cancel" | "\\boxed" | "\\phantom"):
            return [
                item,
                Group("{", item.line, _rewrite_text(reader.read_argument(item), font_commands)),
            ]
        case Token(text) if text in _MATH_ONLY_SPACES:
            return [item]
        case Token("\\hspace" | "\\cite" | "\\footnote" | "\\boldmath"):
            return _rewrite_items([item, reader.read_item(item)])
        case Token("\\@hint"):
            request = reader.read_argument_text(item)
            return _create_hint(
                request, item, _rewrite_text(reader.read_argument(item), font_commands)
            )
    return None


def _wrap_in_font_commands(run: list[Item], font_commands: list[str]) -> list[Item]:
    for font_command in reversed(font_commands if run else []):
        run = [Token(font_command, run[0].line), Group("{", run[0].line, run)]
    return run


def _rewrite_operator(command: Item, reader: TokenReader) -> list[Item]:
    r"""Rewrite \operatorname or \mathop.

    math-core allows limits only on names and large operators, so any other body gets a hint.
    """
    is_operatorname = command.text == "\\operatorname"
    is_starred = is_operatorname and reader.skip_token("*")
    body = reader.read_argument(command)
    if is_operatorname:
        if all(item.text.isalnum() or item.text in ("\\,", " ") for item in body):
            name = command.text + ("*" if is_starred else "")
            return [Token(name, command.line), Group("{", 0, body)]
        name_items: list[Item] = []
        for item in body:
            name_items += expand_template(r"\text{-}", item) if item.text == "-" else [item]
        body = expand_template(r"\mathrm{#1}", command, name_items)
    limits_mode = "displaylimits" if is_starred or not is_operatorname else "nolimits"
    while reader.peek_text() in ("\\limits", "\\nolimits", "\\displaylimits"):
        limits_mode = reader.read_item(command).text[1:]
    hint = _create_hint(limits_mode, command, rewrite_for_math_core(body))
    return expand_template(r"\mathop{#1}", command, hint)


def _rewrite_hint(command: Item, reader: TokenReader) -> list[Item]:
    request = reader.read_argument_text(command)
    return _create_hint(request, command, rewrite_for_math_core(reader.read_argument(command)))


def _rewrite_boldsymbol(command: Item, reader: TokenReader) -> list[Item]:
    """Add a bold hint, since math-core does not embolden digits and script letters."""
    body = expand_template(
        r"\boldsymbol{#1}", command, rewrite_for_math_core(reader.read_argument(command))
    )
    return _create_hint("bold", command, body)


def _read_colour_switch(command: Item, reader: TokenReader) -> list[Item]:
    r"""Read the colour arguments of `command`, and return the equivalent \color."""
    model = reader.read_optional_argument(command)
    template = r"\color[#2]{#1}" if model else r"\color{#1}"
    return expand_template(template, command, reader.read_argument(command), model or [])


def _rewrite_textcolor(command: Item, reader: TokenReader) -> list[Item]:
    r"""Rewrite \textcolor with \color, since math-core's \textcolor accepts only names."""
    switch = _read_colour_switch(command, reader)
    return [Group("{", command.line, switch + rewrite_for_math_core(reader.read_argument(command)))]


def _rewrite_dots(command: Item, reader: TokenReader) -> list[Item]:
    if command.text == "\\dots" and reader.peek_text() in _BEFORE_CENTRED_DOTS:
        return [Token("\\cdots", command.line)]
    return expand_template(r"\mathinner{…}", command)


def _rewrite_not(command: Item, reader: TokenReader) -> list[Item]:
    r"""Rewrite \not. Drop any \! that positions the slash in LaTeX, since MathML needs none."""
    while reader.skip_token("\\!"):
        pass
    if reader.peek_text() in _NEGATED_ARROWS:
        return [Token(_NEGATED_ARROWS[reader.read_item(command).text], command.line)]
    return [command]


def _rewrite_vspace(command: Item, reader: TokenReader) -> list[Item]:
    return _create_hint(f"below {reader.read_argument_text(command)}", command, [])


_COMMAND_HANDLERS: dict[str, Callable[[Item, TokenReader], list[Item]]] = {
    "\\operatorname": _rewrite_operator,
    "\\mathop": _rewrite_operator,
    "\\@hint": _rewrite_hint,
    "\\boldsymbol": _rewrite_boldsymbol,
    "\\textcolor": _rewrite_textcolor,
    "\\dots": _rewrite_dots,
    "\\ldots": _rewrite_dots,
    "\\not": _rewrite_not,
    "\\vspace": _rewrite_vspace,
    "\\nonumber": lambda command, reader: [],
    "\\notag": lambda command, reader: [],
}
