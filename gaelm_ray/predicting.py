"""`gaelm predict`: a saved model applied to a table."""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gaelm_ray.model.files import read_model
from gaelm_ray.model.model import Model
from gaelm_ray.model.support import support_of
from gaelm_ray.prediction_files import OUTSIDE_COLUMN, check_name, check_replaceable, write_predictions
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.streams import printing
from gaelm_ray.tables.matching import labels_as_given, read_inputs
from gaelm_ray.tables.names import counted
from gaelm_ray.tables.writing import print_csv
from gaelm_ray.thresholds import Threshold, parse_threshold

if TYPE_CHECKING:
    from gaelm_ray.forecast.forecaster import Forecaster


def predict_file(
    model_path: Path,
    table: Path,
    out: Path | None,
    interval: float | None,
    settings: DataSettings,
    overwrite: bool = False,
    threshold: str | None = None,
) -> None:
    """Write the table's columns and the predictions, or the forecast from it, to `out`, or as CSV to stdout."""
    if out is not None:
        check_name(out, table, model_path)
    model = read_model(model_path)
    rule = None if threshold is None else parse_threshold(threshold, model.target_columns)
    if isinstance(model, Model):
        frame, given = _predicted(model, table, interval, settings, rule)
    else:
        frame, given = _forecast(model, table, interval, settings)
    if out is None:
        with printing():
            print_csv(frame)
        return
    if not overwrite:
        check_replaceable(out, given, [column.name for column in model.target_columns])
    write_predictions(frame, out)
    _say(f"Wrote {counted(len(frame), 'row')} to {out}")


def _forecast(
    model: "Forecaster", table: Path, interval: float | None, settings: DataSettings
) -> tuple[pd.DataFrame, list[str]]:
    """The next rows of each station, and the names of the columns that place them."""
    from gaelm_ray.forecast.future import forecast_on
    from gaelm_ray.tables.date_parts import spell_times
    from gaelm_ray.tables.forecasting import read_history

    outlook = model.outlook
    history = read_history(table, model.columns, model.target_columns, outlook, settings)
    for note in history.notes:
        _say(note)
    future = forecast_on(model, history.dataset, 0.9 if interval is None else interval)
    columns: dict[str, Any] = {}
    if outlook.station_column:
        columns[outlook.station_column] = np.array(history.stations)[future.stations].repeat(outlook.horizon)
    if outlook.time_columns:
        columns |= spell_times(outlook.time_columns, future.times.ravel(), outlook.calendar.dated, history.zone)
    else:
        columns["step"] = np.tile(np.arange(1, outlook.horizon + 1), len(future.stations))
    given = list(columns)
    for index, target in enumerate(model.target_columns):
        of = f"_{target.name}" if len(model.target_columns) > 1 else ""
        for end, values in zip([""] if interval is None else ["", "_low", "_high"], future.forecasts, strict=False):
            columns[f"prediction{of}{end}"] = values[:, :, index].ravel()
    return pd.DataFrame(columns), given


def _predicted(
    model: Model, table: Path, interval: float | None, settings: DataSettings, threshold: Threshold | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table with the new columns, and the names of its inputs."""
    if interval is not None:
        model.check_level(interval)
    frame, inputs = read_inputs(table, model.columns, model.target_columns, settings, _say, support_of(model).names)
    names = [column.name for column in model.columns]
    names = names if set(names) <= set(frame.columns) else list(frame.columns)
    if threshold:
        _say(f"The prediction is {threshold.label!r} where its probability is {threshold.least:g} or more")
    added = dict(prediction_columns(model, inputs, interval, threshold))
    if (outside := model.outside(inputs)) is not None:
        added[OUTSIDE_COLUMN] = _marks(outside, np.array([column.name for column in model.columns], dtype=object))
    taken = {str(name).casefold() for name in frame.columns}
    suffixes = ("" if number == 1 else f"_{number}" for number in count(1))
    suffix = next(end for end in suffixes if taken.isdisjoint(f"{name}{end}".casefold() for name in added))
    if suffix:
        first = next(iter(added))
        _say(f"{table.name} has columns named as predictions are, so the new ones are {first}{suffix} and so on")
    return pd.concat([frame, pd.DataFrame(added).add_suffix(suffix)], axis=1), names


def _say(note: str) -> None:
    print(f"{note}.", file=sys.stderr)


def prediction_columns(
    model: Model, inputs: np.ndarray, level: float | None, threshold: Threshold | None = None
) -> Iterator[tuple[str, Any]]:
    """The new columns. With several targets, their names carry the target's."""
    predicted = model.predict(inputs)
    shares = model.probabilities(inputs) if model.task == "classification" else []
    ends = () if level is None else model.interval(inputs, level)
    for index, target in enumerate(model.target_columns):
        of = f"_{target.name}" if len(model.target_columns) > 1 else ""
        values = predicted[:, index]
        if shares:
            if threshold and threshold.label in target.categories:
                values = threshold.decide(target, shares[index])
            yield f"prediction{of}", labels_as_given(target).take(values.astype(np.intp))
            for code, label in enumerate(target.categories):
                yield f"probability{of}_{label}", shares[index][:, code]
        else:
            yield f"prediction{of}", values
            for side, end in zip(("low", "high"), ends, strict=False):
                yield f"prediction{of}_{side}", end[:, index]


def _marks(outside: np.ndarray, names: np.ndarray) -> np.ndarray:
    """For each row, the names of its columns that lie outside the training range. Says how many rows have any."""
    marks, rows = np.full(len(outside), "", dtype=object), np.flatnonzero(outside.any(axis=1))
    marks[rows] = ["; ".join(names[outside[row]]) for row in rows]
    if len(rows):
        columns = names[outside.any(axis=0)]
        named = ", ".join(map(repr, columns[:5])) + (" and others" if len(columns) > 5 else "")
        _say(f"Outside the training range, and so less sure: {counted(len(rows), 'row')}, in {named}")
    return marks
