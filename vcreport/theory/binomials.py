"""Partial sums of binomial coefficients."""


def sauer_bound(n: int, d: int) -> int:
    """Return B(n, d) = Σ_{j ≤ d} C(n, j) as an exact integer.

    This is Sauer's bound on the number of labelings that a class of VC dimension `d` realizes on
    `n` points. It is 0 for d = −1, and 2ⁿ for d ≥ n.
    """
    total, term = 0, 1
    for j in range(min(n, d) + 1):
        total += term
        term = term * (n - j) // (j + 1)
    return total
