"""How much a model's test error rises when one input is shuffled among the rows. Nothing is chosen by it.

The error is the squared one, of probabilities for classes, as a share of the target's variance in the training rows.
"""

import math
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.targets import ClassCoding, Coding
from gaelm_ray.data.units import units_of
from gaelm_ray.methods.workspace import Training, Workspace
from gaelm_ray.model.model import Model
from gaelm_ray.model.trend import Trend

MEASURED_SPLITS = 30  # the first of a label; more would add little
FEWEST_ROWS, MOST_ROWS = 32, 512  # test rows are used again, with other donors, to make up the fewest
WIDE_ROWS = 128  # where an input must stand out among very many
CELLS = 20_000_000  # the nodes' values to work out, if there are more than the fewest rows
MOST_SPANS, BRANCHES = 256, 8
FEWEST_DONORS = 10  # test rows; fewer take their values from the whole table
BATCHES, STRETCHES = 20, 8
SMALL_WORK = 2_000_000  # multiplications, up to which whole passes are quicker than a step for each input


class Rises(NamedTuple):
    """One run's. Stored as float32: `batches`, then the three arrays.

    `means` and `errors` have two lines: of the rises, and of the same damped to between -1 and 1. A few large rises
    scatter the first. The second has the mean 0 too for an input that tells nothing, and shows sooner that one does.
    """

    batches: int  # of test rows, as good as independent, whose scatter gives the standard errors
    columns: np.ndarray  # the places in the table of the inputs that were measured
    means: np.ndarray
    errors: np.ndarray

    @classmethod
    def unpack(cls, packed: bytes) -> "Rises":
        values = np.frombuffer(packed, "<f4").astype(float)
        lines = values[1:].reshape(5, -1)
        return cls(int(values[0]), lines[0].astype(np.intp), lines[1:3], lines[3:])


@np.errstate(all="ignore")
def measure_importances(model: Model, workspace: Workspace, columns: list[int] | slice) -> bytes:
    """`columns` are those of the table that the model takes."""
    dataset, training, tested = workspace.dataset, workspace.training, workspace.test_index
    fewest = WIDE_ROWS if len(model.columns) > MOST_SPANS else FEWEST_ROWS
    affordable = CELLS // (len(model.columns) * (model.nodes + len(model.networks[0].intercept)))
    count = max(fewest, min(affordable, len(tested), MOST_ROWS))
    donors = tested if len(tested) >= FEWEST_DONORS else np.arange(len(dataset))
    own, other = training.derive(_pairs, len(tested), len(donors), count)
    rows = tested[own]
    features, others = (model.encoder.transform(dataset.inputs[some][:, columns]) for some in (rows, donors[other]))
    measured, outputs = _most_used(model, features, others)
    wanted = model.coding.encode(dataset.targets[rows])
    weights = training.derive(_output_weights, model.coding)
    losses = np.square(_as_answers(model, outputs) - wanted) @ weights
    plain = losses[1:] - losses[0]
    rises = np.concatenate([plain, plain / (losses[1:] + losses[0] + losses[0].mean() + 1e-30)])
    batches = _batches(dataset, rows, training.dataset.ordered)
    means, size = rises.mean(axis=1), len(batches)
    sums = (rises - means[:, None]) @ batches.T
    errors = np.sqrt(np.square(sums).sum(axis=1) * size / (size - 1)) / count
    places = np.arange(len(dataset.columns))[columns][measured]
    return np.concatenate([[size], places, means, errors], dtype="<f4").tobytes()


def _pairs(training: Training, tested: int, donors: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` places among the test rows, and for each the donor whose values it gets."""
    rng = training.rng().spawn(1)[0]
    rounds = [rng.permutation(donors) for _ in range(math.ceil(count / donors))]
    return np.resize(rng.permutation(tested), count), np.concatenate(rounds)[:count]


def _most_used(model: Model, features: np.ndarray, others: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Some of the model's columns, and the outputs with none of them swapped, then with each.

    A wide table is swapped in spans of columns, and only the spans that move the outputs most are cut further.
    """
    spans = _cut(range(len(model.columns)), MOST_SPANS)
    starts = model.encoder.source.searchsorted(np.arange(len(model.columns) + 1)).tolist()
    while True:
        parts = [slice(0), *(slice(starts[span.start], starts[span.stop]) for span in spans)]
        if all(len(span) == 1 for span in spans):
            return [span.start for span in spans], swapped_outputs(model, features, others, parts)
        outputs = swapped_outputs(model, features[:FEWEST_ROWS], others[:FEWEST_ROWS], parts)
        moves = np.square(outputs[1:] - outputs[0]).sum(axis=(1, 2))
        kept = np.sort(np.argsort(-moves, kind="stable")[: MOST_SPANS // BRANCHES])
        spans = [piece for place in kept for piece in _cut(spans[place], BRANCHES)]


def _cut(span: range, most: int) -> list[range]:
    step = math.ceil(len(span) / most)
    return [span[start : start + step] for start in range(0, len(span), step)]


def swapped_outputs(model: Model, features: np.ndarray, others: np.ndarray, parts: list[slice]) -> np.ndarray:
    """Parts × rows × outputs: with each part of the features in turn taken from `others`."""
    if len(parts) * features.size * model.nodes <= SMALL_WORK:
        mixed = np.repeat(features[None], len(parts), axis=0)
        for rows, part in zip(mixed, parts, strict=True):
            rows[:, part] = others[:, part]
        return model.from_features(mixed.reshape(-1, features.shape[1])).reshape(len(parts), len(features), -1)
    outputs = np.zeros((len(parts), len(features), len(model.networks[0].intercept)))
    if trend := model.trend:
        for own, part in zip(outputs, parts, strict=True):
            linked = Trend(*(values[part] for values in vars(trend).values()))
            own += linked.split(others[:, part])[1] - linked.split(features[:, part])[1]
        (features, carried), (others, _) = trend.split(features), trend.split(others)
        outputs += carried
    for network in model.networks:
        for own, added in zip(outputs, network.swaps(features, others, parts), strict=True):
            own += added
    return outputs


def _as_answers(model: Model, outputs: np.ndarray) -> np.ndarray:
    """For classes, the probabilities of those that were trained on."""
    if not isinstance(model.coding, ClassCoding):
        return outputs
    by_output = np.ascontiguousarray(outputs.transpose(2, 0, 1))  # sums over a short last axis are slow
    for block, factor in zip(model.coding.blocks, model.sharpness, strict=True):
        odds = np.exp((by_output[block] - by_output[block].max(axis=0)) * factor)
        by_output[block] = odds / odds.sum(axis=0)
    return by_output.transpose(1, 2, 0)


def _output_weights(training: Training, coding: Coding) -> np.ndarray:
    """They make each target count alike, and give the training mean an error of 1. A constant target has none."""
    variances = coding.encode(training.dataset.targets).var(axis=0)
    targets = len(coding.columns)
    for block in coding.blocks if isinstance(coding, ClassCoding) else ():
        variances[block] = variances[block].sum()
    return np.where(variances > 0, 1 / (variances * targets), 0)


def _batches(dataset: Dataset, rows: np.ndarray, ordered: bool) -> np.ndarray:
    """Batches × rows, with 1 for a batch's own. A batch is a stretch of time, or else some whole units."""
    if ordered and dataset.groups is None:
        keys, most = dataset.moments[rows], STRETCHES
    else:
        keys, most = units_of(dataset).of_row[rows], BATCHES
    distinct = np.unique(keys)
    count = min(most, len(distinct))
    return 1.0 * (distinct.searchsorted(keys) * count // len(distinct) == np.arange(count)[:, None])
