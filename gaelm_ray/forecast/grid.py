"""Rows onto an even grid of times, station after station."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Calendar, Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.forecast.calendars import (
    OFF_GRID,
    calendar_of,
    is_open,
    spell_step,
    spell_time,
    times_after,
)
from gaelm_ray.forecast.history import station_rows
from gaelm_ray.phrases import phrase

LEAST_FILLED = 0.5  # of the grid's times
CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)
UNEVEN = "give evenly spaced times, or set time to none to take the rows as evenly spaced"


class Gridded(NamedTuple):
    dataset: Dataset
    notes: list[str]


def on_grid(dataset: Dataset, calendar: Calendar | None = None) -> Gridded:
    """Sorted by station and time, with a blank row in each gap. The times show the calendar, unless it is given."""
    assert dataset.outlook
    outlook, notes = dataset.outlook, list[str]()
    if (untimed := np.isnan(dataset.moments)).any():
        raise InputError(f"data row {dataset.rows[untimed][0]} has no time: fill it in, or remove the row")
    stations = np.zeros(len(dataset), dtype=np.int64) if dataset.stations is None else dataset.stations
    dataset = replace(dataset, times=dataset.moments, stations=stations).take(np.lexsort((dataset.moments, stations)))
    dataset = _one_row_a_time(dataset, outlook.calendar.dated, notes)
    dataset = _from_first_values(dataset)
    found = calendar_of(dataset, Calendar(outlook.calendar.dated))
    if calendar and len(dataset) > 3 and abs(found.step / calendar.step - 1) > 0.2:
        steps = (spell_step(each) for each in (found, calendar))
        raise InputError("the rows are {} apart, but the model was fitted on rows {} apart".format(*steps))
    calendar = calendar or found
    parts = [_with_gaps(dataset.take(rows), calendar) for rows in station_rows(dataset)]
    gridded = replace(join(parts), outlook=replace(outlook, calendar=calendar), ordered=True)
    if added := np.count_nonzero(gridded.rows == 0):
        notes.append(phrase("Times with no row, which count as missing values: {count:,}", count=added))
    return Gridded(gridded, notes)


def with_future(dataset: Dataset, past_last_row: bool) -> tuple[Dataset, np.ndarray]:
    """The dataset with a horizon of rows after each station's last value or row, and the places where those start."""
    assert dataset.outlook
    horizon, parts = dataset.outlook.horizon, []
    for rows in station_rows(dataset):
        station = dataset.take(rows)
        last_value = np.flatnonzero(~np.isnan(station.targets).all(axis=1))[-1]
        end = (len(station) if past_last_row else last_value + 1) + horizon
        times = np.r_[station.moments, times_after(dataset.outlook.calendar, station.moments[-1], horizon)]
        places = np.arange(end)
        parts.append(_spread_out(station.take(slice(end)), places[: len(station)], times[:end]))
    return join(parts), np.cumsum([len(part) for part in parts]) - horizon


def without_future(dataset: Dataset) -> Dataset:
    """Each station's rows up to a horizon past its last value."""
    ends = [(rows, np.flatnonzero(~np.isnan(dataset.targets[rows]).all(axis=1))[-1]) for rows in station_rows(dataset)]
    kept = [np.arange(rows.start, rows.stop)[: last + 1 + dataset.horizon] for rows, last in ends]
    return dataset.take(np.concatenate(kept))


def join(parts: list[Dataset]) -> Dataset:
    names = ("inputs", "targets", "rows", "times", "stations")
    arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], **arrays)


