"""A table as a series to forecast: to fit on, or as the history that a saved model goes on from."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Calendar, Column, Dataset, Outlook
from gaelm_ray.errors import InputError
from gaelm_ray.forecast.calendars import spell_step
from gaelm_ray.forecast.grid import Gridded, on_grid, without_future
from gaelm_ray.phrases import phrase, phrase_count
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import Cells, Table
from gaelm_ray.tables.clocks import named_clock
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.files import read_table
from gaelm_ray.tables.matching import find_columns
from gaelm_ray.tables.matrix import stack_columns
from gaelm_ray.tables.names import find_names, listed, select
from gaelm_ray.tables.roles import Roles

_ZONE = re.compile(r":[0-9.]+ ?(Z|[+-][01][0-9]:?[0-5][0-9])$")


class Given(NamedTuple):
    """A history, the labels of its stations by their codes, and the zone that its last time was written in."""

    dataset: Dataset
    stations: tuple[str, ...]
    zone: tzinfo | None
    notes: list[str]


def series_of(table: Table, roles: Roles, settings: DataSettings) -> Gridded:
    """The columns that give a row's time and station are no inputs."""
    timeline, station = roles.arrangement.timeline, roles.arrangement.station_column
    clock = timeline.columns if timeline else ()
    inputs = {index: read for index, read in roles.inputs.items() if index not in (*clock, station)}
    known = select(table, "known", settings.known)
    if others := [table.names[index] for index in known if index not in inputs]:
        raise InputError(f"known = {listed(others)} is not among the inputs: name inputs whose future values are known")
    timed = timeline is not None and timeline.measured
    outlook = Outlook(
        settings.horizon or 1,
        settings.season,
        tuple(place for place, index in enumerate(inputs) if index in known),
        Calendar(dated=timeline is not None and timeline.dated),
        tuple(table.names[index] for index in clock if timed),
        None if station is None else table.names[station],
    )
    rows = np.arange(len(table))
    dataset = Dataset(*stack_columns(inputs, rows), *stack_columns(roles.targets, rows), rows + 1, outlook=outlook)
    if station is not None:
        dataset = replace(dataset, stations=_stations(ColumnReader(table, settings), station)[1])
    if timeline is not None:
        dataset = replace(
            dataset, times=timeline.times if timed else np.unique(timeline.times, return_inverse=True)[1] * 1.0
        )
    dataset, notes = _gridded(table, dataset)
    notes = [*_plan_notes(dataset, [table.names[index] for index in clock], settings), *notes]
    return Gridded(without_future(dataset), notes)


def _plan_notes(dataset: Dataset, clock: list[str], settings: DataSettings) -> Iterator[str]:
    outlook = dataset.outlook
    assert outlook
    yield phrase_count("Forecast {count:,} row ahead", "Forecast {count:,} rows ahead", outlook.horizon)
    if settings.horizon is None:
        yield phrase(
            "That is because the table holds only time and a value; set horizon for more, or to 0 for no forecast"
        )
    if outlook.time_columns:
        yield phrase("The rows are {step} apart, by {names}", step=spell_step(outlook.calendar), names=listed(clock))
    elif clock:
        yield phrase("The rows are in the order of {names}", names=listed(clock))
    if outlook.station_column:
        yield phrase("Each {name} has a series of its own", name=repr(outlook.station_column))
    if outlook.known:
        yield phrase(
            "The future of {names} is known", names=listed([dataset.columns[place].name for place in outlook.known])
        )


def read_history(
    path: Path, columns: tuple[Column, ...], targets: tuple[Column, ...], outlook: Outlook, settings: DataSettings
) -> Given:
    """Columns are found by name or, where there are just so many, in the order: station, time, inputs, targets."""
    station = [outlook.station_column] if outlook.station_column else []
    names = [*station, *outlook.time_columns, *(column.name for column in columns + targets)]
    table = read_table(path, settings, names)
    by_position = len(table.names) == len(names) and None in find_names(names, table.names)
    if by_position and (not table.headed or len(columns + targets) == 1):
        places = list(range(len(names)))
    else:
        places = find_columns(table, names)
    reader, split = ColumnReader(table, settings), len(station) + len(outlook.time_columns)
    values = reader.convert_all(places[split:], columns + targets)
    inputs, rows = values[:, : len(columns)], np.arange(1, len(table) + 1)
    dataset, labels = Dataset(inputs, columns, values[:, len(columns) :], targets, rows, outlook=outlook), tuple[str]()
    if station:
        labels, codes = _stations(reader, places[0])
        dataset = replace(dataset, stations=codes)
    if outlook.time_columns:
        clock = named_clock(table.source, {index: reader.infer(index) for index in places[len(station) : split]})
        if clock.dated != outlook.calendar.dated:
            raise InputError(f"{table.source}: {listed(outlook.time_columns)} must hold times as it did in training")
        dataset = replace(dataset, times=clock.values)
    dataset, notes = _gridded(table, dataset, outlook.calendar)
    return Given(
        dataset, labels, _zone(table.cells[places[split - 1]]) if outlook.time_columns else None, table.notes + notes
    )


def _zone(cells: Cells) -> tzinfo | None:
    found = _ZONE.search(cells.words[-1]) if cells.words else None
    return datetime.strptime(found[1], "%z").tzinfo if found else None


def _stations(reader: ColumnReader, index: int) -> tuple[tuple[str, ...], np.ndarray]:
    column, codes = reader.settle(index, *reader.as_categories(index))
    if np.isnan(codes).any():
        raise reader.table.fault(index, int(np.isnan(codes).argmax()), "the station is missing: fill it in")
    return column.categories, codes.astype(np.int64)


def _gridded(table: Table, dataset: Dataset, calendar: Calendar | None = None) -> Gridded:
    if dataset.times is None and dataset.stations is not None:  # with no times, the stations end together
        left = pd.Series(dataset.stations).groupby(dataset.stations).cumcount(ascending=False)
        dataset = replace(dataset, times=(left.max() - left + 1).to_numpy(float))
    elif dataset.times is None:
        dataset = replace(dataset, times=dataset.rows.astype(float))
    try:
        return on_grid(dataset, calendar)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None
