"""What `explain` and `optimize` work on: a model, and a table of the kind that it was fitted on."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.model.files import read_model
from gaelm_ray.model.model import Model
from gaelm_ray.model.support import support_of
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import parse_group, reject_unknown
from gaelm_ray.settings.groups import READING
from gaelm_ray.tables.categories import UNSEEN
from gaelm_ray.tables.cells import EXACT, Table
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.files import read_table
from gaelm_ray.tables.frames import frame_inputs, table_of
from gaelm_ray.tables.matching import gap_notes, labels_as_given, locate_inputs
from gaelm_ray.tables.names import find_names, select


class Response(NamedTuple):
    """A number that a model gives: a target's prediction, or the probability of one of its classes."""

    target: str
    label: str | None = None

    @property
    def name(self) -> str:
        return self.target if self.label is None else f"{self.target}={self.label}"


@dataclass(frozen=True, eq=False)
class Subject:
    """An unseen category is a gap here. The rows are those with a measured target, if any has one."""

    model: Model
    reader: ColumnReader
    places: list[int]  # of the model's inputs, among the table's columns
    target_places: list[int | None]
    rows: np.ndarray  # among the table's, from 0
    inputs: np.ndarray
    targets: np.ndarray  # NaN where the table has none

    @property
    def table(self) -> Table:
        return self.reader.table

    @property
    def notes(self) -> list[str]:
        return self.table.notes

    @cached_property
    def responses(self) -> list[Response]:
        targets = self.model.target_columns
        return [Response(target.name, label) for target in targets for label in target.categories or [None]]

    def respond(self, inputs: np.ndarray) -> np.ndarray:
        """Rows × responses."""
        if self.model.task == "classification":
            return np.hstack(self.model.probabilities(inputs))
        return self.model.predict(inputs)

    def respond_to_each(self, versions: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Of the same rows, in one call, since a wide model takes long to start on each."""
        return np.split(self.respond(np.vstack(versions)), len(versions))

    def column_at(self, place: int) -> tuple[Column, np.ndarray]:
        """Any column of the table, also one that the model does not use."""
        if place in self.places:
            index = self.places.index(place)
            return self.model.columns[index], self.inputs[:, index]
        column, values = self.reader.infer(place, mend="")
        return column, values[self.rows]

    def split(self, text: Any) -> list[str]:
        """The names in a list such as `a,b`, unless the whole is a name."""
        known = [*self.table.names, *(name for each in self.responses for name in (each.target, each.name))]
        if find_names([str(text)], known) != [None]:
            return [str(text)]
        return [part.strip() for part in re.split("[,，]", str(text).replace("＝", "="))]

    def find(self, setting: str, choice: Any) -> list[int]:
        """The places of the columns that a setting names, by the model's name for them or else by the table's."""
        [index] = find_names([str(choice)], [column.name for column in self.model.columns])
        return select(self.table, setting, [str(choice)]) if index is None else [self.places[index]]


def read_subject(command: str, model: Any, table: Any, y: Any, reading: Mapping[str, Any]) -> Subject:
    """`model` is a path or an estimator, and `table` a path, a DataFrame or an array. `y` gives its targets apart."""
    reject_unknown(reading, (setting.name for setting in READING))
    settings, fitted = parse_group(DataSettings, reading), _model_of(command, model)
    names, target_names = ([column.name for column in part] for part in (fitted.columns, fitted.target_columns))
    among = support_of(fitted).names
    if isinstance(table, str | os.PathLike):
        read = _read_file(Path(table).expanduser(), names, target_names, settings, among)
    else:
        read = table_of(_frame_of(table), "the table", settings.samples)
        settings = parse_group(DataSettings, {"letter_case": "keep", **reading})  # as an estimator reads a frame
    places = locate_inputs(read, names, target_names, settings, among)
    reader = ColumnReader(read, settings)
    inputs = reader.convert_all(places, fitted.columns)
    target_places = _target_places(read, target_names, places)
    targets = _targets(reader, target_places, fitted.target_columns, y)
    measured = ~np.isnan(targets).all(axis=1)
    rows = np.flatnonzero(measured) if measured.any() else np.arange(len(read))
    inputs, targets = inputs[rows], targets[rows]
    read.notes += gap_notes(fitted.columns, inputs)
    for index, column in enumerate(fitted.columns):
        if column.kind == "category":
            seen = fitted.encoder.level[fitted.encoder.source == index]
            inputs[~np.isin(inputs[:, index], seen), index] = np.nan
    if not (np.fmax.reduce(inputs) > np.fmin.reduce(inputs)).any():
        raise InputError(f"no input varies in {read.source}: give the table that the model was fitted on")
    return Subject(fitted, reader, places, target_places, rows, inputs, targets)


def several(given: Any) -> list[Any]:
    """None, one or many, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def say(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"{note}.", file=sys.stderr)


def paths_among(*sources: Any) -> tuple[Path, ...]:
    return tuple(Path(source).expanduser() for source in sources if isinstance(source, str | os.PathLike))


def as_written(column: Column, values: np.ndarray) -> Any:
    """A column's values for a table that users read: labels, dates, and whole numbers where all are."""
    if column.kind == "category":
        labels = labels_as_given(column)
        return labels.take(np.nan_to_num(values, nan=-1).astype(np.intp), allow_fill=True)
    if column.kind == "date":
        return pd.to_datetime((values * 86_400_000).round(), unit="ms")
    return values.astype(np.int64) if (values % 1 == 0).all() and np.abs(values).max() < EXACT else values


def _model_of(command: str, model: Any) -> Model:
    fitted: Any
    if isinstance(model, str | os.PathLike):
        fitted = read_model(Path(model).expanduser())
    elif (fitted := getattr(model, "model_", None)) is None:
        raise InputError(
            f"{command} takes a fitted estimator of gaelm_ray or a model's path, and this {type(model).__name__} "
            "is neither: fit one first"
        )
    if not isinstance(fitted, Model):
        raise InputError(
            f"{command} varies the inputs of a row, and a forecaster works from a series' past, which nobody can set: "
            "fit a model of the table's rows, with --horizon 0"
        )
    return fitted


def _frame_of(table: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(table.toarray() if hasattr(table, "toarray") else table)
    except (ValueError, TypeError):
        raise InputError("the table is not valid: give a path, a DataFrame, or an array of rows × columns") from None


def _read_file(path: Path, names: list[str], targets: list[str], settings: DataSettings, among: list[str]) -> Table:
    """A MATLAB file gives only the variables that it is asked for, and may lack the targets'."""
    if path.suffix.lower() == ".mat":
        with suppress(InputError):
            if None not in find_names(names, (table := read_table(path, settings, [*names, *targets], among)).names):
                return table
    return read_table(path, settings, names, among)


def _target_places(table: Table, names: list[str], inputs: list[int]) -> list[int | None]:
    return [None if place in inputs else place for place in find_names(names, table.names)]


def _targets(reader: ColumnReader, places: list[int | None], columns: Sequence[Column], y: Any) -> np.ndarray:
    targets = np.full((len(reader.table), len(columns)), np.nan)
    if y is None:
        for index, (place, column) in enumerate(zip(places, columns, strict=True)):
            if place is not None:
                targets[:, index] = reader.convert(place, column)
    elif (given := pd.DataFrame(y)).shape == targets.shape:
        targets = frame_inputs(given, tuple(columns))
    else:
        raise InputError(f"y has the shape {given.shape}: give {targets.shape}, a row for each of the table's")
    classes = np.array([column.kind == "category" for column in columns])
    return np.where(classes & (targets == UNSEEN), np.nan, targets)
