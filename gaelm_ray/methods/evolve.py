"""The ask/tell loop that every evolving method shares."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from gaelm_ray.evolution.genetic import Breeding
from gaelm_ray.evolution.search import Search
from gaelm_ray.methods.tasks import Evaluate, Generation, Request, Steps
from gaelm_ray.settings.method import MethodSettings


@dataclass(eq=False)
class Island:
    """A search, its objective as `Evaluate` takes it, and the best genome that it has tried."""

    search: Search
    build: Callable[..., Callable[[np.ndarray], np.ndarray]]
    arguments: tuple[Hashable, ...]
    best: np.ndarray = field(default_factory=lambda: np.empty(0))
    best_loss: float = np.inf
    mean_loss: float = np.nan

    def tell(self, genomes: np.ndarray, losses: np.ndarray) -> None:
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

    Between generations, `hook` gets the number of the last one and the islands that it improved. It may yield tasks.
    """
    history: list[tuple[float, float]] = []
    evaluations = stalled = 0
    for generation in range(request.settings.generations + 1):
        before = [island.best_loss for island in islands]
        asked = [np.asarray(island.search.ask(), dtype=float) for island in islands]
        told = yield [Evaluate(i.build, i.arguments, genomes) for i, genomes in zip(islands, asked, strict=True)]
        for island, genomes, losses in zip(islands, asked, told, strict=True):
            island.tell(genomes, losses)
            evaluations += len(losses)
        after = [island.best_loss for island in islands]
        history.append((min(after), sum(island.mean_loss for island in islands) / len(islands)))
        stalled = stalled + 1 if after == before else 0
        if request.monitor and request.monitor(Generation(generation, *history[-1], evaluations)):
            break
        if stalled == request.settings.patience:
            break
        if hook and generation < request.settings.generations:
            improved = [island for island, loss in zip(islands, before, strict=True) if island.best_loss < loss]
            yield from hook(generation, improved)
    return np.array(history), evaluations
