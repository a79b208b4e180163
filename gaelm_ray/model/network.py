"""One fitted extreme learning machine."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.model.layer import activate, layer_inputs, layer_of, respond

TILE_NODES, TILE_CELLS = 256, 40_000  # the nodes' values are made and used in tiles that stay in the cache


@dataclass(frozen=True, eq=False)
class Network:
    """`g(scaled features · weightsᵀ + biases) · beta + intercept`.

    With `exponential`, that sum z is a logarithm, and the output is `exp(min(z, ceiling)) · gain + offset`.
    """

    scaling: Scaling
    activation: str
    weights: np.ndarray  # nodes × features
    biases: np.ndarray  # nodes
    beta: np.ndarray  # nodes × outputs
    intercept: np.ndarray  # outputs
    exponential: np.ndarray | None = None  # (ceiling, gain, offset) × outputs

    def times(self, share: float) -> "Network":
        if self.exponential is not None:
            return replace(self, exponential=self.exponential * [[1], [share], [share]])
        return replace(self, beta=self.beta * share, intercept=self.intercept * share)

    def outputs(self, features: np.ndarray) -> np.ndarray:
        inputs = layer_inputs(self.scaling.transform(features), np.float64)
        outputs = np.tile(self.intercept, (len(features), 1)).astype(float, copy=False)
        for nodes in _cut(max(len(self.biases), len(self.beta)), TILE_NODES):
            layer = layer_of(self.weights[nodes], self.biases[nodes], np.float64)
            for rows in _cut(len(features), TILE_CELLS // len(layer)):
                outputs[rows] += respond(self.activation, layer, inputs[:, rows]).T @ self.beta[nodes]
        return self._linked(outputs)

    def swaps(self, features: np.ndarray, others: np.ndarray, parts: list[slice]) -> Iterator[np.ndarray]:
        """Rough outputs when each of `parts` in turn is taken from `others` instead."""
        scaled, swapped = (self.scaling.transform(rows) for rows in (features, others))
        single = max(np.abs(scaled).max(), np.abs(swapped).max(), np.abs(self.beta).max()) < 1e3
        dtype = np.float32 if single else np.float64
        layer, beta = layer_of(self.weights, self.biases, dtype), self.beta.astype(dtype)
        sums, change = layer @ layer_inputs(scaled, dtype), (swapped - scaled).T.astype(dtype)
        for part in parts:
            moved = np.dot(layer[:, part], change[part])
            moved += sums
            yield self._linked(activate(self.activation, moved).T @ beta + self.intercept)

    def _linked(self, sums: np.ndarray) -> np.ndarray:
        if self.exponential is None:
            return sums
        ceiling, gain, offset = self.exponential
        return np.exp(np.minimum(sums, ceiling)) * gain + offset


def _cut(count: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, count, step)]
