"""Accumulated local effects, after Apley and Zhu (2020), and the mean impact value.

An input's range is cut into steps. The rows in a step are moved to its two ends, and the mean change in their
predictions is the step's rise. Summed, the rises give the curve. No row moves far, so the curve stays true where
inputs are correlated. A pair's surface is built likewise from mixed differences over the cells of a grid.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.sums import Sum
from gaelm_ray.explaining.axes import Axis, axis_of
from gaelm_ray.subject import Subject

IMPACT = 0.1  # the share by which the mean impact value raises and lowers an input
CENTRING_ROWS = 4000


class Curve(NamedTuple):
    axis: Axis
    effects: np.ndarray  # nodes × responses, with a mean of 0 over the rows
    strength: np.ndarray  # for each response, the effect's deviation over the rows
    scatter: np.ndarray  # how much the rises differ within a step, which they do only if the input has a partner


class Surface(NamedTuple):
    first: Axis
    second: Axis
    effects: np.ndarray  # nodes × nodes × responses: what the two do beyond their curves; NaN where no row is
    strength: np.ndarray


@dataclass(frozen=True, eq=False)
class Questioner:
    """`rows` are the table's inputs, shuffled, so that the first few that meet a condition are a random few."""

    subject: Subject
    rows: np.ndarray
    sums: list[Sum]
    leading: list[int]  # the inputs that matter most

    def axis(self, index: int, steps: int) -> Axis:
        others = self.rows[:, [other for other in self.leading if other != index]]
        return axis_of(index, self.subject.model.columns[index], self.rows[:, index], others, steps)

    def curve(self, axis: Axis, rows_a_step: int) -> Curve:
        chosen = [np.flatnonzero(axis.holds(step))[:rows_a_step] for step in range(axis.steps)]
        steps, rows = np.repeat(np.arange(axis.steps), list(map(len, chosen))), self.rows[np.concatenate(chosen)]
        low, high = self.subject.respond_to_each(
            [self._moved(rows, axis.index, axis.nodes[steps + up]) for up in (0, 1)]
        )
        by_step = [(high - low)[steps == step] for step in range(axis.steps)]
        effects = np.cumsum([np.zeros(low.shape[1]), *(rises.mean(axis=0) for rises in by_step)], axis=0)
        weights = axis.counts / axis.counts.sum()
        effects -= weights @ effects
        scatter = np.sum([rises.std(axis=0) for rises in by_step], axis=0)
        return Curve(axis, effects, np.sqrt(weights @ effects**2), scatter)

    def surface(self, first: Axis, second: Axis, rows_a_cell: int) -> Surface | None:
        """None if no row has both inputs."""
        held = [[axis.holds(step) for step in range(axis.steps)] for axis in (first, second)]
        chosen = [np.flatnonzero(one & other)[:rows_a_cell] for one, other in product(*held)]
        counts = np.array(list(map(len, chosen)))
        if not counts.any():
            return None
        across, up = np.divmod(np.repeat(np.arange(len(chosen)), counts), second.steps)
        rows = self.rows[np.concatenate(chosen)]
        sides = [self._moved(rows, first.index, first.nodes[across + right]) for right in (0, 1)]
        corners = [self._moved(side, second.index, second.nodes[up + top]) for side in sides for top in (0, 1)]
        low_left, high_left, low_right, high_right = self.subject.respond_to_each(corners)
        mixed = (high_right - low_right) - (high_left - low_left)
        rises = np.zeros((first.steps + 1, second.steps + 1, mixed.shape[1]))
        np.add.at(rises, (across + 1, up + 1), mixed / np.repeat(counts, counts)[:, None])
        return _without_curves(first, second, rises.cumsum(axis=0).cumsum(axis=1))

    def impact(self, index: int, most_rows: int) -> np.ndarray:
        """For each response: its mean with the input raised by a tenth of its value, less that with it lowered."""
        rows = self.rows[np.flatnonzero(~np.isnan(self.rows[:, index]))[:most_rows]]
        change = np.where(np.arange(rows.shape[1]) == index, IMPACT, 0)
        raised, lowered = self.subject.respond_to_each([rows * (1 + change), rows * (1 - change)])
        return (raised - lowered).mean(axis=0)

    def partners(self, index: int) -> list[int]:
        """The other parts of its sum."""
        parts = next((total.columns for total in self.sums if index in total.columns), ())
        return [part for part in parts if part != index]

    def _moved(self, rows: np.ndarray, index: int, values: np.ndarray) -> np.ndarray:
        """The other parts of a mixture make way in proportion, or in another row's proportions where all are 0."""
        moved = rows.copy()
        moved[:, index] = values
        if others := self.partners(index):
            parts, lenders = rows[:, others], self.rows[:, others]
            rest, empty = parts.sum(axis=1) + rows[:, index] - values, parts.sum(axis=1) == 0
            parts[empty] = np.resize(lenders[np.abs(lenders.sum(axis=1)) > 0], (empty.sum(), len(others)))
            moved[:, others] = np.where(np.isnan(rest[:, None]), parts, parts * (rest / parts.sum(axis=1))[:, None])
        return moved


def _without_curves(first: Axis, second: Axis, summed: np.ndarray) -> Surface:
    """Less the sum of two curves that comes closest to it over the rows."""
    rows = np.flatnonzero(~np.isnan(first.places + second.places))[:CENTRING_ROWS]
    one, other = first.shares(first.places[rows]), second.shares(second.places[rows])
    at_rows = (one[:, :, None] * other[:, None]).reshape(len(rows), -1) @ summed.reshape(-1, summed.shape[2])
    both = np.hstack([one, other])
    curves = np.linalg.lstsq(both, at_rows, rcond=1e-6)[0]
    effects = summed - curves[: len(first.nodes), None] - curves[len(first.nodes) :]
    effects[one.T @ other == 0] = np.nan
    return Surface(first, second, effects, (at_rows - both @ curves).std(axis=0))
