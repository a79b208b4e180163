"""The sparrow search algorithm, after Xue and Shen (2020)."""

import numpy as np

from gaelm_ray.evolution.search import draw

PRODUCERS = 0.2  # of the population
SCOUTS = 0.1
SAFETY = 0.8  # the alarm is raised by a draw above this


class Sparrows:
    """The best sparrows produce, the others scrounge, and a few of either flee. Each keeps a move that is better."""

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        generations: int,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper, self.rng, self.generations = lower, upper, rng, max(1, generations)
        self.positions = self.trials = draw(lower, upper, population, rng, initial)
        self.losses = np.empty(0)  # rising, as the positions are kept in order

    def ask(self) -> np.ndarray:
        if len(self.losses):
            size = len(self.losses)
            produced = self._produce(max(1, round(PRODUCERS * size))).clip(self.lower, self.upper)
            self.trials = np.concatenate([produced, self._scrounge(len(produced), produced[0])])
            scouts = self.rng.permutation(size)[: max(1, round(SCOUTS * size))]
            self.trials[scouts] = self._flee(scouts)
            self.trials.clip(self.lower, self.upper, out=self.trials)
        return self.trials

    def tell(self, losses: np.ndarray) -> np.ndarray:
        if len(self.losses):
            self.positions = np.where((losses < self.losses)[:, None], self.trials, self.positions)
            losses = np.minimum(losses, self.losses)
        order = losses.argsort(kind="stable")
        self.positions, self.losses = self.positions[order], losses[order]
        return self.losses

    def _produce(self, count: int) -> np.ndarray:
        """Equation 3."""
        if self.rng.random() >= SAFETY:
            return self.positions[:count] + self.rng.normal(size=(count, 1))
        ranks, shares = np.arange(1, count + 1), 1 - self.rng.random(count)
        return self.positions[:count] * np.exp(-ranks / (shares * self.generations))[:, None]

    def _scrounge(self, first: int, producer: np.ndarray) -> np.ndarray:
        """Equation 4. The better half follow the best producer, and the starving fly elsewhere."""
        size, genes = self.positions.shape
        half = max(first, size // 2)
        signs = 2 * self.rng.integers(2, size=(half - first, genes), dtype=np.int8) - 1
        following = producer + (np.abs(self.positions[first:half] - producer) * signs).mean(axis=1, keepdims=True)
        ranks = np.arange(half + 1, size + 1)[:, None]
        exponents = np.minimum((self.positions[-1] - self.positions[half:]) / ranks**2, 700)
        return np.concatenate([following, self.rng.normal(size=ranks.shape) * np.exp(exponents)])

    def _flee(self, scouts: np.ndarray) -> np.ndarray:
        """Equation 5. Those at the edge fly to the best, and the best moves by its distance from the worst."""
        own, losses = self.positions[scouts], self.losses[scouts, None]
        inward = self.positions[0] + self.rng.normal(size=own.shape) * np.abs(own - self.positions[0])
        with np.errstate(invalid="ignore"):
            gap = np.nan_to_num(self.losses[0] - self.losses[-1]) + 1e-50
        aside = own + self.rng.uniform(-1, 1, losses.shape) * np.abs(own - self.positions[-1]) / gap
        return np.where(losses > self.losses[0], inward, aside)
