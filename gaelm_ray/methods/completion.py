"""What users ask of a model besides predictions: probabilities, intervals and importances."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.targets import ClassCoding
from gaelm_ray.data.units import units_of
from gaelm_ray.methods.intervals import POINTS, Evidence, fit_intervals, independent_rows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model, softmax
from gaelm_ray.model.ranges import Ranges

CALIBRATION_ROWS = 20_000
IMPORTANCE_CELLS = 10_000_000
ILLUSION = 35.0  # over the rows: the log of how much a search of whole layers flatters their left-out residuals
LEAST_GAIN = 0.1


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
    usable = np.flatnonzero(np.isfinite([left_out, *unsearched]).all(axis=(0, 2)))
    if len(usable) > CALIBRATION_ROWS:
        usable = training.rng().choice(usable, CALIBRATION_ROWS, replace=False)
    rows, versions = rows[usable], [outputs[usable] for outputs in (left_out, *unsearched)]
    if not len(usable):
        rows, versions = np.arange(len(dataset)), [model.outputs(dataset.inputs)]
    wanted = coding.encode(dataset.targets[rows])
    misses = [wanted - (each.clip(0, 1) if isinstance(coding, ClassCoding) else each) for each in versions]
    count = independent_rows(dataset, rows, misses[0])
    shares = _shares([np.abs(each).mean() for each in misses], count)
    weights = np.concatenate([share * _weights(dataset, rows) for share in shares])
    rows, wanted, outputs = np.tile(rows, len(shares)), np.tile(wanted, (len(shares), 1)), np.vstack(versions)
    moves = _moves(model, training)
    sizes = np.sqrt(np.square(moves).mean(axis=1))
    importances = sizes / sizes.sum() if sizes.sum() > 0 else np.full(len(sizes), 1 / len(sizes))
    model = replace(model, importances=importances, ranges=Ranges.fit(dataset.inputs))
    widening = 1 + tuned * _between_groups(training, importances) / count
    if isinstance(coding, ClassCoding):
        factors = [_sharpness(outputs[:, block], wanted[:, block], weights, count) for block in coding.blocks]
        return replace(model, sharpness=np.array(factors) / widening)
    evidence = Evidence(rows, coding.decode(outputs), weights)
    probe, spread = fit_intervals(training, evidence, count, moves * coding.scaling.unit, widening)
    residuals = _residual_points(evidence, dataset, len(versions[0])) * widening
    return replace(model, residuals=residuals, probe=probe, spread=spread)


def _weights(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    return np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows] / dataset.weights[rows].mean()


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


def _shares(errors: list[float], count: float) -> list[float]:
    """What the searched layer and each random one count for. The latter stand in for the gain that is illusion."""
    searched, *others = errors
    if not others:
        return [1.0]
    gain = np.log((np.mean(others) + 1e-300) / (searched + 1e-300))
    illusion = min(ILLUSION / count / max(gain, LEAST_GAIN), 0.999)
    return [1 - illusion] + [illusion / len(others)] * len(others)


def _sharpness(outputs: np.ndarray, truth: np.ndarray, weights: np.ndarray, count: float) -> float:
    """The factor on the outputs whose softmax has the least log loss.

    As in Platt's scaling, the truth is softened by half a row's worth, so that the factor stays finite where
    no row is misclassified. The loss is convex in the factor, so its slope is bisected.
    """
    truth = (truth * count + 0.5 / truth.shape[1]) / (count + 0.5)
    low, high = np.log(1e-2), np.log(1e3)
    for _ in range(11):
        middle = (low + high) / 2
        slope = weights @ ((softmax(outputs * np.exp(middle)) - truth) * outputs).sum(axis=1)
        low, high = (middle, high) if slope < 0 else (low, middle)
    return float(np.exp((low + high) / 2))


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
