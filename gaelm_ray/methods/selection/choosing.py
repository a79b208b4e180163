"""From the training rows to the chosen columns: screen them, evolve the inputs' scales, and then the subset."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.methods.derived import Rows, on_rows
from gaelm_ray.methods.ensemble.genes import Layout
from gaelm_ray.methods.ensemble.islands import search
from gaelm_ray.methods.ensemble.smooth import SEARCH_NODES, Smooth
from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.selection.columns import Places, only
from gaelm_ray.methods.selection.judging import Scaled, SubsetJudge, dependence, likeliest_first
from gaelm_ray.methods.selection.shortlist import Shortlist, needs_thinning, shortlist_of, thinned
from gaelm_ray.methods.selection.subsets import Subsets
from gaelm_ray.methods.tasks import Request, Steps, call
from gaelm_ray.settings.method import method_settings

FOR_SCALES = method_settings("ensemble", {})
FOR_SUBSETS = replace(FOR_SCALES, generations=40, patience=6)
JUDGING_NODES = 256


class Choice(NamedTuple):
    places: Places
    flattery: float  # about the most that luck has taken off the log of a left-out error
    record: dict[str, Any]


def choose() -> Steps[Choice]:
    """It follows from the training rows alone, so every method and size of a repeat gets the same columns."""
    if (yield from call(needs_thinning)):
        return (yield from on_rows(Rows(thinned, ()), _screen_and_search()))
    return (yield from _screen_and_search())


def _screen_and_search() -> Steps[Choice]:
    shortlist = yield from call(shortlist_of, FOR_SCALES)
    return (yield from on_rows(only(shortlist.places), _search(shortlist)))


def _search(shortlist: Shortlist) -> Steps[Choice]:
    rng, layout = np.random.default_rng(shortlist.seed), Layout(len(shortlist.scales), rotation=False)
    kind = Smooth(layout, shortlist.rows, shortlist.seed, "sine", SEARCH_NODES)
    first = kind.genes().first_population(FOR_SCALES.population, rng, shortlist.scales)
    [winner], _, for_scales = yield from search(Request(FOR_SCALES, 0, rng, False), [kind], [first], steered=True)

    scaled = Scaled(FOR_SCALES, replace(kind, nodes=JUDGING_NODES), winner.genome.tobytes())
    subsets = Subsets((yield from call(likeliest_first, scaled)), shortlist.prices, rng)
    _, for_subsets = yield from evolve([Island(subsets, SubsetJudge, (scaled,))], Request(FOR_SUBSETS, 0, rng, False))

    places = np.compress(subsets.best, shortlist.places).tolist()
    rows_to_one = yield from call(dependence, scaled, subsets.best)
    flattery = shortlist.prices.flattery(subsets.gains(), rows_to_one)
    record = {
        "inputs": places,
        "input_errors": subsets.least_errors(),
        "input_candidates": len(shortlist.places),
        "input_validation": shortlist.validation,
        "input_evaluations": for_scales + for_subsets,
    }
    return Choice(tuple(places), flattery, record)
