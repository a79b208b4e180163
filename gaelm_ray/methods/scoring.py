"""A fitted model's test on a table."""

from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.methods.importances import measure_importances
from gaelm_ray.methods.metrics import score
from gaelm_ray.methods.tasks import Predictor
from gaelm_ray.methods.training_fit import pack_fit
from gaelm_ray.methods.workspace import Workspace
from gaelm_ray.model.model import Model


class Findings(NamedTuple):
    """Arrays as little-endian bytes, ready to store. A forecast has only the first three."""

    scores: bytes  # float64, (test, training, two trivial answers) × metrics × targets
    test_index: bytes  # int32, positions in the dataset: of the test rows, or of the first row of each forecast
    predicted: bytes  # float64, test rows × targets, or (forecasts, low, high) × origins × steps × targets
    probabilities: bytes = b""  # float32, test rows × each target's categories in turn
    fitted: bytes = b""  # see training_fit.py
    importances: bytes = b""  # see importances.py


class Score(NamedTuple):
    """The only task that sees test rows."""

    model: Predictor
    columns: list[int] | slice  # those of the table that the model takes
    with_importances: bool

    def perform(self, workspace: Workspace) -> Findings:
        dataset, index, training = workspace.dataset, workspace.test_index, workspace.training.dataset
        predicted, shares = _answers(self.model, training.task, dataset.inputs[index][:, self.columns])
        fitted, fitted_shares = _answers(self.model, training.task, training.inputs[:, self.columns])
        scores = [
            score(training.task, dataset.targets[index], predicted, shares),
            score(training.task, training.targets, fitted, fitted_shares),
            *workspace.trivial_scores,
        ]
        importances = b""
        if self.with_importances and isinstance(self.model, Model):
            importances = measure_importances(self.model, workspace, self.columns)
        return Findings(
            np.array(scores, "<f8").tobytes(),
            index.astype("<i4").tobytes(),
            predicted.astype("<f8").tobytes(),
            np.concatenate(shares, axis=1, dtype="<f4").tobytes() if shares else b"",
            pack_fit(workspace.train_index, training.targets, fitted),
            importances,
        )


def _answers(model: Any, task: str, inputs: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The predictions and any probabilities. Those are rounded as they are stored, so that they give the stored AUC."""
    if task != "classification":
        return model.predict(inputs), []
    if isinstance(model, Model):
        outputs = model.outputs(inputs)
        predicted, shares = model.coding.decode(outputs), model.probabilities_from(outputs)
    else:
        predicted, shares = model.predict(inputs), model.probabilities(inputs)
    return predicted, [own.astype(np.float32) for own in shares]
