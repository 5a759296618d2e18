"""Define the problem instances of the self-checks. Only `solutions` computes their answers.

The handout uses the defaults of `Exercises`. Each variant of a sheet generates random instances.
"""

from dataclasses import asdict, dataclass
from fractions import Fraction

import vcreport as vc
from vcreport.theory.points import Vector
from vcreport.theory.streams import stream

from ._instances import GENERATORS, Instance


@dataclass(frozen=True)
class Exercises:
    collinear: tuple[Vector, ...] = ((0, 0), (2, 1), (4, 2), (6, 3))
    off_the_line: Vector = (0, 1)
    radon: tuple[Vector, ...] = ((0, 0), (6, 0), (4, 4), (0, 3))
    two_intervals_n: int = 11
    family: tuple[str, ...] = ("0000", "0011", "0100", "0111", "1001", "1010", "1110")
    delete: int = 2
    medians: tuple[Vector, ...] = ((0, 0), (6, 0), (0, 6), (3, 0), (0, 3), (3, 3), (2, 2))
    differences: tuple[tuple[int, ...], ...] = ((1, 1, 1, 0), (0, 1, 1, -1), (1, -1, 0, 0))
    rho: Fraction = Fraction(1, 2)
    d: int = 6
    epsilon: Fraction = Fraction(1, 5)
    delta: Fraction = Fraction(1, 100)
    points_per_example: int = 4
    # Replaces `medians` in a variant, because every triangle's medians give the same count.
    crowded: tuple[Vector, ...] = ()


def asked_of(context: vc.Context) -> Exercises:
    """Return the exercises for `context.variant`, or the defaults if there is no variant.

    The random streams are keyed by "exercises" and not by the calling demo, so that `solutions`
    generates the same instances.
    """
    if context.variant is None:
        return Exercises()
    defaults = asdict(Exercises())
    fields: Instance = {}
    for generate_instance in GENERATORS:
        rng = stream(context.seed, "exercises", generate_instance.__name__)
        instance = generate_instance(rng)
        # Reject the default instance, because the handout contains its solution.
        while instance.items() <= defaults.items():
            instance = generate_instance(rng)
        fields |= instance
    return Exercises(**fields)


def run(settings: vc.Settings, context: vc.Context) -> vc.Outcome:
    fields = asdict(asked_of(context))
    return vc.Outcome({name: value for name, value in fields.items() if value != ()}, [])
