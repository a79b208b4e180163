"""What ties a table's rows to each other: time, stations, and IDs that repeat."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.data.persistence import share_one_way
from gaelm_ray.data.units import join_codes
from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase, phrase_count
from gaelm_ray.tables import identifiers
from gaelm_ray.tables.categories import fold
from gaelm_ray.tables.clocks import Clock, Read, find_clocks, may_tell_time, named_clock
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.loggers import is_logged
from gaelm_ray.tables.names import find_names, listed, position_in, select
from gaelm_ray.tables.timeline import Evidence, Timeline

FEWEST_JOINED_GROUPS = 10  # a second ID joins the groups of the first while so many are left
MOST_LABELS = 12  # columns that are tried as stations
MOST_STATION_NUMBERS = 200


class Arrangement(NamedTuple):
    timeline: Timeline | None = None
    groups: np.ndarray | None = None  # by IDs, where `group` names no column
    station_column: int | None = None
    group_columns: tuple[str, ...] = ()  # the names of those IDs


def is_switched_off(names: list[str], choices: tuple[str, ...]) -> bool:
    """Whether `group` or `time` says `none`, and no column is called that."""
    return [choice.lower() for choice in choices] == ["none"] and find_names(choices, names) == [None]


@dataclass(eq=False)
class Survey:
    """`left_out` says why each of its columns is no input, and `group` holds the column that the user named."""

    reader: ColumnReader
    inputs: dict[int, Read]
    target: Read
    left_out: dict[int, str]
    group: dict[int, Read] = field(default_factory=dict)

    def arrange(self) -> Arrangement:
        table, settings = self.reader.table, self.reader.settings
        timeless = is_switched_off(table.names, settings.time)
        timeline = None if timeless else self._by_named_clock() if settings.time else self._by_clock()
        ids = {} if settings.group else self._repeating_ids
        if settings.horizon:
            return Arrangement(timeline, None, self._station_column(timeline, ids))
        if timeline is None and not timeless:
            timeline = self._by_position(ids)
        if timeline is not None:
            table.notes.append(timeline.why)
            ids = {index: codes for index, codes in ids.items() if index not in timeline.columns}
            ids = {index: codes for index, codes in ids.items() if not identifiers.names_a_station(table.names[index])}
        groups, columns = self._groups(ids)
        return Arrangement(timeline, groups, next(iter(self.group), None), columns)

    def _station_column(self, timeline: Timeline | None, ids: dict[int, np.ndarray]) -> int | None:
        """For a forecast: the user's group, or the one column that tells rows with the same time apart."""
        if self.group or timeline is None:
            return next(iter(self.group or ids), None)
        return next((i for i, codes in (ids | self._input_labels).items() if codes is timeline.stations), None)

    def _by_named_clock(self) -> Timeline:
        table = self.reader.table
        indices = select(table, "time", self.reader.settings.time)
        columns = {index: self.inputs.get(index) or self.reader.infer(index) for index in indices}
        evidence = self._evidence(named_clock(table.source, columns))
        if not np.fmax.reduce(evidence.clock.values) > np.fmin.reduce(evidence.clock.values):
            raise InputError(f"{table.source}: time gives every row the same time: name the columns that order them")
        return self._timeline(evidence)

    def _by_clock(self) -> Timeline | None:
        table, columns = self.reader.table, self.inputs.copy()
        for index in [*self.left_out, *self.group]:
            if self.left_out.get(index) != "empty" and may_tell_time(table, index):
                try:
                    columns[index] = self.reader.infer(index)
                except InputError:
                    table.notes.append(
                        phrase(
                            "Could not read {name} as dates, to see if rows are a series", name=repr(table.names[index])
                        )
                    )
        found = [self._evidence(clock) for clock in find_clocks(dict(sorted(columns.items())))]
        found.sort(key=lambda evidence: evidence.clock.kind not in ("stamp", "date") or not evidence.in_order)
        series = [evidence for evidence in found if evidence.is_series()]
        if self.reader.settings.horizon:  # the user has said that the rows are a series
            series += [evidence for evidence in found if evidence.clock.kind in ("stamp", "date", "year")]
        return self._timeline(series[0]) if series else None

    def _by_position(self, ids: dict[int, np.ndarray]) -> Timeline | None:
        """The order of the file, or of its row numbers. Whole groups on one side leak nothing as it is."""
        table, rows = self.reader.table, np.arange(len(self.reader.table))
        if self.group or any(not identifiers.names_a_station(table.names[index]) for index in ids):
            return None
        if (counter := self._lone_counter()) is not None:
            why = phrase(
                "The only input, {name}, counts the rows, so the rows are a series", name=repr(table.names[counter])
            )
            return Timeline(self.inputs[counter][1], None, (counter,), why, measured=True)
        inputs = list(self.inputs.values())
        for index, codes in self._side_by_side(ids):
            order = np.argsort(codes, kind="stable")
            if is_logged(inputs, self.target, order, codes):
                if index is None:
                    why = phrase("Each row nearly equals the next, so the rows are a series within each class")
                else:
                    why = phrase(
                        "Each row nearly equals the next, so the rows are a series within each {name}",
                        name=repr(table.names[index]),
                    )
                return Timeline(_shares_of_the_way(codes, order), None if index is None else codes, (), why)
        if not self._sorted_by_class and is_logged(inputs, self.target, rows, None):
            why = phrase("Each row nearly equals the next, so the rows are a series")
            return Timeline(rows.astype(float), None, (), why)
        for index in [index for index, reason in self.left_out.items() if reason == identifiers.ROW_NUMBERS]:
            numbers = self.reader.infer(index)[1]
            if share_one_way(numbers) < 1 and is_logged(inputs, self.target, np.argsort(numbers), None):
                why = phrase(
                    "In the order of {name}, each row nearly equals the next, so the rows are a series",
                    name=repr(table.names[index]),
                )
                return Timeline(numbers, None, (index,), why)
        return None

    def _lone_counter(self) -> int | None:
        """A curve's only input may count up too, so the name decides."""
        if len(self.inputs) == 1:
            [(index, (column, values))] = self.inputs.items()
            if identifiers.why_identifier(self.reader.table, index, column, values) == identifiers.ROW_NUMBERS:
                if position_in(column.name) is not None or identifiers.names_a_counter(column.name):
                    return index
                note = phrase(
                    "The only input counts the rows; if they are a series, set time to {name}", name=repr(column.name)
                )
                self.reader.table.notes.append(note)
        return None

    def _side_by_side(self, ids: dict[int, np.ndarray]) -> list[tuple[int | None, np.ndarray]]:
        """The columns that may cut a logger's rows into several series. None stands for the classes."""
        found: list[tuple[int | None, np.ndarray]] = list(ids.items())
        for index, codes in self._input_labels.items():
            take_turns = np.count_nonzero(np.diff(codes)) > 0.95 * len(codes) and codes.max() < 10
            if take_turns or identifiers.names_a_station(self.inputs[index][0].name):
                found.append((index, codes))
        return [*found, (None, _codes(self.target[1]))] if self._sorted_by_class else found

    @cached_property
    def _sorted_by_class(self) -> bool:
        column, codes = self.target
        changes = int((np.abs(np.diff(codes)) > 0).sum())
        return column.kind == "category" and changes < len(column.categories)

    def _evidence(self, clock: Clock) -> Evidence:
        labels = {index: _codes(codes) for index, (_, codes) in self.group.items()}
        labels |= self._repeating_ids | self._input_labels
        return Evidence(clock, self.target, [codes for index, codes in labels.items() if index not in clock.columns])

    def _timeline(self, evidence: Evidence) -> Timeline:
        names = listed([self.reader.table.names[index] for index in evidence.clock.columns])
        if evidence.stations is None:
            why = phrase("The rows are a series, in the order of {names}", names=names)
        else:
            count = evidence.stations.max() + 1
            why = phrase(
                "The rows are a series, in the order of {names}, with {count:,} side by side", names=names, count=count
            )
        times = evidence.times()
        if unknown := int(np.isnan(times).sum()):
            why = phrase_count(
                "{note}; {count:,} row with no time can be neither trained nor tested on",
                "{note}; {count:,} rows with no time can be neither trained nor tested on",
                unknown,
                note=why,
            )
        clock = evidence.clock
        return Timeline(times, evidence.stations, clock.columns, why, clock.kind != "cycle", clock.dated)

    @cached_property
    def _input_labels(self) -> dict[int, np.ndarray]:
        """The inputs that may name stations: categories, and whole numbers with few values."""
        labels = {}
        for index, (column, values) in self.inputs.items():
            head = values[: 20 * MOST_STATION_NUMBERS]
            few = min(MOST_STATION_NUMBERS, len(values) / 3)
            if column.kind == "category" or (not (head % 1 > 0).any() and len(pd.unique(head)) <= few):
                labels[index] = _codes(values)
            if len(labels) == MOST_LABELS:
                break
        return labels

    @cached_property
    def _repeating_ids(self) -> dict[int, np.ndarray]:
        found = {}
        for index, reason in self.left_out.items():
            cells, name = self.reader.table.cells[index], self.reader.table.names[index]
            named = identifiers.is_named_id(name, cells)
            if reason in identifiers.IDS or (reason == "in drop" and named):
                codes = self._id_codes(index)
                sizes = np.bincount(codes)
                if 1 < sizes.max() <= 0.9 * len(codes) and not self._is_the_class(codes):
                    found[index] = codes
        return found

    def _id_codes(self, index: int) -> np.ndarray:
        """A row with no ID is a group of its own, unless each ID stands once, above its other rows."""
        cells = self.reader.table.cells[index]
        values = cells.numbers
        if cells.words:
            column, values = self.reader.as_categories(index)
            folded = pd.factorize(np.array([*map(fold, column.categories), None], dtype=object))[0]
            values = np.where(np.isnan(values), np.nan, folded[np.nan_to_num(values).astype(np.intp)])
        codes, distinct = pd.factorize(values)
        missing = codes < 0
        if missing.mean() >= 0.5 and not missing[0] and len(distinct) == np.count_nonzero(~missing):
            return np.cumsum(~missing) - 1
        codes[missing] = len(distinct) + np.arange(np.count_nonzero(missing))
        return codes

    def _is_the_class(self, codes: np.ndarray) -> bool:
        """Whether an ID only numbers the classes, so that no class would be on both sides."""
        column, classes = self.target
        if codes.max() >= len(column.categories):
            return False
        pairs = pd.unique(codes * len(column.categories) + classes)
        return bool((~np.isnan(pairs)).sum() <= codes.max() + 1)

    def _groups(self, ids: dict[int, np.ndarray]) -> tuple[np.ndarray | None, tuple[str, ...]]:
        if not ids:
            return None, ()
        first, *others = sorted(ids, key=lambda index: (ids[index].max() + 1 < FEWEST_JOINED_GROUPS, -ids[index].max()))
        groups, used = ids[first], [first]
        for index in others:
            if (joined := join_codes(groups, ids[index])).max() + 1 >= FEWEST_JOINED_GROUPS:
                groups, used = joined, [*used, index]
        names = tuple(self.reader.table.names[index] for index in used)
        self.reader.table.notes.append(
            phrase("{count:,} groups by {names}, an ID that repeats", count=groups.max() + 1, names=listed(names))
        )
        return groups, names


def _codes(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]


def _shares_of_the_way(codes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """How far each row is through the rows of its code, from 0 to 1."""
    counts, places = np.bincount(codes), np.empty(len(codes))
    places[order] = np.arange(len(codes))
    return (places - (np.cumsum(counts) - counts)[codes]) / counts[codes]
