"""The whale optimisation algorithm, after Mirjalili and Lewis (2016)."""

import numpy as np

from gaelm_ray.compiling import kernel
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
        self.lower, self.upper, self.rng = np.array(lower, float), np.array(upper, float), rng
        self.positions = draw(lower, upper, population, rng, initial)
        self.best, self.best_loss = np.empty(0), np.inf
        self._reaches = iter(np.linspace(2, 0, generations, endpoint=False))  # the paper's a

    def ask(self) -> np.ndarray:
        if len(self.best):
            draws, reach = self.rng.random((len(self.positions), 5)), next(self._reaches, 0.0)
            pod, self.positions = self.positions, np.empty_like(self.positions)
            _swim(self.positions, pod, self.best, draws, reach, self.lower, self.upper)
        return self.positions

    def tell(self, losses: np.ndarray) -> None:
        winner = losses.argmin()
        if losses[winner] < self.best_loss or not len(self.best):
            self.best, self.best_loss = self.positions[winner], losses[winner]


@kernel("{0}[:, ::1], float64[:, ::1], float64[::1], float64[:, ::1], float64, float64[::1], float64[::1]")
def _swim(
    moved: np.ndarray,
    whales: np.ndarray,
    best: np.ndarray,
    draws: np.ndarray,
    reach: float,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    """Every move is target + factor |pull × target − whale|. A whale's uniform draws give p, l, A, C and a mate."""
    for w in range(len(whales)):
        chance, turn, stride, pull, mate = draws[w]
        if chance < 0.5:
            factor, pull = -reach * (2 * stride - 1), 2 * pull
            target = best if abs(factor) < 1 else whales[int(mate * len(whales))]
        else:
            turn = 2 * turn - 1
            factor, pull, target = np.exp(SPIRAL * turn) * np.cos(2 * np.pi * turn), 1.0, best
        for i in range(len(best)):
            gene = target[i] + factor * abs(pull * target[i] - whales[w, i])
            moved[w, i] = min(max(gene, lower[i]), upper[i])
