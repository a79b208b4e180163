"""The training rows that one step works on, and how it is validated."""

from dataclasses import replace

import numpy as np

from gaelm_ray.data.targets import ClassCoding, Coding, fit_coding
from gaelm_ray.methods.ensemble.merging import distinct_rows
from gaelm_ray.methods.searches import loss_name
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.custom import Custom
from gaelm_ray.training.losses import make_loss
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.validation import scheme_for

SCORED_ROWS = 4000


def coding_of(training: Training) -> Coding:
    return fit_coding(training.dataset, "standard")


def log_shifts(training: Training) -> np.ndarray:
    """What is added to each target before its logarithm is taken: nothing, unless it has zeros."""
    return np.array([0 if column.all() else np.median(column[column > 0]) / 5 for column in training.dataset.targets.T])


class ScoredSample(Sample):
    """At most `limit` of the distinct rows, whose places are in `rows`, with their loss. Their weights average 1."""

    def __init__(self, training: Training, limit: int, fitness: str, loss: str | Custom, logged: bool = False) -> None:
        dataset, self._features, _ = training.derive(distinct_rows)
        coding, rng = training.derive(coding_of), training.rng()
        if logged:
            dataset = replace(dataset, targets=np.log(dataset.targets + training.derive(log_shifts)))
            coding = fit_coding(dataset, "standard")
        rows = np.arange(len(dataset))
        if len(dataset) > limit:
            rows = np.sort(rng.choice(rows, limit, replace=False))
            dataset = dataset.take(rows)
        if dataset.weights is not None:
            dataset = replace(dataset, weights=dataset.weights / dataset.weights.mean())
        scheme = scheme_for(dataset, fitness if len(dataset) > 1 else "train", rng)
        super().__init__(dataset, coding, scheme, SCORED_ROWS, rng)
        self.rows = rows[self.order]
        if loss == "auto":
            loss = "hinge" if dataset.task == "classification" else "mse"
        self.loss_name = loss_name(loss, dataset.task)
        self._loss = make_loss(loss, self)

    def loss(self, outputs: np.ndarray) -> float:
        """From outputs × scored rows. Infinite where they are not finite."""
        return float(self._loss(outputs[None])[0]) if np.isfinite(outputs).all() else np.inf

    def features(self, rows: slice | np.ndarray) -> np.ndarray:
        return self._features[self.rows[rows]]

    def log_shares(self, outputs: np.ndarray) -> np.ndarray:
        """The logarithm of each class target's softmax. The last two axes are outputs × rows."""
        assert isinstance(self.coding, ClassCoding)
        logs = outputs.copy()
        for block in self.coding.blocks:
            own = logs[..., block, :]
            own -= own.max(axis=-2, keepdims=True)
            own -= np.log(np.exp(own.clip(min=-30)).sum(axis=-2, keepdims=True))
        return logs

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Each line less its weighted mean, times the root weights."""
        roots = self.roots.astype(values.dtype)
        result = values - (values @ (roots * roots / (roots @ roots)))[:, None]
        return result if self.dataset.weights is None else result * roots
