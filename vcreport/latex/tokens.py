"""Split LaTeX into tokens and groups as TeX does, keeping the line number of each."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError

MAX_DEPTH = 60


class Token(NamedTuple):
    text: str
    line: int


class Group(NamedTuple):
    r"""A delimited list of items. `text` is the opening delimiter: {, \left or \begin{name}."""

    text: str
    line: int
    items: list["Item"]


Item = Token | Group

_COMMON_PATTERN = r"\\(?:begin|end)\s*\{[^{}\\#]*\}|#+\d|%[^\n]*\n?[ \t]*|\s+|\\.|."
_VERBATIM_PATTERN = r"\\verb\*?([^a-zA-Z\s*])(.{0,500}?)\1"
_FORMULA_TOKEN = compile_lazily(
    rf"{_VERBATIM_PATTERN}|\\(?!(?:begin|end)\b)[a-zA-Z]+|\d%|{_COMMON_PATTERN}", re.DOTALL
)
_PREAMBLE_TOKEN = compile_lazily(rf"\\(?!(?:begin|end)\b)[a-zA-Z@]+|{_COMMON_PATTERN}", re.DOTALL)
_VERBATIM_ESCAPES = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in " {}%$#&_"}
    | {"\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}"}
)


def tokenize_latex(latex: str, *, preamble: bool = False) -> list[Item]:
    r"""Tokenize `latex`, drop its comments and group the tokens by braces.

    With `preamble`, @ is a letter in command names, and \verb and "5%" get no special handling.
    """
    return _build_groups(
        _iter_tokens(latex, _PREAMBLE_TOKEN if preamble else _FORMULA_TOKEN), ("{",), ("}",)
    )


def _iter_tokens(latex: str, token_pattern: re.Pattern[str]) -> Iterator[Token]:
    line = 0
    for match in token_pattern.finditer(latex):
        text = match[0]
        if match.lastindex:
            verbatim_tokens = _iter_tokens(
                f"\\texttt{{{match[2].translate(_VERBATIM_ESCAPES)}}}", token_pattern
            )
            yield from (token._replace(line=line) for token in verbatim_tokens)
        elif text[0].isdigit() and text.endswith("%"):
            # Directly after a digit, % is a percent sign and does not start a comment.
            yield from (Token(text[0], line), Token("\\%", line))
        elif text.startswith(("\\begin", "\\end")):
            yield Token("".join(text.split()), line)
        elif text.isspace():
            yield Token("\n" if "\n" in text else " ", line)
        elif text[1:].isspace() and text[0] == "\\":
            yield Token("\\ ", line)
        elif not text.startswith("%"):
            yield Token(text, line)
        line += text.count("\n")


def group_environments(items: list[Item]) -> list[Item]:
    r"""Group `items` by \left…\right and \begin…\end as well as by braces.

    This is separate from tokenizing because a macro may open either without closing it.
    """
    nested_items = (
        item._replace(items=group_environments(item.items)) if isinstance(item, Group) else item
        for item in items
    )
    return _build_groups(nested_items, ("\\left", "\\begin"), ("\\right", "\\end"))


def flatten_environments(items: list[Item]) -> list[Item]:
    """Regroup `items` by braces only, as `tokenize_latex` returns them."""
    return _build_groups(flatten_items(items), ("{",), ("}",))


def _build_groups(
    items: Iterable[Item], openers: tuple[str, ...], closers: tuple[str, ...]
) -> list[Item]:
    """Nest the items between matching delimiters. Raise InputError if they are unbalanced."""
    stack = [Group("", 0, [])]
    for item in items:
        command = item.text[:1] + item.text[1:].partition("{")[0]
        if isinstance(item, Token) and command in openers:
            if len(stack) > MAX_DEPTH:
                raise create_depth_error(item.line)
            group = Group(item.text, item.line, [])
            stack[-1].items.append(group)
            stack.append(group)
        elif command in closers:
            if len(stack) == 1:
                raise InputError(
                    f"this {item.text} has no matching opening delimiter", line=item.line
                )
            if item.text != get_closing_delimiter(stack[-1]):
                break
            stack.pop()
        else:
            stack[-1].items.append(item)
    if len(stack) > 1:
        group = stack[-1]
        raise InputError(
            f"this {group.text} is not closed by {get_closing_delimiter(group)}", line=group.line
        )
    return stack[0].items


def create_depth_error(line: int) -> InputError:
    return InputError(f"a formula may nest at most {MAX_DEPTH} levels deep", line=line)


def get_closing_delimiter(group: Group) -> str:
    return {"{": "}", "\\left": "\\right"}.get(group.text) or group.text.replace("begin", "end", 1)


def get_environment_name(item: Item) -> str:
    r"""Return the name in \begin{name}, or "" for any other item."""
    return item.text[7:-1] if item.text.startswith("\\begin{") else ""


def is_control_word(text: str) -> bool:
    """Return whether `text` is a backslash followed by letters."""
    return text.startswith("\\") and text[1:].isalpha()


def strip_whitespace(items: list[Item]) -> list[Item]:
    """Return `items` without leading and trailing whitespace tokens."""
    nonspace_indices = [index for index, item in enumerate(items) if not item.text.isspace()]
    return items[nonspace_indices[0] : nonspace_indices[-1] + 1] if nonspace_indices else []


def split_items(items: list[Item], separator: str) -> list[list[Item]]:
    """Split `items` at each `separator` that is outside any group."""
    parts: list[list[Item]] = [[]]
    for item in items:
        if item.text == separator:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def flatten_items(items: Iterable[Item]) -> Iterator[Token]:
    """Yield all tokens in `items`, including the delimiters of groups."""
    for item in items:
        if isinstance(item, Token):
            yield item
        else:
            yield Token(item.text, item.line)
            yield from flatten_items(item.items)
            yield Token(get_closing_delimiter(item), item.line)


def iter_output_tokens(items: Iterable[Item]) -> Iterator[Token]:
    """Yield the tokens to serialize, adding a space where a command would absorb the next one."""
    previous_text = ""
    for token in flatten_items(items):
        if (token.text[0].isalpha() or token.text == "*") and is_control_word(previous_text):
            yield Token(" ", token.line)
        if not (token.text.isspace() and previous_text.isspace()):
            yield token
        previous_text = token.text


def serialize_tokens(items: Iterable[Item]) -> str:
    """Return the LaTeX source of `items`."""
    return "".join(token.text for token in iter_output_tokens(items))


def substitute_arguments(body: list[Item], arguments: list[list[Item]], line: int) -> list[Item]:
    """Return `body` with `arguments` substituted for #1, #2, …; its other items get `line`."""
    items: list[Item] = []
    for item in body:
        if isinstance(item, Group):
            items.append(Group(item.text, line, substitute_arguments(item.items, arguments, line)))
        elif item.text.startswith("##"):
            items.append(Token(item.text[1:], line))
        elif item.text[0] == "#" and 0 < int(item.text[1:] or 0) <= len(arguments):
            items += arguments[int(item.text[1]) - 1]
        else:
            items.append(Token(item.text, line))
    return items


def expand_template(template: str, origin: Item, *arguments: list[Item]) -> list[Item]:
    """Tokenize `template` and substitute `arguments`, using the line number of `origin`."""
    return substitute_arguments(
        group_environments(tokenize_latex(template, preamble=True)), list(arguments), origin.line
    )


class TokenReader:
    """A cursor that consumes items in order and reads the arguments of commands.

    A method's `command` parameter is the item to name in an error.
    """

    def __init__(self, items: list[Item]) -> None:
        self._remaining = items[::-1]

    def __iter__(self) -> Iterator[Item]:
        while self._remaining:
            yield self._remaining.pop()

    def push_back(self, items: list[Item]) -> None:
        """Insert `items` so that they are read next."""
        self._remaining += reversed(items)

    def peek_text(self) -> str:
        """Return the text of the next non-whitespace item, or "" at the end."""
        for item in reversed(self._remaining):
            if not item.text.isspace():
                return item.text
        return ""

    def skip_spaces(self) -> None:
        while self._remaining and self._remaining[-1].text.isspace():
            self._remaining.pop()

    def skip_token(self, text: str) -> bool:
        """Consume the next non-whitespace item if it is `text`, and return whether it was."""
        is_next = self.peek_text() == text
        if is_next:
            self.skip_spaces()
            self._remaining.pop()
        return is_next

    def read_item(self, command: Item) -> Item:
        """Consume the next non-whitespace item."""
        self.skip_spaces()
        if not self._remaining:
            raise InputError(f"{command.text} is missing an argument", line=command.line)
        return self._remaining.pop()

    def read_argument(self, command: Item) -> list[Item]:
        """Consume a required argument: the contents of a brace group, or a single item."""
        item = self.read_item(command)
        return item.items if item.text == "{" and isinstance(item, Group) else [item]

    def read_argument_text(self, command: Item) -> str:
        """Consume a required argument and return it as text, such as a name or a length."""
        return serialize_tokens(self.read_argument(command)).strip()

    def read_optional_argument(self, command: Item) -> list[Item] | None:
        """Consume an argument in square brackets. Return None if there is none."""
        return self.read_until(["]"], command) if self.skip_token("[") else None

    def read_until(self, delimiter: list[str], command: Item) -> list[Item]:
        """Consume items through the token sequence `delimiter`, and return those before it."""
        items: list[Item] = []
        for item in self:
            items.append(item)
            if [recent_item.text for recent_item in items[-len(delimiter) :]] == delimiter:
                return items[: -len(delimiter)]
        raise InputError(
            f"{command.text} is missing its closing {''.join(delimiter)}", line=command.line
        )
