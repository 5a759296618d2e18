"""Read the code that a listing shows, unless it is private."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath
from textwrap import dedent

from vcreport.document.emoji import EMOJI
from vcreport.document.nodes import CodeBlock, Listing, Text
from vcreport.errors import InputError
from vcreport.fonts import require_glyphs
from vcreport.pipeline.context import BuildContext
from vcreport.project.options import SOLUTIONS_NAME
from vcreport.project.secret import get_secret
from vcreport.project.sources import SETTINGS_FILE
from vcreport.project.toml_files import suggest_name
from vcreport.project.variants import get_roster_path
from vcreport.transforms.solution_code import find_solution_parts

_MAX_LINES = 2000
_MIN_SECRET_LENGTH = 8
_DEFINITION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def read_listing(context: BuildContext, listing: Listing, file: str) -> str:
    """Return the code of `listing`, which is in the chapter `file`."""
    try:
        code = _read_public_file(context, listing)
        lines = [
            Text(text, line=number) for number, text in enumerate(re.findall(r".*\n", code), 1)
        ]
        selected = _select_lines(lines, listing)
    except InputError as error:
        raise (error if error.file else InputError(error.message, file, listing.line)) from None
    if listing.omits_solutions:
        # A region may start before the selected lines.
        private_lines = set(find_solution_parts(CodeBlock(children=[*lines]), listing.source))
        selected = [line for line in selected if line not in private_lines]
    if len(selected) > _MAX_LINES:
        message = (
            f"a listing may have at most {_MAX_LINES} lines; select some with symbol= or lines="
        )
        raise InputError(message, file, listing.line)
    text = "".join(line.text for line in selected)
    if not re.fullmatch(r"[ -~\n\t]*", text):
        require_glyphs(EMOJI.sub("", text), listing.source, [line.line for line in selected])
    return (dedent(text) if listing.selection else text).strip("\n") + "\n"


def _read_public_file(context: BuildContext, listing: Listing) -> str:
    """Return the text of the listing's file, with a final newline."""
    sources, path = context.sources, listing.source
    if not path.startswith("report/"):
        raise InputError(f"a listing's file must be under report/, not at {path}; move it there")
    if path not in sources:
        known = [name for name in sources.user_files if name.endswith(PurePosixPath(path).suffix)]
        raise InputError(f"there is no file {path}; {suggest_name(path, known)}")
    # Comparing contents also finds a link to a private file, and a copy of one.
    checksum = sources.get_file(path).get_checksum(context.executor.cache)
    for private_path, reason in _iter_private_files(context, listing):
        private_file = sources.user_files.get(private_path)
        if private_file and private_file.get_checksum(context.executor.cache) == checksum:
            subject = path if path == private_path else f"{path} equals {private_path}, which"
            raise InputError(f"{subject} {reason}, so a listing cannot show it")
    text = sources.read_text(path).replace("\f", "")
    secret = get_secret(context.project)
    if len(secret) >= _MIN_SECRET_LENGTH and secret in text:
        raise InputError(f"{path} contains the project's secret, so a listing cannot show it")
    return text.removesuffix("\n") + "\n"


def _iter_private_files(context: BuildContext, listing: Listing) -> Iterator[tuple[str, str]]:
    """Yield the path of each file that `listing` must not show, and the reason."""
    yield SETTINGS_FILE, "has the secret and the seeds of the sheets"
    for spec in context.project.documents:
        yield get_roster_path(spec, context.sources), "is a sheet's roster"
    for path in context.sources.list_chapter_files():
        yield path, "is a chapter's source, with its solutions and comments"
    if listing.omits_solutions:
        yield f"report/demos/{SOLUTIONS_NAME}.py", "computes the solutions"


def _select_lines(lines: list[Text], listing: Listing) -> list[Text]:
    """Apply the listing's options in Sphinx's order. Each selects from the previous one's lines."""
    options = listing.selection
    if "symbol" in options:
        lines = _select_symbol(lines, options["symbol"], listing.source)
    for key in ("start-at", "start-after", "end-at", "end-before"):
        if key not in options:
            continue
        index = next((index for index, line in enumerate(lines) if options[key] in line.text), None)
        if index is None:
            raise InputError(f"{key}: no selected line of {listing.source} has {options[key]!r}")
        index += key in ("start-after", "end-at")
        lines = lines[index:] if key.startswith("start") else lines[:index]
    if "lines" not in options:
        return lines
    selected = []
    for line_range in filter(None, options["lines"].replace(" ", "").split(",")):
        first, dash, last = line_range.partition("-")
        start, stop = int(first or 1), int(last or (len(lines) if dash else first))
        if not start <= stop <= len(lines):
            raise InputError(f"lines: {line_range} is not a range within 1-{len(lines)}")
        selected += lines[start - 1 : stop]
    return selected


def _select_symbol(lines: list[Text], symbol: str, path: str) -> list[Text]:
    """Return the lines of the Python function or class `symbol`, with its decorators."""
    if not path.endswith((".py", ".pyi")):
        raise InputError(f"symbol= needs a Python file, not {path}; select lines with lines=")
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse("".join(line.text for line in lines))
    except SyntaxError as error:
        raise InputError(f"invalid Python: {error.msg}", path, error.lineno) from None
    line_ranges = dict(_iter_definitions(module))
    if symbol not in line_ranges:
        hint = suggest_name(symbol, list(line_ranges))
        raise InputError(f"{path} has no function or class {symbol!r}; {hint}")
    start, stop = line_ranges[symbol]
    # The syntax tree omits the comments at the end of the body.
    body_prefix = re.compile(
        rf"[ \t]{{{len(lines[start].text) - len(lines[start].text.lstrip()) + 1},}}#"
    )
    while stop < len(lines) and body_prefix.match(lines[stop].text):
        stop += 1
    return lines[start:stop]


def _iter_definitions(parent: ast.AST, prefix: str = "") -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield the dotted name and the range of line indices of each function and class."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _DEFINITION_TYPES):
            first_line = min([node.lineno, *(item.lineno for item in node.decorator_list)])
            yield prefix + node.name, (first_line - 1, node.end_lineno or first_line)
            yield from _iter_definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _iter_definitions(node, prefix)
