"""Describe code that a build ran. A cached build needs this, but not the analysis."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from vcreport.cache.file_state import FileDependency
from vcreport.document.patterns import compile_lazily
from vcreport.project.cells import ProgramStep

_IPYTHON_COMMAND = compile_lazily(r"(?m)^([ \t]*(?:\w+ *= *)?)((?:%%?|!)[A-Za-z].*)")


class Computation(Struct, frozen=True):
    """One run of a demo, or one drawing of a figure."""

    file: str
    # The globals of `file` that vcreport called. An empty name stands for all of them.
    entry_names: Sequence[str]
    # The files that it read, including the project's Python.
    files: Sequence[FileDependency]
    # The dotted keys of the settings that it read. An empty key stands for all of them.
    settings: Sequence[str] = ()
    # The file and name of each function that vcreport called on its behalf.
    implicit_entry_points: Sequence[tuple[str, str]] = ()
    # The script that ran, if `file` is not a Python file.
    source: str | None = None


def join_cells(steps: Iterable[ProgramStep], *, keep_line_numbers: bool = False) -> str:
    """Return a chapter's cells as one script, in which each IPython command is a call."""
    lines: list[str] = []
    for step in steps:
        if step.is_inline:
            continue
        if keep_line_numbers:
            lines += [""] * (step.line - 1 - len(lines))
        lines += _IPYTHON_COMMAND.sub(_convert_command, step.code).splitlines()
    return "\n".join(lines)


def _convert_command(match: re.Match[str]) -> str:
    return f"{match[1]}ipython({match[2].partition(' #')[0]!a})"
