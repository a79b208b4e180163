"""Which columns of a wide table are worth a search: those that follow the target, alone or beside others."""

import numpy as np

from gaelm_ray.methods.ensemble.judging import SearchRows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

BEND_HANDICAP = 3.0  # chi-squared; on a wide table an input's square is as likely to be lucky, and seldom real
MOST_STEPS = 24
ROWS_A_STEP = 6


def screen(training: Training, settings: MethodSettings, rows: int) -> np.ndarray:
    """For each column, the most that one of its terms explains, as a chi-squared.

    The terms are each feature's ranks and their squares. Each is measured against the targets, and then against what
    is left of them as the best terms are taken in turn, so that strong inputs do not hide weaker ones.
    """
    search_rows = training.derive(SearchRows, settings, rows, False)
    sample, ranks = search_rows.sample, search_rows.ranked[:-1].astype(float)
    terms, left = _unit(sample.centred(np.vstack([ranks, ranks**2]))), _unit(sample.centred(sample.targets))
    handicaps, scores = np.repeat([0, BEND_HANDICAP], len(ranks)), np.zeros(len(terms))
    for step in range(1 + min(len(sample) // ROWS_A_STEP, MOST_STEPS)):
        shares = np.square(terms @ left.T).sum(axis=1) / (np.square(terms).sum(axis=1) + 1e-3)
        found = (len(sample) - step) * shares / (np.square(left).sum() + 1e-12) - handicaps
        scores = np.maximum(scores, found)
        taken = _unit(terms[[found.argmax()]])
        terms, left = terms - terms @ taken.T * taken, left - left @ taken.T * taken
    by_column = np.zeros(len(training.dataset.columns))
    np.maximum.at(by_column, np.tile(training.encoder.source, 2), scores)
    return by_column


def _unit(lines: np.ndarray) -> np.ndarray:
    return lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-6)
