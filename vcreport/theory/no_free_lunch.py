"""Lower bounds for every learner when the target is drawn at random on n shattered points."""

from fractions import Fraction

# The risk that, by the no-free-lunch theorem, no learner can guarantee.
EPSILON = Fraction(1, 8)


def unseen_probability(m: int, n: int) -> Fraction:
    """Return (1 − 1/n)^m, the probability that `m` uniform draws miss one of `n` points."""
    return Fraction(n - 1, n) ** m


def unseen_floor(m: int, n: int) -> Fraction:
    """Return 1 − m/n, a lower bound on `unseen_probability`: `m` draws cover at most `m` points."""
    return 1 - Fraction(m, n)


def forced_risk(unseen: Fraction) -> Fraction:
    """Return the expected risk that some target forces on any learner.

    `unseen` is the probability that a point is not in the sample. On average over the targets,
    half of those points are misclassified.
    """
    return unseen / 2


def failure_floor(mean_risk: Fraction, epsilon: Fraction) -> Fraction:
    """Return a lower bound on β = P(R > ε) for a risk R in [0, 1] with E[R] = `mean_risk`.

    It follows from E[R] ≤ ε + (1 − ε)β.
    """
    return (mean_risk - epsilon) / (1 - epsilon)
