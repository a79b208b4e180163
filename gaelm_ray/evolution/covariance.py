"""CMA-ES, from the library `cmaes`."""

from typing import Any

import numpy as np

from gaelm_ray.evolution.search import draw

FIRST_STEP = 0.2  # of a gene's range
MOST_FULL = 50  # genes; more have a diagonal covariance
FEWEST_FULL = 4  # genomes


class CovarianceAdaptation:
    """Starts at the best of a first population. It works in units of each gene's range, mirrored at the bounds."""

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper, self.rng = lower, upper, rng
        self.first = draw(lower, upper, population, rng, initial)
        self.strategy: Any = None

    def ask(self) -> np.ndarray:
        if self.strategy is None:
            return self.first
        self.samples = np.array([self.strategy.ask() for _ in self.first])
        mirrored = np.abs(self.samples - 2 * np.rint(self.samples / 2))
        return (self.lower + (self.upper - self.lower) * mirrored).clip(self.lower, self.upper)

    def tell(self, losses: np.ndarray) -> None:
        if self.strategy is None:
            self._start(self.first[losses.argmin()])
        else:
            self.strategy.tell(list(zip(self.samples, losses.tolist(), strict=True)))

    def _start(self, genome: np.ndarray) -> None:
        from cmaes import CMA, SepCMA

        size, genes = self.first.shape
        spans = self.upper - self.lower
        mean = (genome - self.lower) / np.where(spans > 0, spans, 1)
        kind = CMA if genes <= MOST_FULL and size >= FEWEST_FULL else SepCMA
        self.strategy = kind(mean, FIRST_STEP, seed=int(self.rng.integers(2**32)), population_size=size)
