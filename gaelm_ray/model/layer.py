"""The hidden layer, for every method and for prediction.

A layer is nodes × (features + 1): each node's weights, then its bias. Its inputs and its values have a column
for each row of the table. Several layers may be stacked along a first axis; each gets a product of its own.
"""

import numpy as np
from numpy.typing import DTypeLike

from gaelm_ray.model.activations import ACTIVATIONS, apply


def layer_of(weights: np.ndarray, biases: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    return np.concatenate([weights, biases[:, None]], axis=1, dtype=dtype)


def layer_inputs(scaled: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """From rows × features to (features + 1) × rows. The last line holds ones, which meet the biases."""
    inputs: np.ndarray = np.ones((scaled.shape[1] + 1, len(scaled)), dtype)
    for start in range(0, len(scaled), 4096):  # a transpose is slow once it leaves the cache
        inputs[:-1, start : start + 4096] = scaled[start : start + 4096].T
    return inputs


def respond(activation: str, layer: np.ndarray, inputs: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The nodes' values, nodes × rows."""
    return activate(activation, np.matmul(layer, inputs, out=out))


def activate(activation: str, sums: np.ndarray) -> np.ndarray:
    """In place, on a C-contiguous array."""
    return apply(ACTIVATIONS[activation], sums)
