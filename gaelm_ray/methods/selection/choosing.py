"""From the training rows to the chosen columns: screen a wide table, evolve the inputs' scales, then the subset."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.derived import on_rows
from gaelm_ray.methods.ensemble.genes import Layout
from gaelm_ray.methods.ensemble.islands import search
from gaelm_ray.methods.ensemble.method import survey
from gaelm_ray.methods.ensemble.smooth import Smooth
from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.selection.columns import Places, only
from gaelm_ray.methods.selection.judging import SubsetJudge
from gaelm_ray.methods.selection.screening import screen
from gaelm_ray.methods.selection.subsets import Subsets, charges
from gaelm_ray.methods.tasks import Request, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings, method_settings

SCALING = method_settings("ensemble", {})
BREEDING = replace(SCALING, generations=15, patience=5)
MOST_ROWS = 4000
NODES = (128, 256)
FEWEST_CANDIDATES = 30


class Choice(NamedTuple):
    places: Places
    errors: dict[int, float]  # the least that was found with each number of columns
    evaluations: int


def choose() -> Steps[Choice]:
    shape, _, _ = yield from call(survey)
    count, seed = yield from call(_begin)
    rows, rng = min(shape.rows, MOST_ROWS), np.random.default_rng(seed)
    scores = yield from call(screen, SCALING, rows)
    most = max(FEWEST_CANDIDATES, rows // 2)
    places = tuple(sorted(np.argsort(-scores, kind="stable")[:most].tolist()))
    found = yield from on_rows(only(places), _search(rows, count, scores[list(places)], rng))
    return found._replace(places=tuple(places[k] for k in found.places))


def _search(rows: int, columns: int, scores: np.ndarray, rng: np.random.Generator) -> Steps[Choice]:
    source = yield from call(_source)
    kind = Smooth(Layout(len(source), rotation=False), rows, int(rng.integers(2**63)), "sine", NODES[0])
    excess = np.maximum(scores[source] - 2 * np.log(columns), 0) ** 0.5
    scales = np.log1p(3 * len(excess) * excess / (excess.sum() or 1)) / 2
    first = kind.genes().first_population(SCALING.population, rng, scales)
    [winner], _, scaled = yield from search(Request(SCALING, 0, rng, False), [kind], [first], True)
    arguments = SCALING, replace(kind, nodes=NODES[1]), winner.genome.tobytes()
    order, worth = yield from call(_order, *arguments)
    subsets = Subsets(order, charges(columns, worth), rng)
    _, bred = yield from evolve([Island(subsets, SubsetJudge, arguments)], Request(BREEDING, 0, rng, False))
    return Choice(tuple(np.flatnonzero(subsets.best()).tolist()), subsets.least_errors(), scaled + bred)


def _begin(training: Training) -> tuple[int, int]:
    return len(training.dataset.columns), int(training.rng().integers(2**63))


def _source(training: Training) -> np.ndarray:
    return training.encoder.source


def _order(training: Training, settings: MethodSettings, kind: Smooth, evolved: bytes) -> tuple[np.ndarray, float]:
    judge = training.derive(SubsetJudge, settings, kind, evolved)
    targets = judge.sample.centred(judge.sample.targets)
    products = targets @ targets.T
    outputs = max(1, products.trace() ** 2 / (np.square(products).sum() + 1e-300))
    return judge.order(), len(judge.sample.scored) * outputs**0.5
