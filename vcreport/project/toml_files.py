"""Parse TOML with errors that name the cause, and merge layered tables."""

import json
import re
import tomllib
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from vcreport.errors import InputError
from vcreport.project.sources import Sources, decode_text

Tables = dict[str, Any]

_ASCII_EQUIVALENTS = dict(
    zip("，＝“”‘’［］【】｛｝．。＃－−　\xa0", ",=\"\"''[][]{}..#--  ", strict=True)
)
_ASCII_EQUIVALENTS |= dict(zip("０１２３４５６７８９", "0123456789", strict=True))
_SYNTAX_HINTS = (
    (r'"[^"]*\\', "write a backslash twice"),
    (r"[=\[,] *-?\.\d", "write 0.1, not .1"),
    (r"[=\[,] *-?\d+ */ *\d", 'a quotient goes in quotes, as "1/3"'),
    (r"= *[^\W\d]|^[^\"=]*[^\x00-\x7f]", "text, and a name that is not ASCII, go in double quotes"),
)
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|\'[^\']*\'|#.*')


def parse_toml(text: str, file: str) -> Tables:
    """Parse `text`, reading floats as `Decimal` so that they keep their exact written value."""
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip("\n").split("\n")
        match = re.search(r"at line (\d+)", str(error))
        line_number = min(int(match[1]), len(lines)) if match else len(lines)
        raise InputError(
            _describe_syntax_error(str(error), lines[line_number - 1]), file, line_number
        ) from None
    except (ValueError, ArithmeticError, RecursionError):
        raise InputError("a number has too many digits, or lists nest too deeply", file) from None


def _describe_syntax_error(parser_message: str, line: str) -> str:
    """Return a message for a syntax error in `line`, with the likely cause if it is known."""
    for character in _STRING_OR_COMMENT.sub("", line):
        if character in _ASCII_EQUIVALENTS:
            return (
                f"found the full-width or typographic character {character!r}, "
                f"where TOML needs the ASCII {_ASCII_EQUIVALENTS[character]!r}"
            )
    message = f"not valid TOML: {parser_message.partition(' (at ')[0]} in {line.strip()[:60]!r}"
    for pattern, hint in _SYNTAX_HINTS:
        if re.search(pattern, line):
            return f"{message}; {hint}"
    return message


def parse_override(override: str) -> Tables:
    """Parse a KEY=VALUE argument of --set into nested tables. A string value may be unquoted."""
    key, equals, value = override.partition("=")
    if not equals or not key.strip() or "\n" in override:
        raise InputError(f"found {override!r}; write KEY=VALUE, as in hoeffding.gamma=0.2", "--set")
    try:
        # Inside braces, a "#" in the value is a syntax error and does not truncate the value.
        tables: Tables = parse_toml(f"change = {{{override}}}", "--set")["change"]
        return tables
    except InputError:
        # The shell removes the quotes from --set handout.author="A. Name", so restore them.
        is_toml_literal = value.strip().startswith(("[", "{", '"', "'"))
        quoted_value = json.dumps(value.strip(), ensure_ascii=False)
        text = override if is_toml_literal else f"{key}={quoted_value}"
    try:
        return parse_toml(text, "--set")
    except InputError as error:
        raise InputError(error.message, "--set") from None


def merge_tables(base: Tables, overrides: Tables) -> Tables:
    """Merge `overrides` into a copy of `base`, recursively. Lists are replaced, not merged."""
    merged = dict(base)
    for key, value in overrides.items():
        are_both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge_tables(base[key], value) if are_both_tables else value
    return merged


def read_toml_layers(sources: Sources, file: str) -> list[Tables]:
    """Parse the built-in and then the user's version of `file`, skipping any that is missing."""
    return [parse_toml(decode_text(layer, file), file) for layer in sources.read_layers(file)]


def find_key_line(key_path: list[str], text: str) -> int | None:
    """Return the line that sets `key_path` or opens its table. Only simple syntax is recognized."""
    table_path: list[str] = []
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("["):
            table_path = keys = line[1:].partition("]")[0].split(".")
        else:
            keys = table_path + line.partition("=")[0].strip().split(".")
        if keys[: len(key_path)] == key_path:
            return line_number
    return None


def suggest_name(name: str, known_names: list[str]) -> str:
    """Return a hint for the unknown `name`: the closest of `known_names`, or a list of them."""
    if close_matches := get_close_matches(name.lower(), known_names, n=1):
        return f"did you mean {close_matches[0]}?"
    return f"known: {', '.join(known_names[:30]) or 'none'}"
