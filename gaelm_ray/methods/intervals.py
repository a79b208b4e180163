"""Fits a model's intervals to its left-out residuals. model/spread.py says what they are made of."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.units import units_of
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.layer import layer_of
from gaelm_ray.model.spread import Probe, Spread, scale_terms
from gaelm_ray.training.validation import allows_leave_one_out, scheme_for

POINTS = 999
PROBE_FEATURES, PROBE_NODES, PROBE_ROWS = 16, 48, 2000
PROBE_STEEPNESS = (0.4, 12.0)
NOISE_SHARES = (1e-3, 10.0)  # the probe's ridge is the noise over the signal, between these
KNOTS = (0, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1)  # quantiles of the predictions
PENALTIES = np.array([300.0, 30.0, 3.0])
ROWS_A_TERM = 5  # on fewer, a scale is not fitted
WORTH_FOLLOWING = 2.0  # the log likelihood that a scale must gain on left-out rows
MIRRORED_ROWS = 30  # with this many rows, a residual counts half as much for the other side as for its own
PERIODS = 20  # of a series, whose residuals are taken to be independent of each other
# Leaving out one of n rows moves the mean by its residual over n. Predictions that vary by less than this many times
# that would give away their own residuals, and say nothing of a new row's.
LEVEL = 4.0
LEAST_REACH = 0.05  # of the target's deviation, for a column that hardly moves the prediction


class Evidence(NamedTuple):
    """Predictions for the training rows `rows`, each from a fit that had not seen it. A row may come several times."""

    rows: np.ndarray
    predicted: np.ndarray  # rows × targets
    weights: np.ndarray


def independent_rows(dataset: Dataset, rows: np.ndarray, residuals: np.ndarray) -> float:
    """How many independent rows these are worth, where the residuals of one unit, or of one period, go together."""
    units = units_of(dataset).of_row[rows]
    if dataset.ordered and dataset.groups is None:
        units = dataset.moments[rows].argsort().argsort() * PERIODS // len(rows)
    residuals = residuals / (np.abs(residuals).max(axis=0) + 1e-300)
    together = sum(np.square(np.bincount(units, column)).sum() for column in residuals.T)
    effect = max(1, together / (np.square(residuals).sum() + 1e-300))
    return max(len(rows) / effect, min(len(rows), len(np.unique(units))))


def fit_intervals(
    training: Training, evidence: Evidence, count: float, moves: np.ndarray, widening: float
) -> tuple[Probe, Spread]:
    """`count` is the evidence's worth in independent rows, and `moves` how far each column moves each target."""
    dataset, (rows, predicted, weights) = training.dataset, evidence
    scaling = Scaling.fit("standard", dataset.targets)
    residuals = dataset.targets[rows] - predicted
    noise = np.square(np.mean(np.minimum(np.abs(residuals * scaling.factor), 3)) / 0.8)
    relative = np.sqrt(np.square(moves * scaling.factor).mean(axis=1))
    probe, leverages = _fit_probe(training, relative, noise / (np.square(relative).sum() / 2 + 1e-12), rows)
    terms = scale_terms(probe.standardised(training.features[rows]))
    residuals /= np.sqrt(1 + leverages)[:, None]
    own = zip(dataset.targets[rows].T, predicted.T, residuals.T, strict=True)
    targets = [_fit_target(*each, terms, weights, count) for each in own]
    knots, levels, slopes, below, above = map(np.column_stack, zip(*targets, strict=True))
    reach = np.maximum(moves, LEAST_REACH * scaling.unit)
    floor = np.where(dataset.targets.min(axis=0) >= 0, 0, -np.inf)
    return probe, Spread(knots, levels, slopes, below * widening, above * widening, reach, floor)


def _fit_probe(training: Training, moves: np.ndarray, noise: float, rows: np.ndarray) -> tuple[Probe, np.ndarray]:
    """With the leverages of `rows`, each where the probe has not seen it, as the validation leaves rows out."""
    dataset, source, rng = training.dataset, training.encoder.source, training.rng()
    weights = moves[source] / np.sqrt(np.bincount(source)[source])
    chosen = np.sort(np.argsort(-weights, kind="stable")[:PROBE_FEATURES])
    fitted = np.zeros(len(dataset), bool)
    fitted[rng.choice(len(dataset), min(len(dataset), PROBE_ROWS), replace=False)] = True
    scaling = Scaling.fit("standard", training.features[fitted][:, chosen])
    directions = rng.standard_normal((PROBE_NODES, len(chosen))) * weights[chosen]
    directions *= np.geomspace(*PROBE_STEEPNESS, PROBE_NODES)[:, None] / (np.linalg.norm(weights[chosen]) or 1)
    layer = layer_of(directions, rng.uniform(-np.pi, np.pi, PROBE_NODES), np.float64)
    probe = Probe(chosen, scaling.center, scaling.factor, layer, np.empty(0))
    known = probe.values(probe.standardised(training.features[fitted]))
    ridge = np.clip(noise, *NOISE_SHARES) * PROBE_NODES / 2 * np.eye(PROBE_NODES)

    def fitted_to(values: np.ndarray) -> Probe:
        return replace(probe, whitening=np.linalg.inv(np.linalg.cholesky(values @ values.T + ridge)))

    probe, standardised = fitted_to(known), probe.standardised(training.features[rows])
    leverages = probe.leverages(standardised)
    if allows_leave_one_out(dataset) or (scheme := scheme_for(dataset, "loo", training.rng())).leave_one_out:
        return probe, leverages / np.maximum(1 - leverages * fitted[rows], 1e-9)
    for fold in scheme.folds:
        fit, scored = (np.concatenate([scheme.segments[s] for s in side]) for side in fold)
        held = np.isin(rows, scored)
        leverages[held] = fitted_to(known[:, np.isin(fitted.nonzero()[0], fit)]).leverages(standardised[held])
    return probe, leverages


