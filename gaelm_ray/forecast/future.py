"""The forecast past the end of a history."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.forecast.forecaster import Forecaster, Forecasts
from gaelm_ray.forecast.grid import with_future
from gaelm_ray.forecast.history import ahead, station_rows


class Future(NamedTuple):
    """One forecast for each station."""

    forecasts: Forecasts
    times: np.ndarray  # stations × steps
    stations: np.ndarray


def forecast_on(model: Forecaster, history: Dataset, level: float = 0.9, coming: np.ndarray | None = None) -> Future:
    """`history` is on a grid, and its rows after the last value give the known inputs.

    With `coming`, the inputs of the next rows, the forecast starts after the history's last row, with a value or not.
    """
    dataset, origins = with_future(history, past_last_row=coming is not None)
    if coming is not None:
        coming = coming[: model.outlook.horizon]
        dataset.inputs[origins[0] : origins[0] + len(coming)] = coming
    horizon, known = model.outlook.horizon, list(model.outlook.known)
    assert dataset.stations is not None
    seen = min(origin - rows.start for origin, rows in zip(origins, station_rows(dataset), strict=True))
    if seen < model.rule.least_history:
        raise InputError(
            f"the history has {seen:,} values, and the model needs {model.rule.least_history:,}: give more"
        )
    lacking = np.isnan(ahead(dataset.inputs[:, known], origins, horizon)).any(axis=(0, 1))
    if lacking.any():
        raise InputError(
            f"the model needs {model.columns[known[lacking.argmax()]].name!r} for the next {horizon:,} rows: add those "
            + ("rows to the history, with their target left empty" if coming is None else "rows to X")
        )
    forecasts = model.forecast(dataset, origins, level)
    return Future(forecasts, ahead(dataset.moments, origins, horizon), dataset.stations[origins])
