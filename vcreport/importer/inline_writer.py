"""Write the inline nodes of a Pandoc tree in the syntax of a chapter."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any
from urllib.parse import quote

from vcreport.errors import InputError
from vcreport.importer.escaping import escape_text, format_code_span
from vcreport.importer.pandoc import Node, create_node, extract_text, iter_nodes
from vcreport.importer.state import WriterState
from vcreport.importer.targets import Target
from vcreport.latex.convert import convert_display, convert_latex
from vcreport.latex.macros import Macros, expand_macros
from vcreport.latex.tokens import serialize_tokens, tokenize_latex

# The delimiter of each style, and the tag to use where the delimiter would be ambiguous.
_STYLES = {
    "Emph": ("*", "i"),
    "Underline": ("*", "i"),
    "Strong": ("**", "b"),
    "Strikeout": ("~~", "s"),
    "Subscript": ("", "sub"),
    "Superscript": ("", "sup"),
}
_TEXT_BY_TYPE = {"Space": " ", "StepEnd": " ", "SoftBreak": "\n"}
_QUOTES = {"SingleQuote": "‘’", "DoubleQuote": "“”"}
_DISPLAY_ENVIRONMENT = re.compile(
    r"\\begin\{((?:equation|align|alignat|flalign|gather|multline|eqnarray|subequations)\*?)\}"
    r".*\\end\{\1\}",
    re.DOTALL,
)
_LABEL_OR_REFERENCE = re.compile(r"\\(label|ref|eqref)\s*\{([^{}]+)\}")
_RELATIVE_WIDTH = re.compile(r"([\d.]*)\s*\\(?:text|line|column)width")
_ABSOLUTE_WIDTH = re.compile(r"(\d*\.?\d+)\s*(%|px|cm|mm|in|pt|em)")


class InlineWriter:
    def __init__(self, state: WriterState) -> None:
        self._state = state

    def write_line(self, inlines: list[Node]) -> str:
        """Write `inlines` on one line, for a heading, a table cell or a footnote."""
        return re.sub(r"\s*\n\s*", " ", self.write_inlines(inlines)).strip()

    def write_inlines(self, inlines: list[Node]) -> str:
        """Write `inlines`. A display formula is written as an inline one."""
        nodes = list(_merge_text(inlines))
        output = ""
        for node, next_node in zip(nodes, [*nodes[1:], None], strict=False):
            # Any character other than a space or punctuation stands for a node that is not text.
            is_text = next_node is not None and next_node["t"] == "Str"
            following = next_node["c"][:1] if next_node and is_text else "x" if next_node else " "
            is_isolated = not re.search(r"[\w$*\\]", output[-1:] + following, re.ASCII)
            text = self._write_node(node, is_isolated)
            # Two code spans that touch would be read as one.
            is_adjacent_code = output.endswith("`") and node["t"] in ("Code", "Unconverted")
            output += " " * is_adjacent_code + text
        return output

    def _write_node(self, node: Node, is_isolated: bool) -> str:
        self._state.track_offset(node)
        content: Any = node.get("c")
        match node["t"]:
            case "Str":
                return escape_text(content)
            case "LineBreak":
                return "<br>"
            case "Code":
                return format_code_span(content[1])
            case "Math":
                return self.write_formula(content[1], is_display=False, is_isolated=is_isolated)
            case "Label":
                self._state.add_label(content)
                return ""
            case "Link":
                return self._write_link(dict(content[0][2]), content[1], content[2][0])
            case "Image":
                return self._write_image(dict(content[0][2]), content[1], content[2][0])
            case "Cite":
                return self._write_citation(content[0])
            case "Note":
                with self._state.enter_target(Target(text="the footnote")):
                    return f"^[{self.write_line(flatten_blocks(content))}]"
            case "Marker":
                return self.write_inlines([create_node("Strong", content[2])])
            case "Unconverted" if not node.get("is_private"):
                return self._state.report_unconverted(*content) + format_code_span(content[0])
            case style if style in _STYLES:
                return _apply_style(self.write_inlines(content), *_STYLES[style], is_isolated)
        # A solution cannot be inside a line, so it follows the enclosing block.
        self._state.postponed_blocks.append(node)
        return ""

    def write_formula(self, latex: str, *, is_display: bool, is_isolated: bool = True) -> str:
        """Return a formula with its delimiters. If a build would reject it, return it as code."""
        state = self._state
        source = latex = latex.strip()
        try:
            if any(name in latex for name in state.document.macros):
                items = expand_macros(tokenize_latex(latex), state.document.macros.copy())
                latex = serialize_tokens(items)
            latex = re.sub(r"\\$", r"\\ ", latex)
            if is_display:
                convert_display(latex, Macros(state.document.macros))
            else:
                latex = _convert_to_inline(latex)
                convert_latex(latex, display=False, macros=Macros(state.document.macros))
        except InputError as error:
            reason = re.split(r", in \$|;| \(define", error.message)[0]
            return state.report_unconverted(source, reason) + format_code_span(source)
        latex = re.sub(r"\{(?=\{[\s\w]|[%#])", "{ ", latex.replace("`", "‘"))
        latex = _LABEL_OR_REFERENCE.sub(self._rename_label, latex)
        if not latex:
            return ""
        if is_display:
            latex = "\n".join(line.strip() for line in latex.split("\n") if line.strip())
            return latex if _DISPLAY_ENVIRONMENT.fullmatch(latex) else f"$$\n{latex}\n$$"
        latex = re.sub(r"\s*\n\s*", " ", latex)
        is_plain = is_isolated and "$" not in latex and not latex.endswith(" ")
        return f"${latex}$" if is_plain else f"\\({latex}\\)"

    def _rename_label(self, match: re.Match[str]) -> str:
        command, label = match.groups()
        if command != "label":
            return self._state.defer_reference(label, command, is_in_formula=True)
        target = Target()
        with self._state.enter_target(target):
            self._state.add_label(label)
        return f"\\label{{{target.name}}}"

    def _write_link(self, attributes: dict[str, str], inlines: list[Node], address: str) -> str:
        text = self.write_line(inlines)
        if address.startswith("#"):
            return self._state.defer_reference(address[1:], attributes.get("command", "ref"), text)
        if re.match(r"(?:https?|ftp|mailto):", address):
            return f"[{text}]({quote(address, safe='%/:?#@!&=+,;~')})"
        reason = "a linked file is not copied; put it under report/"
        return (
            f"{text} {self._state.report_unconverted(address, reason)}{format_code_span(address)}"
        )

    def _write_image(self, attributes: dict[str, str], inlines: list[Node], address: str) -> str:
        state = self._state
        try:
            image = state.document.read_image(address)
            if image is None:
                raise InputError(f"the image {address} is missing")
            name = state.images.add_image(*image)
        except InputError as error:
            return state.report_unconverted(address, error.message) + format_code_span(address)
        description = extract_text(inlines)
        if description in ("", "image"):
            description = state.caption_text or image[0].stem
        width = _convert_width(attributes.get("width", ""), state.is_in_subfigure)
        suffix = f"{{width={width}}}" if width else ""
        return f"![{escape_text(description)}](../images/{name}){suffix}"

    def _write_citation(self, citations: list[dict[str, Any]]) -> str:
        state = self._state
        works = []
        unconverted = ""
        for citation in citations:
            key = citation["citationId"]
            try:
                key = state.citations.add_citation(key, state.entries)
            except InputError as error:
                unconverted += f" {state.report_unconverted(key, error.message)}"
                unconverted += format_code_span(f"\\cite{{{key}}}")
                continue
            key = key if re.fullmatch(r"\w+(?:[-:]\w+)*", key, re.ASCII) else f"{{{key}}}"
            prefix, locator = (
                re.sub(r"[\[\]@;{}]", "", extract_text(citation[field])).strip(", ")
                for field in ("citationPrefix", "citationSuffix")
            )
            works.append((prefix, key, locator))
        mode = citations[0]["citationMode"]["t"]
        if mode == "AuthorInText":
            texts = [
                f"{escape_text(prefix)} @{{{key.strip('{}')}}}" + (locator and f" [{locator}]")
                for prefix, key, locator in works
            ]
            return (",".join(texts) + unconverted).strip()
        sign = "-" if mode == "SuppressAuthor" else ""
        texts = [f"{prefix} {sign}@{key}, {locator}".strip(", ") for prefix, key, locator in works]
        return ((f"[{'; '.join(texts)}]" if texts else "") + unconverted).strip()


def flatten_blocks(blocks: list[Node]) -> list[Node]:
    """Return the content of `blocks` as inlines, with a line break between paragraphs."""
    inlines: list[Node] = []
    for block in blocks:
        content: Any = block.get("c")
        match block["t"]:
            case "Para" | "Plain" | "Caption" | "Title":
                parts = content
            case "Div" | "BlockQuote":
                parts = flatten_blocks(content[1] if block["t"] == "Div" else content)
            case "Box" if content[0] != "solution":
                parts = flatten_blocks([create_node("Para", content[1]), *content[2]])
            case "CodeBlock":
                parts = [create_node("Code", content)]
            case "BulletList" | "OrderedList" | "DefinitionList" | "Table" | "Figure":
                paragraphs = [
                    node for node in iter_nodes(content) if node["t"] in ("Para", "Plain")
                ]
                has_solution = any(map(is_solution, iter_nodes(content)))
                parts = [block] if has_solution else flatten_blocks(paragraphs)
            case _:
                parts = [block]
        if parts:
            inlines += [{"t": "LineBreak"}, *parts]
    return inlines[1:]


def is_solution(node: Node) -> bool:
    return bool(node.get("is_private") or (node["t"] == "Box" and node["c"][0] == "solution"))


def unwrap_spans(inlines: list[Node]) -> Iterator[Node]:
    """Yield `inlines`, with each container that has no syntax replaced by its children."""
    for node in inlines:
        match node["t"], node.get("c"):
            case "Span", [[label, *_], children]:
                if label:
                    yield create_node("Label", label)
                yield from unwrap_spans(children)
            case "SmallCaps", list(children):
                yield from unwrap_spans(children)
            case "Quoted", [quote_type, children]:
                opening, closing = (create_node("Str", mark) for mark in _QUOTES[quote_type["t"]])
                yield from (opening, *unwrap_spans(children), closing)
            case _:
                yield node


def _merge_text(inlines: list[Node]) -> Iterator[Node]:
    """Yield `inlines` with each run of words and spaces as one Str."""
    runs = groupby(unwrap_spans(inlines), lambda node: node["t"] in ("Str", *_TEXT_BY_TYPE))
    for is_text, nodes in runs:
        if not is_text:
            yield from nodes
        elif text := "".join(_TEXT_BY_TYPE.get(node["t"]) or node["c"] for node in nodes):
            yield create_node("Str", re.sub(" +", " ", text))


def _apply_style(text: str, delimiter: str, tag: str, is_isolated: bool) -> str:
    content = text.strip()
    if not content:
        return text
    leading_space, _, trailing_space = text.partition(content)
    if delimiter and is_isolated and "*" not in (content[0], content[-1]):
        return f"{leading_space}{delimiter}{content}{delimiter}{trailing_space}"
    return f"{leading_space}<{tag}>{content}</{tag}>{trailing_space}"


def _convert_to_inline(latex: str) -> str:
    """Remove the numbering of a display, for a context that cannot contain one."""
    latex = re.sub(
        r"\\label\s*\{[^{}]*\}|\\nonumber|\\notag|\\(?:begin|end)\{equation\*?\}", "", latex
    )
    return re.sub(r"\{(align|gather)\*?\}", r"{\1ed}", latex).lstrip()


def _convert_width(width: str, is_in_subfigure: bool) -> str:
    """Convert the length `width` to CSS. Return "" if it has no equivalent."""
    with suppress(ValueError):
        if relative := _RELATIVE_WIDTH.fullmatch(width):
            # The width of a subfigure is not kept; most take half of the line.
            return f"{min(float(relative[1] or 1), 1) * (50 if is_in_subfigure else 100):.0f}%"
    absolute = _ABSOLUTE_WIDTH.fullmatch(width)
    return f"{float(absolute[1]):.4g}{absolute[2]}" if absolute else ""
