"""The training rows of a series, as every forecasting method first sees them."""

from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.forecast.forecaster import Forecaster, Rule, Widths
from gaelm_ray.forecast.future import forecast_on
from gaelm_ray.forecast.history import History, Inputs, station_rows
from gaelm_ray.forecast.seasons import find_seasons
from gaelm_ray.methods.workspace import Training


class Past(NamedTuple):
    inputs: Inputs
    histories: list[History]
    horizon: int
    seasons: list[tuple[int, ...]]  # for each target, the main one first

    @property
    def length(self) -> int:
        return max(len(history.values) for history in self.histories)


def past_of(training: Training) -> Past:
    dataset, inputs = training.dataset, Inputs.fit(training.dataset)
    assert dataset.outlook
    return Past(inputs, inputs.histories(dataset), dataset.outlook.horizon, seasons_of(dataset))


def seasons_of(training: Dataset) -> list[tuple[int, ...]]:
    """For each target. The user's season of 1 says that there is none."""
    assert training.outlook
    if season := training.outlook.season:
        return [(season,) if season > 1 else ()] * training.targets.shape[1]
    return [find_seasons([values[rows] for rows in station_rows(training)]) for values in training.targets.T]


def main_seasons(seasons: list[tuple[int, ...]]) -> list[int]:
    """For each target; 1 where it has none."""
    return [own[0] if own else 1 for own in seasons]


def forecaster_of(training: Training, rule: Rule, widths: Widths | None = None) -> Forecaster:
    dataset = training.dataset
    assert dataset.outlook
    floors = np.where(np.nanmin(dataset.targets, axis=0) >= 0, 0, -np.inf)
    inputs = training.derive(past_of).inputs
    return Forecaster(dataset.columns, dataset.target_columns, dataset.outlook, inputs, rule, widths, floors)


def first_future(training: Training, model: Forecaster) -> dict[str, Any] | None:
    """The first station's forecast past the end, as JSON holds it, if its known inputs are there."""
    try:
        future = forecast_on(model, training.dataset.take(station_rows(training.dataset)[0]))
    except InputError:
        return None
    return {"times": future.times[0].tolist(), "forecasts": np.array(future.forecasts)[:, 0].tolist()}
