"""How closely each column follows the targets, alone or beside others. It needs no search, so any width will do."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.data.encoding import Encoder
from gaelm_ray.methods.ensemble.judging import SearchRows
from gaelm_ray.methods.ensemble.sample import ScoredSample

BEND_HANDICAP = 3.0  # chi-squared; an input's square is as likely to be lucky as the input, and less often real
MOST_STEPS = 24
ROWS_A_STEP = 6
PROOF = 3.0  # chi-squared, beyond what idle columns are expected to reach


class Scores(NamedTuple):
    """For each column, the most that one of its terms explains, as a chi-squared."""

    alone: np.ndarray
    best: np.ndarray  # alone or beside stronger ones

    def related(self) -> np.ndarray:
        """A mask of those that beat the luckiest idle column, or are among more high scores than luck would give."""
        count, falling = len(self.best), np.sort(self.alone)[::-1]
        bars = 2 * np.log(count / np.arange(1, count + 1)) + PROOF
        return (self.best > bars[0]) | (self.alone > bars[falling > bars].min(initial=np.inf))


def screen(rows: SearchRows, encoder: Encoder) -> Scores:
    """The terms are each feature's ranks and their squares.

    Each is measured against the targets, and then against what is left of them as the best terms are taken in turn,
    so that strong inputs do not hide weaker ones.
    """
    sample, ranks, source = rows.sample, rows.ranked[:-1], encoder.source
    terms = _unit(sample.centred(np.vstack([ranks, ranks**2])))
    left, gain = _unit(sample.centred(sample.targets)).astype(terms.dtype), output_gain(sample)
    for_levels = 2 * np.log(np.bincount(source)[source])  # each of a text column's categories can be lucky
    handicaps = np.append(for_levels, for_levels + BEND_HANDICAP)
    scores = np.zeros((1 + min(len(sample) // ROWS_A_STEP, MOST_STEPS), len(encoder.columns)))
    for step, of_step in enumerate(scores):
        explained = np.square(terms @ left.T).sum(axis=1) / (np.vecdot(terms, terms) + 1e-3)
        shares = np.minimum(explained / (np.vdot(left, left) + 1e-6), 0.999)
        found = -gain * (len(sample) - 2 - step) * np.log1p(-shares) - handicaps
        np.maximum.at(of_step, np.tile(source, 2), found)
        taken = _unit(terms[[found.argmax()]])
        terms -= terms @ taken.T * taken
        left -= left @ taken.T * taken
    return Scores(scores[0], scores.max(axis=0))


def output_gain(sample: ScoredSample) -> float:
    """How many rows of one output a row is worth: luck is the less likely, the more unlike outputs it must fit."""
    targets = sample.centred(sample.targets)
    products = targets @ targets.T
    return max(1.0, float(products.trace() / (np.linalg.norm(products) + 1e-300)))


def _unit(lines: np.ndarray) -> np.ndarray:
    return lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-3)
