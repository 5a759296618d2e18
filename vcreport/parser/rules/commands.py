"""Parse LaTeX commands outside formulas, and Sphinx roles. Reject the unsupported ones."""

import re
import unicodedata

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from vcreport.document.nodes import CitedWork
from vcreport.document.patterns import compile_lazily
from vcreport.parser.rules.citations import normalize_affix
from vcreport.parser.rules.state import (
    emit_container,
    emit_error,
    emit_token,
    find_closer,
    find_span_at,
    get_parser_env,
)
from vcreport.templating.sentinels import unmask_text

_COMMAND = compile_lazily(r"\\([a-zA-Z]+)\*?")
_ARGUMENTS = compile_lazily(r"(?:\[([^\[\]]*)\])?(?:\[([^\[\]]*)\])?\{([^{}]*)\}")
_ROLE = compile_lazily(r"(?:\{([a-z][a-z:-]*)\}|(?<![0-9a-zA-Z]):([a-z]+):)(?=`)")
_CONTROL_SYMBOL = compile_lazily(
    r"""\\(?:(?P<end>\\ *$)|(?P<space>[ ,])|(?P<accent>["'^~=])\{(?P<letter>\w)\})""", re.MULTILINE
)
_DOUBLE_ESCAPED_MATH = compile_lazily(r"\\\\\(.{1,500}?\\\\\)|\\\\\[.{1,2000}?\\\\\]", re.DOTALL)
_BOOKDOWN_REFERENCE = compile_lazily(r"\\@ref\(([^\s()]+)\)")
_TEXT_AND_TARGET = compile_lazily(r"(.*\S)\s*<([^<>]+)>", re.DOTALL)
_COMBINING_ACCENTS = {'"': "\u0308", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304"}
_WINDOWS_PATH = compile_lazily(r"(?:\b[A-Z]:|(?<![^\s(])\.\.?)(?:\\[\w .-]*)*\Z")

_TOKEN_TYPE_BY_COMMAND = {
    "textbf": "strong",
    "emph": "em",
    "textit": "em",
    "textsubscript": "sub",
    "textsuperscript": "sup",
    "footnote": "note",
}
_TEXT_BY_COMMAND = {
    "ldots": "…",
    "dots": "…",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "S": "§",
    "quad": "\u2003",
    "qquad": "\u2003\u2003",
}
# These control spacing and layout, which the stylesheets set.
_IGNORED_COMMANDS = (
    "noindent",
    "smallskip",
    "medskip",
    "bigskip",
    "centering",
    "qed",
    "hfill",
    "maketitle",
)
_PAGE_BREAK_COMMANDS = ("newpage", "pagebreak", "clearpage")
_REFERENCE_COMMANDS = ("ref", "eqref", "autoref", "cref", "Cref", "eq", "numref", "prf:ref")
_NARRATIVE_COMMANDS = ("citet", "textcite", "cite:t")
_CITATION_COMMANDS = (
    "cite",
    "citep",
    "parencite",
    "autocite",
    "cite:p",
    "footcite",
    *_NARRATIVE_COMMANDS,
)
_HINTS = {
    "section": "start the line with ##",
    "subsection": "start the line with ###",
    "item": "start the line with - or 1.",
    "includegraphics": "write ![text](file)",
    "label": "name a block or a heading with {#name}",
    "usepackage": "delete it, and put your commands in report/macros.tex",
}


def control_symbol(state: StateInline, silent: bool) -> bool:
    """Parse a backslash before a symbol, where Markdown and LaTeX would print different text."""
    if match := _BOOKDOWN_REFERENCE.match(state.src, state.pos, state.posMax):
        return _emit_references(state, silent, match[1], match.end())
    if _DOUBLE_ESCAPED_MATH.match(state.src, state.pos, state.posMax):
        return emit_error(state, silent, "write this formula between $ signs", state.posMax)
    match = _CONTROL_SYMBOL.match(state.src, state.pos, state.posMax)
    if match is None or _is_in_windows_path(state):
        return False
    if match["end"]:
        return emit_token(state, silent, "hardbreak", match.end())
    if match["space"]:
        # A \ B is a set difference.
        follows_space = state.src[state.pos - 1 : state.pos].isspace()
        return not follows_space and emit_token(
            state, silent, "character", match.end(), text="\xa0"
        )
    letter = unicodedata.normalize("NFC", match["letter"] + _COMBINING_ACCENTS[match["accent"]])
    return emit_token(state, silent, "character", match.end(), text=letter)


def latex_command(state: StateInline, silent: bool) -> bool:
    """Parse a supported text-mode command, or emit an error with a hint for any other."""
    match = _COMMAND.match(state.src, state.pos, state.posMax)
    if match is None or _is_in_windows_path(state):
        return False
    name = match[1]
    name_end = match.end()
    if name in _TOKEN_TYPE_BY_COMMAND and state.src.startswith("{", name_end):
        end = find_closer(state, name_end + 1, "{", "}")
        if end is None:
            return emit_error(state, silent, f"this \\{name}{{ is not closed by }}", state.posMax)
        return emit_container(
            state, silent, _TOKEN_TYPE_BY_COMMAND[name], (name_end + 1, end), end + 1
        )
    if name in _TEXT_BY_COMMAND or name in _IGNORED_COMMANDS:
        end = name_end + 2 if state.src.startswith("{}", name_end) else name_end
        return emit_token(state, silent, "character", end, text=_TEXT_BY_COMMAND.get(name, ""))
    if name in _PAGE_BREAK_COMMANDS:
        return emit_token(state, silent, "page_break", name_end)

    arguments = _ARGUMENTS.match(state.src, name_end, state.posMax)
    if arguments and name in _REFERENCE_COMMANDS:
        return _emit_references(state, silent, arguments[3], arguments.end())
    if arguments and name in _CITATION_COMMANDS:
        prefix, locator = (
            (arguments[1], arguments[2]) if arguments[2] is not None else ("", arguments[1])
        )
        return _emit_citation(
            state,
            silent,
            name,
            arguments[3],
            arguments.end(),
            normalize_affix(prefix),
            normalize_affix(locator),
        )
    if arguments and name in ("texttt", "url"):
        start, end = (offset - state.pos for offset in arguments.span(3))
        token_type = "code" if name == "texttt" else "url"
        return emit_token(state, silent, token_type, arguments.end(), body=(start, end))
    if arguments and name in ("vspace", "hspace"):
        return emit_token(state, silent, "character", arguments.end(), text=" ")
    if arguments and name == "doi":
        address = f"https://doi.org/{unmask_text(arguments[3])}"
        return emit_container(
            state, silent, "address", arguments.span(3), arguments.end(), address=address
        )
    if arguments and name == "href" and (link_text := _ARGUMENTS.match(state.src, arguments.end())):
        address = unmask_text(arguments[3])
        return emit_container(
            state, silent, "address", link_text.span(3), link_text.end(), address=address
        )
    hint = _HINTS.get(name, "write Markdown here, or put it between $ signs")
    if arguments and name in ("begin", "end"):
        hint = get_environment_hint(state, arguments[3])
    end = name_end
    if arguments and name == "begin":
        # The commands in the environment would only repeat this error.
        closer = state.src.find(f"\\end{{{arguments[3]}}}", name_end, state.posMax)
        end = state.posMax if closer < 0 else closer + len("\\end")
    return emit_error(state, silent, f"\\{name} is LaTeX outside a formula; {hint}", end)


def get_environment_hint(state: StateBlock | StateInline, name: str) -> str:
    """Return what to write instead of the LaTeX environment `name`."""
    if name.rstrip("*") in get_parser_env(state).block_kinds:
        return f"write ::: {name.rstrip('*')}, then its text, then :::"
    return "write a list with - or 1., a table with |, and a block with :::"


def _is_in_windows_path(state: StateInline) -> bool:
    r"""Return whether the backslash is in a path such as C:\notes. One before `name{` never is."""
    match = _COMMAND.match(state.src, state.pos)
    if match and state.src.startswith("{", match.end()):
        return False
    return bool(_WINDOWS_PATH.search(state.src, max(0, state.pos - 200), state.pos))


def sphinx_role(state: StateInline, silent: bool) -> bool:
    """Parse a MyST `{role}` or a reStructuredText `:role:` that precedes a code span."""
    match = _ROLE.match(state.src, state.pos, state.posMax)
    code_span = find_span_at(state, match.end()) if match else None
    if match is None or code_span is None or code_span.kind != "code":
        return False
    name = match[1] or match[2]
    content = state.src[slice(*code_span.body)]
    if name == "math":
        body = tuple(offset - state.pos for offset in code_span.body)
        return emit_token(
            state, silent, "formula", code_span.end, body=body, display=False, name=""
        )
    if name in (*_REFERENCE_COMMANDS, "doc"):
        explicit_text = _TEXT_AND_TARGET.fullmatch(state.src, *code_span.body)
        if explicit_text and "%s" not in content:
            target = unmask_text(explicit_text[2])
            return emit_container(
                state, silent, "reference", explicit_text.span(1), code_span.end, name=target
            )
        content = explicit_text[2] if explicit_text else content
        return _emit_references(state, silent, content, code_span.end)
    if name in _CITATION_COMMANDS:
        return _emit_citation(state, silent, name, content, code_span.end)
    message = (
        f"the role {{{name}}} is not supported; write [text](#name), [@key], $x$ or plain text"
    )
    return emit_error(state, silent, message, code_span.end)


def _emit_references(state: StateInline, silent: bool, name_list: str, end: int) -> bool:
    names = [unmask_text(name.strip()) for name in name_list.split(",")]
    return emit_token(state, silent, "references", end, names=names)


def _emit_citation(
    state: StateInline,
    silent: bool,
    latex_command: str,
    keys: str,
    end: int,
    prefix: str = "",
    locator: str = "",
) -> bool:
    works = [CitedWork(unmask_text(key.strip())) for key in keys.split(",")]
    works[0].prefix = prefix
    works[-1].locator = locator
    return emit_token(
        state, silent, "citation", end, works=works, narrative=latex_command in _NARRATIVE_COMMANDS
    )
