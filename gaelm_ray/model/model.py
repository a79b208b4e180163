"""A fitted model: from raw columns to predictions, probabilities and intervals."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column, task_of
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.targets import ClassCoding, Coding
from gaelm_ray.errors import InputError
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.network import Network
from gaelm_ray.model.ranges import Ranges
from gaelm_ray.model.spread import Probe, Spread
from gaelm_ray.model.trend import Trend
from gaelm_ray.model.tried import Tried

BLOCK_CELLS = 2**18  # of the features that are encoded and scaled at a time


def _empty() -> Any:
    return field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Model:
    """The sum of its networks and its trend. `inputs` are raw, as in a `Dataset`, with -1 for an unseen category."""

    encoder: Encoder
    coding: Coding
    networks: tuple[Network | Boxes | Kernel, ...]
    sharpness: np.ndarray = _empty()  # for each class target, the factor on its outputs inside the softmax
    residuals: np.ndarray = _empty()  # sizes of left-out residuals, rising down the rows; a column a target
    importances: np.ndarray = _empty()  # for each column; they sum to 1
    history: np.ndarray = _empty()  # a row a generation: best loss, mean loss
    about: dict[str, Any] = field(default_factory=dict)  # settings, evaluations and the like, as JSON holds them
    ranges: Ranges | None = None  # a model of format 1 has none of these parts
    probe: Probe | None = None
    spread: Spread | None = None
    trend: Trend | None = None
    tried: Tried | None = None
    stream: dict[str, np.ndarray] = field(default_factory=dict)  # what `partial_fit` goes on from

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
        return sum(len(network.beta) for network in self.networks)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(inputs), len(self.networks[0].intercept)))
        for rows in self._blocks(len(inputs)):
            outputs[rows] = self.from_features(self.encoder.transform(inputs[rows]))
        return outputs

    def from_features(self, features: np.ndarray) -> np.ndarray:
        """The outputs for rows that are already encoded."""
        held, carried = (features, np.zeros(())) if self.trend is None else self.trend.split(features)
        return sum((network.outputs(held) for network in self.networks), carried)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Rows × targets: numbers, or indices into each target's categories."""
        return self.coding.decode(self.outputs(inputs))

    def probabilities(self, inputs: np.ndarray) -> list[np.ndarray]:
        """For each target, rows × its categories."""
        return self.probabilities_from(self.outputs(inputs))

    def probabilities_from(self, outputs: np.ndarray) -> list[np.ndarray]:
        if not isinstance(self.coding, ClassCoding):
            raise InputError("this model predicts numbers, so it has no class probabilities")
        shares = [np.zeros((len(outputs), len(column.categories))) for column in self.target_columns]
        for target, block in enumerate(self.coding.blocks):
            shares[target][:, self.coding.classes[target]] = softmax(outputs[:, block] * self.sharpness[target])
        return shares

    def outside(self, inputs: np.ndarray) -> np.ndarray | None:
        """Rows × columns: whether the cell lies outside the training range, or is an unseen category."""
        return None if self.ranges is None else self.ranges.excess(inputs, self.encoder) > 0

    def interval(self, inputs: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper ends, rows × targets, between which `level` of new rows fall."""
        self.check_level(level)
        predicted = self.predict(inputs)
        if self.ranges is None or self.probe is None or self.spread is None:
            count = len(self.residuals)
            margins = self.residuals[min(math.ceil((count + 1) * level), count) - 1]
            return predicted - margins, predicted + margins
        low, high = predicted.copy(), predicted.copy()
        for rows in self._blocks(len(inputs)):
            standardised = self.probe.standardised(self.encoder.transform(inputs[rows]))
            leverages, excess = self.probe.leverages(standardised), self.ranges.excess(inputs[rows], self.encoder)
            if self.tried is not None:
                excess += self.tried.between(inputs[rows])
            down, up = self.spread.margins(level, predicted[rows], standardised, leverages, excess)
            low[rows] -= down
            high[rows] += up
        return low, high

    def check_level(self, level: float) -> None:
        if self.task == "classification":
            raise InputError("interval applies to numbers, and this model predicts classes: leave it out")
        if not 0 < level < 1:
            raise InputError(f"interval = {level} is not valid: give a share between 0 and 1, such as 0.9")

    def _blocks(self, rows: int) -> list[slice]:
        step = max(256, BLOCK_CELLS // len(self.encoder.source))
        return [slice(start, start + step) for start in range(0, rows, step)]


def softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)
