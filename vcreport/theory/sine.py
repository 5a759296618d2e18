"""The class 1{sin(ωx) > 0}, which shatters the points 2, 4, 8, … with one parameter."""

from fractions import Fraction


def shattered_points(n: int) -> list[int]:
    """Return the `n` points 2, 4, 8, …, 2ⁿ, which the class shatters."""
    return [2**i for i in range(1, n + 1)]


def half_turns(labeling: str) -> Fraction:
    """Return ω/π for the frequency ω that realizes `labeling` on `shattered_points`.

    Its binary digits after the point are the negated labels, followed by a 1.
    """
    digits = [1 - int(label) for label in labeling] + [1]
    return sum((Fraction(digit, 2**j) for j, digit in enumerate(digits, 1)), Fraction(0))
