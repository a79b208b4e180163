"""Which trends the training rows support, to be carried past the end of each input's range.

An additive model takes the other inputs' effects out of the target. What is left is a line along one input, and
perhaps a curve about that line. A slope is carried only if it predicts left-out edge rows better than staying level.
"""

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.methods.ensemble.merging import distinct_rows
from gaelm_ray.methods.ensemble.sample import coding_of
from gaelm_ray.methods.intervals import independent_rows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.trend import Trend

FEWEST_ROWS, MOST_ROWS, MOST_FEATURES = 6, 2000, 24
WAVES = 10  # cosines of an input's ranks, which make its curve
CURVE_RIDGE = 3.0  # in rows
CLEAR = 3.5  # standard errors, by which a line must differ from level
STRETCHES = 12
SATURATED = 0.3  # an S-shaped curve has levelled off where its slope is below this share of its line's
NEARLY_STRAIGHT = 0.05  # a curve's variance over its line's


def fit_trend(training: Training) -> Trend | None:
    """None where no input has one."""
    distinct = training.derive(distinct_rows)
    dataset, rows = distinct.dataset, np.arange(len(distinct.dataset))
    if dataset.task != "regression" or len(rows) < FEWEST_ROWS:
        return None
    if len(rows) > MOST_ROWS:
        rows = np.sort(training.rng().choice(rows, MOST_ROWS, replace=False))
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows] / dataset.weights[rows].mean()
    scaling = Scaling.fit("standard", distinct.features[rows], weights)
    inputs, targets = (
        scaling.transform(distinct.features[rows]),
        training.derive(coding_of).encode(dataset.targets[rows]),
    )
    targets -= np.average(targets, axis=0, weights=weights)
    likeness = np.abs(inputs.T @ (targets * weights[:, None])).max(axis=1)
    chosen = np.argsort(-likeness, kind="stable")[: min(MOST_FEATURES, len(rows) // 3)]
    additive = Additive(inputs[:, chosen], weights)
    slopes = np.zeros((2, inputs.shape[1], targets.shape[1]))
    for output, target in enumerate(targets.T):
        worth = independent_rows(dataset, rows, additive.residuals(target)[:, None])
        for k, left in additive.along_lines(target, worth).items():
            along = inputs[:, chosen[k]]
            slopes[:, chosen[k], output] = -edge_slope(-along, left, weights), edge_slope(along, left, weights)
    if not slopes.any():
        return None
    span = np.diff(np.quantile(distinct.features[rows], [0.05, 0.95], axis=0), axis=0)[0] / 0.9
    return Trend(training.features.min(axis=0), training.features.max(axis=0), span, *slopes * scaling.factor[:, None])


class Additive:
    """A line and a curve for each input, by weighted least squares. A curve is orthogonal to its own line."""

    def __init__(self, inputs: np.ndarray, weights: np.ndarray) -> None:
        self.weights, self.count = weights, inputs.shape[1]
        terms, owners, self.graded = [inputs], list(range(self.count)), []
        for k, column in enumerate(inputs.T):
            _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
            waves = max(0, min(WAVES, len(counts) - 2, len(inputs) // (4 * self.count)))
            ranks = (counts.cumsum() - counts / 2)[places] / len(inputs)
            curves = np.cos(np.pi * ranks[:, None] * np.arange(1, waves + 1))
            curves -= (weights @ curves + np.outer(column, (weights * column) @ curves)) / len(inputs)
            terms.append(curves)
            owners += [k] * waves
            self.graded.append(len(counts) > 2)
        self.terms, self.owners = np.hstack(terms), np.array(owners)
        ridge = np.where(np.arange(len(owners)) < self.count, 1e-8 * len(inputs), CURVE_RIDGE)
        self.inverse = np.linalg.inv((self.terms.T * weights) @ self.terms + np.diag(ridge))

    def residuals(self, target: np.ndarray) -> np.ndarray:
        return target - self.terms @ (self.inverse @ ((target * self.weights) @ self.terms))

    def along_lines(self, target: np.ndarray, worth: float) -> dict[int, np.ndarray]:
        """For each input with a clear line, the target less the others' parts. The rows are `worth` independent ones.

        The least clear line is dropped, again and again, so that of several like inputs the rest take its part.
        """
        inverse, lines, rows = self.inverse, list(range(self.count)), len(target)
        beta = inverse @ ((target * self.weights) @ self.terms)
        noise = self.weights @ np.square(self.residuals(target)) / max(rows - len(beta), 1) + 1e-12
        while lines:
            clarity = np.square(beta[lines]) / (inverse[lines, lines] * noise * rows / worth)
            if clarity.min() > CLEAR**2:
                break
            k = lines.pop(clarity.argmin())
            through = inverse[k] / inverse[k, k]
            beta, inverse = beta - through * beta[k], inverse - np.outer(through, inverse[k])
        residuals = target - self.terms @ beta
        return {
            k: residuals + self.terms[:, self.owners == k] @ beta[self.owners == k] for k in lines if self.graded[k]
        }


def edge_slope(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """The slope to carry past the largest x, or 0.

    A curve that swings about its line will go on doing so, and the line's slope is carried. One that bends
    has left the line for good, and the slope at its edge is carried.
    """
    order = x.argsort(kind="stable")
    x, y, weights = x[order], y[order], weights[order]

    def line(rows: slice) -> tuple[float, float]:
        """The slope, and the value at the last of the rows."""
        x_mean, y_mean = (weights[rows] @ values[rows] / weights[rows].sum() for values in (x, y))
        weighted = weights[rows] * (x[rows] - x_mean)
        slope = weighted @ (y[rows] - y_mean) / (weighted @ (x[rows] - x_mean) + 1e-12)
        return slope, y_mean + slope * (x[rows][-1] - x_mean)

    def start(share: float, before: int) -> int:
        """Of the rows from this quantile on, with at least one value more than those from `before` on."""
        return int(x.searchsorted(x[max(0, min(int(share * len(x)), before - 1))]))

    def beats_level(first: int, edge: int) -> bool:
        slope, end = line(slice(first, edge))
        level, carried = y[edge:] - end, y[edge:] - end - slope * (x[edge:] - x[edge - 1])
        return bool(weights[edge:] @ np.square(carried) < weights[edge:] @ np.square(level))

    whole, end = line(slice(None))
    crossings, size = _swings(y - end - whole * (x - x[-1]))
    outer = line(slice(start(0.8, start(1, len(x))), None))[0]
    gentle = size < NEARLY_STRAIGHT * whole**2 * x.var() and outer * whole > SATURATED * whole**2
    swinging = gentle if crossings == 3 else crossings != 2
    if swinging and (edge := start(0.65, len(x))) and beats_level(0, edge):
        return whole
    edge = start(0.85, len(x))
    first = start(0.6, start(1, edge))
    if not edge or not beats_level(first, edge):
        return 0.0
    inner = line(slice(first, edge))[0]
    return float(np.sign(whole) * np.clip(outer * np.sign(whole), 0, max(0, 2 * inner * np.sign(whole))))


def _swings(residuals: np.ndarray) -> tuple[int, float]:
    """How often the residuals' clear stretches change their sign, and the variance between stretches."""
    stretches = np.arange(len(residuals)) * min(STRETCHES, len(residuals) // 2) // len(residuals)
    counts = np.bincount(stretches)
    means = np.bincount(stretches, residuals) / counts
    errors = np.sqrt(np.mean(np.square(np.diff(residuals))) / 2 / counts)
    signs = np.sign(means[np.abs(means) > 2.5 * errors])
    return int(np.count_nonzero(np.diff(signs))), float(means.var())
