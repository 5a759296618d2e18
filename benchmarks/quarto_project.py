"""Export the default handout as a Quarto project (HTML and Typst PDF), one file per language.

Cells run every demo and draw every figure. Computed values and citations are substituted here, so
Quarto skips that work, and an edit of the prose never invalidates its execution cache.
"""

import json
import shutil
from pathlib import Path
from typing import Any

from benchmarks.default_project import EXECUTOR, SOURCES, load_default_project
from vcreport.document import nodes
from vcreport.document.serialization import decode_tree
from vcreport.document.visitor import extract_plain_text
from vcreport.fonts import get_all_families, get_font_path
from vcreport.pipeline.chapters import parse_chapters
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.numbering import number_handout
from vcreport.pipeline.references import OutputPaths, resolve_chapters
from vcreport.project.labels import load_labels
from vcreport.project.options import LANGUAGES, Options
from vcreport.writers.block_headers import get_heading_inlines
from vcreport.writers.formulas import github
from vcreport.writers.markdown.writer import MarkdownWriter
from vcreport.writers.resolved_document import ResolvedChapter

# Quarto's daemon exits after this idle time, which must exceed the duration of a vcreport build.
DAEMON_TIMEOUT_SECONDS = 60

_QUARTO_CONFIG = f"""\
project:
  output-dir: output
  render: [zh.qmd, en.qmd]
execute:
  freeze: auto
  cache: true
  daemon: {DAEMON_TIMEOUT_SECONDS}
  echo: false
jupyter: python3
from: markdown+east_asian_line_breaks+lists_without_preceding_blankline
# Both formats use the same figure options, so that they share the execution cache.
fig-format: svg
fig-width: 6.3
fig-height: 3
fig-dpi: 96
toc: true
toc-depth: 2
number-sections: true
crossref:
  chapters: true
callout-icon: false
format:
  html:
    embed-resources: true
    # Omit Bootstrap. The page is simpler than vcreport's, and faster to render.
    minimal: true
    html-math-method: mathml
  typst:
    papersize: a4
    margin: {{x: 25mm, y: 23mm}}
    fontsize: 10.5pt
    font-paths: fonts
    mathfont: STIX Two Math
    include-in-header:
      text: '#set text(font: ("STIXGeneral", "STIX Two Math", "Noto Serif SC"))'
"""

_SETUP_CELL = """\
```{{python}}
from IPython.display import SVG

from vcreport.cache.store import Cache
from vcreport.executor.executor import Executor
from vcreport.pipeline.context import BuildContext
from vcreport.pipeline.demos import run_demos
from vcreport.pipeline.figures import FigureUse, draw_figures
from vcreport.pipeline.settings import load_project
from vcreport.project.labels import load_labels
from vcreport.project.options import Options
from vcreport.project.sources import get_defaults_directory, read_sources

sources = read_sources(get_defaults_directory())
options = Options()
executor = Executor(Cache(None))
project = load_project(sources, options, executor)
results = run_demos(project, executor)
context = BuildContext(sources, options, executor, project, load_labels(sources), results)

def draw_figure(name):
    use = FigureUse(name, "{language}", "", 0)
    (figure,) = draw_figures(context, [use], ("svg",)).values()
    svg = figure.rendered.inline_svg.decode()
    return SVG(svg.replace("vc-math", "STIX Two Math").replace("vc-song", "Noto Serif SC"))
```
"""

# Quarto infers the kind of a numbered block from the prefix of its label.
_LABEL_PREFIXES = {
    "definition": "def",
    "theorem": "thm",
    "lemma": "lem",
    "proposition": "prp",
    "corollary": "cor",
    "example": "exm",
    "exercise": "exr",
    "figure": "fig",
    "table": "tbl",
    "equation": "eq",
    "chapter": "sec",
    "section": "sec",
}
_CALLOUT_TYPES = {"prediction": "note", "observation": "tip", "lab": "note"}


def write_project(directory: Path) -> None:
    """Write _quarto.yml, the fonts and one .qmd file per language to `directory`."""
    project = load_default_project()
    results = run_demos(project, EXECUTOR)
    context = BuildContext(SOURCES, Options(), EXECUTOR, project, load_labels(SOURCES), results)
    parsed = parse_chapters(context, project.config["handout"]["chapters"], LANGUAGES)
    resolved = resolve_chapters(context, parsed, number_handout(context, parsed), OutputPaths())

    (directory / "fonts").mkdir(parents=True)
    font_paths = [get_font_path(family) for family in get_all_families()]
    font_paths.append(get_font_path("vc-italic").with_name("STIXGeneral.ttf"))
    for font_path in font_paths:
        shutil.copy(font_path, directory / "fonts")
    (directory / "_quarto.yml").write_text(_QUARTO_CONFIG, "utf-8")
    for language, chapters in resolved.items():
        source = _render_document(context, chapters, language)
        (directory / f"{language}.qmd").write_text(source, "utf-8")


