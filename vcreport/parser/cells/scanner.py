"""Take the cells and inline expressions out of a chapter's text, before Jinja sees it.

Each cell becomes an empty fence with its index, and each expression a lookup in `cells`. Every
line keeps its number.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from vcreport.cache.fingerprints import compute_pseudonym
from vcreport.diagnostics import DiagnosticCollector
from vcreport.errors import InputError
from vcreport.parser.cells.options import (
    convert_options,
    get_default_options,
    load_yaml_mapping,
    split_option_lines,
    starts_with_solution_comment,
)
from vcreport.project.cells import (
    CELL_LANGUAGES,
    INCLUDE_PATTERN,
    PLACEHOLDER_LANGUAGE,
    PYTHON_NAMES,
    CellOutput,
    CodeCell,
    ProgramStep,
    ScannedChapter,
    resolve_included_path,
)
from vcreport.templating.sentinels import UNCOUNTED_NEWLINE

# The MyST directives whose body is not Markdown.
_VERBATIM_DIRECTIVES = ("code", "code-block", "sourcecode", "math", "raw", "eval-rst")
_FENCE = re.compile(r"((?:[ \t>]|(?:[-+*]|\d+[.)]) )*)(`{3,}(?!.*`)|~{3,})\s*(.*)")
# A line under which Markdown may be indented.
_CONTAINER_START = re.compile(r"\s|[-+*:(（{`~\\]|\w{1,3}[.)、]|!!!|\?\?\?|\[\^")
_DIRECTIVE = re.compile(r"\{([a-zA-Z][\w:-]*)(?:[\s,]+([^{}]*))?\}\s*(\S*).*")
_INLINE_SYNTAX = re.compile(
    r"\\.|(?P<comment><!--|\{#(?:\s|$))|(?P<role>\{eval\})?(?<!`)(?P<ticks>`++)(?P<code>.+?)"
    r"(?<!`)(?P=ticks)(?!`)"
)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
# Quarto's authors define their macros in a hidden block. Definitions print nothing anyway.
_HIDDEN_DEFINITIONS = re.compile(
    r"(?m)^:::+ *\{?\.?(?:content-)?hidden\b.*\n"
    r"((?:[ \t]*+(?:\$\$ *|(?:%|\\(?:(?:re)?newcommand|def|DeclareMath)).*)?\n)*+):::+ *$"
)
_MAX_INCLUDE_COUNT = 200
# The keys of front matter that are read here, or that select a kernel in other tools.
_CELL_KEYS = re.compile(
    r"(?:execute|jupyter|jupytext|kernelspec|engine|mystnb|resources|format|code-fold"
    r"|echo|eval|output|include|warning|error)\s*:"
)


def scan_chapter(text: str, file: str, included_texts: Mapping[str, str] = {}) -> ScannedChapter:
    """`included_texts` are those of the files that `text` may include, by path."""
    scanner = CellScanner(file, included_texts)
    scanner.scan_markdown(text)
    return scanner.get_result()


class CellScanner:
    """Collects the text and the cells of one file, in order."""

    def __init__(self, file: str, included_texts: Mapping[str, str]) -> None:
        self.file = file
        self._included_texts = included_texts
        # The chapter, and the files that are being included.
        self._open_files = [file]
        self._include_count = 0
        self.lines: list[str] = []
        self.front_matter: dict[str, Any] = {}
        self._cells: list[CodeCell] = []
        self._steps: list[ProgramStep] = []
        self._key_counts: Counter[str] = Counter()
        # The inline expressions since the last cell, by their code.
        self._inline_steps: dict[str, ProgramStep] = {}
        self._diagnostics = DiagnosticCollector()
        self._comment_end = ""

    @property
    def should_execute(self) -> bool:
        match self.front_matter:
            case {"execute": False | {"enabled": False}} | {"mystnb": {"execution_mode": "off"}}:
                return False
        return True

    @property
    def kernel_language(self) -> str:
        match self.front_matter:
            case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}}:
                return name
        return "python"

    def get_result(self) -> ScannedChapter:
        self._flush_inline_steps()
        resources = self.front_matter.get("resources") or []
        resources = resources if isinstance(resources, list) else [resources]
        return ScannedChapter(
            "\n".join(self.lines),
            self._cells,
            self._steps,
            list(map(str, resources)),
            included_paths=list(self._included_texts),
            diagnostics=list(self._diagnostics),
        )

    def scan_markdown(self, text: str) -> None:
        """Append `text`, with its cells replaced."""
        if not any(self.lines) and (match := _FRONT_MATTER.match(text)):
            self._scan_front_matter(match)
            text = text[match.end() + 1 :]
        text = _HIDDEN_DEFINITIONS.sub(r"\n\1", text)
        lines = iter(text.split("\n"))
        directive_fences: list[str] = []
        for line in lines:
            fence = None if self._comment_end else _FENCE.fullmatch(line)
            if fence and _is_indented_code(line, self.lines):
                self.lines.append(line)
            elif not self._comment_end and (include := re.fullmatch(INCLUDE_PATTERN, line)):
                self._include_file(include[2], include[1])
            elif fence is None:
                self.lines.append(self._replace_expressions(line, len(self.lines) + 1))
            elif directive_fences and _is_closing_fence(line, directive_fences[-1]):
                directive_fences.pop()
                self.lines.append(line)
            elif self._scan_fence(fence, lines):
                directive_fences.append(fence[2])

    def add_cell(
        self,
        lines: list[str],
        language: str,
        options: dict[str, Any],
        *,
        prefix: str = "",
        is_myst: bool = False,
        stored_outputs: list[CellOutput] | None = None,
        stored_error: str = "",
    ) -> None:
        """Append a placeholder for a cell with `lines`, which takes two more lines than those."""
        fence_line = len(self.lines) + 1
        option_lines = split_option_lines(lines, is_myst=is_myst)
        comment_options = load_yaml_mapping("\n".join(option_lines), self.file, fence_line + 1)
        values = get_default_options(self.front_matter) | options | comment_options
        code_lines = lines[len(option_lines) :]
        code = "\n".join(code_lines).strip("\n").rstrip()
        if starts_with_solution_comment(code):
            values["solution"] = True
        cell_options = convert_options(values, code, self.file, fence_line, self._diagnostics)
        blank_count = next((index for index, line in enumerate(code_lines) if line), 0)
        code_line = fence_line + 1 + len(option_lines) + blank_count
        language = "python" if language.lower() in PYTHON_NAMES else language.lower()

        allowed_error = "BaseException" if cell_options.error else stored_error
        key, outputs = "", []
        if language == "python" and self.should_execute:
            if cell_options.eval and code:
                self._flush_inline_steps()
                key = self._create_key(f"output-{compute_pseudonym(code)[:6]}")
                self._steps.append(
                    ProgramStep(key, code, code_line, False, allowed_error, self._included_file)
                )
        elif cell_options.eval:
            outputs = stored_outputs or []
            if self.should_execute:
                message = f"this {language} cell did not run"
                hint = "only Python runs; add the option eval: false to show it as it is"
                self._diagnostics.add_warning(message, self.file, fence_line, hint=hint)
        cell_options = replace(
            cell_options,
            fig_cap=self._replace_in_caption(cell_options.fig_cap, fence_line),
            tbl_cap=self._replace_in_caption(cell_options.tbl_cap, fence_line),
        )
        indentation = re.sub(r"[^\t>]", " ", prefix)
        self.lines.append(f"{prefix}```{PLACEHOLDER_LANGUAGE}{len(self._cells)}")
        self.lines += [indentation] * len(lines) + [f"{indentation}```"]
        self._cells.append(
            CodeCell(
                code,
                language,
                fence_line,
                code_line,
                cell_options,
                key,
                outputs,
                allowed_error=allowed_error,
            )
        )

    def _include_file(self, name: str, indentation: str) -> None:
        """Append the file `name` as one line. Its code keeps its own file and lines for errors."""
        path, line = resolve_included_path(name, self._open_files[0]), len(self.lines) + 1
        self._include_count += 1
        if path not in self._included_texts:
            message = f"there is no {path} to include; name a .qmd or .md file under report/"
            raise InputError(message, self.file, line)
        if path in self._open_files or self._include_count > _MAX_INCLUDE_COUNT:
            message = f"{path} includes itself, or there are over {_MAX_INCLUDE_COUNT} includes"
            raise InputError(message, self.file, line)
        outer_lines, first_index = self.lines, len(self._cells)
        self._open_files.append(path)
        self.file, self.lines = path, []
        self.scan_markdown(self._included_texts[path])
        outer_lines.append(UNCOUNTED_NEWLINE.join(indentation + text for text in self.lines))
        self._open_files.pop()
        self.file, self.lines = self._open_files[-1], outer_lines
        self._cells[first_index:] = [
            replace(cell, line=line, code_line=line) for cell in self._cells[first_index:]
        ]

    @property
    def _included_file(self) -> str:
        return self.file if len(self._open_files) > 1 else ""

    def _scan_front_matter(self, match: re.Match[str]) -> None:
        """Read the front matter, and blank the keys that the chapter's parser need not know."""
        lines = match[0].split("\n")
        first_line = len(self.lines) + match.string.count("\n", 0, match.start(1)) + 1
        cell_lines = []
        is_cell_key = False
        for line in lines:
            if not re.match(r"\s|- |#|$", line):
                is_cell_key = bool(_CELL_KEYS.match(line))
            cell_lines.append(line if is_cell_key else "")
            self.lines.append("" if is_cell_key else line)
        # A title may contain Jinja or LaTeX, which is not valid YAML.
        yaml_text = "\n".join(cell_lines[first_line - 1 - (len(self.lines) - len(lines)) :])
        self.front_matter |= load_yaml_mapping(yaml_text, self.file, first_line)

    def _scan_fence(self, fence: re.Match[str], lines: Iterator[str]) -> bool:
        """Consume a cell or a code block. Return True if `fence` opens a block of Markdown."""
        prefix, markup, info = fence.groups()
        directive = _DIRECTIVE.fullmatch(info)
        keyword = directive[1].lower() if directive else ""
        is_cell = keyword in ("code-cell", *CELL_LANGUAGES)
        if directive and not is_cell and keyword not in _VERBATIM_DIRECTIVES:
            self.lines.append(self._replace_expressions(fence[0], len(self.lines) + 1))
            return True
        body = []
        for line in lines:
            body.append(line)
            if _is_closing_fence(line, markup, len(prefix)):
                break
        if not (directive and is_cell):
            self.lines += [fence[0], *body]
            return False
        is_nested = any(re.fullmatch(rf"{markup} ?\{{\w.*", line.strip()) for line in body)
        if is_nested or not body or not _is_closing_fence(body[-1], markup, len(prefix)):
            message = f"this cell is not closed by a line of {markup}"
            raise InputError(message, self.file, len(self.lines) + 1)
        is_myst = keyword == "code-cell"
        self.add_cell(
            [re.sub(rf"\A[ \t>]{{0,{len(prefix)}}}", "", line) for line in body[:-1]],
            (directive[3] or self.kernel_language) if is_myst else keyword,
            _parse_header_options(directive[2] or ""),
            prefix=prefix,
            is_myst=is_myst,
        )
        return False

    def _replace_expressions(self, text: str, line: int) -> str:
        """Return `text` with its inline expressions replaced, except those in comments."""
        parts, position = [], 0
        while True:
            start = position
            if self._comment_end:
                if (comment_end := text.find(self._comment_end, position)) < 0:
                    break
                start, self._comment_end = comment_end, ""
            match = _INLINE_SYNTAX.search(text, start)
            if match is None:
                break
            replacement, code = match[0], match["code"] or ""
            if match["comment"]:
                self._comment_end = "-->" if match[0] == "<!--" else "#}"
            elif self.should_execute and (match["role"] or code.startswith("{python} ")):
                key = self._add_inline_step(code.removeprefix("{python} ").strip(), line)
                replacement = f'{{{{ cells["{key}"] }}}}'
            parts += [text[position : match.start()], replacement]
            position = match.end()
        return "".join(parts) + text[position:]

    def _replace_in_caption(self, caption: str | list[str], line: int) -> list[str]:
        captions = caption if isinstance(caption, list) else [caption]
        captions = [self._replace_expressions(" ".join(text.split()), line) for text in captions]
        self._comment_end = ""
        return captions

    def _add_inline_step(self, code: str, line: int) -> str:
        if code not in self._inline_steps:
            name = code if code.isidentifier() else compute_pseudonym(code)[:6]
            key = self._create_key(f"inline-{name}")
            self._inline_steps[code] = ProgramStep(
                key, code, line, is_inline=True, file=self._included_file
            )
        return self._inline_steps[code].key

    def _flush_inline_steps(self) -> None:
        # They are sorted, since a translation may use them in another order.
        self._steps += (step for _, step in sorted(self._inline_steps.items()))
        self._inline_steps = {}

    def _create_key(self, name: str) -> str:
        self._key_counts[name] += 1
        return name if self._key_counts[name] == 1 else f"{name}.{self._key_counts[name]}"


def _is_indented_code(line: str, previous_lines: list[str]) -> bool:
    """Return whether `line` is indented by four spaces, and is in no list item or other block."""
    if not line.startswith(("    ", "\t")):
        return False
    parents = (text for text in reversed(previous_lines) if text[:4].expandtabs(4)[:4].strip())
    return not _CONTAINER_START.match(next(parents, ""))


def _is_closing_fence(line: str, markup: str, indent: int | None = None) -> bool:
    """Return whether `line` closes a fence of `markup` that starts in the column `indent`."""
    text = line.lstrip(" \t>")
    is_indented = indent is not None and len(line) - len(text) >= indent + 4
    return text.startswith(markup) and not text.rstrip().strip(markup[0]) and not is_indented


def _parse_header_options(header: str) -> dict[str, Any]:
    """Return the options in a header such as {python .solution} or {python, echo=FALSE}."""
    pairs = re.findall(r"""([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s,]+))""", header)
    options: dict[str, Any] = {name: "".join(values) for name, *values in pairs}
    if classes := re.findall(r"(?<!\S)\.([\w-]+)", header):
        options["classes"] = " ".join(classes)
    return options
