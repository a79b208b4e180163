"""The filters of `forecast/filters.py` as a graph. A turn of a loop is slow there, so each does as much as it can."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaelm_ray.exporting.onnx.tensor import Value
from gaelm_ray.exporting.settled import fed_back, level_rates
from gaelm_ray.forecast.design import Design


class States(NamedTuple):
    """After each row, as rows × members."""

    adjusted: Value
    level: Value
    slope: Value
    mean: Value
    error_size: Value
    left: Value  # of the season, at the row's own place in it


def filled_forward(values: Value, columns: int) -> Value:
    """Each NaN of rows × `columns` takes the last value above it, if there is one."""
    flat = values.T.reshape(-1)
    kept = ~np.isnan(flat) | (values.graph.arange(flat.rows) % values.rows == 0)
    return flat[kept][kept.cumsum() - 1].reshape(columns, -1).T


class Profile:
    """A season's profile at every time.

    The rows' distances from their centred means are a list of events: those of the first season, a pause, and then
    one a row, each at its own place in the season. A place takes in the events around it, season after season.
    All places do so together, so there are 2 × blur + 1 turns for each season, whose states are all kept.
    """

    def __init__(self, filled: Value, seen: Value, season: int, rate: float, blur: int) -> None:
        graph, half = filled.graph, season // 2
        self.season, self.blur = season, blur
        totals = filled.cumsum()
        means = (totals[season:] - totals[:-season]) / season
        if season % 2 == 0:
            means = means + (filled[:-season] - filled[season:]) / (2 * season)
        before, pause, after = np.zeros(season + blur), np.zeros(season - half), np.zeros(3 * season)
        first, later = slice(season), slice(season - half, -half)
        firsts, laters = filled[first] - totals[season - 1] / season, filled[later] - means
        distances: Value = np.concatenate([before, firsts, pause, laters, after])
        trusts = np.concatenate([before, 0.25 * seen[first], pause, seen[later], after])

        offsets = np.arange(2 * blur + 1)
        starts = graph.arange(graph.apply("Div", distances.rows - 2 * blur, np.int64(season))) * season
        events = starts[:, None, None] + (offsets[:, None] + np.arange(season))
        shares = ((blur + 1 - np.abs(offsets - blur)) / (blur + 1) ** 2)[:, None]
        weights = (trusts[events] * shares).reshape(-1, 1, season)
        kept = np.where(trusts[events] > 0, 1 - rate * shares, 1).reshape(-1, 1, season)
        added: Value = np.concatenate([weights * distances[events].reshape(-1, 1, season), weights], axis=1)

        def step(turn: Value, state: Value) -> tuple[list[Value], list[Value]]:
            state = state * kept[turn] + added[turn]
            return [state], [state]

        (states,) = graph.loop(added.rows, step, np.zeros((2, season)))
        self.parts = (states[:, 0] / states[:, 1].clip(min=1e-9)).reshape(-1)

    def at(self, rows: Value, origins: Value) -> Value:
        """The seasonal part of `rows`, from the values before `origins`."""
        season, blur, place = self.season, self.blur, rows % self.season
        latest = origins.clip(min=season) - place + (2 * season + blur - season // 2 - 1)
        seasons = rows.graph.apply("Div", latest, np.int64(season))
        return self.parts[(seasons * (2 * blur + 1) + (latest % season).clip(max=2 * blur)) * season + place]


def follow_levels(designs: Sequence[Design], values: Value, seen: Value) -> States:
    """Holt and Winters' method for all members of a target at once. `values` are rows × members."""
    graph = values.graph
    rate, slope_rate, season_rate, trend = level_rates(designs)
    seasons = np.array(list(map(fed_back, designs)))
    places = graph.arange(values.rows)[:, None] % seasons + (seasons.cumsum() - seasons)  # among all members' seasons
    counts = seen.cumsum()[:, None] - 1
    learns = seen[:, None] & (counts > 0)
    level_gains = learns * np.maximum(rate, 1 / (counts + 1))
    slope_gains = learns * np.maximum(slope_rate, 1 / (counts + 3))
    size_gains = learns * np.maximum(0.03, 1 / counts.clip(min=1))
    trends, feedbacks = learns * trend, learns * season_rate

    def step(row: Value, level: Value, slope: Value, size: Value, left: Value) -> tuple[list[Value], list[Value]]:
        place, expected = places[row], level + trend * slope
        own = left[place]
        value = np.where(seen[row], values[row] - own, expected)
        error = value - expected
        change = trends[row] * slope + level_gains[row] * error
        level, slope = level + change, slope + slope_gains[row] * (change - slope)
        own = own + feedbacks[row] * (value - level)
        size = size + size_gains[row] * (np.abs(error) - size)
        left = graph.apply("ScatterElements", left, place, own)
        return [level, slope, size, left], [value, level, slope, size, error, own]

    start = values[0], np.zeros(len(designs)), np.zeros(len(designs)), np.zeros(seasons.sum())
    value, level, slope, size, error, left = graph.loop(values.rows, step, *start)
    mean = (value * seen[:, None]).cumsum() / (counts + 1)
    lasting_size = np.abs(error).cumsum() / counts.clip(min=1)
    return States(value, level, trend * slope, mean, 0.7 * size + 0.3 * lasting_size, left)
