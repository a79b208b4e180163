"""Twins as one row. Leaving that row out then leaves them all out, so every kind of member can still be judged."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.units import units_of
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model


class Distinct(NamedTuple):
    dataset: Dataset  # its `inputs` are those of the first of each row's twins
    features: np.ndarray
    of_row: np.ndarray | None = None  # for each training row, the one that stands for it, where any were merged


def distinct_rows(training: Training) -> Distinct:
    """Twins give their mean features, their mean or their commonest class, and their mean weight: a copy is no news.

    A series is left as it is, since its validation keeps the order of time.
    """
    dataset = training.dataset
    if dataset.twins is None or dataset.ordered:
        return Distinct(dataset, training.features)
    _, firsts, of_row = np.unique(dataset.twins, return_index=True, return_inverse=True)
    if len(firsts) == len(dataset):
        return Distinct(dataset, training.features)
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    totals = np.bincount(of_row, weights)

    def means(values: np.ndarray) -> np.ndarray:
        """Exact for equal rows."""
        first = values[firsts]
        shifts = [
            np.bincount(of_row, weights * (column - own[of_row])) for column, own in zip(values.T, first.T, strict=True)
        ]
        return first + np.transpose(shifts) / totals[:, None]

    def commonest(classes: np.ndarray) -> np.ndarray:
        pairs = np.unique(of_row * (classes.max() + 1) + classes, return_inverse=True)[1]
        order = np.lexsort((-np.bincount(pairs, weights)[pairs], of_row))
        return classes[order[of_row[order].searchsorted(np.arange(len(firsts)))]]

    numbers = dataset.task == "regression"
    merged = replace(
        dataset.take(firsts),
        targets=means(dataset.targets) if numbers else np.column_stack(list(map(commonest, dataset.targets.T))),
        weights=None if dataset.weights is None else totals / np.bincount(of_row),
        groups=None if dataset.groups is None else units_of(dataset).of_row[firsts],
        twins=None,
    )
    return Distinct(merged, means(training.features), of_row)


def for_each_twin(
    training: Training, model: Model, merged_rows: np.ndarray, left_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The training rows that `merged_rows` stand for, and their left-out outputs.

    A new row is one reading, not the mean of several, so each near twin's output moves as the model's does.
    """
    _, features, of_row = training.derive(distinct_rows)
    if of_row is None:
        return merged_rows, left_out
    places = np.full(len(features), -1)
    places[merged_rows] = np.arange(len(merged_rows))
    rows = np.flatnonzero(places[of_row] >= 0)
    own, merged, left_out = training.features[rows], features[of_row[rows]], left_out[places[of_row[rows]]]
    if (near := (own != merged).any(axis=1)).any():
        left_out[near] += model.from_features(own[near]) - model.from_features(merged[near])
    return rows, left_out
