"""The grey wolf optimiser, after Mirjalili, Mirjalili and Lewis (2014)."""

import numpy as np

from gaelm_ray.evolution.search import draw

LEADERS = 3  # alpha, beta and delta


class GreyWolves:
    """Each wolf moves to the mean of three points, one around each of the best three genomes found so far."""

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        generations: int,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper, self.rng = lower, upper, rng
        self.positions = draw(lower, upper, population, rng, initial)
        self.leaders, self.leader_losses = self.positions[:0], np.empty(0)
        self._reaches = iter(np.linspace(2, 0, generations, endpoint=False))  # the paper's a

    def ask(self) -> np.ndarray:
        if len(self.leaders):
            reach, leaders = next(self._reaches, 0), self.leaders[:, None]
            first, second = self.rng.random((2, len(leaders), *self.positions.shape), dtype=np.float32)
            distances = np.abs(2 * second * leaders - self.positions)
            points = leaders - reach * (2 * first - 1) * distances
            self.positions = points.mean(axis=0).clip(self.lower, self.upper)
        return self.positions

    def tell(self, losses: np.ndarray) -> None:
        losses = np.concatenate([self.leader_losses, losses])
        best = losses.argsort(kind="stable")[:LEADERS]
        self.leaders, self.leader_losses = np.concatenate([self.leaders, self.positions])[best], losses[best]
