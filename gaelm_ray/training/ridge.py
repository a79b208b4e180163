"""The ridge of every method: weighted, for any α from one pass over the rows, with the outputs on left-out rows.

It takes a batch of layers. Outputs are layers × outputs × scored rows, and NaN where a solve cannot be trusted.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from gaelm_ray.training.kernel_ridge import KernelRidge
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.solvers import (
    LOOP_PRODUCTS,
    LOOP_SOLVE,
    Cholesky,
    Decomposed,
    Factored,
    PseudoInverse,
    routine,
    spread,
)

BLOCK_BYTES = 450_000  # of a narrow layer's values, so that they stay in a core's own cache
BLOCK_ROWS = 2048  # of a wide layer's
KEEP_BYTES = 256_000_000  # past this, the scored rows' values are computed again, not kept

Solver = Cholesky | PseudoInverse


class Hidden(NamedTuple):
    """`values` gives layers × nodes × rows, C-contiguous, for a slice of a sample's rows."""

    values: Callable[[slice], np.ndarray]
    nodes: int
    dtype: np.dtype


class Readout(NamedTuple):
    beta: np.ndarray  # layers × outputs × nodes
    intercept: np.ndarray  # layers × outputs


def block_rows(nodes: int, dtype: np.dtype) -> int:
    """It follows from the layer alone, so every worker sums the same blocks."""
    return BLOCK_ROWS if nodes > LOOP_PRODUCTS else max(1, BLOCK_BYTES // (nodes * dtype.itemsize * 512)) * 512


def cut(rows: slice, step: int) -> list[slice]:
    return [slice(start, min(start + step, rows.stop)) for start in range(rows.start, rows.stop, step)]


def summarise(
    hidden: Hidden, sample: Sample, solver: Solver, rows: slice, summary: np.ndarray | None = None
) -> np.ndarray:
    """Adds these rows to `summary`, block by block."""
    for block in cut(rows, block_rows(hidden.nodes, hidden.dtype)):
        summary = solver.add(summary, hidden.values(block), sample, block)
    assert summary is not None
    return summary


class Primal:
    """By the nodes × nodes matrix. `summaries` holds those of the segments, where they were made elsewhere."""

    def __init__(
        self, hidden: Hidden, sample: Sample, solver: Solver, summaries: dict[int, np.ndarray] | None = None
    ) -> None:
        self.hidden, self.sample, self.solver = hidden, sample, solver
        self._summaries = {s: np.require(each, requirements="W") for s, each in summaries.items()} if summaries else {}
        self._step = block_rows(hidden.nodes, hidden.dtype)
        self._kept: dict[int, np.ndarray] = {}
        self._keep = len(sample.scored) * hidden.nodes * hidden.dtype.itemsize <= KEEP_BYTES
        self._readouts: dict[float, tuple[np.ndarray, np.ndarray | None]] = {}

    @property
    def energy(self) -> np.ndarray:
        """For each layer, the summed variance of its nodes."""
        summary = self._summary(self.sample.everything)
        return spread(summary).sum(axis=1) / summary[:, 0, 0]

    def outputs(self, alpha: float) -> np.ndarray:
        sample, parts = self.sample, []
        for fit, scored in sample.trials:
            solution = self.solve(fit, alpha)
            beta = solution.beta.astype(self.hidden.dtype, copy=False)
            for rows in scored:
                for block in cut(rows, self._step):
                    values = self.scored_values(block)
                    fitted = beta @ values
                    if solution.intercept is not None:
                        fitted = fitted + solution.intercept
                    if sample.leave_one_out:
                        targets = sample.targets[:, block]
                        fitted = targets - solution.leave_out(values, sample.roots[block], targets - fitted)
                    parts.append(fitted)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)

    def readout(self, alpha: float) -> Readout:
        """Fitted on all the rows."""
        if alpha not in self._readouts:
            self.solve(self.sample.everything, alpha)
        beta, intercept = self._readouts[alpha]
        return Readout(beta.astype(float), np.zeros(beta.shape[:2]) if intercept is None else intercept[:, :, 0])

    def solve(self, segments: tuple[int, ...], alpha: float) -> Factored | Decomposed:
        rows = sum(self.sample.segments[s].stop - self.sample.segments[s].start for s in segments)
        solution = self.solver.solve(self._summary(segments), alpha, rows, self.hidden.dtype)
        if len(segments) == len(self.sample.segments):
            self._readouts[alpha] = solution.beta, solution.intercept
        return solution

    def scored_values(self, block: slice) -> np.ndarray:
        values = self._kept.get(block.start)
        if values is None:
            values = self.hidden.values(block)
            if self._keep:
                self._kept[block.start] = values
        return values

    def _summary(self, segments: tuple[int, ...]) -> np.ndarray:
        for segment in segments:
            if segment not in self._summaries:
                self._summaries[segment] = self._summarise(segment)
        return reduce(self.solver.merge, [self._summaries[segment] for segment in segments])

    def _summarise(self, segment: int) -> np.ndarray:
        rows, middle, summary = self.sample.segments[segment], self.sample.scored_ends[segment], None
        for block in cut(slice(rows.start, middle), self._step):
            summary = self.solver.add(summary, self.scored_values(block), self.sample, block)
        return summarise(self.hidden, self.sample, self.solver, slice(middle, rows.stop), summary)


class Dual:
    """By the rows × rows matrix, which is the smaller one for a wide layer."""

    def __init__(self, hidden: Hidden, sample: Sample, intercept: bool) -> None:
        self._values = values = hidden.values(slice(0, len(sample)))
        self._means = np.zeros(values.shape[:2], values.dtype)
        self._weight = sample.roots @ sample.roots
        if intercept:  # it makes no difference to the solve but in rounding
            self._means = values @ (np.square(sample.roots) / self._weight).astype(values.dtype)
            values -= self._means[:, :, None]
        if sample.dataset.weights is not None:
            values *= sample.roots.astype(values.dtype)
        multiply = routine("syrk", values.dtype)
        self._ridges = [KernelRidge(multiply(1.0, layer.T, lower=True).T, sample, intercept) for layer in values]

    @property
    def energy(self) -> np.ndarray:
        return np.array([ridge.kernel.trace(dtype=float) for ridge in self._ridges]) / self._weight

    def outputs(self, alpha: float) -> np.ndarray:
        return np.array([ridge.outputs(alpha) for ridge in self._ridges])

    def readout(self, alpha: float) -> Readout:
        """Fitted on all the rows."""
        coefficients, intercept = map(np.array, zip(*(ridge.fit(alpha) for ridge in self._ridges), strict=True))
        beta = (coefficients.astype(self._values.dtype) @ self._values.mT).astype(float)
        return Readout(beta, intercept - np.vecdot(beta, self._means[:, None]))


def is_wide(nodes: int, rows: int) -> bool:
    """Whether the dual is the cheaper form."""
    return nodes > LOOP_SOLVE and rows < 1.25 * nodes


def ridge_for(
    hidden: Hidden, sample: Sample, solver: Solver, summaries: dict[int, np.ndarray] | None = None
) -> Primal | Dual:
    if isinstance(solver, Cholesky) and is_wide(hidden.nodes, len(sample)):
        return Dual(hidden, sample, solver.intercept)
    return Primal(hidden, sample, solver, summaries)
