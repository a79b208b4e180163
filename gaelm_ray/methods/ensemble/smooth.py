"""The smooth kind of member: one layer of nodes with Gaussian weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.ensemble.genes import Genes, Layout, genes_of
from gaelm_ray.methods.ensemble.judging import LEAST_ENERGY, SOLVER, Judge, SearchRows
from gaelm_ray.methods.ensemble.kinds import Layer
from gaelm_ray.methods.ensemble.views import Views
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.model.layer import activate, layer_of, respond
from gaelm_ray.training.ridge import Hidden, Primal
from gaelm_ray.training.solvers import spread

SEARCH_NODES = 128
CLOSER_ROWS = 3000  # the fewest of a second search
NODES = (1600, 2500)  # 20 √rows, between these
NODES_A_ROW = 12  # at the most, for the smallest tables
WEIGHT_CELLS = 5_000_000  # in a member's W
WHOLE_WEIGHTS = 100  # inputs, from which a member's weights are whole numbers of one byte
WEIGHT_STEP = 1 / 32  # what one unit of such a weight stands for
NARROW_ALPHA = 0.15  # a wide layer wants less ridge than the narrow one that was searched
NUDGE = 2**-7  # of a node's sum, for its derivative: the same rule then serves every activation
PRECISIONS = np.dtype(np.float32), np.dtype(np.float64)


@dataclass(frozen=True)
class Smooth:
    """Its island judges a genome by a narrow ELM of `nodes` nodes."""

    layout: Layout
    rows: int
    seed: int
    activation: str
    nodes: int
    logged: bool = False

    @property
    def name(self) -> str:
        return self.activation

    def genes(self) -> Genes:
        return genes_of(self.layout)

    def judge(self, rows: SearchRows) -> "NarrowJudge":
        return NarrowJudge(rows, self)

    def closer(self, shape: Shape) -> "Smooth | None":
        """On a large table, a narrow judge is held back by its width more than by the noise."""
        if shape.rows < CLOSER_ROWS:
            return None
        return replace(self, rows=max(self.rows, CLOSER_ROWS), nodes=3 * self.nodes)

    def restarts(self, genome: np.ndarray) -> np.ndarray:
        return genome[None].copy()

    def layers(self, views: Views, genome: np.ndarray, nodes: int) -> list[Layer]:
        return [smooth_layer(views, self.genes(), genome, self.activation, nodes, (self.seed, 1))]

    def first_alpha(self, genome: np.ndarray, rows: int, nodes: int) -> float:
        return self.genes().factor(genome, "alpha") * NARROW_ALPHA

    def widest(self, shape: Shape) -> int:
        most = min(NODES_A_ROW * shape.rows, max(WEIGHT_CELLS // shape.features, SEARCH_NODES))
        return int(min(np.clip(20 * shape.rows**0.5, *NODES), most))

    def judging_seconds(self, shape: Shape) -> float:
        return 2e-4 + self.rows * self.nodes * (self.nodes + shape.features + shape.outputs + 30) / 4e10


class Nodes(NamedTuple):
    """Standard draws in float32. A node's bias is its phase, plus its offset times the genome's `bias`."""

    weights: np.ndarray
    offsets: np.ndarray
    phases: np.ndarray

    @classmethod
    def draw(cls, count: int, features: int, activation: str, seed: tuple[int, ...]) -> "Nodes":
        """A longer draw begins with a shorter one."""
        for_weights, for_biases = np.random.default_rng(seed).spawn(2)
        weights = for_weights.standard_normal((count, features), np.float32)
        none = np.zeros(count, np.float32)
        if activation == "sine":
            return cls(weights, none, draw_phases(count, for_biases))
        return cls(weights, for_biases.standard_normal(count, np.float32), none)

    def scaled_weights(self, genes: Genes, genome: np.ndarray) -> np.ndarray:
        return genes.rotate(genome, self.weights) * genes.scales(genome).astype(np.float32)

    def biases(self, genes: Genes, genome: np.ndarray) -> np.ndarray:
        return self.phases + self.offsets * genes.bias(genome)


def draw_phases(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(-np.pi, np.pi, count).astype(np.float32)


def smooth_layer(
    views: Views, genes: Genes, genome: np.ndarray, activation: str, count: int, seed: tuple[int, ...]
) -> Layer:
    nodes, scaling = Nodes.draw(count, genes.features, activation, seed), views.blend(genome[genes.at["ranks"]])
    if genes.features < WHOLE_WEIGHTS:
        return Layer(scaling, activation, nodes.scaled_weights(genes, genome), nodes.biases(genes, genome))
    # W is most of a wide table's model. Coarse random weights do as well as fine ones if the inputs take the scales.
    weights = np.rint(nodes.weights / WEIGHT_STEP).clip(-127, 127).astype(np.int8)
    levels = scaling.levels * (genes.scales(genome) * WEIGHT_STEP)
    return Layer(replace(scaling, levels=levels.astype(np.float32)), activation, weights, nodes.biases(genes, genome))


class NarrowJudge(Judge):
    """Judges a genome by one narrow ELM, whose random nodes are the same for the whole search."""

    def __init__(self, rows: SearchRows, kind: Smooth) -> None:
        super().__init__(rows, kind.genes())
        self.activation = kind.activation
        self.nodes = Nodes.draw(kind.nodes, kind.layout.features, kind.activation, (kind.seed,))

    def layer(self, genome: np.ndarray, dtype: np.dtype) -> np.ndarray:
        return layer_of(self.nodes.scaled_weights(self.genes, genome), self.nodes.biases(self.genes, genome), dtype)

    def left_out(self, genome: np.ndarray) -> np.ndarray:
        for dtype in PRECISIONS:
            ridge = self._ridge(self.layer(genome, dtype), self.inputs(genome).astype(dtype, copy=False))
            [outputs] = ridge.outputs(self.genes.factor(genome, "alpha") * max(ridge.energy[0], LEAST_ENERGY))
            if np.isfinite(outputs).all():
                break
        return outputs

    def _ridge(self, layer: np.ndarray, inputs: np.ndarray) -> Primal:
        hidden = Hidden(lambda rows: respond(self.activation, layer[None], inputs[:, rows]), len(layer), layer.dtype)
        return Primal(hidden, self.sample, SOLVER)

    def evidence_slope(self, genome: np.ndarray) -> np.ndarray:
        sample, count, inputs = self.sample, len(self.sample), self.inputs(genome)
        for dtype in PRECISIONS:
            sums = self.layer(genome, dtype) @ inputs
            below, above = (activate(self.activation, sums + side) for side in (-NUDGE, NUDGE))
            values = np.add(above, below, out=sums)[None]
            summary = SOLVER.add(None, values, sample, slice(0, count))
            energy = max(spread(summary).sum() / count, LEAST_ENERGY)
            ridge = self.genes.factor(genome, "alpha") * energy
            solution = SOLVER.solve(summary, ridge, count, dtype)
            if np.isfinite(solution.beta).all():
                break
        hidden, targets = sample.centred(values[0]), sample.centred(sample.targets).astype(dtype)
        beta, by_hidden = solution.beta[0].astype(dtype), solution.divide(hidden[None])[0]  # H K⁻¹, for a start
        dual = (targets - beta @ hidden) / dtype.type(ridge)  # T K⁻¹
        pressure = (count - 1) / np.vdot(dual, targets)
        freedom = np.vecdot(by_hidden, hidden).sum(dtype=float)
        by_alpha = float(count - 1 - freedom - ridge * pressure * np.vdot(dual, dual)) / 2
        by_hidden -= np.dot(beta.T * pressure, dual)
        hidden *= 2 * by_alpha / (energy * count)  # the ridge follows the energy
        by_hidden += hidden
        above -= below
        above *= by_hidden
        above *= (sample.roots / NUDGE).astype(dtype)  # now the slope by each node's sum
        result, at = self.back_to_genes(genome, inputs[:-1], self.nodes.weights.T @ above), self.genes.at
        result[at["alpha"]] = by_alpha
        result[at["bias"]] = (self.nodes.offsets @ above).sum() * self.genes.bias(genome)
        result[at["steepness"]] += result[at["bias"]]
        return result
