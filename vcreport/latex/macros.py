"""Parse the user's macro definitions, and expand macro calls."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from vcreport.errors import InputError
from vcreport.latex.tokens import (
    MAX_DEPTH,
    Group,
    Item,
    Token,
    TokenReader,
    create_depth_error,
    flatten_items,
    serialize_tokens,
    substitute_arguments,
    tokenize_latex,
)

# The number of tokens that the expansion of one formula may process.
MAX_EXPANSION_TOKENS = 50_000
# \let appends this to a built-in command, so that a later redefinition does not affect it.
_BUILTIN_MARKER = "\0"
# These commands take an unexpanded macro as a whole argument: \hat\x means \hat{\x}.
_UNARY_COMMANDS = tokenize_latex(
    r"^_\hat\bar\tilde\vec\dot\ddot\check\widehat\widetilde\overline\underline\sqrt"
    r"\mathbf\mathrm\mathcal\mathbb\mathsf\boldsymbol\bm\text"
)
_BINARY_COMMANDS = tokenize_latex(r"\frac\dfrac\tfrac\binom\overset\underset\stackrel")
_ARGUMENT_COUNTS = {token.text: 1 for token in _UNARY_COMMANDS} | {
    token.text: 2 for token in _BINARY_COMMANDS
}


class Macro(Struct, frozen=True):
    """The replacement text and the parameters of a macro."""

    body: list[Item]
    # For each parameter, the tokens that terminate it. Most have none, and take one item.
    parameter_delimiters: list[list[str]] = []
    # The tokens that must precede the first argument.
    prefix_tokens: list[str] = []
    # The default value of the first argument, if that argument is optional.
    default: list[Item] | None = None
    # The variant that a * after the name selects.
    starred: "Macro | None" = None

    def read_call(self, name: Item, reader: TokenReader) -> tuple[list[Item], list[list[Item]]]:
        """Consume a call's arguments, and return the body of the called variant with them."""
        if self.starred and reader.skip_token("*"):
            return self.starred.read_call(name, reader)
        if not all(map(reader.skip_token, self.prefix_tokens)):
            raise InputError(f"{name.text} does not match its definition", line=name.line)
        arguments = []
        if self.default is not None:
            optional_argument = reader.read_optional_argument(name)
            if optional_argument is None:
                optional_argument = substitute_arguments(self.default, [], name.line)
            arguments.append(optional_argument)
        for delimiter in self.parameter_delimiters[len(arguments) :]:
            arguments.append(
                reader.read_until(delimiter, name) if delimiter else reader.read_argument(name)
            )
        return self.body, arguments


class Macros(dict[str, Macro]):
    """Macro definitions by name, including the backslash."""

    def copy(self) -> "Macros":
        return Macros(self)


def parse_preamble(text: str, file: str) -> Macros:
    """Return the macros that the LaTeX preamble `text` defines, ignoring everything else in it."""
    macros = Macros()
    try:
        reader = TokenReader(tokenize_latex(text, preamble=True))
    except InputError as error:
        raise InputError(error.message, file, (error.line or 0) + 1) from None
    for item in reader:
        # Skip definitions that use TeX internals. A formula that calls one reports the error.
        with suppress(InputError):
            if parse_definition := _DEFINITION_PARSERS.get(item.text):
                parse_definition(item, reader, macros)
    return macros


