"""What every estimator does, and what classifiers and regressors each add.

The classes are dataclasses only for their constructors, from which scikit-learn reads the parameters.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.data.twins import find_twins
from gaelm_ray.errors import InputError
from gaelm_ray.estimators.inputs import (
    chosen_inputs,
    group_codes,
    is_plain,
    new_inputs,
    row_weights,
    target_names,
    training_inputs,
)
from gaelm_ray.execution.fitting import fit_model
from gaelm_ray.limits import MAX_CATEGORIES
from gaelm_ray.methods.tasks import Monitor
from gaelm_ray.model.model import Model
from gaelm_ray.model.support import support_of
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.groups import SETTINGS
from gaelm_ray.settings.method import METHOD_SETTINGS, MethodSettings, method_settings


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):
    hidden: Any = None
    activation: str | None = None
    alpha: float | None = None
    scale: str | None = None
    split: str = "random"
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups`, and copies of a row, are left out together when the fit validates."""
        self._require(y)
        settings = self._settings()
        columns, inputs = training_inputs(self, X)
        target_columns, targets, weights = self._targets(y)
        check_consistent_length(inputs, targets)
        weights = weights * row_weights(sample_weight, len(inputs))
        if not weights.any():
            raise InputError("every sample weight is zero: give at least one row a weight above zero")
        dataset = Dataset(
            inputs,
            columns,
            targets,
            target_columns,
            np.arange(1, len(inputs) + 1),
            None if (weights == 1).all() else weights,
            group_codes(groups, len(inputs)),
            ordered=self.split == "ordered",
        )
        if not weights.all():
            dataset = dataset.take(weights.nonzero()[0])
        dataset = replace(dataset, twins=find_twins(dataset))
        self._adopt(self._fit_model(dataset, settings))
        self._by_name = False
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    def _require(self, y: Any) -> None:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")

    def _settings(self) -> MethodSettings:
        if self.split not in ("random", "ordered"):
            raise InputError(f"split = {self.split!r} is not valid: give 'random', or 'ordered' for a series")
        given = {name: getattr(self, name, None) for name in METHOD_SETTINGS if name != "class_weight"}
        return method_settings(self._how()[0], given)

    def _fit_model(self, dataset: Dataset, settings: MethodSettings) -> Model:
        _, execution, monitor = self._how()
        return fit_model(dataset, settings, self._seed(), execution, say, monitor)

    def _how(self) -> tuple[str, Execution, Monitor | None]:
        return "elm", Execution(backend="inline"), None

    def _targets(self, y: Any) -> tuple[tuple[Column, ...], np.ndarray, Any]:
        """The target columns, their values as rows × targets, and a factor on each row's weight."""
        raise NotImplementedError

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return SETTINGS["seed"].parse(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _adopt(self, model: Model) -> None:
        self.model_, support = model, support_of(model)
        self.n_features_in_ = len(support.names)
        self.n_evaluations_ = model.about["evaluations"]
        self.hidden_ = model.nodes
        self.feature_importances_ = np.zeros(self.n_features_in_)
        self.feature_importances_[support.places] = model.importances

    @property
    def history_(self) -> pd.DataFrame:
        """A row a generation: `generation`, `best_loss` and `mean_loss`."""
        check_is_fitted(self)
        best, mean = self.model_.history.T
        return pd.DataFrame({"generation": np.arange(len(best)), "best_loss": best, "mean_loss": mean})

    def outside_range(self, X: Any) -> pd.DataFrame:
        """True for each cell that lies outside its column's training range, or is a category not seen there.

        A column that `select_inputs` did not choose is False throughout.
        """
        outside = self._apply(Model.outside, X)
        if outside is None:
            raise InputError("this model was saved in format 1, which keeps no ranges: fit it again")
        index = X.index if isinstance(X, pd.DataFrame) else None
        names, places = support_of(self.model_)
        marks = pd.DataFrame(outside, index, places)
        if np.shape(X)[1] >= len(names):
            marks = marks.reindex(columns=range(len(names)), fill_value=False)
        return marks.rename(columns=names.__getitem__)

    def _apply(self, function: Callable[[Model, np.ndarray], Any], X: Any) -> Any:
        model = self._model_for(function)
        names, places = support_of(model)
        if len(places) < len(names):
            return function(model, chosen_inputs(self, X, model.columns, places))
        return function(model, new_inputs(self, self._named(X, names), model.columns))

    def _model_for(self, function: Callable[..., Any]) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _named(self, X: Any, names: list[str]) -> Any:
        """A model from a file takes a DataFrame's columns by name."""
        return X[names] if self._by_name and isinstance(X, pd.DataFrame) and set(names) <= set(X.columns) else X


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Estimator):
    class_weight: Any = None

    def predict(self, X: Any) -> np.ndarray:
        codes = self._apply(Model.predict, X)
        if codes.shape[1] == 1:
            return self.classes_[codes[:, 0]]
        return np.column_stack([classes[column] for classes, column in zip(self.classes_, codes.T, strict=True)])

    def predict_proba(self, X: Any) -> Any:
        """Calibrated on left-out rows. With several targets, a list with an array for each."""
        shares = self._apply(Model.probabilities, X)
        return shares[0] if len(shares) == 1 else shares

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _labels(self, y: Any) -> np.ndarray:
        """Rows × targets."""
        if isinstance(y, pd.Series) and not y.hasnans:
            y = pd.Series(y.to_numpy(), name=y.name)  # nullable whole numbers would become floats
        if not is_plain(y, "?ilqU"):
            y = check_array(y, ensure_2d=False, dtype=None, input_name="y", estimator=self)
        labels = y.reshape(len(y), -1)
        if labels.dtype.kind == "f":
            check_classification_targets(labels)
        return labels

    def _declare(self, classes: list[np.ndarray], y: Any) -> tuple[Column, ...]:
        """Sets `classes_`, and returns the target columns."""
        self.classes_: np.ndarray | list[np.ndarray] = classes[0] if len(classes) == 1 else classes
        names = target_names(y, len(classes))
        return tuple(Column(n, "category", tuple(map(str, c))) for n, c in zip(names, classes, strict=True))

    def _targets(self, y: Any) -> tuple[tuple[Column, ...], np.ndarray, Any]:
        labels = self._labels(y)
        found = [pd.factorize(column, sort=True) for column in labels.T]
        if any(codes.min() < 0 for codes, _ in found):
            raise InputError("y has a missing label: leave out the rows that have none")
        if (most := max(len(classes) for _, classes in found)) > MAX_CATEGORIES:
            raise InputError(f"y has {most:,} classes, over the limit of {MAX_CATEGORIES:,}: use a regressor")
        columns = self._declare([np.asarray(classes, labels.dtype) for _, classes in found], y)
        weights = 1 if self.class_weight is None else compute_sample_weight(self.class_weight, labels)
        return columns, np.column_stack([codes for codes, _ in found]).astype(float), weights


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> np.ndarray:
        predicted = self._apply(Model.predict, X)
        return predicted[:, 0] if predicted.shape[1] == 1 else predicted

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends between which `level` of new rows are expected to fall."""
        low, high = self._apply(partial(Model.interval, level=level), X)
        return (low[:, 0], high[:, 0]) if low.shape[1] == 1 else (low, high)

    def _targets(self, y: Any) -> tuple[tuple[Column, ...], np.ndarray, Any]:
        targets = y
        if not is_plain(y, "d"):
            targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y", estimator=self)
        targets = np.ascontiguousarray(targets.reshape(len(targets), -1))
        return tuple(map(Column, target_names(y, targets.shape[1]))), targets, 1


def say(message: str) -> None:
    print(message, file=sys.stderr)
