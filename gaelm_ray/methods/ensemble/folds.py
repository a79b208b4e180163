"""Folds for the members that have no formula for leaving a row out."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.training.sample import Sample

FOLDS = 5


class Folds(NamedTuple):
    fitted: np.ndarray  # folds × rows: each row's weight in each fit, which is 0 where it is left out
    judge: np.ndarray  # for each scored row, the fold that has not seen it

    def with_all_rows(self, sample: Sample) -> "Folds":
        """One more fit, which leaves nothing out."""
        return self._replace(fitted=np.vstack([self.fitted, np.square(sample.roots)], dtype=np.float32))


def folds_of(sample: Sample, rng: np.random.Generator) -> Folds | None:
    """The sample's own folds, or in place of leave-one-out, as few as leave out a fifth of the rows each."""
    scored = sample.scored
    if len(scored) < 2 * FOLDS:
        return None
    if sample.leave_one_out:
        count, order = -(-FOLDS * len(scored) // len(sample)), rng.permutation(len(scored))
        if sample.dataset.task == "classification":
            order = order[sample.dataset.targets[sample.scored_rows[order], 0].argsort(kind="stable")]
        judge, fitted = order.argsort() % count, np.ones((count, len(sample)), bool)
        fitted[judge, scored] = False
    else:
        sizes = [sum(rows.stop - rows.start for rows in trial.scored) for trial in sample.trials]
        judge, fitted = np.repeat(np.arange(len(sizes)), sizes), np.zeros((len(sizes), len(sample)), bool)
        for mask, trial in zip(fitted, sample.trials, strict=True):
            mask[np.r_[tuple(sample.segments[s] for s in trial.fit)]] = True
    return Folds((fitted * np.square(sample.roots)).astype(np.float32), judge)
