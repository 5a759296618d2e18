r"""Join a LaTeX file and its \input files into one text, without the parts that TeX skips.

Pandoc does not read these files when it preserves unknown commands. It also keeps the comments in
a formula, and reads both branches of \ifnum, which would publish an author's hidden notes.
"""

import operator
import re
from pathlib import Path

from msgspec import Struct

from vcreport.errors import InputError
from vcreport.importer.document import SOLUTION_NAME
from vcreport.importer.locations import Origin, SourceText
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import decode_text

MAX_SOURCE_BYTES = 10 * 2**20
VERBATIM = (
    r"\\begin\{(?P<verbatim>[vV]erbatim\*?|lstlisting|minted)\}(?s:.*?)\\end\{(?P=verbatim)\}"
    r"|\\(?:verb\*?|lstinline)(?P<delimiter>[^a-zA-Z\s\[{]).*?(?P=delimiter)"
    r"|\\(?:url|href)\{[^{}\n]*\}"
)
_TOKEN = re.compile(
    rf"{VERBATIM}|(?P<comment>%.*)"
    r"|\\begin\{(?P<environment>[^{}]+)\}"
    r"|\\excludecomment\{(?P<excluded>[^{}]+)\}"
    r"|\\(?P<loader>input|include|subfile|usepackage|RequirePackage|documentclass)\s*"
    r"(?:\[[^\[\]]*\]\s*)?\{(?P<files>[^{}#\\]+)\}"
    r"|\\input[ \t]+(?P<bare_file>[\w./-]+)"
    r"|\\(?:sub)?import\*?\{(?P<directory>[^{}#\\]*)\}\{(?P<imported_file>[^{}#\\]+)\}"
    r"|\\newif\s*\\if(?P<flag>[a-zA-Z@]+)"
    r"|\\(?:def|(?:re)?newcommand)\s*\{?\\(?P<macro>[a-zA-Z]+)(?:\}?\{(?P<value>-?\d+)\}|\})?"
    r"|\\ifnum\s*(?P<left>\\[a-zA-Z]+|\d+)\s*(?P<relation>[<=>])\s*(?P<right>\\[a-zA-Z]+|\d+)"
    r"|\\ifdefined\s*\\(?P<defined>[a-zA-Z]+)|\\ifx\s*\\(?P<undefined>[a-zA-Z]+)\s*\\undefined"
    r"|\\end\{document\}|\\(?P<command>[a-zA-Z@]+)|\\.|[{}]"
)
_RELATIONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
# These start with "if", but take arguments and have no \fi.
_NON_CONDITIONAL = re.compile(r"iff|ifthenelse|if(?:toggle|bool\w*|str\w+|blank|(?:cs)?(?:un)?def)")
_LOADED_SUFFIXES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls"}
_MAX_INPUT_DEPTH = 20
_MAX_INPUT_COUNT = 2000


class _Conditional(Struct):
    r"""An open \if. `value` is None if it is unknown; then both branches are kept."""

    value: bool | None
    # The branch that is a solution, where True is the one before \else.
    solution_branch: bool | None = None
    branch: bool = True


def read_source_text(path: Path) -> str:
    file = SourceFile.from_path(path, str(path))
    return decode_text(file.read_bytes(MAX_SOURCE_BYTES), str(path))


def read_latex_source(path: Path) -> SourceText:
    reader = _SourceReader(path.parent)
    reader.read_file(path, ())
    return SourceText("".join(reader.parts), reader.origins)


