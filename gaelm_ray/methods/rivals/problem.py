"""What a rival learns from, and the choice among its candidates by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.validation import Scheme, folded_scheme


class Fold(NamedTuple):
    fit: np.ndarray
    scored: np.ndarray


class Learnt(NamedTuple):
    """`tuned` has the values that were chosen, and `by_fold` the same model as fitted on each fold."""

    estimator: Any
    tuned: Mapping[str, float] = {}
    validation: Mapping[str, Any] = {}  # how they were chosen, as a run's record has it
    by_fold: Sequence[Any] = ()


@dataclass(frozen=True, eq=False)
class Problem:
    """`targets` holds numbers, in one column or several, or the codes from 0 of one target's classes."""

    training: Training
    settings: MethodSettings
    inputs: np.ndarray
    targets: np.ndarray
    seed: int
    fold_count: int

    @property
    def classes(self) -> bool:
        return self.training.dataset.task == "classification"

    @property
    def weights(self) -> np.ndarray | None:
        return self.training.dataset.weights

    @cached_property
    def scheme(self) -> Scheme:
        return folded_scheme(self.training.dataset, self.fold_count, self.training.rng())

    @cached_property
    def folds(self) -> list[Fold]:
        """Those whose rows hold more than one value of the target."""
        segments = self.scheme.segments
        folds = [
            Fold(np.concatenate([segments[s] for s in fold.fit]), segments[fold.scored[0]])
            for fold in self.scheme.folds
        ]
        return [fold for fold in folds if np.ptp(self.targets[fold.fit], axis=0).any()]

    @property
    def validation(self) -> dict[str, Any]:
        return {"validation": self.scheme.kind, "folds": len(self.folds)}

    def fit(self, estimator: Any, rows: np.ndarray | slice = slice(None)) -> Any:
        weighted = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        estimator.fit(self.inputs[rows], self.targets[rows], **weighted)
        return estimator

    def mean(self, losses: np.ndarray, rows: np.ndarray) -> Any:
        """Over `rows`, along the first axis."""
        return np.average(losses, axis=0, weights=None if self.weights is None else self.weights[rows])


Loss = Callable[[Any, np.ndarray, np.ndarray], np.ndarray]  # from a fitted estimator, inputs and targets, for each row


def tune(problem: Problem, make: Callable[..., Any], candidates: list[dict[str, float]], loss: Loss) -> Learnt:
    """`make(**candidate)` with the least mean loss over the folds, fitted on all rows. Of equals, the first."""
    if not problem.folds:
        return Learnt(problem.fit(make()))
    least, best, best_by_fold = np.inf, candidates[0], []
    for candidate in candidates:
        by_fold = [problem.fit(make(**candidate), fold.fit) for fold in problem.folds]
        losses = [
            problem.mean(loss(estimator, problem.inputs[fold.scored], problem.targets[fold.scored]), fold.scored)
            for estimator, fold in zip(by_fold, problem.folds, strict=True)
        ]
        if np.mean(losses) < least:
            least, best, best_by_fold = np.mean(losses), candidate, by_fold
    return Learnt(problem.fit(make(**best)), best, problem.validation, best_by_fold)


def squared_error(estimator: Any, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.square(estimator.predict(inputs) - targets)


def misclassified(estimator: Any, inputs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return estimator.predict(inputs) != codes


def log_loss(estimator: Any, inputs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A class that the estimator never saw costs the same with every candidate."""
    shares = (estimator.predict_proba(inputs) * (estimator.classes_ == codes[:, None])).sum(axis=1)
    return -np.log(np.maximum(shares, 1e-12))
