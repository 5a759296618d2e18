"""Convert a merged diff tree to document nodes with tracked changes, and write those as HTML.

A record is untrusted input. Only validated fields reach the writer, and nothing becomes a link.
"""

import html
import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from vcreport.diff.model import FileChange, ImageFile, PictureKey, PictureVersions
from vcreport.diff.text import abbreviate_masked_values, escape_control_characters
from vcreport.diff.tree import (
    FORMULA_KINDS,
    LEAF_KINDS,
    Change,
    DiffNode,
    MergedItem,
    format_nodes,
    get_latex,
    get_merged_children,
    has_edit,
    select_primary_cause,
)
from vcreport.document import nodes
from vcreport.document.nodes import Node, Text
from vcreport.errors import InputError
from vcreport.latex.convert import Macros, convert_latex
from vcreport.writers.fonts import encode_data_url
from vcreport.writers.formulas import RowAnnotation
from vcreport.writers.html.screen import ScreenWriter
from vcreport.writers.html.writer import ChapterContext
from vcreport.writers.images import IMAGE_TYPES

_VALID_STYLES = ("em", "strong", "s", "u", "sub", "sup", "mark")
_VALID_ALIGNMENTS = ("left", "center", "right")
# Matches a number or a box kind that is safe to write without escaping.
_SAFE_TOKEN = re.compile(r"[\w.\[\]]{1,20}")
_FIELDLESS_BLOCK_TYPES = {"Quote": nodes.Quote, "Rule": nodes.Rule, "Steps": nodes.Steps}
_TEXT_BLOCK_TYPES = (
    nodes.Paragraph,
    nodes.Heading,
    nodes.Title,
    nodes.Cell,
    nodes.Step,
    nodes.CodeBlock,
)
_BLOCK_TYPES = (
    *_TEXT_BLOCK_TYPES,
    *_FIELDLESS_BLOCK_TYPES.values(),
    nodes.Box,
    nodes.ItemList,
    nodes.Item,
    nodes.Table,
    nodes.Row,
    nodes.Display,
)
# The blocks that cannot be wrapped in <del> or <ins>.
_UNWRAPPABLE_TYPES = (nodes.Row, nodes.Item, nodes.Cell, nodes.Step, nodes.Title)


class TrackedChange(Node):
    """Removed or added content. `css_class` is "edit", "value" or "noise"."""

    is_removed: bool
    css_class: str
    is_block: bool = False


class Annotation(Node):
    """A span with `css_class`, mainly for remarks that are not part of the document's text."""

    css_class: str


