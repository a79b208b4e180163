"""A fitted rival: from raw columns to predictions and probabilities."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from gaelm_ray.data.dataset import Column
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.model.model import softmax


class Classes(NamedTuple):
    """Of one target: the categories that its estimator knows as 0, 1, 2, and the factor on its decision values."""

    seen: np.ndarray
    sharpness: float


@dataclass(frozen=True, eq=False)
class Rival:
    encoder: Encoder
    scaling: Scaling
    target_columns: tuple[Column, ...]
    target_scaling: Scaling
    estimators: list[Any]  # one for each target, or one for all
    classes: list[Classes]  # none for numbers

    @property
    def nodes(self) -> int:
        """The hidden nodes of its multi-layer perceptrons. Other kinds of estimator have none."""
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        networks = [each for each in self.estimators if isinstance(each, MLPClassifier | MLPRegressor)]
        return sum(len(biases) for network in networks for biases in network.intercepts_[:-1])

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        scaled = self._scaled(inputs)
        with threadpool_limits(1):
            predicted = np.column_stack([estimator.predict(scaled) for estimator in self.estimators])
        if not self.classes:
            return self.target_scaling.restore(predicted.astype(float))
        codes = predicted.T.astype(np.intp)
        return np.column_stack([classes.seen[own] for classes, own in zip(self.classes, codes, strict=True)])

    def probabilities(self, inputs: np.ndarray) -> list[np.ndarray]:
        """For each target, rows × its categories."""
        scaled = self._scaled(inputs)
        shares = [np.zeros((len(inputs), len(column.categories))) for column in self.target_columns]
        with threadpool_limits(1):
            for own, estimator, (seen, sharpness) in zip(shares, self.estimators, self.classes, strict=True):
                if hasattr(estimator, "predict_proba"):
                    own[:, seen] = estimator.predict_proba(scaled)
                else:
                    own[:, seen] = softmax(decision_values(estimator, scaled, len(seen)) * sharpness)
        return shares

    def _scaled(self, inputs: np.ndarray) -> np.ndarray:
        return self.scaling.transform(self.encoder.transform(inputs)).clip(-1e30, 1e30)  # trees use float32


def decision_values(estimator: Any, inputs: np.ndarray, classes: int) -> np.ndarray:
    """Rows × classes. A class that the estimator never saw gets each row's least value."""
    if not hasattr(estimator, "decision_function"):
        return 1.0 * (np.ravel(estimator.predict(inputs))[:, None] == np.arange(classes))
    known = estimator.decision_function(inputs)
    if known.ndim == 1:
        known = np.column_stack([-known, known])
    values = np.tile(known.min(axis=1, keepdims=True), classes)
    values[:, estimator.classes_] = known
    return values
