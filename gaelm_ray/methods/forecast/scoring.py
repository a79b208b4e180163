"""A forecaster's test: from many origins in the later rows, each from the values before it."""

import math
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.forecast.history import ahead, repeated_season, station_rows
from gaelm_ray.methods.forecast.series import main_seasons, past_of
from gaelm_ray.methods.metrics import METRICS, score
from gaelm_ray.methods.scoring import Findings
from gaelm_ray.methods.workspace import Workspace

MOST_FORECASTS = 20_000  # origins × steps, unless it takes more to reach every test row
MOST_ORIGINS = 5000
TRAINING_ORIGINS = 200
LEVEL = 0.9  # of the band that is stored


class ScoreForecasts(NamedTuple):
    """The only task that sees a series' test rows."""

    model: Forecaster

    def perform(self, workspace: Workspace) -> Findings:
        dataset, training, horizon = workspace.dataset, workspace.training.dataset, self.model.outlook.horizon
        seasons = main_seasons(workspace.training.derive(past_of).seasons)
        units = mase_units(training, seasons)
        origins = origins_among(dataset, workspace.test_index, seasons)
        forecasts, actual = self.model.forecast(dataset, origins, LEVEL), ahead(dataset.targets, origins, horizon)
        trivial = (trivial_forecasts(dataset.targets, origins, horizon, own) for own in ([1] * len(seasons), seasons))
        scores = [
            forecast_scores(actual, forecasts.values, units),
            self._on_training_rows(training, units),
            *(forecast_scores(actual, values, units) for values in trivial),
        ]
        arrays = np.array(scores, "<f8"), origins.astype("<i4"), np.array(forecasts, "<f8")
        return Findings(*(array.tobytes() for array in arrays))

    def _on_training_rows(self, training: Dataset, units: np.ndarray) -> np.ndarray:
        horizon, least = self.model.outlook.horizon, max(self.model.rule.least_history, 2)
        origins = np.concatenate([np.arange(r.start + least, r.stop - horizon + 1) for r in station_rows(training)])
        origins = origins[:: len(origins) // TRAINING_ORIGINS + 1]
        if not len(origins):
            return np.full((len(METRICS["forecast"]), len(units)), np.nan)
        values = self.model.forecast(training, origins).values
        return forecast_scores(ahead(training.targets, origins, horizon), values, units)


def origins_among(dataset: Dataset, test_index: np.ndarray, seasons: list[int]) -> np.ndarray:
    """Those with a whole horizon of test rows and a season of rows before, evenly spaced through the seasons."""
    assert dataset.outlook
    horizon, stations = dataset.outlook.horizon, station_rows(dataset)
    stride = min(math.ceil(len(test_index) * horizon / MOST_FORECASTS), horizon)
    stride = max(stride, math.ceil(len(test_index) / MOST_ORIGINS))
    while stride > 1 and any(math.gcd(stride, season) > 1 for season in seasons):
        stride -= 1
    origins = []
    for rows in stations:
        own = test_index[(rows.start + max(2, *seasons) <= test_index) & (test_index <= rows.stop - horizon)]
        origins.append(own[::-stride][::-1])
    return np.concatenate(origins)


def trivial_forecasts(targets: np.ndarray, origins: np.ndarray, horizon: int, seasons: list[int]) -> np.ndarray:
    """Origins × steps × targets: each target's last season, over and over."""
    pairs = zip(targets.T, seasons, strict=True)
    return np.stack([repeated_season(values, origins, horizon, season) for values, season in pairs], axis=2)


def mase_units(training: Dataset, seasons: list[int]) -> np.ndarray:
    """For each target, the mean size of its change over one season in the training rows."""
    units = []
    for values, season in zip(training.targets.T, seasons, strict=True):
        changes = np.concatenate(
            [np.abs(values[rows][season:] - values[rows][:-season]) for rows in station_rows(training)]
        )
        changes = changes[~np.isnan(changes)]
        units.append(changes.mean() if changes.any() else np.nan)
    return np.array(units)


def forecast_scores(actual: np.ndarray, forecasts: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Metrics × targets, over the steps whose value is there. The last metric is MASE."""
    scores = np.full((len(METRICS["forecast"]), len(units)), np.nan)
    for target, unit in enumerate(units):
        if (there := ~np.isnan(actual[..., target])).any():
            own = score("regression", actual[there, target, None], forecasts[there, target, None])[:, 0]
            scores[:, target] = *own, own[1] / unit
    return scores
