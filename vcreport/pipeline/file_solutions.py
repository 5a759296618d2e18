"""Remove the solutions from a text file or notebook that is published for students."""

import json
import re
from typing import Any

from vcreport.diagnostics import DiagnosticCollector
from vcreport.document.nodes import Text
from vcreport.document.patterns import compile_lazily
from vcreport.errors import InputError
from vcreport.transforms.solution_code import strip_solution_code
from vcreport.transforms.solution_labels import find_label_comment, match_label

_KEYWORD = compile_lazily(r"solution|answer|hidden.?test|mark.?scheme|解|答|\\u89e3|\\u7b54")
_MARKDOWN_SOLUTION = compile_lazily(
    r"(?i)(?::::|```\{|<summary).{0,80}(?:solution|answer|解答|答案)"
)


def _may_have_solutions(content: bytes) -> bool:
    """Return whether `content` is text, and has a word that occurs in the mark of a solution."""
    return b"\0" not in content and bool(_KEYWORD.search(content.decode(errors="replace").lower()))


def strip_file_solutions(content: bytes, path: str) -> bytes:
    """Return `content` without its solutions. Raise InputError if the end of one is unclear."""
    if not _may_have_solutions(content):
        return content
    if path.lower().endswith(".ipynb"):
        try:
            return _strip_notebook(content, path)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            message = "this is not a notebook of format 4; open and save it in Jupyter"
            raise InputError(message, path) from None
    # Bytes that are not UTF-8 are preserved.
    text = content.decode(errors="surrogateescape")
    placeholder = "pass" if path.lower().endswith(".py") else ""
    public_text = strip_solution_code(text, path, placeholder=placeholder)
    if number := find_label_comment(public_text):
        comment = public_text.split("\n")[number - 1]
        message = (
            "this may start a solution that students would see; "
            "put it between comments BEGIN SOLUTION and END SOLUTION, or reword it"
        )
        raise InputError(message, path, text.count("\n", 0, text.find(comment)) + 1)
    return public_text.encode(errors="surrogateescape")


def _strip_notebook(content: bytes, path: str) -> bytes:
    notebook = json.loads(content)
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
    placeholder = "pass" if language == "python" else ""
    cells = []
    for number, cell in enumerate(notebook["cells"], 1):
        try:
            if not _is_solution_cell(cell, path):
                cells.append(_strip_cell(cell, path, placeholder))
        except InputError as error:
            raise InputError(f"cell {number}: {error.message}", path) from None
    if cells == notebook["cells"]:
        return content
    # Any output, and the state of any widget, may have been computed by a solution.
    for cell in cells:
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
    notebook.get("metadata", {}).pop("widgets", None)
    return f"{json.dumps(notebook | {'cells': cells}, indent=1, ensure_ascii=False)}\n".encode()


def _is_solution_cell(cell: dict[str, Any], path: str) -> bool:
    from vcreport.parser.cells import options
    from vcreport.parser.cells.notebook import get_metadata_options

    values = get_metadata_options(cell.get("metadata", {}))
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        lines = source.splitlines()
        option_lines = options.split_option_lines(lines, is_myst=False)
        # nbdev's directives, such as "#| export", are not YAML mappings.
        yaml_text = "\n".join(line if ":" in line else "" for line in option_lines)
        values |= options.load_yaml_mapping(yaml_text, path, 1)
        if options.starts_with_solution_comment("\n".join(lines[len(option_lines) :])):
            return True
    return options.convert_options(values, source, path, 1, DiagnosticCollector()).solution


def _strip_cell(cell: dict[str, Any], path: str, placeholder: str) -> dict[str, Any]:
    source = "".join(cell["source"])
    is_code = cell["cell_type"] == "code"
    public_source = strip_solution_code(source, path, placeholder=placeholder if is_code else "")
    if find_label_comment(public_source) if is_code else _has_typed_solution(public_source):
        message = 'this cell may contain a solution; give it the tag "solution", or reword it'
        raise InputError(message, path)
    if public_source == source:
        return cell
    stripped = cell | {"source": public_source.splitlines(keepends=True)}
    stripped.pop("attachments", None)
    return stripped


def _has_typed_solution(markdown: str) -> bool:
    """Return whether `markdown` has a solution block, or text after a line's label."""
    lines = re.sub(r"\*+|(?m:^[#> ]+)", "", markdown).strip().splitlines()
    for number, line in enumerate(lines, 1):
        label = match_label([Text(line)])
        if label and not line[0].islower() and (number < len(lines) or line[label.end() :]):
            return True
    return bool(_MARKDOWN_SOLUTION.search(markdown))
