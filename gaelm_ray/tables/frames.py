"""DataFrames, whose types already say what their columns hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.tables import categories
from gaelm_ray.tables.cells import Cells, Table, check_size, distinct_cells, tidy
from gaelm_ray.tables.dates import days_of, read_dates
from gaelm_ray.tables.names import distinct_names

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def _kind(series: pd.Series) -> str:
    if types.is_complex_dtype(series):
        raise InputError(f"Complex data not supported: give column {series.name!r} as two real columns")
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category"
    content = types.infer_dtype(series, skipna=True)
    if content in ("datetime64", "datetime", "date", "period"):
        return "date"
    return "number" if content in _NUMBERS or content.startswith("timedelta") else "category"


def _values(series: pd.Series, kind: str) -> np.ndarray:
    """The numbers, or the days, of a column of that kind."""
    if kind == "date":
        return days_of(series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series)
    if types.infer_dtype(series, skipna=True).startswith("timedelta"):
        series = pd.to_timedelta(series) / pd.Timedelta(days=1)
    return series.to_numpy(np.float64, na_value=np.nan)


def _labels(series: pd.Series) -> categories.Labels:
    cells = distinct_cells(series)
    return categories.labels_as_written(cells, (not word for word in cells.words))


def _finite(series: pd.Series, kind: str) -> np.ndarray:
    values = _values(series, kind)
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"row {infinite.argmax() + 1}, column {series.name!r} holds infinity: give a number, or NaN for none"
        )
    return values


def describe_frame(frame: pd.DataFrame) -> tuple[tuple[Column, ...], np.ndarray]:
    """Every column of a frame, by its type alone, and the values as float64."""
    check_size("the table", *frame.shape)
    columns, inputs = [], np.empty(frame.shape)
    for index, (label, series) in enumerate(frame.items()):
        kind = _kind(series)
        if kind == "category":
            labels = _labels(series)
            categories.check_count(f"column {label!r}", len(labels.names))
            columns.append(Column(str(label), "category", labels.names))
            inputs[:, index] = labels.codes
        else:
            columns.append(Column(str(label), "date" if kind == "date" else "number"))
            inputs[:, index] = _finite(series, kind)
    return tuple(columns), inputs


def frame_inputs(frame: pd.DataFrame, columns: tuple[Column, ...]) -> np.ndarray:
    """A frame's values as `columns` describe them, by position."""
    if frame.shape[1] != len(columns):
        raise InputError(f"the table has {frame.shape[1]} columns, but the model takes {len(columns)}")
    inputs = np.empty(frame.shape)
    for index, (column, (_, series)) in enumerate(zip(columns, frame.items(), strict=True)):
        if column.kind == "category":
            inputs[:, index] = categories.codes_among(_labels(series), column.categories)
        elif series.isna().all():
            inputs[:, index] = np.nan
        elif _kind(series) == column.kind:
            inputs[:, index] = _finite(series, column.kind)
        elif column.kind == "date" and _kind(series) == "category":
            table = Table("the table", [column.name], [distinct_cells(series)], headed=True)
            inputs[:, index] = read_dates(table, 0, None)
        elif column.kind == "number" and _kind(series.astype(object)) == "number":
            inputs[:, index] = _finite(series.astype(object), "number")
        else:
            raise InputError(
                f"column {column.name!r} has the type {series.dtype}, but the model was fitted on "
                f"{column.kind}s there: convert it"
            )
    return inputs


def table_of(frame: pd.DataFrame, source: str) -> Table:
    """A frame as a table to be read like a file's. A named index, or one of dates, counts as columns."""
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
        elif kind == "category" or types.infer_dtype(series, skipna=True) == "boolean":
            cells.append(distinct_cells(series))
        else:
            cells.append(Cells(_values(series, kind), declared="date" if kind == "date" else None))
    headed = list(frame.columns) != list(range(frame.shape[1]))
    labels = (" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns)
    names = distinct_names(tidy(label) if headed else "" for label in labels)
    return Table(source, names, cells, headed, frame=frame)
