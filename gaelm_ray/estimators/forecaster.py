"""The forecaster, for series in Python."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gaelm_ray.data.dataset import Calendar, Column, Dataset, Outlook
from gaelm_ray.errors import InputError
from gaelm_ray.estimators.evolving import Evolving
from gaelm_ray.estimators.inputs import target_names
from gaelm_ray.estimators.tasks import say
from gaelm_ray.execution.fitting import fit_model
from gaelm_ray.forecast.forecaster import Forecaster, Forecasts
from gaelm_ray.forecast.future import forecast_on
from gaelm_ray.forecast.grid import on_grid
from gaelm_ray.settings.groups import SETTINGS
from gaelm_ray.settings.method import METHOD_SETTINGS, method_settings
from gaelm_ray.tables.dates import days_of
from gaelm_ray.tables.frames import describe_frame, frame_inputs
from gaelm_ray.tables.names import find_names


@dataclass(kw_only=True, repr=False, eq=False)
class GAELMForecaster(Evolving):
    """Forecasts the next `horizon` values of a series, with the parameters of `GAELMRegressor` for its search.

    A series is an array or a Series, or has a column for each target. NaN is a missing value, and an index of dates
    gives the calendar. `X` holds other inputs, row for row, of which only the past is used unless they are `known`.
    """

    horizon: int = 1
    lags: int | None = None
    season: int | None = None
    known: Any = None

    def fit(self, y: Any, X: Any = None, known: Any = None) -> Self:  # type: ignore[override]
        """`known` names columns of `X`, here or in the constructor, or gives their places from 0."""
        method, execution, monitor = self._how()
        settings = method_settings(method, {name: getattr(self, name, None) for name in METHOD_SETTINGS})
        if not (horizon := SETTINGS["horizon"].parse(self.horizon)):
            raise InputError("horizon = 0 is not valid: give a whole number of at least 1")
        season = None if self.season is None else SETTINGS["season"].parse(self.season)
        days, values = _days(y), _values(y)
        columns, inputs = ((), np.empty((len(values), 0))) if X is None else describe_frame(_frame(X))
        index_name = (str(y.index.name or "time"),) if days is not None else ()
        places = _known_places(self.known if known is None else known, columns)
        outlook = Outlook(horizon, season, places, Calendar(dated=days is not None), index_name)
        targets = tuple(map(Column, target_names(y, values.shape[1])))
        dataset = on_grid(_dataset(values, inputs, days, columns, targets, outlook)).dataset
        self._adopt(fit_model(dataset, settings, self._seed(), execution, say, monitor))
        return self

    def forecast(self, history: Any, X: Any = None) -> np.ndarray:
        """The `horizon` values after `history`, with no refit. With `known`, `X` has that many more rows."""
        return self._forecasts(history, X, 0.9).values

    def forecast_interval(self, history: Any, level: float = 0.9, X: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends between which `level` of the next values are expected to fall."""
        _, low, high = self._forecasts(history, X, level)
        return low, high

    def _adopt(self, model: Any) -> None:
        self.model_ = model
        self.n_evaluations_, self.hidden_ = model.about["evaluations"], model.nodes
        self.seasons_ = model.rule.seasons(0)

    def _forecasts(self, history: Any, X: Any, level: float) -> Forecasts:
        check_is_fitted(self, "model_")
        model: Any = self.model_
        if isinstance(history, pd.DataFrame) and set(names := [c.name for c in model.target_columns]) <= set(history):
            history = history[names]
        values, days = _values(history), _days(history) if model.outlook.calendar.dated else None
        if values.shape[1] != len(model.target_columns):
            raise InputError(f"the history has {values.shape[1]} columns: give {len(model.target_columns)}")
        if days is None and model.rule.reads_calendar:
            raise InputError("the model was fitted with dates, and uses them: give a history with an index of dates")
        outlook = model.outlook if days is not None else replace(model.outlook, calendar=Calendar())
        inputs, coming = np.split(_inputs_like(X, model, len(values)), [len(values)])
        dataset = _dataset(values, inputs, days, model.columns, model.target_columns, outlook)
        found = forecast_on(model, on_grid(dataset, outlook.calendar).dataset, level, coming).forecasts
        return Forecasts(*(array[0, :, 0] if array.shape[2] == 1 else array[0] for array in found))


def _frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame | pd.Series):
        return pd.DataFrame(X)
    X = np.asarray(X).reshape(len(X), -1)
    return pd.DataFrame(X, columns=[f"column {n + 1}" for n in range(X.shape[1])])


def _inputs_like(X: Any, model: Forecaster, rows: int) -> np.ndarray:
    names = [column.name for column in model.columns]
    if (X is None) != (not names):
        raise InputError(f"the model was fitted {'with' if names else 'without'} X: call it in the same way")
    if X is None:
        return np.empty((rows, 0))
    frame = _frame(X)
    return frame_inputs(frame[names] if set(names) <= set(frame.columns) else frame, model.columns)


def _values(y: Any) -> np.ndarray:
    try:
        values = y.to_numpy(float, na_value=np.nan) if isinstance(y, pd.Series | pd.DataFrame) else np.array(y, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"a series must hold numbers, with NaN for a missing one ({error})") from None
    if values.ndim not in (1, 2) or not values.size or np.isinf(values).any():
        raise InputError("a series must be one or more columns of finite numbers, with NaN for a missing one")
    return values.reshape(len(values), -1)


def _days(y: Any) -> np.ndarray | None:
    """On the clock of the index's own zone, which a day's pattern follows."""
    index = getattr(y, "index", None)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    return days_of(pd.Series(index.tz_localize(None))) if isinstance(index, pd.DatetimeIndex) else None


def _known_places(known: Any, columns: tuple[Column, ...]) -> tuple[int, ...]:
    names, places = [column.name for column in columns], list[Any]()
    for choice in [] if known is None else [known] if isinstance(known, str | int) else known:
        place = find_names([choice], names)[0] if isinstance(choice, str) else choice
        if place not in range(len(names)):
            raise InputError(f"known = {choice!r} is not a column of X: give a name, or a place from 0")
        places.append(place)
    return tuple(sorted(set(places)))


def _dataset(
    values: np.ndarray,
    inputs: np.ndarray,
    days: np.ndarray | None,
    columns: tuple[Column, ...],
    targets: tuple[Column, ...],
    outlook: Outlook,
) -> Dataset:
    if len(inputs) != len(values):
        raise InputError(f"X has {len(inputs):,} rows and the series {len(values):,}: give a row for each value")
    rows = np.arange(1, len(values) + 1)
    return Dataset(inputs, columns, values, targets, rows, times=rows * 1.0 if days is None else days, outlook=outlook)
