"""Format stored numbers for display. The same text is valid in prose and in formulas."""

import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal

from vcreport.results.exact import Stored, as_decimal

_ASCII_DIGITS = "-0123456789"
_SUPERSCRIPT_DIGITS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"


def format_superscript(exponent: int) -> str:
    """Format `exponent` in Unicode superscript digits."""
    return str(exponent).translate(str.maketrans(_ASCII_DIGITS, _SUPERSCRIPT_DIGITS))


def convert_superscripts_to_latex(latex: str) -> str:
    """Convert the superscript digits that `significant` writes into LaTeX exponents."""
    to_ascii = str.maketrans(_SUPERSCRIPT_DIGITS, _ASCII_DIGITS)
    return re.sub(
        f"[{_SUPERSCRIPT_DIGITS}]+", lambda match: f"^{{{match[0].translate(to_ascii)}}}", latex
    )


def in_full(value: Stored) -> str:
    """Format `value` with every stored digit, a Unicode minus sign and no trailing ".0".

    A number stored with an exponent is formatted by `significant`, without losing a digit.
    """
    text = str(value)
    if "e" in text:
        return significant(value, len(as_decimal(value).normalize().as_tuple().digits))
    return text.removesuffix(".0").replace("-", "−")


def significant(value: Stored, digits: int = 3) -> str:
    """Format `value` rounded half up to `digits` significant digits.

    An integer of up to nine digits is not rounded. A very small or large number is written like
    1.23×10⁻⁵. A number other than 1 gets extra digits rather than being displayed as 1, since
    sentences compare probabilities with 1.
    """
    number = as_decimal(value)
    if number == number.to_integral_value() and number.adjusted() < 9:
        return str(int(number)).replace("-", "−")
    rounded = _round_significant(number, digits)
    while rounded == 1:
        digits += 1
        rounded = _round_significant(number, digits)
    exponent = rounded.adjusted()
    if -4 <= exponent < max(digits, 6):
        return format(rounded, "f").replace("-", "−")
    mantissa = format(rounded, "e").partition("e")[0].replace("-", "−")
    return f"{mantissa}×10{format_superscript(exponent)}"


def _round_significant(number: Decimal, digits: int) -> Decimal:
    return Context(digits, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX).plus(number)
