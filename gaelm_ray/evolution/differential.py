"""Differential evolution: DE/rand/1/bin, after Storn and Price."""

import numpy as np

from gaelm_ray.evolution.search import draw

STEP = 0.5
CROSSOVER = 0.9
SMALLEST_POPULATION = 4


class DifferentialEvolution:
    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper, self.rng = lower, upper, rng
        self.genomes = self.trials = draw(lower, upper, population, rng, initial)
        self.losses = np.empty(0)

    def ask(self) -> np.ndarray:
        if len(self.losses):
            size, genes = self.genomes.shape
            own = np.arange(size)
            offsets = self.rng.random((size, size - 1)).argsort(axis=1)[:, :3].T + 1
            base, plus, minus = self.genomes[(own + offsets) % size]  # three others, all different
            taken = self.rng.random((size, genes), dtype=np.float32) < CROSSOVER
            taken[own, self.rng.integers(genes, size=size)] = True
            self.trials = np.where(taken, base + STEP * (plus - minus), self.genomes)
            self.trials.clip(self.lower, self.upper, out=self.trials)
        return self.trials

    def tell(self, losses: np.ndarray) -> np.ndarray:
        if len(self.losses):
            self.genomes = np.where((losses <= self.losses)[:, None], self.trials, self.genomes)
            losses = np.minimum(losses, self.losses)
        self.losses = losses
        return losses
