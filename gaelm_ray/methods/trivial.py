"""The answers that need no model, which every method has to beat."""

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.methods.metrics import score

ANSWERS = {
    "classification": ("commonest class", "last value"),
    "regression": ("mean", "last value"),
    "forecast": ("last value", "last season"),
}


def trivial_answers(dataset: Dataset, trained: np.ndarray, test_index: np.ndarray, series: bool) -> list[np.ndarray]:
    """Each as test rows × targets, from the targets `trained` on. Only a series has a last value."""
    if dataset.task == "classification":
        constant = np.array([np.bincount(codes).argmax() for codes in trained.T.astype(np.intp)], dtype=float)
    else:
        constant = trained.mean(axis=0)
    answers = [np.broadcast_to(constant, (len(test_index), len(constant)))]
    if series:
        before = _rows_before(dataset)[test_index]
        answers.append(np.where(before[:, None] < 0, constant, dataset.targets[before]))
    return answers


def trivial_scores(dataset: Dataset, trained: np.ndarray, test_index: np.ndarray, series: bool) -> np.ndarray:
    """The two answers × metrics × targets."""
    actual = dataset.targets[test_index]
    answers = trivial_answers(dataset, trained, test_index, series)
    scores = [score(dataset.task, actual, answer, _certain(dataset, answer)) for answer in answers]
    return np.array(scores if series else [*scores, np.full_like(scores[0], np.nan)])


def _certain(dataset: Dataset, answer: np.ndarray) -> list[np.ndarray]:
    """For each target of classes, probabilities that are 1 for the answer."""
    pairs = zip(answer.T, dataset.target_columns, strict=True)
    return [codes[:, None] == np.arange(len(column.categories)) for codes, column in pairs if column.categories]


def _rows_before(dataset: Dataset) -> np.ndarray:
    """For each row, the one before it at its station, or -1. A row's twins are passed over."""
    twins = np.arange(len(dataset)) if dataset.twins is None else dataset.twins
    _, originals, original_of_row = np.unique(twins, return_index=True, return_inverse=True)
    stations = np.zeros(len(originals)) if dataset.stations is None else dataset.stations[originals]
    order = np.lexsort((originals, dataset.moments[originals], stations))
    before = np.full(len(originals), -1)
    before[order[1:]] = np.where(np.diff(stations[order]) == 0, originals[order[:-1]], -1)
    return before[original_of_row]
