"""Any method for tables, run on a series' plain lag windows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.forecast.forecaster import Forecaster, Widths
from gaelm_ray.forecast.history import ahead, station_rows
from gaelm_ray.forecast.windows import MOST_OTHER_LAGS, Windowed, window_inputs
from gaelm_ray.methods.derived import Rows, on_rows
from gaelm_ray.methods.forecast.series import forecaster_of, main_seasons, past_of
from gaelm_ray.methods.tasks import Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings

FEWEST_LAGS, MOST_LAGS = 4, 168
MOST_WINDOWS = 30_000  # evenly spread


def fit(fit_table: Callable[[Request], Steps[Fit]], request: Request) -> Steps[Fit]:
    lags = request.settings.lags or (yield from call(default_lags))
    fitted = yield from on_rows(Rows(windows_of, (lags,)), fit_table(request._replace(complete=True)))
    model = yield from call(_forecaster, fitted.model, lags)
    return fitted._replace(model=model, record={**fitted.record, "lags": lags})


def default_lags(training: Training) -> int:
    """A season, or else a horizon."""
    past = training.derive(past_of)
    seasons = [season for season in main_seasons(past.seasons) if season <= MOST_LAGS]
    wanted = max(FEWEST_LAGS, min(past.horizon, MOST_LAGS), *seasons)
    return max(1, min(wanted, (past.length - past.horizon) // 3))


def windows_of(training: Training, lags: int) -> Training:
    """The windows whose targets are all there, as a table in order of time."""
    past, parts = training.derive(past_of), []
    every = len(training.dataset) // MOST_WINDOWS + 1
    for rows, history in zip(station_rows(training.dataset), past.histories, strict=True):
        origins = np.arange(len(history.values) - past.horizon, lags - 1, -every)[::-1]
        targets = ahead(history.values, origins, past.horizon).reshape(
            len(origins), history.values.shape[1] * past.horizon
        )
        if (whole := ~np.isnan(targets).any(axis=1)).any():
            inputs = window_inputs(history, origins[whole], past.horizon, lags)
            parts.append((inputs, targets[whole], training.dataset.moments[rows][origins[whole]]))
    if sum(len(times) for *_, times in parts) < 2:
        raise InputError(f"the training rows hold no two windows of {lags} lags and {past.horizon} values: give fewer")
    inputs, targets, times = map(np.concatenate, zip(*parts, strict=True))
    columns, outputs = (tuple(Column(f"{n + 1}") for n in range(array.shape[1])) for array in (inputs, targets))
    return training.with_rows(
        Dataset(inputs, columns, targets, outputs, np.arange(len(times)), ordered=True, times=times)
    )


def _forecaster(training: Training, model: Any, lags: int) -> Forecaster:
    widths, horizon = None, training.dataset.horizon
    if isinstance(model, Model):
        model = replace(model, about={"settings": {}, "seed": 0, "evaluations": 0})
        widths = Widths.fit(model.residuals.reshape(len(model.residuals), horizon, -1))
    return forecaster_of(training, Windowed(model, lags, horizon), widths)


def shape_of_windows(settings: MethodSettings, shape: Shape, horizon: int) -> Shape:
    lags = settings.lags or max(12, min(horizon, MOST_LAGS))
    features = lags * shape.outputs + (min(lags, MOST_OTHER_LAGS) + horizon) * shape.features
    return Shape(min(shape.rows, MOST_WINDOWS), features, horizon * shape.outputs)
