"""Any source of data into a table of cells."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.errors import InputError
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.bundled import SAMPLES, fetch_table
from gaelm_ray.tables.cells import Table
from gaelm_ray.tables.files import read_table
from gaelm_ray.tables.frames import table_of
from gaelm_ray.tables.names import counted, distinct_names


def open_table(source: Any, settings: DataSettings) -> Table:
    if isinstance(source, str) and source.startswith("openml:"):
        return fetch_table(source)
    if isinstance(source, str | PathLike):
        return read_table(SAMPLES.get(source, Path(source)) if isinstance(source, str) else Path(source), settings)
    if not isinstance(source, tuple):
        return table_of(_frame(source, "the data", (2,)), "the table")
    if len(source) != 2:
        raise InputError(f"the data is a tuple of {len(source)}: give a pair (X, y)")
    table = table_of(_frame(source[0], "X", (2,)), "the table")
    targets = table_of(_frame(source[1], "y", (1, 2)).reset_index(drop=True), "y")
    if len(table) != len(targets):
        raise InputError(f"X has {counted(len(table), 'row')} and y has {len(targets):,}: give a target for each row")
    count = len(targets.names)
    names = targets.names if targets.headed else ["y"] if count == 1 else [f"y {n + 1}" for n in range(count)]
    marked = tuple(range(len(table.names), len(table.names) + count))
    return replace(table, names=distinct_names(table.names + names), cells=table.cells + targets.cells, target=marked)


def _frame(data: Any, what: str, dimensions: tuple[int, ...]) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, np.ndarray | pd.Series):
        data = np.array(data, dtype=object)
    if data.ndim not in dimensions:
        raise InputError(f"{what} has {counted(data.ndim, 'dimension')}: give a table with a row for each sample")
    return pd.DataFrame(data, copy=False)
