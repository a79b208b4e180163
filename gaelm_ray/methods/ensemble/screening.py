"""A head start on very wide tables, where a few generations cannot find the few inputs that matter."""

import numpy as np

from gaelm_ray.methods.ensemble.judging import SearchRows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

FEWEST_SCREENED = 300  # inputs
STANDING_OUT = 10.0  # those that pass share this many times the variance of all the rest


def screen(training: Training, settings: MethodSettings, limit: int) -> np.ndarray:
    """Log-scales that favour the inputs whose ranks follow a target more closely than chance would give."""
    rows = training.derive(SearchRows, settings, limit, False)
    sample = rows.sample
    inputs, targets = sample.centred(rows.ranked[:-1].astype(float)), sample.centred(sample.targets)
    for values in (inputs, targets):
        values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-30
    squares = len(sample) * np.square(inputs @ targets.T)  # chi-squared, where an input is unrelated
    excess = np.sqrt(np.maximum(squares.max(axis=1) - 2 * np.log(squares.size), 0))
    return np.log1p(STANDING_OUT * len(excess) * excess / (excess.sum() or 1)) / 2
