"""The training rows that one step works on, and how it is validated."""

from dataclasses import replace

import numpy as np

from gaelm_ray.data.targets import Coding, fit_coding
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.custom import Custom
from gaelm_ray.training.losses import make_loss
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.validation import scheme_for

SCORED_ROWS = 4000


def coding_of(training: Training) -> Coding:
    return fit_coding(training.dataset, "standard")


class ScoredSample(Sample):
    """At most `limit` training rows, whose places are in `rows`, with their loss. Their weights average 1."""

    def __init__(self, training: Training, limit: int, fitness: str, loss: str | Custom) -> None:
        dataset, rng = training.dataset, training.rng()
        rows = np.arange(len(dataset))
        if len(dataset) > limit:
            rows = np.sort(rng.choice(rows, limit, replace=False))
            dataset = dataset.take(rows)
        if dataset.weights is not None:
            dataset = replace(dataset, weights=dataset.weights / dataset.weights.mean())
        scheme = scheme_for(dataset, fitness if len(dataset) > 1 else "train", rng)
        super().__init__(dataset, training.derive(coding_of), scheme, SCORED_ROWS, rng)
        self.rows = rows[self.order]
        if loss == "auto":
            loss = "hinge" if dataset.task == "classification" else "mse"
        self._loss = make_loss(loss, self)

    def loss(self, outputs: np.ndarray) -> float:
        """From outputs × scored rows. Infinite where they are not finite."""
        return float(self._loss(outputs[None])[0]) if np.isfinite(outputs).all() else np.inf

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Each line less its weighted mean, times the root weights."""
        roots = self.roots.astype(values.dtype)
        result = values - (values @ (roots * roots / (roots @ roots)))[:, None]
        return result if self.dataset.weights is None else result * roots