class DocumentTreeBuilder:
    """Converts merged items to document nodes.

    `page_labels` are the labels of the page, including those of the documents' custom box kinds.
    """

    def __init__(self, page_labels: Mapping[str, Any], includes_noise: bool) -> None:
        self._page_labels = page_labels
        self._includes_noise = includes_noise

    def convert_items(self, items: Iterable[MergedItem]) -> list[Node]:
        result: list[Node] = []
        for item in _join_estimates_with_intervals(items):
            if isinstance(item, Change):
                result += self._convert_change(item)
            else:
                result += self._convert_with_field_edits(item)
        return result

    def _convert_change(self, change: Change) -> list[Node]:
        if not change.cause:
            css_class = "edit"
        elif not change.cause.is_noise:
            css_class = "value"
        elif self._includes_noise:
            css_class = "noise"
        else:
            return self.convert_items(change.new)
        old, new = self.convert_items(change.old), self.convert_items(change.new)
        if _contains_block([*old, *new]):
            return [
                *_mark_nodes(old, css_class, is_removed=True),
                *_mark_nodes(new, css_class, is_removed=False),
            ]
        # Move the trailing space outside the <del> and <ins> elements.
        trailing_space = (change.new or change.old)[-1].trailing_space
        for converted_nodes, diff_nodes in ((old, change.old), (new, change.new)):
            if diff_nodes and diff_nodes[-1].trailing_space:
                converted_nodes.pop()
        result = _mark_nodes(old, css_class, is_removed=True)
        if change.cause and old and new and (len(old) == len(new) == 1 or _is_value_change(change)):
            result.append(Annotation("arrow", children=[Text(" →\xa0")]))
        elif old and new:
            result.append(Text(" "))
        return [*result, *_mark_nodes(new, css_class, is_removed=False), Text(trailing_space)]

    def _convert_with_field_edits(self, diff_node: DiffNode) -> list[Node]:
        """Convert `diff_node` and its trailing space, and annotate its edited fields."""
        node = self._convert_node(diff_node)
        space = [Text(diff_node.trailing_space)] if diff_node.trailing_space else []
        field_edits = [change for change in diff_node.field_changes if not change.cause]
        if not field_edits:
            return [node, *space]
        annotation = Annotation("altered", children=self.convert_items(field_edits))
        if not isinstance(node, _BLOCK_TYPES):
            return [node, annotation, *space]
        for block in node.walk():
            if isinstance(block, _TEXT_BLOCK_TYPES) and not isinstance(block, nodes.Title):
                block.children.append(annotation)
                return [node, *space]
        return [node, nodes.Paragraph(children=[annotation]), *space]

    def _convert_node(self, diff_node: DiffNode) -> Node:
        kind = diff_node.kind
        if kind in LEAF_KINDS:
            lines = abbreviate_masked_values(diff_node.text).split("\n")
            return Text("\n".join(map(escape_control_characters, lines)))
        if kind in FORMULA_KINDS:
            return _convert_formula(diff_node)
        get_field = diff_node.get_field
        children = self.convert_items(get_merged_children(diff_node))
        number = get_field("number") if _SAFE_TOKEN.fullmatch(get_field("number")) else ""
        match kind:
            case "Styled" if get_field("style") in _VALID_STYLES:
                return nodes.Styled(get_field("style"), children=children)
            case "Code":
                return nodes.Code(children=children)
            case "LineBreak":
                return nodes.LineBreak()
            case "Break":
                return Text("¶")
            case "Note":
                return Annotation("footnote", children=children)
            case "Image" | "Drawing":
                title = escape_control_characters(format_nodes([diff_node]))
                picture = nodes.Drawing(get_field("source"), title=title)
                picture.children = children if has_edit(diff_node) else []
                return picture
            case "Paragraph" | "Part" | "Entry":
                prefix = [Text(f"{number} ")] if number else []
                return nodes.Paragraph(children=[*prefix, *children])
            case "PageBreak":
                annotation = Annotation("altered", children=[Text("page break")])
                return nodes.Paragraph(children=[annotation])
            case "Heading":
                # Sections may be collapsed, so all headings in a chapter get the same level.
                return nodes.Heading(2, kind="", number=number, children=children)
            case "Title":
                return nodes.Title(children=children)
            case "Box" if children and isinstance(children[0], nodes.Title):
                return self._convert_box(diff_node, number, children)
            case "ItemList":
                start = int(get_field("start")[:9]) if get_field("start").isdecimal() else None
                return nodes.ItemList(start, children=children)
            case "Item":
                return nodes.Item(escape_control_characters(get_field("marker")), children=children)
            case "Step":
                step_number = int(number[:4]) if number.isdecimal() else 0
                depth = int(get_field("depth")[:4]) if get_field("depth").isdecimal() else 0
                return nodes.Step(step_number, depth, children=children)
            case "CodeBlock":
                return nodes.CodeBlock(children=children)
            case "Table" if children:
                return nodes.Table(children=children)
            case "Row":
                return nodes.Row(children=children)
            case "Cell":
                alignment = get_field("align") if get_field("align") in _VALID_ALIGNMENTS else ""
                return nodes.Cell(alignment, children=children)
            case _ if kind in _FIELDLESS_BLOCK_TYPES:
                return _FIELDLESS_BLOCK_TYPES[kind](children=children)
        return Annotation("link" if kind in ("Link", "Reference") else "words", children=children)

    def _convert_box(self, box: DiffNode, number: str, children: list[Node]) -> Node:
        """Convert `box`, dropping attributes that have no label. An unknown kind is a remark."""
        attributes = {}
        for name, label_table in (("grade", "grades"), ("callout", "callouts")):
            if box.get_field(name) in self._page_labels[label_table]:
                attributes[name] = box.get_field(name)
        if points := box.get_field("points"):
            attributes["points"] = escape_control_characters(points)
        kind = box.get_field("kind")
        if kind not in self._page_labels["kinds"] or not _SAFE_TOKEN.fullmatch(kind):
            kind = "remark"
        return nodes.Box(attributes, kind=kind, number=number, children=children)


