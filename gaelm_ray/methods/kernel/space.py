"""Training rows as a kernel sees them, and the kernel's matrix on them."""

from dataclasses import replace

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.views import fit_views
from gaelm_ray.methods.kernel.genes import Tuning
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.kernel import as_centres, as_points, likeness
from gaelm_ray.settings.custom import Custom

SINGLE_ALPHA = 2e-4  # below this, the rounding of a float32 kernel competes with the ridge
VARIANCE_ROWS = 2000
RANKS = 0.0
POWER = 2.0


class Space:
    """The features, standardised as for `ensemble` and centred, before a tuning's scales."""

    def __init__(self, training: Training) -> None:
        view = training.derive(fit_views, None).blend(RANKS)
        assert view.levels is not None
        viewed = view.transform(training.features[:: len(training.dataset) // VARIANCE_ROWS + 1])
        self.view, self.source = replace(view, levels=view.levels - viewed.mean(axis=0)), training.encoder.source
        self.variances = viewed.var(axis=0)

    def factors(self, tuning: Tuning) -> np.ndarray:
        """On each feature."""
        scales = np.exp(tuning.log_scales)[self.source]
        return scales / (np.sqrt(self.variances @ np.square(scales)) or 1) / tuning.width

    def scaling(self, tuning: Tuning) -> Scaling:
        return replace(self.view, levels=self.view.levels * self.factors(tuning))


class Rows:
    """At most `limit` of the distinct training rows, with their validation and loss."""

    def __init__(self, training: Training, limit: int, fitness: str = "loo", loss: str | Custom = "auto") -> None:
        self.space, self.sample = training.derive(Space), ScoredSample(training, limit, fitness, loss)
        self.viewed = self.space.view.transform(self.sample.features(slice(None)))

    def points(self, tuning: Tuning) -> np.ndarray:
        return self.viewed * self.space.factors(tuning)

    def kernel(self, tuning: Tuning) -> np.ndarray:
        """With each side times the root weights, in the precision that the tuning's ridge needs."""
        points = self.points(tuning).astype(precision(tuning))
        squares = as_points(points) @ as_centres(points).T
        np.fill_diagonal(squares, 0)
        kernel = likeness(squares, POWER)
        if self.sample.dataset.weights is not None:
            roots = self.sample.roots.astype(kernel.dtype)
            kernel *= roots
            kernel *= roots[:, None]
        return kernel


def alpha_of(tuning: Tuning) -> float:
    """The energy is the variance of the kernel's nodes, for two rows at the mean squared distance of 2."""
    return float(tuning.ridge * -np.expm1(-2 / tuning.width**2))


def precision(tuning: Tuning) -> np.dtype:
    return np.dtype(np.float32 if alpha_of(tuning) >= SINGLE_ALPHA else np.float64)
