"""A run: one method at one hidden size on one split."""

import json
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.methods.dispatch import steps_of
from gaelm_ray.methods.forecast.scoring import ScoreForecasts
from gaelm_ray.methods.forecast.series import first_future
from gaelm_ray.methods.metrics import score
from gaelm_ray.methods.tasks import Fit, Monitor, Predictor, Request, Steps, call
from gaelm_ray.methods.workspace import Split, Workspace
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings


class Scored(NamedTuple):
    """A tested run, with its arrays as little-endian bytes, ready to store."""

    nodes: int
    loss: float
    validation: float
    evaluations: int
    scores: bytes  # float64, (test, training, two trivial answers) × metrics × targets
    history: bytes  # float64, generations × (best, mean)
    test_index: bytes  # int32, positions in the dataset: of the test rows, or of the first row of each forecast
    predicted: bytes  # float64, test rows × targets, or (forecasts, low, high) × origins × steps × targets
    record: str  # JSON
    probabilities: bytes = b""
    fitted: bytes = b""
    importances: bytes = b""


class Score(NamedTuple):
    """The only task that sees test rows."""

    model: Predictor
    columns: list[int] | slice  # those of the table that the model takes

    def perform(self, workspace: Workspace) -> tuple[bytes, bytes, bytes]:
        index, training = workspace.test_index, workspace.training.dataset
        predicted = self.model.predict(workspace.dataset.inputs[index][:, self.columns])
        scores = [
            score(training.task, workspace.dataset.targets[index], predicted),
            score(training.task, training.targets, self.model.predict(training.inputs[:, self.columns])),
            *workspace.trivial_scores,
        ]
        return (
            np.array(scores, "<f8").tobytes(),
            index.astype("<i4").tobytes(),
            predicted.astype("<f8").tobytes(),
        )


class Run(NamedTuple):
    split: Split
    settings: MethodSettings
    hidden: int
    monitor: Monitor | None = None

    def steps(self) -> Steps[Scored | Model | Forecaster]:
        """A run of repeat 0 ends in a model, and any other in its scores."""
        split, method = self.split, self.settings.method
        entropy = [split.splitter.seed, split.repeat, split.fold, zlib.crc32(method.encode()), self.hidden]
        request = Request(self.settings, self.hidden, np.random.default_rng(entropy), not split.repeat, self.monitor)
        fit: Fit = yield from steps_of(request, split.splitter.horizon)
        if request.complete:
            assert isinstance(fit.model, Model | Forecaster)
            settings = replace(self.settings, hidden=(self.hidden,) if self.hidden else ()).resolved()
            about: dict[str, Any] = {"settings": settings, "seed": split.splitter.seed, "evaluations": fit.evaluations}
            about |= {"validation": fit.validation, "record": dict(fit.record)}
            if isinstance(fit.model, Forecaster):
                about["future"] = yield from call(first_future, fit.model)
            return replace(fit.model, history=fit.history, about=about)
        if isinstance(fit.model, Forecaster):
            [(scores, index, predicted)] = yield [ScoreForecasts(fit.model)]
        else:
            [(scores, index, predicted)] = yield [Score(fit.model, fit.record.get("inputs", slice(None)))]
        history, record = fit.history.astype("<f8").tobytes(), json.dumps(dict(fit.record), separators=(",", ":"))
        return Scored(
            fit.model.nodes, fit.loss, fit.validation, fit.evaluations, scores, history, index, predicted, record
        )
