"""A run's stored test rows, beside the table that they came from."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.methods.forecast.scoring import trivial_forecasts
from gaelm_ray.methods.trivial import trivial_answers
from gaelm_ray.stored.tables import TableInfo


class Tested(NamedTuple):
    """Each array has a line for each prediction, and the last three a column for each target."""

    places: np.ndarray  # the predicted row's place in the dataset
    steps: np.ndarray  # how far ahead it was forecast, or 0
    predicted: np.ndarray
    low: np.ndarray  # the ends of a forecast's 90 % interval
    high: np.ndarray

    @property
    def origins(self) -> np.ndarray:
        """The place of the first row of each prediction's forecast, or of the row itself where there is none."""
        return self.places - np.maximum(self.steps - 1, 0)


def plainly_tested(places: np.ndarray, predicted: np.ndarray) -> Tested:
    """Predictions that are no forecasts."""
    unknown = np.broadcast_to(np.nan, predicted.shape)
    return Tested(places, np.broadcast_to(0, len(places)), predicted, unknown, unknown)


def unpack_tested(dataset: Dataset, horizon: int, blobs: list[tuple[bytes, bytes]]) -> tuple[np.ndarray, Tested]:
    """From some runs' `test_index` and `predicted`: how many predictions each made, and all of those."""
    targets = dataset.targets.shape[1]
    index = np.frombuffer(b"".join(blob[0] for blob in blobs), "<i4")
    counts = np.array([len(blob[0]) // 4 for blob in blobs])
    if not horizon:
        predicted = np.frombuffer(b"".join(blob[1] for blob in blobs), "<f8").reshape(-1, targets)
        return counts, plainly_tested(index, predicted)
    values = np.hstack([np.frombuffer(blob[1], "<f8").reshape(3, -1, targets) for blob in blobs])
    rows, steps = (index[:, None] + np.arange(horizon)).ravel(), np.tile(np.arange(1, horizon + 1), len(index))
    there = ~np.isnan(dataset.targets[rows]).all(axis=1)
    counts = np.bincount(np.repeat(np.arange(len(blobs)), counts * horizon)[there], minlength=len(blobs))
    return counts, Tested(rows[there], steps[there], *values[:, there])


def trivial_tested(dataset: Dataset, table: TableInfo, like: Tested, answer: int) -> Tested:
    """What the first or the second trivial answer gives for the rows of one run on an ordered split."""
    if not table.horizon:
        train = table.splitter.sides(dataset, 1, 1).train
        return like._replace(predicted=trivial_answers(dataset, dataset.targets[train], like.places, True)[answer])
    origins, which = np.unique(like.origins, return_inverse=True)
    seasons = list(table.seasons) if answer else [1] * len(table.seasons)
    forecasts = trivial_forecasts(dataset.targets, origins, table.horizon, seasons)
    return like._replace(predicted=forecasts[which, like.steps - 1])


def period_losses(dataset: Dataset, table: TableInfo, tested: Tested) -> np.ndarray:
    """Periods × targets, in order of time, scaled so that their mean is the squared error or the share missed.

    A period is the time of a test row, or of the origin of a forecast.
    """
    actual = dataset.targets[tested.places]
    with np.errstate(all="ignore"):
        losses = np.square(tested.predicted - actual) if table.task == "regression" else tested.predicted != actual
    weights = 1.0 * ~np.isnan(actual)
    if table.uneven:
        weights = np.column_stack([1 / np.bincount(codes)[codes] for codes in actual.T.astype(np.intp)])
    periods = np.unique(dataset.moments[tested.origins], return_inverse=True)[1]
    sums = [np.bincount(periods, column) for column in np.where(weights > 0, losses * weights, 0).T]
    return np.transpose(sums) * (periods.max() + 1) / np.maximum(weights.sum(axis=0), 1e-300)


def shared_periods(table: TableInfo, tested: Tested) -> int:
    """How many later origins forecast some of the same rows as one does."""
    origins = np.unique(tested.origins)
    if not table.horizon or len(origins) < 2:
        return 0
    return int(np.ceil(table.horizon / np.median(np.diff(origins)))) - 1


def step_errors(dataset: Dataset, horizon: int, tested: Tested) -> tuple[np.ndarray, np.ndarray]:
    """The RMSE and the MAE, each as targets × steps."""
    misses = np.abs(tested.predicted - dataset.targets[tested.places]).T
    counts = np.array([np.bincount(tested.steps - 1, ~np.isnan(own), horizon) for own in misses])
    with np.errstate(all="ignore"):
        sums = [[np.bincount(tested.steps - 1, own, horizon) for own in np.nan_to_num(misses) ** n] for n in (2, 1)]
        return np.sqrt(sums[0] / counts), sums[1] / counts
