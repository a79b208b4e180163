"""`ensemble` on a series: islands evolve designs, and the best of them are blended with a few plain ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.evolution.genetic import Genetic
from gaelm_ray.forecast.blend import Blend
from gaelm_ray.forecast.design import Design
from gaelm_ray.forecast.forecaster import Forecaster, Widths
from gaelm_ray.forecast.history import History, filled_forward
from gaelm_ray.forecast.member import Member
from gaelm_ray.methods.evolve import Island, breeding_of, evolve
from gaelm_ray.methods.forecast.genes import GENES, Fitting, Limits, Niche, decode, mutate, standby_designs
from gaelm_ray.methods.forecast.series import forecaster_of, past_of
from gaelm_ray.methods.forecast.trial import Course, lay_course, loss_of, try_design
from gaelm_ray.methods.searches import planned_generations, search_record
from gaelm_ray.methods.tasks import Call, Cost, Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

FIRST_DRAWS = 3  # times the population
NODES = 40
LONG_SEASON = 24  # one that is found is so clear that no correction is tried without it
SEARCH_ORIGINS, FINAL_ORIGINS = 1000, 6000
MOST_VALUES, MOST_CYCLES = 20_000, 12  # the latest that are fitted, whichever is more
RANKS = (0, 3, 10, 25)  # of the genomes that an island has tried, those that become members
CONFIDENCE, MOST_CONFIDENCE = 0.3, 40.0  # the power of a loss in a member's weight, for each independent origin
CORRECTION_COST = 12.0  # independent origins: a correction must gain their share of the loss to be level
MOST_ZEROS = 0.2  # of the values, for a power of them to be tried
LEAST_PRIOR = -10.0
CAUTION = 1.0  # the intervals' widening, for the horizon's share of the origins


class Remembering(Genetic):
    """Keeps every genome that it has tried, with its loss."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.tried: list[np.ndarray] = []
        self.tried_losses: list[np.ndarray] = []

    def ask(self) -> np.ndarray:
        self.tried.append(super().ask().copy())
        return self.tried[-1]

    def tell(self, losses: np.ndarray) -> np.ndarray:
        self.tried_losses.append(losses.copy())
        return super().tell(losses)

    def chosen(self) -> np.ndarray:
        ranked = np.argsort(np.concatenate(self.tried_losses), kind="stable")
        return np.vstack(self.tried)[ranked[[rank for rank in RANKS if rank < len(ranked)]]]


class Part(NamedTuple):
    """What one target adds to the forecaster."""

    blend: Blend
    widths: Widths
    loss: float
    folds: int  # 0 where the series is too short for any


def fit(request: Request) -> Steps[Fit]:
    settings, rng = request.settings, request.rng
    niches = yield from call(lay_niches, request.hidden, int(rng.integers(2**31)))
    bounds, breeding = (np.zeros(len(GENES)), np.ones(len(GENES))), breeding_of(settings)
    breeding = breeding._replace(offspring=settings.offspring or settings.population)
    searches = [Remembering(*bounds, FIRST_DRAWS * settings.population, rng, breeding, mutate) for _ in niches]
    islands = [Island(search, objective, (n, settings.lags)) for search, n in zip(searches, niches, strict=True)]
    history, evaluations = yield from evolve(islands, request)
    chosen: dict[int, list[tuple[Niche, np.ndarray]]] = {}
    for niche, search in zip(niches, searches, strict=True):
        chosen.setdefault(niche.target, []).extend((niche, genome) for genome in search.chosen())
    parts = yield [Call(blend_of, (own, settings.lags)) for own in chosen.values()]
    model = yield from call(assemble, parts)
    record = search_record(settings, history) | _record([member for part in parts for member in part.blend.members])
    record |= {"islands": len(islands), "population": FIRST_DRAWS * settings.population}
    record |= {"validation": "blocked", "folds": max(part.folds for part in parts), "chosen_by": "blocked"}
    return Fit(model, history[-1, 0], float(np.mean([part.loss for part in parts])), evaluations, history, record)


def _record(members: list[Member]) -> dict[str, Any]:
    """The loss is `loss_of`, whatever the settings say."""
    kinds = {"nodes" if len(each.layer) else "linear" if each.design.lags else "smoother" for each in members}
    return {
        "loss": "by_step",
        "members": sorted(kinds),
        "blended": len(members),
        "seasons": sorted({season for member in members for season in member.design.seasons}),
        "effects": any(member.effects is not None for member in members),
    }


def lay_niches(training: Training, hidden: int, seed: int) -> list[Niche]:
    """For each target and choice of seasons: smoothing alone, with a linear correction, and with nodes too."""
    past, niches = training.derive(past_of), []
    for target, found in enumerate(past.seasons):
        for seasons in _season_choices(training, target):
            kinds = [(False, 0)]
            if seasons or not found or found[0] < LONG_SEASON:
                kinds += [(True, 0), (True, hidden or NODES)]
            niches += [Niche(target, seasons, corrected, nodes, seed) for corrected, nodes in kinds]
    return niches


