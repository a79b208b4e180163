"""Which training rows fit β and which measure the loss."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.splits import Sides, cut_before, deal_folds, hold_out, sides_at
from gaelm_ray.data.units import rows_alone

HOLDOUT_SHARE = 0.25
FOLDS = 5


# What is scored: the rows that fit; those and a part held out, at random or the latest; each row when it is left out;
# folds of single rows; folds of whole groups or twins; or later periods, each from the rows before it.
Validation = Literal["train", "holdout", "holdout_latest", "leave_one_out", "folds", "unit_folds", "forward"]


class Fold(NamedTuple):
    fit: tuple[int, ...]
    scored: tuple[int, ...]


class Scheme(NamedTuple):
    """The rows in segments, and folds made of segments. No segment is scored twice."""

    segments: list[np.ndarray]
    folds: list[Fold]
    kind: Validation = "train"

    @property
    def leave_one_out(self) -> bool:
        return self.kind == "leave_one_out"


def allows_leave_one_out(training: Dataset) -> bool:
    """Leaving out one row would leave in its future and the rest of its unit, so most rows must have neither."""
    return not training.ordered and bool(rows_alone(training).mean() >= 0.5)


def scheme_for(training: Dataset, fitness: str, rng: np.random.Generator) -> Scheme:
    """`loo` scores the rows that are a unit of their own, or else leaves out whole units or periods."""
    if fitness == "holdout":
        fit, held = hold_out(training, math.ceil(HOLDOUT_SHARE * len(training)), rng, last=training.ordered)
        if fit.any() and held.any():
            return scheme_of([Sides(fit, fit | held)], "holdout_latest" if training.ordered else "holdout")
    elif fitness == "loo" and allows_leave_one_out(training):
        return scheme_of([Sides(np.ones(len(training), dtype=bool), rows_alone(training))], "leave_one_out")
    elif fitness == "loo" and (scheme := folded_scheme(training, FOLDS, rng)).folds:
        return scheme
    return Scheme([np.arange(len(training))], [Fold((0,), (0,))], "leave_one_out" if fitness == "loo" else "train")


def folded_scheme(training: Dataset, count: int, rng: np.random.Generator) -> Scheme:
    """Cross-validation. In a series, the later half is cut in parts, each predicted from the rows before it."""
    kind: Validation
    if training.ordered:
        kind = "forward"
        cuts = {cut_before(training, math.ceil(len(training) * k / (2 * count))) for k in range(1, count + 1)}
        folds = [sides_at(training, start, end, rng) for start, end in pairwise(sorted(cuts | {np.inf}))]
    else:
        kind = "folds" if rows_alone(training).all() else "unit_folds"
        dealt = deal_folds(training, count, rng)
        folds = [Sides(dealt != fold, dealt == fold) for fold in range(count)]
    return scheme_of([fold for fold in folds if fold.train.any() and fold.test.any()], kind)


def scheme_of(folds: list[Sides], kind: Validation) -> Scheme:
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

    return Scheme(segments, [Fold(among(fit), among(scored)) for fit, scored in folds], kind)
