"""A layer of box nodes. Each is 1 where all of its few thresholds hold, and 0 elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

TILE_ROWS, TILE_NODES = 1024, 128


@dataclass(frozen=True, eq=False)
class Boxes:
    """The first three are nodes × conditions. A node with fewer conditions repeats one."""

    features: np.ndarray
    thresholds: np.ndarray
    above: np.ndarray  # whether the feature must be above its threshold, or else at or below it
    beta: np.ndarray  # nodes × outputs
    intercept: np.ndarray  # outputs
    activation: ClassVar[str] = "box"

    def times(self, share: float) -> "Boxes":
        return replace(self, beta=self.beta * share, intercept=self.intercept * share)

    def outputs(self, features: np.ndarray) -> np.ndarray:
        """Nodes share most thresholds, so each is tested once, and the results are joined eight rows to a byte."""
        outputs = np.tile(self.intercept, (len(features), 1)).astype(float)
        thresholds, of_node = self._distinct
        flips = np.where(self.above, 0, 255).astype(np.uint8)[:, :, None]
        for start in range(0, len(features), TILE_ROWS):
            columns = np.ascontiguousarray(features[start : start + TILE_ROWS].T)
            tests = np.vstack([np.packbits(columns[f] > values[:, None], axis=1) for f, values in thresholds.items()])
            packed = np.bitwise_and.reduce(tests[of_node] ^ flips, axis=1)
            for first in range(0, len(packed), TILE_NODES):
                inside = np.unpackbits(packed[first : first + TILE_NODES], axis=1, count=columns.shape[1])
                outputs[start : start + TILE_ROWS] += inside.T.astype(float) @ self.beta[first : first + TILE_NODES]
        return outputs

    def swaps(self, features: np.ndarray, others: np.ndarray, parts: list[slice]) -> Iterator[np.ndarray]:
        """The outputs when each of `parts` in turn is taken from `others` instead."""
        own, other = (
            (rows.T[self.features] > self.thresholds[:, :, None]) == self.above[:, :, None]
            for rows in (features, others)
        )
        inside = own.all(axis=1).astype(np.float32)
        unchanged = inside.T @ self.beta + self.intercept
        for part in parts:
            swapped = (self.features >= (part.start or 0)) & (self.features < part.stop)
            nodes = np.flatnonzero(swapped.any(axis=1))
            now_inside = np.where(swapped[nodes, :, None], other[nodes], own[nodes]).all(axis=1)
            yield unchanged + (now_inside - inside[nodes]).T @ self.beta[nodes]

    @cached_property
    def _distinct(self) -> tuple[dict[int, np.ndarray], np.ndarray]:
        """Each feature's thresholds, and the place of each node's conditions among them all."""
        thresholds, of_node, count = {}, np.empty(self.features.shape, np.intp), 0
        for feature in np.unique(self.features).tolist():
            own = self.features == feature
            thresholds[feature], places = np.unique(self.thresholds[own], return_inverse=True)
            of_node[own], count = places + count, count + len(thresholds[feature])
        return thresholds, of_node
