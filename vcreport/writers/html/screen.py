"""Serialize a chapter to HTML for browsers."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from urllib.parse import quote

from msgspec import Struct

from vcreport.cache.memo import Memo
from vcreport.document import nodes
from vcreport.document.math import Math
from vcreport.document.nodes import Node
from vcreport.document.visitor import extract_plain_text
from vcreport.writers import figure_svg
from vcreport.writers.block_headers import build_box_header
from vcreport.writers.formulas import RowAnnotation
from vcreport.writers.html.writer import BOLD_FONTS, ChapterContext, HtmlWriter
from vcreport.writers.images import to_data_url

_OPENING_PUNCTUATION = re.compile(r"[(（“]?\Z")
_CLOSING_PUNCTUATION = re.compile(r"[,.;:)，。；：、）”？]*")
_UNTITLED_SOLUTION = nodes.Box(kind="solution", children=[nodes.Title()])


class RenderedFormula(Struct, frozen=True):
    """Hold a formula's HTML and the `characters` that the page's fonts need for it."""

    html: str
    characters: str


class ScreenWriter(HtmlWriter):
    """Write HTML for browsers, with MathML formulas and inline SVG figures."""

    def __init__(
        self,
        chapter: nodes.Chapter,
        context: ChapterContext,
        formula_memo: Memo[RenderedFormula] | None = None,
    ) -> None:
        super().__init__(chapter, context)
        self._formula_memo = formula_memo or Memo()
        self._figure_counter = count(1)

    def write_all(self, inlines: Iterable[Node]) -> str:
        """Write `inlines`, preventing a line break between a formula and adjacent punctuation."""
        inline_nodes = list(inlines)
        parts = list(map(self.write, inline_nodes))
        texts = [node.text if isinstance(node, nodes.Text) else "" for node in inline_nodes] + [""]
        for index, node in enumerate(inline_nodes):
            if isinstance(node, nodes.Formula):
                before = _OPENING_PUNCTUATION.findall(texts[index - 1][-1:])[0]
                after = _CLOSING_PUNCTUATION.findall(texts[index + 1])[0]
                if before:
                    parts[index - 1] = parts[index - 1].removesuffix(before)
                if after:
                    parts[index + 1] = parts[index + 1].removeprefix(after)
                if before or after:
                    parts[index] = f'<span class="whole">{before}{parts[index]}{after}</span>'
        return "".join(parts)

    def write_Formula(self, node: nodes.Formula) -> str:
        return self._write_math(node.math, None)

    def write_display_formula(self, formula: nodes.Formula, marks: list[RowAnnotation]) -> str:
        return self._write_math(formula.math, marks)

    def _write_math(self, math: Math, marks: list[RowAnnotation] | None) -> str:
        memo_key = (math.mathml, math.latex, marks)
        rendered = self._formula_memo.get_or_compute(memo_key, lambda: _render_formula(math, marks))
        self.characters_by_font["vc-math"].update(rendered.characters)
        return rendered.html

    def write_column_header(self, cell: nodes.Cell) -> str:
        """Label a header cell that has no plain text, for screen readers that skip MathML."""
        content = super().write_column_header(cell)
        if any(isinstance(node, nodes.Text) and node.text.strip() for node in cell.children):
            return content
        accessible_name = html.escape(extract_plain_text(cell.children))
        return f'<span role="group" aria-label="{accessible_name}">{content}</span>'

    def write_Note(self, node: nodes.Note) -> str:
        """Write a footnote that a checkbox expands in place, without JavaScript."""
        if self.links_suppressed:
            return ""
        accessible_name = html.escape(f"{self.context.labels['kinds']['note']} {node.number}")
        checkbox = f'<input type="checkbox" autocomplete="off" aria-label="{accessible_name}">'
        marker = f"<label>{checkbox}<sup>{node.number}</sup></label>"
        text = f'<span class="note-text" role="note">{self.write_all(node.children)}</span>'
        return f'<span class="note">{marker}{text}</span>'

    def write_picture(self, node: nodes.Picture, alt: str) -> str:
        context = self.context
        if isinstance(node, nodes.Image):
            return f'<img src="{to_data_url(context.images[node.source])}" alt="{alt}">'
        title = next(self.chapter.find_all(nodes.Heading))
        id_prefix = f"vc-{title.name}-{context.language}-{next(self._figure_counter)}-"
        renditions = zip(
            ("wide", figure_svg.MOBILE_RENDITION), context.figures[node.source], strict=False
        )
        content = "".join(
            _render_inline_figure(svg, css_class, id_prefix, alt) for css_class, svg in renditions
        )
        return f'<span class="drawing scroll" tabindex="0">{content}</span>'

    def write_box_footer(self, box: nodes.Box) -> str:
        """Write a link to each solution of an exercise. JavaScript replaces it with a copy."""
        solutions = self.context.solutions
        solution_names = [name for name, exercise in solutions.items() if exercise == box.name]
        if box.kind != "exercise" or not solution_names:
            return ""
        header_nodes = build_box_header(_UNTITLED_SOLUTION, self.context.labels)
        header = self.write_with_fonts(header_nodes, BOLD_FONTS)
        return "".join(
            f'<p class="to-solution"><a href="#{name}">{header}</a></p>' for name in solution_names
        )

    def write_Heading(self, node: nodes.Heading) -> str:
        """Write a heading, and under the title the links to the notebook and its resources."""
        heading = super().write_Heading(node)
        if node.level > 1 or not self.context.downloads:
            return heading
        links = []
        for index, path in enumerate(self.context.downloads):
            text = path.partition("/")[2] if index else self.context.labels["notebook"]
            url = self.context.root_path + quote(path)
            links.append(f'<a href="{url}" download>{self.escape_text(text)}</a>')
        return f'{heading}<p class="downloads">{" · ".join(links)}</p>'

    def write_Fold(self, node: nodes.Fold) -> str:
        summary = f"<summary>{self.escape_text(node.summary)}</summary>"
        state = " open" if node.is_open else ""
        return f'<details class="fold"{state}>{summary}{self.write_all(node.children)}</details>'

    def write_Box(self, node: nodes.Box) -> str:
        """Write a solution as a <details> element, and any other box as usual.

        A click on the summary must expand the solution, so links in its title move to the body.
        """
        if node.kind != "solution":
            return super().write_Box(node)
        with self.suppress_links():
            summary = f"<summary>{self.write_box_header(node)}</summary>"
        interactive_types = (nodes.Reference, nodes.Link, nodes.Note)
        links = [link for link in node.children[0].walk() if isinstance(link, interactive_types)]
        back_links = "".join(f'<p class="back">{self.write(link)}</p>' for link in links)
        body = summary + self.write_all(node.body) + back_links
        attributes = self.format_id_attribute(node)
        if self.context.sheet_mode == "key":
            attributes += " open"
        return f'<details class="box solution"{attributes}>{body}</details>'


def _render_formula(math: Math, marks: list[RowAnnotation] | None) -> RenderedFormula:
    """Render `math` as a display formula, or as an inline formula if `marks` is None."""
    from vcreport.writers.formulas import browser

    markup = browser.render_inline(math) if marks is None else browser.render_display(math, marks)
    return RenderedFormula(markup, "".join(browser.get_required_characters(math)))


# Cached because the bilingual edition and weekly notes repeat the same figures.
@lru_cache(maxsize=128)
def _render_inline_figure(svg: bytes, css_class: str, id_prefix: str, alt: str) -> str:
    prefixed_svg = figure_svg.make_ids_unique(svg.decode(), id_prefix + css_class[0])
    return figure_svg.to_inline_svg(prefixed_svg, alt, css_class)
