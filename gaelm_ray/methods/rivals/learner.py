"""One run of a rival. Unless `scale` says otherwise, it gets standardised inputs and targets."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.methods.calibration import sharpness
from gaelm_ray.methods.rivals.fitted import Classes, Rival, decision_values
from gaelm_ray.methods.rivals.problem import Learnt, Problem
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings


@dataclass(frozen=True)
class Learner:
    learn: Callable[[Problem], Learnt]
    seconds: Callable[[int, int, int], float]  # from the rows, features and outputs
    joint: bool = False  # one model takes all targets that are numbers
    folds: int = 3
    row_bytes: float = 0

    def fit(self, request: Request) -> Steps[Fit]:
        seed = int(request.rng.integers(2**31))
        return (yield from call(fit_rival, self.learn, self.joint, self.folds, request.settings, seed))

    def cost(self, settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
        return Cost(float(self.seconds(*shape)), 3e8 + shape.rows * (40 * shape.features + self.row_bytes))


def fit_rival(
    training: Training, learn: Callable[[Problem], Learnt], joint: bool, folds: int, settings: MethodSettings, seed: int
) -> Fit:
    from sklearn.exceptions import ConvergenceWarning

    dataset, scale = training.dataset, settings.scale or "standard"
    numbers = dataset.task == "regression"
    scaling = Scaling.fit(scale, training.features)
    target_scaling = Scaling.fit("standard" if numbers and scale != "none" else "none", dataset.targets)
    inputs, targets = scaling.transform(training.features), target_scaling.transform(dataset.targets)
    seen = [] if numbers else [np.unique(codes) for codes in targets.T.astype(np.intp)]
    if numbers:
        wanted = [targets] if joint else list(targets.T)
    else:
        wanted = [known.searchsorted(codes) for known, codes in zip(seen, targets.T, strict=True)]
    problems = [Problem(training, settings, inputs, each, seed, folds) for each in wanted]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        learnt = [
            learn(problem) if np.ptp(problem.targets, axis=0).any() else _constant(problem) for problem in problems
        ]
        classes = list(map(Classes, seen, map(_calibration, problems, learnt)))
    estimators = [each.estimator for each in learnt]
    record: dict[str, Any] = {"scaled": scale != "none"}
    if tuned := learnt[0].tuned:
        record |= {"tuned": dict(tuned), **learnt[0].validation}
    rival = Rival(training.encoder, scaling, dataset.target_columns, target_scaling, estimators, classes)
    return Fit(rival, record=record)


def _constant(problem: Problem) -> Learnt:
    from sklearn.dummy import DummyClassifier, DummyRegressor

    return Learnt(problem.fit(DummyClassifier() if problem.classes else DummyRegressor()))


def _calibration(problem: Problem, learnt: Learnt) -> float:
    """For a classifier that gives no probabilities, the factor that turns its left-out decision values into them."""
    from sklearn.base import clone

    if hasattr(learnt.estimator, "predict_proba") or not problem.folds:
        return 1.0
    by_fold = learnt.by_fold or [problem.fit(clone(learnt.estimator), fold.fit) for fold in problem.folds]
    classes, rows = problem.targets.max() + 1, np.concatenate([fold.scored for fold in problem.folds])
    values = [
        decision_values(estimator, problem.inputs[fold.scored], classes)
        for estimator, fold in zip(by_fold, problem.folds, strict=True)
    ]
    truth = 1.0 * (problem.targets[rows, None] == np.arange(classes))
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    return sharpness(np.vstack(values), truth, weights, len(rows))
