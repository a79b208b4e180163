"""An island's genome: a few genes that act on whole columns of W, whatever the width of the layer."""

import math
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

SCALE_PRIOR = 1.2
RANK_PRIOR = 1.0
ROTATION_PRIOR = 3.0
STEEPEST = 1.0  # an input's scale times its gap. Nodes that turn faster fit its few values, and swing between them
MOST_ROTATED = 40  # inputs; the rotation has a gene for each pair


class Layout(NamedTuple):
    features: int
    rotation: bool = True
    ranks: bool = True
    gaps: tuple[float, ...] = ()  # for each input, as `level_gaps` gives them


class Gene(NamedTuple):
    """`size` genes under one name, with their start, usual step and bounds."""

    name: str
    start: float
    step: float
    lower: float
    upper: float
    size: int = 1


class Genes:
    """Where each gene lies in a genome. A kind of member may add `own` genes, and more sets of scales."""

    def __init__(self, layout: Layout, own: tuple[Gene, ...] = (), more_scales: tuple[str, ...] = ()) -> None:
        self.features = count = layout.features
        self._gaps = np.array(layout.gaps)
        rotated = layout.rotation and count <= MOST_ROTATED
        genes = [
            Gene("alpha", -2.0, 2.0, -16, 5),  # log α
            Gene("steepness", -0.3, 0.6, -6, 4),  # log of a factor on W and b
            *own,
            Gene("bias", 0.2, 0.6, -4, 4),  # log of a factor on b
            *(Gene(name, 0.0, 1.0, -8, 8, count) for name in ("scales", *more_scales)),  # logs, for each column of W
            Gene("ranks", 0.0, 0.5, 0, int(layout.ranks), count),  # each input's share of its ranked view
            Gene("rotation", 0.0, 0.6 / count**0.5, -4, 4, count**2 if rotated else 0),
        ]
        names, *columns, sizes = zip(*genes, strict=True)
        self.start, self.step, self.lower, self.upper = np.repeat(np.array(columns, dtype=float), sizes, axis=1)
        self.at = {
            name: slice(end - size, end) for name, size, end in zip(names, sizes, accumulate(sizes), strict=True)
        }
        self._all_scales = slice(self.at["scales"].start, self.at["ranks"].start)
        self._stiffness = np.zeros(len(self.start))  # of the genes whose prior is Gaussian
        self._stiffness[self.at["ranks"]] = 2 * RANK_PRIOR
        self._stiffness[self.at["rotation"]] = ROTATION_PRIOR * count

    def first_population(self, size: int, rng: np.random.Generator, scales: np.ndarray | None = None) -> np.ndarray:
        """The genomes differ in the genes that act on all inputs. Every second one takes `scales`, if given."""
        genomes, overall = np.tile(self.start, (size, 1)), slice(self.at["scales"].start)
        genomes[:, overall] += rng.standard_normal((size, overall.stop)) * self.step[overall] / 2
        if scales is not None:
            genomes[::2, self.at["scales"]] = scales
            genomes[::2, self.at["steepness"]] -= np.log(np.exp(2 * scales).mean()) / 2
        return genomes.clip(self.lower, self.upper)

    def factor(self, genome: np.ndarray, name: str) -> float:
        return math.exp(genome[self.at[name].start])

    def scales(self, genome: np.ndarray) -> np.ndarray:
        wanted = np.exp(genome[self.at["scales"]]) * (self.factor(genome, "steepness") / self.features**0.5)
        if not self._gaps.any():
            return wanted
        rotated = len(genome[self.at["rotation"]]) > 0
        stretch = np.linalg.norm(self.rotate(genome, np.eye(self.features)), axis=0) if rotated else 1
        return wanted / np.maximum(wanted * stretch * self._gaps / STEEPEST, 1)

    def bias(self, genome: np.ndarray) -> float:
        return self.factor(genome, "bias") * self.factor(genome, "steepness")

    def rotate(self, genome: np.ndarray, rows: np.ndarray, transposed: bool = False) -> np.ndarray:
        """`rows` times (I + R), where R is the matrix of rotation genes."""
        genes = genome[self.at["rotation"]]
        if not len(genes):
            return rows
        matrix = genes.reshape(self.features, -1).astype(rows.dtype)
        return rows + rows @ (matrix.T if transposed else matrix)

    def penalties(self, genomes: np.ndarray) -> np.ndarray:
        """Minus the log of each genome's prior. Scales have long tails, so a few may go far."""
        squares = np.square(genomes)
        distances = np.sqrt(squares[:, self._all_scales] + 0.25) - 0.5
        return SCALE_PRIOR * distances.sum(axis=1) + (squares * self._stiffness).sum(axis=1) / 2

    def penalty_slope(self, genome: np.ndarray) -> np.ndarray:
        slope, scales = self._stiffness * genome, genome[self._all_scales]
        slope[self._all_scales] = SCALE_PRIOR * scales / np.sqrt(scales**2 + 0.25)
        return slope


genes_of = lru_cache(16)(Genes)
