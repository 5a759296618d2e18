"""Translate a LaTeX preamble to the plain definitions that Pandoc can expand.

Pandoc never reads the preamble itself: one unusual line of a style file would stop it.
"""

import re
from pathlib import Path

from vcreport.latex.macros import Macro, Macros, parse_preamble
from vcreport.latex.tokens import Item, Token, flatten_items, serialize_tokens

# \let\old\phi keeps the built-in \phi under this suffix, if \phi is then redefined.
BUILTIN_SUFFIX = "vcreportbuiltin"
# A document's redefinitions of these only change their appearance.
_STRUCTURE_COMMANDS = re.compile(
    r"\\(?:chapter|(?:sub)*section|title|author|date|maketitle|item|label|(?:eq|auto|[cC])?ref"
    r"|cite[pt]?|footnote|emph|href|url|par|includegraphics|input|begin|end|qed|qedhere"
    r"|(?:begin|end)\{(?:itemize|enumerate|quote|document|equation|align|tabular)\})"
)
# These set the layout. Pandoc would take a group that follows one as its argument.
_LAYOUT_COMMANDS = (
    "noindent indent centering raggedright raggedleft smallskip medskip bigskip newpage clearpage "
    "cleardoublepage maketitle titlepage tableofcontents listoffigures listoftables frontmatter "
    "mainmatter backmatter printindex tiny scriptsize footnotesize small normalsize large Large "
    "LARGE huge Huge normalfont protect xspace ignorespaces unskip leavevmode sloppy vfill pause "
    "phantomsection makeatletter makeatother qed qedhere FloatBarrier selectfont"
)


def parse_definitions(preamble: str, file: str) -> Macros:
    """Return the macros of `preamble`, except those that redefine the document's structure."""
    macros = parse_preamble(preamble.replace("\\renewenvironment", "\\newenvironment"), file)
    return Macros(
        {name: macros[name] for name in macros if not _STRUCTURE_COMMANDS.fullmatch(name)}
    )


def select_formula_macros(macros: Macros) -> Macros:
    r"""Return the colours, and the macros that Pandoc cannot expand, as those with \@ifstar."""
    return Macros({name: macro for name, macro in macros.items() if not _is_plain(name, macro)})


def format_definitions(macros: Macros, body: str) -> str:
    """Return the definitions that Pandoc needs for `body`. A later one replaces an earlier one."""
    lines = [f"\\def\\{name}{{}}" for name in _LAYOUT_COMMANDS.split()]
    if "\\begin{algorithmic}" in body:
        definitions = _read_definitions("algorithmic.tex")
        names = re.findall(r"^\\def\\(\w+)", definitions, re.MULTILINE)
        aliases = [f"\\let\\{name.upper()}\\{name}" for name in names]
        lines += [definitions, *aliases]
    elif "\\begin{algorithm" in body:
        lines.append(_read_definitions("algorithm2e.tex"))
    prelude = _read_definitions("prelude.tex")
    for name, macro in macros.items():
        if _is_plain(name, macro) and f"\\newcommand{{{name}}}" not in prelude:
            lines.append(_format_definition(name, macro, macros))
    return "\n".join([*lines, prelude])


def _read_definitions(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _is_plain(name: str, macro: Macro) -> bool:
    """Return whether `macro` is a command or an environment that uses no TeX internals."""
    texts = [name, *(token.text for token in flatten_items(macro.body))]
    uses_internals = any(re.match(r"\\(\w*@\w|mathpalette)", text) for text in texts)
    return name.startswith("\\") and not macro.starred and not uses_internals


def _format_definition(name: str, macro: Macro, macros: Macros) -> str:
    body = _format_tokens(macro.body, macros)
    signature = f"[{len(macro.parameter_delimiters)}]"
    if macro.default is not None:
        signature += f"[{_format_tokens(macro.default, macros)}]"
    if name.startswith("\\end{"):
        return ""
    if name.startswith("\\begin{"):
        ending = _format_tokens(macros[name.replace("begin", "end", 1)].body, macros)
        return f"\\renewenvironment{name[6:]}{signature}{{{body}}}{{{ending}}}"
    if macro.default is not None:
        return f"\\renewcommand{{{name}}}{signature}{{{body}}}"
    parameters = "".join(macro.prefix_tokens)
    for number, delimiter in enumerate(macro.parameter_delimiters, 1):
        parameters += f"#{number}{''.join(delimiter)}"
    return f"\\def{name}{parameters}{{{body}}}"


def _format_tokens(items: list[Item], macros: Macros) -> str:
    tokens = []
    for token in flatten_items(items):
        text, marker, _ = token.text.partition("\0")
        if marker and text in macros and text[1:].isalpha():
            text += BUILTIN_SUFFIX
        tokens.append(Token(text, token.line))
    return serialize_tokens(tokens)
