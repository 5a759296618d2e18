"""Define the Jinja filters that format values as text. They compute no new values."""

import re
from collections.abc import Iterable
from typing import Any

from jinja2 import Undefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from vcreport.document.patterns import compile_lazily
from vcreport.document.spacing import choose_separator
from vcreport.errors import InputError
from vcreport.results.exact import Stored, as_decimal
from vcreport.results.notation import in_full, significant
from vcreport.results.tracing import TracedEstimate
from vcreport.templating.sentinels import SENTINEL, mask_text

_STORED_NUMBER = compile_lazily(r"-?\d+(\.\d+(e[-+]\d+)?|/\d+)?")


def format_value(value: Any) -> str:
    """Return the text that `{{ value }}` prints."""
    if isinstance(value, str):
        # A number that does not fit a double is stored as text. Format its sign and exponent.
        needs_formatting = _STORED_NUMBER.fullmatch(value) and (
            "e" in value or value.startswith("-")
        )
        return in_full(value) if needs_formatting else value
    if isinstance(value, Undefined):
        # This raises, unless the value comes from an inline `if` with no `else`.
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return in_full(_require_number(value))


def _require_number(value: Any) -> Stored:
    """Return `value` as a stored number, or raise an error that says what it is instead."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, TracedEstimate):
        value = value["estimate"]
    if isinstance(value, int | float) or (
        isinstance(value, str) and _STORED_NUMBER.fullmatch(value)
    ):
        return value
    if isinstance(value, dict):
        raise InputError(f"this is a table of values; choose one of {', '.join(list(value)[:12])}")
    description = "no value under these settings" if value is None else type(value).__name__
    raise InputError(f"expected a number or text, but found {description}")


def num(value: Any, digits: int = 3) -> str:
    """Format a number with `digits` significant digits."""
    return significant(_require_number(value), digits)


def percent(value: Any, digits: int = 3) -> str:
    """Format a fraction as a percentage, with extra digits if it would wrongly round to 100%."""
    fraction = as_decimal(_require_number(value))
    percentage = str((fraction * 100).normalize())
    text = significant(percentage, digits)
    while re.fullmatch(r"100\.?0*", text) and fraction != 1:
        digits += 1
        text = significant(percentage, digits)
    return f"{text}%"


def interval(value: Any, digits: int = 3) -> str:
    """Format an estimate's confidence interval as [low, high]."""
    return "[" + ",\xa0".join(num(value[bound], digits) for bound in ("low", "high")) + "]"


def point(value: Any) -> str:
    """Format a list as coordinates in parentheses, and any other value as usual."""
    return (
        "(" + ",\xa0".join(map(format_value, value)) + ")"
        if isinstance(value, list)
        else format_value(value)
    )


@pass_context
def listing(context: Context, items: Iterable[Any]) -> str:
    """Join `items` with the comma and the conjunction of the chapter's language."""
    labels = context.parent["labels"]["page"]
    values = list(items)
    is_markdown = any(isinstance(item, Markup) for item in values)

    def format_item(item: Any) -> str:
        formatted = format_value(item)
        return mask_text(formatted) if is_markdown and not isinstance(item, Markup) else formatted

    *leading_items, text = list(map(format_item, values)) or [""]
    if leading_items:
        conjunction = labels["and"]
        space_before = choose_separator(SENTINEL.sub("", leading_items[-1]), conjunction)
        space_after = choose_separator(conjunction, SENTINEL.sub("", text))
        text = "".join(
            [labels["comma"].join(leading_items), space_before, conjunction, space_after, text]
        )
    return Markup(text) if is_markdown else text


FILTERS = {function.__name__: function for function in (num, percent, interval, point, listing)}
