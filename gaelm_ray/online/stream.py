"""A stream of rows, and the model of all that have come.

Its first rows are held, and fitted as one table, until they are enough to fix the scaling. After that, a row is added
to the learner's sums. A sample of rows is kept, with what was predicted for each before it was learnt. Probabilities,
intervals and importances come from those.
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.targets import fit_coding
from gaelm_ray.data.twins import find_twins
from gaelm_ray.evolution.search import draw
from gaelm_ray.execution.fitting import fit_model, whole_table
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.methods.classic import gene_bounds
from gaelm_ray.methods.completion import complete
from gaelm_ray.methods.runs import Run
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.model.ranges import Ranges
from gaelm_ray.online.intake import Intake, new_codes
from gaelm_ray.online.learner import Learner
from gaelm_ray.online.rows import Rows, are_kept, joined, widened
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.solvers import LOOP_SOLVE

OPENING_ROWS = 1000
UNTESTED_ROWS = 500  # the first, since a model of fewer rows says little of later ones
FEWEST_TESTED = 100  # rows, until which a stream that began with `fit` keeps that fit's calibration
MOST_PARTS, MOST_KEPT = 32, 2000  # past either, the kept rows are joined and thinned
UNTHREADED_WORK = 100_000  # multiplications


@dataclass(frozen=True, eq=False)
class Stream:
    settings: MethodSettings  # with one hidden size
    seed: int
    ordered: bool
    columns: tuple[Column, ...]
    target_columns: tuple[Column, ...]
    ranges: Ranges
    forgetting: float = 1.0
    seen: int = 0
    parts: tuple[Rows, ...] = ()  # of the kept rows, which are all the rows until there is a learner
    learner: Learner | None = None
    calibrated: Model | None = None  # an earlier model of this stream

    def learn(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, forgetting: float) -> "Stream":
        """The arrays are copied where they are kept."""
        rows, seen = Rows.following(self.seen, inputs, targets, weights), self.seen + len(inputs)
        learner, parts = self.learner, self.parts
        if learner:
            with self._threads(len(inputs)):
                learner, found = learner.learn(rows, are_kept(rows.places, seen, forgetting), forgetting, self.seed)
        elif seen < OPENING_ROWS:
            found = [joined([rows])]
        else:
            rows, parts = joined([*parts, rows]), ()
            tested = are_kept(rows.places, seen, forgetting) & (rows.places > UNTESTED_ROWS)
            with one_thread():
                learner, found = self._opened(rows, forgetting).learn(rows, tested, forgetting, self.seed)
        ranges, parts = widened(self.ranges, inputs), (*parts, *found)
        stream = replace(self, ranges=ranges, forgetting=forgetting, seen=seen, parts=parts, learner=learner)
        crowded = len(parts) > MOST_PARTS or sum(len(part.places) for part in parts) > MOST_KEPT
        return replace(stream, parts=(stream.kept,)) if crowded else stream

    def with_columns(self, columns: tuple[Column, ...]) -> "Stream":
        """For more categories, and for a kind in a column that had no value."""
        parts = (joined(self.parts),) if self.parts else ()
        for index, (before, after) in enumerate(zip(self.columns, columns, strict=True)):
            if parts and before.categories:
                codes = parts[0].inputs[:, index]
                codes[codes >= 0] = new_codes(before, after)[codes[codes >= 0].astype(int)]
        learner = self.learner and replace(self.learner, intake=self.learner.intake.with_columns(columns))
        return replace(self, columns=columns, parts=parts, learner=learner)

    @property
    def kept(self) -> Rows:
        rows = joined(self.parts)
        return rows.take(are_kept(rows.places, self.seen, self.forgetting)) if self.learner else rows

    @property
    def held_columns(self) -> list[str]:
        """Those with a value that was held at the limits of the scaling."""
        if not self.learner:
            return []
        intake = self.learner.intake
        return [self.columns[index].name for index in intake.encoder.source[intake.held]]

    @cached_property
    def predictor(self) -> Model:
        """It has no probabilities, intervals or importances, which take much longer to find."""
        with self._threads(0 if self.learner else self.seen):
            if self.learner:
                return self.learner.model
            rows, untested = self.kept, np.zeros(self.seen, bool)
            return self._opened(rows, self.forgetting).learn(rows, untested, self.forgetting, self.seed)[0].model

    def model(self) -> Model:
        model, earlier = self.predictor, self.calibrated
        if not self.learner:
            table = self._table(self.kept.faded(self.forgetting))
            table = replace(table, twins=find_twins(table))
            earlier = fit_model(table, self.settings, self.seed, Execution(backend="inline"), print)
        elif earlier is None or (self.parts and len(self.kept.places) >= min(FEWEST_TESTED, self.seen / 2)):
            return self._calibrated(model)
        elif len(earlier.encoder.source) != len(model.encoder.source):  # the probe knows features by their places
            earlier = replace(earlier, probe=None, spread=None)
        own = {"encoder": model.encoder, "coding": model.coding, "networks": model.networks}
        return replace(earlier, **own, ranges=self.ranges, about=self._about())

    def _calibrated(self, model: Model) -> Model:
        """A model that forgets knows the ranges of the rows that it still keeps."""
        rows = self.kept
        training = Training(self._table(rows), (self.seed, 0, 0))
        training.encoder = model.encoder
        outputs = rows.outputs.clip(-1, 2) if model.task == "classification" else rows.outputs
        with one_thread():
            model = complete(model, training, np.arange(len(outputs)), outputs)
        ranges = self.ranges if self.forgetting == 1 else model.ranges
        return replace(model, ranges=ranges, history=np.empty((0, 2)), about=self._about())

    def _about(self) -> dict[str, object]:
        record = {"online": True, "rows": self.seen, "forgetting": self.forgetting}
        return {"settings": self.settings.resolved(), "seed": self.seed, "evaluations": 1, "record": record}

    def _threads(self, rows: int) -> AbstractContextManager[None]:
        """Setting BLAS to one thread takes longer than small work, for which it would use one anyway."""
        [nodes] = self.settings.hidden
        small = nodes <= LOOP_SOLVE and rows * nodes * len(self.columns) < UNTHREADED_WORK
        return nullcontext() if small else one_thread()

    def _table(self, rows: Rows) -> Dataset:
        weights = None if (rows.weights == 1).all() else rows.weights
        own = rows.inputs, self.columns, rows.targets, self.target_columns, rows.places, weights
        return Dataset(*own, ordered=self.ordered)

    def _opened(self, rows: Rows, forgetting: float) -> Learner:
        """With the encoding, the scaling and the hidden layer that `fit` would have for these rows."""
        settings, [nodes], table = self.settings, self.settings.hidden, self._table(rows.faded(forgetting))
        assert settings.scale and settings.activation
        training, rng = Training(table, ()), Run(whole_table(table, self.seed), settings, nodes).rng()
        layer = draw(*gene_bounds(training, nodes), 1, rng).reshape(nodes, -1)
        scaling = Scaling.fit(settings.scale, training.features, table.weights)
        intake = Intake.around(training.features, training.encoder, scaling, settings.scale, settings.activation, layer)
        return Learner.empty(intake, fit_coding(table, settings.scale), settings)
