"""An entry's scores, summed up over its selected runs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gaelm_ray.methods.metrics import BETWEEN_CLASSES, METRICS
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.statistics import corrected_margin
from gaelm_ray.stored.tables import OVERALL

SUMMARY_COLUMNS = ["data", "method", "target", "metric", "mean", "std", "ci_low", "ci_high", "n"]
BOUNDS = dict.fromkeys(METRICS["classification"], (0.0, 1.0)) | {"r2": (-np.inf, 1.0)}


def summary_rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
    """A row for each target and metric."""
    return _rows(entry, entry.selected_scores, entry.metrics, [column.name for column in entry.table.target_columns])


def overall_rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
    """One row, where there are several targets."""
    if len(entry.table.target_columns) > 1:
        yield from _rows(entry, entry.overall(entry.splits)[:, None, None], [entry.table.overall_metric], [OVERALL])


def counted(metric: str, scores: np.ndarray) -> np.ndarray:
    """The splits' scores that count. A test set of one class says nothing of how classes are told apart."""
    return scores[~np.isnan(scores)] if metric.removeprefix("train_") in BETWEEN_CLASSES else scores


def _rows(entry: Entry, scores: np.ndarray, metrics: Sequence[str], targets: list[str]) -> Iterator[tuple[Any, ...]]:
    """`scores` is splits × metrics × targets."""
    if not len(scores):
        return
    moments, gaps = _moments(entry, scores), np.isnan(scores).any(axis=0)
    for t, target in enumerate(targets):
        for m, metric in enumerate(metrics):
            own = counted(metric, scores[:, m, t]) if gaps[m, t] else scores
            mean, std, *ends = _moments(entry, own) if gaps[m, t] else moments[:, m, t]
            low, high = np.clip(ends, *BOUNDS.get(metric.removeprefix("train_"), (0, np.inf)))
            yield entry.data, entry.label, target, metric, mean, std, low, high, len(own)


@np.errstate(all="ignore")
def _moments(entry: Entry, scores: np.ndarray) -> np.ndarray:
    """The mean down the first axis, the standard deviation, and the ends of the mean's interval.

    With one fixed test set, repeats say nothing of how other rows would score, so there is no interval.
    """
    unknown, several = np.full(scores.shape[1:], np.nan), len(scores) > 1
    mean = scores.mean(axis=0) if len(scores) else unknown
    estimable = several and not entry.table.fixed_test_set
    margin = corrected_margin(scores, entry.table.test_over_train) if estimable else unknown
    return np.array([mean, scores.std(axis=0, ddof=1) if several else unknown, mean - margin, mean + margin])
