"""Convert between exact rationals, numbers as users enter them, and numbers in results.json."""

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction

from vcreport.errors import InputError

# A number as a user can enter it, including a string such as "2/3".
Real = int | float | str | Fraction | Decimal
# A number as results.json stores it: see `stored`.
Stored = int | float | str

MAX_DIGITS = 100
# A double represents every integer up to this magnitude exactly.
MAX_EXACT_INTEGER = 2**53

_NUMBER_PATTERN = re.compile(r"[-+]?(\d+\s*/\s*\d+|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?)", re.ASCII)


def parse_rational(value: object) -> Fraction:
    """Parse `value` as an exact rational: 0.1 is one tenth, and "2/3" is two thirds.

    Raise InputError unless it is a finite number of at most MAX_DIGITS digits.
    """
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        number = Fraction(int(value.numerator), int(value.denominator))
    else:
        text = str(value).strip()
        if (
            len(text) > 3 * MAX_DIGITS
            or not _NUMBER_PATTERN.fullmatch(text)
            or re.search(r"/\s*0+$", text)
        ):
            raise InputError(
                f"{text[:40]!r} is not a finite number of at most {MAX_DIGITS} digits, "
                'such as 3, 0.25 or "2/3"'
            )
        number = Fraction(text.replace(" ", ""))
    if max(abs(number.numerator), number.denominator) > 10**MAX_DIGITS:
        raise InputError(f"a number may have at most {MAX_DIGITS} digits")
    return number


def stored(number: Fraction) -> Stored:
    """Encode `number` losslessly for results.json.

    Return an int of magnitude at most 2⁵³, or a float whose `repr` equals `number`. Otherwise
    return a string: an integer, a terminating decimal, or a quotient such as "1/3".
    """
    if number.denominator == 1:
        integer = number.numerator
        return integer if abs(integer) <= MAX_EXACT_INTEGER else str(integer)
    if Fraction(repr(float(number))) == number:
        return float(number)
    for decimal_places in range(1, MAX_DIGITS + 1):
        if 10**decimal_places % number.denominator == 0:
            return format(Decimal(f"{number * 10**decimal_places}e-{decimal_places}"), "f")
    return str(number)


def as_decimal(value: Stored) -> Decimal:
    """Convert a stored number of any magnitude to a Decimal. A quotient keeps 28 digits."""
    numerator, _, denominator = str(value).partition("/")
    return Decimal(numerator) / Decimal(denominator) if denominator else Decimal(numerator)


def as_float(value: Stored) -> float:
    """Convert a stored number, including a string such as "1/3", to a float for plotting."""
    return float(as_decimal(value))


def log10(value: Stored) -> float:
    """Return the base-10 logarithm of a non-negative stored number, or -inf for zero.

    It also works for a number outside the range of a double.
    """
    number = as_decimal(value)
    return float(number.log10()) if number else -math.inf
