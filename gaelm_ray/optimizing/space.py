"""The inputs that an answer may have, and how a genome becomes one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.data.sums import Sum

DIGITS = 3  # decimals of a column's range that an answer is given to
EXACT = 1e-9  # of a sum's size: what adding up may lose
HALVINGS = 40
NUDGE = 0.02  # of a range


@dataclass(frozen=True, eq=False)
class Variable:
    """It takes one of its `choices`, if it has any, and otherwise a number from `low` to `high`."""

    column: Column
    low: float
    high: float
    whole: bool = False
    choices: np.ndarray | None = None  # rising

    @property
    def decimals(self) -> int:
        return 0 if self.whole else DIGITS - int(np.floor(np.log10(self.high - self.low or 1)))

    @property
    def nudge(self) -> float:
        """A small step, where it can take one."""
        return 0 if self.choices is not None else round(NUDGE * (self.high - self.low), self.decimals)

    def value(self, genes: np.ndarray) -> np.ndarray:
        """A gene runs from 0 to 1, and each whole number or choice has an equal part of that."""
        if self.choices is not None:
            return self.choices[np.minimum(genes * len(self.choices), len(self.choices) - 1).astype(np.intp)]
        margin = 0.5 * self.whole
        return self.low - margin + genes * (self.high - self.low + 2 * margin)

    def gene(self, values: np.ndarray) -> np.ndarray:
        if self.choices is not None:
            return (np.abs(values[:, None] - self.choices).argmin(axis=1) + 0.5) / len(self.choices)
        margin = 0.5 * self.whole
        return ((values - self.low + margin) / (self.high - self.low + 2 * margin or 1)).clip(0, 1)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """The ends stay as they are."""
        if self.choices is not None:
            return values
        inside = (values > self.low) & (values < self.high)
        return np.where(inside, values.round(self.decimals), values).clip(self.low, self.high) + 0.0


@dataclass(frozen=True, eq=False)
class Space:
    """The model's inputs come first. After them are any other columns that a goal or a sum needs."""

    variables: list[Variable]
    sums: list[Sum]  # over variables; where two share some, the one with fewer sets them

    @cached_property
    def low(self) -> np.ndarray:
        return np.array([variable.low for variable in self.variables])

    @cached_property
    def high(self) -> np.ndarray:
        return np.array([variable.high for variable in self.variables])

    def encode(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack([each.gene(column) for each, column in zip(self.variables, values.T, strict=True)])

    def decode(self, genomes: np.ndarray) -> np.ndarray:
        """The values as they are printed, so that a prediction is for just those."""
        values = np.column_stack([each.value(genes) for each, genes in zip(self.variables, genomes.T, strict=True)])
        settled = {index for index, variable in enumerate(self.variables) if variable.choices is not None}
        for total in sorted(self.sums, key=lambda total: len(total.columns)):
            if free := [index for index in total.columns if index not in settled]:
                given = values[:, [index for index in total.columns if index in settled]].sum(axis=1)
                values[:, free] = self._adding_up(values[:, free], free, total.low - given, total.high - given)
                settled.update(free)
        for index in set(range(len(self.variables))) - settled:
            values[:, index] = self.variables[index].rounded(values[:, index])
        return values

    def misses(self, values: np.ndarray) -> np.ndarray:
        """Rows × sums: how far each is from being met, as a share of its columns' size."""
        misses = np.zeros((len(values), len(self.sums)))
        for index, (columns, low, high) in enumerate(self.sums):
            total, size = values[:, columns].sum(axis=1), np.maximum(-self.low, self.high)[list(columns)].sum() or 1
            misses[:, index] = np.maximum(low - total, total - high) / size
        return np.where(misses > EXACT, misses, 0)

    def _adding_up(self, parts: np.ndarray, indices: list[int], least: np.ndarray, most: np.ndarray) -> np.ndarray:
        """Each part moves by the same share of its range. Then each is rounded, as far as the rest can make up."""
        low, high = self.low[indices], self.high[indices]
        parts = _shifted(parts, low, high, parts.clip(low, high).sum(axis=1).clip(least, most))
        order = sorted(range(len(indices)), key=lambda part: _fineness(self.variables[indices[part]]))
        for turn, part in enumerate(order):
            variable, done, rest = self.variables[indices[part]], parts[:, order[:turn]].sum(axis=1), order[turn + 1 :]
            ends = np.array([least - done - high[rest].sum(), most - done - low[rest].sum()])
            ends = ends.round(variable.decimals + 8)
            floor, ceiling = (np.ceil(ends[0]), np.floor(ends[1])) if variable.whole else ends
            parts[:, part] = variable.rounded(parts[:, part]).clip(floor, ceiling).clip(low[part], high[part]) + 0.0
        return parts


def _fineness(variable: Variable) -> tuple[bool, int]:
    return not variable.whole, variable.decimals


def _shifted(parts: np.ndarray, low: np.ndarray, high: np.ndarray, totals: np.ndarray) -> np.ndarray:
    shift, step = np.zeros((len(parts), 1)), 1.0
    for _ in range(HALVINGS):
        excess = (parts + shift * (high - low)).clip(low, high).sum(axis=1) - totals
        shift, step = shift - step * np.sign(excess)[:, None], step / 2
    return (parts + shift * (high - low)).clip(low, high)
