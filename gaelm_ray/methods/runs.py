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
from gaelm_ray.methods.importances import MEASURED_SPLITS
from gaelm_ray.methods.scoring import Score
from gaelm_ray.methods.tasks import Fit, Monitor, Request, Steps, Task, call
from gaelm_ray.methods.workspace import Split
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings


class Scored(NamedTuple):
    """A tested run, as a row of the store. `Findings` describes the arrays."""

    nodes: int
    loss: float
    validation: float
    evaluations: int
    scores: bytes
    history: bytes  # little-endian float64, generations × (best, mean)
    test_index: bytes
    predicted: bytes
    record: str  # JSON
    probabilities: bytes
    fitted: bytes
    importances: bytes


class Run(NamedTuple):
    split: Split
    settings: MethodSettings
    hidden: int
    monitor: Monitor | None = None

    def rng(self) -> np.random.Generator:
        split, method = self.split, zlib.crc32(self.settings.method.encode())
        return np.random.default_rng([split.splitter.seed, split.repeat, split.fold, method, self.hidden])

    def steps(self) -> Steps[Scored | Model | Forecaster]:
        """A run of repeat 0 ends in a model, and any other in its scores."""
        split = self.split
        request = Request(self.settings, self.hidden, self.rng(), not split.repeat, self.monitor)
        fit: Fit = yield from steps_of(request, split.splitter.horizon)
        if request.complete:
            assert isinstance(fit.model, Model | Forecaster)
            settings = replace(self.settings, hidden=(self.hidden,) if self.hidden else ()).resolved()
            about: dict[str, Any] = {"settings": settings, "seed": split.splitter.seed, "evaluations": fit.evaluations}
            about |= {"validation": fit.validation, "record": dict(fit.record)}
            if isinstance(fit.model, Forecaster):
                about["future"] = yield from call(first_future, fit.model)
            return replace(fit.model, history=fit.history, about=about)
        [findings] = yield [self._test(fit)]
        return Scored(
            fit.model.nodes,
            fit.loss,
            fit.validation,
            fit.evaluations,
            history=fit.history.astype("<f8").tobytes(),
            record=json.dumps(dict(fit.record), separators=(",", ":")),
            **findings._asdict(),
        )

    def _test(self, fit: Fit) -> Task:
        if isinstance(fit.model, Forecaster):
            return ScoreForecasts(fit.model)
        earlier_splits = (self.split.repeat - 1) * self.split.splitter.folds + self.split.fold - 1
        return Score(fit.model, fit.record.get("inputs", slice(None)), earlier_splits < MEASURED_SPLITS)
