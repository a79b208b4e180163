"""The ask/tell loop that every evolving method shares."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.evolution.genetic import Breeding
from gaelm_ray.evolution.search import Search
from gaelm_ray.methods.tasks import Evaluate, Generation, Request, Steps
from gaelm_ray.settings.method import MethodSettings

MOST_RECORDED = 101
MOST_IDLE = 500  # generations in a row with nothing new to evaluate, after which a budget is left unspent


@dataclass(eq=False)
class Island:
    """A search, its objective as `Evaluate` takes it, and the best genome that it has tried."""

    search: Search
    build: Callable[..., Callable[[np.ndarray], np.ndarray]]
    arguments: tuple[Hashable, ...]
    best: np.ndarray = field(default_factory=lambda: np.empty(0))
    best_loss: float = np.inf
    mean_loss: float = np.nan
    evaluated: list[int] = field(default_factory=list)  # in each generation

    @property
    def spent(self) -> list[int]:
        """The evaluations made by the end of each generation or, in a long run, of evenly spaced ones."""
        generations = np.linspace(0, len(self.evaluated) - 1, min(len(self.evaluated), MOST_RECORDED))
        return np.cumsum(self.evaluated)[generations.round().astype(np.intp)].tolist()

    def tell(self, genomes: np.ndarray, losses: np.ndarray) -> None:
        """The last genomes have no loss where the budget ran out. To the search, they have failed."""
        self.evaluated.append(len(losses))
        if len(losses) < len(genomes):
            losses = np.concatenate([losses, np.full(len(genomes) - len(losses), np.inf)])
        if len(losses):
            losses = np.where(np.isfinite(losses), losses, np.inf)
            winner = losses.argmin()
            if losses[winner] < self.best_loss or not len(self.best):
                self.best, self.best_loss = genomes[winner].copy(), float(losses[winner])
        current = self.search.tell(losses.copy())
        current = (losses if current is None else np.asarray(current)).tolist()
        finite = current if math.isfinite(sum(current)) else [loss for loss in current if loss < math.inf]
        if finite:
            self.mean_loss = sum(finite) / len(finite)


Hook = Callable[[int, list[Island]], Steps[None]]


def breeding_of(settings: MethodSettings) -> Breeding:
    return Breeding(**{name: getattr(settings, name) for name in Breeding._fields})


def evolve(islands: list[Island], request: Request, hook: Hook | None = None) -> Steps[tuple[np.ndarray, int]]:
    """Step the islands side by side. Returns the history, a row a generation, and the evaluations made.

    With `max_evaluations`, they go on until they have made that many between them, in however many generations.
    Between generations, `hook` gets the number of the last one and the islands that it improved. It may yield tasks.
    """
    settings, budget = request.settings, request.settings.max_evaluations
    if budget and budget < len(islands):
        raise InputError(f"max_evaluations = {budget} cannot start {len(islands)} searches: give a few hundred")
    history: list[tuple[float, float]] = []
    evaluations = stalled = idle = 0
    for generation in count():
        before = [island.best_loss for island in islands]
        asked = [np.asarray(island.search.ask(), dtype=float) for island in islands]
        afforded = _afforded(asked, budget - evaluations) if budget else asked
        told = yield [Evaluate(i.build, i.arguments, genomes) for i, genomes in zip(islands, afforded, strict=True)]
        for island, genomes, losses in zip(islands, asked, told, strict=True):
            island.tell(genomes, losses)
        made = sum(map(len, told))
        evaluations, idle = evaluations + made, 0 if made else idle + 1
        after = [island.best_loss for island in islands]
        history.append((min(after), sum(island.mean_loss for island in islands) / len(islands)))
        stalled = stalled + 1 if after == before else 0
        if request.monitor and request.monitor(Generation(generation, *history[-1], evaluations)):
            break
        spent = (evaluations == budget or idle == MOST_IDLE) if budget else generation == settings.generations
        if spent or stalled == settings.patience:
            break
        if hook:
            improved = [island for island, loss in zip(islands, before, strict=True) if island.best_loss < loss]
            yield from hook(generation, improved)
    return np.array(history), evaluations


def _afforded(asked: list[np.ndarray], left: int) -> list[np.ndarray]:
    """The first genomes of each island, dealt in turns until there are `left` of them."""
    if sum(map(len, asked)) <= left:
        return asked
    turns = sorted((turn, island) for island, genomes in enumerate(asked) for turn in range(len(genomes)))
    shares = np.bincount([island for _, island in turns[:left]], minlength=len(asked))
    return [genomes[:share] for genomes, share in zip(asked, shares, strict=True)]
