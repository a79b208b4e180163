"""A job's tables, and what the store keeps about them."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column, Dataset, task_of
from gaelm_ray.data.splits import Sides, Splitter, splitter_for
from gaelm_ray.data.twins import find_twins
from gaelm_ray.errors import InputError
from gaelm_ray.experiment.job import Source, is_builtin
from gaelm_ray.experiment.store import Store
from gaelm_ray.methods.forecast.scoring import origins_among
from gaelm_ray.methods.forecast.series import main_seasons, seasons_of
from gaelm_ray.methods.metrics import METRICS
from gaelm_ray.settings.protocol import Protocol
from gaelm_ray.tables.names import counted, listed
from gaelm_ray.tables.sources import read_dataset

TIES = {"times": "<f8", "stations": "<i8", "twins": "<i8"}
UNEVEN = 3  # times as many rows in one class as in another


@dataclass(frozen=True)
class TableInfo:
    source: str | None  # None for a table that was passed in memory
    settings: dict[str, Any]  # the Data settings that were given
    notes: tuple[str, ...]  # what was understood
    fingerprint: str
    rows: int
    test_rows: int  # in each split; with groups, the number aimed at
    splitter: Splitter
    columns: tuple[Column, ...]
    target_columns: tuple[Column, ...]
    train_rows: int  # the rest, less any that would leak
    class_counts: tuple[tuple[int, ...], ...]  # for each target of classes
    arrangement: str = ""  # a digest of the times and twins that shape the splits, if any do
    kept_whole: tuple[str, ...] = ()  # "groups" and "twins"
    seasons: tuple[int, ...] = ()  # of a forecast's targets, as the training rows show them; 1 is none
    dated: bool = False  # the times are days since 1970

    @property
    def horizon(self) -> int:
        return self.splitter.horizon

    @property
    def purpose(self) -> str:
        """The task, or `forecast`."""
        return "forecast" if self.horizon else self.task

    @property
    def task(self) -> str:
        return task_of(self.target_columns)

    @property
    def uneven(self) -> bool:
        """Whether some class is so much commoner than another that plain accuracy would hide the rare one."""
        return any(max(counts) >= UNEVEN * min(filter(None, counts)) for counts in self.class_counts)

    @property
    def main_metric(self) -> str:
        """The one that methods are compared on."""
        return "balanced_accuracy" if self.uneven else METRICS[self.purpose][0]

    @property
    def fixed_test_set(self) -> bool:
        """Whether every repeat tests on the same rows or, with groups in a series, on the same period."""
        return self.splitter.kind in ("ordered", "given")

    @property
    def tested_in_time(self) -> bool:
        """Whether differences are judged over the periods of one later stretch of the same rows."""
        return self.splitter.kind == "ordered" and "groups" not in self.kept_whole

    @property
    def test_over_train(self) -> float:
        return self.test_rows / self.train_rows

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "TableInfo":
        """A table of format 1 has no class counts here. `stored_tables` completes it."""
        values = json.loads(text)
        values["class_counts"] = tuple(map(tuple, values.get("class_counts", ())))
        for key in ("columns", "target_columns"):
            values[key] = tuple(map(Column.from_json, values[key]))
        for key in ("notes", "kept_whole", "seasons"):
            values[key] = tuple(values.get(key, ()))
        values.setdefault("train_rows", values["rows"] - values["test_rows"])  # format 1 trained on all the rest
        return cls(**values | {"splitter": Splitter(*values["splitter"])})

    def change_from(self, stored: "TableInfo") -> str | None:
        """What would make runs on this table incomparable with the stored ones."""
        if self.horizon != stored.horizon:
            return f"horizon changed from {stored.horizon} to {self.horizon}"
        if self.fingerprint != stored.fingerprint:
            for noun, key in (("target", "target_columns"), ("inputs", "columns")):
                was, now = ([column.name for column in getattr(info, key)] for info in (stored, self))
                if changed := [name for name in was + now if (name in was) != (name in now)]:
                    return f"its {noun} changed ({', '.join(changed[:5])})"
            for noun in ("task", "rows"):
                if getattr(self, noun) != getattr(stored, noun):
                    return f"its {noun} changed from {getattr(stored, noun)} to {getattr(self, noun)}"
            if self.settings == stored.settings and ("groups" in self.kept_whole) > ("groups" in stored.kept_whole):
                return "its content changed, or its rows are now split by an ID that repeats"
            changed = [
                key for key in stored.settings | self.settings if stored.settings.get(key) != self.settings.get(key)
            ]
            return "its content changed" + (f", with the setting {changed[0]}" if changed else "")
        if change := protocol_change(stored.splitter._asdict(), self.splitter._asdict()):
            return change
        if self.arrangement != stored.arrangement:
            return "its rows are now split another way, by their times or their repeats"
        return None


def stored_tables(store: Store) -> dict[str, TableInfo]:
    tables = {}
    for table_id, name, description in store.read("SELECT id, name, description FROM tables"):
        table = tables[name] = TableInfo.from_json(description)
        if table.task == "classification" and not table.class_counts:
            counts = _class_counts(table.target_columns, stored_dataset(store, table_id, table).targets)
            tables[name] = replace(table, class_counts=counts)
    return tables


def ties_of(dataset: Dataset) -> list[tuple[str, bytes]]:
    """What the store keeps of a series' arrangement."""
    arrays = {name: getattr(dataset, name) for name in TIES if dataset.ordered}
    return [(name, array.astype(TIES[name]).tobytes()) for name, array in arrays.items() if array is not None]


