"""Serialize a chapter to GitHub-flavoured Markdown, keeping its line breaks for git diff."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from textwrap import indent
from typing import Any

from msgspec.structs import replace

from vcreport.document import nodes
from vcreport.document.names import make_anchor
from vcreport.document.nodes import Chapter, Node
from vcreport.document.visitor import NodeWriter, extract_plain_text
from vcreport.writers.block_headers import CAPTIONED_KINDS, build_box_header, get_heading_inlines
from vcreport.writers.formulas import github

_INLINE_SYNTAX = re.compile(
    r"[\\`*$~]|(?<![^\W_])_|_(?![^\W_])|<(?![\s\d=])|&(?=#?\w+;|\Z)|\[(?=[\^!])|\](?=[(:])"
)
_BLOCK_SYNTAX = re.compile(
    r"^( *)(?:(\d+)(?=[.)](?: |$))|(?=[#>|=:]|[-+](?: |$)|--))", re.MULTILINE
)
_ALIGNMENT_DELIMITERS = {"": "---", "left": ":--", "right": "--:", "center": ":-:"}
_STYLE_DELIMITERS = {"em": "*", "strong": "**", "s": "~~"}


def escape_markdown(text: str) -> str:
    """Escape inline and block syntax in `text`, for a line that contains only plain text."""
    return _escape_block_syntax(_INLINE_SYNTAX.sub(r"\\\g<0>", text))


def _escape_block_syntax(markdown: str) -> str:
    """Escape line starts that Markdown would parse as a list, heading, quote or other block."""
    return _BLOCK_SYNTAX.sub(lambda match: f"{match[2] or ''}\\", markdown)


class MarkdownWriter(NodeWriter):
    """Write a chapter as Markdown. `picture_urls` maps each figure or image source to its URL."""

    def __init__(
        self, chapter: Chapter, labels: Mapping[str, Any], picture_urls: Mapping[str, str]
    ):
        super().__init__(chapter.file)
        self._chapter = chapter
        self._labels = labels
        self._picture_urls = picture_urls
        self._notes: dict[str, nodes.Note] = {}
        self._in_cell = self._in_brackets = False

    def write_chapter(self) -> str:
        """Return the chapter's Markdown, followed by its footnote definitions."""
        text = self._write_blocks(self._chapter.children)
        notes = (
            f"{reference}: {self.write_single_line(note.children)}"
            for reference, note in self._notes.items()
        )
        return "\n\n".join([text, *notes])

    def _write_blocks(self, blocks: Iterable[Node], separator: str = "\n\n") -> str:
        return separator.join(filter(None, map(self.write, blocks)))

    def write_inlines(self, inlines: list[Node], boundary: str = " ") -> str:
        """Write `inlines`, choosing the syntax of emphasis and formulas by the adjacent characters.

        `boundary` is the character assumed before the first node and after the last.
        """
        # These get a placeholder here, and are written below once their neighbours are known.
        deferred_types = (nodes.Styled, nodes.Formula)
        parts = ["*" if isinstance(node, deferred_types) else self.write(node) for node in inlines]
        for index, node in enumerate(inlines):
            before = "".join(parts[max(0, index - 3) : index])[-1:] or boundary
            after = "".join(parts[index + 1 : index + 4])[:1] or boundary
            if isinstance(node, nodes.Styled):
                parts[index] = self._write_styled(node, before, after)
            elif isinstance(node, nodes.Formula):
                parts[index] = self.write_inline_formula(node, before, after)
            elif isinstance(node, nodes.Text):
                # Escape text that would turn an adjacent bracket into a link or an image.
                if before == "]" and node.text.startswith(("(", ":")):
                    parts[index] = f"\\{parts[index]}"
                elif after == "[" and node.text.endswith("!"):
                    parts[index] = f"{parts[index][:-1]}\\!"
        return "".join(parts)

    def write_single_line(self, inlines: list[Node]) -> str:
        """Write `inlines` on one line, for contexts where a newline would end the block."""
        return self.write_inlines(_replace_soft_breaks(inlines))

    def _write_styled(self, node: nodes.Styled, before: str, after: str) -> str:
        """Write `node` with Markdown delimiters if they would parse, otherwise with HTML tags.

        GitHub has no flanking rule for Chinese punctuation, so *下界。*取 needs tags.
        """
        content = self.write_inlines(node.children, "*")
        delimiter = _STYLE_DELIMITERS.get(node.style)
        if (
            delimiter
            and content
            and _is_flanking(content[0], before)
            and _is_flanking(content[-1], after)
        ):
            return f"{delimiter}{content}{delimiter}"
        return f"<{node.style}>{content}</{node.style}>"

    def write_inline_formula(self, node: nodes.Formula, before: str, after: str) -> str:
        """Write an inline formula between the characters `before` and `after`."""
        math = node.math
        if self._in_cell:
            math = replace(math, latex=math.latex.replace("\\|", "\\Vert ").replace("|", "\\vert "))
        return github.render_inline(math, before, after)

    def write_Text(self, node: nodes.Text) -> str:
        text = _INLINE_SYNTAX.sub(r"\\\g<0>", node.text.replace("\n", " "))
        if self._in_brackets:
            text = re.sub(r"(\\.)|[\[\]]", lambda match: match[1] or f"\\{match[0]}", text)
        return text.replace("|", "\\|") if self._in_cell else text

    write_Value = write_Text

    def write_SoftBreak(self, node: nodes.SoftBreak) -> str:
        return "\n"

    def write_LineBreak(self, node: nodes.LineBreak) -> str:
        return "<br>"

    def write_Code(self, node: nodes.Code) -> str:
        code = extract_plain_text(node.children).replace("\n", " ")
        backticks = _create_fence("`", code, 1)
        padding = " " if code.strip("` ") != code else ""
        code = code.replace("|", "\\|") if self._in_cell else code
        return f"{backticks}{padding}{code}{padding}{backticks}" if code else ""

    def write_Link(self, node: nodes.Link) -> str:
        return self._write_link(node, node.address, node.title)

    def write_Image(self, node: nodes.Picture) -> str:
        return "!" + self._write_link(node, self._picture_urls[node.source], node.title)

    write_Drawing = write_Image

    def _write_link(self, node: Node, url: str, title: str) -> str:
        was_in_brackets = self._in_brackets
        self._in_brackets = True
        link_text = self.write_inlines(node.children, "[")
        self._in_brackets = was_in_brackets
        url = re.sub(r"[ ()<>\\|]", lambda match: f"%{ord(match[0]):02X}", url)
        title = re.sub(r'["\\|]', r"\\\g<0>", " ".join(title.split()))
        return f'[{link_text}]({url} "{title}")' if title else f"[{link_text}]({url})"

    def write_Reference(self, node: nodes.Reference | nodes.Citation) -> str:
        """Write only the link text, because GitHub generates its own anchors."""
        return self.write_inlines(node.children).replace("\xa0", " ")

    write_Citation = write_Reference

    def write_Note(self, node: nodes.Note) -> str:
        reference = f"[^{make_anchor(self._chapter.name)}-{node.number}]"
        self._notes[reference] = node
        return reference

    def write_Paragraph(self, node: Node) -> str:
        return _escape_block_syntax(self.write_inlines(node.children))

    def write_Heading(self, node: nodes.Heading) -> str:
        text = self.write_single_line(get_heading_inlines(node, self._labels))
        title = f"{node.number} {text}".strip()
        return f"{'#' * min(node.level + 1, 6)} " + re.sub(r"#\Z", r"\\#", title)

    def write_Box(self, node: nodes.Box) -> str:
        header: list[Node] = [nodes.Styled("strong", children=build_box_header(node, self._labels))]
        if node.kind in CAPTIONED_KINDS and node.title:
            header += [nodes.Text(" "), *node.title]
        return "\n\n".join(
            filter(None, [self.write_single_line(header), self._write_blocks(node.body)])
        )

    def write_Display(self, node: nodes.Display) -> str:
        numbers = [row.printed_number for row in node.rows]
        return github.render_display(next(node.find_all(nodes.Formula)).math, numbers)

    def write_ItemList(self, node: nodes.ItemList) -> str:
        is_loose = any(map(_has_loose_paragraph, node.children))
        items = []
        for number, item in enumerate(node.children, node.start or 0):
            text = self._write_blocks(item.children)
            if isinstance(item, nodes.Item) and item.marker:
                starts_with_paragraph = bool(item.children) and isinstance(
                    item.children[0], nodes.Paragraph
                )
                marker = _escape_block_syntax(item.marker)
                items.append(marker + (" " if starts_with_paragraph else "\n\n") + text)
            else:
                marker = "- " if node.start is None else f"{number}. "
                items.append(marker + indent(text, " " * len(marker)).lstrip(" "))
        return ("\n\n" if is_loose else "\n").join(items)

    def write_Quote(self, node: nodes.Quote) -> str:
        return "\n".join(
            f"> {line}".rstrip() for line in self._write_blocks(node.children).split("\n")
        )

    def write_Fold(self, node: nodes.Fold) -> str:
        return self._write_blocks(node.children)

    def write_CodeBlock(self, node: nodes.CodeBlock) -> str:
        code = extract_plain_text(node.children)
        fence = _create_fence("`", code, 3)
        return f"{fence}{node.language}\n{code}{fence}"

    def write_Steps(self, node: nodes.Steps) -> str:
        return self._write_blocks(node.children, "<br>\n")

    def write_Step(self, node: nodes.Step) -> str:
        number = f"{node.number}: " + "&emsp;" * 2 * node.depth if node.number else ""
        return _escape_block_syntax(number + self.write_single_line(node.children))

    def write_Table(self, node: nodes.Table) -> str:
        header_row, *rows = map(self.write, node.children)
        delimiter_row = "|".join(
            _ALIGNMENT_DELIMITERS[cell.align] for cell in node.children[0].find_all(nodes.Cell)
        )
        return "\n".join([header_row, f"|{delimiter_row}|", *rows])

    def write_Row(self, node: nodes.Row) -> str:
        return f"| {' | '.join(map(self.write, node.children))} |"

    def write_Cell(self, node: nodes.Cell) -> str:
        self._in_cell = True
        text = self.write_single_line(node.children)
        self._in_cell = False
        return text

    def write_Entry(self, node: nodes.Entry) -> str:
        return _escape_block_syntax(f"{node.number} {self.write_inlines(node.children)}".lstrip())

    def write_Rule(self, node: nodes.Rule) -> str:
        return "---"

    def write_PageBreak(self, node: nodes.PageBreak) -> str:
        return ""


