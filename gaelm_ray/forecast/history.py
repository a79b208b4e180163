"""One station's series as arrays. An origin is a count of rows: those before it are seen, and the next are forecast."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.encoding import Encoder

YEAR = 365.2425
HARMONICS = 3  # of the year


class History(NamedTuple):
    """Each array has a row for each time. Only `known` and `calendar` may be read from an origin on."""

    values: np.ndarray  # a column a target; NaN where missing
    past: np.ndarray  # the other inputs, encoded, with each gap filled from before it
    known: np.ndarray
    calendar: np.ndarray


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a forecaster takes besides its targets. `cycles` are those of the calendar: day, week or year."""

    encoder: Encoder | None
    known: tuple[int, ...]
    cycles: tuple[str, ...]

    @classmethod
    def fit(cls, training: Dataset) -> "Inputs":
        assert training.outlook
        encoder = Encoder.fit(training) if training.columns else None
        return cls(encoder, training.outlook.known, _cycles(training))

    def histories(self, dataset: Dataset) -> list[History]:
        return [self._history(dataset.take(rows)) for rows in station_rows(dataset)]

    def _history(self, station: Dataset) -> History:
        features, is_known = np.empty((len(station), 0)), np.empty(0, dtype=bool)
        if self.encoder:
            features = self.encoder.transform(filled_forward(station.inputs))
            is_known = np.isin(self.encoder.source, self.known)
        calendar = _calendar(station.moments, self.cycles)
        return History(station.targets, features[:, ~is_known], features[:, is_known], calendar)


def station_rows(dataset: Dataset) -> list[slice]:
    """The stations of a dataset on a grid come one after another."""
    starts = [] if dataset.stations is None else (np.flatnonzero(np.diff(dataset.stations)) + 1).tolist()
    return [slice(*ends) for ends in pairwise([0, *starts, len(dataset)])]


def filled_forward(values: np.ndarray) -> np.ndarray:
    """Each NaN takes the last value above it, if there is one."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    places = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    return np.take_along_axis(values, np.maximum.accumulate(np.where(missing, 0, places), axis=0), axis=0)


def ahead(values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """Origins × steps, and any further axes of `values`. NaN past their end."""
    rows = origins[:, None] + np.arange(horizon)
    found = values[np.minimum(rows, len(values) - 1)]
    found[rows >= len(values)] = np.nan
    return found


def behind(values: np.ndarray, origins: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Origins × lags, and any further axes. Lag 1 is the last row seen, and the first row stands for those before."""
    return values[np.maximum(origins[:, None] - lags, 0)]


def repeated_season(values: np.ndarray, origins: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """The last `season` values, over and over. A season of 1 is the last value."""
    return behind(filled_forward(values), origins, season - np.arange(horizon) % season)


def _cycles(training: Dataset) -> tuple[str, ...]:
    """Those that the rows are fine enough to show, and long enough to repeat."""
    if not training.outlook or not training.outlook.calendar.dated:
        return ()
    step, span = np.median(np.abs(np.diff(training.moments))), np.ptp(training.moments)
    lengths = {"day": 1, "week": 7, "year": YEAR}
    return tuple(
        name for name, days in lengths.items() if 3 * step < days <= span / 2 and (name != "year" or step < 20)
    )


def _calendar(days: np.ndarray, cycles: tuple[str, ...]) -> np.ndarray:
    parts = [np.empty((len(days), 0))]
    if "week" in cycles:
        parts.append((np.floor(days) % 7)[:, None] == np.arange(7))
    for name, turns in (("day", days), ("year", days / YEAR)):
        if name in cycles:
            angles = 2 * np.pi * (turns % 1)[:, None] * np.arange(1, HARMONICS + 1)
            parts += [np.sin(angles), np.cos(angles)]
    return np.hstack(parts, dtype=float)