def objective(training: Training, niche: Niche, lags: int | None) -> Callable[[np.ndarray], np.ndarray]:
    course, limits = (
        training.derive(_course, niche.target, SEARCH_ORIGINS),
        training.derive(_limits, niche.target, lags),
    )

    def loss(genome: np.ndarray) -> float:
        return loss_of(try_design(*decode(genome, niche, limits), niche, course).forecasts, course)

    return lambda genomes: np.array([loss(genome) for genome in genomes])


def blend_of(training: Training, chosen: list[tuple[Niche, np.ndarray]], lags: int | None) -> Part:
    """One target's members, fitted on more origins, and weighted by their losses there."""
    first = chosen[0][0]
    course, limits = training.derive(_course, first.target, FINAL_ORIGINS), training.derive(_limits, first.target, lags)
    plans: list[tuple[Design, Fitting | None, Niche]] = [(*decode(g, niche, limits), niche) for niche, g in chosen]
    for seasons in _season_choices(training, first.target):
        plans += [(design, None, first) for design in standby_designs(first.target, seasons, limits)]
    trials = [try_design(*plan, course) for plan in plans]
    independent = len(course.actual) / course.actual.shape[1] ** 0.5
    costs = np.log([loss_of(trial.forecasts, course) for trial in trials])
    costs += [CORRECTION_COST / independent * bool(trial.member.design.lags) for trial in trials]
    if not np.isfinite(costs.min()):
        raise FloatingPointError("no design had a finite loss: check the series for huge values")
    priors = (costs.min() - costs) * min(CONFIDENCE * independent, MOST_CONFIDENCE)
    kept = np.flatnonzero(priors >= LEAST_PRIOR)
    weigh = partial(np.average, axis=0, weights=np.exp(priors[kept]))
    forecasts, units = weigh([trials[k].forecasts for k in kept]), weigh([trials[k].units for k in kept])
    caution = 1 + CAUTION * min(1, (course.actual.shape[1] + 3) / len(course.actual))
    widths = Widths.fit((np.abs(forecasts - course.actual) / units[:, None])[:, :, None], caution)
    blend = Blend(tuple(trials[k].member for k in kept), priors[kept])
    return Part(blend, widths, loss_of(forecasts, course), len(course.scheme.folds))


def assemble(training: Training, parts: list[Part]) -> Forecaster:
    members = tuple(member for part in parts for member in part.blend.members)
    widths = Widths(*map(np.hstack, zip(*(part.widths for part in parts), strict=True)))
    return forecaster_of(training, Blend(members, np.concatenate([part.blend.priors for part in parts])), widths)


def _season_choices(training: Training, target: int) -> list[tuple[int, ...]]:
    """A year of months is tried on any short series, where it may be too weak to be found."""
    past, outlook = training.derive(past_of), training.dataset.outlook
    assert outlook
    found = tuple(season for season in past.seasons[target] if season + past.horizon + 5 < past.length)
    if outlook.season and found:
        return [found]
    choices = [(), *([found[:1]] if found else []), *(tuple(sorted((found[0], other))) for other in found[1:])]
    may_be_months = not outlook.season and outlook.calendar.months == outlook.calendar.dated
    weak = may_be_months and 40 + past.horizon < past.length < 1000 and all(12 % s == 0 and s < 12 for s in found)
    return [*choices, (12,)] if weak else choices


def _course(training: Training, target: int, most: int) -> Course:
    past = training.derive(past_of)
    longest = max(max(seasons, default=1) for seasons in _season_choices(training, target))
    kept = max(MOST_VALUES, MOST_CYCLES * longest, 20 * past.horizon)
    histories = [_latest(history, kept) for history in past.histories]
    warm_up = max(longest + 1, min(6, (past.length - past.horizon) // 3))
    return lay_course(histories, target, past.horizon, warm_up, most, training.rng())


def _latest(history: History, count: int) -> History:
    """A history starts with a value for each target."""
    if len(history.values) <= count:
        return history
    latest = History(*(array[-count:] for array in history))
    return latest._replace(values=np.vstack([filled_forward(history.values)[-count], latest.values[1:]]))


def _limits(training: Training, target: int, lags: int | None) -> Limits:
    past, values = training.derive(past_of), training.dataset.targets
    first, size = past.histories[0], float(np.nanmean(np.abs(values[:, target])))
    has_others = values.shape[1] > 1 or first.past.shape[1] > 0
    positive = np.nanmin(values[:, target]) >= 0 and np.mean(values[:, target] == 0) < MOST_ZEROS
    return Limits(size or 1.0, positive, past.length, has_others, bool(past.inputs.cycles), lags)


def cost(settings: MethodSettings, hidden: int, shape: Shape, horizon: int) -> Cost:
    rows, features, targets = shape
    generations = planned_generations(settings, 6 * targets)
    evaluations = FIRST_DRAWS * settings.population + generations * (settings.offspring or settings.population)
    origins, width = min(rows, SEARCH_ORIGINS), 100 + hidden + 8 * (features + targets)
    evaluation = 3e-4 + 4e-8 * min(rows, MOST_VALUES) + origins * width * (width + 4 * horizon) / 1e10
    memory = 100 * rows * (features + targets + 12) + 80 * min(rows, 10 * FINAL_ORIGINS) * (width + 5 * horizon)
    return Cost(6 * targets * evaluations * evaluation + 2e-6 * rows, memory, generations + 2)
