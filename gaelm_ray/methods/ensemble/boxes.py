"""The member of box nodes, for targets that follow thresholds and rules.

Boxes are added one at a time, each the best of some random candidates against the residuals. That choice sees the
targets, so each fold grows boxes of its own, and the left-out rows say when to stop. The member is their average.
"""

import math
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.ensemble.box_kernels import grow
from gaelm_ray.methods.ensemble.folds import folds_of
from gaelm_ray.methods.ensemble.members import Fitted, final_sample
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.settings.method import MethodSettings

CONDITIONS = 4
ROUND, MOST_ROUNDS = 25, 20  # boxes between two looks at the left-out rows, and the looks
PATIENCE, WORTH_A_ROUND = 2, 0.002
TRIAL_ROUNDS = 4  # after which boxes for numbers must be of some use beside the other members
LEAST_USE = 0.03
CANDIDATES = (4, 32)  # the same share of the features as of the rows, between these
SEARCHED_SHARE, MOST_SEARCHED = 0.4, 10_000  # of the rows, on which a box is sought
CLEAR_ROUND = 0.1  # while a round gains this much, thresholds are worth placing exactly, on all rows
MOST_ROWS, MOST_CELLS = 50_000, 10_000_000
MOST_OUTPUTS = 30  # a box is sought for one of them
BINS = 1024


class Grown(NamedTuple):
    conditions: np.ndarray  # boxes × conditions × (feature, bin, side)
    steps: np.ndarray  # boxes × (outside, inside) × outputs


def fit_boxes(training: Training, settings: MethodSettings, rows: int, others: np.ndarray) -> Fitted | None:
    """`others` holds the left-out outputs of the ensemble so far. None where boxes add nothing to them."""
    sample, rng = training.derive(final_sample, settings, rows), training.rng()
    if len(sample.targets) > MOST_OUTPUTS or (folds := folds_of(sample, rng)) is None:
        return None
    series, hinged = sample.dataset.ordered, sample.dataset.task == "classification"
    used, scored = _some_rows(sample, training.features.shape[1], rng)
    fitted = np.ascontiguousarray((folds.with_all_rows(sample) if series else folds).fitted[:, used])
    thresholds, cells = _binned(sample.features(used))
    bins = np.array([len(each) + 1 for each in thresholds])
    targets = np.ascontiguousarray(sample.targets[:, used], np.float32)
    starts = fitted @ targets.T / fitted.sum(axis=1, keepdims=True)
    outputs = np.repeat(starts[:, :, None], len(used), axis=2)

    def grow_round(fold: int, share: float) -> Grown:
        shuffled = rng.permutation(fitted[fold].nonzero()[0]).astype(np.uint32)
        searched = math.ceil(share * min(len(shuffled), MOST_SEARCHED))
        count = int(np.clip(share * len(bins), *CANDIDATES))
        candidates = np.ascontiguousarray(rng.random((ROUND, len(bins))).argsort(axis=1)[:, :count])
        draws = rng.random((ROUND, 2), np.float32)
        grown = Grown(np.zeros((ROUND, CONDITIONS, 3), np.intp), np.zeros((ROUND, 2, len(targets)), np.float32))
        grow(outputs[fold], targets, fitted[fold], hinged, cells, bins, shuffled, searched, candidates, draws, *grown)
        return grown

    rounds: list[list[Grown]] = []
    least, best, kept, stalled, share = np.inf, others, 0, 0, 1.0
    while len(rounds) < MOST_ROUNDS and stalled < PATIENCE:
        rounds.append([grow_round(fold, share) for fold in range(len(fitted))])
        left_out = outputs[folds.judge, :, scored].T.astype(float)
        loss = sample.loss(left_out)
        stalled = 0 if loss + WORTH_A_ROUND * abs(loss) < least else stalled + 1
        share = 1.0 if loss < (1 - CLEAR_ROUND) * least else SEARCHED_SHARE
        if loss < least:
            least, best, kept = loss, left_out, len(rounds)
        if not hinged and len(rounds) % TRIAL_ROUNDS == 0 and _use(sample, best, others) < LEAST_USE:
            return None
    # The folds of a series know only its past, so there the fit on all rows stands alone.
    counted = slice(-1, None) if series else slice(None)
    boxes = _average([each[counted] for each in rounds[:kept]], starts[counted], thresholds) if kept else None
    return None if boxes is None else Fitted((boxes,), best, "boxes")


def _some_rows(sample: ScoredSample, features: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows to grow on, and the places of the scored ones among them."""
    most = min(MOST_ROWS, MOST_CELLS // (features + 10 * len(sample.targets)))
    used = np.arange(len(sample))
    if len(used) > most:
        used = np.union1d(rng.choice(used, most, replace=False), sample.scored)
    return used, used.searchsorted(sample.scored)


def _binned(features: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Each feature's thresholds, which lie half way between two values, and features × rows of bins."""
    columns, thresholds = np.ascontiguousarray(features.T), []
    for ordered in np.sort(columns):
        ends = np.flatnonzero(ordered[:-1] < ordered[1:])
        if len(ends) >= BINS:
            ends = np.unique(ends[ends.searchsorted(np.arange(1, BINS) * len(ordered) // BINS).clip(max=len(ends) - 1)])
        thresholds.append(ordered[ends] / 2 + ordered[ends + 1] / 2)
    return thresholds, np.array(list(map(np.searchsorted, thresholds, columns)), np.uint16)


def _use(sample: ScoredSample, own: np.ndarray, others: np.ndarray) -> float:
    """The share of `own` in the best mix of the two."""
    change = (own - others) * np.square(sample.roots[sample.scored])
    return float(np.vdot(change, sample.wanted - others) / (np.vdot(change, own - others) + 1e-300))


def _average(rounds: list[list[Grown]], starts: np.ndarray, thresholds: list[np.ndarray]) -> Boxes:
    """Of the folds. Equal boxes become one."""
    conditions, steps = map(np.concatenate, zip(*(grown for each in rounds for grown in each), strict=True))
    shape = len(thresholds), BINS, 2
    codes = np.sort(np.ravel_multi_index(tuple(np.moveaxis(conditions, 2, 0)), shape), axis=1)
    codes, of_box = np.unique(codes, axis=0, return_inverse=True)
    beta = np.zeros((len(codes), steps.shape[2]))
    np.add.at(beta, of_box.ravel(), steps[:, 1])
    features, bins, sides = np.unravel_index(codes, shape)
    padded = [np.append(each, np.inf) for each in thresholds]  # a constant feature has no threshold
    firsts = np.cumsum([0, *map(len, padded)])
    intercept = starts.sum(axis=0, dtype=float) + steps[:, 0].sum(axis=0, dtype=float)
    values = np.concatenate(padded)[firsts[features] + bins]
    return Boxes(features.astype(np.int32), values, sides == 1, beta / len(starts), intercept / len(starts))
