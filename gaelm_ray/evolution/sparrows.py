"""The sparrow search algorithm, after Xue and Shen (2020)."""

import numpy as np

from gaelm_ray.evolution.predrawn import Predrawn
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
        self._ranks = np.arange(1.0, population + 1)[:, None]
        self._signs = Predrawn(
            lambda count: (2.0 * rng.integers(2, size=(count, len(lower)), dtype=bool) - 1,), len(lower)
        )

    def ask(self) -> np.ndarray:
        if len(self.losses):
            size = len(self.losses)
            producers = max(1, round(PRODUCERS * size))
            starving = max(producers, size // 2)
            moves = [self._produce(producers), self._follow(producers, starving), self._starve(starving)]
            self.trials = np.concatenate(moves)
            for scout in self.rng.permutation(size)[: max(1, round(SCOUTS * size))]:
                self.trials[scout] = self._flee(scout)
            np.minimum(np.maximum(self.trials, self.lower, out=self.trials), self.upper, out=self.trials)
        return self.trials

    def tell(self, losses: np.ndarray) -> np.ndarray:
        if len(self.losses):
            better = losses < self.losses
            self.positions[better] = self.trials[better]
            losses = np.minimum(losses, self.losses)
        order = losses.argsort(kind="stable")
        self.positions, self.losses = self.positions[order], losses[order]
        return self.losses

    def _produce(self, count: int) -> np.ndarray:
        """Equation 3."""
        if self.rng.random() >= SAFETY:
            return self.positions[:count] + self.rng.standard_normal((count, 1))
        shares = 1 - self.rng.random((count, 1))
        return self.positions[:count] * np.exp(-self._ranks[:count] / (shares * self.generations))

    def _follow(self, first: int, end: int) -> np.ndarray:
        """Equation 4, for the better half. A⁺ of a row of signs is those signs over their count."""
        best = self.positions[0]
        distances = np.abs(self.positions[first:end] - best)
        [signs] = self._signs.take(end - first)
        return best + np.vecdot(distances, signs)[:, None] / len(best)

    def _starve(self, first: int) -> np.ndarray:
        """Equation 4, for the worse half."""
        moves = self.positions[-1] - self.positions[first:]
        moves *= self._ranks[first:] ** -2
        with np.errstate(over="ignore"):
            np.exp(moves, out=moves)
            moves *= self.rng.standard_normal((len(moves), 1))
        return moves

    def _flee(self, scout: int) -> np.ndarray:
        """Equation 5. One at the edge flies to the best, and the best moves by its distance from the worst."""
        own, best, worst = self.positions[scout], self.positions[0], self.positions[-1]
        if self.losses[scout] > self.losses[0]:
            return best + self.rng.standard_normal(len(own)) * np.abs(own - best)
        gap = self.losses[-1] - self.losses[0] if self.losses[0] < np.inf else 0
        return own + self.rng.uniform(-1, 1) * np.abs(own - worst) / (gap + 1e-50)
