"""The fast evaluator: from a shard of hidden layers to their outputs and losses.

Each layer is solved in the cheapest way that is sound for it: from float32 values, from float64 values, or by the
pseudo-inverse. The choice follows from the table, the settings and that layer alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaelm_ray.compiling import kernel
from gaelm_ray.model.layer import respond
from gaelm_ray.training.ridge import Hidden, Solver, is_wide, ridge_for
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.scratch import SCRATCH_BYTES, Scratch
from gaelm_ray.training.solvers import Cholesky, PseudoInverse

BATCH_BYTES = 450_000  # small hidden layers go together, in batches that stay in a core's own cache
SINGLE_REACH = 1e4  # an input or a weight that is larger than this is left to float64
PROBE_ERROR = 3e-3  # what a cheaper way may move the outputs by, as a share of the residuals

_values = Scratch()


class Way(NamedTuple):
    solver: Solver
    inputs: np.ndarray  # as `layer_inputs` gives them, in the precision of this way


class Evaluator:
    """`inputs` are float64, in the order of `sample`."""

    def __init__(self, sample: Sample, inputs: np.ndarray, activation: str, nodes: int, alpha: float) -> None:
        self.sample, self.activation, self.nodes, self.alpha = sample, activation, nodes, alpha
        self.ways = [Way(solver, inputs) for solver in solvers_for(nodes, alpha)]

    @np.errstate(all="ignore")
    def try_cheaper_ways(self, inputs: np.ndarray, probes: np.ndarray) -> None:
        """Puts first each cheaper way that the typical layers `probes` show to be sound. `inputs` are float32."""
        careful = self.ways[0]
        cheaper = [] if self.alpha else [Way(Cholesky(), careful.inputs)]
        if not is_wide(self.nodes, len(self.sample)) and np.abs(inputs).max() < SINGLE_REACH:
            cheaper.append(Way(Cholesky(), inputs))
        if not cheaper:
            return
        right = self._outputs(probes, careful)[0]
        allowed = PROBE_ERROR**2 * np.square(right - self.sample.wanted).sum(axis=(1, 2))
        for way in cheaper:
            if (np.square(self._outputs(probes, way)[0] - right).sum(axis=(1, 2)) <= allowed).all():
                self.ways.insert(0, way)

    @np.errstate(all="ignore")
    def losses(self, layers: np.ndarray, loss: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`loss` maps layers × outputs × scored rows to a value for each layer. NaN marks a failed solve."""
        lines = self.nodes + len(self.sample.targets)
        size = max(1, BATCH_BYTES // (lines * len(self.sample) * self.ways[0].inputs.itemsize))
        losses = np.empty(len(layers))
        for start in range(0, len(layers), size):
            losses[start : start + size] = self._losses(layers[start : start + size], loss, self.ways)
        return losses

    def _losses(self, layers: np.ndarray, loss: Callable[[np.ndarray], np.ndarray], ways: list[Way]) -> np.ndarray:
        outputs, sound = self._outputs(layers, ways[0])
        if np.count_nonzero(sound) == len(layers):
            return loss(outputs)
        losses = np.full(len(layers), np.nan)
        if sound.any():
            losses[sound] = loss(outputs[sound])
        if len(ways) > 1:
            losses[~sound] = self._losses(layers[~sound], loss, ways[1:])
        return losses

    def _outputs(self, layers: np.ndarray, way: Way) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and for which layers they can be trusted."""
        layers, inputs = layers.astype(way.inputs.dtype, order="C"), way.inputs
        count, nodes = len(layers), self.nodes
        cells = count * nodes
        small = cells * inputs[0].nbytes <= SCRATCH_BYTES
        room = _values.take((cells * len(self.sample),), inputs.dtype) if small else None

        def values(rows: slice) -> np.ndarray:
            out = None if room is None else room[cells * rows.start : cells * rows.stop].reshape(count, nodes, -1)
            return respond(self.activation, layers, inputs[:, rows], out)

        outputs = ridge_for(Hidden(values, nodes, inputs.dtype), self.sample, way.solver).outputs(self.alpha)
        sound, reach = np.empty(count, bool), SINGLE_REACH if inputs.dtype == np.float32 else np.inf
        _mark_sound(
            layers.reshape(count, -1), outputs.astype(inputs.dtype, copy=False).reshape(count, -1), reach, sound
        )
        return outputs, sound


@kernel("{0}[:, ::1], {0}[:, ::1], float64, boolean[::1]")
def _mark_sound(genes: np.ndarray, outputs: np.ndarray, reach: float, sound: np.ndarray) -> None:
    for g in range(len(sound)):
        faults = 0
        for i in range(genes.shape[1]):
            faults += not abs(genes[g, i]) < reach
        for i in range(outputs.shape[1]):
            faults += not abs(outputs[g, i]) < np.inf
        sound[g] = faults == 0


def solvers_for(nodes: int, alpha: float) -> list[Solver]:
    """In the order in which to try them."""
    return [Cholesky(), PseudoInverse(nodes)] if alpha else [PseudoInverse(nodes)]
