"""Read a cell's options, as Quarto and MyST write them, and their defaults in front matter."""

import re
from typing import Any

import msgspec
import yaml
from msgspec.structs import fields, replace

from vcreport.diagnostics import DiagnosticCollector
from vcreport.document.names import make_anchor
from vcreport.errors import InputError
from vcreport.parser.rules.kinds import is_solution_title
from vcreport.project.cells import CellOptions
from vcreport.project.toml_files import suggest_name

OPTION_NAMES = [field.encode_name for field in fields(CellOptions)]
# The options that front matter can set for all cells.
_DEFAULT_NAMES = ("echo", "eval", "output", "include", "warning", "error", "code-fold")
_TEXT_NAMES = ("label", "fig-cap", "fig-alt", "tbl-cap", "code-summary")
# These only control layout, caching or an editor in other tools.
_IGNORED_NAME = re.compile(
    r"(?:fig|out|tbl|layout|lst|code|cap|column)(?:-.*)?|cache|freeze|message|results|class(?:es)?"
    r"|id|name|panel|collapsed?|scrolled|slideshow|vscode|colab|jupyter|mystnb|execution"
    r"|editable|deletable|trusted|executeInfo|outputId|ExecuteTime|pycharm|nbgrader|linenos"
)
_OPTIONS_BY_TAG: dict[str, dict[str, bool]] = {
    "remove-input": {"echo": False},
    "remove-output": {"output": False},
    "remove-cell": {"include": False},
    "remove-stderr": {"warning": False},
    "hide-input": {"code_fold": True},
    "raises-exception": {"error": True},
    "skip-execution": {"eval": False},
}
_SOLUTION_TAG = re.compile(r"(?:.*[- ])?(?:solutions?|answers?)(?:[- ].*)?|解答|答案")
_FIRST_COMMENT = re.compile(r"\s*(?:#+|//|%+|--) *(?:@title|@markdown)?([^\n:：{]*)[:：]?")
_SOLUTION_REGION = re.compile(r"(?im)^\W*BEGIN[ _-]*SOLUTION")
# nbgrader puts these in place of a solution.
_NBGRADER_STUB = re.compile(r"YOUR CODE HERE\s+raise NotImplementedError|\AYOUR ANSWER HERE\s*\Z")
_OPTION_LINE = re.compile(r"(?:#|//|%%|--) ?\| ?(.*)")
_MYST_OPTION_LINE = re.compile(r":([\w-]+:(?: .*)?)")


def load_yaml_mapping(text: str, file: str, line: int) -> dict[str, Any]:
    """Parse `text`, which starts at `line` of `file`."""
    try:
        mapping = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"invalid YAML: {getattr(error, 'problem', error)}; "
            "write key: value, with single quotes around a value that has a colon or a backslash",
            file,
            line + (mark.line if mark else 0),
        ) from None
    if not isinstance(mapping, dict):
        raise InputError(
            "write each option as key: value, with a space after the colon", file, line
        )
    return {str(key): value for key, value in mapping.items()}


def split_option_lines(lines: list[str], *, is_myst: bool) -> list[str]:
    """Return the YAML of the leading option lines, with one item for each line."""
    if is_myst and lines[:1] == ["---"] and "---" in lines[1:]:
        return ["", *lines[1 : lines.index("---", 1)], ""]
    yaml_lines: list[str] = []
    for line in lines:
        match = _OPTION_LINE.fullmatch(line) or (is_myst and _MYST_OPTION_LINE.fullmatch(line))
        if not match and (line.strip() or any(yaml_lines)):
            break
        yaml_lines.append(match[1] if match else "")
    return yaml_lines


def get_default_options(front_matter: dict[str, Any]) -> dict[str, Any]:
    """Return the cell options that `front_matter` sets: at the top, for HTML or under execute."""
    formats = front_matter.get("format")
    html_format = formats.get("html") if isinstance(formats, dict) else None
    defaults: dict[str, Any] = {}
    for table in (front_matter, html_format, front_matter.get("execute")):
        if isinstance(table, dict):
            defaults |= {name: table[name] for name in _DEFAULT_NAMES if name in table}
    return defaults


def convert_options(
    values: dict[str, Any], source: str, file: str, line: int, diagnostics: DiagnosticCollector
) -> CellOptions:
    """Validate the options in `values` of a cell with `source`, and apply their tags."""
    values = {re.sub("[._]", "-", name): value for name, value in values.items()}
    for name in values:
        if name not in OPTION_NAMES and not _IGNORED_NAME.fullmatch(name):
            hint = suggest_name(name, OPTION_NAMES)
            diagnostics.add_warning(f"the cell option {name} is ignored", file, line, hint=hint)
    known = {name: values[name] for name in OPTION_NAMES if values.get(name) is not None}
    known = _get_myst_figure_options(values) | known
    for name in _TEXT_NAMES:
        if isinstance(known.get(name), int | float):
            known[name] = str(known[name])
    if isinstance(known.get("tags"), str):
        known["tags"] = re.findall(r"[^\s,]+", known["tags"])
    try:
        options = msgspec.convert(known, CellOptions, strict=False)
    except msgspec.ValidationError as error:
        name = re.findall(r"\$\.([\w-]+)", str(error))[-1]
        expected = (
            "text" if name in _TEXT_NAMES else "a list" if name == "tags" else "true or false"
        )
        raise InputError(f"the cell option {name} must be {expected}", file, line) from None

    tags = [tag.lower().replace("_", "-") for tag in options.tags]
    for tag in tags:
        options = replace(options, **_OPTIONS_BY_TAG.get(tag, {}))
    classes = re.findall(r"[\w-]+", f"{values.get('class', '')} {values.get('classes', '')}")
    is_solution = options.solution or any(map(_SOLUTION_TAG.fullmatch, (*tags, *classes)))
    is_solution |= is_solution_title(options.code_summary) or _is_nbgrader_solution(values, source)
    return replace(options, label=make_anchor(options.label), solution=is_solution, tags=tags)


def starts_with_solution_comment(code: str) -> bool:
    """Return whether `code` has content after a first comment such as "# Solution:"."""
    comment = _FIRST_COMMENT.match(code)
    return bool(comment and is_solution_title(comment[1]) and code[comment.end() :].strip())


def _is_nbgrader_solution(values: dict[str, Any], source: str) -> bool:
    """Return whether nbgrader would replace all of `source`, and has not done so yet."""
    metadata = values.get("nbgrader")
    is_marked = isinstance(metadata, dict) and bool(metadata.get("solution"))
    return is_marked and not (_SOLUTION_REGION.search(source) or _NBGRADER_STUB.search(source))


def _get_myst_figure_options(values: dict[str, Any]) -> dict[str, Any]:
    """Return the caption, name and alternative text that MyST-NB has under `mystnb`."""
    options = {}
    myst_options = values.get("mystnb")
    for table, key, name in (
        ("figure", "caption", "fig-cap"),
        ("figure", "name", "label"),
        ("image", "alt", "fig-alt"),
    ):
        match myst_options.get(table) if isinstance(myst_options, dict) else None:
            case dict(entries) if key in entries:
                options[name] = entries[key]
    return options
