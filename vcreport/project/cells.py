"""Describe the code cells of a chapter: their source, their options and their outputs."""

import posixpath
from typing import Literal

from msgspec import Struct

from vcreport.diagnostics import Diagnostic

# In results.json, the cells of the chapter NAME are the demo cells-NAME.
CELLS_DEMO_PREFIX = "cells-"
# The language of the fence that replaces a cell in a chapter's text, followed by the cell's index.
PLACEHOLDER_LANGUAGE = "vcreport-cell-"
PYTHON_NAMES = ("python", "python3", "ipython", "ipython3", "py")
# The names that make a fence in braces a cell. Only Python runs.
CELL_LANGUAGES = (*PYTHON_NAMES, "r", "julia", "ojs", "bash", "sh", "sql", "mermaid", "dot", "tikz")
# Quarto's shortcode, on a line of its own.
INCLUDE_PATTERN = r"""([ \t]*)\{\{< *include +["']?([^"'\n]+?)["']? *>\}\}[ \t]*"""

OutputKind = Literal[
    "stdout", "stderr", "text", "error", "markdown", "table", "figure", "image", "unsupported"
]


class CellOutput(Struct, frozen=True):
    """One output of a cell.

    For an image, `text` is its suffix. For a figure, it is the index in the run's figures. For an
    unsupported output, it is the media type. The first of `rows` is a table's header.
    """

    kind: OutputKind
    text: str = ""
    rows: list[list[str]] = []
    content: bytes = b""
    is_truncated: bool = False


class CellOptions(Struct, frozen=True, rename="kebab"):
    """The options of a cell, under Quarto's names."""

    echo: bool | Literal["fenced"] = True
    eval: bool = True
    output: bool | Literal["asis"] = True
    include: bool = True
    warning: bool = True
    error: bool = False
    label: str = ""
    fig_cap: str | list[str] = ""
    fig_subcap: bool | list[str] = False
    fig_alt: str | list[str] = ""
    tbl_cap: str | list[str] = ""
    code_fold: bool | Literal["show"] = False
    code_summary: str = ""
    solution: bool = False
    tags: list[str] = []


class CodeCell(Struct, frozen=True):
    """A cell whose fence is at `line`, and whose `code` starts at `code_line`."""

    code: str
    language: str
    line: int
    code_line: int
    options: CellOptions
    # The cell's key among the steps of its program, or "" if it does not run.
    key: str = ""
    outputs: list[CellOutput] = []
    # Whether comments such as BEGIN SOLUTION mark a part of `code`.
    has_solution_code: bool = False
    allowed_error: str = ""

    @property
    def is_python_code(self) -> bool:
        return self.language == "python" and self.options.eval and bool(self.code)

    @property
    def is_code_visible(self) -> bool:
        return bool(self.options.echo and self.options.include)


class ProgramStep(Struct, frozen=True):
    """A cell or an inline expression. `key` is derived from `code`, and names its results."""

    key: str
    code: str
    line: int
    is_inline: bool = False
    # An exception of the class with this name is shown as an output, and stops nothing.
    allowed_error: str = ""
    # The translation or the included file that has this code, if the program's file does not.
    file: str = ""


class ScannedChapter(Struct, frozen=True):
    """A chapter's `text` with placeholders for its `cells`, and the `steps` that must run."""

    text: str
    cells: list[CodeCell] = []
    steps: list[ProgramStep] = []
    # The files that front matter lists, relative to the chapter.
    resources: list[str] = []
    # The images that a notebook embeds in its text, by project path.
    attachments: dict[str, bytes] = {}
    included_paths: list[str] = []
    diagnostics: list[Diagnostic] = []


class CellProgram(Struct, frozen=True):
    """The code that runs for `chapter`, in the directory of `file`.

    `paths` are the chapter's files that have this code.
    """

    chapter: str
    file: str
    paths: list[str]
    steps: list[ProgramStep]
    figure_formats: tuple[str, ...]


class ChapterCells(Struct, frozen=True):
    """The cells of one file with their outputs, and the demo that has their values, if any."""

    cells: list[CodeCell]
    demo: str = ""
    # The keys of the inline expressions whose value is Markdown.
    markdown_keys: list[str] = []
    # Why each of the other variables is not among the values.
    omitted_variables: dict[str, str] = {}
    diagnostics: list[Diagnostic] = []
    # Whether the tree must tell where each cell is, also a hidden one.
    is_for_notebook: bool = False


def resolve_included_path(name: str, chapter_file: str) -> str:
    """Resolve `name` as Quarto does: from the chapter's directory, also in an included file."""
    return posixpath.normpath(f"{posixpath.dirname(chapter_file)}/{name}")


def list_picture_names(anchor: str, file: str, index: int, cell: CodeCell) -> list[str]:
    """Return a name for each output of `cell`: a figure's name, an image's path, or "".

    `anchor` is the name of the chapter as an HTML id.
    """
    names, picture_count = [], 0
    for output in cell.outputs:
        name = ""
        if output.kind in ("figure", "image"):
            picture_count += 1
            name = cell.options.label or f"cell-{index + 1}"
            name += f".{picture_count}" if picture_count > 1 else ""
            name = f"{anchor}.{name}" if output.kind == "figure" else f"{file}/{name}{output.text}"
        names.append(name)
    return names


def get_output_key(cell_key: str, index: int) -> str:
    """Return the name of a cell's output among the values of its demo."""
    return f"{cell_key}-{index + 1}"
