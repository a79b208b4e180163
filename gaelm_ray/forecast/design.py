"""A design says how a member sees one target's past: a first forecast by smoothing, and inputs that may correct it."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.forecast.filters import follow_level, follow_season
from gaelm_ray.forecast.history import History, ahead, behind, filled_forward

BEND_NEAR_ZERO = 0.05  # of the series' typical size, below which a logarithm turns into a line
MOST_ECHOES = 32  # lags around the same steps one season back
OTHER_LAGS = 8  # of each other input, one by one


class Design(NamedTuple):
    target: int
    size: float  # the series' typical size
    power: float  # of the transform: 1 is none, and 0 a logarithm
    seasons: tuple[int, ...]
    season_rates: tuple[float, ...]
    blurs: tuple[int, ...]
    season_share: float
    feedback: float  # of each error into the same place of the first season
    level_rate: float
    slope_rate: float
    trend: float
    damping: float
    lags: int  # that the correction takes one by one; with 0 there is no correction
    reach: int  # of the older ones, which it takes as means of ever longer blocks
    echoes: bool
    others: bool  # whether it takes the past of the other inputs and targets
    calendar: bool

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Defined for any number, so that a later zero or negative value does no harm."""
        if self.power == 1:
            return values / self.size
        logs = np.log1p(np.abs(values) / (BEND_NEAR_ZERO * self.size))
        return np.sign(values) * (np.expm1(self.power * logs) / self.power if self.power else logs)

    def restore(self, transformed: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return transformed * self.size
        logs = np.log1p(self.power * np.abs(transformed)) / self.power if self.power else np.abs(transformed)
        return np.sign(transformed) * BEND_NEAR_ZERO * self.size * np.expm1(logs.clip(max=30))


class Smoothed(NamedTuple):
    """`forecasts` and `seasonal` are origins × steps. The others have a value for each row."""

    forecasts: np.ndarray
    seasonal: np.ndarray
    adjusted: np.ndarray  # the values less their seasonal parts
    level: np.ndarray
    slope: np.ndarray
    mean: np.ndarray
    error_size: np.ndarray


def smooth(design: Design, values: np.ndarray, origins: np.ndarray, horizon: int) -> Smoothed:
    """`origins` rise."""
    values = np.array(values[: origins[-1]], dtype=float)
    origins, seasonal = np.array(origins, dtype=np.intp), np.zeros((len(origins), horizon))
    for season, rate, blur in zip(design.seasons, design.season_rates, design.blurs, strict=True):
        current, coming = np.empty(len(values)), np.empty_like(seasonal)
        follow_season(filled_forward(values), ~np.isnan(values), season, rate, blur, origins, current, coming)
        values -= design.season_share * current
        seasonal += design.season_share * coming
    states = np.empty((5, len(values)))
    rates = np.array(
        [design.level_rate, design.slope_rate, design.feedback if design.seasons else 0, design.trend], float
    )
    follow_level(values, rates, design.seasons[0] if design.seasons else 1, origins, states, seasonal)
    level, slope = states[1:3, origins - 1, None]
    return Smoothed(seasonal + level + slope * np.cumsum(design.damping ** np.arange(horizon)), seasonal, *states)


def lag_blocks(design: Design, horizon: int) -> list[tuple[int, int]]:
    """The nearest and the furthest lag of each input that the target's own past gives."""
    blocks = [(lag, lag) for lag in range(1, design.lags + 1)]
    while design.lags and blocks[-1][1] < design.reach:
        blocks.append((blocks[-1][1] + 1, min(design.reach, max(blocks[-1][1] + 2, int(1.6 * blocks[-1][1])))))
    if design.lags and design.echoes:
        echoes = {season + 1 - step for season in design.seasons for step in range(min(horizon + 1, MOST_ECHOES))}
        blocks += [(lag, lag) for lag in sorted(echoes) if lag > design.lags]
    return blocks


def own_past(design: Design, smoothed: Smoothed, origins: np.ndarray, horizon: int) -> np.ndarray:
    """Origins × inputs, each as a distance from the level, so that none grows with a trend."""
    nearest, furthest = np.array(lag_blocks(design, horizon)).T
    level = smoothed.level[origins - 1, None]
    means = block_means(smoothed.adjusted, origins, nearest, furthest)
    return np.hstack([means - level, smoothed.mean[origins - 1, None] - level])


def others_past(design: Design, history: History, origins: np.ndarray) -> np.ndarray:
    """Origins × inputs: the latest values of each other column, as distances from its mean over the design's reach."""
    end = origins[-1]
    others = np.hstack([np.delete(filled_forward(history.values[:end]), design.target, axis=1), history.past[:end]])
    others, (lags, reach) = np.nan_to_num(others), other_lags(design)
    usual = block_means(others, origins, np.ones_like(reach), reach)
    return (behind(others, origins, lags) - usual).reshape(len(origins), -1)


def other_lags(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The lags that are taken of each other column, and the furthest of those that give its mean."""
    lags = np.arange(1, min(design.lags, OTHER_LAGS) + 1)
    return lags, np.array([max(design.reach, 2 * len(lags))])


def season_steps(design: Design, horizon: int) -> np.ndarray:
    """The steps, from 0, whose seasonal parts are inputs."""
    return np.unique(np.linspace(0, horizon - 1, 4 if design.seasons else 0).astype(int))


def setting_of(design: Design, history: History, smoothed: Smoothed, origins: np.ndarray) -> np.ndarray:
    """Origins × inputs that say where in the seasons and the calendar the forecast starts."""
    steps = season_steps(design, smoothed.seasonal.shape[1])
    calendar = history.calendar[origins - 1] if design.calendar else np.empty((len(origins), 0))
    return np.hstack([smoothed.seasonal[:, steps], calendar])


def misses(design: Design, values: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """How far the row at each origin is from the design's forecast of it. It is linear in `values`."""
    return ahead(values, origins, 1)[:, 0] - smooth(design, values, origins, 1).forecasts[:, 0]


def block_means(values: np.ndarray, origins: np.ndarray, nearest: np.ndarray, furthest: np.ndarray) -> np.ndarray:
    """A block that starts before the series is cut to it."""
    sums = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values - values[0]]), axis=0)
    ends = np.maximum(origins[:, None] - nearest + 1, 1)
    starts = np.maximum(origins[:, None] - furthest, 0)
    counts = (ends - starts).reshape(*ends.shape, *[1] * (values.ndim - 1))
    return (sums[ends] - sums[starts]) / counts + values[0]
