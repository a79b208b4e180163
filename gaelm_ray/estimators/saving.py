"""Estimators to and from model files."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.estimators.evolving import GAELMClassifier, GAELMRegressor
from gaelm_ray.estimators.forecaster import GAELMForecaster
from gaelm_ray.estimators.plain import ELMClassifier, ELMRegressor
from gaelm_ray.estimators.tasks import Classifier, Estimator
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.model.files import begins_as_model, read_model, write_model
from gaelm_ray.model.model import Model
from gaelm_ray.model.support import support_of
from gaelm_ray.settings.class_weight import BALANCED, weights_by_class


def save_model(model: Estimator, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a fitted estimator as a versioned `.npz`, which `load_model` and `gaelm predict` open.

    It replaces an earlier model. Any other file is replaced only with `overwrite`.
    """
    if not isinstance(model, Estimator):
        raise InputError(f"save_model takes an estimator of gaelm_ray, not a {type(model).__name__}")
    check_is_fitted(model, "model_")
    if not overwrite and Path(path).is_file() and not begins_as_model(Path(path)):
        raise InputError(f"{path} is not a gaelm model, and would be overwritten: give another name, or overwrite=True")
    about = model.model_.about | {"named_columns": hasattr(model, "feature_names_in_")}
    if isinstance(model, Classifier):
        labels = model.classes_ if isinstance(model.classes_, list) else [model.classes_]
        about["labels"] = list(map(_pack, labels))
        about["class_weights"] = _pack_weights(model.class_weight, labels)
    write_model(replace(model.model_, about=about), Path(path))


def load_model(path: str | os.PathLike[str]) -> Any:
    """A fitted estimator, from `save_model` or from a results folder. It takes a DataFrame's columns by name."""
    return as_estimator(read_model(Path(path)))


def as_estimator(model: Model | Forecaster) -> Any:
    settings = dict(model.about["settings"])
    if str(settings.get("hidden")).isdigit():
        settings["hidden"] = int(settings["hidden"])
    if isinstance(model, Forecaster):
        outlook = model.outlook
        known = [model.columns[place].name for place in outlook.known] or None
        settings |= {"horizon": outlook.horizon, "season": outlook.season, "known": known}
        forecaster = GAELMForecaster(**settings, random_state=model.about["seed"])
        forecaster._adopt(model)
        return forecaster
    classes = model.task == "classification"
    kind: type[Estimator] = GAELMClassifier if classes else GAELMRegressor
    if settings["method"] == "elm":
        kind = ELMClassifier if classes else ELMRegressor
        del settings["method"]
        if model.stream:
            settings["forgetting"] = float(model.stream["forgetting"])
    estimator: Any = kind(**settings, random_state=model.about["seed"])
    estimator._adopt(model)
    estimator._by_name = True
    if model.about.get("named_columns", True):
        estimator.feature_names_in_ = np.array(support_of(model).names, dtype=object)
    if classes:
        labels = [np.array(saved["values"], saved["dtype"]) for saved in model.about.get("labels", [])]
        labels = labels or [_labels_of(column) for column in model.target_columns]
        estimator.classes_ = labels[0] if len(labels) == 1 else labels
        saved = model.about.get("class_weights", estimator.class_weight)
        estimator.class_weight = saved if saved in (None, BALANCED) else _weight_tables(saved, labels)
    return estimator


def _pack_weights(class_weight: Any, labels: list[np.ndarray]) -> Any:
    """Weights by class go as a list for each target, so that `partial_fit` goes on with them."""
    if class_weight is None or isinstance(class_weight, str):
        return class_weight
    tables = [class_weight] if isinstance(class_weight, Mapping) else class_weight
    return [[float(table.get(label, 1)) for label in each] for table, each in zip(tables, labels, strict=True)]


def _weight_tables(saved: str | list[list[float]], labels: list[np.ndarray]) -> Any:
    """From a job's setting, or from `_pack_weights`."""
    if isinstance(saved, str):
        given = weights_by_class(saved)
        saved = [[given.get(str(label), 1.0) for label in each.tolist()] for each in labels]
    tables = [dict(zip(each.tolist(), weights, strict=True)) for each, weights in zip(labels, saved, strict=True)]
    return tables[0] if len(tables) == 1 else tables


def _pack(classes: np.ndarray) -> dict[str, Any]:
    values = classes.astype(str) if classes.dtype.kind in "MS" else classes
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    if odd := [value for value in plain if type(value) not in (str, int, float, bool)]:
        raise InputError(f"the label {odd[0]!r} cannot be saved without pickle: fit on text or numbers")
    return {"dtype": classes.dtype.str, "values": plain}


def _labels_of(column: Column) -> np.ndarray:
    """Labels that were read from a file: whole numbers where that is how they are all spelled, otherwise text."""
    whole = all(label.removeprefix("-").isdecimal() and str(int(label)) == label for label in column.categories)
    return np.array([int(label) for label in column.categories]) if whole else np.array(column.categories, object)
