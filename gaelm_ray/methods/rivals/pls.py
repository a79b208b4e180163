"""Partial least squares. For classes it is PLS-DA: a regression on the one-hot classes, whose largest output wins."""

from dataclasses import dataclass

import numpy as np

from gaelm_ray.methods.rivals.problem import Learnt, Problem

MOST_COMPONENTS = 30


@dataclass(frozen=True, eq=False)
class Components:
    """The first k components of a fit are the fit with k, so one fit serves every count."""

    input_mean: np.ndarray
    output_mean: np.ndarray
    rotations: np.ndarray  # features × components
    loadings: np.ndarray  # components × outputs
    classes_: np.ndarray | None  # every class of the training rows, by its code

    def first(self, count: int) -> "Components":
        rotations, loadings = self.rotations[:, :count], self.loadings[:count]
        return Components(self.input_mean, self.output_mean, rotations, loadings, self.classes_)

    def decision_function(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs - self.input_mean) @ self.rotations @ self.loadings + self.output_mean

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        outputs = self.decision_function(inputs)
        return outputs if self.classes_ is None else outputs.argmax(axis=1)


def learn(problem: Problem) -> Learnt:
    """The count of components has the least squared error over the folds."""
    classes = np.arange(problem.targets.max() + 1) if problem.classes else None
    outputs = problem.targets if classes is None else 1.0 * (problem.targets[:, None] == classes)
    by_fold = [_components(problem, outputs, fold.fit, classes, MOST_COMPONENTS) for fold in problem.folds]
    counts = range(1, max((len(fitted.loadings) for fitted in by_fold), default=0) + 1)
    losses = np.zeros(max(1, len(counts)))
    for fitted, fold in zip(by_fold, problem.folds, strict=True):
        for count in counts:
            misses = fitted.first(count).decision_function(problem.inputs[fold.scored]) - outputs[fold.scored]
            losses[count - 1] += problem.mean(np.square(misses).sum(axis=1), fold.scored)
    best = int(losses.argmin()) + 1
    whole = _components(problem, outputs, np.arange(len(outputs)), classes, best)
    tuned = {"components": len(whole.loadings)} if by_fold else {}
    return Learnt(whole, tuned, problem.validation, [fitted.first(best) for fitted in by_fold])


def _components(
    problem: Problem, outputs: np.ndarray, rows: np.ndarray, classes: np.ndarray | None, most: int
) -> Components:
    from sklearn.cross_decomposition import PLSRegression

    inputs, outputs = problem.inputs[rows], outputs[rows]
    input_mean, output_mean = problem.mean(inputs, rows), problem.mean(outputs, rows)
    inputs, outputs = inputs - input_mean, outputs - output_mean
    # Past the rank, as with one-hot columns, a component would be made of rounding errors.
    count = min(most, int(np.linalg.matrix_rank(inputs, rtol=1e-7)))
    if not count or not np.abs(inputs.T @ outputs).max() > 1e-9:
        no_rotations, no_loadings = np.empty((inputs.shape[1], 0)), np.empty((0, outputs.shape[1]))
        return Components(input_mean, output_mean, no_rotations, no_loadings, classes)
    if problem.weights is not None:  # it takes no weights, and centres again: with their mirror images, rows stay put
        roots = np.sqrt(problem.weights[rows])[:, None]
        inputs, outputs = (np.vstack([roots * values, -roots * values]) for values in (inputs, outputs))
    fitted = PLSRegression(count, scale=False).fit(inputs, outputs)
    return Components(input_mean, output_mean, fitted.x_rotations_, fitted.y_loadings_.T, classes)
