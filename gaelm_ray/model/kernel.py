"""One fitted kernel ELM. It has a node for each of its centres, which are training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.model.activations import apply, decay

TILE_CELLS = 100_000
SINGLE_REACH = 1e3  # of a scaled feature or an output weight; rough outputs from larger ones take float64


@dataclass(frozen=True, eq=False)
class Kernel:
    """`exp(-distance²) · beta + intercept`, by the distances from the scaled features to the centres.

    The kernel's width and each input's scale are part of `scaling`.
    """

    scaling: Scaling
    centres: np.ndarray  # nodes × features, scaled
    beta: np.ndarray  # nodes × outputs
    intercept: np.ndarray  # outputs
    activation: ClassVar[str] = "kernel"

    def outputs(self, features: np.ndarray) -> np.ndarray:
        points, centres = as_points(self.scaling.transform(features)), as_centres(self.centres)
        outputs, step = np.empty((len(points), len(self.intercept))), max(64, TILE_CELLS // len(centres))
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            outputs[rows] = likeness(points[rows] @ centres.T) @ self.beta
        return outputs + self.intercept

    def swaps(self, features: np.ndarray, others: np.ndarray, parts: list[slice]) -> Iterator[np.ndarray]:
        """Rough outputs when each of `parts` in turn is taken from `others` instead."""
        scaled, swapped = (self.scaling.transform(rows) for rows in (features, others))
        single = max(np.abs(scaled).max(), np.abs(swapped).max(), np.abs(self.beta).max()) < SINGLE_REACH
        dtype = np.float32 if single else np.float64
        squares, beta = (as_points(scaled) @ as_centres(self.centres).T).astype(dtype), self.beta.astype(dtype)
        for part in parts:
            change = as_points(swapped[:, part]) - as_points(scaled[:, part])
            moved = change.astype(dtype) @ as_centres(self.centres[:, part]).astype(dtype).T
            moved += squares
            yield likeness(moved) @ beta + self.intercept


def as_points(scaled: np.ndarray) -> np.ndarray:
    """Rows whose products with those of `as_centres` are squared distances: |x − c|² = −2 x·c + |x|² + |c|²."""
    return np.column_stack([-2 * scaled, np.vecdot(scaled, scaled), np.ones(len(scaled), scaled.dtype)])


def as_centres(scaled: np.ndarray) -> np.ndarray:
    return np.column_stack([scaled, np.ones(len(scaled), scaled.dtype), np.vecdot(scaled, scaled)])


def likeness(squares: np.ndarray) -> np.ndarray:
    """The Gaussian kernel's values from squared distances. In place, on a C-contiguous array."""
    return apply(decay, squares)
