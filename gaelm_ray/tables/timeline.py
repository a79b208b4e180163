"""Whether a clock makes the rows a series. A date of birth, or a time that an experiment varies, does not."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.persistence import class_persistence, clear_of_chance, persistence, share_one_way
from gaelm_ray.data.twins import same_values
from gaelm_ray.tables.clocks import Clock, Read

MOSTLY = 0.75
PERSISTENT = 0.5
FEWEST_TIMES = {"year": 5, "cycle": 10, "counter": 10}
FEWEST_STEPS = 20  # distinct times, to tell a series from the levels of a design


class Timeline(NamedTuple):
    """Each row's time, and its station where there are several. `why` is for the user."""

    times: np.ndarray
    stations: np.ndarray | None
    columns: tuple[int, ...]
    why: str
    measured: bool = False  # the times have a scale, and not only an order
    dated: bool = False


@dataclass(eq=False)
class Evidence:
    """How the rows lie along one clock. `labels` are the codes of the columns that may name stations."""

    clock: Clock
    target: Read
    labels: list[np.ndarray]

    def is_series(self) -> bool:
        kind = self.clock.kind
        if len(self._distinct) < FEWEST_TIMES.get(kind, 2):
            return False
        if np.isnan(self.clock.values).mean() > 0.5 and not self.in_order:
            return False
        if kind == "stamp":
            plain = self.in_order or self._evenly_spaced or self._persists(detrend=False)
        elif kind == "date":
            plain = self.in_order or (self._evenly_spaced and self._one_row_a_time)
        elif kind == "year":
            plain = self._one_row_a_time and (self.in_order or self._evenly_spaced)
        elif kind == "counter":
            design = self.stations is not None and len(self._distinct) < FEWEST_STEPS
            plain = self._one_row_a_time and self._evenly_spaced and not design
        elif kind == "cycle":
            plain = self._runs_through and (self.in_order or (len(self.clock.columns) > 1 and self._one_row_a_time))
        else:
            plain = False
        return plain or self._persists(detrend=True)

    def times(self) -> np.ndarray:
        """In a file that is in order, a cycle counts on as it starts over, and a gap has its neighbour's time."""
        if not self.in_order:
            return self.clock.values
        values = self.clock.values[self._by_station]
        known = np.flatnonzero(~np.isnan(values))
        values = values[known[(np.searchsorted(known, np.arange(len(values)), "right") - 1).clip(min=0)]]
        if self.clock.kind == "cycle" and self.stations is None:
            steps, span = np.diff(values, prepend=values[0]), np.ptp(values)
            onward = np.sign(np.sign(steps).sum())
            values = values + 2 * span * onward * np.cumsum(onward * steps < -span / 2)
        times = np.empty(len(values))
        times[self._by_station] = values
        return times

    @cached_property
    def stations(self) -> np.ndarray | None:
        """Where times repeat, the labels that tell their rows apart: one column, or else all together."""
        if self._unique or not self.labels:
            return None
        rows, distinct = len(self.clock.values), self._observations
        for codes in [*sorted(self.labels, key=np.max), same_values(self.labels, rows)]:
            if 0 < codes.max() < rows / 3 and self._count(codes, self.clock.values) >= 0.97 * distinct:
                return codes
        return None

    @cached_property
    def in_order(self) -> bool:
        """Whether the times mostly rise, or mostly fall, down each station's rows."""
        values = self.clock.values[self._by_station]
        steps = np.diff(values[~np.isnan(values)])
        if self.stations is not None:
            steps = steps[np.diff(self.stations[self._by_station][~np.isnan(values)]) == 0]
        share, count = share_one_way(np.cumsum(np.sign(np.r_[0, steps]))), int((steps != 0).sum())
        return share == 1 or (share >= MOSTLY and count >= 8)

    @cached_property
    def _by_station(self) -> np.ndarray:
        rows = len(self.clock.values)
        return np.arange(rows) if self.stations is None else np.argsort(self.stations, kind="stable")

    @cached_property
    def _distinct(self) -> np.ndarray:
        return np.unique(self.clock.values[~np.isnan(self.clock.values)])

    @cached_property
    def _observations(self) -> int:
        """The rows, but for copies."""
        known = self._count(self.clock.values, self.target[1], *self.labels)
        return known if self.target[0].kind == "number" else len(self.clock.values)

    @property
    def _one_row_a_time(self) -> bool:
        return self.stations is not None or self._unique

    @property
    def _runs_through(self) -> bool:
        return self.stations is not None or bool(np.mean(np.diff(self.clock.values) != 0) > 0.5)

    @property
    def _evenly_spaced(self) -> bool:
        gaps = np.diff(self._distinct)
        return len(gaps) >= 4 and bool(np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.15) >= 0.6)

    @cached_property
    def _unique(self) -> bool:
        known = int((~np.isnan(self.clock.values)).sum())
        return len(self._distinct) >= 0.9 * known or len(self._distinct) >= 0.9 * self._observations

    def _count(self, *columns: np.ndarray) -> int:
        return int(same_values(columns, len(self.clock.values)).max()) + 1

    def _persists(self, detrend: bool) -> bool:
        """Whether the target, in one row for each station and time, stays near its last value."""
        values, (column, target) = self.clock.values, self.target
        if len(self._distinct) < FEWEST_STEPS:
            return False
        stations = np.zeros(len(values), dtype=np.int64) if self.stations is None else self.stations
        order = np.lexsort((np.random.default_rng(0).random(len(values)), values, stations))
        order = order[~np.isnan(values[order])]
        order = order[np.r_[True, (np.diff(values[order]) != 0) | (np.diff(stations[order]) != 0)]]
        if column.kind == "category" and not detrend:
            return class_persistence(target[order]) > clear_of_chance(PERSISTENT, len(order))
        return persistence(target[order], stations[order], detrend) > clear_of_chance(PERSISTENT, len(order))
