"""The lengths of a series' seasons, from the peaks that their harmonics make in the spectrum of its changes."""

import numpy as np

from gaelm_ray.forecast.history import filled_forward

MOST_VALUES = 50_000  # the latest, that are looked at
MOST_SEASONS = 3
MOST_HARMONICS = 12
FINENESS = 16  # frequencies that are looked at, for each that the series can tell apart
FEWEST_CYCLES = 2.3
USUAL = (4, 5, 7, 12, 24, 48, 52, 96, 144, 168, 288, 336, 365, 672, 1008, 1440, 2016, 8760)  # of calendars and clocks
CLEAR = 3.0  # the evidence that a usual season needs, as about minus the logarithm of its p
UNUSUAL = 7.0  # and the more that any other needs, beside the logarithm of their number


def find_seasons(series: list[np.ndarray]) -> tuple[int, ...]:
    """The seasons that several stations' values share, the main one first."""
    series = [filled_forward(values[-MOST_VALUES:]) for values in series]
    series = [values[~np.isnan(values)] for values in series]
    length = max(map(len, series))
    series = [values for values in series if len(values) >= max(length / 2, 10) and np.diff(values).std() > 0]
    if not series:
        return ()
    excess = np.mean([_excess(values, FINENESS * length) for values in series], axis=0)
    seasons = np.arange(2, int(length / FEWEST_CYCLES) + 1)
    orders = np.arange(1, MOST_HARMONICS + 1)
    frequencies = np.where(2 * orders <= seasons[:, None], orders / seasons[:, None], np.nan)
    powers = excess[np.nan_to_num(frequencies * FINENESS * length).round().astype(np.intp)]
    usual = np.isin(seasons, USUAL)
    needed = np.where(usual, CLEAR, CLEAR + UNUSUAL + np.log(len(seasons)))

    found: list[int] = []
    unexplained = ~np.isnan(frequencies)
    while len(found) < MOST_SEASONS:
        evidence = _evidence(powers, unexplained)
        clear = evidence > needed * (2 if found else 1)
        if not clear.any():
            break
        best = int(np.argmax(np.where(clear, evidence - needed, -np.inf)))
        # The harmonics of a day are those of a week too, so the day is taken first if it has enough of them.
        enough = np.where(7 * seasons == seasons[best], 0.25, 0.75) * evidence[best]
        parts = clear & (seasons[best] % seasons == 0) & (usual | ~usual[best]) & (evidence > enough)
        found.append(season := int(seasons[parts][0]))
        turns = frequencies * season
        unexplained &= np.abs(turns - turns.round()) > np.minimum(2.5 * season / length + 0.02, 0.3)
    return tuple(found)


def _excess(values: np.ndarray, size: int) -> np.ndarray:
    """The power at each frequency over that around it: 1 on average, where there is no season."""
    changes = np.diff(values)
    changes = (changes - changes.mean()) / changes.std()
    changes = changes.clip(-4, 4)
    power = np.square(np.abs(np.fft.rfft(changes - changes.mean(), size)))
    power += 1e-6 * power.mean()
    width = 14 * size // len(changes)
    edges = [0]
    while edges[-1] + 1.5 * width < len(power):
        edges.append(edges[-1] + max(width, edges[-1] // 4))
    edges = [*(edge for edge in edges if edge == 0 or edge < len(power) - width / 2), len(power)]
    medians = [np.median(part) for part in np.split(power, edges[1:-1])]
    middles = np.add(edges[:-1], edges[1:]) / 2
    return power / np.exp(np.interp(np.arange(len(power)), middles, np.log(medians))) * np.log(2)


def _evidence(powers: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each season, that of its first few harmonics together, for the best number of them."""
    counts = np.maximum(np.cumsum(counted, axis=1), 1)
    softened = np.where(powers > 8, 8 + 8 * np.log(np.maximum(powers, 8) / 8), powers)  # many peaks beat one high one
    sums = np.maximum(np.cumsum(np.where(counted, softened, 0), axis=1), counts)
    return (sums - counts - counts * np.log(sums / counts)).max(axis=1)
