"""Read a Jupyter notebook as a chapter, in which each line has its number in the JSON file."""

import re
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vcreport.diagnostics import DiagnosticCollector
from vcreport.errors import InputError
from vcreport.parser.cells.options import OPTION_NAMES, convert_options
from vcreport.parser.cells.outputs import convert_bundle, finalize_outputs
from vcreport.parser.cells.scanner import CellScanner
from vcreport.project.cells import CellOutput, ScannedChapter

_SOURCE_KEY = re.compile(r' *"source": (\[$)?')


class _StoredOutput(Struct):
    output_type: str
    name: str = ""
    text: str | list[str] = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _NotebookCell(Struct):
    cell_type: str
    source: str | list[str] = ""
    metadata: dict[str, Any] = {}
    outputs: list[_StoredOutput] = []
    attachments: dict[str, dict[str, Any]] = {}


class _Notebook(Struct):
    cells: list[_NotebookCell]
    metadata: dict[str, Any] = {}


def scan_notebook(text: str, file: str) -> ScannedChapter:
    try:
        return _scan_cells(msgspec.json.decode(text, type=_Notebook), text, file)
    except InputError:
        raise
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        message = f"this is not a notebook of format 4 ({error}); open and save it in Jupyter"
        raise InputError(message, file) from None


def _scan_cells(notebook: _Notebook, text: str, file: str) -> ScannedChapter:
    scanner = CellScanner(file, {})
    scanner.front_matter |= notebook.metadata
    source_lines = [
        number + bool(match[1])
        for number, line in enumerate(text.split("\n"), 1)
        if (match := _SOURCE_KEY.match(line))
    ]
    if len(source_lines) != len(notebook.cells):
        source_lines = [0] * len(notebook.cells)

    attachments = {}
    for index, (cell, first_line) in enumerate(zip(notebook.cells, source_lines, strict=True)):
        source = re.sub(r"\r\n?", "\n", "".join(cell.source))
        options = get_metadata_options(cell.metadata)
        # A fence precedes the first line. One blank line separates it from the previous cell.
        scanner.lines += [""] * max(first_line - 2 - len(scanner.lines), bool(scanner.lines))
        if cell.cell_type == "code":
            is_run = scanner.should_execute and scanner.kernel_language.startswith("python")
            outputs = [] if is_run else _convert_stored_outputs(cell.outputs)
            # A notebook that was saved with an exception demonstrates it.
            error = next((output.ename for output in cell.outputs if output.ename), "")
            scanner.add_cell(
                source.split("\n"),
                scanner.kernel_language,
                options,
                stored_outputs=outputs,
                stored_error=error,
            )
            continue
        cell_options = convert_options(options, source, file, first_line, DiagnosticCollector())
        is_front_matter = not any(scanner.lines) and source.lstrip().startswith("---")
        if not cell_options.include or (cell.cell_type != "markdown" and not is_front_matter):
            continue
        for number, (name, bundle) in enumerate(cell.attachments.items(), 1):
            for image in convert_bundle(bundle):
                image_name = f"attachment-{index + 1}-{number}{image.text}"
                attachments[f"{file}/{image_name}"] = image.content
                address = quote(f"{file.rpartition('/')[2]}/{image_name}")
                for spelling in {name, quote(name)}:
                    source = source.replace(f"attachment:{spelling}", address)
        scanner.lines.append("::: solution" if cell_options.solution else "")
        scanner.scan_markdown(source)
        scanner.lines.append(":::" if cell_options.solution else "")
    return replace(scanner.get_result(), attachments=attachments)


def get_metadata_options(metadata: dict[str, Any]) -> dict[str, Any]:
    names = (*OPTION_NAMES, "mystnb", "nbgrader")
    options = {name: metadata[name] for name in names if name in metadata}
    # The extensions "Exercise" and "Exercise2" mark the question too, as the first cell.
    marker = options.pop("solution", None) or metadata.get("solution2")
    if marker and not metadata.get("solution_first") and not metadata.get("solution2_first"):
        options["solution"] = True
    return options


def _convert_stored_outputs(stored_outputs: list[_StoredOutput]) -> list[CellOutput]:
    outputs = []
    for output in stored_outputs:
        if output.output_type == "stream":
            is_error = output.name == "stderr"
            outputs.append(CellOutput("stderr" if is_error else "stdout", "".join(output.text)))
        elif output.output_type == "error":
            outputs.append(CellOutput("error", f"{output.ename}: {output.evalue}"))
        else:
            outputs += convert_bundle(output.data)
    return finalize_outputs(outputs)
