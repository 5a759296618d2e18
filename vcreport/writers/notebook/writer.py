"""Serialize a chapter's tree and its selected code as a notebook without outputs."""

import base64
import json
import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from vcreport.document import nodes
from vcreport.document.serialization import EncodedTree, decode_tree
from vcreport.parser.link_targets import is_external_address
from vcreport.project.cells import PLACEHOLDER_LANGUAGE
from vcreport.results.model import Json
from vcreport.writers.block_headers import CAPTIONED_KINDS
from vcreport.writers.images import get_media_type
from vcreport.writers.markdown.writer import MarkdownWriter
from vcreport.writers.notebook.code_selection import NotebookCode

# No chapter contains NUL. Before it may be the marker of a list item or a quote.
_CELL_MARKER = re.compile(r"^.*\0(\d+)\0$", re.MULTILINE)
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class NotebookContent(Struct):
    """`pictures` are the figures and images of the prose, by their source."""

    tree: EncodedTree
    labels: Json
    setup_code: str
    code_by_index: dict[int, NotebookCode]
    pictures: dict[str, bytes]


def get_cell_index(node: nodes.Node) -> int | None:
    """Return the index of the cell that `node` stands for, in a tree parsed for a notebook."""
    if isinstance(node, nodes.Fold) and node.summary.startswith(PLACEHOLDER_LANGUAGE):
        return int(node.summary.removeprefix(PLACEHOLDER_LANGUAGE))
    return None


def write_notebook(content: NotebookContent) -> bytes:
    names = {source: f"picture-{number}" for number, source in enumerate(content.pictures, 1)}
    urls = {source: f"attachment:{name}" for source, name in names.items()}
    parts = _CELL_MARKER.split(_JupyterMarkdownWriter(content, urls).write_chapter())
    cells: list[Json] = []
    setup_code = content.setup_code
    for text, index in zip(parts[::2], [*parts[1::2], None], strict=True):
        if text.strip():
            cells.append({"cell_type": "markdown", "metadata": {}, "source": text.strip("\n")})
            for source, picture in content.pictures.items():
                if re.search(rf"\({urls[source]}\b", text):
                    bundle = {get_media_type(picture): base64.b64encode(picture).decode()}
                    cells[-1].setdefault("attachments", {})[names[source]] = bundle
        if index is not None:
            if setup_code:
                cells.append(_create_code_cell(NotebookCode(setup_code)))
                setup_code = ""
            cells.append(_create_code_cell(content.code_by_index[int(index)]))
    for number, cell in enumerate(cells, 1):
        cell.update(id=f"cell-{number}", source=re.findall(r".*\n|.+", cell["source"]))
    notebook = {"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(notebook, ensure_ascii=False, indent=1, sort_keys=True) + "\n").encode()


def _create_code_cell(code: NotebookCode) -> Json:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {"tags": ["raises-exception"]} if code.may_fail else {},
        "outputs": [],
        "source": code.code,
    }


class _JupyterMarkdownWriter(MarkdownWriter):
    def __init__(self, content: NotebookContent, picture_urls: Mapping[str, str]) -> None:
        super().__init__(decode_tree(content.tree), content.labels, picture_urls)
        self._content = content

    def write_Fold(self, node: nodes.Fold) -> str:
        """Write a marker for a cell with code, and the captions of its outputs."""
        index = get_cell_index(node)
        if index not in self._content.code_by_index:
            return super().write_Fold(node)
        boxes = (box for box in node.find_all(nodes.Box) if box.kind in CAPTIONED_KINDS)
        captions = (self.write(replace(box, children=box.children[:1])) for box in boxes)
        return "\n\n".join([f"\0{index}\0", *captions])

    def write_Heading(self, node: nodes.Heading) -> str:
        return super().write_Heading(node).removeprefix("#")

    def write_inline_formula(self, node: nodes.Formula, before: str, after: str) -> str:
        latex = " ".join(node.math.latex.split())
        if self._in_cell:
            latex = latex.replace("\\|", "\\Vert ").replace("|", "\\vert ")
        return f"${latex}$"

    def write_Display(self, node: nodes.Display) -> str:
        return "\n".join(["$$", *super().write_Display(node).split("\n")[1:-1], "$$"])

    def write_Link(self, node: nodes.Link) -> str:
        is_path = not is_external_address(node.address) and node.address[:1] not in ("", "#")
        return self._write_link(node, "../" * is_path + node.address, node.title)
