"""What each input column held in the training rows."""

from dataclasses import dataclass

import numpy as np

from gaelm_ray.data.encoding import Encoder

ROUNDING = 1e-7  # of a range; a value that has been through float32 or a text file may move this much
FURTHEST = 1e6  # ranges


@dataclass(frozen=True, eq=False)
class Ranges:
    """NaN for a column that had no value."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, inputs: np.ndarray) -> "Ranges":
        return cls(np.fmin.reduce(inputs), np.fmax.reduce(inputs))

    def excess(self, inputs: np.ndarray, encoder: Encoder) -> np.ndarray:
        """Rows × columns: how many ranges each cell lies past its column's, and 0 for one inside it or missing.

        An unseen category counts as 1, and so does another value in a column that was constant.
        """
        with np.errstate(all="ignore"):
            past, span = np.maximum(self.low - inputs, inputs - self.high), self.high - self.low
            outside = past > ROUNDING * np.where(span > 0, span, np.abs(self.high))
            excess = np.where(outside, np.where(span > 0, np.minimum(past / span, FURTHEST), 1), 0)
        for index, column in enumerate(encoder.columns):
            if column.kind == "category":
                seen = encoder.level[encoder.source == index]
                excess[:, index] = ~np.isnan(inputs[:, index]) & ~np.isin(inputs[:, index], seen[seen >= 0])
        return excess
