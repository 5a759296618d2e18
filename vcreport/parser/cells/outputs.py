"""Convert Jupyter's outputs, whether new or stored in a notebook, to static ones."""

import base64
import re
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from vcreport.parser.cells.html_output import parse_html_output
from vcreport.project.cells import CellOutput
from vcreport.templating.sentinels import RESERVED

# What one cell shows. A table counts with the text of its cells.
MAX_OUTPUT_CHARACTERS = 20_000
MAX_OUTPUT_COUNT = 100

_IMAGE_SUFFIXES = {
    "image/svg+xml": ".svg",
    "image/png": ".png",
    "image/jpeg": ".jpg",
    "image/gif": ".gif",
    "image/webp": ".webp",
}
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=[>;])")
# The text of an object that has no useful one.
_DEFAULT_REPRESENTATION = re.compile(r"<[\w.]+(?: object)?(?: at 0x\w+)?>|alt\.\w+\(\.\.\.\)|")
# What plotting calls return.
_PLOT_OBJECT = re.compile(
    r"(?:array)?[(\[{]*(?:'\w+': \[)?(?:<(?:matplotlib|seaborn|mpl_toolkits|Axes|BarCont|Figure)"
    r"|Text\()|\(.*<BarContainer",
    re.DOTALL,
)


def convert_bundle(data: Mapping[str, Any]) -> list[CellOutput]:
    """Return the best static form in `data`, which has an output by media type."""
    texts: dict[str, Any] = {
        media_type: "".join(map(str, value)) if isinstance(value, list) else value
        for media_type, value in data.items()
        if "json" not in media_type and isinstance(value, str | bytes | list)
    }
    latex = texts.get("text/latex", "").strip()
    if latex.startswith("$"):
        # SymPy's inline formula stands for a display.
        latex = re.sub(r"(?s)\A\$\\displaystyle(.*)\$\Z", r"$$\1$$", latex)
        return [CellOutput("markdown", latex)]
    for media_type, suffix in _IMAGE_SUFFIXES.items():
        if image := texts.get(media_type):
            if isinstance(image, str):
                image = image.encode() if suffix == ".svg" else base64.b64decode(image)
            return [CellOutput("image", suffix, content=image)]
    if "text/markdown" in texts:
        return [CellOutput("markdown", texts["text/markdown"])]

    plain_text = texts.get("text/plain", "")
    has_plain_text = not _DEFAULT_REPRESENTATION.fullmatch(plain_text)
    if "text/html" in texts:
        page = parse_html_output(texts["text/html"])
        has_table = any(output.kind == "table" for output in page.outputs)
        if (page.is_data_frame or not page.is_dynamic) and (has_table or not has_plain_text):
            return page.outputs
    if latex:
        return [CellOutput("markdown", latex)]
    other_types = sorted(data.keys() - {"text/plain"})
    if other_types and not has_plain_text:
        return [CellOutput("unsupported", other_types[0])]
    outputs = [CellOutput("text", plain_text)]
    if any("widget" in media_type for media_type in other_types):
        outputs.append(CellOutput("unsupported", "a widget"))
    return outputs


def finalize_outputs(outputs: Iterable[CellOutput]) -> list[CellOutput]:
    """Merge streams, remove terminal codes and plotting objects, and apply the size limits."""
    merged: list[CellOutput] = []
    for output in outputs:
        if merged and output.kind == merged[-1].kind and output.kind in ("stdout", "stderr"):
            output = replace(output, text=merged.pop().text + output.text)
        merged.append(output)

    result: list[CellOutput] = []
    remaining_characters = MAX_OUTPUT_CHARACTERS
    for output in map(_clean_output, merged):
        is_empty = not output.text.strip() and not output.rows
        if is_empty or (output.kind == "text" and _PLOT_OBJECT.match(output.text)):
            continue
        if len(result) == MAX_OUTPUT_COUNT:
            return [*result[:-1], replace(result[-1], is_truncated=True)]
        if output.kind not in ("figure", "image", "unsupported"):
            output = _truncate_output(output, max(remaining_characters, 0))
            remaining_characters -= len(output.text) + sum(map(_measure_row, output.rows))
        result.append(output)
    return result


def clean_text(text: str) -> str:
    """Return what a terminal would show for `text`, without memory addresses."""
    text = _MEMORY_ADDRESS.sub("", _ANSI_ESCAPE.sub("", text))
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return RESERVED.sub("", "\n".join(lines)).encode(errors="replace").decode()


def _clean_output(output: CellOutput) -> CellOutput:
    rows = [list(map(clean_text, row)) for row in output.rows]
    return replace(output, text=clean_text(output.text).rstrip().lstrip("\n"), rows=rows)


def _measure_row(row: list[str]) -> int:
    return sum(len(text) + 1 for text in row)


def _truncate_output(output: CellOutput, max_characters: int) -> CellOutput:
    if len(output.text) > max_characters:
        return replace(output, text=f"{output.text[:max_characters]}\n…", is_truncated=True)
    for row_count, row in enumerate(output.rows):
        max_characters -= _measure_row(row)
        if max_characters < 0:
            return replace(output, rows=[*output.rows[:row_count], ["…"]], is_truncated=True)
    return output
