"""How predictions are scored."""

import math
from collections.abc import Sequence
from itertools import repeat

import numpy as np

METRICS = {
    "classification": ("accuracy", "macro_f1", "balanced_accuracy", "auc"),
    "regression": ("rmse", "mae", "mse", "sse", "mape", "r2"),
    "forecast": ("rmse", "mae", "mse", "sse", "mape", "r2", "mase"),
}
BETWEEN_CLASSES = ("macro_f1", "balanced_accuracy", "auc")  # undefined on rows that are all of one class


def score(task: str, actual: np.ndarray, predicted: np.ndarray, shares: Sequence[np.ndarray] = ()) -> np.ndarray:
    """Metrics × targets, from rows × targets and, for the AUC, each target's probabilities as rows × classes.

    NaN is undefined: MAPE with a zero, R² of a constant, and `BETWEEN_CLASSES` with one class.
    """
    if task == "classification":
        own = zip(actual.T.astype(np.intp), predicted.T.astype(np.intp), shares or repeat(None), strict=False)
        return np.array([_class_scores(*each) for each in own]).T
    count = len(actual)
    with np.errstate(all="ignore"):
        errors = np.abs(predicted - actual)
        sse = np.square(errors).sum(axis=0)
        shifted = actual - actual[0]
        spread = np.square(shifted - shifted.sum(axis=0) / count).sum(axis=0)
        mape = np.where(actual.all(axis=0), 100 * (errors / np.abs(actual)).sum(axis=0) / count, np.nan)
        r2 = np.where(spread > 0, 1 - sse / spread, np.nan)
    return np.array([np.sqrt(sse / count), errors.sum(axis=0) / count, sse / count, sse, mape, r2])


def _class_scores(actual: np.ndarray, predicted: np.ndarray, shares: np.ndarray | None) -> tuple[float, ...]:
    """F1 is averaged over the classes that occur or are predicted, and the other two over those that occur."""
    mentions = np.bincount(np.concatenate([actual, predicted]))
    hits = np.bincount(actual[actual == predicted], minlength=len(mentions))
    sizes = np.bincount(actual, minlength=len(mentions))
    accuracy, present, mentioned = hits.sum() / len(actual), sizes.nonzero()[0], mentions.nonzero()[0]
    if len(present) < 2:
        return accuracy, np.nan, np.nan, np.nan
    f1, found = 2 * hits[mentioned] / mentions[mentioned], hits[present] / sizes[present]
    auc = np.nan
    if shares is not None:
        ranked = present[1:] if shares.shape[1] == 2 else present  # of two classes, each has the other's AUC
        auc = sum(area_under_roc(shares[:, code], actual == code) for code in ranked.tolist()) / len(ranked)
    return accuracy, f1.sum() / len(f1), found.sum() / len(found), auc


def area_under_roc(shares: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a row of a class gets a higher probability of it than another row does. A tie counts half."""
    own, others = shares[positive], shares[~positive]
    others.sort()
    if math.isnan(others[-1] + own.sum()):
        return math.nan
    twice_won = others.searchsorted(own, "left") + others.searchsorted(own, "right")
    return int(twice_won.sum()) / (2 * len(own) * len(others))
