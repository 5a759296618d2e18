"""Adapt an output directory of format 1, or one without a manifest, to the current schema.

Only this module infers anything from file names. The Markdown output substitutes for the record.
All of its text counts as literal, so that no change is hidden.
"""

import re
from collections.abc import Iterator

from vcreport.diff.snapshots.schema import StoredManifest
from vcreport.document.spacing import HAN_RANGE
from vcreport.output.manifest_schema import FileEntry
from vcreport.output.record_schema import TITLE_CHAPTER, Element, Record
from vcreport.project.documents import HANDOUT_NAME

_KIND_BY_EXTENSION = {"html": "page", "pdf": "pdf", "md": "markdown", "json": "record"}
_KIND_BY_FILE_NAME = {"index.html": "index", "results.json": "results"}
_DEMO_BY_FIGURE = {"labelings": "point_sets"}
_CHAPTER_MARKER = re.compile(r"^<!-- chapter: (.+) -->$", re.MULTILINE)
_BLOCK_SEPARATOR = re.compile(r"\n\s*\n|\n(?=\||-\s)")
# Compiled on first use, since compiling these ranges takes milliseconds.
_CHINESE_LINE_BREAK = rf"(?<=[\u3000-\u303f{HAN_RANGE}\uff00-\uffef]) *\n *(?=[{HAN_RANGE}])"
_FORMULA = re.compile(r"(?<!\\)\$[$`]?([^$`]+)[$`]?\$")


def infer_file_entries(manifest: StoredManifest) -> dict[str, FileEntry]:
    """Infer the entry of each file in `manifest` from the file's name."""
    return {name: _infer_file_entry(name, manifest) for name in manifest.files}


def _infer_file_entry(name: str, manifest: StoredManifest) -> FileEntry:
    directory, _, base_name = name.rpartition("/")
    stem, edition, extension, *_ = [*base_name.split("."), "", ""]
    if directory == "figures":
        drawing = manifest.drawings.get(f"figures/{stem}.{edition}.svg", "")
        demo = _DEMO_BY_FIGURE.get(stem, stem.partition("-")[0])
        return FileEntry(
            "figure", edition, demo=demo, source=stem, format=extension, drawing=drawing
        )
    if directory == "tables":
        return FileEntry("table", demo=stem.partition("-")[0])
    if directory == "images":
        return FileEntry("image")
    if stem == HANDOUT_NAME:
        return FileEntry(_KIND_BY_EXTENSION.get(extension, ""), edition, document=HANDOUT_NAME)
    return FileEntry(_KIND_BY_FILE_NAME.get(name, ""))


def convert_markdown_to_record(markdown: str, language: str) -> Record:
    """Convert the Markdown output of a build to a record of headings and paragraphs."""
    names_and_texts = [TITLE_CHAPTER, *_CHAPTER_MARKER.split(markdown.replace("\r\n", "\n"))]
    blocks_by_chapter: dict[str, list[str | Element]] = {}
    for name, text in zip(names_and_texts[::2], names_and_texts[1::2], strict=True):
        blocks_by_chapter.setdefault(name, []).extend(_parse_blocks(text))
    chapters = [
        Element("Chapter", {"name": name, "language": language}, blocks)
        for name, blocks in blocks_by_chapter.items()
    ]
    return Record(chapters=chapters)


def _parse_blocks(markdown: str) -> Iterator[Element]:
    for block in _BLOCK_SEPARATOR.split(markdown):
        line = " ".join(re.sub(_CHINESE_LINE_BREAK, "", block).split())
        marker, _, title = line.partition(" ")
        if set(marker) == {"#"}:
            level = max(1, len(marker) - 1)
            yield Element("Heading", {"level": str(level)}, _parse_inlines(title))
        elif line not in ("", "-"):
            yield parse_paragraph(line)


def parse_paragraph(markdown: str) -> Element:
    """Parse one line of Markdown as a paragraph of text and formulas."""
    return Element("Paragraph", {}, _parse_inlines(markdown))


def _parse_inlines(markdown: str) -> list[str | Element]:
    inlines: list[str | Element] = []
    for index, text in enumerate(_FORMULA.split(markdown)):
        if text:
            is_formula = index % 2 == 1
            inlines.append(Element("Formula", {}, [text]) if is_formula else text)
    return inlines
