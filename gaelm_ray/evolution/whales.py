"""The whale optimisation algorithm, after Mirjalili and Lewis (2016)."""

import numpy as np

from gaelm_ray.evolution.search import draw

SPIRAL = 1.0  # the paper's b


class Whales:
    """Each whale spirals around the best genome so far, closes in on it, or moves by another whale."""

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
        self.best, self.best_loss = np.empty(0), np.inf
        self._reaches = iter(np.linspace(2, 0, generations, endpoint=False))  # the paper's a

    def ask(self) -> np.ndarray:
        if len(self.best):
            size = len(self.positions)
            first, second, turn, chance = self.rng.random((4, size, 1))
            stride, turn, spirals = next(self._reaches, 0) * (2 * first - 1), 2 * turn - 1, chance >= 0.5
            others = self.positions[self.rng.integers(size, size=size)]
            targets = np.where(spirals | (np.abs(stride) < 1), self.best, others)
            distances = np.abs(np.where(spirals, 1, 2 * second) * targets - self.positions)
            factors = np.where(spirals, np.exp(SPIRAL * turn) * np.cos(2 * np.pi * turn), -stride)
            self.positions = (targets + factors * distances).clip(self.lower, self.upper)
        return self.positions

    def tell(self, losses: np.ndarray) -> None:
        winner = losses.argmin()
        if losses[winner] < self.best_loss or not len(self.best):
            self.best, self.best_loss = self.positions[winner], losses[winner]
