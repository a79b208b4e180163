"""The GA over subsets of the columns. A genome has a 1 for each column that is kept."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from gaelm_ray.evolution.genetic import Breeding, Genetic
from gaelm_ray.methods.selection.prices import Prices

POPULATION = 6
BREEDING = Breeding(crossover_rate=1.0, mutation_rate=1.0, selection="tournament", crossover="uniform", offspring=8)
FIRST_SIZES = 24  # the most subsets that are tried first
MOST_CROSSED = 3  # of a generation's children
EXCHANGED = 3  # of the kept columns, each with as many of the others


class Subsets:
    """A search that is told errors, and breeds by them and the `prices`. It asks about no subset twice.

    `order` has the columns, the likeliest first. The first population is the best of its first 1, 2, 3, ... columns.
    """

    def __init__(self, order: np.ndarray, prices: Prices, rng: np.random.Generator) -> None:
        self.order, self.prices, self.rng = order, prices, rng
        self.errors: dict[bytes, float] = {}  # by each subset's mask
        self.losses: dict[bytes, float] = {}
        sizes = np.unique(np.geomspace(1, len(order), FIRST_SIZES).round())
        self._asked = (order.argsort() < sizes[:, None]).astype(float)
        self.best = self._asked[0] > 0  # a mask of the columns
        self._changes = np.zeros(len(order))  # of the loss, when each column was last dropped or added
        self._genetic: Genetic | None = None

    def ask(self) -> np.ndarray:
        if self._genetic:
            self._asked = self._genetic.ask()
        self._new = [key for key in dict.fromkeys(map(_key, self._asked)) if key not in self.errors]
        return np.frombuffer(b"".join(self._new), bool).reshape(-1, len(self.order))

    def tell(self, errors: np.ndarray) -> np.ndarray:
        for key, error in zip(self._new, errors.tolist(), strict=True):
            self.errors[key], self.losses[key] = error, self.prices.loss(error, _mask(key))
            if len(changed := np.flatnonzero(_mask(key) ^ self.best)) == 1:
                self._changes[changed] = self.losses[key] - self.losses[self.best.tobytes()]
        self.best = _mask(min(self.losses, key=self.losses.__getitem__))
        losses = np.array([self.losses[_key(genome)] for genome in self._asked])
        if not self._genetic:
            best, ones = losses.argsort(kind="stable")[:POPULATION], np.ones(len(self.order))
            self._genetic = Genetic(0 * ones, ones, len(best), self.rng, BREEDING, self._mutate, self._asked[best])
            losses = losses[best]
        return self._genetic.tell(losses)

    def gains(self) -> np.ndarray:
        """For each column of the best subset, how much higher the loss is without it. 0 where that was never tried."""
        gains, least = np.abs(self._changes), self.losses[self.best.tobytes()]
        for column in np.flatnonzero(self.best):
            if (without := _key(self.best & (np.arange(len(gains)) != column))) in self.losses:
                gains[column] = self.losses[without] - least
        return gains[self.best]

    def least_errors(self) -> list[list[float]]:
        """Pairs of a number of columns and the least error that was found with so many."""
        worst_first = sorted(self.errors.items(), key=lambda item: -item[1])
        least = {key.count(1): error for key, error in worst_first if error < np.inf}
        return [[count, least[count]] for count in sorted(least)]

    def _mutate(
        self, children: np.ndarray, lower: np.ndarray, upper: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A few children stay as they were crossed, if they are new. The rest become the best one's neighbours."""
        neighbours, crossed = filter(self._is_new, self._neighbours()), 0
        for child in children:
            if crossed < MOST_CROSSED and self._is_new(child):
                crossed += 1
            else:
                child[:] = next(neighbours, self.best)
        return children

    def _is_new(self, genome: np.ndarray) -> bool:
        return bool(genome.any()) and _key(genome) not in self.errors

    def _neighbours(self) -> Iterator[np.ndarray]:
        """The best subset with one column dropped or added, the most promising first, and then with one exchanged.

        A change promises what it gave when it was last tried. Untried ones go by their distance from the order's cut.
        """
        best, columns = self.best, np.arange(len(self.order))
        kept, dropped = self.order[best[self.order]][::-1], self.order[~best[self.order]]
        distances = np.empty(len(columns))
        distances[kept], distances[dropped] = np.arange(len(kept)), np.arange(len(dropped))
        promising = np.lexsort((distances, self._changes))
        for column in promising:
            yield best ^ (columns == column)
        for pair in product(promising[best[promising]][:EXCHANGED], promising[~best[promising]][:EXCHANGED]):
            yield best ^ np.isin(columns, pair)


def _key(genome: np.ndarray) -> bytes:
    return (genome > 0).tobytes()


def _mask(key: bytes) -> np.ndarray:
    return np.frombuffer(key, bool)