def _join_estimates_with_intervals(items: Iterable[MergedItem]) -> list[MergedItem]:
    """Make one change of a value and its interval, so that each version is read as a whole."""
    joined: list[MergedItem] = []
    for item in items:
        has_space = bool(joined) and _is_whitespace(joined[-1])
        start = len(joined) - 1 - has_space
        estimate = joined[start] if start >= 0 else None
        if (
            estimate
            and _is_interval(item)
            and (_is_value_change(estimate) or _is_value_change(item))
        ):
            estimate_versions, interval_versions = (
                _get_value_versions(estimate),
                _get_value_versions(item),
            )
            if estimate_versions and interval_versions:
                changes = [part for part in (estimate, item) if isinstance(part, Change)]
                old, new = (
                    [replace(value, trailing_space=" "), interval]
                    for value, interval in zip(estimate_versions, interval_versions, strict=True)
                )
                joined[start:] = [Change(old, new, select_primary_cause(c.cause for c in changes))]
                continue
        joined.append(item)
    return joined


def _get_value_versions(item: MergedItem) -> tuple[DiffNode, DiffNode] | None:
    """Return the old and new node if `item` is one printed value, changed by a cause or not."""
    if isinstance(item, DiffNode):
        return (item, item) if item.kind == "Value" else None
    is_one_value = _is_value_change(item) and len(item.old) == len(item.new) == 1
    return (item.old[0], item.new[0]) if is_one_value else None


def _is_value_change(item: MergedItem) -> bool:
    if not isinstance(item, Change) or not (item.cause and item.old and item.new):
        return False
    return all(node.kind == "Value" for node in (*item.old, *item.new))


def _is_interval(item: MergedItem) -> bool:
    versions = _get_value_versions(item)
    return versions is not None and versions[1].text.startswith("[")


def _is_whitespace(item: MergedItem) -> bool:
    return isinstance(item, DiffNode) and item.kind == "Text" and item.text.isspace()


def _convert_formula(formula: DiffNode) -> Node:
    """Convert `formula` to math, or to code if its LaTeX is invalid or contains references."""
    latex = abbreviate_masked_values(get_latex(formula))
    is_display = formula.kind == "Display"
    try:
        math = convert_latex(latex, display=is_display, macros=Macros())
    except InputError:
        math = None
    if math is None or math.references:
        code = nodes.Code(children=[Text(escape_control_characters(latex))])
        return nodes.Paragraph(children=[code]) if is_display else code
    if not is_display:
        return nodes.Formula(math)
    numbers = escape_control_characters(", ".join(formula.get_field("number").split()))
    return nodes.Display(children=[nodes.Formula(math), nodes.Equation(kind="", number=numbers)])


def _contains_block(content: list[Node]) -> bool:
    return any(isinstance(node, _BLOCK_TYPES) for node in content)


def _mark_nodes(content: list[Node], css_class: str, *, is_removed: bool) -> list[Node]:
    """Wrap `content` in TrackedChange nodes. For a row or list item, wrap its children instead."""
    if not _contains_block(content):
        return [TrackedChange(is_removed, css_class, children=content)] if content else []
    marked_nodes: list[Node] = []
    for node in content:
        if isinstance(node, _UNWRAPPABLE_TYPES):
            node.children = _mark_nodes(node.children, css_class, is_removed=is_removed)
            marked_nodes.append(node)
        else:
            marked_nodes.append(
                TrackedChange(is_removed, css_class, is_block=True, children=[node])
            )
    return marked_nodes


