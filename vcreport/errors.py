"""The errors that vcreport reports in one line each, without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy

from vcreport.diagnostics import Diagnostic


class VcreportError(Exception):
    """Base class. `file` and `line` locate the cause, if it is in a file.

    If a build found several errors, this is the first, and `diagnostics` lists them all.
    """

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message, file, line)
        self.message, self.file, self.line = message, file, line
        self.later_errors: list[Diagnostic] = []

    @property
    def diagnostics(self) -> list[Diagnostic]:
        first = Diagnostic(self.message, self.file, self.line, severity="error")
        return [first, *self.later_errors]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InputError(VcreportError, ValueError):
    """A setting, chapter, argument or stored file is not valid."""


class BuildError(VcreportError):
    """Valid input could not be built: a theorem claim failed, or a system call did."""


def combine_errors(errors: Iterable[VcreportError]) -> VcreportError:
    """Return a copy of the first of `errors` that also reports the others, without duplicates."""
    first, *others = errors
    diagnostics = dict.fromkeys(item for error in (first, *others) for item in error.diagnostics)
    combined = copy(first) if others else first
    combined.later_errors = list(diagnostics)[1:]
    return combined


def raise_errors(errors: list[VcreportError]) -> None:
    """Raise `errors` as one exception, unless there is none."""
    if errors:
        raise combine_errors(errors)


@contextmanager
def capture_error(errors: list[VcreportError]) -> Iterator[None]:
    """Append an error that the block raises to `errors`, and continue after the block."""
    try:
        yield
    except VcreportError as error:
        errors.append(error)
