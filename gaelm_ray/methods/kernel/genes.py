"""What a genome of `kelm` stands for, and the prior on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

RIDGE_REACH, WIDTH_REACH = 4.0, 1.2  # of their logarithms, to either side of the pilot's
OWN_REACH = 1.5  # of the columns' own genes together
MOST_OWN = 30  # columns with a gene of their own
SCALE_PRIOR = 3.0
LEAST_RIDGE = 1e-8


class Tuning(NamedTuple):
    """The kernel is exp(−|scales · (x − c)|² / width²), where the scaled inputs have a variance of 1 between them."""

    ridge: float  # α over the kernel's energy, so that it means the same at every width
    width: float
    log_scales: tuple[float, ...]  # for each column


@dataclass(frozen=True)
class Genes:
    """The logs of factors on the pilot's ridge and width, how far its scales are followed, and columns' own logs."""

    pilot: Tuning

    @property
    def own(self) -> np.ndarray:
        """The columns with a gene of their own: all, or on a wide table those that the pilot favours."""
        return np.sort(np.argsort(np.negative(self.pilot.log_scales), kind="stable")[:MOST_OWN])

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.own)
        upper = np.array([RIDGE_REACH, WIDTH_REACH, 1.0, *[OWN_REACH / count**0.5] * count])
        return -upper, upper

    @property
    def first(self) -> np.ndarray:
        """The pilot's kernel, and the same with equal scales."""
        genomes = np.zeros((2, len(self.bounds[0])))
        genomes[:, 2] = 1 / 3, -1
        return genomes

    def tuning(self, genome: np.ndarray) -> Tuning:
        ridge, width, following, *own = genome.clip(*self.bounds)
        log_scales = np.multiply(self.pilot.log_scales, 0.75 * (1 + following))
        log_scales[self.own] += own
        ridge = max(self.pilot.ridge * np.exp(ridge), LEAST_RIDGE)
        return Tuning(float(ridge), float(self.pilot.width * np.exp(width)), tuple(log_scales.tolist()))


def penalty(log_scales: np.ndarray) -> tuple[float, np.ndarray]:
    """Minus the log of the scales' prior, and its slope. It holds them equal, with long tails so a few may go far."""
    distances = np.sqrt(np.square(log_scales) + 0.25)
    return SCALE_PRIOR * float((distances - 0.5).sum()), SCALE_PRIOR * log_scales / distances
