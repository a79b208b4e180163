"""CMA-ES, from the library `cmaes`."""

from typing import Any

import numpy as np

from gaelm_ray.evolution.search import draw

MOST_FULL = 50  # genes; a full covariance of more is slow to factor, and is not learnt in a few thousand evaluations
FEWEST_FULL = 4  # genomes, below which the library's full form divides by zero
FULL_STEP, SEPARABLE_STEP = 0.2, 0.1  # the first deviation, as a share of each gene's range


def is_separable(genes: int, population: int) -> bool:
    """Whether the covariance is a diagonal."""
    return genes > MOST_FULL or population < FEWEST_FULL


class CovarianceAdaptation:
    """Starts at the best of a first population, and again at the best so far whenever the library would stop.

    It samples in units of each gene's range, and mirrors the samples at the bounds. The library's own bounds would
    draw a long genome a hundred times over.
    """

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper, self.rng = lower, upper, rng
        self.genomes = draw(lower, upper, population, rng, initial)
        self.best, self.best_loss = self.genomes[0], np.inf
        self._strategy: Any = None

    def ask(self) -> np.ndarray:
        if self._strategy:
            self._samples = np.array([self._strategy.ask() for _ in self.genomes])
            mirrored = np.abs(self._samples - 2 * np.rint(self._samples / 2))
            self.genomes = np.minimum(self.lower + (self.upper - self.lower) * mirrored, self.upper)
        return self.genomes

    @np.errstate(invalid="ignore")  # the library takes one failure's loss from another's
    def tell(self, losses: np.ndarray) -> None:
        winner = losses.argmin()
        if losses[winner] < self.best_loss:
            self.best, self.best_loss = self.genomes[winner], losses[winner]
        if self._strategy:
            self._strategy.tell(list(zip(self._samples, losses.tolist(), strict=True)))
        if not self._strategy or self._strategy.should_stop():
            self._strategy = self._started()

    def _started(self) -> Any:
        from cmaes import CMA, SepCMA

        size, genes = self.genomes.shape
        kind, step = (SepCMA, SEPARABLE_STEP) if is_separable(genes, size) else (CMA, FULL_STEP)
        spans = self.upper - self.lower
        mean = (self.best - self.lower) / np.where(spans > 0, spans, 1)
        return kind(mean, step, seed=int(self.rng.integers(2**32)), population_size=size)
