"""Rename the LaTeX environments whose titles, captions or kinds Pandoc would discard.

Each becomes a quotation that starts with a marker link; see prelude.tex. A replacement keeps the
number of lines, so that a line of the result has the origin of that line of the source.
"""

import re

from vcreport.importer.document import KIND_BY_KEYWORD, SOLUTION_NAME
from vcreport.importer.latex_source import VERBATIM
from vcreport.latex.macros import Macros
from vcreport.latex.tokens import serialize_tokens

_BRACED = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_THEOREM_DECLARATION = re.compile(
    r"\\(?:sp)?new(?:tcb|md)?theorem(?:env)?\*?\s*(?:\[[^\]]*\])?\{([^{}]+)\}\s*(?:\[[^\]]*\])?\s*"
    rf"{_BRACED}|\\declaretheorem\s*(?:\[([^\]]*)\])?\{{([^{{}}]+)\}}"
)
_FLOAT_KINDS = {
    "figure": "figure",
    "wrapfigure": "figure",
    "marginfigure": "figure",
    "SCfigure": "figure",
    "subfigure": "subfigure",
    "subtable": "subfigure",
    "table": "table",
    "wraptable": "table",
    "algorithm": "algorithm",
    "algorithmic": "steps",
}
# These only set the layout.
_WRAPPER_NAMES = (
    "abstract center flushleft flushright multicols minipage boxedminipage columns column small "
    "footnotesize framed mdframed shaded tcolorbox samepage spacing adjustbox titlepage appendices "
    "frame"
)
_LAYOUT_ARGUMENT_COUNTS = {"wrapfigure": 2, "wraptable": 2} | dict.fromkeys(
    (
        "subfigure",
        "subtable",
        "multicols",
        "minipage",
        "boxedminipage",
        "column",
        "spacing",
        "adjustbox",
    ),
    1,
)
_LIST_NAMES = {
    "description": "itemize",
    "compactitem": "itemize",
    "compactenum": "enumerate",
    "inparaenum": "enumerate",
    "questions": "enumerate",
}
# The lists of the exam class, with the marker of the first item.
_EXAM_LIST_MARKERS = {"parts": "(a)", "subparts": "(i)"} | dict.fromkeys(
    ("choices", "oneparchoices", "checkboxes", "oneparcheckboxes"), "(A)"
)
_BEAMER_BLOCKS = ("block", "alertblock", "exampleblock")
_ENVIRONMENT_DELIMITER = re.compile(rf"{VERBATIM}|\\(?P<side>begin|end)\s*\{{(?P<name>[^{{}}]+)\}}")
_COUNTER_SAMPLES = {"alph": "a", "Alph": "A", "roman": "i", "Roman": "I", "arabic": "1"}
_SOLUTION_FLAG = r"[a-zA-Z]*(?i:solution|answer|soln)[a-zA-Z]*"
_REPLACEMENTS = {
    r"\\item[ \t]*\[": r"\\item\\vcreportitem[",
    r"\\(paragraph|subparagraph|part|caption)\*": r"\\\1",
    r"\\hyperref\[[^\[\]]*\](?=\{[^{}]*\\(?:eq)?ref\b)": "",
    r"\\color(\{[\w!]+\})\{": r"\\textcolor\1{",
    r"\\f(?:rame)?box(?=\{[\s%]*\\(?:parbox|begin|includegraphics))": "",
    r"\\begin\{frame\}(?:\[[^\]\n]*\])?\{": r"\\begin{frame}\\frametitle{",
    r"\\begin\{subequations\}": r"\\[\g<0>",
    r"\\end\{subequations\}": r"\g<0>\\]",
    r"(?<!\\def)(?<!command)\\(?i:solution|answer|soln?|ans)(?=[ \t]*\{)": r"\\vcreportsolution",
    rf"\\(?:iftoggle|ifbool)\{{(?:hide|no){_SOLUTION_FLAG}\}}": r"\\vcreportunlesssolution",
    rf"\\(?:iftoggle|ifbool)\{{{_SOLUTION_FLAG}\}}": r"\\vcreportifsolution",
}


