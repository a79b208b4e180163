"""Which training rows fit β and which measure the loss."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.splits import Sides, cut_before, deal_folds, hold_out, sides_at
from gaelm_ray.data.units import rows_alone

HOLDOUT_SHARE = 0.25
FOLDS = 5


class Fold(NamedTuple):
    fit: tuple[int, ...]
    scored: tuple[int, ...]


class Scheme(NamedTuple):
    """The rows in segments, and folds made of segments. No segment is scored twice."""

    segments: list[np.ndarray]
    folds: list[Fold]
    leave_one_out: bool = False


def allows_leave_one_out(training: Dataset) -> bool:
    """Leaving out one row would leave in its future and the rest of its unit, so most rows must have neither."""
    return not training.ordered and bool(rows_alone(training).mean() >= 0.5)


def scheme_for(training: Dataset, fitness: str, rng: np.random.Generator) -> Scheme:
    """`loo` scores the rows that are a unit of their own, or else leaves out whole units or periods."""
    if fitness == "holdout":
        fit, held = hold_out(training, math.ceil(HOLDOUT_SHARE * len(training)), rng, last=training.ordered)
        if fit.any() and held.any():
            return scheme_of([Sides(fit, fit | held)])
    elif fitness == "loo" and allows_leave_one_out(training):
        return scheme_of([Sides(np.ones(len(training), dtype=bool), rows_alone(training))], leave_one_out=True)
    elif fitness == "loo" and (scheme := folded_scheme(training, FOLDS, rng)).folds:
        return scheme
    return Scheme([np.arange(len(training))], [Fold((0,), (0,))], leave_one_out=fitness == "loo")


def folded_scheme(training: Dataset, count: int, rng: np.random.Generator) -> Scheme:
    """Cross-validation. In a series, the later half is cut in parts, each predicted from the rows before it."""
    if training.ordered:
        cuts = {cut_before(training, math.ceil(len(training) * k / (2 * count))) for k in range(1, count + 1)}
        folds = [sides_at(training, start, end, rng) for start, end in pairwise(sorted(cuts | {np.inf}))]
    else:
        dealt = deal_folds(training, count, rng)
        folds = [Sides(dealt != fold, dealt == fold) for fold in range(count)]
    return scheme_of([fold for fold in folds if fold.train.any() and fold.test.any()])


def scheme_of(folds: list[Sides], leave_one_out: bool = False) -> Scheme:
    """Rows that have the same part in every fold make a segment."""
    if not folds:
        return Scheme([], [])
    parts = np.zeros(len(folds[0].train), dtype=np.int64)
    for fit, scored in folds:
        parts = 4 * parts + 2 * ~scored + ~fit
    segments = [np.flatnonzero(parts == part) for part in np.unique(parts)]
    first_rows = [segment[0] for segment in segments]

    def among(mask: np.ndarray) -> tuple[int, ...]:
        return tuple(np.flatnonzero(mask[first_rows]).tolist())

    return Scheme(segments, [Fold(among(fit), among(scored)) for fit, scored in folds], leave_one_out)
