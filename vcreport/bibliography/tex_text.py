"""Convert the LaTeX of one field to runs of Unicode text, emphasis, formulas and links."""

import re
from collections.abc import Iterator
from typing import Any
from unicodedata import normalize
from urllib.parse import quote

from msgspec.structs import replace
from pylatexenc import latex2text, latexwalker, macrospec

from vcreport.bibliography.exporter_quirks import restore_latex
from vcreport.bibliography.model import Run, merge_runs
from vcreport.errors import InputError

_EMPHASIS_COMMANDS = ("emph", "textit", "textsl", "mkbibemph", "mkbibitalic")
_EMPHASIS_SWITCHES = ("em", "it", "itshape", "sl", "slshape")
_FONT_COMMANDS = (
    "textbf",
    "textsc",
    "texttt",
    "textsf",
    "textrm",
    "textup",
    "textnormal",
    "mbox",
    "text",
)
_QUOTE_COMMANDS = ("enquote", "mkbibquote")
_SCRIPT_OPERATORS = {"textsuperscript": "^", "textsubscript": "_"}
_IGNORED_COMMANDS = (
    "bf",
    "sc",
    "tt",
    "rm",
    "sf",
    "scshape",
    "bfseries",
    "relax",
    "protect",
    "/",
    "-",
    "@",
)
_SYMBOLS = {"S": "§", "slash": "/", "hyphen": "-", "emdash": "—", "endash": "–", "textsurd": "√"}
_SYMBOLS |= {"textless": "<", "textgreater": ">", "textbar": "|", "textunderscore": "_"}
_SYMBOLS |= {"textbraceleft": "{", "textbraceright": "}", "textquotedbl": '"', "textminus": "−"}
_SYMBOLS |= dict.fromkeys(("par", "space", "thinspace", "nobreakspace", "newblock"), " ")
_SYMBOLS |= {name: name for name in ("TeX", "LaTeX", "BibTeX")}
# The accents that pylatexenc lacks, as combining characters.
_ACCENTS = {"textcommabelow": "\u0326", "textcommaabove": "\u0312", "textogonekcentered": "\u0328"}
# A URL, in which ~ and -- are literal, with the command that already has it as an argument.
_BARE_URL = re.compile(
    r"(\\(?:url|href)\s*\{[^{}]*\})|(?:https?|ftp)://(?:[!#%-\[\]-z|~]|\\[_%&#]|\\~(?:\{\})?)+"
    r"(?<![.,;:)'])"
)
_ONE_ARGUMENT_COMMANDS = (
    *_ACCENTS,
    *_EMPHASIS_COMMANDS,
    *_FONT_COMMANDS,
    *_QUOTE_COMMANDS,
    *_SCRIPT_OPERATORS,
    "noopsort",
    "unicode",
    "url",
)

_LATEX_CONTEXT = latexwalker.get_default_latex_context_db()
_LATEX_CONTEXT.add_context_category(
    "bibliography",
    macros=[
        *(macrospec.MacroSpec(name, "{") for name in _ONE_ARGUMENT_COMMANDS),
        macrospec.MacroSpec("href", "{{"),
    ],
    prepend=True,
)
_TEXT_CONVERTER = latex2text.LatexNodes2Text()


def convert_latex_to_runs(latex: str) -> list[Run]:
    """Convert a field's LaTeX to NFC-normalized runs. Raise `InputError` if it is invalid."""
    # Exporters leave % and & unescaped, and never mean a comment or a column separator.
    latex = re.sub(r"(?<!\\)[%&]", r"\\\g<0>", _BARE_URL.sub(_mark_url, restore_latex(latex)))
    try:
        walker = latexwalker.LatexWalker(latex, _LATEX_CONTEXT, tolerant_parsing=False)
        runs = merge_runs(list(_convert_nodes(walker.get_latex_nodes()[0], emphasis=False)))
    # pylatexenc raises the last two for a command with a missing argument.
    except (latexwalker.LatexWalkerError, RecursionError, LookupError, AttributeError):
        raise InputError("a $ or { is not closed, or a command is missing its argument") from None
    return [replace(run, text=normalize("NFC", run.text)) for run in runs]


