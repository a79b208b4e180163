"""What users ask of a model besides predictions: probabilities, intervals and importances."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.targets import ClassCoding
from gaelm_ray.data.units import units_of
from gaelm_ray.methods.calibration import CALIBRATION_ROWS, LeftOut, pool_left_out
from gaelm_ray.methods.intervals import POINTS, Evidence, fit_intervals
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.model.ranges import Ranges
from gaelm_ray.model.tried import Tried

IMPORTANCE_CELLS = 10_000_000


def complete(
    model: Model,
    training: Training,
    rows: np.ndarray,
    left_out: np.ndarray,
    unsearched: Sequence[np.ndarray] = (),
    tuned: float = 0.0,
) -> Model:
    """`left_out` holds the outputs for the training rows `rows`, each from a fit that had not seen it.

    The search has seen it, though, which makes those outputs too good. There are two ways to allow for that.
    `unsearched` holds the same outputs from random layers, which no search has flattered, and `tuned` is the
    number of independent rows that the search is taken to have used up.
    """
    dataset, coding = training.dataset, model.coding
    pooled, moves = _pooled(model, training, rows, [left_out, *unsearched]), _moves(model, training)
    model = replace(model, importances=_importances(moves), ranges=Ranges.fit(dataset.inputs))
    widening = 1 + tuned * _between_groups(training, model.importances) / pooled.worth
    if isinstance(coding, ClassCoding):
        return replace(model, sharpness=pooled.sharpness(coding) / widening)
    evidence = Evidence(pooled.rows, coding.decode(pooled.outputs), pooled.weights)
    probe, spread = fit_intervals(training, evidence, pooled.worth, moves * coding.scaling.unit, widening)
    residuals = _residual_points(evidence, dataset, pooled.distinct) * widening
    return replace(model, residuals=residuals, probe=probe, spread=spread, tried=Tried.fit(dataset))


def calibrate(
    model: Model,
    training: Training,
    rows: np.ndarray,
    left_out: np.ndarray,
    unsearched: Sequence[np.ndarray] = (),
    tuned: float = 0.0,
) -> Model:
    """For a model of classes that is only scored: the probabilities that `complete` would give it, and no more."""
    assert isinstance(model.coding, ClassCoding)
    pooled = _pooled(model, training, rows, [left_out, *unsearched])
    if tuned and training.dataset.groups is not None:
        tuned *= _between_groups(training, _importances(_moves(model, training)))
    return replace(model, sharpness=pooled.sharpness(model.coding) / (1 + tuned / pooled.worth))


def _pooled(model: Model, training: Training, rows: np.ndarray, versions: list[np.ndarray]) -> LeftOut:
    usable = np.flatnonzero(np.isfinite(versions).all(axis=(0, 2)))
    if len(usable) > CALIBRATION_ROWS:
        usable = training.rng().choice(usable, CALIBRATION_ROWS, replace=False)
    rows, versions = rows[usable], [outputs[usable] for outputs in versions]
    if not len(usable):
        rows, versions = np.arange(len(training.dataset)), [model.outputs(training.dataset.inputs)]
    return pool_left_out(training, model.coding, rows, versions)


def _importances(moves: np.ndarray) -> np.ndarray:
    sizes = np.sqrt(np.square(moves).mean(axis=1))
    return sizes / sizes.sum() if sizes.sum() > 0 else np.full(len(sizes), 1 / len(sizes))


def _between_groups(training: Training, importances: np.ndarray) -> float:
    """The share of the inputs' variance that lies between groups: a search can fit their luck only through that."""
    dataset = training.dataset
    if dataset.groups is None:
        return 1.0
    units, features = units_of(dataset).of_row, training.features
    scaled = Scaling.fit("standard", features).transform(features)
    between = [np.square(np.bincount(units, column)) @ (1 / np.bincount(units)) / len(units) for column in scaled.T]
    weights = importances[training.encoder.source]
    by_chance = units.max() / len(units)
    return max(0.0, float(weights @ between / (weights.sum() or 1) - by_chance) / (1 - by_chance))


def _residual_points(evidence: Evidence, dataset: Dataset, rows: int) -> np.ndarray:
    points = min(rows, POINTS)
    sizes = np.abs(evidence.predicted - dataset.targets[evidence.rows])
    levels = (np.arange(points) + 0.5) / points
    return np.quantile(sizes, levels, axis=0, weights=evidence.weights, method="inverted_cdf")


def _moves(model: Model, training: Training) -> np.ndarray:
    """Columns × outputs: how far an output moves when a column's value comes from another row, as root mean square."""
    columns = len(model.columns)
    count = max(24, min(IMPORTANCE_CELLS // (columns * model.nodes), 2 * len(training.dataset), 512))
    features, others = training.features[training.rng().integers(len(training.dataset), size=(2, count))]
    parts = [slice(*ends) for ends in pairwise(model.encoder.source.searchsorted(np.arange(columns + 1)))]
    swaps = [network.swaps(features, others, [slice(0), *parts]) for network in model.networks]
    outputs = map(sum, zip(*swaps, strict=True))
    unchanged = next(outputs)
    return np.array([np.sqrt(np.mean(np.square(swapped - unchanged), axis=0)) for swapped in outputs])