def expand_macros(items: list[Item], macros: Macros) -> list[Item]:
    """Return `items` with macros expanded, and move the definitions in them into `macros`."""
    token_count = 0

    def count_tokens(count: int, line: int) -> None:
        nonlocal token_count
        token_count += count
        if token_count > MAX_EXPANSION_TOKENS:
            message = "a command expands infinitely or to too many tokens; is it recursive?"
            raise InputError(message, line=line)

    def expand_group(items: list[Item], depth: int) -> list[Item]:
        reader = TokenReader(items)
        output: list[Item] = []
        for item in reader:
            count_tokens(1, item.line)
            if isinstance(item, Group):
                if depth > MAX_DEPTH:
                    raise create_depth_error(item.line)
                output.append(Group(item.text, item.line, expand_group(item.items, depth + 1)))
            elif macro := macros.get(item.text):
                body, arguments = macro.read_call(item, reader)
                count_tokens(_count_call_tokens(body, arguments), item.line)
                reader.push_back(substitute_arguments(body, arguments, item.line))
            elif item.text == "\\@ifstar":
                starred_branch = reader.read_argument(item)
                unstarred_branch = reader.read_argument(item)
                reader.push_back(starred_branch if reader.skip_token("*") else unstarred_branch)
            elif item.text == "\\mathpalette":
                # Its command takes the current style as first argument, which can be empty here.
                reader.push_back([*reader.read_argument(item), Group("{", item.line, [])])
            elif parse_definition := _DEFINITION_PARSERS.get(item.text):
                parse_definition(item, reader, macros)
            else:
                output.append(Token(item.text.removesuffix(_BUILTIN_MARKER), item.line))
                _wrap_macro_arguments(item, reader, macros)
        return output

    return expand_group(items, 0)


def _count_call_tokens(body: list[Item], arguments: list[list[Item]]) -> int:
    """Count the tokens that a macro call handles, before any of them are created."""
    argument_sizes = {
        f"#{number}": len(list(flatten_items(items))) for number, items in enumerate(arguments, 1)
    }
    expansion_size = sum(argument_sizes.get(token.text, 1) for token in flatten_items(body))
    return sum(argument_sizes.values()) + expansion_size


def _wrap_macro_arguments(command: Item, reader: TokenReader, macros: Macros) -> None:
    """Wrap each argument of `command` that is a parameterless macro in braces."""
    arguments: list[Item] = []
    while len(arguments) < _ARGUMENT_COUNTS.get(command.text, 0) and reader.peek_text():
        if (
            reader.peek_text() != "{"
            and reader.peek_text() not in macros
            and command.text in ("^", "_")
        ):
            break
        item = reader.read_item(command)
        is_parameterless_macro = item.text in macros and not macros[item.text].parameter_delimiters
        arguments.append(Group("{", item.line, [item]) if is_parameterless_macro else item)
    reader.push_back(arguments)


def _read_macro_name(command: Item, reader: TokenReader) -> str:
    name = reader.read_argument_text(command)
    if not name.startswith("\\") or len(tokenize_latex(name, preamble=True)) != 1:
        raise InputError(f"{command.text} needs a name such as \\R first", line=command.line)
    return name


def _read_parameters(name: str, command: Item, reader: TokenReader) -> list[list[str]]:
    """Read the optional [n], and return an empty delimiter for each of the n parameters."""
    count = (
        "".join(item.text for item in reader.read_optional_argument(command) or []).strip() or "0"
    )
    if count not in list("0123456789"):
        raise InputError(f"{name} may have 0 to 9 arguments, not {count}", line=command.line)
    return [[]] * int(count)


def _parse_newcommand(command: Item, reader: TokenReader, macros: Macros) -> None:
    reader.skip_token("*")
    name = _read_macro_name(command, reader)
    parameters = _read_parameters(name, command, reader)
    default = reader.read_optional_argument(command)
    macro = Macro(reader.read_argument(command), parameters, default=default)
    if command.text != "\\providecommand" or name not in macros:
        macros[name] = macro


def _parse_newenvironment(command: Item, reader: TokenReader, macros: Macros) -> None:
    reader.skip_token("*")
    name = reader.read_argument_text(command)
    parameters = _read_parameters(name, command, reader)
    default = reader.read_optional_argument(command)
    macros[f"\\begin{{{name}}}"] = Macro(reader.read_argument(command), parameters, default=default)
    macros[f"\\end{{{name}}}"] = Macro(reader.read_argument(command))