def stored_dataset(store: Store, table_id: int, table: TableInfo) -> Dataset:
    """The table without its inputs."""
    [(numbers, values)] = store.read("SELECT rows, targets FROM tables WHERE id = ?", table_id)
    rows = np.frombuffer(numbers, "<i8")
    found = store.read("SELECT name, codes FROM ties WHERE table_id = ?", table_id) if table.arrangement else []
    ties: dict[str, Any] = {name: np.frombuffer(codes, TIES[name]) for name, codes in found}
    targets = np.frombuffer(values, "<f8").reshape(len(rows), -1)
    return Dataset(np.empty((len(rows), 0)), (), targets, table.target_columns, rows, **ties)


def _class_counts(columns: tuple[Column, ...], targets: np.ndarray) -> tuple[tuple[int, ...], ...]:
    return tuple(
        tuple(np.bincount(codes.astype(np.intp), minlength=len(column.categories)).tolist())
        for column, codes in zip(columns, targets.T, strict=True)
        if column.kind == "category"
    )


def protocol_change(stored: dict[str, Any], asked: dict[str, Any]) -> str | None:
    for name, value in asked.items():
        if stored[name] != value:
            return f"{'split' if name == 'kind' else name} changed from {stored[name]} to {value}"
    return None


@dataclass(frozen=True, eq=False)
class Table:
    dataset: Dataset
    info: TableInfo


def read_table(name: str, source: Source, protocol: Protocol) -> Table:
    shuffled = protocol.split in ("random", "kfold") and source.settings.horizon is None
    reading = read_dataset(source.data, replace(source.settings, horizon=0) if shuffled else source.settings)
    dataset = reading.dataset
    if not reading.ungrouped and not dataset.outlook:
        dataset = replace(dataset, twins=find_twins(dataset))
    try:
        splitter = splitter_for(dataset, protocol)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    settings = {key: value for key, value in asdict(source.settings).items() if value not in (None, ())}
    for key in settings.keys() & {"test_data", "target_data", "test_target_data"}:
        settings[key] = str(Path(settings[key]).resolve())
    if is_builtin(source.data):
        origin = source.data
    else:
        origin = str(Path(source.data).resolve()) if isinstance(source.data, str | Path) else None
    test_rows = splitter.test_count(dataset)
    train_rows = len(dataset) - test_rows
    notes = [*reading.notes, *_twin_notes(dataset)]
    if splitter.kind in ("ordered", "given"):
        sides = splitter.sides(dataset, 1, 1)
        train_rows, test_rows = (int(mask.sum()) for mask in sides)
        notes += _unseen_classes(dataset, sides) if splitter.kind == "ordered" else []
    elif dataset.ordered:
        notes.append(f"With split = {splitter.kind!r} the rows' times are ignored, which flatters the scores")
    seasons = _plan_forecasts(name, dataset, sides, notes) if dataset.outlook else []
    kept_whole = tuple(name for name in ("groups", "twins") if getattr(dataset, name) is not None)
    info = TableInfo(
        origin,
        json.loads(json.dumps(settings)),
        (*notes, _how_tested(splitter, len(dataset), train_rows, test_rows, kept_whole)),
        dataset.fingerprint(),
        len(dataset),
        test_rows,
        splitter,
        dataset.columns,
        dataset.target_columns,
        train_rows,
        _class_counts(dataset.target_columns, dataset.targets),
        _arrangement_digest(dataset, splitter),
        kept_whole,
        tuple(seasons),
        bool(dataset.outlook and dataset.outlook.calendar.dated),
    )
    return Table(dataset, info)