def _fit_target(
    actual: np.ndarray,
    predicted: np.ndarray,
    residuals: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    count: float,
) -> tuple[np.ndarray, ...]:
    """One column of each of `Spread`'s first five arrays."""
    unit = float(np.average(np.abs(residuals), weights=weights)) or 1.0
    sizes, worth = np.abs(residuals) / unit + 0.01, weights * count / weights.sum()
    knots, shapes = _curve_shapes(actual, predicted)
    places = np.interp(predicted, knots, np.arange(len(knots)))
    curves = np.maximum(1 - np.abs(places[:, None] - np.arange(len(knots))), 0) @ shapes
    if predicted.std() < LEVEL * unit / len(predicted):
        curves[:] = 0
    level, logs, slopes = np.log(unit), np.zeros(len(sizes)), []
    for stage in (curves[:, :1], curves[:, 1:], terms):  # the simplest account first, and each later one on its rest
        shift, stage_slopes, left_out = _fit_log_scale(stage, sizes / np.exp(logs), worth)
        level, logs = level + shift, logs + left_out
        slopes.append(stage_slopes)
    scaled = residuals / (unit * np.exp(logs))
    mirrored = MIRRORED_ROWS / (MIRRORED_ROWS + count)
    sides = [
        _quantiles(np.abs(scaled), weights * np.where(own, 1, mirrored), count) for own in (scaled < 0, scaled > 0)
    ]
    return knots, level + shapes @ np.concatenate(slopes[:2]), slopes[2], *sides


def _curve_shapes(actual: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots among the predictions, and at each the parts of the log-scale's curve: a logarithm, a line and ramps.

    The logarithm serves errors that are a share of a target that is never negative, and goes on past the top.
    """
    knots = np.sort(predicted)[np.rint(np.multiply(KNOTS, len(predicted) - 1)).astype(np.intp)]
    knots = np.append(knots, knots[-1] + 2 * (knots[-1] - knots[0]))
    ramps = np.column_stack([4 * np.array(KNOTS), np.tri(len(KNOTS), len(KNOTS) - 1, -1)])
    logs = np.zeros(len(knots))
    if actual.min() >= 0 and actual.any():
        logs = 8 * np.log(np.maximum(knots / actual.mean(), 0) + 0.4)
    return knots, np.column_stack([logs, ramps[[*range(len(KNOTS)), -1]]])


def _fit_log_scale(terms: np.ndarray, sizes: np.ndarray, worth: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Gamma regression with a ridge: the intercept, the slopes, and each row's left-out log-scale.

    Its scoring steps all have the same weights, so one decomposition serves every step and every ridge.
    The slopes are 0 unless they pay on left-out rows.
    """
    total, constant = worth.sum(), (0.0, np.zeros(terms.shape[1]), np.zeros(len(sizes)))
    if total < ROWS_A_TERM * terms.shape[1] or not terms.any():
        return constant
    means = worth @ terms / total
    centred = terms - means
    squares, axes = np.linalg.eigh((centred.T * worth) @ centred)
    rotated, inverses = centred @ axes, 1 / (squares + PENALTIES[:, None])
    working = np.tile(np.log(sizes) + 0.4, (len(PENALTIES), 1))
    for step in range(4):
        level = working @ worth / total
        slopes = (working * worth) @ rotated * inverses
        logs = level[:, None] + slopes @ rotated.T
        if step < 3:
            working = logs + np.minimum(sizes * np.exp(-logs), 6) - 1
    leverages = inverses @ np.square(rotated).T * worth
    left_out = (logs - leverages * working) / np.maximum(1 - leverages, 0.05)
    losses = 1.5 * total * (np.log(sizes * np.exp(-left_out) @ worth / total) + left_out @ worth / total)
    best = losses.argmin()
    if not losses[best] < 1.5 * total * np.log(sizes @ worth / total) - WORTH_FOLLOWING:
        return constant
    return level[best] - means @ axes @ slopes[best], axes @ slopes[best], left_out[best]


def _quantiles(sizes: np.ndarray, weights: np.ndarray, count: float) -> np.ndarray:
    """Of a new row, which lies past the largest of n others once in n + 1 times."""
    order, points = sizes.argsort(), int(np.clip(count, 1, POINTS))
    shares = weights[order] / weights.sum()
    places = (count * (shares.cumsum() - shares / 2) + 0.5) / (count + 1)
    return np.interp(np.arange(1, points + 1) / (points + 1), places, sizes[order])
