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
    left, outputs = _unit(sample.centred(sample.targets)).astype(terms.dtype), count_outputs(sample)
    for_levels = 2 * np.log(np.bincount(source)[source])  # each of a text column's categories can be lucky
    handicaps = np.append(for_levels, for_levels + BEND_HANDICAP)
    scores = np.zeros((1 + min(len(sample) // ROWS_A_STEP, MOST_STEPS), len(encoder.columns)))
    for step, of_step in enumerate(scores):
        explained = np.square(terms @ left.T).sum(axis=1) / (np.vecdot(terms, terms) + 1e-3)
        shares = outputs * explained / (np.vdot(left, left) + 1e-6)
        found = _surprise(shares, outputs, len(sample) - 2 - step) - handicaps
        np.maximum.at(of_step, np.tile(source, 2), found)
        taken = _unit(terms[[found.argmax()]])
        terms -= terms @ taken.T * taken
        left -= left @ taken.T * taken
    return Scores(scores[0], scores.max(axis=0))


def count_outputs(sample: ScoredSample) -> float:
    """How many independent outputs the targets amount to: one less than the classes, or about 1 for targets alike."""
    targets = _unit(sample.centred(sample.targets))
    products = targets @ targets.T
    return max(1.0, float(products.trace() ** 2 / (np.vdot(products, products) + 1e-300)))


def _surprise(shares: np.ndarray, outputs: float, rows: int) -> np.ndarray:
    """The chi-squared that is as rare as each of these shares of a term's variance, when `outputs` explain it.

    It is twice the log of the likelihood ratio against the share that all outputs but one explain by chance.
    """
    chance = np.clip((outputs - 1) / max(rows, 1), 1e-12, 0.99)
    shares = shares.astype(float).clip(chance, 0.999)
    return rows * (chance * np.log(chance / shares) + (1 - chance) * np.log((1 - chance) / (1 - shares)))


def _unit(lines: np.ndarray) -> np.ndarray:
    return lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-3)
