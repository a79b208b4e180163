"""How far a model's outputs can be trusted, judged on training rows that were left out of its fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.targets import ClassCoding, Coding
from gaelm_ray.methods.intervals import independent_rows
from gaelm_ray.methods.workspace import Training

CALIBRATION_ROWS = 20_000
ILLUSION = 35.0  # over the rows: the log of how much a search of whole layers flatters their left-out residuals
LEAST_GAIN = 0.1
LEAST_FACTOR, GREATEST_FACTOR, HALVINGS = 1e-2, 1e3, 11


class LeftOut(NamedTuple):
    """Each array has a line for each of `distinct` training rows, for one version of the outputs after another."""

    rows: np.ndarray
    wanted: np.ndarray
    outputs: np.ndarray
    weights: np.ndarray
    distinct: int
    worth: float  # what they are worth in independent rows

    def sharpness(self, coding: ClassCoding) -> np.ndarray:
        """For each target."""
        blocks = coding.blocks
        return np.array([sharpness(self.outputs[:, b], self.wanted[:, b], self.weights, self.worth) for b in blocks])


def pool_left_out(training: Training, coding: Coding, rows: np.ndarray, versions: Sequence[np.ndarray]) -> LeftOut:
    """`versions` holds the model's own outputs for the training rows `rows`, then those of any random layers."""
    dataset = training.dataset
    wanted = coding.encode(dataset.targets[rows])
    misses = [wanted - (each.clip(0, 1) if isinstance(coding, ClassCoding) else each) for each in versions]
    count = independent_rows(dataset, rows, misses[0])
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows] / dataset.weights[rows].mean()
    if len(versions) == 1:
        return LeftOut(rows, wanted, versions[0], weights, len(rows), count)
    shares = _shares([np.abs(each).mean() for each in misses], count)
    weights = np.concatenate([share * weights for share in shares])
    all_rows, all_wanted = (np.concatenate([each] * len(versions)) for each in (rows, wanted))
    return LeftOut(all_rows, all_wanted, np.concatenate(versions), weights, len(rows), count)


def _shares(errors: list[float], count: float) -> list[float]:
    """What the searched layer and each random one count for. The latter stand in for the gain that is illusion."""
    searched, *others = errors
    gain = np.log((sum(others) / len(others) + 1e-300) / (searched + 1e-300))
    illusion = min(ILLUSION / count / max(gain, LEAST_GAIN), 0.999)
    return [1 - illusion] + [illusion / len(others)] * len(others)


def sharpness(outputs: np.ndarray, truth: np.ndarray, weights: np.ndarray, count: float) -> float:
    """The factor on the outputs, rows × classes, whose softmax has the least log loss.

    As in Platt's scaling, the truth is softened by half a row's worth, so that the factor stays finite where
    no row is misclassified. The loss is convex in the factor, and least where the output that the softmax
    expects equals the true class's, so that point is bisected.
    """
    truth = (truth.T * count + 0.5 / truth.shape[1]) / (count + 0.5)
    behind = np.ascontiguousarray(outputs.T)
    behind = behind - behind.max(axis=0)
    of_truth, every_class = (truth * behind).sum(axis=0) @ weights, np.ones(len(behind))
    weighted = behind * weights
    low, high = LEAST_FACTOR, GREATEST_FACTOR
    for _ in range(HALVINGS):
        middle = (low * high) ** 0.5
        odds = np.exp(behind * middle)
        expected = np.vdot(odds / every_class.dot(odds), weighted)
        low, high = (middle, high) if expected < of_truth else (low, middle)
    return (low * high) ** 0.5
