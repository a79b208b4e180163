"""Two ways to scale an input, by its values and by its ranks, which a genome blends."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.tried import Tried

QUANTILES = 33
QUANTILE_ROWS = 20_000
STRAIGHT = 3.0  # further from the mean than this many deviations, values are drawn in by a logarithm
REACH = 0.25  # predictions follow an input this share of its range past either end, and are level after that
LARGEST = 1e6


class Views(NamedTuple):
    """`plain` and `ranked` are two sets of levels for the knots of `scaling`."""

    scaling: Scaling
    plain: np.ndarray
    ranked: np.ndarray

    def blend(self, ranks: np.ndarray | float) -> Scaling:
        """`ranks` is each input's share of the ranked view."""
        return replace(self.scaling, levels=self.plain + (self.ranked - self.plain) * ranks)


def fit_views(training: Training, scale: str) -> Views:
    """Where the user names a `scale`, both views are that."""
    features = training.features
    sample = features
    if len(features) > QUANTILE_ROWS:
        drawn = features[training.rng().integers(len(features), size=QUANTILE_ROWS)]
        sample = np.vstack([drawn, features.min(axis=0), features.max(axis=0)])
    scaling = Scaling.fit(scale or "standard", sample)
    ordered = np.sort(scaling.transform(sample), axis=0)
    inner = ordered[np.linspace(0, len(ordered) - 1, QUANTILES).round().astype(np.intp)]
    low, high = inner[0], inner[-1]
    knots = np.vstack([low - REACH * (high - low), inner, high + REACH * (high - low)])
    scaling = replace(scaling, knots=knots)
    if scale:
        levels = knots.clip(-LARGEST, LARGEST)
        return Views(scaling, levels, levels)

    size = np.abs(knots)
    plain = np.sign(knots) * (np.minimum(size, STRAIGHT) + np.log1p(np.maximum(size - STRAIGHT, 0)))
    ranks = np.sign(inner[:, None] - inner).sum(axis=1)  # tied knots share their middle rank
    ranked = Scaling.fit("standard", ranks).transform(ranks)[[0, *range(QUANTILES), -1]]
    # A rare category would be far out when standardised, so an input with two values is -1 or 1 in both views.
    binary = ((ordered == low) | (ordered == high)).all(axis=0)
    signs = np.sign((knots - low) + (knots - high))
    return Views(scaling, np.where(binary, signs, plain), np.where(binary, signs, ranked))


def level_gaps(training: Training, scale: str) -> tuple[float, ...]:
    """For each feature that was tried at only a few values, their usual distance in the plain view. Otherwise 0."""
    if (tried := Tried.fit(training.dataset)) is None:
        return ()
    features = training.encoder.source.searchsorted(tried.columns)
    rows = np.tile(training.encoder.fill, (len(tried.values), 1))
    rows[:, features] = tried.values
    gaps = np.zeros(rows.shape[1])
    levels = training.derive(fit_views, scale).blend(0).transform(rows)
    for feature in features:
        if len(steps := np.diff(np.unique(levels[:, feature]))) > 1:
            gaps[feature] = np.median(steps)
    return tuple(gaps.tolist())
