"""The left-out error of a subset of the columns, by an ELM whose input scales were evolved on all of them.

A dropped input is replaced by its estimate from the kept ones. So the layer loses only what the subset does not
know, and one of two correlated inputs can take over the other's scale.
"""

from typing import NamedTuple

import numpy as np

from gaelm_ray.data.units import units_of
from gaelm_ray.methods.ensemble.judging import LEAST_ENERGY, SOLVER, SearchRows
from gaelm_ray.methods.ensemble.smooth import PRECISIONS, Smooth
from gaelm_ray.methods.intervals import independent_rows
from gaelm_ray.methods.selection.substitutes import Substitutes
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.layer import layer_of, respond
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.ridge import Hidden, ridge_for

ALPHA_FACTORS = (0.3, 3.0)  # on the evolved ridge; a subset takes the better
LEAST_ERROR = 1e-6  # below this share of a constant's error, differences are rounding


class Scaled(NamedTuple):
    """An ELM and its evolved genome, in a form that can travel with a task."""

    settings: MethodSettings
    kind: Smooth
    genome: bytes


class SubsetJudge:
    """It takes masks of the columns. Each one's error is a share of the error of a constant."""

    def __init__(self, training: Training, scaled: Scaled) -> None:
        genome = np.frombuffer(scaled.genome)
        narrow = scaled.kind.judge(training.derive(SearchRows, scaled.settings, scaled.kind.rows, False))
        self.sample, self.source, self.activation = narrow.sample, training.encoder.source, narrow.activation
        self.layer, self.inputs = narrow.layer(genome, np.dtype(float)), narrow.inputs(genome)
        self.scales, self.alpha = narrow.genes.scales(genome), narrow.genes.factor(genome, "alpha")
        features = self.inputs[:-1]
        features -= features.mean(axis=1, keepdims=True)
        self.substitutes = Substitutes(features, self.source, len(units_of(self.sample.dataset).first_rows))
        constant = np.average(self.sample.targets, axis=1, weights=self.sample.roots**2)
        self.constant_losses = self._losses(constant[:, None])

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        return np.array([np.fmin.reduce(list(map(self._error, self.left_out(mask)))) for mask in masks])

    @np.errstate(all="ignore")
    def left_out(self, mask: np.ndarray) -> list[np.ndarray]:
        """Outputs × scored rows, for each of `ALPHA_FACTORS`."""
        kept = mask[self.source] > 0
        weights, inputs = self.substitutes.folded(self.layer[:, :-1], kept), self.inputs[np.append(kept, True)]
        for dtype in PRECISIONS:
            outputs = self._solve(layer_of(weights, self.layer[:, -1], dtype), inputs.astype(dtype, copy=False))
            if np.isfinite(outputs).all():
                break
        return outputs

    def _solve(self, layer: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
        hidden = Hidden(lambda rows: respond(self.activation, layer[None], inputs[:, rows]), len(layer), layer.dtype)
        ridge = ridge_for(hidden, self.sample, SOLVER)
        alpha = self.alpha * max(ridge.energy[0], LEAST_ENERGY)
        return [ridge.outputs(alpha * factor)[0] for factor in ALPHA_FACTORS]

    def _error(self, outputs: np.ndarray) -> float:
        """Over several numeric targets it is the geometric mean, so that a noisy one hides no other."""
        shares = (self._losses(outputs) + 1e-12) / (self.constant_losses + 1e-12)
        return float(np.exp(np.log(shares + LEAST_ERROR).mean()))

    def _losses(self, outputs: np.ndarray) -> np.ndarray:
        """For each numeric target, or one for all classes. There, an output beyond 0 or 1 counts as that."""
        sample, classes = self.sample, self.sample.dataset.task == "classification"
        misses = (outputs.clip(0, 1) if classes else outputs) - sample.wanted
        squares = np.average(np.square(misses), axis=1, weights=sample.roots[sample.scored] ** 2)
        return squares.mean(keepdims=True) if classes else squares


def likeliest_first(training: Training, scaled: Scaled) -> np.ndarray:
    judge = training.derive(SubsetJudge, scaled)
    return judge.substitutes.order(judge.scales, len(training.dataset.columns))


def dependence(training: Training, scaled: Scaled, mask: np.ndarray) -> float:
    """How many of the scored rows are worth one independent row."""
    judge = training.derive(SubsetJudge, scaled)
    sample, residuals = judge.sample, np.nan_to_num(judge.sample.wanted - judge.left_out(mask)[-1])
    return len(sample.scored) / independent_rows(sample.dataset, sample.scored_rows, residuals.T)