class EnvironmentKinds:
    """Decides the block kind of each environment, from the declarations in a document."""

    def __init__(self, source: str, macros: Macros) -> None:
        self.labels: dict[str, str] = {}
        # Pandoc keeps these as raw LaTeX, unless they are renamed.
        self.unknown_names: set[str] = set()
        self._macros = macros
        self._kinds: dict[str, str] = {}
        for name, label, options, thmtools_name in _THEOREM_DECLARATION.findall(source):
            option = re.search(r"\b(?:name|title)=([^,]+)", options)
            label = label or (option[1] if option else thmtools_name.capitalize())
            label = re.sub(r"\\(?:text\w+|bf|it|sc|protect)\b|[\\{}]", "", label).strip(" .:")
            self._declare_theorem(name or thmtools_name, label)

    def _declare_theorem(self, name: str, label: str) -> None:
        keyword = label.lower().removesuffix("name")
        if SOLUTION_NAME.search(name) or SOLUTION_NAME.search(label):
            kind = "solution"
        elif keyword in KIND_BY_KEYWORD:
            kind = KIND_BY_KEYWORD[keyword]
        else:
            spelling = keyword if keyword.isascii() else name.lower()
            kind = re.sub("[^a-z]", "", spelling) or "theorem"
        self.labels[kind] = label
        self._kinds[name] = kind

    def get_kind(self, name: str) -> str:
        """Return the kind of the environment `name`, or "" if Pandoc is to read it."""
        base_name = name.rstrip("*")
        definition = self._macros.get(f"\\begin{{{name}}}")
        opening = serialize_tokens(definition.body) if definition else ""
        opening_words = re.findall(r"(?<![\\\w])\w+", opening)
        if name in self._kinds:
            return self._kinds[name]
        if any(map(SOLUTION_NAME.search, (name, *opening_words))):
            return "solution"
        if name in _BEAMER_BLOCKS:
            return "remark"
        if base_name in _WRAPPER_NAMES.split():
            return "wrapper"
        kind = _FLOAT_KINDS.get(base_name) or KIND_BY_KEYWORD.get(base_name.lower(), "")
        return kind or ("unknown" if name in self.unknown_names else "")

    def format_opening(self, name: str, kind: str) -> str:
        """Return the replacement of the opening of `name`, which also consumes its arguments."""
        opening = f"\\begin{{quote}}\\href{{vcreport:block:{kind}:{name}}}{{}}\\par"
        definition = self._macros.get(f"\\begin{{{name}}}")
        if kind == "wrapper" or kind in _FLOAT_KINDS.values():
            count = _LAYOUT_ARGUMENT_COUNTS.get(name.rstrip("*"), 0)
            return opening + "\\vcreportoptions" + "with" * count + " "
        if name in _BEAMER_BLOCKS or (
            definition and len(definition.parameter_delimiters) > (definition.default is not None)
        ):
            return opening + "\\vcreportrequiredtitle "
        return opening + "\\vcreporttitle "


def insert_markers(text: str, kinds: EnvironmentKinds) -> str:
    """Return `text` with its environments, and some commands, renamed to those of prelude.tex."""

    def replace_delimiter(match: re.Match[str]) -> str:
        name = match["name"]
        if name in _LIST_NAMES:
            return f"\\{match['side']}{{{_LIST_NAMES[name]}}}"
        if name in _EXAM_LIST_MARKERS:
            is_opening = match["side"] == "begin"
            return f"\\{match['side']}{{enumerate}}" + f"[{_EXAM_LIST_MARKERS[name]}]" * is_opening
        kind = name and kinds.get_kind(name)
        if not kind:
            return match[0]
        return kinds.format_opening(name, kind) if match["side"] == "begin" else "\\end{quote}"

    if "\\begin{questions}" in text:
        text = re.sub(r"\\(?:question|(?:sub)?part|choice)\b", r"\\item\\vcreportoptions", text)
        text = re.sub(r"(?i)\\correctchoice\b", r"\\item\\vcreportcorrectchoice", text)
    for pattern, replacement in _REPLACEMENTS.items():
        text = _replace_outside_code(text, pattern, replacement)
    text = re.sub(
        r"(?<=\\begin\{enumerate\}\[)[^\]\n]*\\(alph|Alph|roman|Roman|arabic)\*[^\]\n]*",
        lambda match: f"({_COUNTER_SAMPLES[match[1]]})",
        text,
    )
    return _ENVIRONMENT_DELIMITER.sub(replace_delimiter, text)


def _replace_outside_code(text: str, pattern: str, replacement: str) -> str:
    return re.sub(
        f"{pattern}|(?P<code>{VERBATIM})",
        lambda match: match["code"] or match.expand(replacement),
        text,
    )
