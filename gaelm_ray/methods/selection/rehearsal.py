"""Probabilities and intervals that the choice of columns has not flattered.

A method's own left-out rows have all been seen by the selection, and on a wide table some column always fits them.
So the selection and the fit are done again without each of a few folds, which then show how far both can be trusted.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaelm_ray.data.targets import ClassCoding
from gaelm_ray.methods.calibration import pool_left_out
from gaelm_ray.methods.completion import complete
from gaelm_ray.methods.derived import Rows, on_rows
from gaelm_ray.methods.selection.columns import Places, only
from gaelm_ray.methods.tasks import Fit, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.training.validation import FOLDS, folded_scheme

LEAST_PROBABILITY = 1e-6  # also that of a class which a fold's model never saw


def recalibrate(model: Model, places: Places, select_and_fit: Callable[[], Steps[Fit]]) -> Steps[Model]:
    answers = []
    for fold in range((yield from call(_count_folds))):
        fitted = yield from on_rows(Rows(_without, (fold,)), select_and_fit())
        answers.append((yield from call(_answers, fold, fitted.model, fitted.record["inputs"])))
    if not answers:
        return model
    return (yield from on_rows(only(places), call(_calibrated, model, np.vstack(answers))))


def _folds(training: Training) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows that fit, and those that are left out. They keep groups, twins and the order of time."""
    segments, folds, _ = folded_scheme(training.dataset, FOLDS, training.rng())

    def rows_of(side: tuple[int, ...]) -> np.ndarray:
        return np.sort(np.concatenate([segments[s] for s in side]))

    return [(rows_of(fit), rows_of(scored)) for fit, scored in folds]


def _count_folds(training: Training) -> int:
    return len(training.derive(_folds))


def _without(training: Training, fold: int) -> Training:
    return training.with_rows(training.dataset.take(training.derive(_folds)[fold][0]))


def _answers(training: Training, fold: int, model: Model, places: list[int]) -> np.ndarray:
    """For a fold's rows: their places, then the predictions, or the logs of each category's probability."""
    rows = training.derive(_folds)[fold][1]
    inputs = training.dataset.inputs[rows][:, places]
    if model.task == "regression":
        return np.column_stack([rows, model.predict(inputs)])
    return np.column_stack([rows, np.log(np.hstack(model.probabilities(inputs)) + LEAST_PROBABILITY)])


def _calibrated(training: Training, model: Model, answers: np.ndarray) -> Model:
    """Classes take the factor by which the folds' models were too sure, since each has outputs of its own scale."""
    rows, answers, coding = answers[:, 0].astype(np.intp), answers[:, 1:], model.coding
    if not isinstance(coding, ClassCoding):
        return complete(model, training, rows, coding.encode(answers))
    starts = np.cumsum([0] + [len(column.categories) for column in coding.columns])
    seen = np.concatenate([start + classes for start, classes in zip(starts, coding.classes, strict=False)])
    factors = pool_left_out(training, coding, rows, [answers[:, seen]]).sharpness(coding)
    return replace(model, sharpness=model.sharpness * np.minimum(factors, 1))
