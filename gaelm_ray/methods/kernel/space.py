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
from gaelm_ray.training.kernel_ridge import KernelRidge

SINGLE_ALPHA = 2e-7  # for each row; below this, the rounding of a float32 kernel competes with the ridge
MOMENT_ROWS = 2000


class Space:
    """The features in the ensemble's plain view, centred so that float32 keeps the digits of their distances."""

    def __init__(self, training: Training) -> None:
        views, features = training.derive(fit_views, None), training.features
        if len(features) > MOMENT_ROWS:
            features = features[training.rng().integers(len(features), size=MOMENT_ROWS)]
        viewed = views.blend(0).transform(features)
        self.levels, self.variances = views.plain - viewed.mean(axis=0), viewed.var(axis=0)
        self.view, self.source = replace(views.scaling, levels=self.levels), training.encoder.source

    def factors(self, tuning: Tuning) -> np.ndarray:
        """On each viewed feature, so that the kernel is exp(−distance²)."""
        scales = np.exp(tuning.log_scales)[self.source]
        return scales / ((np.sqrt(self.variances @ np.square(scales)) or 1) * tuning.width)

    def scaling(self, tuning: Tuning) -> Scaling:
        return replace(self.view, levels=self.levels * self.factors(tuning))


class KernelRows:
    """At most `limit` of the distinct training rows, with their validation and their loss."""

    def __init__(self, training: Training, limit: int, fitness: str, loss: str | Custom) -> None:
        self.space, self.sample = training.derive(Space), ScoredSample(training, limit, fitness, loss)
        self._viewed = self.space.view.transform(self.sample.features(slice(None)))

    def points(self, tuning: Tuning) -> np.ndarray:
        return self._viewed * self.space.factors(tuning)

    def kernel(self, tuning: Tuning) -> np.ndarray:
        """With each side times the root weights."""
        points = self.points(tuning).astype(precision(tuning, len(self.sample)), copy=False)
        squares = as_points(points) @ as_centres(points).T
        np.fill_diagonal(squares, 0)
        kernel = likeness(squares)
        if self.sample.dataset.weights is not None:
            roots = self.sample.roots.astype(kernel.dtype)
            kernel *= roots
            kernel *= roots[:, None]
        return kernel

    def ridge(self, tuning: Tuning) -> KernelRidge:
        return KernelRidge(self.kernel(tuning), self.sample, intercept=True)


def precision(tuning: Tuning, rows: int) -> np.dtype:
    return np.dtype(np.float32 if tuning.alpha >= SINGLE_ALPHA * rows else np.float64)
