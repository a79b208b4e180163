"""`class_weight`: any method, on training rows that count by their class."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError, suggest
from gaelm_ray.methods.derived import Rows, on_rows
from gaelm_ray.methods.tasks import Fit, Request, Steps
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.class_weight import BALANCED, weights_by_class


def fit(fit_table: Callable[[Request], Steps[Fit]], request: Request) -> Steps[Fit]:
    class_weight = request.settings.class_weight
    fitted = yield from on_rows(Rows(weighted, (class_weight,)), fit_table(request))
    return fitted._replace(record={**fitted.record, "class_weight": class_weight})


def weighted(training: Training, class_weight: str) -> Training:
    """With several targets, a row's weight is the product of its classes' weights."""
    dataset = training.dataset
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights.copy()
    for column, codes in zip(dataset.target_columns, dataset.targets.T.astype(np.intp), strict=True):
        if class_weight == BALANCED:
            counts = np.bincount(codes)
            weights *= len(codes) / (np.count_nonzero(counts) * counts[codes])
        else:
            given = weights_by_class(class_weight)
            weights *= np.array([given.get(label, 1) for label in column.categories])[codes]
    return training if (weights == 1).all() else training.with_rows(replace(dataset, weights=weights))


def check_class_weight(class_weight: str, dataset: Dataset) -> None:
    if dataset.task != "classification":
        raise InputError("class_weight applies to classes, and the target holds numbers: leave it out, or set task")
    labels = [label for column in dataset.target_columns for label in column.categories]
    for label in [] if class_weight == BALANCED else weights_by_class(class_weight):
        if label not in labels:
            raise InputError(f"class_weight names {label!r}, which is no class: {suggest(label, labels)}")
