"""The input and the cached result of parsing one chapter."""

from collections.abc import Iterator

from msgspec import Struct

from vcreport.document.nodes import Chapter, Value
from vcreport.document.outline import Outline
from vcreport.document.serialization import EncodedTree
from vcreport.errors import InputError
from vcreport.project.cells import ChapterCells
from vcreport.results.tracing import KeyPath
from vcreport.transforms.include_exercises import IncludeSources


class ChapterSource(Struct, frozen=True):
    name: str
    path: str
    text: str
    # The content of report/macros.tex.
    macros: str
    includes: IncludeSources
    is_on_sheet: bool = False
    # The cells of this chapter and of those that it may include from, by path.
    cells: dict[str, ChapterCells] = {}
    # The notebooks that are chapters. A link to any other is a link to a file.
    notebook_paths: list[str] = []
    # Whether students read this chapter, even if it shows its solutions.
    is_public: bool = False

    def list_paths(self) -> list[str]:
        return [self.path, *(path for path, _ in self.includes.chapters.values())]


class ParsedChapter(Struct, frozen=True):
    outline: Outline
    tree: EncodedTree
    # The text and the sources of each visible value, and the claims that chose visible text.
    printed_values: list[tuple[str, list[KeyPath]]] = []
    visible_claims: list[str] = []
    # Everything that it uses, also in stripped solutions.
    figures: list[str] = []
    demos: list[str] = []
    claims: list[str] = []
    setting_tables: list[str] = []
    included_files: list[str] = []
    # The demo and the name of each variable, expression and output that it uses from cells.
    cell_values: list[tuple[str, str]] = []
    # By a fingerprint of its text, the line of each solution that it shows, and that it included.
    visible_solutions: dict[str, int] = {}
    included_solutions: dict[str, int] = {}
    # The encoded `BlockSummary` list of the version with solutions, to compare with a translation.
    block_summaries: bytes = b""


class ChapterError(InputError):
    """The errors of a chapter, with the `outline` of its valid parts. It has no tree to publish."""

    outline: Outline | None = None


ChaptersByLanguage = dict[str, list[ParsedChapter]]


def list_printed_values(tree: Chapter) -> list[tuple[str, list[KeyPath]]]:
    return [(value.text, value.sources) for value in tree.find_all(Value) if value.sources]


def list_visible_claims(tree: Chapter) -> list[str]:
    choice_keys = {key for node in tree.walk() for key in node.under}
    choices = (tree.choices[key] for key in choice_keys)
    return sorted({choice.id for choice in choices if choice.kind == "claim"})


def iter_all_chapters(*documents: ChaptersByLanguage) -> Iterator[ParsedChapter]:
    for document in documents:
        for chapters in document.values():
            yield from chapters
