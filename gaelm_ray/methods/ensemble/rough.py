"""The rough kind of member: a smooth layer of sines, and a second one with Cauchy weights on the ranks.

Most of the second layer's sines follow one input, and some are far faster than the rest.
"""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaelm_ray.compiling import IN_LANES, kernel
from gaelm_ray.methods.ensemble.genes import Gene, Genes, Layout, genes_of
from gaelm_ray.methods.ensemble.judging import Judge, SearchRows, precision
from gaelm_ray.methods.ensemble.kinds import Layer
from gaelm_ray.methods.ensemble.smooth import NODES_A_ROW, draw_phases, smooth_layer
from gaelm_ray.methods.ensemble.views import Views
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.model.activations import apply, decay
from gaelm_ray.training.inverse import Inverse

WIDEST = 4000
MOST_ROWS = 2000  # of a second search
KEPT_ROWS = 1000  # a solve on more is too large to keep
FINE_INPUTS, FINE_SCALE = 5, 100.0
ROUGH_NODES = 0.75  # of a member
ROUGH_NOISE = 0.007  # a finite rough layer blurs its limit, which wants more ridge
LONGEST_TAIL = 1e3  # of a rough weight; float32 would lose the phase of a faster sine
OWN_GENES = (
    Gene("rough_share", -1.0, 1.5, -12, 6),  # log of the rough layer's variance over the smooth one's
    Gene("rough_steepness", 0.0, 0.6, -6, 4),
)


