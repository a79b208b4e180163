"""The genetic algorithm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaelm_ray.evolution.operators import CROSSOVERS, SELECTIONS, SURVIVALS, cross, redraws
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
        self.lower, self.upper, self.rng, self.mutate = lower, upper, rng, mutate
        self.breeding = breeding
        self.genomes = draw(lower, upper, population, rng) if initial is None else initial
        self.losses = np.empty(0)
        size, genes = self.genomes.shape
        self._count = breeding.offspring or size
        self._places = np.arange(size + self._count)
        mix = CROSSOVERS[breeding.crossover]
        self._mixes = Predrawn(lambda pairs: (mix(pairs, genes, rng),), genes)
        self._redraws = Predrawn(lambda mutants: redraws(mutants, lower, upper, rng), genes)

    def ask(self) -> np.ndarray:
        if not len(self.losses):
            return self.genomes
        breeding, count, size = self.breeding, self._count, len(self.genomes)
        pairs = (count + 1) // 2
        # For each child, the parent that it equals, or -1.
        sources = SELECTIONS[breeding.selection](self.losses, 2 * pairs, self.rng)
        children = self.genomes.take(sources, axis=0)
        chances = self.rng.random(pairs + count)
        if len(crossed := (chances[:pairs] < breeding.crossover_rate).nonzero()[0]):
            [mixes] = self._mixes.take(len(crossed))
            cross(mixes, crossed, self.genomes, sources, children, self.lower, self.upper)
        if len(mutated := (chances[pairs:] < breeding.mutation_rate).nonzero()[0]):
            self._mutate(children, mutated)
            sources[mutated] = -1

        # The merge's candidates, as indices into the parents followed by the new genomes.
        fresh = (sources[:count] < 0).nonzero()[0]
        sources[fresh] = self._places[size : size + len(fresh)]
        self._candidates = np.concatenate([self._places[:size], sources[:count]])
        self._asked = children.take(fresh, axis=0)
        return self._asked

    def tell(self, losses: np.ndarray) -> np.ndarray:
        if len(self.losses):
            losses = np.concatenate([self.losses, losses])
            kept = SURVIVALS[self.breeding.survival](losses[self._candidates], len(self.genomes), self.rng)
            survivors = self._candidates[kept]
            self.genomes = np.concatenate([self.genomes, self._asked]).take(survivors, axis=0)
            losses = losses[survivors]
        self.losses = losses
        return losses

    def _mutate(self, children: np.ndarray, mutated: np.ndarray) -> None:
        if self.mutate:
            children[mutated] = self.mutate(children[mutated], self.lower, self.upper, self.rng)
        else:
            genes, values = self._redraws.take(len(mutated))
            children.put(genes + mutated[:, None] * children.shape[1], values)
