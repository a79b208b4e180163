"""How closely each column follows the targets, alone or beside others. It needs no search, so any width will do."""

import numpy as np

from gaelm_ray.methods.ensemble.judging import SearchRows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.sample import Sample

BEND_HANDICAP = 3.0  # chi-squared; an input's square is as likely to be lucky as the input, and less often real
MOST_STEPS = 24
ROWS_A_STEP = 6


def screen(training: Training, settings: MethodSettings, rows: int) -> np.ndarray:
    """For each column, the most that one of its terms explains, as a chi-squared.

    The terms are each feature's ranks and their squares. Each is measured against the targets, and then against what
    is left of them as the best terms are taken in turn, so that strong inputs do not hide weaker ones.
    """
    search_rows = training.derive(SearchRows, settings, rows, False)
    sample, ranks = search_rows.sample, search_rows.ranked[:-1]
    terms = _unit(sample.centred(np.vstack([ranks, ranks**2])))
    left, gain = _unit(sample.centred(sample.targets)).astype(terms.dtype), output_gain(sample)
    handicaps, scores = np.repeat([0, BEND_HANDICAP], len(ranks)), np.zeros(len(terms))
    for step in range(1 + min(len(sample) // ROWS_A_STEP, MOST_STEPS)):
        explained = np.square(terms @ left.T).sum(axis=1) / (np.vecdot(terms, terms) + 1e-3)
        shares = np.minimum(explained / (np.vdot(left, left) + 1e-6), 0.999)
        found = -gain * (len(sample) - 2 - step) * np.log1p(-shares) - handicaps
        scores = np.maximum(scores, found)
        taken = _unit(terms[[found.argmax()]])
        terms -= terms @ taken.T * taken
        left -= left @ taken.T * taken
    by_column = np.zeros(len(training.dataset.columns))
    np.maximum.at(by_column, np.tile(training.encoder.source, 2), scores)
    return by_column


def output_gain(sample: Sample) -> float:
    """How many rows of one output a row is worth: luck is the less likely, the more unlike outputs it must fit."""
    targets = sample.centred(sample.targets)
    products = targets @ targets.T
    return max(1.0, float(products.trace() / (np.linalg.norm(products) + 1e-300)))


def _unit(lines: np.ndarray) -> np.ndarray:
    return lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-3)
