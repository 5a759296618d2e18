"""Parse headings, and the front matter that may set a chapter's title."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from vcreport.document.names import make_anchor
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.attributes import Attributes, parse_option_lines, split_attributes
from vcreport.parser.rules.state import (
    create_error,
    get_line,
    get_line_offset,
    get_parser_env,
    push_container,
    push_inline,
    report_error,
)

# Typora requires no space after the hashes. A single # without a space is a tag or a number sign.
_HASHES = compile_lazily(r"(#{1,6})(?:[ \t\xa0\u3000]+|$|(?<=##)(?=\w))")
_YAML_KEY = compile_lazily(r"[a-z_][a-zA-Z0-9_-]*:(?: |$)")
_KEY_VALUE = compile_lazily(r"([\w-]+)\s*(?::(?:\s+|$)|=\s*)(['\"]?)(.*)\2")


def heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a heading that starts with `#`, with its attributes and option lines."""
    hashes = _HASHES.match(get_line(state, start))
    if hashes and not silent:
        title = get_line(state, start)[hashes.end() :]
        if title.rstrip("#")[-1:] in " \t":
            title = title.rstrip("#")
        title, attributes = split_attributes(title)
        state.line = parse_option_lines(state, start + 1, end, attributes)
        push_heading(state, start, len(hashes[1]), title, hashes.end(), attributes)
    return bool(hashes)


def push_heading(
    state: StateBlock, line: int, level: int, title: str, column: int, attributes: Attributes
) -> Token:
    """Push a heading whose `title` starts at `column` of `line`, and return its opening token."""
    if message := attributes.describe_unsupported(("unnumbered", "optional"), ()):
        report_error(state, line, message)
    attributes.name = attributes.name or make_anchor(
        get_parser_env(state).heading_names.get(line, "")
    )
    with push_container(state, "heading", line, level=level, attributes=attributes) as token:
        push_inline(state, title, get_line_offset(state, line) + column)
    return token


def front_matter(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse the title from front matter. The token lists the other keys, for a warning."""
    fence = get_line(state, start)
    if fence not in ("---", "+++") or (state.tokens and not _is_metadata_block(state, start, end)):
        return False
    for closing_line in range(start + 1, end):
        if get_line(state, closing_line) in (fence, "..."):
            break
    else:
        raise create_error(state, start, f"this front matter is not closed by a line of {fence}")
    entries: dict[str, tuple[int, re.Match[str]]] = {}
    for line in range(start + 1, closing_line):
        text = get_line(state, line)
        if state.sCount[line] != 0 or not text:
            continue
        if not re.search(r"[:=]|\A[-#\[\]}]", text):
            message = "this is front matter, which may contain only lines of key: value"
            raise create_error(state, line, message)
        if match := _KEY_VALUE.fullmatch(text):
            entries[match[1]] = line, match
    # Only the first title counts, and a later one usually repeats it.
    if "title" in entries and any(token.type == "heading_open" for token in state.tokens):
        del entries["title"]
    ignored_keys = [key for key in entries if key != "title"]
    with push_container(state, "front_matter", start, ignored_keys=ignored_keys):
        if "title" in entries:
            line, match = entries["title"]
            _, quote, value = match.groups()
            if value in ("", ">", "|", ">-", "|-"):
                raise create_error(state, line, "write the title on one line, after title:")
            title = value.replace("\\\\", "\\") if quote == '"' else value
            title, attributes = split_attributes(title)
            push_heading(state, line, 1, title, match.start(3), attributes)
    state.line = closing_line + 1
    return True


def _is_metadata_block(state: StateBlock, start: int, end: int) -> bool:
    """Return whether the rule at `start` opens more front matter, as Pandoc allows anywhere."""
    if state.level or start + 1 >= end or not _YAML_KEY.match(get_line(state, start + 1)):
        return False
    for line in range(start + 1, end):
        text = get_line(state, line)
        if state.sCount[line] == 0 and text and not (_YAML_KEY.match(text) or text[:2] == "- "):
            return text in (get_line(state, start), "...")
    return False
