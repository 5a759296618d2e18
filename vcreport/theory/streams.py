"""An independent random stream for each experiment, so that adding one changes no other."""

import hashlib

import numpy as np


def stream(seed: int, experiment: str, *parameters: object) -> np.random.Generator:
    """Return the random generator that `seed`, `experiment` and `parameters` determine.

    The arguments are hashed by their `str`. Draw only with `.random`, the method whose output numpy
    keeps stable across versions.
    """
    name = "|".join(map(str, (seed, experiment, *parameters)))
    entropy = int.from_bytes(hashlib.sha256(name.encode()).digest())
    return np.random.Generator(np.random.PCG64(entropy))
