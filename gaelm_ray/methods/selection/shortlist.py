"""The rows and the columns that go into the search: all of them, unless the table is tall or wide."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.ensemble.judging import SearchRows
from gaelm_ray.methods.selection.columns import Places, only
from gaelm_ray.methods.selection.prices import Prices
from gaelm_ray.methods.selection.screening import count_outputs, screen
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

MOST_ROWS = 4000
FEWEST_CANDIDATES, MOST_CANDIDATES = 30, 1000
STANDING_OUT = 3.0  # the inputs that pass the screen start with this many times the variance of all the rest


class Shortlist(NamedTuple):
    places: Places
    prices: Prices
    scales: np.ndarray  # logs, for each of the columns' features, to start from
    rows: int
    validation: str
    seed: int


def count_candidates(rows: int, related: int = 0) -> int:
    """Half as many as there are rows, or more where more are related to the targets."""
    return min(max(FEWEST_CANDIDATES, rows // 2, min(related, 2 * rows)), MOST_CANDIDATES)


def needs_thinning(training: Training) -> bool:
    """A random sample of a tall table would lose its rare classes."""
    return training.dataset.task == "classification" and len(training.dataset) > MOST_ROWS


def thinned(training: Training) -> Training:
    """The classes give a distinct row each, in turns, until there are `MOST_ROWS`."""
    dataset = training.dataset
    rows = np.arange(len(dataset)) if dataset.twins is None else np.unique(dataset.twins, return_index=True)[1]
    rows = training.rng().permutation(rows)
    classes = dataset.targets[rows, 0].astype(np.intp)
    by_class, counts = classes.argsort(kind="stable"), np.bincount(classes)
    turns = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    taken = by_class[turns.argsort(kind="stable")[:MOST_ROWS]]
    taken = taken[rows[taken].argsort()]
    sample = dataset.take(rows[taken])
    if sample.weights is not None:  # each class keeps its total
        shares = np.bincount(classes[taken])[classes[taken]] / counts[classes[taken]]
        sample = replace(sample, weights=sample.weights / shares)
    return training.with_rows(sample)


def shortlist_of(training: Training, settings: MethodSettings) -> Shortlist:
    rows = SearchRows(training, settings, MOST_ROWS)
    sample, scores, count = rows.sample, screen(rows, training.encoder), len(training.dataset.columns)
    related = scores.related()
    best = np.sort(np.lexsort((-scores.best, ~related))[: count_candidates(len(sample), int(related.sum()))])
    places, weights = tuple(best.tolist()), np.square(sample.roots[sample.scored])
    worth, classes = float(weights.sum() ** 2 / (weights @ weights)), training.dataset.task == "classification"
    prices = Prices(related[best], count, worth, count_outputs(sample), classes)
    excess = np.sqrt(np.maximum(scores.best[best] - 2 * np.log(count), 0))[only(places).of(training).encoder.source]
    scales = np.log1p(STANDING_OUT * len(excess) * excess / (excess.sum() or 1)) / 2
    seed = int(training.rng().integers(2**63))
    return Shortlist(places, prices, scales, len(sample), str(sample.record["validation"]), seed)
