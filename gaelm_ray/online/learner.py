"""One ELM whose scaling is fixed, and which learns more rows."""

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
from gaelm_ray.training.ridge import block_rows

BLOCKS_BEHIND = 4  # a block of tested rows is at most this many times fewer than the rows that predict it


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
        intake, scaled = self.intake.take_in(rows.inputs, seed)
        wanted, sums, found = self.coding.encode(rows.targets), self.sums, []
        start, most = 0, block_rows(len(intake.layer), np.dtype(float))
        while start < len(tested):
            ahead = tested[start : start + most]
            untested = int(ahead.argmax()) if ahead.any() else most
            block = slice(start, start + min(most, max(1, untested, sums.rows // BLOCKS_BEHIND)))
            values, chosen = intake.values(scaled[block]), np.flatnonzero(tested[block])
            if len(chosen):
                beta, intercept = sums.readout
                found.append(rows.take(start + chosen)._replace(outputs=values[:, chosen].T @ beta + intercept))
            sums, start = sums.add(values, wanted[block], rows.weights[block], forgetting), block.stop
        return replace(self, intake=intake, sums=sums), found