def _render_document(context: BuildContext, chapters: list[ResolvedChapter], language: str) -> str:
    """Return the content of the .qmd file for `language`."""
    trees = [decode_tree(chapter.tree) for chapter in chapters]
    quarto_labels = {}
    for tree in trees:
        for target in tree.find_all(nodes.Target):
            if target.name and target.number and target.kind in _LABEL_PREFIXES:
                quarto_labels[target.name] = f"{_LABEL_PREFIXES[target.kind]}-{target.name}"
    metadata = {"title": context.project.config["handout"]["title"][language], "lang": language}
    blocks = [
        "---",
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in metadata.items()),
        "---\n",
        _SETUP_CELL.format(language=language),
    ]
    for chapter, tree in zip(chapters, trees, strict=True):
        if chapter.part_heading:
            blocks.append(f"**{chapter.part_heading}**\n")
        writer = QuartoWriter(tree, context.labels[language]["page"], quarto_labels)
        blocks.append(writer.write_chapter() + "\n")
    return "\n".join(blocks)


class QuartoWriter(MarkdownWriter):
    """Write a chapter as Quarto Markdown.

    `quarto_labels` maps the name of each numbered target to its Quarto cross-reference label.
    """

    def __init__(
        self, chapter: nodes.Chapter, labels: dict[str, Any], quarto_labels: dict[str, str]
    ):
        super().__init__(chapter, labels, {})
        self._quarto_labels = quarto_labels

    def write_inline_formula(self, node: nodes.Formula, before: str, after: str) -> str:
        return f"${' '.join(node.math.latex.split())}$"

    def write_Display(self, node: nodes.Display) -> str:
        """Write display math. Quarto numbers it as a whole, so all rows share the first label."""
        rows = list(node.find_all(nodes.Equation))
        row_names = [row.name for row in rows if row.name in self._quarto_labels]
        for name in row_names:
            self._quarto_labels[name] = self._quarto_labels[row_names[0]]
        math = next(node.find_all(nodes.Formula)).math
        fenced_block = github.render_display(math, [""] * len(rows))
        latex = "\n".join(fenced_block.strip().split("\n")[1:-1])
        attributes = f" {{#{self._quarto_labels[row_names[0]]}}}" if row_names else ""
        return f"$$\n{latex}\n$${attributes}"

    def write_Reference(self, node: nodes.Reference) -> str:
        if node.automatic and node.name in self._quarto_labels:
            return f"[@{self._quarto_labels[node.name]}]"
        return super().write_Reference(node)

    def write_Heading(self, node: nodes.Heading) -> str:
        label = self._quarto_labels.get(node.name)
        attribute = f"#{label}" if label else ".unnumbered"
        title = self.write_single_line(get_heading_inlines(node, self._labels))
        return f"{'#' * node.level} {title} {{{attribute}}}"

    def write_Paragraph(self, node: nodes.Node) -> str:
        """Write a paragraph, or a Python cell if it contains a figure."""
        if drawing := next(node.find_all(nodes.Drawing), None):
            alt_text = json.dumps(extract_plain_text(drawing.children), ensure_ascii=False)
            return f'```{{python}}\n#| fig-alt: {alt_text}\ndraw_figure("{drawing.source}")\n```'
        return super().write_Paragraph(node)

    def write_Box(self, node: nodes.Box) -> str:
        """Write a fenced div. Its first heading is Quarto's title, and its last block a caption."""
        title = self.write_single_line(node.title)
        body = self._write_blocks(node.body)
        if node.name in self._quarto_labels:
            attribute = f"#{self._quarto_labels[node.name]}"
        elif node.kind in _CALLOUT_TYPES:
            attribute = f".callout-{_CALLOUT_TYPES[node.kind]}"
            title = f"{self._labels['kinds'][node.kind]} {title}"
        else:
            attribute = f".{node.kind}"
        heading = f"## {title}" if title else ""
        blocks = [body, title] if node.kind in ("figure", "table") else [heading, body]
        return "\n\n".join([f"::: {{{attribute}}}", *filter(None, blocks), ":::"])
