"""The columns that were tried at only a few values, as in a designed experiment.

Left-out rows have the same few values, so they cannot show how the model errs between them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.units import units_of

MOST_VALUES = 32
UNITS_A_VALUE = 3  # with fewer, leaving a unit out often leaves its value out, which does test between the others
HEAD_ROWS = 100  # enough to pass over most other columns


@dataclass(frozen=True, eq=False)
class Tried:
    columns: np.ndarray  # their indices, rising
    values: np.ndarray  # values × those columns, rising; a column with fewer repeats its last

    @classmethod
    def fit(cls, dataset: Dataset) -> "Tried | None":
        steps_in_head = (np.diff(np.sort(dataset.inputs[:HEAD_ROWS], axis=0), axis=0) > 0).sum(axis=0)
        few = [c for c in np.flatnonzero(steps_in_head < MOST_VALUES) if dataset.columns[c].kind != "category"]
        if not few:
            return None
        units, found = units_of(dataset).of_row, {}
        for column in few:
            given = ~np.isnan(cells := dataset.inputs[:, column])
            if 1 < len(values := np.unique(cells[given])) <= MOST_VALUES:
                met = np.zeros((len(values), units.max() + 1), dtype=bool)
                met[values.searchsorted(cells[given]), units[given]] = True
                if np.count_nonzero(met) >= UNITS_A_VALUE * len(values):
                    found[column] = values
        if not found:
            return None
        places = np.arange(max(map(len, found.values())))
        return cls(np.array(list(found)), np.column_stack([own.take(places, mode="clip") for own in found.values()]))

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Knots at the values and halfway between them, and at each its distance from the nearest value, in ranges."""
        knots = np.repeat(self.values, 2, axis=0)[:-1]
        distances, halves = np.zeros_like(knots), np.diff(self.values, axis=0) / 2
        knots[1::2] += halves
        distances[1::2] = halves / (self.values[-1] - self.values[0])
        return knots, distances

    def between(self, inputs: np.ndarray) -> np.ndarray:
        """Rows × all columns: how many ranges each cell lies from the nearest value. 0 if it is missing or outside."""
        found, (knots, distances) = np.zeros(inputs.shape), self.curve
        for place, column in enumerate(self.columns):
            found[:, column] = np.interp(inputs[:, column], knots[:, place], distances[:, place])
        return np.nan_to_num(found, copy=False)
