"""Select the variables and inline values of a chapter's cells that its prose can read."""

import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from vcreport.errors import InputError
from vcreport.parser.cells.outputs import MAX_OUTPUT_CHARACTERS, clean_text
from vcreport.results.model import Claim, Outcome, Table
from vcreport.results.storing import serialize_outcome

# Every variable is stored, so that the prose can read another one without a new run.
MAX_VARIABLE_ITEMS = 2_000


def select_variables(namespace: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the variables that can be stored, and why each of the others cannot."""
    values, reasons = {}, {}
    for name, value in namespace.items():
        if name.startswith("_") or isinstance(value, ModuleType | Claim):
            continue
        try:
            value = _convert_pandas(value)
            if _count_items(value) > MAX_VARIABLE_ITEMS:
                raise InputError(
                    f"{name} is an iterator, or has more than {MAX_VARIABLE_ITEMS:,} items; "
                    "assign the part that the text needs to a variable"
                )
            serialize_outcome(Outcome({name: value}), "")
            values[name] = value
        except InputError as error:
            reasons[name] = error.message
        except Exception:
            # Any attribute of a user's object may raise.
            reasons[name] = f"{name} is a {type(value).__name__}, which cannot be stored"
    return values, reasons


def convert_inline_value(value: Any) -> tuple[Any, bool]:
    """Return an inline expression's value as a number or text, and whether that is Markdown."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            if math.isfinite(value):
                # A float32 has fewer digits than the double that it converts to.
                return value if isinstance(value, numbers.Rational) else float(str(value)), False
    for method in ("_repr_markdown_", "_repr_latex_"):
        text = getattr(value, method)() if hasattr(type(value), method) else None
        if is_markdown := isinstance(text, str):
            break
    text = clean_text(str(text if is_markdown else value))
    if len(text) > MAX_OUTPUT_CHARACTERS:
        raise InputError(f"this value is longer than {MAX_OUTPUT_CHARACTERS:,} characters")
    return text, is_markdown


def _convert_pandas(value: Any) -> Any:
    """Convert a small series or data frame to a dict, so that it keeps its labels."""
    is_labelled = type(value).__module__.startswith("pandas") and hasattr(value, "to_dict")
    return value.to_dict() if is_labelled and value.size <= MAX_VARIABLE_ITEMS else value


def _count_items(value: Any) -> int:
    """Count the items in `value`, up to just above the limit. An iterator may never end."""
    item_count, pending = 0, [value]
    while pending and item_count <= MAX_VARIABLE_ITEMS:
        item = pending.pop()
        if isinstance(item, Table):
            item = item.rows
        elif dataclasses.is_dataclass(item) and not isinstance(item, type):
            item = [getattr(item, field.name) for field in dataclasses.fields(item)]
        if isinstance(item, Iterator):
            return MAX_VARIABLE_ITEMS + 1
        if isinstance(item, str):
            item_count += len(item) // 100
        elif isinstance(item, int):
            item_count += item.bit_length() // 100
        elif isinstance(item, Mapping | list | tuple | range):
            item_count += len(item)
            if item_count <= MAX_VARIABLE_ITEMS:
                pending += item.values() if isinstance(item, Mapping) else item
        elif isinstance(shape := getattr(item, "shape", None), tuple):
            item_count += math.prod(shape) if shape else 0
    return item_count
