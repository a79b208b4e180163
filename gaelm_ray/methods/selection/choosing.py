"""From the training rows to the chosen columns: screen them, evolve the inputs' scales, and then the subset."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.derived import on_rows
from gaelm_ray.methods.ensemble.genes import Layout
from gaelm_ray.methods.ensemble.islands import search
from gaelm_ray.methods.ensemble.judging import SearchRows
from gaelm_ray.methods.ensemble.smooth import Smooth
from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.selection.columns import Places, only
from gaelm_ray.methods.selection.judging import SubsetJudge
from gaelm_ray.methods.selection.prices import Prices, are_related
from gaelm_ray.methods.selection.screening import output_gain, screen
from gaelm_ray.methods.selection.subsets import Subsets
from gaelm_ray.methods.tasks import Request, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings, method_settings

FOR_SCALES = method_settings("ensemble", {})
FOR_SUBSETS = replace(FOR_SCALES, generations=40, patience=6)
MOST_ROWS = 4000
SCALING_NODES, JUDGING_NODES = 128, 256
FEWEST_CANDIDATES, MOST_CANDIDATES = 30, 1000
STANDING_OUT = 3.0  # related inputs start with this many times the variance of all the rest


class Choice(NamedTuple):
    places: Places
    errors: dict[int, float]  # the least that was found with each number of columns
    candidates: int
    evaluations: int
    validation: str


class Shortlist(NamedTuple):
    """The columns that go into the search, and what the screen knows of them."""

    places: Places
    prices: Prices
    scales: np.ndarray  # logs, for each of their features, to start from
    rows: int
    validation: str
    seed: int


def choose() -> Steps[Choice]:
    """It follows from the training rows alone, so every method and size of a repeat gets the same columns."""
    shortlist = yield from call(_shortlist)
    return (yield from on_rows(only(shortlist.places), _search(shortlist)))


def _shortlist(training: Training) -> Shortlist:
    sample = training.derive(SearchRows, FOR_SCALES, MOST_ROWS, False).sample
    scores = screen(training, FOR_SCALES, MOST_ROWS)
    related = are_related(scores)
    count = min(max(FEWEST_CANDIDATES, len(sample) // 2, min(related.sum(), 2 * len(sample))), MOST_CANDIDATES)
    places = np.sort(np.argsort(-scores, kind="stable")[:count])
    worth, classes = len(sample.scored) * output_gain(sample), training.dataset.task == "classification"
    prices = Prices(related[places], int(np.count_nonzero(~related)), worth, classes)
    rows = only(tuple(places.tolist()))
    excess = np.sqrt(np.maximum(scores[places] - 2 * np.log(len(scores)), 0))[rows.of(training).encoder.source]
    scales = np.log1p(STANDING_OUT * len(excess) * excess / (excess.sum() or 1)) / 2
    seed = int(training.rng().integers(2**63))
    return Shortlist(tuple(places.tolist()), prices, scales, len(sample), str(sample.record["validation"]), seed)


def _search(shortlist: Shortlist) -> Steps[Choice]:
    rng, layout = np.random.default_rng(shortlist.seed), Layout(len(shortlist.scales), rotation=False)
    kind = Smooth(layout, shortlist.rows, shortlist.seed, "sine", SCALING_NODES)
    first = kind.genes().first_population(FOR_SCALES.population, rng, shortlist.scales)
    [winner], _, for_scales = yield from search(Request(FOR_SCALES, 0, rng, False), [kind], [first], steered=True)
    arguments = FOR_SCALES, replace(kind, nodes=JUDGING_NODES), winner.genome.tobytes()
    subsets = Subsets((yield from call(_order, *arguments)), shortlist.prices, rng)
    _, for_subsets = yield from evolve([Island(subsets, SubsetJudge, arguments)], Request(FOR_SUBSETS, 0, rng, False))
    places = tuple(np.compress(subsets.best, shortlist.places).tolist())
    evaluations = for_scales + for_subsets
    return Choice(places, subsets.least_errors(), len(shortlist.places), evaluations, shortlist.validation)


def _order(training: Training, settings: MethodSettings, kind: Smooth, evolved: bytes) -> np.ndarray:
    return training.derive(SubsetJudge, settings, kind, evolved).order()
