"""Parse a listing of a project file: a fence with `include=`, or MyST's {literalinclude}."""

import re

from markdown_it.rules_block import StateBlock

from vcreport.document.nodes import Listing
from vcreport.document.patterns import compile_lazily
from vcreport.parser.link_targets import resolve_project_path
from vcreport.parser.rules.attributes import Attributes, parse_attributes, parse_option_lines
from vcreport.parser.rules.kinds import remove_solution_class
from vcreport.parser.rules.state import (
    create_error,
    get_line,
    get_line_offset,
    get_parser_env,
    push_block,
    push_container,
    push_inline,
)
from vcreport.templating.sentinels import unmask_text

_OPENING = compile_lazily(
    r"(?P<fence>`{3,}|~{3,}|:{3,}) *(?:\{literalinclude\} *(?P<path>.*)"
    r"|(?P<language>[\w+#-]*) *(?P<braces>\{(?:[^`]*\s)?include\s*=[^`]*\}))"
)
_SELECTION_KEYS = ("symbol", "lines", "start-at", "start-after", "end-at", "end-before")
# These only change the appearance of code in other tools.
_IGNORED_KEYS = (
    "linenos",
    "lineno-start",
    "lineno-match",
    "emphasize-lines",
    "dedent",
    "code-line-numbers",
    "startFrom",
    "filename",
)
_LINE_RANGES = compile_lazily(r"(?:(?:[1-9]\d{0,6}(?:-\d{0,7})?|-[1-9]\d{0,6})(?:, ?|\Z))+")


def listing(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    match = _OPENING.fullmatch(get_line(state, start))
    if match is None or silent:
        return bool(match)
    attributes = parse_attributes(match["braces"] or "")
    line = start + 1
    if match["braces"] is None:
        attributes.values["include"] = unmask_text(match["path"])
        line = parse_option_lines(state, line, end, attributes)
    line = state.skipEmptyLines(line)
    if line >= end or not re.fullmatch(f"{match['fence']}+", get_line(state, line)):
        message = f"a listing has no text of its own; close it with a line of {match['fence']}"
        raise create_error(state, start, message)
    state.line = line + 1

    _, is_solution = remove_solution_class(f"{{.code {unmask_text(match['braces'] or '')[1:]}")
    is_solution |= "solution" in attributes.classes
    caption = attributes.values.pop("caption", "")
    languages = [match["language"], *(name for name in attributes.classes if name != "solution")]
    language = attributes.values.pop("language", next(filter(None, languages), ""))
    node = _create_listing(state, start, attributes.values, language.lower())
    kind = "solution" if is_solution else "remark" if attributes.name else ""
    meta = {"kind": kind, "attributes": Attributes(attributes.name), "callout": ""}
    with push_container(state, "box" if kind else "wrapper", start, **(meta if kind else {})):
        if kind:
            push_inline(state, caption, get_line_offset(state, start))
        elif caption:
            with push_container(state, "paragraph", start):
                push_inline(state, caption, get_line_offset(state, start))
        push_block(state, "listing", 0, start, node=node)
    return True


def _create_listing(
    state: StateBlock, line: int, options: dict[str, str], language: str
) -> Listing:
    address = options.pop("include", "")
    if "pyobject" in options:
        options["symbol"] = options.pop("pyobject")
    if "start-line" in options or "end-line" in options:
        options["lines"] = f"{options.pop('start-line', 1)}-{options.pop('end-line', '')}"
    selection = {key: value for key, value in options.items() if key not in _IGNORED_KEYS}
    if not address:
        raise create_error(state, line, "this listing names no file")
    for key, value in selection.items():
        if key not in _SELECTION_KEYS:
            message = f"a listing has no option {key}; known: {', '.join(_SELECTION_KEYS)}"
            raise create_error(state, line, message)
        if not value or (key == "lines" and not _LINE_RANGES.fullmatch(value)):
            example = "line numbers, such as 1,5-8" if key == "lines" else "some text of the file"
            raise create_error(state, line, f"invalid {key}={value!r}; write {example}")
    path = resolve_project_path(address, get_parser_env(state).rendered.file)
    suffix = path.rpartition(".")[2].lower()
    return Listing(path, language or {"py": "python"}.get(suffix, suffix), selection)
