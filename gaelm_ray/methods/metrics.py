"""How predictions are scored."""

import numpy as np

METRICS = {
    "classification": ("accuracy", "macro_f1", "balanced_accuracy"),
    "regression": ("rmse", "mae", "mse", "sse", "mape", "r2"),
    "forecast": ("rmse", "mae", "mse", "sse", "mape", "r2", "mase"),
}


def score(task: str, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Metrics × targets, from rows × targets. NaN is undefined: MAPE with a zero, R² of a constant."""
    if task == "classification":
        pairs = zip(actual.T.astype(np.intp), predicted.T.astype(np.intp), strict=True)
        return np.array([_class_scores(*pair) for pair in pairs]).T
    count = len(actual)
    with np.errstate(all="ignore"):
        errors = np.abs(predicted - actual)
        sse = np.square(errors).sum(axis=0)
        shifted = actual - actual[0]
        spread = np.square(shifted - shifted.sum(axis=0) / count).sum(axis=0)
        mape = np.where(actual.all(axis=0), 100 * (errors / np.abs(actual)).sum(axis=0) / count, np.nan)
        r2 = np.where(spread > 0, 1 - sse / spread, np.nan)
    return np.array([np.sqrt(sse / count), errors.sum(axis=0) / count, sse / count, sse, mape, r2])


def _class_scores(actual: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float]:
    """F1 is averaged over the classes that occur or are predicted, and the share found over those that occur."""
    mentions = np.bincount(np.concatenate([actual, predicted]))
    hits = np.bincount(actual[actual == predicted], minlength=len(mentions))
    sizes = np.bincount(actual, minlength=len(mentions))
    f1, found = 2 * hits[mentions > 0] / mentions[mentions > 0], hits[sizes > 0] / sizes[sizes > 0]
    return hits.sum() / len(actual), f1.sum() / len(f1), found.sum() / len(found)
