"""The steps along an input at which a model is asked, and the rows that lie in each step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaelm_ray.data.dataset import Column

EVEN_SHARE = 0.3  # of the steps are spread by value and the rest by rank, so that a long tail gets some too
SMOOTH_FREEDOM = 4
MOST_CATEGORIES = 20  # whose names fit under a figure


@dataclass(frozen=True, eq=False)
class Axis:
    """`nodes` are values that the table holds. A row's place is 2.5 half way from node 2 to node 3."""

    index: int  # of the input
    column: Column
    nodes: np.ndarray
    places: np.ndarray  # NaN for a gap, or a category that is left out

    @property
    def steps(self) -> int:
        return len(self.nodes) - 1

    @property
    def freedom(self) -> int:
        """How many numbers a fit spends on its curve: one a category, and only a few for a smooth one."""
        return self.steps if self.column.kind == "category" else min(self.steps, SMOOTH_FREEDOM)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows at each node. One between two is shared by them."""
        return self.shares(self.places[~np.isnan(self.places)]).sum(axis=0)

    def holds(self, step: int) -> np.ndarray:
        """A row on a node lies in the steps on both sides of it."""
        return (self.places >= step) & (self.places <= step + 1)

    def shares(self, places: np.ndarray) -> np.ndarray:
        """Rows × nodes: the weights that give a curve's value at each of `places`."""
        return np.maximum(1 - np.abs(places[:, None] - np.arange(len(self.nodes))), 0)


def axis_of(index: int, column: Column, values: np.ndarray, others: np.ndarray, steps: int) -> Axis:
    """`others` are some other inputs of the same rows."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if column.kind == "category":
        nodes = _alike_together(
            np.sort(levels[np.argsort(-counts, kind="stable")[: min(steps + 1, MOST_CATEGORIES)]]), values, others
        )
        places = np.full(len(values), np.nan)
        for place, level in enumerate(nodes):
            places[values == level] = place
        return Axis(index, column, nodes, places)
    nodes = levels
    if len(levels) > steps + 1:
        ranks, evenly = counts.cumsum() - counts[0], (levels - levels[0]) / (levels[-1] - levels[0])
        progress = (1 - EVEN_SHARE) * ranks / ranks[-1] + EVEN_SHARE * evenly
        nodes = np.unique(levels[progress.searchsorted(np.linspace(0, progress[-1], steps + 1))])
    return Axis(index, column, nodes, np.interp(values, nodes, np.arange(len(nodes))))


def standardised(values: np.ndarray) -> np.ndarray:
    """With the mean in each gap."""
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))


def _alike_together(levels: np.ndarray, values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Categories in the order of their other inputs, so that a step to the next makes a row that could be real."""
    others = np.column_stack([standardised(others), np.zeros(len(values))])  # there may be none
    centres = np.array([others[values == level].mean(axis=0) for level in levels])
    scores = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[0][:, 0]
    return levels[np.argsort(scores * np.sign(scores[np.abs(scores).argmax()]), kind="stable")]
