"""The estimators with a random hidden layer, which can also learn batch by batch."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.estimators.batches import (
    class_codes,
    class_weights,
    declared_classes,
    with_first_values,
    with_new_categories,
)
from gaelm_ray.estimators.inputs import new_inputs, row_weights, training_inputs
from gaelm_ray.estimators.tasks import Classifier, Estimator, Regressor
from gaelm_ray.execution.memory import check_memory
from gaelm_ray.methods.checks import check_request
from gaelm_ray.model.model import Model
from gaelm_ray.model.ranges import Ranges
from gaelm_ray.online.arrays import MOST_FITTED_NODES, stream_of, with_stream, with_sums
from gaelm_ray.online.rows import Rows
from gaelm_ray.online.stream import Stream
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.tables.names import listed

Targets = tuple[tuple[Column, ...], np.ndarray, Any]


@dataclass(kw_only=True, repr=False, eq=False)
class Online(Estimator):
    """After `partial_fit`, `model_` is made when it is first asked for. After `fit`, the stream is."""

    forgetting: float = 1.0

    @cached_property
    def model_(self) -> Model:  # type: ignore[override]
        if "_stream" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} has no model yet: call fit or partial_fit")
        return with_stream(self._stream.model(), self._stream)

    @cached_property
    def feature_importances_(self) -> np.ndarray:  # type: ignore[override]
        return self.model_.importances

    def _learn(self, X: Any, y: Any, targets_of: Callable[[Any], Targets], sample_weight: Any) -> Self:
        """A batch that is refused changes nothing."""
        self._require(y)
        stream, forgetting = self._current(), self._forgetting()
        columns, inputs = self._batch_inputs(X, stream) if stream else training_inputs(self, X)
        target_columns, targets, weights = targets_of(y)
        if len(inputs) != len(targets):
            raise InputError(f"X has {len(inputs):,} rows, and y has {len(targets):,}: give a target for each row")
        weights = weights * row_weights(sample_weight, len(inputs))
        if not weights.all():
            inputs, targets, weights = inputs[weights > 0], targets[weights > 0], weights[weights > 0]
        if stream is None:
            stream = self._opening(Dataset(inputs, columns, targets, target_columns, np.arange(len(inputs))))
        elif len(target_columns) != len(stream.target_columns):
            raise InputError(f"y has {len(target_columns)} targets, but the model has {len(stream.target_columns)}")
        if len(weights):
            before = stream if columns == stream.columns else stream.with_columns(columns)
            self._follow(before.learn(inputs, targets, weights, forgetting))
            _warn_of_drift(before, self._stream)
        return self

    def _current(self) -> Stream | None:
        if "_stream" in vars(self):
            return self._stream
        if "model_" not in vars(self):
            return None
        if not self.model_.stream:
            raise InputError(
                "this model keeps no sums to go on from, as it comes from gaelm run, an older release, or a fit of "
                f"over {MOST_FITTED_NODES} nodes: start a new one, and give all its rows to partial_fit"
            )
        return stream_of(self.model_)

    def _opening(self, first: Dataset) -> Stream:
        settings = self._settings()
        if not len(first):
            raise InputError("every sample weight is zero: give at least one row a weight above zero")
        if len(settings.hidden) > 1:
            raise InputError(f"hidden = {self.hidden!r} is a sweep: give partial_fit one size, or call fit first")
        check_request(settings, first)
        check_memory(40 * settings.hidden[0] ** 2, self._how()[1], "partial_fit", "lower hidden")
        self._by_name = False
        columns = first.columns, first.target_columns
        return Stream(settings, self._seed(), self.split == "ordered", *columns, Ranges.fit(first.inputs))

    def _batch_inputs(self, X: Any, stream: Stream) -> tuple[tuple[Column, ...], np.ndarray]:
        X = self._named(X, [column.name for column in stream.columns])
        known = with_first_values(stream.columns, np.isnan(stream.ranges.low), X)
        inputs = new_inputs(self, X, known)
        columns = with_new_categories(known, inputs, X)
        return columns, inputs if columns == known else new_inputs(self, X, columns)

    def _follow(self, stream: Stream) -> None:
        self._stream = stream
        self.n_samples_seen_, self.n_evaluations_, self.hidden_ = stream.seen, 1, stream.settings.hidden[0]
        for name in ("model_", "feature_importances_"):
            self.__dict__.pop(name, None)

    def _forgetting(self) -> float:
        if not isinstance(self.forgetting, int | float | np.floating) or not 0 < self.forgetting <= 1:
            raise InputError(
                f"forgetting = {self.forgetting!r} is not valid: give 1 to keep every row, or a factor just below it"
            )
        return float(self.forgetting)

    def _fit_model(self, dataset: Dataset, settings: MethodSettings) -> Model:
        seen, forgetting = len(dataset), self._forgetting()
        if forgetting < 1:
            weights = np.ones(seen) if dataset.weights is None else dataset.weights
            faded = Rows.following(0, dataset.inputs, dataset.targets, weights).faded(forgetting)
            dataset = replace(dataset.take(faded.places - 1), weights=faded.weights)
        return with_sums(super()._fit_model(dataset, settings), dataset, seen, forgetting)

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        for name in ("_stream", "n_samples_seen_"):
            self.__dict__.pop(name, None)
        if model.stream:
            self.n_samples_seen_ = int(model.stream["seen"])

    def _model_for(self, function: Callable[..., Any]) -> Model:
        if function is Model.predict and "_stream" in vars(self):
            return self._stream.predictor
        return super()._model_for(function)


def _warn_of_drift(before: Stream, after: Stream) -> None:
    """Once for each column."""
    if names := list(dict.fromkeys(name for name in after.held_columns if name not in before.held_columns)):
        warnings.warn(
            f"{listed(names)} lay more than a whole range outside the rows that fixed the scaling, and such values "
            "are held at that limit: begin with a batch that spans them, or leave out a column that only counts time",
            stacklevel=4,
        )


@dataclass(kw_only=True, repr=False, eq=False)
class ELMClassifier(Classifier, Online):
    """A plain extreme learning machine for classes: one random hidden layer, and a ridge solve.

    With `forgetting` below 1, each row multiplies the weight of all those before it by that factor.
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. Unless `fit` came first, the first call needs `classes`: every label that will come."""
        started = "_stream" in vars(self) or "model_" in vars(self)
        if classes is None and not started:
            raise InputError("classes must be passed on the first call to partial_fit: give every label that will come")

        def targets_of(y: Any) -> Targets:
            labels = self._labels(y)
            if not started:
                self._declare(declared_classes(classes, labels.shape[1]), y)
            known = self.classes_ if isinstance(self.classes_, list) else [self.classes_]
            if len(known) != labels.shape[1]:
                raise InputError(f"y has {labels.shape[1]} targets, but the model has {len(known)}")
            if classes is not None and not all(map(np.array_equal, declared_classes(classes, len(known)), known)):
                raise InputError(f"classes is not the same as at first, {self.classes_!r}: leave it out")
            codes = np.column_stack(list(map(class_codes, labels.T, known)))
            return self._declare(known, y), codes.astype(float), class_weights(self.class_weight, known, codes)

        return self._learn(X, y, targets_of, sample_weight)


@dataclass(kw_only=True, repr=False, eq=False)
class ELMRegressor(Regressor, Online):
    """A plain extreme learning machine for numbers, with the parameters of `ELMClassifier` but `class_weight`."""

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn more rows, after none, after `fit` or after `load_model`."""
        return self._learn(X, y, self._targets, sample_weight)
