"""How far a set of inputs lies from the table's rows.

Each column counts in its standard deviations, and for less the less it moves the model. A direction in which the rows
hardly vary, as where two columns go together, counts once more in its own deviation. Distances are then given in units
of the table's spacing.

Where the rows come in clusters, a model's error grows fast between them, and the spacing is the median distance from a
row to the next. The more of its ranges a table fills, the more the spacing grows towards one that takes in the corners.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import NearestNeighbors

from gaelm_ray.data.dataset import Column

LEAST_WEIGHT = 0.2
THIN, THINNEST = 0.3, 0.02  # deviations along an axis of the standardised columns
ROWS_A_COLUMN = 3  # with fewer, thin axes come by chance
LEAST_SPACING = 0.1
WIDE_GAP = 0.95  # a quantile of the distances from a row to the next
CORNERS = 2.0  # a corner of the ranges has rows on one side only, and so lies this much further from them
MOST_ROWS, PROBES = 20_000, 1000


class Nearness:
    """`anywhere` holds inputs that were drawn evenly from all that the columns can be."""

    def __init__(
        self,
        columns: Sequence[Column],
        rows: np.ndarray,
        importances: np.ndarray,
        anywhere: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.rows = rows
        self._weights = np.maximum(np.sqrt(importances / (importances.max() or 1)), LEAST_WEIGHT)
        self._numbers = np.array([column.kind != "category" for column in columns])
        self._levels = {index: np.unique(rows[:, index]) for index in np.flatnonzero(~self._numbers)}
        numbers = rows[:, self._numbers]
        self._center, varying = numbers.mean(axis=0), np.ptp(numbers, axis=0) > 0
        self._unit = np.where(varying, numbers.std(axis=0), np.abs(self._center) + (self._center == 0))
        self._thin = _thin_axes((numbers - self._center) / self._unit, varying)
        drawn = rows[rng.permutation(len(rows))[:MOST_ROWS]]
        distinct = self._embedded(np.unique(drawn, axis=0))
        self._index = NearestNeighbors().fit(distinct)
        gaps = self._index.kneighbors(rng.permutation(distinct)[:PROBES], min(2, len(distinct)))[0][:, -1]
        usual, wide = np.quantile(gaps, [0.5, WIDE_GAP])
        filled = np.mean(self._index.kneighbors(self._embedded(anywhere), 1)[0] <= wide)
        self._spacing = max(usual + filled * (CORNERS * wide - usual), LEAST_SPACING)

    def distances(self, values: np.ndarray) -> np.ndarray:
        """To the nearest of at most `MOST_ROWS` rows."""
        return self._index.kneighbors(self._embedded(values), 1)[0][:, 0] / self._spacing

    def nearest(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of all rows, the first that is nearest to each of a few `values`, and its distance."""
        points, blocks = self._embedded(values), np.array_split(self.rows, len(self.rows) // MOST_ROWS + 1)
        by_block = [[np.linalg.norm(rows - point, axis=1) for point in points] for rows in map(self._embedded, blocks)]
        distances = np.hstack(by_block) / self._spacing
        return distances.argmin(axis=1), distances.min(axis=1)

    def _embedded(self, values: np.ndarray) -> np.ndarray:
        """Another category is two deviations away, as the other of two equally common numbers is."""
        standardised = (values[:, self._numbers] - self._center) / self._unit
        categories = [
            (values[:, [index]] == levels) * self._weights[index] * np.sqrt(2) for index, levels in self._levels.items()
        ]
        return np.hstack([standardised * self._weights[self._numbers], standardised @ self._thin, *categories])


def _thin_axes(standardised: np.ndarray, varying: np.ndarray) -> np.ndarray:
    """Columns × axes, each stretched until the rows deviate along it by `THIN`."""
    if len(standardised) < ROWS_A_COLUMN * len(varying):
        return np.empty((len(varying), 0))
    variances, axes = np.linalg.eigh(standardised.T @ standardised / len(standardised) + np.diag(~varying))
    thin = variances < THIN**2
    return axes[:, thin] * THIN / np.sqrt(np.maximum(variances[thin], THINNEST**2))
