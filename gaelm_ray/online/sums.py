"""All that a ridge needs of the rows so far, in nodes² numbers.

The usual recursion updates the inverse of HᵀH. Under forgetting that inverse grows without bound in every direction
that new rows leave alone. Here HᵀH itself fades and the ridge does not, so there is no such wind-up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from gaelm_ray.training.ridge import Solver
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.solvers import DOUBLE_FLOOR, Cholesky, PseudoInverse

LEAST_SQUARED = 1e-7  # of alpha; a smaller one is lost in the rounding of HᵀH, so a QR factor is kept instead


class Block(NamedTuple):
    """What a solver reads of a `Sample`."""

    targets: np.ndarray
    roots: np.ndarray


@dataclass(frozen=True, eq=False)
class Sums:
    """A fit centres its targets by all their rows. A target of ones is solved too, which moves β to any centre."""

    alpha: float
    centre: str  # of the targets: "minmax", "standard" or "none"
    summary: np.ndarray  # the solver's, for one layer
    tally: np.ndarray  # (least, greatest, weighted sum) × the targets and the ones
    rows: int = 0

    @classmethod
    def empty(cls, alpha: float, centre: str, nodes: int, outputs: int) -> "Sums":
        lines = nodes + outputs + 1
        summary = np.zeros((1, 1 + nodes, 1 + lines) if alpha >= LEAST_SQUARED else (1, lines, lines))
        return cls(alpha, centre, summary, np.tile([[np.inf], [-np.inf], [0]], outputs + 1))

    @property
    def solver(self) -> Solver:
        nodes = self.summary.shape[2] - self.tally.shape[1]
        return Cholesky() if self.alpha >= LEAST_SQUARED else PseudoInverse(nodes)

    def add(self, values: np.ndarray, wanted: np.ndarray, weights: np.ndarray, forgetting: float) -> "Sums":
        """`values` are nodes × rows, and `wanted` rows × outputs. Each row fades all those before it."""
        count, solver = len(weights), self.solver
        targets = np.ones((self.tally.shape[1], count))
        targets[:-1] = wanted.T
        fading = forgetting**count
        if forgetting < 1:
            weights = weights * forgetting ** np.arange(count - 1, -1, -1)
        faded = self.summary * (fading if isinstance(solver, Cholesky) else fading**0.5)
        summary = solver.add(faded, values[None], cast(Sample, Block(targets, np.sqrt(weights))), slice(0, count))
        least, greatest, total = self.tally
        least, greatest = np.minimum(least, targets.min(axis=1)), np.maximum(greatest, targets.max(axis=1))
        tally = np.array([least, greatest, fading * total + targets @ weights])
        return Sums(self.alpha, self.centre, summary, tally, self.rows + count)

    @cached_property
    def readout(self) -> tuple[np.ndarray, np.ndarray]:
        """β as nodes × outputs, and the intercept."""
        beta, (least, greatest, total) = self._solve(), self.tally[:, :-1]
        if self.centre == "none":
            return beta[:-1].T, np.zeros(len(total))
        centre = (least + greatest) / 2 if self.centre == "minmax" else total / self.tally[2, -1]
        return beta[:-1].T - beta[-1, :, None] * centre, centre

    @np.errstate(all="ignore")
    def _solve(self) -> np.ndarray:
        alpha, summary = self.alpha, np.require(self.summary, requirements="W")  # joblib may map it read-only
        for _ in range(2):
            [beta] = self.solver.solve(summary, alpha, self.rows, np.dtype(float)).beta
            if np.isfinite(beta).all():
                return beta
            alpha += 2 * DOUBLE_FLOOR * summary[0].diagonal()[1:].max()  # the sums' rounding has outgrown it
        raise FloatingPointError("the hidden layer overflows on these inputs: set scale = 'minmax'")
