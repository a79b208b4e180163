"""Any source of data into a table of cells, with its targets from a second source if they lie apart."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.bundled import SAMPLES, fetch_table
from gaelm_ray.tables.cells import Cells, Table
from gaelm_ray.tables.files import no_samples_in_columns, read_table, with_idle_settings_noted
from gaelm_ray.tables.frames import table_of
from gaelm_ray.tables.names import counted, distinct_names, find_names, nameless, select

_NEEDED_BY = {
    "test_data": ("test_sheet", "test_variables", "test_target_data"),
    "target_data": ("target_sheet", "test_target_data"),
}


def open_table(source: Any, settings: DataSettings) -> Table:
    for needed, names in _NEEDED_BY.items():
        if not getattr(settings, needed) and (given := [name for name in names if getattr(settings, name)]):
            raise InputError(f"{given[0]} is set, so you need {needed}: set it to the file that holds those rows")
    if not settings.target_data:
        return _open(source, settings)
    table = _open(source, replace(settings, target=()))
    if table.target:
        name = table.names[table.target[0]]
        raise InputError(f"{table.source} has the target {name!r} of its own: remove target_data, or give inputs alone")
    return _with_targets_of(Path(settings.target_data), table, settings)


def open_test_table(settings: DataSettings, names: Sequence[str]) -> Table:
    """The table of `test_data`. `names` are those of the training table's columns in use, if it has a header."""
    own = replace(settings, sheet=settings.test_sheet or settings.sheet)
    if settings.test_variables or settings.target_data:
        own = replace(own, variables=settings.test_variables or settings.variables, target=())
    table = read_table(Path(str(settings.test_data)), own, names)
    if settings.test_target_data:
        return _with_targets_of(Path(settings.test_target_data), table, settings)
    if settings.target_data and (not names or None in find_names(names, table.names)):
        raise InputError(f"{table.source} lacks some column of the training rows: if the target, set test_target_data")
    return table


def _open(source: Any, settings: DataSettings) -> Table:
    if isinstance(source, str) and settings.samples == "columns" and (source in SAMPLES or source[:7] == "openml:"):
        raise no_samples_in_columns(source)
    if isinstance(source, str) and source.startswith("openml:"):
        return with_idle_settings_noted(fetch_table(source), phrase("an OpenML table"), settings)
    if isinstance(source, str | PathLike):
        return read_table(SAMPLES.get(source, Path(source)) if isinstance(source, str) else Path(source), settings)
    if isinstance(source, tuple):
        table = _pair(source, settings.samples)
    else:
        table = table_of(_frame(source, "the data", (2,)), "the table", settings.samples)
    return with_idle_settings_noted(table, phrase("a table in memory"), settings)


def _pair(source: tuple[Any, ...], samples: str | None) -> Table:
    if len(source) != 2:
        raise InputError(f"the data is a tuple of {len(source)}: give a pair (X, y)")
    table = table_of(_frame(source[0], "X", (2,)), "the table", samples)
    y = _frame(source[1], "y", (1, 2))
    turned = samples == "columns" and y.shape[1] == len(table)
    targets = table_of(y, "y", samples) if turned else table_of(y.reset_index(drop=True), "y")
    if len(table) != len(targets):
        raise InputError(f"X has {counted(len(table), 'row')} and y has {len(targets):,}: give a target for each row")
    return _joined(table, targets)


def _frame(data: Any, what: str, dimensions: tuple[int, ...]) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, np.ndarray | pd.Series):
        data = np.array(data, dtype=object)
    if data.ndim not in dimensions:
        raise InputError(f"{what} has {counted(data.ndim, 'dimension')}: give a table with a row for each sample")
    return pd.DataFrame(data, copy=False)


def _joined(table: Table, targets: Table) -> Table:
    count = len(targets.names)
    names = targets.names if targets.headed else ["y"] if count == 1 else [f"y {n + 1}" for n in range(count)]
    return replace(
        table,
        names=distinct_names(table.names + names),
        cells=table.cells + targets.cells,
        notes=table.notes + targets.named_notes(),
        target=tuple(range(len(table.names), len(table.names) + count)),
        target_table=targets,
    )


def _with_targets_of(path: Path, table: Table, settings: DataSettings) -> Table:
    """`target` chooses among the second table's columns. One that both tables have, such as an ID, must agree."""
    targets = _read_targets(path, table, settings)
    shared = [name for name in targets.names if name in table.names and table.headed and targets.headed]
    for name in shared:
        ours, theirs = (part.cells[part.names.index(name)].texts() for part in (table, targets))
        if ours != theirs:
            row = next(row for row in range(len(table)) if ours[row] != theirs[row])
            problem = f"{theirs[row]!r} differs from {ours[row]!r} in {table.source}"
            raise targets.fault(targets.names.index(name), row, f"{problem}: sort both alike, or rename the column")
    saved_index = [nameless(0)] if targets.headed and len(targets.names) > 1 else []
    chosen = [index for index, name in enumerate(targets.names) if name not in shared + saved_index]
    if settings.target:
        chosen = select(targets, "target", settings.target)
    if not chosen or any(targets.names[index] in shared for index in chosen):
        raise InputError(f"{table.source} already holds the targets of {targets.source}: remove target_data")
    names, cells = [targets.names[index] for index in chosen], [targets.cells[index] for index in chosen]
    return _joined(table, replace(targets, names=names, cells=cells))


def _read_targets(path: Path, table: Table, settings: DataSettings) -> Table:
    """A table as long as `table`, whether its samples are its rows or its columns."""
    settings = replace(settings, sheet=settings.target_sheet or settings.sheet, variables=(), target=())
    if table.marks == {"comma"} and table.separator != "comma":  # so that a lone column of 2,5 is not cut in two
        settings = replace(settings, decimal="comma", separator=table.separator)
    try:
        targets = _with_empty_rows(read_table(path, settings), len(table))
        if len(targets) == len(table):
            return targets
        problem = InputError(
            f"{table.source} has {counted(len(table), 'data row')} and {targets.source} has {len(targets):,}: "
            "give target_data a row for each"
        )
    except InputError as error:
        problem = InputError(str(error).replace("set sheet ", "set target_sheet "))
    with suppress(InputError):
        turned = read_table(path, replace(settings, samples="rows" if settings.samples == "columns" else "columns"))
        if len(turned) == len(table):
            return turned
    raise problem


def _with_empty_rows(targets: Table, count: int) -> Table:
    """In a file of targets alone, an empty row is a missing target."""
    lines = targets.lines
    if lines is None or len(lines) == count or lines[-1] - lines[0] + 1 != count:
        return targets
    cells = []
    for column in targets.cells:
        numbers = np.full(count, np.nan)
        numbers[lines - lines[0]] = column.numbers
        cells.append(Cells(numbers, (lines - lines[0])[column.places], column.codes, column.written))
    return replace(targets, cells=cells, lines=np.arange(count) + lines[0])