def _one_row_a_time(dataset: Dataset, dated: bool, notes: list[str]) -> Dataset:
    """Copies are dropped, and the hour that a clock goes through twice is averaged. Any other repeat is an error."""
    assert dataset.stations is not None
    repeats = np.flatnonzero((np.diff(dataset.moments) == 0) & (np.diff(dataset.stations) == 0)) + 1
    values = np.hstack([dataset.inputs, dataset.targets])
    later, earlier = values[repeats], values[repeats - 1]
    equal = (later == earlier) | (np.isnan(later) & np.isnan(earlier))
    differing = repeats[~equal.all(axis=1)]
    if len(differing):
        explained = _clocks_go_back(dataset.moments[differing]) if dated else np.zeros(len(differing), dtype=bool)
        if not explained.all():
            place = differing[~explained][0]
            raise InputError(
                f"data rows {dataset.rows[place - 1]} and {dataset.rows[place]} have the same time, "
                f"{spell_time(dataset.moments[place], dated)}: give one row for each time, or set group to the column "
                "that tells the series apart"
            )
        pairs = dataset.targets[[differing - 1, differing]]
        dataset.targets[differing - 1] = np.where(np.isnan(pairs), pairs[::-1], pairs).mean(axis=0)
        notes.append(
            phrase(
                "Times that came twice as the clocks went back, whose values are averaged: {count:,}",
                count=len(differing),
            )
        )
    if copies := len(repeats) - len(differing):
        notes.append(phrase("Copies of another row, which are left out: {count:,}", count=copies))
    return dataset.take(np.delete(np.arange(len(dataset)), repeats))


def _from_first_values(dataset: Dataset) -> Dataset:
    """Each station's rows from the first that has every target."""
    kept = []
    for rows in station_rows(dataset):
        if (whole := ~np.isnan(dataset.targets[rows]).any(axis=1)).any():
            kept.append(np.arange(rows.start + whole.argmax(), rows.stop))
    if not kept:
        raise InputError("no row has a value for every target: give some")
    return dataset.take(np.concatenate(kept))


def _clocks_go_back(times: np.ndarray) -> np.ndarray:
    """A mask of the repeated times that lie in one night of a spring or an autumn."""
    moments = pd.to_datetime((times * 86400).round(), unit="s")
    nights = pd.Series(np.floor(times + 1 / 24)).groupby(moments.year).transform("nunique").to_numpy()
    within_a_day = np.ptp(times % 1) > 0 or (times % 1).any()
    return np.isin(moments.month, CLOCK_CHANGE_MONTHS) & ((moments.hour + 1) % 24 <= 4) & (nights == 1) & within_a_day


def _with_gaps(station: Dataset, calendar: Calendar) -> Dataset:
    """Where the week has closed days, any other day with no row is a holiday, and no gap."""
    times = station.moments
    steps = np.diff(times) / calendar.step
    uneven = (np.abs(steps - steps.round()) > OFF_GRID) | (steps < OFF_GRID)
    if uneven.sum() > 0.02 * len(times) and not calendar.minutes:
        place = int(uneven.argmax())
        ends = " and ".join(spell_time(time, calendar.dated) for time in times[place : place + 2])
        raise InputError(f"most rows are {spell_step(calendar)} apart, but {ends} are not: {UNEVEN}")
    places = np.r_[0, np.maximum(steps.round(), 1).cumsum()]
    if places[-1] < 50 * len(times):
        ticks = np.interp(np.arange(places[-1] + 1), places, times)
        kept = is_open(calendar, ticks)
        if calendar.weekdays:
            kept &= np.isin(np.floor(ticks + 1e-7), np.floor(times + 1e-7))
        kept[places.astype(np.intp)] = True
        if len(times) >= LEAST_FILLED * kept.sum():
            return _spread_out(station, np.cumsum(kept)[places.astype(np.intp)] - 1, ticks[kept])
    place = int(steps.argmax())
    ends = " to ".join(spell_time(time, calendar.dated) for time in times[place : place + 2])
    raise InputError(f"over half of the times have no row, as from {ends}: check those times, or {UNEVEN}")


def _spread_out(station: Dataset, places: np.ndarray, times: np.ndarray) -> Dataset:
    """The station's rows at `places` among blank ones, whose row number is 0."""
    assert station.stations is not None
    arrays: dict[str, Any] = {}
    for name, blank in (("inputs", np.nan), ("targets", np.nan), ("rows", 0), ("stations", station.stations[0])):
        values = getattr(station, name)
        arrays[name] = np.full((len(times), *values.shape[1:]), blank, dtype=values.dtype)
        arrays[name][places] = values
    return replace(station, times=times, **arrays)
