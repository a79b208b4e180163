"""From the settings to a search, what it plans to spend, and what a run records of it."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gaelm_ray.evolution.covariance import CovarianceAdaptation, is_separable
from gaelm_ray.evolution.differential import DifferentialEvolution
from gaelm_ray.evolution.genetic import Genetic, Mutation
from gaelm_ray.evolution.search import Search, draw
from gaelm_ray.evolution.sparrows import Sparrows
from gaelm_ray.evolution.swarm import ParticleSwarm
from gaelm_ray.evolution.whales import Whales
from gaelm_ray.evolution.wolves import GreyWolves
from gaelm_ray.methods.evolve import breeding_of
from gaelm_ray.settings.custom import Custom
from gaelm_ray.settings.method import MethodSettings

KINDS: dict[str, Callable[..., Search]] = {
    "de": DifferentialEvolution,
    "pso": ParticleSwarm,
    "gwo": GreyWolves,
    "woa": Whales,
    "ssa": Sparrows,
    "cmaes": CovarianceAdaptation,
}


def build_search(
    settings: MethodSettings,
    lower: np.ndarray,
    upper: np.ndarray,
    rng: np.random.Generator,
    initial: np.ndarray | None = None,
    mutate: Mutation | None = None,
) -> Search:
    """The rows of `initial` begin the first population, unless a user's search takes none. `mutate` is the GA's."""
    if is_genetic(settings):
        first = draw(lower, upper, settings.population, rng, initial)
        return Genetic(lower, upper, settings.population, rng, breeding_of(settings), mutate, first)
    kind = settings.search.call if isinstance(settings.search, Custom) else KINDS[str(settings.search)]
    offered = {"generations": planned_generations(settings), "initial": initial}
    wanted = {name: offered[name] for name in _open_parameters(kind) if name in offered}
    return kind(lower, upper, settings.population, rng, **wanted)


def _open_parameters(kind: Callable[..., Search]) -> list[str]:
    """Those after the four that every search takes."""
    try:
        return list(inspect.signature(kind).parameters)[4:]
    except (TypeError, ValueError):  # a compiled class may have no signature
        return []


def is_genetic(settings: MethodSettings) -> bool:
    return settings.search in (None, "ga")


def fresh_share(settings: MethodSettings) -> float:
    """Roughly, the share of a generation's children that are evaluated. The GA skips copies of a parent."""
    if not is_genetic(settings):
        return 1
    return 1 - (1 - settings.crossover_rate / 2) * (1 - settings.mutation_rate)


def planned_generations(settings: MethodSettings, islands: int = 1) -> int:
    """Those after the first population. Under `max_evaluations`, the GA's are an estimate."""
    if not settings.max_evaluations:
        return settings.generations
    children = (settings.offspring if is_genetic(settings) else None) or settings.population
    left = max(0, settings.max_evaluations / islands - settings.population)
    return math.ceil(left / (children * (fresh_share(settings) or 1)))


def search_record(settings: MethodSettings, history: np.ndarray, genes: int = 0) -> dict[str, Any]:
    """The search's part of `Fit.record`."""
    name = _own_name(settings.search) if isinstance(settings.search, Custom) else settings.search or "ga"
    record: dict[str, Any] = {"search": name, "population": settings.population, "generations": len(history) - 1}
    if is_genetic(settings):
        record["operators"] = breeding_of(settings)._asdict() | {"offspring": settings.offspring or settings.population}
    if settings.search == "cmaes":
        record["separable"] = is_separable(genes, settings.population)
    if settings.max_evaluations:
        record["max_evaluations"] = settings.max_evaluations
    return record


def loss_name(loss: str | Custom, task: str) -> str:
    if isinstance(loss, Custom):
        return _own_name(loss)
    if loss == "auto":
        return "error" if task == "classification" else "mse"
    return loss


def _own_name(custom: Custom) -> str:
    """Without its module, and without the function that it was defined in."""
    return custom.name.partition(":")[2].rpartition(".")[2]
