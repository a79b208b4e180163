"""A mutation that steps downhill, and the tasks that tell it which way that is."""

import numpy as np

from gaelm_ray.methods.ensemble.genes import Genes
from gaelm_ray.methods.ensemble.kinds import slope
from gaelm_ray.methods.evolve import Island
from gaelm_ray.methods.tasks import Call, Steps

STRIDE = 0.6  # of a gene's usual step
STRIDE_SPREAD = 0.6  # of its logarithm, from child to child
COOLING = 0.7  # the share of the stride that is gone by the last generation
MEMORY = 0.7
FLAT = 0.1  # a squared slope well below this moves its gene little
JUMPS = 0.5  # random steps in each child, on average


class Steering:
    """Moves a child against the slope at the island's best genome, and now and then moves a gene at random.

    Each gene's slope is divided by its recent size, so that genes of every kind move at their own pace.
    """

    def __init__(self, genes: Genes) -> None:
        self.genes = genes
        self.direction = np.zeros(len(genes.start))
        self.progress = 0.0
        self._squares: np.ndarray | None = None

    def learn(self, slope: np.ndarray) -> None:
        squares = slope * slope
        self._squares = squares if self._squares is None else MEMORY * self._squares + (1 - MEMORY) * squares
        self.direction = -self.genes.step * slope / np.sqrt(self._squares + FLAT)

    def __call__(
        self, children: np.ndarray, lower: np.ndarray, upper: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        strides = STRIDE * (1 - COOLING * self.progress) * rng.lognormal(0, STRIDE_SPREAD, (len(children), 1))
        children += strides * self.direction
        free = self.genes.at["ranks"].start
        shape = len(children), free
        children[:, :free] += (rng.random(shape) < JUMPS / free) * rng.normal(0, 0.5, shape) * self.genes.step[:free]
        return children.clip(lower, upper, out=children)


def steer(steerings: dict[Island, Steering], generations: int, generation: int, improved: list[Island]) -> Steps[None]:
    """A hook for `evolve`, which takes the slope at each new best genome before the next children are made."""
    for steering in steerings.values():
        steering.progress = min(1, generation / max(1, generations))
    if improved:
        slopes = yield [Call(slope, (*island.arguments, island.best)) for island in improved]
        for island, found in zip(improved, slopes, strict=True):
            steerings[island].learn(found)
