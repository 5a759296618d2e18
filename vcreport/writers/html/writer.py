"""Serialize a chapter to HTML: the base class of the screen and PDF writers."""

import html
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from msgspec import Struct

from vcreport.document import nodes
from vcreport.document.names import is_statement
from vcreport.document.nodes import Chapter, Node
from vcreport.document.spacing import HAN_CHARACTER
from vcreport.document.visitor import NodeWriter, extract_plain_text
from vcreport.parser.link_targets import is_external_address
from vcreport.writers.block_headers import CAPTIONED_KINDS, build_box_header, get_heading_inlines
from vcreport.writers.formulas import RowAnnotation

# A table with more rows may break across PDF pages.
_MAX_UNBROKEN_ROWS = 18
_INTERVAL = re.compile(r"\[\S+,\xa0\S+\]")
# The fonts that base.css uses for each style, in addition to the text fonts.
_HEADING_FONTS = ("vc-hei",)
BOLD_FONTS = ("vc-hei", "vc-bold")
_CODE_FONTS = ("vc-mono",)
_STYLE_FONTS = {"em": ("vc-hei", "vc-italic"), "strong": BOLD_FONTS}


class ChapterContext(Struct):
    """The data from outside its tree that a chapter's HTML needs, in one language of an edition."""

    language: str
    labels: Mapping[str, Any]
    # The SVG renditions of each figure: the default one, then on screen an optional mobile one.
    figures: Mapping[str, Sequence[bytes]]
    images: Mapping[str, bytes]
    # The target names that the edition's first language already uses as ids, which must be unique.
    duplicate_ids: Collection[str] = ()
    # Maps each solution that is written apart from one of this chapter's exercises to the exercise.
    solutions: Mapping[str, str] = {}
    # The URL of each target in another document, or "" if it cannot be linked.
    external_urls: Mapping[str, str] = {}
    # The relative path from the page to the output directory.
    root_path: str = ""
    # A blank sheet has space for answers; an answer key has its solutions expanded.
    sheet_mode: Literal["", "blank", "key"] = ""
    # Whether the page header already shows the chapter's title.
    has_title_in_header: bool = False
    # The paths of the chapter's notebook and its resources.
    downloads: Sequence[str] = ()


