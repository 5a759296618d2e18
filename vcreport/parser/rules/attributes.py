"""Parse Pandoc attributes, as in {#name .class key=value}."""

import re

from markdown_it.rules_block import StateBlock
from msgspec import Struct

from vcreport.document.names import make_anchor
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.state import get_line
from vcreport.templating.sentinels import unmask_text

_ATTRIBUTE = r"""([#.])([^\s{}]+)|([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s{}"',]+)),?|(-)"""
ATTRIBUTES = compile_lazily(rf"\{{:?\s*(?:(?>{_ATTRIBUTE})\s*)+\}}")
_OPTION_LINE = compile_lazily(
    r":(?!(?:num|eq)?ref:|cite:)([a-z][\w-]*):(?:[\s`]+(.*?)`?)?|\\(label)\{([^{}]+)\}"
)
_TRAILING_ATTRIBUTES = compile_lazily(
    rf"(?<![\\$^_]){ATTRIBUTES.pattern}\s*$|\\label\{{(?P<label>[^{{}}]+)\}}\s*$"
)
# These only control layout in other tools. They are ignored: the handout's styles set the layout.
_LAYOUT_ATTRIBUTE = compile_lazily(
    r"\.(?:unlisted|smaller|scrollable|tabset|lightbox|border|striped|hover|nostretch|column-\w+)"
    r"|(?:collapse|icon|appearance|open|width|height|align|scale|figclass|figwidth|target|layout[\w-]*"
    r"|fig-(?:align|pos|env)|tbl-colwidths)="
)


class Attributes(Struct):
    name: str = ""
    classes: list[str] = []
    values: dict[str, str] = {}

    def describe_unsupported(self, classes: tuple[str, ...], keys: tuple[str, ...]) -> str | None:
        """Return an error message if there is an attribute other than `classes` and `keys`."""
        extras = [f".{name}" for name in self.classes if name not in classes]
        extras += [f"{key}=" for key in self.values if key not in keys]
        unsupported = [extra for extra in extras if not _LAYOUT_ATTRIBUTE.fullmatch(extra)]
        if not unsupported:
            return None
        supported = ["#name", *(f".{name}" for name in classes), *(f"{key}=" for key in keys)]
        return f"the attribute {unsupported[0]} is not supported here; known: {' '.join(supported)}"


def parse_attributes(text: str) -> Attributes:
    """Parse the attributes in `text`. A lone `-` is short for `.unnumbered`."""
    attributes = Attributes()
    for prefix, identifier, key, *values, dash in re.findall(_ATTRIBUTE, text):
        if prefix == "#":
            attributes.name = make_anchor(unmask_text(identifier))
        elif key:
            attributes.values[key] = unmask_text("".join(values))
        else:
            attributes.classes.append("unnumbered" if dash else identifier)
    return attributes


def split_attributes(text: str) -> tuple[str, Attributes]:
    """Split `text` into a title and its trailing attributes or LaTeX label."""
    match = _TRAILING_ATTRIBUTES.search(text, max(0, len(text) - 500))
    if match is None:
        return text, Attributes()
    attributes = (
        Attributes(make_anchor(match["label"])) if match["label"] else parse_attributes(match[0])
    )
    return text[: match.start()], attributes


def parse_option_lines(state: StateBlock, line: int, stop: int, attributes: Attributes) -> int:
    r"""Add lines of \label{name} or MyST's `:key: value` to `attributes`. Return the next line."""
    while line < stop and (option := _OPTION_LINE.fullmatch(get_line(state, line))):
        key = option[1] or option[3]
        value = unmask_text(option[2] or option[4] or "")
        if key in ("label", "name"):
            attributes.name = make_anchor(value)
        elif key == "class":
            attributes.classes += [name for name in value.split() if name in ("solution", "hidden")]
        else:
            attributes.values[key] = value
        line += 1
    return line
