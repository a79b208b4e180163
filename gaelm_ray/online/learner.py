"""One ELM whose scaling is fixed, and which learns more rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.targets import ClassCoding, Coding, NumberCoding
from gaelm_ray.model.model import Model
from gaelm_ray.online.intake import Intake
from gaelm_ray.online.rows import Rows
from gaelm_ray.online.sums import Sums
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.ridge import block_rows, cut

GROWTH = 0.25  # of the rows learnt: the most that one model is tested on


@dataclass(frozen=True, eq=False)
class Learner:
    intake: Intake
    coding: Coding
    sums: Sums

    @classmethod
    def empty(cls, intake: Intake, coding: Coding, settings: MethodSettings) -> "Learner":
        """`coding` is that of the first rows. It is opened to every class, and to a constant target's changes."""
        assert settings.alpha is not None
        if isinstance(coding, ClassCoding):
            coding = ClassCoding(coding.columns, tuple(np.arange(len(c.categories)) for c in coding.columns))
            centre, outputs = "none", coding.blocks[-1].stop
        else:
            center, factor = coding.scaling.center, coding.scaling.factor
            coding = NumberCoding(coding.columns, Scaling(center, np.where(factor > 0, factor, 1)))
            centre, outputs = "standard" if settings.scale == "standard" else "minmax", len(center)
        return cls(intake, coding, Sums.empty(settings.alpha, centre, len(intake.layer), outputs))

    @cached_property
    def model(self) -> Model:
        """It predicts, and no more."""
        return Model(self.intake.encoder, self.coding, (self.intake.network(*self.sums.readout),))

    def learn(self, rows: Rows, tested: np.ndarray, forgetting: float, seed: int) -> tuple["Learner", list[Rows]]:
        """Also returns the rows that `tested` marks, with their outputs from before they were learnt."""
        intake, features = self.intake.take_in(rows.inputs, seed)
        wanted, held, sums, found = self.coding.encode(rows.targets), intake.held.copy(), self.sums, []
        step = block_rows(len(intake.layer), np.dtype(float))
        for stretch in _stretches(tested, sums.rows):
            before = sums
            for block in cut(stretch, step):
                values = intake.values(features[block], held)
                if len(chosen := tested[block].nonzero()[0]):
                    beta, intercept = before.readout
                    outputs = values[:, chosen].T @ beta + intercept
                    found.append(rows.take(block.start + chosen)._replace(outputs=outputs))
                sums = sums.add(values, wanted[block], rows.weights[block], forgetting)
        return Learner(replace(intake, held=held), self.coding, sums), found


def _stretches(tested: np.ndarray, learnt: int) -> Iterator[slice]:
    """A batch that is long beside the `learnt` rows before it is predicted in parts, each by the rows up to it."""
    start = 0
    while start < len(tested):
        untested = int(tested[start:].argmax()) if tested[start:].any() else len(tested)
        stop = min(len(tested), start + max(1, untested, int(GROWTH * (learnt + start))))
        yield slice(start, stop)
        start = stop
