"""Limits and validation for the sampling experiments' arguments, shared with their settings."""

import numbers
from fractions import Fraction

from vcreport.errors import InputError
from vcreport.results.exact import MAX_DIGITS, Real, parse_rational, stored

# The maximum number of examples in one sample.
MAX_SAMPLE_SIZE = 1_000_000
MAX_TRIALS = 10_000_000
# The maximum number of evenly spaced thresholds.
MAX_GRID_SIZE = 10**9 + 1
# The maximum of sample size times trials in a threshold simulation.
MAX_SIMULATED_POINTS = 5 * 10**9
# The maximum of `tail_digits` for an exact binomial tail.
MAX_TAIL_DIGITS = 5_000_000
# The maximum number of pairs with a non-zero difference in an exact count of swaps.
MAX_PAIRS = 32
# The maximum of distinct behaviours times swaps in that count.
MAX_SIGNED_SUMS = 2**36


def validate_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    """Return `value` as an int. Raise InputError unless it is an integer in [minimum, maximum]."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be an integer, not {type(value).__name__}")
    if not minimum <= int(value) <= maximum:
        raise InputError(f"{name} must be from {minimum} to {maximum}")
    return int(value)


def validate_real(name: str, value: Real, maximum: Fraction | int | None = None) -> Fraction:
    """Return `value` as an exact rational. Raise InputError unless it is in [0, maximum]."""
    try:
        number = parse_rational(value)
    except InputError as error:
        raise InputError(f"{name}: {error.message}") from None
    if number < 0 or (maximum is not None and number > maximum):
        allowed_range = (
            "at least 0" if maximum is None else f"from 0 to {stored(Fraction(maximum))}"
        )
        raise InputError(f"{name} must be {allowed_range}, not {value}")
    return number


def tail_digits(m: int, phi: Fraction) -> int:
    """Return the approximate number of digits in the exact `binomial_tail` for `m` and `phi`.

    It is `m` times the decimal places of `phi` or, if its decimal expansion does not terminate
    within MAX_DIGITS, `m` times the digits of its denominator.
    """
    for decimal_places in range(1, MAX_DIGITS + 1):
        if 10**decimal_places % phi.denominator == 0:
            return m * decimal_places
    return m * len(str(phi.denominator))


def check_work(description: str, amount: int, limit: int) -> None:
    """Raise InputError if `amount` exceeds `limit`, to reject a computation that is too large.

    `description` names the amount in the message, as in "m times trials".
    """
    if amount > limit:
        raise InputError(f"{description} is {amount:,}; it may be at most {limit:,}")