class SentenceWriter(MarkdownWriter):
    """Write a claim's text on one line, for results.json."""

    def write_sentence(self, segments: list[list[Node]]) -> str:
        """Write each list of inline nodes in `segments`, and join the results with spaces."""
        lines = [self.write_single_line(segment).strip() for segment in segments]
        return " ".join(filter(None, lines))

    def write_inline_formula(self, node: nodes.Formula, before: str, after: str) -> str:
        return f"${' '.join(node.math.latex.split())}$"

    def write_Note(self, node: nodes.Note) -> str:
        return ""


def _has_loose_paragraph(item: Node) -> bool:
    return any(isinstance(child, nodes.Paragraph) and not child.tight for child in item.children)


def _replace_soft_breaks(inlines: list[Node]) -> list[Node]:
    unwrapped: list[Node] = []
    for node in inlines:
        if isinstance(node, nodes.SoftBreak):
            unwrapped.append(nodes.Text(" " if node.space else ""))
        else:
            unwrapped.append(replace(node, children=_replace_soft_breaks(node.children)))
    return unwrapped


def _is_flanking(inside: str, outside: str) -> bool:
    """Return whether CommonMark parses a delimiter between these characters as emphasis."""
    if inside.isspace() or inside in "*~" or outside in "*~":
        return False
    return inside.isalnum() or outside.isspace() or unicodedata.category(outside).startswith("P")


def _create_fence(character: str, text: str, min_length: int) -> str:
    """Return a run of `character`, at least `min_length` long and longer than any in `text`."""
    longest_run = max(map(len, re.findall(f"{character}+", text)), default=0)
    return character * max(min_length, longest_run + 1)