def _plan_forecasts(name: str, dataset: Dataset, sides: Sides, notes: list[str]) -> list[int]:
    """Each target's season. It is said, with the origins, in `notes`."""
    training = dataset.take(sides.train)
    if np.isnan(training.targets).all(axis=0).any() or np.isnan(dataset.targets[sides.test]).all():
        raise InputError(f"{name}: the training rows or the test rows have no value: set another test_size")
    seasons = main_seasons(seasons_of(training))
    if not len(origins := origins_among(dataset, np.flatnonzero(sides.test), seasons)):
        raise InputError(
            f"{name}: the test rows hold no whole horizon = {dataset.horizon:,}: lower it, or raise test_size"
        )
    found = sorted(set(seasons) - {1})
    notes.append(f"Season: {', '.join(f'{season:,}' for season in found)} rows" if found else "No season")
    notes.append(f"Forecasts start from {counted(len(origins), 'origin')}, each from the values before it")
    return seasons


def _twin_notes(dataset: Dataset) -> Iterator[str]:
    if dataset.twins is not None:
        repeats = len(dataset) - len(np.unique(dataset.twins))
        yield f"Copies or replicates of another row, which stay on its side: {repeats:,}"


def _unseen_classes(dataset: Dataset, sides: Sides) -> Iterator[str]:
    for column, codes in zip(dataset.target_columns, dataset.targets.T, strict=True):
        if column.kind == "category" and len(unseen := np.setdiff1d(codes[sides.test], codes[sides.train])):
            yield f"No training row has the class {listed([column.categories[int(code)] for code in unseen])}"


def _how_tested(splitter: Splitter, rows: int, train_rows: int, test_rows: int, kept_whole: tuple[str, ...]) -> str:
    how = {
        "random": f"Each repeat tests on {test_rows:,} random rows",
        "ordered": f"Each repeat tests on the last {test_rows:,} rows",
        "kfold": f"Each repeat tests on every row once, in {splitter.folds} folds",
        "given": f"Each repeat tests on the {test_rows:,} rows of the test table",
    }[splitter.kind]
    if train_rows + test_rows == rows:
        return how + (", moved to keep groups whole." if "groups" in kept_whole and splitter.kind != "given" else ".")
    if splitter.kind == "given":
        return f"{how}, and trains on the {train_rows:,} that it does not repeat."
    if "groups" in kept_whole:
        return (
            f"Each repeat tests on about {test_rows:,} late rows of some groups, and trains on about {train_rows:,} "
            "earlier rows of the others."
        )
    return f"{how} that repeat no earlier one, and trains on the first {train_rows:,}."


def _arrangement_digest(dataset: Dataset, splitter: Splitter) -> str:
    """Of all that shapes the splits and is not in the dataset's fingerprint."""
    parts = {"twins": dataset.twins}
    if splitter.kind == "ordered" or (splitter.kind == "given" and dataset.ordered):
        ranks = None if dataset.times is None else np.unique(dataset.times, return_inverse=True)[1]
        parts |= {"times": ranks, "stations": dataset.stations, "groups": dataset.groups}
    found = [name.encode() + codes.astype("<i8").tobytes() for name, codes in parts.items() if codes is not None]
    return hashlib.sha256(b"".join(found)).hexdigest() if found else ""
