"""The GA over subsets of the columns, which charges for each one that is kept."""

import numpy as np

from gaelm_ray.evolution.genetic import Breeding, Genetic

POPULATION = 8
BREEDING = Breeding(0.5, 1.0, "tournament", "uniform")
FIRST_SIZES = 16  # subsets in the first population
TRIES = 30  # for a mutant that is new
DOUBT = 1.0  # chi-squared that an input must earn, over what leaving rows out and the number of candidates ask


def charges(columns: int, rows: float) -> np.ndarray:
    """The factor on the error of 0, 1, 2, ... of `columns`.

    The k-th best of d idle columns lowers the log of a squared error by about 2 ln(d / k) / rows, by luck alone.
    """
    luck = 2 * np.log(columns / np.arange(1, columns + 1))
    return np.exp(np.cumsum(np.append(0, luck + DOUBT)).clip(max=500 * rows) / rows)


class Subsets:
    """A search that is told errors, and breeds by the errors times their `charges`. It asks about no subset twice.

    `order` has the columns, the likeliest first. The first population holds its first 1, 2, 3, ... of them.
    """

    def __init__(self, order: np.ndarray, charges: np.ndarray, rng: np.random.Generator) -> None:
        self.charges, self.ranks, count = charges, order.argsort(), len(order)
        self.errors: dict[bytes, float] = {}  # by each subset's mask
        sizes = np.unique(np.geomspace(1, count, 2 * FIRST_SIZES).round())
        first = (self.ranks < sizes[:, None]).astype(float)
        self._genetic = Genetic(np.zeros(count), np.ones(count), len(first), rng, BREEDING, self._mutate, first)
        self._asked, self._new = first, list[bytes]()

    def ask(self) -> np.ndarray:
        self._asked = self._genetic.ask()
        self._new = [key for key in dict.fromkeys(map(_key, self._asked)) if key not in self.errors]
        return np.frombuffer(b"".join(self._new), bool).reshape(-1, len(self.ranks))

    def tell(self, errors: np.ndarray) -> np.ndarray:
        self.errors.update(zip(self._new, errors.tolist(), strict=True))
        return self._genetic.tell(np.array([self._charged(_key(genome)) for genome in self._asked]))

    def best(self) -> np.ndarray:
        """A mask of the columns."""
        return np.frombuffer(min(self.errors, key=self._charged), bool)

    def least_errors(self) -> dict[int, float]:
        """By the number of columns."""
        return {key.count(1): error for key, error in sorted(self.errors.items(), key=lambda item: -item[1])}

    def _charged(self, key: bytes) -> float:
        return self.errors[key] * self.charges[key.count(1)]

    def _mutate(self, children: np.ndarray, _: np.ndarray, __: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Drops a column, adds one, or does both, until the child is new."""
        taken = set(self.errors)
        for child in children:
            parent = child.copy()
            for _try in range(TRIES):
                if child.any() and _key(child) not in taken:
                    break
                child[:] = parent
                drops, adds = ((1, 0), (1, 0), (0, 1), (1, 1))[rng.integers(4)]
                kept, dropped = np.flatnonzero(parent), np.flatnonzero(parent == 0)
                if drops and len(kept):
                    child[_favouring_first(kept[np.argsort(-self.ranks[kept])], rng)] = 0
                if adds and len(dropped):
                    child[_favouring_first(dropped[np.argsort(self.ranks[dropped])], rng)] = 1
            if not child.any():
                child[self.ranks.argmin()] = 1
            taken.add(_key(child))
        return children


def _favouring_first(columns: np.ndarray, rng: np.random.Generator) -> int:
    return int(columns[int(len(columns) * rng.random() ** 2)])


def _key(genome: np.ndarray) -> bytes:
    return (genome > 0).tobytes()
