"""Normalize the LaTeX constructs that cannot be handled by a macro definition.

Both the MathML and the LaTeX for GitHub are generated from the result.
"""

import re
from collections.abc import Callable
from itertools import islice

from vcreport.document.math import get_reference_placeholder
from vcreport.errors import InputError
from vcreport.latex.arrays import normalize_array
from vcreport.latex.colours import format_rgb, resolve_colour
from vcreport.latex.elements import parse_ems
from vcreport.latex.macros import Macros
from vcreport.latex.math_core_compat import TEXT_COMMANDS
from vcreport.latex.tokens import (
    Group,
    Item,
    Token,
    TokenReader,
    expand_template,
    serialize_tokens,
    strip_whitespace,
    tokenize_latex,
)
from vcreport.results.notation import convert_superscripts_to_latex

_SUPERSCRIPT_CHARACTERS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_TEXT_MODE_REPLACEMENTS = {"\\text": "\\textrm", **{symbol: f"\\{symbol}" for symbol in "#&_"}}
_MATH_MODE_REPLACEMENTS = {"’": "'", "√": "\\surd", "·": "\\cdot"}
_TEXT_ARGUMENT_COMMANDS = {*TEXT_COMMANDS, "\\tag", "\\intertext"}
# In ems.
_NAMED_LENGTHS = {"textwidth": 40, "linewidth": 40, "columnwidth": 40, "baselineskip": 1.2}


class LatexNormalizer:
    r"""Normalizes one formula, replacing each \ref with a placeholder for its number.

    `references` collects the names in those \ref commands.
    """

    def __init__(self, macros: Macros) -> None:
        self._macros = macros
        self.references: list[str] = []

    def normalize_items(self, items: list[Item], *, in_text: bool = False) -> list[Item]:
        """Return the normalized `items`. `in_text` is whether they start in text mode."""
        reader = TokenReader(items)
        output: list[Item] = []
        starts_in_text = in_text
        for item in reader:
            if isinstance(item, Group):
                is_text_argument = any(
                    previous.text in _TEXT_ARGUMENT_COMMANDS
                    for previous in strip_whitespace(output[-2:])[-1:]
                )
                children = self.normalize_items(item.items, in_text=in_text or is_text_argument)
                output += normalize_array(item._replace(items=children))
            elif item.text == "\\ref":
                placeholder: list[Item] = [
                    Token(get_reference_placeholder(len(self.references)), item.line)
                ]
                self.references.append(reader.read_argument_text(item))
                output += (
                    placeholder if in_text else expand_template(r"\text{#1}", item, placeholder)
                )
            elif item.text == "\\ensuremath":
                body = reader.read_argument(item)
                reader.push_back(expand_template("$#1$", item, body) if in_text else body)
            elif item.text in ("\\color", "\\textcolor"):
                output += [item, *self._read_colour_arguments(item, reader)]
            elif item.text in ("\\colorbox", "\\fcolorbox"):
                border_colour = self._read_rgb_colour(item, reader)
                fill_colour = border_colour
                if item.text == "\\fcolorbox":
                    fill_colour = self._read_rgb_colour(item, reader)
                text = self.normalize_items(reader.read_argument(item), in_text=True)
                output += expand_template(
                    r"\fcolorbox{#1}{#2}{#3}", item, border_colour, fill_colour, text
                )
            elif handler := _COMMAND_HANDLERS.get(item.text):
                output += handler(item, reader)
            elif item.text == "\\boldmath" and in_text and reader.skip_token("$"):
                reader.push_back(
                    expand_template(r"$\boldsymbol{#1}$", item, reader.read_until(["$"], item))
                )
            elif item.text == "\\bbox":
                reader.push_back(self._rewrite_bbox(item, reader))
            elif item.text in ("\\rlap", "\\llap"):
                # The argument is in text mode in LaTeX, but in math mode in MathJax.
                body = [part for part in reader.read_argument(item) if part.text != "$"]
                output += [item, Group("{", item.line, self.normalize_items(body))]
            elif item.text in _SUPERSCRIPT_CHARACTERS and not in_text:
                output += _read_unicode_exponent(item, reader)
            else:
                if starts_in_text and item.text in ("$", "\\(", "\\)"):
                    in_text = not in_text
                replacements = _TEXT_MODE_REPLACEMENTS if in_text else _MATH_MODE_REPLACEMENTS
                output.append(Token(replacements.get(item.text, item.text), item.line))
        return output

    def _read_colour_arguments(self, command: Item, reader: TokenReader) -> list[Item]:
        r"""Read the colour of \color or \textcolor, and return it as [RGB]{r,g,b} or {name}."""
        model = serialize_tokens(reader.read_optional_argument(command) or [])
        name = reader.read_argument_text(command)
        components = resolve_colour(model, name, self._macros)
        if not components and not model and name.isalpha():
            # math-core and MathJax both support the dvips names, such as BrickRed.
            return expand_template("{#1}", command, tokenize_latex(name))
        return expand_template(
            "[RGB]{#1}", command, tokenize_latex(format_rgb(components, name, command))
        )

    def _rewrite_bbox(self, command: Item, reader: TokenReader) -> list[Item]:
        r"""Rewrite MathJax's \bbox, whose options are a colour, a padding and CSS in any order."""
        options = serialize_tokens(reader.read_optional_argument(command) or [])
        body = reader.read_argument(command)
        for option in map(str.strip, options.split(",")):
            if resolve_colour("", option, self._macros):
                return expand_template(
                    r"\fcolorbox{#1}{#1}{$#2$}", command, tokenize_latex(option), body
                )
        return expand_template(r"\boxed{#1}" if "border" in options else "{#1}", command, body)

    def _read_rgb_colour(self, command: Item, reader: TokenReader) -> list[Item]:
        """Read a colour argument, and return it as the tokens of "r,g,b"."""
        model = serialize_tokens(reader.read_optional_argument(command) or [])
        name = reader.read_argument_text(command)
        return tokenize_latex(format_rgb(resolve_colour(model, name, self._macros), name, command))


