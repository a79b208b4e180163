"""Rows of a stream, and the few of them that are kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaelm_ray.compiling import kernel
from gaelm_ray.model.ranges import Ranges

LATEST_ROWS = 500  # are kept, and about as many from the rest of the stream
SHORTEST_MEMORY = 200  # rows, on which to judge a model that forgets faster
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1), in step with no season


class Rows(NamedTuple):
    """`inputs` and `targets` are as in a `Dataset`, and every weight is above zero."""

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    places: np.ndarray  # in the stream, from 1
    outputs: np.ndarray  # of the model before it learnt the row, and otherwise with no columns

    @classmethod
    def following(cls, seen: int, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "Rows":
        return cls(inputs, targets, weights, np.arange(seen + 1, seen + 1 + len(inputs)), np.empty((len(inputs), 0)))

    def take(self, index: np.ndarray | slice) -> "Rows":
        return Rows(*[array[index] for array in self])

    def faded(self, forgetting: float) -> "Rows":
        """With the weights that they have once the last has come, and without those that have none left."""
        weights = self.weights * forgetting ** (self.places[-1] - self.places)
        return self._replace(weights=weights).take(slice(None) if weights.all() else weights > 0)


def widened(ranges: Ranges, inputs: np.ndarray) -> Ranges:
    ends = np.array([ranges.low, ranges.high])
    _widen(np.require(inputs, requirements=["C", "W"]), ends)
    return Ranges(*ends)


@kernel("{0}[:, ::1], float64[:, ::1]")
def _widen(inputs: np.ndarray, ends: np.ndarray) -> None:
    """NumPy is several times slower down a few columns."""
    low, high = ends[0], ends[1]
    for r in range(len(inputs)):
        for j in range(len(low)):
            value = inputs[r, j]
            low[j] = value if (value < low[j]) | np.isnan(low[j]) else low[j]
            high[j] = value if (value > high[j]) | np.isnan(high[j]) else high[j]


def joined(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def are_kept(places: np.ndarray, seen: int, forgetting: float) -> np.ndarray:
    """Of the rows at `places`, once `seen` have come. A row that is not kept now never will be."""
    ages = seen - places
    turns = places * GOLDEN
    kept = (ages < LATEST_ROWS) | (turns - np.floor(turns) < LATEST_ROWS / seen)
    return kept if forgetting == 1 else kept & (ages < max(SHORTEST_MEMORY, 2 / (1 - forgetting)))
