"""A fitted forecaster: from a history to the next values and their intervals."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from gaelm_ray.data.dataset import Column, Dataset, Outlook
from gaelm_ray.errors import InputError
from gaelm_ray.forecast.history import History, Inputs, station_rows

POINTS = 199


class Rule(Protocol):
    @property
    def nodes(self) -> int: ...

    @property
    def least_history(self) -> int: ...

    def forecast(self, history: History, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """Origins × steps × targets, and as origins × targets the unit of each forecast's errors. `origins` rise."""


class Widths(NamedTuple):
    """An error's size is a draw from `sizes`, times its step's factor, times its forecast's unit."""

    sizes: np.ndarray  # rising down the rows; a column a target
    factors: np.ndarray  # steps × targets, never falling

    @classmethod
    def fit(cls, errors: np.ndarray, caution: float = 1.0) -> "Widths":
        """From the sizes of left-out errors over their units, as origins × steps × targets with NaN for none."""
        counts = np.maximum((~np.isnan(errors)).sum(axis=0), 1)
        factors = np.maximum.accumulate(np.nansum(errors, axis=0) / counts, axis=0)
        pooled = (errors / np.maximum(factors, 1e-300)).reshape(-1, errors.shape[2])
        return cls(np.nanquantile(pooled, np.arange(1, POINTS + 1) / (POINTS + 1), axis=0), caution * factors)

    def at(self, level: float) -> np.ndarray:
        """Steps × targets."""
        if not 0 < level < 1:
            raise InputError(f"interval = {level} is not valid: give a share between 0 and 1, such as 0.9")
        return self.factors * self.sizes[min(int(np.ceil(level * (len(self.sizes) + 1))), len(self.sizes)) - 1]


class Forecasts(NamedTuple):
    """Each is origins × steps × targets. The ends are NaN where a method gives no interval."""

    values: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Forecaster:
    columns: tuple[Column, ...]
    target_columns: tuple[Column, ...]
    outlook: Outlook
    inputs: Inputs
    rule: Rule
    widths: Widths | None
    floors: np.ndarray  # for each target: 0 where it was never negative, or else minus infinity
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # a row a generation: best loss, mean loss
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def nodes(self) -> int:
        return self.rule.nodes

    def forecast(self, dataset: Dataset, origins: np.ndarray, level: float = 0.9) -> Forecasts:
        """`origins` are the rising places in `dataset` of each forecast's first row. No later target is read."""
        parts = []
        for rows, history in zip(station_rows(dataset), self.inputs.histories(dataset), strict=True):
            if len(own := origins[(rows.start < origins) & (origins < rows.stop)] - rows.start):
                parts.append(self._of_station(history, own, level))
        return Forecasts(*map(np.concatenate, zip(*parts, strict=True)))

    def _of_station(self, history: History, origins: np.ndarray, level: float) -> Forecasts:
        values, units = self.rule.forecast(history, origins, self.outlook.horizon)
        margins = np.nan if self.widths is None else units[:, None] * self.widths.at(level)
        least = np.fmin.accumulate(history.values, axis=0)[origins - 1, None]
        floors = np.where(least < self.floors, -np.inf, self.floors)
        values = np.maximum(values, floors)
        low = np.maximum(values - margins, floors)
        return Forecasts(values, low, values + margins)