def _read_unicode_exponent(first_item: Item, reader: TokenReader) -> list[Item]:
    """Read a run of superscript characters such as ⁻¹⁰, and return it as ^{…}."""
    digits = first_item.text
    while reader.peek_text() and reader.peek_text() in _SUPERSCRIPT_CHARACTERS:
        digits += reader.read_item(first_item).text
    return tokenize_latex(convert_superscripts_to_latex(digits))


def _normalize_length(items: list[Item], command: Item) -> list[Item]:
    r"""Convert a length such as 3pt or .1\textwidth to ems."""
    text = serialize_tokens(items).replace(" ", "")
    factor, _, length_name = text.partition("\\")
    if length_name:
        number = factor or "1"
        ems_per_unit = _NAMED_LENGTHS.get(length_name)
    else:
        number = text[:-2]
        ems_per_unit = parse_ems(f"1{text[-2:]}")
    if not ems_per_unit or not number.lstrip("+-").replace(".", "", 1).isdecimal():
        raise InputError(
            f"{command.text} needs a length such as 2em, not {text}", line=command.line
        )
    clamped_size = parse_ems(f"{float(number) * ems_per_unit}em")
    return tokenize_latex(f"{round(clamped_size, 3):g}em")


def _rewrite_space(command: Item, reader: TokenReader) -> list[Item]:
    r"""Rewrite a spacing command with a braced length as \hspace. Reject stretchable glue."""
    if command.text != "\\hspace" and reader.peek_text() != "{":
        lookahead = list(islice(reader, 20))
        reader.push_back(lookahead)
        if re.match(r"[-+\d. ]+[a-z]{2} *(plus|minus)", serialize_tokens(lookahead)):
            message = f"stretchable space is not supported; end {command.text} at its first length"
            raise InputError(message, line=command.line)
        return [command]
    reader.skip_token("*")
    return expand_template(
        r"\hspace{#1}", command, _normalize_length(reader.read_argument(command), command)
    )


def _rewrite_rule(command: Item, reader: TokenReader) -> list[Item]:
    sizes = (
        reader.read_optional_argument(command) or tokenize_latex("0em"),
        reader.read_argument(command),
        reader.read_argument(command),
    )
    return expand_template(
        r"\rule[#1]{#2}{#3}", command, *(_normalize_length(size, command) for size in sizes)
    )


def _drop_optional_argument(command: Item, reader: TokenReader) -> list[Item]:
    reader.read_optional_argument(command)
    return [command]


def _rewrite_unicode(command: Item, reader: TokenReader) -> list[Item]:
    r"""Replace \unicode{code} with its character, which must be printable and not ASCII."""
    code = reader.read_argument_text(command)
    try:
        character = chr(int(code[1:], 16) if code.startswith("x") else int(code))
    except (ValueError, OverflowError):
        character = ""
    if character.isascii() or not character.isprintable():
        raise InputError(
            f"\\unicode{{{code}}} is not supported; type the character", line=command.line
        )
    return [Token(character, command.line)]


_COMMAND_HANDLERS: dict[str, Callable[[Item, TokenReader], list[Item]]] = {
    **dict.fromkeys(("\\hspace", "\\kern", "\\mkern", "\\hskip", "\\mskip"), _rewrite_space),
    "\\rule": _rewrite_rule,
    "\\cfrac": _drop_optional_argument,
    "\\unicode": _rewrite_unicode,
}