class _SourceReader:
    def __init__(self, root_directory: Path) -> None:
        self.parts: list[str] = []
        self.origins: list[Origin] = []
        self._root_directory = root_directory
        self._flags = {"true": True, "false": False}
        self._macro_values: dict[str, int | None] = {}
        self._excluded_environments = {"comment"}
        self._conditionals: list[_Conditional] = []
        self._loaded_paths: list[Path] = []
        self._character_count = 0
        self._brace_depth = 0
        self._has_preamble = False
        self._has_document = False

    def read_file(self, path: Path, parents: tuple[Path, ...]) -> None:
        text = read_source_text(path)
        self._loaded_paths.append(path)
        self._character_count += len(text)
        if self._character_count > MAX_SOURCE_BYTES or len(self._loaded_paths) > _MAX_INPUT_COUNT:
            message = f"the input exceeds the limit of 10 MB or {_MAX_INPUT_COUNT} files"
            raise InputError(message, str(path))
        line, position = 1, 0
        if not self.origins:
            self.origins.append(Origin(path, 1))
            self._has_preamble = bool(re.search(r"^[^%\n]*\\begin\{document\}", text, re.MULTILINE))
        self._append_text("%\n", Origin(path, 0))
        while token := _TOKEN.search(text, position):
            self._append_text(text[position : token.start()], Origin(path, line))
            line += text.count("\n", position, token.start())
            position = token.end()
            origin = Origin(path, line)
            name = token["environment"]
            if name in self._excluded_environments and not SOLUTION_NAME.search(name):
                _, terminator, rest = text[position:].partition(f"\\end{{{name}}}")
                position = len(text) - len(rest) if terminator else len(text)
            elif token[0].endswith("{document}") and self._brace_depth and not self._has_document:
                # It is part of a definition.
                pass
            elif token[0] in ("\\endinput", "\\end{document}"):
                if self._is_active() and not self._has_unknown_condition():
                    return
            elif name == "document":
                # A subfile repeats the main file's \begin{document}.
                self._append_text("" if self._has_document else token[0], origin)
                self._has_document |= self._is_active()
            elif not self._apply_conditional(token, origin) and self._is_active():
                self._apply_token(token, origin, (*parents, path))
            line += text.count("\n", token.start(), position)
        self._append_text(text[position:], Origin(path, line))

    def _is_active(self) -> bool:
        return all(entry.value in (None, entry.branch) for entry in self._conditionals)

    def _has_unknown_condition(self) -> bool:
        return any(entry.value is None for entry in self._conditionals)

    def _append_text(self, text: str, origin: Origin) -> None:
        if self._is_active():
            self.parts.append(text)
            for index in range(text.count("\n")):
                self.origins.append(Origin(origin.path, origin.line + index + 1))

    def _apply_token(self, token: re.Match[str], origin: Origin, parents: tuple[Path, ...]) -> None:
        command = token["command"] or ""
        flag = re.fullmatch(r"(.+)(true|false)", command)
        if token["comment"]:
            self._append_text("%", origin)
        elif token["excluded"]:
            self._excluded_environments.add(token["excluded"])
        elif token["flag"]:
            self._flags[token["flag"]] = False
        elif flag and flag[1] in self._flags:
            # Within braces, the assignment is part of a definition, or is local.
            if not self._brace_depth:
                self._flags[flag[1]] = flag[2] == "true"
        elif token["loader"] in _LOADED_SUFFIXES:
            for name in re.sub("%.*", "", token["files"]).split(","):
                path = self._root_directory / (name.strip() + _LOADED_SUFFIXES[token["loader"]])
                if path.is_file() and path not in self._loaded_paths:
                    self._include_file(path, origin, parents)
        elif name := token["files"] or token["bare_file"] or token["imported_file"]:
            name = str(Path(token["directory"] or "", name.strip().strip('"')))
            directories = (self._root_directory, origin.path.parent)
            paths = [base / (name + suffix) for base in directories for suffix in (".tex", "")]
            if input_path := next(filter(Path.is_file, paths), None):
                self._include_file(input_path, origin, parents)
            else:
                self._append_text(f"\\input{{{name}}}", origin)
        else:
            if token["macro"]:
                self._macro_values[token["macro"]] = int(token["value"]) if token["value"] else None
            self._brace_depth += (token[0] == "{") - (token[0] == "}")
            self._append_text(token[0], origin)

    def _include_file(self, path: Path, origin: Origin, parents: tuple[Path, ...]) -> None:
        if len(parents) > _MAX_INPUT_DEPTH:
            message = f"{path} includes itself, or \\input nests over {_MAX_INPUT_DEPTH} deep"
            raise InputError(message, str(origin.path), origin.line)
        conditional_count = len(self._conditionals)
        self.read_file(path, parents)
        del self._conditionals[conditional_count:]
        self._append_text("%\n", Origin(origin.path, origin.line - 1))

    def _apply_conditional(self, token: re.Match[str], origin: Origin) -> bool:
        r"""Handle `token` if it is an \if, \else or \fi, and return whether it is one."""
        command = token["command"] or ""
        if command in ("else", "fi") and self._conditionals:
            conditional = self._conditionals[-1]
            if conditional.branch == conditional.solution_branch:
                self._append_text("\\end{solution}", origin)
            conditional.branch = False
            if command == "fi":
                self._conditionals.pop()
        elif token[0].startswith("\\if") and not _NON_CONDITIONAL.fullmatch(command):
            conditional = self._create_conditional(token)
            self._conditionals.append(conditional)
        else:
            return False
        if conditional.value is None and conditional.solution_branch is None:
            self._append_text(token[0], origin)
        elif command != "fi" and conditional.branch == conditional.solution_branch:
            self._append_text("\\begin{solution}{}", origin)
        return True

    def _create_conditional(self, token: re.Match[str]) -> _Conditional:
        operand = token["defined"] or token["undefined"] or token["left"]
        name = operand.lstrip("\\") if operand else token["command"].removeprefix("if")
        # In a preamble, such a condition selects definitions. Elsewhere it encloses a solution.
        is_in_text = self._brace_depth > 0 or self._has_document or not self._has_preamble
        if SOLUTION_NAME.search(name) and is_in_text:
            is_negated = bool(token["undefined"]) or (token["relation"], token["right"]) == (
                "=",
                "0",
            )
            return _Conditional(None, is_negated == name.lower().startswith(("hide", "no")))
        if token["relation"]:
            left, right = (
                int(text) if text.isdigit() else self._macro_values.get(text[1:])
                for text in token.group("left", "right")
            )
            if left is None or right is None:
                return _Conditional(None)
            return _Conditional(_RELATIONS[token["relation"]](left, right))
        if operand:
            return _Conditional((name in self._macro_values) == bool(token["defined"]))
        return _Conditional(self._flags.get(name))
