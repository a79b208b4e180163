"""What an island asks about a genome: its loss, and which way is downhill.

The loss is the error on left-out rows, raised by the genome's penalty. The slope is that of a smoother
stand-in, minus the log evidence of ridge regression. With K = HHᵀ + αI over n rows, it is

    (n − 1)/2 · log tr(T K⁻¹ Tᵀ) + 1/2 · log det K,

once the intercept has been projected out. The slope only proposes children: selection is by the loss.

α is relative to a layer's energy, the summed variance of its nodes, so that it means the same at every width.
"""

import numpy as np

from gaelm_ray.methods.ensemble.genes import Genes
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.views import fit_views
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.layer import layer_inputs
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.solvers import Cholesky

SINGLE_ALPHA = 1.5e-4  # below this, the rounding of a float32 kernel competes with the ridge
LEAST_ENERGY = 1e-9
SOLVER = Cholesky(intercept=True, single_floor=2e-6)


def precision(alpha: float) -> np.dtype:
    return np.dtype(np.float32 if alpha >= SINGLE_ALPHA else np.float64)


class SearchRows:
    """The rows of a search in both views, as a layer takes them."""

    def __init__(self, training: Training, settings: MethodSettings, limit: int, logged: bool = False) -> None:
        self.sample = ScoredSample(training, limit, settings.fitness, settings.loss, logged)
        views, features = training.derive(fit_views, settings.scale), self.sample.features(slice(None))
        self.plain, self.ranked = (layer_inputs(views.blend(share).transform(features), np.float32) for share in (0, 1))
        self.change = (self.ranked - self.plain)[:-1]


class Judge:
    """A kind of member gives `left_out` and `evidence_slope`."""

    def __init__(self, rows: SearchRows, genes: Genes) -> None:
        self.rows, self.sample, self.genes = rows, rows.sample, genes

    @np.errstate(all="ignore")
    def __call__(self, genomes: np.ndarray) -> np.ndarray:
        errors = np.array([self.sample.loss(self.left_out(genome)) for genome in genomes])
        return errors * np.exp(2 * np.sign(errors) * self.genes.penalties(genomes) / len(self.sample))

    @np.errstate(all="ignore")
    def slope(self, genome: np.ndarray) -> np.ndarray:
        """Zero where there is none, as for a constant target."""
        total = self.evidence_slope(genome) + self.genes.penalty_slope(genome)
        return total if np.isfinite(total).all() else np.zeros(len(genome))

    def left_out(self, genome: np.ndarray) -> np.ndarray:
        """Outputs × scored rows."""
        raise NotImplementedError

    def evidence_slope(self, genome: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def inputs(self, genome: np.ndarray) -> np.ndarray:
        inputs = self.rows.plain.copy()
        inputs[:-1] += self.rows.change * genome[self.genes.at["ranks"], None].astype(np.float32)
        return inputs

    def back_to_genes(self, genome: np.ndarray, inputs: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """The slope by the genes, from `pull`, the slope by (I + R) (scales · inputs). Both are features × rows."""
        at, scales, result = self.genes.at, self.genes.scales(genome), np.zeros(len(genome))
        unrotated = self.genes.rotate(genome, pull.T).T
        result[at["scales"]] = np.einsum("fr,fr->f", unrotated, inputs) * scales
        result[at["ranks"]] = np.einsum("fr,fr->f", unrotated, self.rows.change) * scales
        result[at["steepness"]] = result[at["scales"]].sum()
        if len(genome[at["rotation"]]):
            result[at["rotation"]] = (pull @ inputs.T * scales).ravel()
        return result
