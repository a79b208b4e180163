"""The forecasting rivals: the last value, the last season, and statsmodels' ETS and ARIMA. None takes other inputs."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from gaelm_ray.forecast.history import History, behind, filled_forward, repeated_season
from gaelm_ray.methods.forecast.series import forecaster_of, main_seasons, past_of
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

MOST_VALUES = 1000  # the latest, that ETS and ARIMA are fitted on
LONGEST_SEASON = 24  # that they model; a longer one is taken off by differences first
MOST_ORDER = 3
STRONG_SEASON = 0.64  # the share of the detrended variance, from which ARIMA takes seasonal differences

Forecast = Callable[[np.ndarray, np.ndarray, int], np.ndarray]  # values with no gap, origins, horizon


@dataclass(frozen=True, eq=False)
class Repeat:
    season: int

    def __call__(self, values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        return repeated_season(values, origins, horizon, self.season)


@dataclass(frozen=True, eq=False)
class Differenced:
    """Forecasts each value's change since `lag` rows before."""

    lag: int
    inner: Forecast

    def __call__(self, values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        changes = self.inner(values[self.lag :] - values[: -self.lag], origins - self.lag, horizon)
        path = np.hstack([behind(values, origins, np.arange(self.lag, 0, -1)), changes])
        for step in range(horizon):
            path[:, self.lag + step] += path[:, step]
        return path[:, self.lag :]


@dataclass(frozen=True, eq=False)
class StateSpace:
    """A model of statsmodels with its parameters held. It finds its state from the values before the first origin."""

    build: Callable[..., Any]
    options: dict[str, Any]
    parameters: np.ndarray
    centre: float
    size: float
    logs: bool = False

    def __call__(self, values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        from statsmodels.tsa.statespace import kalman_filter as kalman

        values = values[: origins[-1] + 1]
        values = np.log(values.clip(min=1e-3 * np.exp(self.centre))) if self.logs else values
        values = (values - self.centre) / self.size
        before = self.build(values[max(0, origins[0] - MOST_VALUES) : origins[0]], **self.options)
        start = before.filter(self.parameters, return_ssm=True)
        model = self.build(np.r_[values[origins[0] :], np.zeros(before.k_states + 2)], **self.options)
        model.update(self.parameters)
        model.ssm.initialize_known(start.predicted_state[:, -1], start.predicted_state_cov[:, :, -1])
        spared = kalman.MEMORY_NO_PREDICTED_COV | kalman.MEMORY_NO_FILTERED | kalman.MEMORY_NO_GAIN
        states = model.ssm.filter(conserve_memory=spared | kalman.MEMORY_NO_SMOOTHING).predicted_state
        states, steps = states[:, origins - origins[0]], []
        for _ in range(horizon):
            steps.append(model["design"][0] @ states)
            states = model["transition"] @ states
        forecasts = np.transpose(steps) * self.size + self.centre
        return np.exp(forecasts) if self.logs else forecasts


@dataclass(frozen=True, eq=False)
class Univariate:
    """A forecast for each target, which all stations share. With fewer than `least_history` values, the last one."""

    forecasts: list[Forecast]
    least_history: int = 1
    nodes: int = 0

    def forecast(self, history: History, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        filled, ready = filled_forward(history.values), origins >= self.least_history
        values = repeated_season(filled, origins, horizon, 1)
        with warnings.catch_warnings(action="ignore"):
            for target, forecast in enumerate(self.forecasts if ready.any() else []):
                values[ready, :, target] = forecast(filled[:, target], origins[ready], horizon)
        return values, np.ones((len(origins), len(self.forecasts)))


def fit(request: Request) -> Steps[Fit]:
    model = yield from call(_fit, request.settings.method)
    fitted = [forecast for forecast in model.rule.forecasts if request.settings.method in ("ets", "arima")]
    return Fit(model, record={"models": list(map(_notation, fitted)), "most_values": MOST_VALUES if fitted else 0})


def _notation(forecast: Forecast) -> str:
    """As Hyndman writes it, with `log` for a model of the logarithms, and `Δ` for one of changes over a long season."""
    lags = []
    while isinstance(forecast, Differenced):
        lags.append(forecast.lag)
        forecast = forecast.inner
    seasons = [lag for lag in lags if lag > 1]
    options: dict[str, Any] = forecast.options if isinstance(forecast, StateSpace) else {"order": (0, 0, 0)}
    if isinstance(forecast, StateSpace) and "order" not in options:
        trend = "Ad" if "damped_trend" in options else "A" if "trend" in options else "N"
        name = f"{'log ' if forecast.logs else ''}ETS(A,{trend},{'A' if options['seasonal'] else 'N'})"
        return f"{name} Δ{seasons[0]}" if seasons else name
    p, _, q = options["order"]
    seasonal_p, _, seasonal_q, season = options.get("seasonal_order", (0, 0, 0, 0))
    name = f"ARIMA({p},{lags.count(1) + isinstance(forecast, Repeat)},{q})"  # the last value is a random walk
    if seasons or seasonal_p or seasonal_q:
        name += f"({seasonal_p},{len(seasons)},{seasonal_q})[{season or seasons[0]}]"
    return name


def _fit(training: Training, method: str) -> Any:
    """With several stations, on the longest."""
    past = training.derive(past_of)
    longest = filled_forward(max((history.values for history in past.histories), key=len))
    seasons = main_seasons(past.seasons)
    if method in ("naive", "seasonal"):
        return forecaster_of(
            training, Univariate([Repeat(season if method == "seasonal" else 1) for season in seasons])
        )
    pairs = zip(longest.T, seasons, strict=True)
    forecasts = [_chosen(method, values[-MOST_VALUES - season :].tobytes(), season) for values, season in pairs]
    return forecaster_of(training, Univariate(forecasts, min(2 * max(seasons) + 8, len(longest))))


@lru_cache(maxsize=64)  # every repeat would fit the same
def _chosen(method: str, series: bytes, season: int) -> Forecast:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        import statsmodels.tsa.api  # noqa: F401 (it turns its warnings on as it loads)

        warnings.simplefilter("ignore")
        values = np.frombuffer(series)
        season = season if len(values) > 2 * season + 8 else 1
        return _ets(values, season) if method == "ets" else _arima(values, season)


def _ets(values: np.ndarray, season: int) -> Forecast:
    """The least AICc, among no, a damped and a full trend, with and without the season, on the values or their logs."""
    from statsmodels.tsa.statespace.exponential_smoothing import ExponentialSmoothing

    if season > LONGEST_SEASON:
        return Differenced(season, _ets(values[season:] - values[:-season], 1))
    if not values.std():
        return Repeat(1)
    candidates: list[tuple[float, int, Forecast]] = []
    trends: tuple[dict[str, Any], ...] = ({}, {"trend": True, "damped_trend": True}, {"trend": True})
    for logs, trend, seasonal in product(
        {False, bool(values.min() > 0)}, trends, {None, season if season > 1 else None}
    ):
        seen = np.log(values) if logs else values
        options = trend | {"seasonal": seasonal, "initialization_method": "concentrated"}
        centre, size = float(seen.mean()), float(seen.std())
        fitted = ExponentialSmoothing((seen - centre) / size, **options).fit(disp=False, cov_type="none")
        penalty = 2 * (len(values) * np.log(size) + (seen.sum() if logs else 0))  # the transform's Jacobian
        model = StateSpace(ExponentialSmoothing, options, fitted.params, centre, size, logs)
        candidates.append((np.nan_to_num(fitted.aicc + penalty, nan=np.inf), len(candidates), model))
    return min(candidates)[2]


def _arima(values: np.ndarray, season: int, differences: int = 0, seasonal_difference: bool | None = None) -> Forecast:
    """Differences by the season's strength and by the KPSS test, then a stepwise search for the least AICc."""
    from statsmodels.tsa.api import kpss

    if seasonal_difference is None and season > 1 and _season_strength(values, season) > STRONG_SEASON:
        return Differenced(season, _arima(values[season:] - values[:-season], season, 1, True))
    if not values.std() > 1e-12 * np.abs(values).max():
        return Repeat(1)
    if differences < 2 and kpss(values, nlags=int(3 * len(values) ** 0.5 / 13))[1] < 0.05:
        return Differenced(1, _arima(np.diff(values), season, differences + 1, bool(seasonal_difference)))
    return _stepwise(values, season if 1 < season <= LONGEST_SEASON else 0, has_mean=differences < 2)


def _season_strength(values: np.ndarray, season: int) -> float:
    from statsmodels.tsa.api import seasonal_decompose

    parts = seasonal_decompose(values, period=season)
    return float(1 - np.nanvar(parts.resid) / np.nanvar(parts.resid + parts.seasonal))


def _stepwise(values: np.ndarray, season: int, has_mean: bool) -> Forecast:
    from statsmodels.tsa.api import SARIMAX

    centre, size = float(values.mean()) if has_mean else 0.0, float(values.std())
    tried: dict[tuple[int, ...], tuple[float, StateSpace]] = {}
    most = (MOST_ORDER, MOST_ORDER, min(season, 1), min(season, 1))

    def attempt(p: int, q: int, seasonal_p: int, seasonal_q: int) -> tuple[float, StateSpace]:
        options = {"order": (p, 0, q), "seasonal_order": (seasonal_p, 0, seasonal_q, season)}
        try:
            fitted = SARIMAX((values - centre) / size, **options).fit(disp=False, cov_type="none", low_memory=True)
        except (np.linalg.LinAlgError, ValueError, IndexError):
            return np.inf, tried[0, 0, 0, 0][1]
        return np.nan_to_num(fitted.aicc, nan=np.inf), StateSpace(SARIMAX, options, fitted.params, centre, size)

    waiting: list[tuple[int, ...]] = [(0, 0, 0, 0), (1, 0, most[2], 0), (0, 1, 0, most[3])]
    while waiting:
        for orders in waiting:
            tried[orders] = attempt(*orders)
        best = min(tried, key=lambda orders: tried[orders][0])
        near = [(*best[:k], best[k] + move, *best[k + 1 :]) for k in range(4) for move in (1, -1)]
        waiting = [o for o in near if o not in tried and min(o) >= 0 and all(np.less_equal(o, most))]
    return tried[best][1]


def cost(settings: MethodSettings, hidden: int, shape: Shape, horizon: int) -> Cost:
    fitting = 0 if settings.method in ("naive", "seasonal") else 2e-3 * min(shape.rows, MOST_VALUES)
    return Cost(shape.outputs * (2e-3 + fitting + 1e-6 * shape.rows), 1e8 + 600 * shape.rows)