class HtmlWriter(NodeWriter, ABC):
    """Write the HTML that all media share, and record the characters that each font renders."""

    def __init__(self, chapter: Chapter, context: ChapterContext) -> None:
        super().__init__(chapter.file)
        self.chapter = chapter
        self.context = context
        # The characters used, by font. The text fonts are omitted: they need every character.
        self.characters_by_font: defaultdict[str, set[str]] = defaultdict(set)
        self.active_fonts: tuple[str, ...] = ()
        self.links_suppressed = False

    @abstractmethod
    def write_Formula(self, node: nodes.Formula) -> str: ...

    @abstractmethod
    def write_Note(self, node: nodes.Note) -> str: ...

    @abstractmethod
    def write_display_formula(self, formula: nodes.Formula, marks: list[RowAnnotation]) -> str:
        """Write a display formula, with one entry of `marks` for each row."""

    @abstractmethod
    def write_picture(self, node: nodes.Picture, alt: str) -> str:
        """Write a figure or an image. `alt` must already be HTML-escaped."""

    @contextmanager
    def use_fonts(self, fonts: tuple[str, ...]) -> Iterator[None]:
        """Record the text that is written within the `with` block as also using `fonts`."""
        previous_fonts = self.active_fonts
        self.active_fonts = (*previous_fonts, *fonts)
        yield
        self.active_fonts = previous_fonts

    @contextmanager
    def suppress_links(self) -> Iterator[None]:
        """Write links as plain text and omit footnotes within the `with` block."""
        was_suppressed = self.links_suppressed
        self.links_suppressed = True
        yield
        self.links_suppressed = was_suppressed

    def write_with_fonts(self, inlines: Iterable[Node], fonts: tuple[str, ...]) -> str:
        with self.use_fonts(fonts):
            return self.write_all(inlines)

    def write_without_links(self, inlines: Iterable[Node]) -> str:
        """Write `inlines` without links or footnotes, for use inside a link or control."""
        with self.suppress_links():
            return self.write_with_fonts(inlines, _HEADING_FONTS)

    def format_id_attribute(self, target: nodes.Target) -> str:
        """Return the id attribute of `target`, or data-twin if the other language has that id."""
        if not target.name:
            return ""
        attribute = "data-twin" if target.name in self.context.duplicate_ids else "id"
        return f' {attribute}="{target.name}"'

    def escape_text(self, text: str) -> str:
        """Escape `text` for HTML, and record its characters for the active fonts."""
        for font in self.active_fonts:
            self.characters_by_font[font].update(text)
        return html.escape(text, quote=False)

    def write_Text(self, node: nodes.Text) -> str:
        return self.escape_text(node.text)

    write_Value = write_Text

    def write_SoftBreak(self, node: nodes.SoftBreak) -> str:
        return " " if node.space else ""

    def write_LineBreak(self, node: nodes.LineBreak) -> str:
        return "<br>"

    def write_Styled(self, node: nodes.Styled) -> str:
        content = self.write_with_fonts(node.children, _STYLE_FONTS.get(node.style, ()))
        # Chinese has no italics, so the Latin letters in a Chinese phrase stay upright too.
        if node.style == "em" and HAN_CHARACTER.search(extract_plain_text(node.children)):
            return f'<em class="upright">{content}</em>'
        return f"<{node.style}>{content}</{node.style}>"

    def write_Code(self, node: nodes.Code) -> str:
        return f"<code>{self.write_with_fonts(node.children, _CODE_FONTS)}</code>"

    def write_Link(self, node: nodes.Link) -> str:
        is_path = not is_external_address(node.address) and node.address[:1] not in ("", "#")
        url = self.context.root_path + node.address if is_path else node.address
        return self._write_anchor(node, url, _format_attribute("title", node.title))

    def write_Reference(self, node: nodes.Reference) -> str:
        is_number = node.automatic and len(node.children) == 1
        url = self.context.external_urls.get(node.address, node.address)
        return self._write_anchor(node, url, ' class="short"' if is_number else "")

    def _write_anchor(self, node: Node, url: str, attributes: str) -> str:
        if self.links_suppressed or not url:
            return self.write_all(node.children)
        return f'<a href="{html.escape(url)}"{attributes}>{self.write_all(node.children)}</a>'

    def write_Citation(self, node: nodes.Citation) -> str:
        return self.write_all(node.children)

    def write_Image(self, node: nodes.Picture) -> str:
        content = self.write_picture(node, html.escape(extract_plain_text(node.children)))
        title = _format_attribute("title", node.title)
        if node.width:
            return f'<span class="sized" style="width:{node.width}"{title}>{content}</span>'
        return f"<span{title}>{content}</span>" if title else content

    write_Drawing = write_Image

    def write_Paragraph(self, node: nodes.Paragraph, prefix: str = "") -> str:
        content = prefix + self.write_all(node.children)
        if node.tight and not node.centred:
            return content
        if _is_standalone_picture(node) and not prefix:
            return f'<div class="picture scroll" tabindex="0">{content}</div>'
        classes = ["continues" if node.continues else "", "center" if node.centred else ""]
        return f"<p{_format_class_attribute(classes)}>{content}</p>"

    def write_Heading(self, node: nodes.Heading) -> str:
        if node.level == 1 and self.context.has_title_in_header:
            return ""
        tag = f"h{min(node.level + 1, 6)}"
        inlines = get_heading_inlines(node, self.context.labels)
        number = f'<span class="number">{node.number}</span> ' if node.number else ""
        attributes = self.format_id_attribute(node) + self.format_heading_attributes(node, inlines)
        return (
            f"<{tag}{attributes}>{number}{self.write_with_fonts(inlines, _HEADING_FONTS)}</{tag}>"
        )

    def format_heading_attributes(self, node: nodes.Heading, inlines: list[Node]) -> str:
        return ' class="optional"' if node.optional else ""

    def write_Box(self, node: nodes.Box) -> str:
        if node.kind in CAPTIONED_KINDS:
            return self._write_captioned_box(node)
        header = self.write_box_header(node)
        first_block = node.body[0] if node.body else None
        if isinstance(first_block, nodes.Paragraph) and not _is_standalone_picture(first_block):
            # The header is set inline at the start of the first paragraph, as in a book.
            body = self.write_Paragraph(first_block, f"{header} ") + self.write_all(node.body[1:])
        else:
            body = f'<p class="lead">{header}</p>{self.write_all(node.body)}'
        if self.context.sheet_mode == "blank" and "space" in node.attributes:
            body += f'<div class="answer-space" style="height:{node.attributes["space"]}"></div>'
        classes = ["box", node.kind, "statement" if is_statement(node.kind) else ""]
        attributes = _format_class_attribute(classes) + self.format_id_attribute(node)
        return f"<div{attributes}>{body}{self.write_box_footer(node)}</div>"

    def write_box_footer(self, box: nodes.Box) -> str:
        """Return the HTML that follows the body of `box`; empty unless a subclass overrides it."""
        return ""

    def write_box_header(self, box: nodes.Box) -> str:
        """Write the header of `box`, such as "Lemma 3.1 (Sauer).", in bold."""
        header = build_box_header(box, self.context.labels)
        return f'<b class="head">{self.write_with_fonts(header, BOLD_FONTS)}</b>'

    def _write_captioned_box(self, box: nodes.Box) -> str:
        def write_caption() -> str:
            return (
                f"<figcaption>{self.write_box_header(box)} {self.write_all(box.title)}</figcaption>"
            )

        if box.kind == "figure":
            content = self.write_all(box.body) + write_caption()
        else:
            content = write_caption() + self.write_all(box.body)
        is_long = self.is_long_figure(box)
        classes = _format_class_attribute([box.kind, "long"] if is_long else [box.kind])
        return f"<figure{classes}{self.format_id_attribute(box)}>{content}</figure>"

    def is_long_figure(self, box: nodes.Box) -> bool:
        """Return whether `box` may break across printed pages."""
        return len(list(box.find_all(nodes.Row))) > _MAX_UNBROKEN_ROWS

    def write_Display(self, node: nodes.Display) -> str:
        formula = next(node.find_all(nodes.Formula))
        first_equation = next(node.find_all(nodes.Equation))
        marks = [
            RowAnnotation(row.printed_number, self.format_id_attribute(row)) for row in node.rows
        ]
        content = self.write_display_formula(formula, marks)
        if formula.math.subequations_row:
            return f"<div{self.format_id_attribute(first_equation)}>{content}</div>"
        return content

    def write_ItemList(self, node: nodes.ItemList) -> str:
        items = self.write_all(node.children)
        if any(isinstance(item, nodes.Item) and item.marker for item in node.children):
            return f'<ol class="lettered">{items}</ol>'
        if node.start is None:
            return f"<ul>{items}</ul>"
        # WeasyPrint ignores the start attribute, so the CSS counter is reset too.
        start = f' start="{node.start}" style="counter-reset:list-item {node.start - 1}"'
        return f"<ol{'' if node.start == 1 else start}>{items}</ol>"

    def write_Item(self, node: nodes.Item) -> str:
        if not node.marker:
            return f"<li>{self.write_all(node.children)}</li>"
        marker = f'<span class="marker">{self.escape_text(node.marker)}</span> '
        if node.children and isinstance(node.children[0], nodes.Paragraph):
            first_paragraph = self.write_Paragraph(node.children[0], marker)
            return f"<li>{first_paragraph}{self.write_all(node.children[1:])}</li>"
        return f"<li><p>{marker}</p>{self.write_all(node.children)}</li>"

    def write_Quote(self, node: nodes.Quote) -> str:
        return f"<blockquote>{self.write_all(node.children)}</blockquote>"

    def write_Fold(self, node: nodes.Fold) -> str:
        return self.write_all(node.children)

    def write_CodeBlock(self, node: nodes.CodeBlock) -> str:
        source = extract_plain_text(node.children)
        runs = [("", source)]
        if node.language not in ("", "output"):
            from vcreport.writers.html.highlighting import highlight_code

            runs = highlight_code(source, node.language)
        with self.use_fonts(_CODE_FONTS):
            code = "".join(
                f'<span class="{css_class}">{self.escape_text(text)}</span>'
                if css_class
                else self.escape_text(text)
                for css_class, text in runs
            )
        classes = "scroll output" if node.language == "output" else "scroll"
        return f'<pre class="{classes}" tabindex="0"><code>{code}</code></pre>'

    def write_Steps(self, node: nodes.Steps) -> str:
        return f'<ol class="steps">{self.write_all(node.children)}</ol>'

    def write_Step(self, node: nodes.Step) -> str:
        number = f'<span class="marker">{node.number}</span> ' if node.number else ""
        depth = f' style="--depth:{node.depth}"' if node.number else ' class="given"'
        return f"<li{depth}>{number}{self.write_all(node.children)}</li>"

    def write_Table(self, node: nodes.Table, attributes: str = "") -> str:
        header_row, *rows = node.children
        header_cells = "".join(
            self._write_header_cell(cell) for cell in header_row.find_all(nodes.Cell)
        )
        body = f"<tbody>{self.write_all(rows)}</tbody>" if rows else ""
        # A table that is wider than the screen scrolls; tabindex enables keyboard scrolling.
        table = f"<table{attributes}><thead><tr>{header_cells}</tr></thead>{body}</table>"
        return f'<div class="scroll" tabindex="0">{table}</div>'

    def _write_header_cell(self, cell: nodes.Cell) -> str:
        if not cell.children:
            # An empty corner cell is not a header.
            return "<td></td>"
        class_attribute = _format_class_attribute([cell.align])
        return f'<th scope="col"{class_attribute}>{self.write_column_header(cell)}</th>'

    def write_column_header(self, cell: nodes.Cell) -> str:
        """Write the content of a header cell."""
        return self.write_with_fonts(cell.children, BOLD_FONTS)

    def write_Row(self, node: nodes.Row) -> str:
        return f"<tr>{self.write_all(node.children)}</tr>"

    def write_Cell(self, node: nodes.Cell) -> str:
        interval_class = (
            "interval" if _INTERVAL.fullmatch(extract_plain_text(node.children)) else ""
        )
        class_attribute = _format_class_attribute([node.align, interval_class])
        return f"<td{class_attribute}>{self.write_all(node.children)}</td>"

    def write_Entry(self, node: nodes.Entry) -> str:
        label = f'<span class="marker">{node.number}</span> ' if node.number else ""
        id_attribute = self.format_id_attribute(node)
        return f'<p class="work"{id_attribute}>{label}{self.write_all(node.children)}</p>'

    def write_Rule(self, node: nodes.Rule) -> str:
        return "<hr>"

    def write_PageBreak(self, node: nodes.PageBreak) -> str:
        return '<div class="page-break"></div>'


def _is_standalone_picture(paragraph: nodes.Paragraph) -> bool:
    return len(paragraph.children) == 1 and isinstance(paragraph.children[0], nodes.Picture)


def _format_attribute(name: str, value: str) -> str:
    """Return ` name="value"`, or "" if `value` is empty."""
    return f' {name}="{html.escape(value)}"' if value else ""


def _format_class_attribute(names: Iterable[str]) -> str:
    return _format_attribute("class", " ".join(filter(None, names)))
