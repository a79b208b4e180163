"""How each rival is set up and tuned, and about how long it takes."""

from functools import partial
from itertools import product

import numpy as np

from gaelm_ray.methods.rivals import pls
from gaelm_ray.methods.rivals.learner import Learner
from gaelm_ray.methods.rivals.problem import Learnt, Problem, log_loss, misclassified, squared_error, tune
from gaelm_ray.settings.estimator import fresh_estimator
from gaelm_ray.training.validation import allows_leave_one_out

SVM_C = (0.3, 3, 30)
SVM_GAMMA_TIMES_FEATURES = (0.1, 0.4, 1.6)
RIDGE_ALPHAS = np.logspace(-4, 6, 21)
LOGISTIC_C = np.logspace(-3, 3, 7)


def _linear(problem: Problem) -> Learnt:
    from sklearn.linear_model import LogisticRegression, RidgeCV

    if problem.classes:
        candidates = [{"C": float(c)} for c in LOGISTIC_C]
        return tune(problem, partial(LogisticRegression, max_iter=500), candidates, log_loss)
    if allows_leave_one_out(problem.training.dataset) or not problem.folds:
        ridge, validation = RidgeCV(RIDGE_ALPHAS, alpha_per_target=True), {"validation": "leave_one_out"}
    else:
        ridge, validation = (
            RidgeCV(RIDGE_ALPHAS, cv=problem.folds, scoring="neg_mean_squared_error"),
            problem.validation,
        )
    problem.fit(ridge)
    return Learnt(ridge, {"alpha": float(np.median(ridge.alpha_))}, validation)


def _forest(problem: Problem) -> Learnt:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if problem.classes else RandomForestRegressor
    return Learnt(problem.fit(kind(random_state=problem.seed)))


def _boosting(problem: Problem) -> Learnt:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingClassifier if problem.classes else HistGradientBoostingRegressor
    lone_row = problem.classes and np.bincount(problem.targets).min() < 2  # cannot be stratified
    return Learnt(problem.fit(kind(random_state=problem.seed, early_stopping=False if lone_row else "auto")))


def _svm(problem: Problem) -> Learnt:
    from sklearn.svm import SVC, SVR

    features = problem.inputs.shape[1]
    candidates = [{"C": c, "gamma": gamma / features} for c, gamma in product(SVM_C, SVM_GAMMA_TIMES_FEATURES)]
    if problem.classes:
        return tune(problem, SVC, candidates, misclassified)
    return tune(problem, SVR, candidates, squared_error)


def _mlp(problem: Problem) -> Learnt:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    kind = MLPClassifier if problem.classes else MLPRegressor
    return Learnt(problem.fit(kind(max_iter=500, random_state=problem.seed)))


def _own(problem: Problem) -> Learnt:
    assert problem.settings.estimator
    return Learnt(problem.fit(fresh_estimator(problem.settings.estimator, problem.seed)))


LINEAR = Learner(_linear, lambda rows, features, outputs: 0.02 + 3e-7 * rows * features, joint=True, folds=5)
PLS = Learner(pls.learn, lambda rows, features, outputs: 0.02 + 1e-6 * rows * features, joint=True, folds=5)
FOREST = Learner(
    _forest, lambda rows, features, outputs: 0.06 + 1.5e-6 * rows * np.log2(rows + 1) * features**0.75, row_bytes=1e4
)
BOOSTING = Learner(
    _boosting, lambda rows, features, outputs: outputs * (0.02 + min(rows, 1000) * 6e-5 + 1.5e-7 * rows * features)
)
SVM = Learner(_svm, lambda rows, features, outputs: 0.05 + rows**2 * (features + 20) * 1.2e-8)
MLP = Learner(_mlp, lambda rows, features, outputs: 0.05 + rows * (features + 100) * 3e-6)
OWN = Learner(_own, BOOSTING.seconds)  # a guess, which the pool corrects by the time that it measures
