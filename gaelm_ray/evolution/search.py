"""The contract that every search keeps."""

from typing import Protocol

import numpy as np


class Search(Protocol):
    """Built as `Search(lower, upper, population, rng)`; all its randomness comes from `rng`.

    One that has a parameter `generations` is told how many rounds are planned after the first population.
    One that has a parameter `initial` may be given genomes to start from.
    """

    def ask(self) -> np.ndarray:
        """The genomes to evaluate, one in each row: the first population, then each generation's new ones."""

    def tell(self, losses: np.ndarray) -> np.ndarray | None:
        """Take their losses, where infinity marks a failure. May return the whole population's losses."""


def draw(
    lower: np.ndarray, upper: np.ndarray, count: int, rng: np.random.Generator, initial: np.ndarray | None = None
) -> np.ndarray:
    """Uniform within the bounds, but for the first rows, which are those of `initial`."""
    genomes = lower + (upper - lower) * rng.random((count, len(lower)))
    if initial is not None:
        genomes[: len(initial)] = initial[:count]
    return genomes
