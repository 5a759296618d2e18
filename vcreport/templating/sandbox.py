"""Configure Jinja: sandboxed, strict about undefined names, and with file and line in errors."""

import traceback
from collections.abc import Collection, Iterator, Sized
from contextlib import contextmanager, suppress
from typing import Any

from jinja2 import StrictUndefined, TemplateNotFound, TemplateSyntaxError, Undefined
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from vcreport.errors import InputError, VcreportError
from vcreport.project.toml_files import suggest_name

_MAX_RESULT_SIZE = 1_000_000


class Sandbox(ImmutableSandboxedEnvironment):
    """A deterministic Jinja environment in which templates cannot modify their data."""

    intercepted_binops = frozenset(["*", "**"])

    def __init__(self, **options: Any) -> None:
        super().__init__(undefined=StrictUndefined, autoescape=True, **options)
        # These are random, and builds must be reproducible.
        del self.filters["random"], self.globals["lipsum"]

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Limit the size of a product or power, since a short expression could exhaust memory."""
        for operand, multiplier in ((left, right), (right, left)):
            size = len(operand) if isinstance(operand, Sized) else 0
            if operator == "**" and isinstance(left, int) and multiplier is right:
                size = left.bit_length()
            if isinstance(multiplier, int) and size * multiplier > _MAX_RESULT_SIZE:
                raise InputError(f"the result of this {operator} is too large to print")
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Look up a dict key before a method, so that `claim.values` is the claim's values."""
        if isinstance(obj, dict):
            # Do not test with `in` first: a traced table would record that as a separate read.
            with suppress(KeyError):
                return obj[attribute]
            if not hasattr(obj, attribute):
                return self._create_undefined(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict) and isinstance(argument, str | int | float):
            with suppress(KeyError):
                return obj[argument]
            return self._create_undefined(obj, str(argument))
        return super().getitem(obj, argument)

    def _create_undefined(self, mapping: dict[Any, Any], key: str) -> Undefined:
        hint = f"{key!r} is undefined; {suggest_name(key, list(map(str, mapping)))}"
        return self.undefined(hint, mapping, key)


@contextmanager
def translate_template_errors(files: Collection[str]) -> Iterator[None]:
    """Convert an exception raised in one of the template `files` to an InputError at its line."""
    try:
        yield
    except TemplateSyntaxError as error:
        file = error.filename or next(iter(files))
        raise InputError(f"invalid Jinja: {error.message}", file, error.lineno) from None
    except Exception as error:
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if frame.filename in files]
        if not frames or (isinstance(error, VcreportError) and error.file):
            raise
        message = error.message if isinstance(error, VcreportError) else str(error)
        if isinstance(error, TemplateNotFound):
            message = f"cannot include {error.name!r}"
        raise InputError(message, frames[-1].filename, frames[-1].lineno) from None
