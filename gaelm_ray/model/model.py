"""A fitted model: from raw columns to predictions, probabilities and intervals."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column, task_of
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.targets import ClassCoding, Coding
from gaelm_ray.errors import InputError
from gaelm_ray.model.network import Network

BLOCK_CELLS = 2**18  # of the features that are encoded and scaled at a time


def _empty() -> Any:
    return field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Model:
    """The sum of its networks. `inputs` are raw, as in a `Dataset`, with -1 for an unseen category."""

    encoder: Encoder
    coding: Coding
    networks: tuple[Network, ...]
    sharpness: np.ndarray = _empty()  # for each class target, the factor on its outputs inside the softmax
    residuals: np.ndarray = _empty()  # sizes of left-out residuals, rising down the rows; a column a target
    importances: np.ndarray = _empty()  # for each column; they sum to 1
    history: np.ndarray = _empty()  # a row a generation: best loss, mean loss
    about: dict[str, Any] = field(default_factory=dict)  # settings, evaluations and the like, as JSON holds them

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.encoder.columns

    @property
    def target_columns(self) -> tuple[Column, ...]:
        return self.coding.columns

    @property
    def task(self) -> str:
        return task_of(self.target_columns)

    @property
    def nodes(self) -> int:
        return sum(len(network.biases) for network in self.networks)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(inputs), len(self.networks[0].intercept)))
        step = max(256, BLOCK_CELLS // len(self.encoder.source))
        for start in range(0, len(inputs), step):
            features = self.encoder.transform(inputs[start : start + step])
            for network in self.networks:
                outputs[start : start + step] += network.outputs(features)
        return outputs

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Rows × targets: numbers, or indices into each target's categories."""
        return self.coding.decode(self.outputs(inputs))

    def probabilities(self, inputs: np.ndarray) -> list[np.ndarray]:
        """For each target, rows × its categories."""
        if not isinstance(self.coding, ClassCoding):
            raise InputError("this model predicts numbers, so it has no class probabilities")
        outputs = self.outputs(inputs)
        shares = [np.zeros((len(inputs), len(column.categories))) for column in self.target_columns]
        for target, block in enumerate(self.coding.blocks):
            shares[target][:, self.coding.classes[target]] = softmax(outputs[:, block] * self.sharpness[target])
        return shares

    def margins(self, level: float) -> np.ndarray:
        """For each target, the distance from a prediction within which `level` of new rows fall."""
        if self.task == "classification":
            raise InputError("interval applies to numbers, and this model predicts classes: leave it out")
        if not 0 < level < 1:
            raise InputError(f"interval = {level} is not valid: give a share between 0 and 1, such as 0.9")
        count = len(self.residuals)
        return self.residuals[min(math.ceil((count + 1) * level), count) - 1]


def softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)
