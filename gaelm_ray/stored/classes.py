"""How well each class was found: its precision and recall, and its ROC and precision-recall curves."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.methods.metrics import area_under_roc
from gaelm_ray.stored.entry import MOST_AVERAGED, Entry

CLASS_COLUMNS = [
    *("data", "method", "target", "class", "tested", "predicted", "correct", "precision", "recall", "f1", "auc"),
]
GRID = np.arange(201) / 200
TestSet = tuple[np.ndarray, np.ndarray]  # one class's probability in each row, and a mask of its own rows


class Curves(NamedTuple):
    """One class against the rest, as the mean over `splits` test sets that hold both.

    `grid` is the false positive rate for `true_positive_rate`, and the recall for `precision`.
    """

    name: str
    grid: np.ndarray
    true_positive_rate: np.ndarray
    precision: np.ndarray
    auc: float
    average_precision: float
    share: float  # of the test rows
    splits: int


def class_rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
    """The counts are sums over the splits, so a class that one test set lacks takes nothing from it."""
    if entry.table.task != "classification" or not len(entry.splits):
        return
    runs = _first_runs(entry)
    for target, (column, counts) in enumerate(zip(entry.table.target_columns, _counts(entry), strict=True)):
        sizes, claims, hits = counts
        with np.errstate(all="ignore"):
            ratios = np.where(sizes > 0, [hits / claims, hits / sizes, 2 * hits / (sizes + claims)], np.nan)
        for code, (name, test_sets) in enumerate(_against_the_rest(entry, runs, target)):
            auc = sum(area_under_roc(*each) for each in test_sets) / len(test_sets) if test_sets else np.nan
            yield entry.data, entry.label, column.name, name, *counts[:, code], *ratios[:, code], auc


def curves_of(entry: Entry, target: int) -> list[Curves]:
    """For each class that has any."""
    curves = []
    for name, test_sets in _against_the_rest(entry, _first_runs(entry), target):
        if test_sets:
            rates, precisions, average = (np.mean(own, axis=0) for own in zip(*map(_curves, test_sets), strict=True))
            auc = float(np.mean([area_under_roc(*each) for each in test_sets]))
            share = float(np.mean([positive.mean() for _, positive in test_sets]))
            curves.append(Curves(name, GRID, rates, precisions, auc, float(average), share, len(test_sets)))
    return curves


def _counts(entry: Entry) -> list[np.ndarray]:
    """For each target, the rows that were (tested, predicted, both) × its classes."""
    totals = [np.zeros((3, len(column.categories)), np.int64) for column in entry.table.target_columns]
    for _, _, tested in entry.tested_chunks(entry.selected):
        for total, actual, answers in zip(
            totals, entry.dataset.targets[tested.places].T, tested.predicted.T, strict=True
        ):
            for line, codes in zip(total, (actual, answers, actual[actual == answers]), strict=True):
                line += np.bincount(codes.astype(np.intp), minlength=len(line))
    return totals


def _first_runs(entry: Entry) -> list[tuple[np.ndarray, np.ndarray]]:
    """The test rows' targets and probabilities, in those of the first splits that have any."""
    splits = entry.splits[:MOST_AVERAGED]
    stored = zip(entry.test_places(splits), entry.probabilities(splits), strict=True)
    return [(entry.dataset.targets[places], shares) for places, shares in stored if shares is not None]


def _against_the_rest(
    entry: Entry, runs: list[tuple[np.ndarray, np.ndarray]], target: int
) -> Iterator[tuple[str, list[TestSet]]]:
    """Each class, with the test sets that hold both it and another."""
    columns = entry.table.target_columns
    start = sum(len(column.categories) for column in columns[:target])
    for code, name in enumerate(columns[target].categories):
        test_sets = [(shares[:, start + code], actual[:, target] == code) for actual, shares in runs]
        yield name, [(own, positive) for own, positive in test_sets if 0 < np.count_nonzero(positive) < len(own)]


def _curves(test_set: TestSet) -> tuple[np.ndarray, np.ndarray, float]:
    """The true positive rate and the precision along `GRID`, and the average precision."""
    shares, positive = test_set
    order = np.argsort(-shares, kind="stable")
    called = np.append(np.flatnonzero(np.diff(shares[order])) + 1, len(order))  # the rows at or above each threshold
    found = positive[order].cumsum()[called - 1]
    recall, precision, alarms = found / found[-1], found / called, (called - found) / (called[-1] - found[-1])
    rates = np.interp(GRID, np.append(0, alarms), np.append(0, recall))
    reached = recall.searchsorted(GRID.clip(min=recall[recall > 0][0]))
    return rates, precision[reached], float(np.diff(recall, prepend=0) @ precision)
