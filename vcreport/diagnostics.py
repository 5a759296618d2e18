"""Warnings and errors as data, and the collector that gathers them during a build."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Severity = Literal["info", "warning", "error"]


class Diagnostic(NamedTuple):
    """A problem to report to the author. `hint` says how to fix it."""

    message: str
    file: str | None = None
    line: int | None = None
    hint: str = ""
    severity: Severity = "warning"

    def __str__(self) -> str:
        location = ":".join(str(part) for part in (self.file, self.line) if part)
        text = f"{self.message}; {self.hint}" if self.hint else self.message
        return f"{location}: {text}" if location else text


class DiagnosticCollector:
    """Collects diagnostics in the order of their first report, and drops duplicates."""

    def __init__(self) -> None:
        self._diagnostics: dict[Diagnostic, None] = {}

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._diagnostics)

    def add_warning(
        self, message: str, file: str | None = None, line: int | None = None, *, hint: str = ""
    ) -> None:
        self._diagnostics[Diagnostic(message, file, line, hint)] = None

    def add_info(self, message: str, file: str | None = None) -> None:
        """Report a fact that needs no action, such as the number of students in a roster."""
        self._diagnostics[Diagnostic(message, file, severity="info")] = None

    def add_all(self, diagnostics: Iterable[Diagnostic]) -> None:
        self._diagnostics.update(dict.fromkeys(diagnostics))
