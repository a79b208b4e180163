"""A series' season, level and slope as they stand at each time, each from the values before it alone."""

import numpy as np

from gaelm_ray.compiling import kernel


@kernel("float64[::1], boolean[::1], intp, float64, intp, intp[::1], float64[::1], float64[:, ::1]")
def follow_season(
    filled: np.ndarray,
    seen: np.ndarray,
    season: int,
    rate: float,
    blur: int,
    origins: np.ndarray,
    current: np.ndarray,
    coming: np.ndarray,
) -> None:
    """Fills `current` with each row's seasonal part, and `coming` with those of the steps from each origin.

    A row's part is its distance from the centred mean of one season, which is known half a season later. The profile
    is the mean of those at each place in the season and at `blur` places on each side. It forgets at `rate`.
    """
    sums, weights = np.zeros(season), np.zeros(season)
    half, total, next_origin = season // 2, 0.0, 0
    for row in range(len(filled) + 1):
        while next_origin < len(origins) and origins[next_origin] == row:
            for step in range(coming.shape[1]):
                place = (row + step) % season
                coming[next_origin, step] = sums[place] / max(weights[place], 1e-9)
            next_origin += 1
        if row == len(filled):
            break
        current[row] = sums[row % season] / max(weights[row % season], 1e-9)
        total += filled[row] - (filled[row - season] if row >= season else 0.0)
        if row < season - 1:
            continue
        first, last, mean, trust = row - half, row - half, total / season, 1.0
        if row == season - 1:  # the first season stands in, with its trend, until there is better
            first, last, trust = 0, row, 0.25
        elif season % 2 == 0:
            mean += (filled[row - season] - filled[row]) / (2 * season)
        for centre in range(first, last + 1):
            for offset in range(-blur, blur + 1 if seen[centre] else -blur):
                place, share = (centre + offset) % season, (blur + 1 - abs(offset)) / (blur + 1) ** 2
                sums[place] = sums[place] * (1 - rate * share) + trust * share * (filled[centre] - mean)
                weights[place] = weights[place] * (1 - rate * share) + trust * share
        if row == season - 1:
            for place in range(season):
                current[place] = sums[place] / max(weights[place], 1e-9)


@kernel("float64[::1], float64[::1], intp, intp[::1], float64[:, ::1], float64[:, ::1]")
def follow_level(
    values: np.ndarray, rates: np.ndarray, season: int, origins: np.ndarray, states: np.ndarray, coming: np.ndarray
) -> None:
    """Holt and Winters' method, where the slope starts as a plain mean. A missing value is NaN, and the first is not.

    `rates` are those of the level, of the slope and of what is left of the season, then the share of the slope that
    is believed. Fills the lines of `states`, after each row: its value or else what was expected, the level, the slope,
    the mean so far, and the recent size of the errors. Adds what is left of the season to `coming`.
    """
    rate, slope_rate, season_rate, trend = rates[0], rates[1], rates[2], rates[3]
    level, slope, mean, size, lasting_size, count = values[0], 0.0, values[0], 0.0, 0.0, 0
    left, next_origin = np.zeros(season), 0
    for row in range(len(values)):
        expected = level + trend * slope
        value = expected if np.isnan(values[row]) else values[row] - left[row % season]
        if row and not np.isnan(values[row]):
            count += 1
            before = level
            level = expected + max(rate, 1 / (count + 1)) * (value - expected)
            slope += max(slope_rate, 1 / (count + 3)) * (level - before - slope)
            left[row % season] += season_rate * (value - level)
            mean += (value - mean) / (count + 1)
            size += max(0.03, 1 / count) * (abs(value - expected) - size)
            lasting_size += (abs(value - expected) - lasting_size) / count
        states[0, row], states[1, row], states[2, row], states[3, row] = value, level, trend * slope, mean
        states[4, row] = 0.7 * size + 0.3 * lasting_size
        while next_origin < len(origins) and origins[next_origin] == row + 1:
            for step in range(coming.shape[1]):
                coming[next_origin, step] += left[(row + 1 + step) % season]
            next_origin += 1
