"""The grey wolf optimiser, after Mirjalili, Mirjalili and Lewis (2014)."""

import numpy as np

from gaelm_ray.compiling import kernel
from gaelm_ray.evolution.search import draw

LEADERS = 3  # alpha, beta and delta
LEVELS = 2**16  # of a random coefficient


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
        self.lower, self.upper, self.rng = np.array(lower, float), np.array(upper, float), rng
        self.positions = draw(lower, upper, population, rng, initial)
        self.leaders, self.leader_losses = self.positions[:0], np.empty(0)
        self._reaches = iter(np.linspace(2, 0, generations, endpoint=False))  # the paper's a

    def ask(self) -> np.ndarray:
        if len(self.leaders):
            size, genes = self.positions.shape
            words = self.rng.bit_generator.random_raw((LEADERS, size, (genes + 1) // 2))
            draws = words.view(np.uint32)  # floats would take longer to draw than a small ELM takes to evaluate
            self.positions = self.positions.copy()
            _hunt(self.positions, self.leaders, draws, next(self._reaches, 0.0), self.lower, self.upper)
        return self.positions

    def tell(self, losses: np.ndarray) -> None:
        best = losses.argsort(kind="stable")[:LEADERS]
        genomes = np.concatenate([self.leaders, self.positions[best]])
        losses = np.concatenate([self.leader_losses, losses[best]])
        best = losses.argsort(kind="stable").take(range(LEADERS), mode="wrap")  # of two wolves, one leads twice
        self.leaders, self.leader_losses = genomes[best], losses[best]


@kernel("{0}[:, ::1], float64[:, ::1], uint32[:, :, ::1], float64, float64[::1], float64[::1]")
def _hunt(
    wolves: np.ndarray, leaders: np.ndarray, draws: np.ndarray, reach: float, lower: np.ndarray, upper: np.ndarray
) -> None:
    """Each point is leader − A |C leader − wolf|. The two halves of a draw give A within ±`reach`, and C in [0, 2]."""
    for w in range(len(wolves)):
        for i in range(wolves.shape[1]):
            total = 0.0
            for k in range(LEADERS):
                first, second = np.int32(draws[k, w, i] >> 16), np.int32(draws[k, w, i] & 0xFFFF)
                stride, pull = reach * ((first + 0.5) * (2 / LEVELS) - 1), (second + 0.5) * (2 / LEVELS)
                total += leaders[k, i] - stride * abs(pull * leaders[k, i] - wolves[w, i])
            wolves[w, i] = min(max(total / LEADERS, lower[i]), upper[i])
