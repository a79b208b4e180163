"""What `partial_fit` is passed, in the terms of the batches before it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.estimators.inputs import row_weights
from gaelm_ray.tables.categories import check_count, sort_labels
from gaelm_ray.tables.frames import describe_frame


def with_first_values(columns: tuple[Column, ...], empty: np.ndarray, X: Any) -> tuple[Column, ...]:
    """A column that has been `empty` so far takes its kind from its first values."""
    if not empty.any() or not isinstance(X, pd.DataFrame) or X.shape[1] != len(columns):
        return columns
    found = list(columns)
    for index in np.flatnonzero(empty):
        if not columns[index].categories and X.iloc[:, index].notna().any():
            [described], _ = describe_frame(X.iloc[:, [index]])
            found[index] = replace(described, name=columns[index].name)
    return tuple(found)


def with_new_categories(columns: tuple[Column, ...], inputs: np.ndarray, X: Any) -> tuple[Column, ...]:
    """`inputs` is `X` as `columns` read it, with -1 for a category that they lack."""
    found = list(columns)
    for index, column in enumerate(columns):
        if column.kind == "category" and (unseen := inputs[:, index] < 0).any():
            [described], _ = describe_frame(pd.DataFrame(X).iloc[unseen, [index]].astype(object).astype("category"))
            found[index] = replace(column, categories=sort_labels([*column.categories, *described.categories]))
            check_count(f"column {column.name!r}", len(found[index].categories))
    return tuple(found)


def declared_classes(classes: Any, targets: int) -> list[np.ndarray]:
    """The sorted labels of each target."""
    nested = isinstance(classes, list | tuple) and len(classes) > 0 and np.ndim(classes[0]) > 0
    given = [np.asarray(each) for each in (classes if nested or np.ndim(classes) == 2 else [classes])]
    if len(given) != targets or any(each.ndim != 1 or not len(each) or pd.isna(each).any() for each in given):
        wanted = "a list of every label" if targets == 1 else f"a list of every label for each of the {targets} targets"
        raise InputError(f"classes is not valid: give {wanted}")
    for each in given:
        check_count("classes", len(each))
    return [np.asarray(pd.factorize(each, sort=True)[1], each.dtype) for each in given]


def class_codes(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    places, distinct = pd.factorize(labels)
    if places.min() < 0:
        raise InputError("y has a missing label: leave out the rows that have none")
    codes = {label: code for code, label in enumerate(classes)}
    if strangers := [label for label in distinct if label not in codes]:
        raise InputError(
            f"y has the label {str(strangers[0])!r}, which is not among the classes: "
            "start a new model, and give its first partial_fit every label as classes"
        )
    return np.array([codes[label] for label in distinct])[places]


def class_weights(class_weight: Any, classes: list[np.ndarray], codes: np.ndarray) -> np.ndarray:
    """Of each row. As in scikit-learn, those of several targets multiply."""
    weights = np.ones(len(codes))
    if class_weight is None:
        return weights
    tables = [class_weight] if isinstance(class_weight, Mapping) else class_weight
    if isinstance(tables, str) or len(tables) != len(classes):
        raise InputError(
            f"class_weight = {class_weight!r} cannot be found from one batch: "
            "give partial_fit a weight for each class, as in {'ill': 5, 'well': 1}"
        )
    for table, labels, column in zip(tables, classes, codes.T, strict=True):
        if strangers := set(table) - set(labels):
            raise InputError(f"class_weight names {strangers.pop()!r}, which is not among the classes: correct it")
        weights *= row_weights([table.get(label, 1) for label in labels], len(labels))[column]
    return weights
