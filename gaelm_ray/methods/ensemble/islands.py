"""The searches: an island for each kind of member."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.evolution.genetic import Genetic
from gaelm_ray.methods.ensemble.kinds import Kind, objective
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.steering import Steering, steer
from gaelm_ray.methods.evolve import Island, breeding_of, evolve
from gaelm_ray.methods.searches import planned_generations
from gaelm_ray.methods.tasks import Request, Steps
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

REFINING = 3  # a second search has this many times fewer generations than the first


class Winner(NamedTuple):
    kind: Kind
    genome: np.ndarray


class Searched(NamedTuple):
    winners: list[Winner]
    history: np.ndarray
    evaluations: int


def search(request: Request, kinds: list[Kind], firsts: list[np.ndarray], steered: bool) -> Steps[Searched]:
    """From a first population for each kind."""
    settings = request.settings
    steerings: dict[Island, Steering] = {}
    for kind, first in zip(kinds, firsts, strict=True):
        steering, genes = Steering(kind.genes()), kind.genes()
        genetic = Genetic(genes.lower, genes.upper, len(first), request.rng, breeding_of(settings), steering, first)
        steerings[Island(genetic, objective, (settings, kind))] = steering
    hook = partial(steer, steerings, planned_generations(settings, len(kinds))) if steered else None
    history, evaluations = yield from evolve(list(steerings), request, hook)
    return Searched(
        [Winner(kind, island.best) for kind, island in zip(kinds, steerings, strict=True)], history, evaluations
    )


def refine(request: Request, winner: Winner, steered: bool) -> Steps[Searched]:
    """A short search that starts around one genome. The monitor does not hear of it."""
    if request.settings.max_evaluations:  # the first search has spent them
        return Searched([winner], np.empty((0, 2)), 0)
    settings = replace(request.settings, generations=request.settings.generations // REFINING)
    quiet = request._replace(settings=settings, monitor=None)
    return (yield from search(quiet, [winner.kind], [winner.kind.restarts(winner.genome)], steered))


def islands_record(training: Training, settings: MethodSettings, kinds: list[Kind]) -> dict[str, Any]:
    """What the islands evolved, and how they measured it."""
    genes, rows = kinds[0].genes(), max(kind.rows for kind in kinds)
    ranks, rotation = (genes.upper[genes.at[name]] for name in ("ranks", "rotation"))
    sample = ScoredSample(training, rows, settings.fitness, settings.loss)
    return {
        **sample.record,
        "loss": sample.loss_name,
        "islands": len(kinds),
        "searched_rows": rows,
        "rotation": len(rotation) > 1,
        "ranks": bool(ranks.any()) and not settings.scale,
    }
