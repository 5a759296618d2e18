"""Pass one chapter through the parser and the writers, without the rest of a build."""

from pathlib import Path

from msgspec.structs import replace
from support import SOURCES, create_context, get_labels, resolve_handout, write_chapter_output

from vcreport.document.serialization import decode_tree
from vcreport.project.options import Options
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import Sources
from vcreport.writers.html.screen import ScreenWriter
from vcreport.writers.html.writer import ChapterContext


def create_chapter_context(source, language="en", solutions=True):
    """Return the context of a project whose only chapter, `mine`, is `source`."""
    path = f"report/{language}/mine.md"
    user_files = {path: SourceFile(path, Path(path), content=source.encode())}
    return replace(
        create_context('handout.chapters=["mine"]'),
        sources=Sources(SOURCES.directory, SOURCES.builtin_files, user_files),
        options=Options(solutions=solutions),
    )


def link_chapter(source, language="en", solutions=True):
    """Return the `ChapterOutput` of `source`."""
    chapters = resolve_handout(create_chapter_context(source, language, solutions), language)
    return write_chapter_output(chapters[0], language)


class _SimplifiedHtmlWriter(ScreenWriter):
    """Writes each formula as its LaTeX, and each picture as its name."""

    def write_all(self, inlines):
        return "".join(map(self.write, inlines))

    def write_Formula(self, node):
        return f"⟨{' '.join(node.math.latex.split())}⟩"

    def write_display_formula(self, formula, marks):
        return f"⟨{self.write_Formula(formula)}⟩{''.join(mark.number for mark in marks)}"

    def write_Note(self, node):
        return f"^{node.number}[{self.write_all(node.children)}]"

    def write_Reference(self, node):
        text = self.write_all(node.children)
        return f"[{text}]({node.address})" if node.address else text

    def write_Box(self, node):
        head = self.write_box_header(node).removeprefix('<b class="head">').removesuffix("</b>")
        caption = self.write_all(node.title) if node.kind in ("figure", "table") else ""
        return f"<{node.kind}>{head}{caption}|{self.write_all(node.body)}</{node.kind}>"

    def write_Table(self, node):
        rows = ("│".join(self.write_all(c.children) for c in row.children) for row in node.children)
        return f"<table>{' ⏎ '.join(rows)}</table>"

    def write_CodeBlock(self, node):
        return f"<pre>{self.write_all(node.children).replace(chr(10), '⏎')}</pre>"

    def write_Heading(self, node):
        return f"<h{node.level}>{node.number} {self.write_all(node.children)}</h>".replace(
            "> ", ">"
        )

    def write_picture(self, node, alt):
        return f"<img {node.source}: {alt}>"


def render_simplified_html(source, language="en", solutions=True):
    """Return one line of simplified HTML for each block."""
    tree = decode_tree(link_chapter(source, language, solutions).tree)
    writer = _SimplifiedHtmlWriter(
        tree, ChapterContext(language, get_labels()[language]["page"], {}, {})
    )
    return [writer.write(block).replace("\xa0", " ") for block in tree.children]
