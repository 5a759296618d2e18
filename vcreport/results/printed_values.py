"""Decide whether the text that an expression printed shows the values that it read.

`{{ roots | sum }}` reads every root and shows none of them, so none may be published.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from operator import getitem
from unicodedata import normalize

from vcreport.results.exact import as_decimal
from vcreport.results.model import Json, StoredEstimate
from vcreport.results.tracing import SIZE_KEY, KeyPath

# A number after NFKC, which turns 1.2×10⁻³ into 1.2×10−3. The sign is ignored.
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)(?:(?:e|\s*(?:×|\\times)\s*10\^?\{?)([-−+]?\d{1,9}))?")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(?:[, ]|\\,|\{,\})(?=\d{3}(?!\d))")


def select_printed_paths(data: Json, text: str, sources: Sequence[KeyPath]) -> list[KeyPath]:
    """Return the `sources` in `data` if `text` shows every value among them, and else none."""
    printed = _PrintedText(text)
    paths = []
    for path in sources:
        if path[0] not in data or path[-1] is SIZE_KEY:
            continue
        try:
            value = reduce(getitem, path, data)
        except (LookupError, TypeError):
            continue
        if all(map(printed.shows_value, _iter_scalars(value))):
            paths.append(path)
        elif type(value) is not dict:
            return []
    return paths


def _iter_scalars(value: Json) -> Iterator[Json]:
    if isinstance(value, list) or type(value) is dict:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iter_scalars(item)
    else:
        yield value


class _PrintedText:
    def __init__(self, text: str) -> None:
        self._text = normalize("NFKC", text).casefold()
        # The printed numbers, by the power of ten of their last digit.
        self._numbers: dict[int, set[Decimal]] = {}
        for spelling in {self._text, _DIGIT_SEPARATOR.sub("", self._text)}:
            for digits, exponent in _NUMBER.findall(spelling):
                power = int(exponent.replace("−", "-") or 0)
                for shift in (0, -2) if "%" in text else (0,):
                    number = Decimal(f"{digits}e{power + shift}")
                    self._numbers.setdefault(int(number.as_tuple().exponent), set()).add(number)

    def shows_value(self, value: Json) -> bool:
        """Return whether the text contains `value`, or a number that it rounds to."""
        if isinstance(value, StoredEstimate):
            return any(self.shows_value(value[part]) for part in ("estimate", "low", "high"))
        if isinstance(value, bool) or not isinstance(value, int | float):
            if normalize("NFKC", str(value)).casefold() in self._text:
                return True
            if not isinstance(value, str):
                return False
        # A string may be a stored fraction, or a number beyond the range of floats.
        with suppress(ArithmeticError, ValueError):
            number = as_decimal(value).copy_abs()
            for power, printed in self._numbers.items():
                half_unit = Decimal(f"5e{power - 1}")
                if number in printed or any(abs(number - other) <= half_unit for other in printed):
                    return True
        return False
