"""A new table's columns matched to those of a model, for prediction or as test rows."""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError, suggest
from gaelm_ray.phrases import phrase_count
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.categories import UNSEEN
from gaelm_ray.tables.cells import EXACT, Cells, Table, cells_of
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.files import read_table
from gaelm_ray.tables.names import counted, find_names, listed, position_in, select

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+(?:[eE][+-]?[0-9]{1,2})?)?|-?[1-9][eE]-[0-9]{1,2}")
_PLAIN_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?)?")


def read_inputs(
    path: Path,
    columns: tuple[Column, ...],
    target_columns: tuple[Column, ...],
    settings: DataSettings,
    say: Callable[[str], object] = lambda note: None,
    among: Sequence[str] = (),
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table to pass through, and its inputs in the model's order. `say` is told what was decided."""
    names = [column.name for column in columns]
    table = read_table(Path(path), settings, names, among)
    indices = locate_inputs(table, names, [column.name for column in target_columns], settings, among)
    inputs = ColumnReader(table, settings).convert_all(indices, columns)
    for note in table.notes + gap_notes(columns, inputs):
        say(note)
    if table.frame is not None:
        return table.frame.reset_index(drop=True), inputs
    numbers = {index: inputs[:, place] for place, index in enumerate(indices) if columns[place].kind == "number"}
    passed = (Cells(numbers[index]) if index in numbers else cells for index, cells in enumerate(table.cells))
    series = (as_given(cells, table.separator) for cells in passed)
    return pd.DataFrame(dict(zip(table.names, series, strict=True)), copy=False), inputs


def gap_notes(columns: Sequence[Column], inputs: np.ndarray) -> list[str]:
    """What a user should know of missing cells, and of categories that training did not have."""
    missing = np.bincount(np.flatnonzero(np.isnan(inputs)) % len(columns), minlength=len(columns))
    unseen = np.array([(inputs[:, n] == UNSEEN).sum() if c.kind == "category" else 0 for n, c in enumerate(columns)])
    notes: list[str] = []
    if missing.any():
        notes.append(
            phrase_count(
                "{count:,} cell missing, to be filled from the training rows, in {names}",
                "{count:,} cells missing, to be filled from the training rows, in {names}",
                missing.sum(),
                names=listed([column.name for column in compress(columns, missing)]),
            )
        )
    if unseen.any():
        notes.append(
            phrase_count(
                "{count:,} cell with a category that training did not have, in {names}",
                "{count:,} cells with a category that training did not have, in {names}",
                unseen.sum(),
                names=listed([column.name for column in compress(columns, unseen)]),
            )
        )
    return notes


def find_columns(table: Table, names: Sequence[str]) -> list[int]:
    """Where a table with a header has each of `names`."""
    found = find_names(names, table.names)
    if missing := [name for name, index in zip(names, found, strict=True) if index is None]:
        spare = [name for index, name in enumerate(table.names) if index not in found]
        close = suggest(missing[0], spare)
        hint = f" (it has {close.removeprefix('did you mean ')[:-1]})" if close.endswith("?") else ""
        raise InputError(
            f"{table.source} lacks the column{'s' * (len(missing) > 1)} {listed(missing)}{hint}: "
            "give every column that training used, under the same name"
        )
    indices = [index for index in found if index is not None]
    for index in indices:
        if f"{table.names[index]} (2)" in set(table.names).difference(names):
            raise InputError(f"{table.source} has two columns named {table.names[index]!r}: rename one")
    return indices


def locate_inputs(
    table: Table, names: list[str], targets: list[str], settings: DataSettings, among: Sequence[str] = ()
) -> list[int]:
    """Where the table has each of a model's inputs. `among` names all that training had, if it chose only some."""
    among = list(among or names)
    positions = [position_in(name) for name in names]
    named = None not in find_names(names, table.names)
    if table.headed and (named or None in positions) and not _from_matrix(among, table):
        return find_columns(table, names)
    if named and None in positions:  # the same variables of a .mat file
        return find_columns(table, names)
    aside = select(table, "drop", settings.drop) + select(table, "target", () if table.target else settings.target)
    free = [index for index in range(len(table.names)) if index not in aside]
    if len(free) == len(names):
        return free
    inputs = [position for position in positions if position is not None]
    outputs = [position for position in map(position_in, targets) if position is not None]
    indices: list[int] = []
    if len(among) > len(names):
        if len(free) >= len(among):
            whole = dict(zip(among, locate_inputs(table, among, targets, settings), strict=True))
            return [whole[name] for name in names]
    elif len(inputs) == len(names) and len(outputs) == len(targets):
        width = max(inputs + outputs) + 1
        if len(table.names) == width:
            indices = inputs
        elif len(table.names) == width - len(outputs):
            indices = [position - sum(output < position for output in outputs) for position in inputs]
    elif len(free) == len(names) + len(targets):
        indices = free[: len(names)]
    if not indices:
        raise InputError(
            f"{table.source} has {counted(len(free), 'column')} and no names to match, but the model takes "
            f"{len(names)} ({listed(names)}): give those in that order, or name the others in drop"
        )
    others = [table.names[index] for index in range(len(table.names)) if index not in indices]
    table.notes.append(f"Matched the columns by position, and took {listed(others)} not to be inputs")
    return indices


def _from_matrix(names: list[str], table: Table) -> bool:
    """Whether the model's columns are the numbered rows of a MATLAB variable, and the table has other names."""
    stem = names[0].removesuffix(" 1")
    numbered = names == [f"{stem} {number + 1}" for number in range(len(names))]
    return numbered and len(names) > 1 and set(find_names(names, table.names)) == {None}


def as_given(cells: Cells, separator: str | None) -> pd.Series:
    """A column to pass through: as numbers or dates only where that changes no cell."""
    words = cells.words
    if separator == "semicolon" and not any("." in word for word in words):
        words = [word.replace(",", ".") for word in words]
    stored = ~np.isnan(cells.numbers)
    if not words or (separator and all(map(_PLAIN_NUMBER.fullmatch, words))):
        values = cells.spread([float(word) for word in words])
        given = values[~np.isnan(values)]
        whole = (given == np.floor(given)).all() and (np.abs(given) < EXACT).all()
        return pd.Series(values).astype("Int64" if whole else "float64")
    texts = pd.Series(cells.texts(cells.written), dtype="str").where(cells.filled())
    if not separator and not stored.any() and all(map(_PLAIN_DATE.fullmatch, words)):
        moments = pd.to_datetime(texts, format="ISO8601", errors="coerce")
        return moments if moments.count() == texts.count() else texts
    return texts


def labels_as_given(column: Column) -> Any:
    """A column's categories, as numbers if they all are."""
    return as_given(cells_of(column.categories), "comma").array
