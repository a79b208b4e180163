"""Column-by-column scaling, fitted on training rows."""

from dataclasses import dataclass

import numpy as np

from gaelm_ray.data.rounding import only_rounding

LIMIT = 1e100  # keeps every later product finite


@dataclass(frozen=True, eq=False)
class Scaling:
    """`(values - center) * factor`. A column that is constant in training, but for rounding, has a factor of 0.

    With `knots`, each column then goes along straight lines through its knots and `levels`, and is level
    beyond the outer ones. `restore` does not undo that.
    """

    center: np.ndarray
    factor: np.ndarray
    knots: np.ndarray | None = None  # points × columns, never falling down a column
    levels: np.ndarray | None = None

    @classmethod
    def fit(cls, kind: str, values: np.ndarray, weights: np.ndarray | None = None) -> "Scaling":
        """`minmax` maps to [-1, 1], `standard` to mean 0 and variance 1, and `none` changes nothing."""
        if kind == "none":
            return cls(np.zeros(values.shape[1]), np.ones(values.shape[1]))
        low, high = values.min(axis=0), values.max(axis=0)
        half_span = np.where(only_rounding(values, low, high), 0, high / 2 - low / 2)
        minmax = cls(low / 2 + high / 2, _inverse(half_span))
        if kind == "minmax":
            return minmax
        unit = minmax.transform(values)  # moments of these neither overflow nor cancel
        mean = np.average(unit, axis=0, weights=weights)
        unit -= mean
        deviation = np.sqrt(np.average(np.square(unit, out=unit), axis=0, weights=weights))
        return cls(minmax.restore(mean), minmax.factor * _inverse(deviation))

    def transform(self, values: np.ndarray) -> np.ndarray:
        scaled = values - self.center
        with np.errstate(over="ignore"):
            scaled *= self.factor
        scaled.clip(-LIMIT, LIMIT, out=scaled)
        if self.knots is not None and self.levels is not None:
            for column, knots, levels in zip(scaled.T, self.knots.T, self.levels.T, strict=True):
                column[:] = np.interp(column, knots, levels)
        return scaled

    def restore(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.unit + self.center

    @property
    def unit(self) -> np.ndarray:
        """What a scaled 1 stands for."""
        return _inverse(self.factor)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 1e-308)