def unescape_url(latex: str) -> str:
    """Unescape a URL or identifier, which an exporter may have escaped as if it were text."""
    for command, character in (("\\url", ""), ("\\textunderscore", "_"), ("\\textasciitilde", "~")):
        latex = latex.replace(f"{command} ", character).replace(command, character)
    return latex.translate(str.maketrans("", "", "\\{}")).strip()


def make_link(text: str, url: str) -> Run:
    """Return a run of `text` that links to `url` if its scheme is http, https or ftp."""
    if not url.lower().startswith(("http://", "https://", "ftp://")):
        return Run(text)
    return Run(text, url=quote(url, safe="%/:?#[]@!$&'()*+,;=~"))


def _mark_url(match: re.Match[str]) -> str:
    return match[1] or f"\\url{{{match[0]}}}"


def _convert_nodes(nodes: list[Any], *, emphasis: bool) -> Iterator[Run]:
    for node in nodes:
        if isinstance(node, latexwalker.LatexGroupNode):
            yield from _convert_nodes(node.nodelist, emphasis=emphasis)
        elif isinstance(node, latexwalker.LatexMathNode):
            yield Run(_get_source(node.nodelist), math=True)
        elif not isinstance(node, latexwalker.LatexMacroNode):
            is_chars = isinstance(node, latexwalker.LatexCharsNode)
            yield Run(node.chars if is_chars else _TEXT_CONVERTER.node_to_text(node), emphasis)
        elif node.macroname in _EMPHASIS_SWITCHES:
            emphasis = True
        elif node.macroname not in (*_IGNORED_COMMANDS, "noopsort"):
            yield from _convert_command(node, emphasis=emphasis)


def _convert_command(node: Any, *, emphasis: bool) -> Iterator[Run]:
    name = node.macroname
    arguments = list(filter(None, node.nodeargd.argnlist)) if node.nodeargd else []
    if name in (*_EMPHASIS_COMMANDS, *_FONT_COMMANDS):
        yield from _convert_nodes(arguments, emphasis=emphasis or name in _EMPHASIS_COMMANDS)
    elif name in _QUOTE_COMMANDS:
        yield from (
            Run("“", emphasis),
            *_convert_nodes(arguments, emphasis=emphasis),
            Run("”", emphasis),
        )
    elif name in _ACCENTS:
        yield from _convert_nodes(arguments, emphasis=emphasis)
        yield Run(_ACCENTS[name], emphasis)
    elif name in _SCRIPT_OPERATORS:
        yield Run(f"{{}}{_SCRIPT_OPERATORS[name]}{{\\text{_get_source(arguments)}}}", math=True)
    elif name == "ensuremath":
        yield Run(_get_source(arguments), math=True)
    elif name in ("url", "href"):
        url = unescape_url(_get_source(arguments[:1]))
        yield make_link(_TEXT_CONVERTER.nodelist_to_text(arguments[1:]) or url, url)
    elif name == "unicode" and re.fullmatch(r"\{\d{1,5}\}", _get_source(arguments)):
        yield Run(chr(int(unescape_url(_get_source(arguments)))), emphasis)
    elif "cite" in name or name.endswith("ref"):
        raise InputError(f"an entry cannot contain \\{name}; replace it with its text")
    elif text := _SYMBOLS.get(name) or _TEXT_CONVERTER.node_to_text(node):
        yield Run(text, emphasis)
    elif (
        name.startswith("text")
        and (letter := _TEXT_CONVERTER.latex_to_text(f"\\{name[4:]}")).isalpha()
    ):
        # A text-mode letter such as \textalpha.
        yield Run(letter, emphasis)
    else:
        raise InputError(f"unknown command \\{name}; replace it with its text")


def _get_source(nodes: list[Any]) -> str:
    return "".join(node.latex_verbatim() for node in nodes)
