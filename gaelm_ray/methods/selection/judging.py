"""The left-out error of a subset of the columns, by an ELM whose input scales were evolved on all of them.

A dropped input is replaced by its least-squares estimate from the kept ones. So the layer loses only what the
subset does not know, and one of two correlated inputs can take over the other's scale.
"""

import numpy as np

from gaelm_ray.methods.ensemble.judging import LEAST_ENERGY, SOLVER, SearchRows
from gaelm_ray.methods.ensemble.smooth import PRECISIONS, Smooth
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.layer import respond
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.ridge import Hidden, ridge_for

ALPHA_FACTORS = (0.3, 3.0)  # on the evolved ridge; a subset takes the better
SHRINKAGE = 1e-4  # of the estimates of dropped inputs
LEAST_ERROR = 1e-6  # below this share of a constant's error, differences are rounding


class SubsetJudge:
    """A genome has a 1 for each column that is kept. Its error is a share of the error of a constant."""

    def __init__(self, training: Training, settings: MethodSettings, kind: Smooth, evolved: bytes) -> None:
        genome, narrow = np.frombuffer(evolved), kind.judge(training.derive(SearchRows, settings, kind.rows, False))
        self.sample, self.source, self.activation = narrow.sample, training.encoder.source, kind.activation
        self.columns = len(training.dataset.columns)
        self.layer, self.inputs = narrow.layer(genome, np.dtype(float)), narrow.inputs(genome)
        self.inputs[:-1] -= self.inputs[:-1].mean(axis=1, keepdims=True)
        self.scales, self.alpha = narrow.genes.scales(genome), narrow.genes.factor(genome, "alpha")
        centred = self.inputs[:-1].astype(float)
        self.covariance = centred @ centred.T / len(self.sample)
        constant = np.average(self.sample.targets, axis=1, weights=self.sample.roots**2)
        self.constant_losses = self._losses(constant[:, None])

    @np.errstate(all="ignore")
    def __call__(self, genomes: np.ndarray) -> np.ndarray:
        return np.array([self.error(genome[self.source] > 0) for genome in genomes])

    def error(self, kept: np.ndarray) -> float:
        """With the features `kept`. Over several targets it is the geometric mean, so a noisy one hides no other."""
        between = self.covariance[kept]
        estimates = np.linalg.solve(between[:, kept] + SHRINKAGE * np.eye(len(between)), between)
        layer = np.hstack([self.layer[:, :-1] @ estimates.T, self.layer[:, -1:]])
        for dtype in PRECISIONS:
            outputs = self._left_out(layer.astype(dtype), self.inputs[np.append(kept, True)].astype(dtype))
            if np.isfinite(outputs).all():
                break
        shares = [(self._losses(each) + 1e-12) / (self.constant_losses + 1e-12) for each in outputs]
        return float(np.fmin.reduce(np.exp(np.log(np.add(shares, LEAST_ERROR)).mean(axis=1))))

    def order(self) -> np.ndarray:
        """The columns, each the one that tells most about the scaled inputs beside those before it."""
        left, order = self.covariance.copy(), list[int]()
        for _ in range(self.columns):
            gains = np.square(left) @ np.square(self.scales) / (left.diagonal() + 100 * SHRINKAGE)
            by_column = np.bincount(self.source, gains, self.columns)
            by_column[order] = -1
            order.append(int(by_column.argmax()))
            for feature in np.flatnonzero(self.source == order[-1]):
                left -= np.outer(left[feature], left[feature]) / (left[feature, feature] + SHRINKAGE)
        return np.array(order)

    def _left_out(self, layer: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
        hidden = Hidden(lambda rows: respond(self.activation, layer[None], inputs[:, rows]), len(layer), layer.dtype)
        ridge = ridge_for(hidden, self.sample, SOLVER)
        alpha = self.alpha * max(ridge.energy[0], LEAST_ENERGY)
        return [ridge.outputs(alpha * factor)[0] for factor in ALPHA_FACTORS]

    def _losses(self, outputs: np.ndarray) -> np.ndarray:
        """For each target. An output for a class that lies beyond its 0 or 1, on the right side, is no error."""
        sample, classes = self.sample, self.sample.dataset.task == "classification"
        misses = (outputs.clip(0, 1) if classes else outputs) - sample.wanted
        squares = np.average(np.square(misses), axis=1, weights=sample.roots[sample.scored] ** 2)
        return squares.mean(keepdims=True) if classes else squares
