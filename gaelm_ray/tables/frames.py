"""DataFrames, whose types already say what their columns hold."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables import categories
from gaelm_ray.tables.cells import Cells, Table, check_size, distinct_cells, tidy
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.dates import days_of
from gaelm_ray.tables.names import distinct_names

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def _kind(series: pd.Series) -> Literal["number", "date", "category"]:
    if types.is_complex_dtype(series):
        raise InputError(f"Complex data not supported: give column {series.name!r} as two real columns")
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category"
    content = types.infer_dtype(series, skipna=True)
    if content in ("datetime64", "datetime", "date", "period"):
        return "date"
    return "number" if content in _NUMBERS or content.startswith("timedelta") else "category"


def _cells(series: pd.Series, kind: str) -> Cells:
    if kind == "category":
        return distinct_cells(series)
    if kind == "date":
        moments = series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series
        return Cells(days_of(moments), declared="date")
    if types.infer_dtype(series, skipna=True).startswith("timedelta"):
        series = pd.to_timedelta(series) / pd.Timedelta(days=1)
    return Cells(series.to_numpy(np.float64, na_value=np.nan))


def describe_frame(frame: pd.DataFrame) -> tuple[tuple[Column, ...], np.ndarray]:
    """Every column of a frame, by its type alone, and the values as float64."""
    check_size("the table", *frame.shape)
    columns = []
    for label, series in frame.items():
        kind = _kind(series)
        names: tuple[str, ...] = ()
        if kind == "category":
            cells = distinct_cells(series)
            names = categories.labels_as_written(cells, (not word for word in cells.words)).names
            categories.check_count(f"column {label!r}", len(names))
        columns.append(Column(str(label), kind, names))
    return tuple(columns), frame_inputs(frame, tuple(columns))


def frame_inputs(frame: pd.DataFrame, columns: tuple[Column, ...]) -> np.ndarray:
    """A frame's values as `columns` describe them, by position."""
    if frame.shape[1] != len(columns):
        raise InputError(f"the table has {frame.shape[1]} columns, but the model takes {len(columns)}")
    cells = [_cells_for(column, series) for column, (_, series) in zip(columns, frame.items(), strict=True)]
    table = Table("the table", [column.name for column in columns], cells, headed=True)
    return ColumnReader(table, DataSettings(letter_case="keep")).convert_all(range(len(columns)), columns)


def _cells_for(column: Column, series: pd.Series) -> Cells:
    kind = _kind(series)
    if column.kind == "category" or (column.kind == "date" and kind == "category"):
        return distinct_cells(series)
    if kind == column.kind:
        return _cells(series, kind)
    if series.isna().all():
        return Cells(np.full(len(series), np.nan))
    if column.kind == "number" and _kind(series.astype(object)) == "number":
        return _cells(series.astype(object), "number")
    raise InputError(
        f"column {column.name!r} has the type {series.dtype}, but the model was fitted on {column.kind}s there: "
        "convert it"
    )


def _turned(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns as rows. The index names them, or else a first column of distinct text does."""
    first = frame.iloc[:, 0]
    if types.is_numeric_dtype(frame.index) and types.is_string_dtype(first) and first.is_unique:
        frame = frame.iloc[:, 1:].set_axis(first.tolist())
    return frame.T.reset_index(drop=True).infer_objects()


def table_of(frame: pd.DataFrame, source: str, samples: str | None = None) -> Table:
    """A frame as a table to be read like a file's. A named index, or one of dates, counts as columns."""
    if samples == "columns" and not frame.empty:
        frame = _turned(frame)
    if isinstance(frame.index, pd.DatetimeIndex) or any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise InputError(f"{source} has no data rows: give a table with a row for each sample")
    check_size(source, *frame.shape)
    cells = []
    for _, series in frame.items():
        kind = _kind(series)
        if isinstance(series.dtype, pd.CategoricalDtype):
            cells.append(replace(distinct_cells(series), declared="category"))
        else:
            cells.append(_cells(series, "category" if types.infer_dtype(series) == "boolean" else kind))
    headed = list(frame.columns) != list(range(frame.shape[1]))
    labels = (" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns)
    names = distinct_names(tidy(label) if headed else "" for label in labels)
    return Table(source, names, cells, headed, frame=frame)