def _parse_document_command(command: Item, reader: TokenReader, macros: Macros) -> None:
    r"""Parse \NewDocumentCommand, which may have one leading O{…} argument and any number of m."""
    name = _read_macro_name(command, reader)
    spec_reader = TokenReader(reader.read_argument(command))
    body = reader.read_argument(command)
    default = spec_reader.read_argument(command) if spec_reader.skip_token("O") else None
    required_spec = serialize_tokens(spec_reader).replace(" ", "")
    if required_spec.strip("m"):
        message = f"{name} may have one argument O{{…}} and then only m; use \\newcommand"
        raise InputError(message, line=command.line)
    macros[name] = Macro(body, [[]] * (len(required_spec) + (default is not None)), default=default)


def get_colour_key(name: str) -> str:
    """Return the key in `Macros` under which a colour is stored as "model:components"."""
    return f"colour {name}"


def _parse_colour_definition(command: Item, reader: TokenReader, macros: Macros) -> None:
    name = reader.read_argument_text(command)
    model = reader.read_argument_text(command) if command.text == "\\definecolor" else ""
    macros[get_colour_key(name)] = Macro(
        [Token(f"{model}:{reader.read_argument_text(command)}", 0)]
    )


def _parse_def(command: Item, reader: TokenReader, macros: Macros) -> None:
    name = _read_macro_name(command, reader)
    delimiters: list[list[str]] = [[]]
    while reader.peek_text() != "{":
        text = reader.read_item(command).text
        if text.startswith("#"):
            delimiters.append([])
        else:
            delimiters[-1].append(text)
    macros[name] = Macro(reader.read_argument(command), delimiters[1:], delimiters[0])


def _parse_let(command: Item, reader: TokenReader, macros: Macros) -> None:
    name = _read_macro_name(command, reader)
    reader.skip_token("=")
    target = reader.read_item(command).text
    if target in ("\\relax", "\\undefined"):
        macros.pop(name, None)
    else:
        macros[name] = macros.get(target) or Macro([Token(target + _BUILTIN_MARKER, 0)])


def _parse_math_operator(command: Item, reader: TokenReader, macros: Macros) -> None:
    body = tokenize_latex(r"\operatorname*{#1}" if reader.skip_token("*") else r"\operatorname{#1}")
    name = _read_macro_name(command, reader)
    macros[name] = Macro(substitute_arguments(body, [reader.read_argument(command)], 0))


def _parse_paired_delimiter(command: Item, reader: TokenReader, macros: Macros) -> None:
    r"""Define a mathtools delimiter: \abs{x}, \abs[\big]{x}, and \abs*{x}, which scales with x."""
    name = _read_macro_name(command, reader)
    has_body = command.text.endswith("X")
    parameters = _read_parameters(name, command, reader) if has_body else [[]]
    left, right = reader.read_argument(command), reader.read_argument(command)
    content = reader.read_argument(command) if has_body else tokenize_latex("#1")
    starred = Macro([Token("\\left", 0), *left, *content, Token("\\right", 0), *right], parameters)
    # The size is the first parameter, so the numbers of the others increase by one.
    size_parameter = Token("#1", 0)
    shifted_content = substitute_arguments(
        content, [tokenize_latex(f"#{n}") for n in range(2, 10)], 0
    )
    body = [size_parameter, *left, *shifted_content, size_parameter, *right]
    macros[name] = Macro(body, [[], *parameters], default=[], starred=starred)


_DEFINITION_PARSERS: dict[str, Callable[[Item, TokenReader, Macros], None]] = {
    "\\newcommand": _parse_newcommand,
    "\\renewcommand": _parse_newcommand,
    "\\providecommand": _parse_newcommand,
    "\\DeclareRobustCommand": _parse_newcommand,
    "\\newenvironment": _parse_newenvironment,
    "\\NewDocumentCommand": _parse_document_command,
    "\\RenewDocumentCommand": _parse_document_command,
    "\\DeclareDocumentCommand": _parse_document_command,
    "\\definecolor": _parse_colour_definition,
    "\\colorlet": _parse_colour_definition,
    "\\def": _parse_def,
    "\\gdef": _parse_def,
    "\\let": _parse_let,
    "\\DeclareMathOperator": _parse_math_operator,
    "\\DeclarePairedDelimiter": _parse_paired_delimiter,
    "\\DeclarePairedDelimiterX": _parse_paired_delimiter,
}