@dataclass(frozen=True)
class Rough:
    """It learns what near rows share, so it needs rows that are independent of each other."""

    layout: Layout
    rows: int
    seed: int
    logged: bool = False
    name = "rough"

    def genes(self) -> Genes:
        return genes_of(self.layout, OWN_GENES, ("rough_scales",))

    def judge(self, rows: SearchRows) -> "KernelJudge":
        return KernelJudge(rows, self.genes())

    def closer(self, shape: Shape) -> "Rough | None":
        """Fine detail shows only where rows lie close together."""
        rows = min(shape.rows // 3, MOST_ROWS)
        return replace(self, rows=rows) if rows > 1.5 * self.rows else None

    def restarts(self, genome: np.ndarray) -> np.ndarray:
        """No slope leads to very fine detail, so it is tried outright on each of the inputs that count most."""
        genes = self.genes()
        inputs = np.argsort(-genes.scales(genome), kind="stable")[:FINE_INPUTS]
        genomes = np.tile(genome, (1 + len(inputs), 1))
        for restart, index in zip(genomes[1:], inputs, strict=True):
            restart[genes.at["rough_scales"].start + index] += np.log(FINE_SCALE / rough_scales(genes, genome)[index])
        return genomes.clip(genes.lower, genes.upper)

    def layers(self, views: Views, genome: np.ndarray, nodes: int) -> list[Layer]:
        genes, rough = self.genes(), int(ROUGH_NODES * nodes)
        layers = [smooth_layer(views, genes, genome, "sine", nodes - rough, (self.seed, 1))]
        if rough:
            for_weights, for_phases = np.random.default_rng((self.seed, 2)).spawn(2)
            weights = for_weights.standard_cauchy((rough, genes.features)) * rough_scales(genes, genome)
            weights = weights.clip(-LONGEST_TAIL, LONGEST_TAIL).astype(np.float32)
            gain = (genes.factor(genome, "rough_share") * (nodes - rough) / rough) ** 0.5
            layers.append(Layer(views.blend(1), "sine", weights, draw_phases(rough, for_phases), gain))
        return layers

    def first_alpha(self, genome: np.ndarray, rows: int, nodes: int) -> float:
        alpha, share = (self.genes().factor(genome, name) for name in ("alpha", "rough_share"))
        return alpha + ROUGH_NOISE * rows / nodes * share / (1 + share)

    def widest(self, shape: Shape) -> int:
        return min(WIDEST, 3 * NODES_A_ROW * shape.rows)

    def judging_seconds(self, shape: Shape) -> float:
        return 2e-4 + self.rows**2 * (self.rows + 4 * shape.features + 3 * shape.outputs + 150) / 1.2e11


def rough_scales(genes: Genes, genome: np.ndarray) -> np.ndarray:
    return np.exp(genome[genes.at["rough_scales"]]) * (genes.factor(genome, "rough_steepness") / genes.features)


class Solved(NamedTuple):
    """The arrays have a line for the smooth layer, and one for the rough."""

    points: np.ndarray  # features × rows, as the layer sees them
    pairs: np.ndarray  # its kernel, on the pairs of rows i ≤ j
    inverse: Inverse


class KernelJudge(Judge):
    """Judges a genome by both layers in the limit of endless width.

    A narrow layer has too few nodes to show fine detail, but the limit of HHᵀ has a closed form:
    exp(−|Δ|²/2) for Gaussian weights, and exp(−Σ|Δ|) for Cauchy weights, where Δ is two rows' difference.
    """

    def __init__(self, rows: SearchRows, genes: Genes) -> None:
        super().__init__(rows, genes)
        # A slope is taken at one of the last genomes that were judged, so their solves are kept.
        self._recent: deque[tuple[bytes, Solved]] = deque(maxlen=2 if len(self.sample) <= KEPT_ROWS else 0)

    def left_out(self, genome: np.ndarray) -> np.ndarray:
        solved = self._solve(genome)
        self._recent.append((genome.tobytes(), solved))
        return self.sample.wanted - solved.inverse.left_out_residuals()[:, self.sample.scored]

    def evidence_slope(self, genome: np.ndarray) -> np.ndarray:
        sample, at = self.sample, self.genes.at
        alpha, share = (self.genes.factor(genome, name) for name in ("alpha", "rough_share"))
        points, pairs, inverse = dict(self._recent).get(genome.tobytes()) or self._solve(genome)
        pressure = (len(sample) - 1) / np.vdot(inverse.coefficients, sample.targets * sample.roots)
        by_kernel = inverse.less_squares(pressure)  # twice the slope by K
        pull, by_scales = np.zeros_like(points[0]), np.zeros(self.genes.features)
        by_rough = share * _pull(points, pairs.copy(), by_kernel, sample.roots.astype(points.dtype), pull, by_scales)
        result = self.back_to_genes(genome, self.inputs(genome)[:-1], pull)
        result[at["alpha"]] = alpha * (1 + share) * by_kernel.trace() / 2
        result[at["rough_share"]] = by_rough + result[at["alpha"]] * share / (1 + share)
        result[at["rough_scales"]] = share * by_scales
        result[at["rough_steepness"]] = result[at["rough_scales"]].sum()
        return result

    def _solve(self, genome: np.ndarray) -> Solved:
        genes, sample, count = self.genes, self.sample, len(self.sample)
        alpha, share = genes.factor(genome, "alpha"), genes.factor(genome, "rough_share")
        points = np.empty((2, genes.features, count), precision(alpha))
        points[0] = genes.rotate(genome, self.inputs(genome)[:-1].T * genes.scales(genome), transposed=True).T
        points[1] = self.rows.ranked[:-1] * rough_scales(genes, genome)[:, None]
        pairs = np.zeros((2, count * (count + 1) // 2), points.dtype)
        _add_distances(points, pairs)
        matrix = np.empty((count, count), points.dtype)
        _fill_upper(matrix, apply(decay, pairs), sample.roots.astype(points.dtype), share)
        return Solved(points, pairs, Inverse(matrix, sample.targets, sample.roots, alpha * (1 + share), free=True))


@kernel("{0}[:, :, ::1], {0}[:, ::1]", IN_LANES)
def _add_distances(points: np.ndarray, pairs: np.ndarray) -> None:
    _, features, count = points.shape
    half, start = points.dtype.type(0.5), 0
    for i in range(count):
        smooth, rough = pairs[0, start : start + count - i], pairs[1, start : start + count - i]
        for f in range(features):
            line, own = points[0, f, i:], points[0, f, i]
            for j in range(count - i):
                smooth[j] += half * (line[j] - own) * (line[j] - own)
            line, own = points[1, f, i:], points[1, f, i]
            for j in range(count - i):
                rough[j] += abs(line[j] - own)
        start += count - i


@kernel("{0}[:, ::1], {0}[:, ::1], {0}[::1], {0}")
def _fill_upper(matrix: np.ndarray, pairs: np.ndarray, roots: np.ndarray, share: float) -> None:
    start = 0
    for i in range(len(matrix)):
        line, smooth, rough, others = matrix[i, i:], pairs[0, start:], pairs[1, start:], roots[i:]
        for j in range(len(line)):
            line[j] = (smooth[j] + share * rough[j]) * (others[j] * others[0])
        start += len(line)


@kernel("{0}[:, :, ::1], {0}[:, ::1], {0}[:, ::1], {0}[::1], {0}[:, ::1], float64[::1]", IN_LANES)
def _pull(
    points: np.ndarray,
    pairs: np.ndarray,
    by_kernel: np.ndarray,
    roots: np.ndarray,
    pull: np.ndarray,
    scales: np.ndarray,
) -> float:
    """Adds the slopes by the smooth layer's points and by the rough log-scales. Returns that by the rough kernel's log.

    Overwrites `pairs`. The last two are for a rough share of 1.
    """
    _, features, count = points.shape
    zero, start, by_rough = points.dtype.type(0), 0, 0.0
    for i in range(count):
        smooth, rough, slopes, others = pairs[0, start:], pairs[1, start:], by_kernel[i, i:], roots[i:]
        total = zero
        for j in range(count - i):
            smooth[j] *= slopes[j] * others[j] * others[0]
            rough[j] *= slopes[j] * others[j] * others[0]
            total += rough[j]
        by_rough += total - rough[0] / 2  # the diagonal has no mirror image
        for f in range(features):
            line, pulls, own, total = points[0, f, i:], pull[f, i:], points[0, f, i], zero
            for j in range(count - i):
                total += smooth[j] * (line[j] - own)
                pulls[j] -= smooth[j] * (line[j] - own)
            pulls[0] += total
            line, own, total = points[1, f, i:], points[1, f, i], zero
            for j in range(count - i):
                total += rough[j] * abs(line[j] - own)
            scales[f] -= total
        start += count - i
    return by_rough
