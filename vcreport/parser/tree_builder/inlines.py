"""Build the inline nodes of a paragraph, heading or table cell from its tokens."""

import posixpath
import re
from collections.abc import Callable
from copy import deepcopy

from markdown_it.token import Token
from msgspec.structs import replace

from vcreport.document import nodes
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Node, Text
from vcreport.document.patterns import compile_lazily
from vcreport.document.visitor import extract_plain_text
from vcreport.errors import InputError
from vcreport.parser.link_targets import create_image_node, create_link
from vcreport.parser.rules.attributes import Attributes
from vcreport.parser.rules.state import MAX_NESTING
from vcreport.parser.rules.unparsed_syntax import find_unparsed_syntax
from vcreport.parser.tree_builder.formulas import (
    build_formula_nodes,
    describe_overlong_formula,
    escape_latex,
    validate_percent_signs,
)
from vcreport.parser.tree_builder.state import TreeBuilderState
from vcreport.templating.sentinels import unmask_text

BLOCK_NODE_TYPES = (nodes.Display, nodes.Box, nodes.DataFile, nodes.PageBreak)
_STYLES = ("em", "strong", "s", "u", "sub", "sup", "mark")
_IMAGE_ATTRIBUTE_KEYS = ("width", "fig-alt", "alt")
_EQUATION_NAME = compile_lazily(r"[a-zA-Z][^\s'*]*")


