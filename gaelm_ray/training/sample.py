"""Training rows and their targets, laid out for a ridge."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.targets import Coding
from gaelm_ray.training.validation import Scheme


class Trial(NamedTuple):
    """A fold: the segments that fit β, and the rows that score it."""

    fit: tuple[int, ...]
    scored: list[slice]


class Sample:
    """The rows of `dataset` in `order`, in which each segment of the scheme is a slice, with its scored rows first.

    Arrays have a column for each row, and every slice or index here but `order` counts in that order. Where the
    scheme scores more than `most_scored` rows, `rng` chooses among them.
    """

    def __init__(
        self, dataset: Dataset, coding: Coding, scheme: Scheme, most_scored: int, rng: np.random.Generator
    ) -> None:
        self.dataset, self.coding, self.leave_one_out = dataset, coding, scheme.leave_one_out
        self.record = {"validation": scheme.kind, "folds": len(scheme.folds)}  # for a run's record
        segments = list(scheme.segments)
        self.segments = [slice(*ends) for ends in pairwise(accumulate(map(len, segments), initial=0))]
        share = min(1, most_scored / sum(len(segments[s]) for fold in scheme.folds for s in fold.scored))
        self.trials = [Trial(fold.fit, []) for fold in scheme.folds]
        self.scored_ends = [rows.start for rows in self.segments]  # where each segment's scored rows stop
        for fold, trial in zip(scheme.folds, self.trials, strict=True):
            for s in fold.scored:
                count = max(1, round(share * len(segments[s])))
                segments[s] = _some_first(segments[s], count, rng)
                self.scored_ends[s] += count
                trial.scored.append(slice(self.segments[s].start, self.scored_ends[s]))
        self.order = np.concatenate(segments)
        self.scored = np.concatenate([np.arange(rows.start, rows.stop) for _, parts in self.trials for rows in parts])
        self.targets = np.ascontiguousarray(coding.encode(dataset.targets[self.order]).T, float)
        self.wanted = self.targets.take(self.scored, axis=1)
        self.roots = (
            np.ones(len(self)) if dataset.weights is None else np.sqrt(dataset.weights[self.order], dtype=float)
        )

    def __len__(self) -> int:
        return len(self.order)

    @property
    def everything(self) -> tuple[int, ...]:
        """All the segments."""
        return tuple(range(len(self.segments)))

    @property
    def scored_rows(self) -> np.ndarray:
        """Their places in `dataset`."""
        return self.order[self.scored]


def _some_first(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    if count >= len(rows):
        return rows
    chosen = np.zeros(len(rows), bool)
    chosen[rng.choice(len(rows), count, replace=False)] = True
    return np.concatenate([rows[chosen], rows[~chosen]])