class TrackedChangesWriter(ScreenWriter):
    """An HTML writer that also writes tracked changes, and both versions of a changed picture."""

    def __init__(
        self, context: ChapterContext, pictures: Mapping[PictureKey, PictureVersions]
    ) -> None:
        super().__init__(nodes.Chapter("", "", context.language), context)
        self._picture_versions = pictures
        # Inside removed or added content, only the matching version of a picture is written.
        self._enclosing_changes: list[TrackedChange] = []

    def write_TrackedChange(self, node: TrackedChange) -> str:
        self._enclosing_changes.append(node)
        content = self.write_all(node.children)
        self._enclosing_changes.pop()
        tag = "del" if node.is_removed else "ins"
        css_classes = f"{node.css_class} block" if node.is_block else node.css_class
        return f'<{tag} class="{css_classes}">{content}</{tag}>'

    def write_Annotation(self, node: Annotation) -> str:
        return f'<span class="{node.css_class}">{self.write_all(node.children)}</span>'

    def write_Box(self, node: nodes.Box) -> str:
        """Write every box expanded, including a solution, which ScreenWriter would collapse."""
        return super(ScreenWriter, self).write_Box(node)

    def write_Title(self, node: nodes.Title) -> str:
        """Write a title outside a box, which occurs only in a corrupt record."""
        return self.write_all(node.children)

    def write_box_footer(self, box: nodes.Box) -> str:
        return ""

    def write_CodeBlock(self, node: nodes.CodeBlock) -> str:
        code = self.write_Code(nodes.Code(children=node.children))
        return f'<pre class="scroll" tabindex="0">{code}</pre>'

    def write_display_formula(self, formula: nodes.Formula, marks: list[RowAnnotation]) -> str:
        return (
            super()
            .write_display_formula(formula, marks)
            .replace('"scroll"', '"scroll" tabindex="0"', 1)
        )

    def write_Drawing(self, node: nodes.Picture) -> str:
        versions = self.find_picture_versions(node.source)
        if versions is None:
            content = f"<code>{self.escape_text(node.title)}</code>"
        elif versions.change and not self._enclosing_changes:
            content = _render_before_and_after(versions, versions.change)
        elif self._enclosing_changes and self._enclosing_changes[-1].is_removed:
            content = _render_image(versions.old, node.title)
        else:
            content = _render_image(versions.new or versions.old, node.title)
        if node.children:
            content += f'<span class="footnote">{self.write_all(node.children)}</span>'
        return content

    def find_picture_versions(self, source: str) -> PictureVersions | None:
        """Return the figure `source` in the writer's language, or else the image `source`."""
        figure = self._picture_versions.get((source, self.context.language))
        return figure or self._picture_versions.get((source, ""))


def _render_before_and_after(versions: PictureVersions, change: FileChange) -> str:
    """Render both versions of a picture, with the reason unless it only follows changed values."""
    images = ""
    for label, image in (("Before", versions.old), ("After", versions.new)):
        caption = f'<span class="version" lang="en">{label}</span>'
        images += f"<span>{caption}{_render_image(image, label)}</span>"
    content = f'<span class="versions">{images}</span>'
    if change.follows and not change.noise:
        return content
    reason = "within noise" if change.noise else escape_control_characters(change.reason)
    return f'{content}<span class="altered" lang="en">{html.escape(reason)}</span>'


def _render_image(image: ImageFile | None, alt_text: str) -> str:
    """Embed `image` in an <img> element, where an SVG cannot run scripts or fetch resources."""
    if image:
        name, content = image
        if media_type := IMAGE_TYPES.get(PurePosixPath(name).suffix):
            return (
                f'<img src="{encode_data_url(media_type, content)}" alt="{html.escape(alt_text)}">'
            )
    return '<span class="altered" lang="en">none</span>'