class InlineBuilder:
    """Converts the inline tokens of `content`, which starts at `base_offset`, to nodes.

    If `can_contain_blocks`, the result may include displays, figures and page breaks.
    """

    def __init__(
        self, state: TreeBuilderState, content: str, base_offset: int, can_contain_blocks: bool
    ) -> None:
        self._state = state
        self._content = content
        self._base_offset = base_offset
        self._can_contain_blocks = can_contain_blocks
        self._open_nodes: list[Node] = [Node()]
        self._interrupted_styles: set[Node] = set()
        self._has_ambiguous_currency = False
        # The names of the labels in the text, which belong to the enclosing block.
        self.anchor_names: list[str] = []
        self.is_centred = any(state.centring_stack)

    def build_inlines(self, tokens: list[Token]) -> list[Node]:
        """Return the nodes for `tokens`, and add each error to the state."""
        if not self._validate_syntax(tokens):
            return []
        for token in tokens:
            offset = self._base_offset + token.meta["offset"]
            try:
                self._process_token(token, offset)
            except InputError as error:
                self._state.add_error(offset, error.message)
                if token.nesting:
                    return []
        return trim_whitespace(self._open_nodes[0].children)

    def _process_token(self, token: Token, offset: int) -> None:
        if token.type in ("span_open", "span_close"):
            return
        if token.nesting < 0:
            closed = self._close_node()
            if isinstance(closed, nodes.Reference):
                closed.automatic = not closed.children
            elif isinstance(closed, nodes.Link) and not closed.children:
                closed.children = [self._state.set_origin(offset, Text(closed.address))]
            return
        new_nodes = (
            self._build_container(token) if token.nesting else self._build_leaves(token, offset)
        )
        for node in new_nodes:
            self._append_node(node if node.line else self._state.set_origin(offset, node))
        if token.nesting:
            self._open_nodes += new_nodes
            if len(self._open_nodes) > MAX_NESTING:
                raise InputError("brackets and styles nest too deeply here")

    def _append_node(self, node: Node) -> None:
        """Append `node` to the open node, merging adjacent text and dropping a redundant break."""
        if isinstance(node, BLOCK_NODE_TYPES) and len(self._open_nodes) > 1:
            self._interrupt_styles(node)
            return
        siblings = self._open_nodes[-1].children
        previous = siblings[-1] if siblings else None
        if type(node) is Text and type(previous) is Text and previous.under == node.under:
            previous.text += node.text
            return
        if isinstance(node, nodes.SoftBreak | nodes.LineBreak):
            trim_whitespace(siblings, trim_start=False, trim_breaks=False)
            follows_break = siblings and isinstance(siblings[-1], nodes.SoftBreak | nodes.LineBreak)
            if follows_break and isinstance(node, nodes.SoftBreak):
                return
        siblings.append(node)

    def _interrupt_styles(self, block: Node) -> None:
        """Close the open styles before `block`, and reopen them after it."""
        styles = self._open_nodes[1:]
        self._interrupted_styles.update(styles)
        while len(self._open_nodes) > 1:
            self._close_node()
        self._append_node(block)
        for style in styles:
            continuation = replace(style, children=[])
            self._interrupted_styles.add(continuation)
            self._append_node(continuation)
            self._open_nodes.append(continuation)

    def _close_node(self) -> Node:
        """Close the innermost open node. Drop the part of an interrupted style that is blank."""
        node = self._open_nodes.pop()
        if node in self._interrupted_styles and not trim_whitespace(node.children):
            self._open_nodes[-1].children.pop()
        return node

    def _build_container(self, token: Token) -> list[Node]:
        kind = token.type.removesuffix("_open")
        if kind in _STYLES:
            return [nodes.Styled(kind)]
        if kind == "note":
            return [nodes.Note(kind="note")]
        if kind == "reference":
            return [nodes.Reference(make_anchor(token.meta["name"]))]
        if kind == "address":
            return [create_link(token.meta["address"], "", self._state.rendered.file)]
        title = unmask_text(str(token.attrs.get("title", "")))
        return [create_link(str(token.attrs["href"]), title, self._state.rendered.file)]

    def _build_leaves(self, token: Token, offset: int) -> list[Node]:
        meta = token.meta
        match token.type:
            case "text":
                return [*self._state.build_text_nodes(token.content, offset)]
            case "text_special" | "character":
                if "warning" in meta:
                    self._state.add_warning(offset, meta["warning"], meta["hint"])
                text = unmask_text(meta.get("text", token.content))
                return [Text(text)] if text else []
            case "currency":
                self._validate_currency(token, offset)
                return [Text("$")]
            case "anchor":
                self.anchor_names.append(meta["name"])
                return []
            case "media":
                link = create_link(meta["address"], "", self._state.rendered.file)
                label = Text(meta["title"] or meta["address"])
                link.children = [self._state.set_origin(offset, label)]
                return [link]
            case "softbreak":
                return [nodes.SoftBreak()]
            case "hardbreak":
                return [nodes.LineBreak()]
            case "code":
                return [nodes.Code(children=[*self._build_code_text(token, offset)])]
            case "formula":
                return self._build_formula(token, offset)
            case "url":
                return [self._build_url(self._build_body_text(token, offset))]
            case "references":
                return _join_with_commas(
                    [nodes.Reference(make_anchor(name), terse=True) for name in meta["names"]]
                )
            case "citation":
                return [nodes.Citation(meta["works"], meta["narrative"])]
            case "note_reference":
                return [nodes.Note(unmask_text(meta["label"]), kind="note")]
            case "image":
                return [self._build_image(token, offset)]
            case "image_tag":
                return [self._build_html_image(meta["html_attributes"], offset)]
            case "wrapper":
                self._track_centring(meta["is_opening"], meta["is_centred"])
                return []
            case "page_break" if self._is_block_allowed():
                return [nodes.PageBreak()]
            case "page_break":
                raise InputError("a page break must be between paragraphs")
        # `_validate_syntax` has reported the only remaining token type, error.
        return []

    def _validate_currency(self, token: Token, offset: int) -> None:
        """Report a currency sign that may be part of a formula whose other $ is missing."""
        hint = "write \\$ if it is one, or else pair it to make a formula"
        if not self._state.has_formulas or self._has_ambiguous_currency:
            return
        if token.meta["is_ambiguous"]:
            self._has_ambiguous_currency = True
            raise InputError(f"this $ may start a formula or be a currency sign; {hint}")
        if token.meta["is_lone"]:
            self._state.add_warning(offset, "this $ is printed as a currency sign", hint)

    def _is_block_allowed(self) -> bool:
        return self._can_contain_blocks and all(
            isinstance(node, nodes.Styled) for node in self._open_nodes[1:]
        )

    def _build_body_text(
        self, token: Token, offset: int, escape: Callable[[str], str] = str
    ) -> list[Text]:
        start, end = token.meta["body"]
        text = self._content[token.meta["offset"] + start : token.meta["offset"] + end]
        return self._state.build_text_nodes(text, offset + start, escape)

    def _build_code_text(self, token: Token, offset: int) -> list[Text]:
        """Return the text of a code span, with its whitespace normalized as CommonMark requires."""
        parts = self._build_body_text(token, offset)
        for part in parts:
            part.text = re.sub(r"\n *", " ", part.text)
        text = extract_plain_text(parts)
        if text.startswith(" ") and text.endswith(" ") and text.strip():
            parts[0].text = parts[0].text[1:]
            parts[-1].text = parts[-1].text[:-1]
        return parts

    def _build_formula(self, token: Token, offset: int) -> list[Node]:
        is_display = token.meta["display"] and self._is_block_allowed()
        name = unmask_text(token.meta["name"])
        if name and not is_display:
            raise InputError("a named display must be in a paragraph, outside any link or cell")
        parts = self._build_body_text(token, offset, escape_latex)
        # An environment or a definition has no delimiters around its body.
        has_closing_delimiter = token.meta["body"][0] > 0
        validate_percent_signs(self._state, offset, parts, has_closing_delimiter)
        if name and not self._is_equation_name(name):
            parts.append(self._state.set_origin(offset, Text(f"\n\\tag{{{name}}}")))
            name = ""
        return build_formula_nodes(self._state, offset, parts, is_display, name)

    def _is_equation_name(self, label: str) -> bool:
        """Return whether `label` names a display. One such as (1), (*) or (by Jensen) is a tag."""
        references = (f"#{label}", f"#{make_anchor(label)})", f"ref{{{label}}}")
        text = self._state.rendered.text
        return bool(_EQUATION_NAME.fullmatch(label)) or any(
            reference in text for reference in references
        )

    def _build_url(self, parts: list[Text]) -> Node:
        address = extract_plain_text(parts)
        if not address.startswith(("http://", "https://")):
            return nodes.Code(children=[*parts])
        return nodes.Link(address, children=[*parts])

    def _build_image(self, token: Token, offset: int) -> Node:
        """Return an image, or a box if it is a named figure or a captioned or named table."""
        attributes: Attributes = token.meta.get("attributes", Attributes())
        if message := attributes.describe_unsupported((), _IMAGE_ATTRIBUTE_KEYS):
            raise InputError(message)
        values = attributes.values
        alt_text = values.get("fig-alt") or values.get("alt")
        caption_builder = InlineBuilder(self._state, token.content, offset + 2, False)
        caption = caption_builder.build_inlines(token.children or [])
        title = unmask_text(str(token.attrs.get("title", "")))
        picture = self._build_picture(
            str(token.attrs["src"]), values.get("width", ""), title, offset
        )
        if isinstance(picture, nodes.DataFile) or attributes.name:
            if not self._is_block_allowed():
                raise InputError("a table or a named figure must be in a paragraph of its own")
            kind = "table" if isinstance(picture, nodes.DataFile) else "figure"
            body = picture if kind == "table" else nodes.Paragraph(children=[picture])
            box = nodes.Box(kind=kind, name=attributes.name)
            box.children = [
                nodes.Title(children=deepcopy(caption)),
                self._state.set_origin(offset, body),
            ]
            if kind == "figure":
                self._set_alt_text(picture, alt_text, caption, offset)
            return box if caption or attributes.name else body
        self._set_alt_text(picture, alt_text, caption, offset)
        return picture

    def _build_html_image(self, attributes: dict[str, str], offset: int) -> Node:
        # Typora stores the size of a resized image as a CSS zoom.
        style_width = re.search(
            r"\b(?:zoom|(?<!-)width): *([\d.]+(?:%|px))", attributes.get("style", "")
        )
        width = attributes.get("width") or (style_width[1] if style_width else "")
        picture = self._build_picture(
            attributes.get("src", ""), width, attributes.get("title", ""), offset
        )
        if not isinstance(picture, nodes.Picture):
            raise InputError("show a table as ![caption](file.csv)")
        self._set_alt_text(picture, attributes.get("alt"), [], offset)
        return picture

    def _build_picture(self, address: str, width: str, title: str, offset: int) -> Node:
        return self._state.set_origin(
            offset, create_image_node(address, width, title, self._state.rendered.file)
        )

    def _set_alt_text(
        self, picture: Node, alt_text: str | None, caption: list[Node], offset: int
    ) -> None:
        """Set the alternative text from `alt_text`, `caption`, the title or else the file name."""
        assert isinstance(picture, nodes.Picture)
        if not alt_text and extract_plain_text(caption).strip():
            picture.children = caption
            return
        alt_text = alt_text or picture.title
        if not alt_text:
            message = "missing alternative text"
            hint = "describe the image for screen readers: ![text](file)"
            if isinstance(picture, nodes.Drawing):
                raise InputError(f"{message}; {hint}")
            self._state.add_warning(offset, message, hint)
            alt_text = posixpath.basename(picture.source)
        picture.children = [self._state.set_origin(offset, Text(alt_text))]

    def _track_centring(self, is_opening: bool, is_centred: bool) -> None:
        if is_opening:
            self._state.centring_stack.append(is_centred)
            self.is_centred |= is_centred
        else:
            del self._state.centring_stack[-1:]

    def _find_unbalanced_argument(self, delimiter: str) -> int | None:
        """Return the offset of a macro's argument that has an odd number of `delimiter`."""
        rendered = self._state.rendered
        end_offset = self._base_offset + len(self._content)
        for start, end, origin in rendered.iter_segments(self._base_offset, end_offset):
            is_argument = origin.value and origin.value.definition_line
            if is_argument and rendered.text[start:end].replace("\\$", "").count(delimiter) % 2:
                return start
        return None

    def _validate_syntax(self, tokens: list[Token]) -> bool:
        """Report the first error token or unparsed markup on each line of `tokens`.

        Return False if a delimiter is unclosed. That turns formulas into text, so only the first
        error is reported, and no node is built.
        """
        texts = [_get_printed_text(token) for token in tokens]
        unparsed = find_unparsed_syntax("".join(texts))
        errors: dict[int | None, InputError] = {}
        text_start = 0
        for token, text in zip(tokens, texts, strict=True):
            offset = self._base_offset + token.meta["offset"]
            message = token.meta["message"] if token.type == "error" else ""
            if closer := token.meta.get("closer"):
                chapter_text = self._state.rendered.text
                message = describe_overlong_formula(chapter_text, offset, closer) or message
                offset = self._find_unbalanced_argument(closer) or offset
            if unparsed and 0 <= unparsed[0] - text_start < len(text) and not message:
                offset, message = offset + unparsed[0] - text_start, unparsed[1]
            if message:
                error = self._state.rendered.create_error(message, offset)
                errors.setdefault(error.line, error)
            text_start += len(text)
        is_balanced = not any("closer" in token.meta for token in tokens)
        self._state.errors += list(errors.values())[: None if is_balanced else 1]
        return is_balanced


def _get_printed_text(token: Token) -> str:
    """Return the text that `token` prints, with NUL as the placeholder for any other content."""
    if token.type in ("text", "character"):
        return str(token.meta.get("text", token.content))
    return "\n" if token.type.endswith("break") else "\0"


def _join_with_commas(references: list[Node]) -> list[Node]:
    joined = references[:1]
    for reference in references[1:]:
        joined += [Text(", "), reference]
    return joined


def trim_whitespace(
    inlines: list[Node], *, trim_start: bool = True, trim_breaks: bool = True
) -> list[Node]:
    """Remove trailing whitespace from `inlines` in place, and return the list.

    `trim_start` also trims the start of the list, and `trim_breaks` also removes line breaks.
    """
    for index in (-1, 0) if trim_start else (-1,):
        while inlines:
            edge = inlines[index]
            if type(edge) is Text:
                edge.text = edge.text.lstrip(" \t") if index == 0 else edge.text.rstrip(" \t")
            is_break = trim_breaks and isinstance(edge, nodes.SoftBreak | nodes.LineBreak)
            if not is_break and not (type(edge) is Text and not edge.text):
                break
            del inlines[index]
    return inlines
