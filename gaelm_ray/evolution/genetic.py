"""The genetic algorithm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaelm_ray.evolution.operators import CROSSOVERS, SELECTIONS, SURVIVALS, breed, put_genes, redraws
from gaelm_ray.evolution.predrawn import Predrawn
from gaelm_ray.evolution.search import draw

Mutation = Callable[[np.ndarray, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


class Breeding(NamedTuple):
    """The rates, and the operators by their names in `operators.py`. With no `offspring`, it equals the population."""

    crossover_rate: float
    mutation_rate: float
    selection: str = "roulette"
    crossover: str = "one_point"
    offspring: int | None = None
    survival: str = "elitist"


class Genetic:
    """Select, cross, mutate, merge. A child that equals one of its parents inherits that parent's loss.

    `mutate(genomes, lower, upper, rng)` returns mutants. Without it, a tenth of a child's genes are redrawn.
    """

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        population: int,
        rng: np.random.Generator,
        breeding: Breeding,
        mutate: Mutation | None = None,
        initial: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper = np.array(lower, float), np.array(upper, float)  # kernels take no read-only arrays
        self.rng, self.breeding, self.mutate = rng, breeding, mutate
        self.genomes = draw(lower, upper, population, rng) if initial is None else initial
        self.losses = np.empty(0)
        self._size, genes = self.genomes.shape
        self._count = breeding.offspring or self._size
        self._candidates = np.arange(self._size + self._count)  # of the merge, as rows of the pool
        mix = CROSSOVERS[breeding.crossover]
        self._mixes = Predrawn(lambda pairs: (mix(pairs, genes, rng),), genes)
        self._redraws = Predrawn(lambda mutants: redraws(mutants, lower, upper, rng), genes)

    def ask(self) -> np.ndarray:
        if not len(self.losses):
            return self.genomes
        breeding, count, pool = self.breeding, self._count, self._pool
        pairs = (count + 1) // 2
        sources = SELECTIONS[breeding.selection](self.losses, 2 * pairs, self.rng)
        chances = self.rng.random(pairs + count)
        crossed, mutated = chances[:pairs] < breeding.crossover_rate, chances[pairs:] < breeding.mutation_rate
        [mixes] = self._mixes.take(int(np.count_nonzero(crossed)))
        used = breed(mixes, crossed, mutated, sources, pool, self.lower, self.upper)
        self._candidates[self._size :] = children = sources[:count]
        mutants = children[mutated]
        if not self.mutate:
            put_genes(pool, mutants, *self._redraws.take(len(mutants)))
        elif len(mutants):
            pool[mutants] = self.mutate(pool[mutants], self.lower, self.upper, self.rng)
        return pool[self._size : used]

    def tell(self, losses: np.ndarray) -> np.ndarray:
        if len(self.losses):
            losses = np.concatenate([self.losses, losses])
            kept = SURVIVALS[self.breeding.survival](losses[self._candidates], self._size, self.rng)
            survivors, pool = self._candidates[kept], self._pool
        else:
            survivors, pool = np.arange(self._size), self.genomes
        self._pool: np.ndarray = np.empty((self._size + self._count, pool.shape[1]))
        self.genomes = pool.take(survivors, axis=0, out=self._pool[: self._size], mode="clip")  # "raise" would buffer
        self.losses = losses[survivors]
        return self.losses
