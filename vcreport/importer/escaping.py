"""Escape text and code, so that neither Jinja nor the chapter parser takes them for syntax."""

import re

# A backslash before a bracket would start a formula, so these are written as entities.
_ENTITIES = {"\\": "&#92;", "[": "&#91;", "]": "&#93;", "<": "&lt;", "：": "&#65306;"}
_SPECIAL_CHARACTER = re.compile(
    r"(?P<plain>(?<![!\]])\[[\w ,.]{2,}\](?=[ ,.;]))"
    r"|[\\\[\]*_`$~^@{}|]|<(?! )|&(?=#?\w+;)|(?<=\{)[%#]"
    r"|(?<=-)-|(?<==)=|(?<=%)%|(?<=:):|(?<=：)：|!\Z"
)
_BLOCK_MARKER = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=:%!?-]))", re.MULTILINE)
_JINJA_DELIMITER = re.compile(r"\{[{%#]|<!--")


def escape_text(text: str) -> str:
    return _SPECIAL_CHARACTER.sub(
        lambda match: match["plain"] or _ENTITIES.get(match[0], f"\\{match[0]}"), text
    )


def escape_block_marker(line: str) -> str:
    """Escape the start of `line` if it would open a heading, a list or another block."""
    marker = _BLOCK_MARKER.match(line)
    if marker is None or line.startswith("!["):
        return line
    return f"{marker[0]}\\{line[marker.end() :]}"


def format_code_span(code: str) -> str:
    code = " ".join(code.split("\n"))
    fence = _create_fence(code, 1)
    padding = " " if "`" in code else ""
    return f"{fence}{padding}{_disable_jinja(code)}{padding}{fence}" if code.strip() else ""


def format_code_block(code: str, language: str) -> str:
    fence = _create_fence(code, 3)
    return f"{fence}{language}\n{_disable_jinja(code)}\n{fence}"


def _create_fence(code: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", code))])


def _disable_jinja(code: str) -> str:
    if not _JINJA_DELIMITER.search(code):
        return code
    code = re.sub(r"\{%(?=[-+]?\s*endraw)", "{{% endraw %}{% raw %}%", code)
    return f"{{% raw %}}{code}{{% endraw %}}"
