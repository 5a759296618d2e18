"""Classify, format and compare the values stored in results.json."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from vcreport.results.exact import as_decimal
from vcreport.results.model import Json, StoredEstimate

_STORED_NUMBER = re.compile(
    r"-?\d{1,4000}(\.\d{1,4000})?(e[-+]?\d{1,15})?|-?\d{1,200}/[1-9]\d{0,200}", re.ASCII
)
# An integer is stored as a string only above 2⁵³, so these are text: bits, codes and labels.
_DIGIT_STRING = re.compile(r"[01]+|0\d*|\d{1,15}", re.ASCII)


def is_simulated(value: Json) -> bool:
    return isinstance(value, StoredEstimate)


def format_json(value: Json, max_length: int | None = None) -> str:
    """Serialize `value` as in results.json, eliding the middle if it exceeds `max_length`."""
    text = json.dumps(value, ensure_ascii=False)
    if max_length and len(text) > max_length:
        return f"{text[: max_length * 2 // 3]}…{text[-(max_length // 3) :]}"
    return text


def parse_number(value: Json) -> Decimal | None:
    """Convert a number, or a string that encodes one, to a Decimal. Otherwise return None."""
    if isinstance(value, str) and _DIGIT_STRING.fullmatch(value):
        return None
    is_number = isinstance(value, (int, float, str)) and _STORED_NUMBER.fullmatch(str(value))
    return as_decimal(value) if is_number else None


def iter_changed_keys(old: Json, new: Json, prefix: str = "") -> Iterator[tuple[str, Json, Json]]:
    """Yield (dotted key, old value, new value) for each difference between two nested dicts.

    The value of a missing key is None.
    """
    for key in {**old, **new}:
        old_value, new_value = old.get(key), new.get(key)
        if isinstance(old_value, dict) and isinstance(new_value, dict):
            yield from iter_changed_keys(old_value, new_value, f"{prefix}{key}.")
        elif format_json(old_value) != format_json(new_value):
            yield prefix + key, old_value, new_value
