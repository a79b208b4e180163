"""How far the truth may lie from a prediction, row by row.

A row's scale is the product of three factors: one follows the prediction, one the inputs, and one how unlike the
training rows it is. An interval reaches a quantile of the left-out residuals, in that scale, to either side.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from gaelm_ray.model.layer import layer_inputs, respond

STRAIGHT = 2.5  # deviations of an input, past which the scale no longer follows it


@dataclass(frozen=True, eq=False)
class Probe:
    """A small layer of sines on the inputs that matter most. A row's leverage in it is high away from the data."""

    features: np.ndarray  # their indices
    center: np.ndarray
    factor: np.ndarray
    layer: np.ndarray  # nodes × (features + 1)
    whitening: np.ndarray  # nodes × nodes

    def standardised(self, features: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return ((features[:, self.features] - self.center) * self.factor).clip(-1e6, 1e6)

    def values(self, standardised: np.ndarray) -> np.ndarray:
        """Nodes × rows."""
        return respond("sine", self.layer, layer_inputs(standardised, np.float64))

    def leverages(self, standardised: np.ndarray) -> np.ndarray:
        return np.square(self.whitening @ self.values(standardised)).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Spread:
    """Each array has a column for each target."""

    knots: np.ndarray  # predictions, rising
    levels: np.ndarray  # the log of the scale at each knot
    slopes: np.ndarray  # of the log of the scale, by `scale_terms`
    below: np.ndarray  # evenly spaced quantiles of the scaled residuals' sizes, where the truth lay below
    above: np.ndarray
    reach: np.ndarray  # for each input column, the deviation that is added one range past its end
    floor: np.ndarray  # one line: 0 for a target that was never negative, and otherwise minus infinity

    def margins(
        self, level: float, predicted: np.ndarray, standardised: np.ndarray, leverages: np.ndarray, excess: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From the predictions down to the intervals' lower ends, and up to their upper ends."""
        by_prediction = np.column_stack(list(map(np.interp, predicted.T, self.knots.T, self.levels.T)))
        scales = np.exp(by_prediction + scale_terms(standardised) @ self.slopes) * np.sqrt(1 + leverages)[:, None]
        down, up = (scales * quantile(sizes, level) for sizes in (self.below, self.above))
        down = np.where(predicted >= self.floor, np.minimum(down, predicted - self.floor), down)
        unknown = NormalDist().inv_cdf(0.5 + level / 2) * (excess @ self.reach)
        return np.hypot(down, unknown), np.hypot(up, unknown)


def scale_terms(standardised: np.ndarray) -> np.ndarray:
    held = standardised.clip(-STRAIGHT, STRAIGHT)
    return np.hstack([held, np.abs(held)])


def quantile(sizes: np.ndarray, level: float) -> np.ndarray:
    """Line k of n holds the quantile k / (n + 1). Past the last, the tail is taken to be exponential."""
    count = len(sizes)
    place = level * (count + 1)
    if place >= count:
        return sizes[-1] * np.log1p(-level) / -np.log(count + 1)
    before, part = int(place), place % 1
    return (sizes[before - 1] if before else 0) * (1 - part) + sizes[before] * part
