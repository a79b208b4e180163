"""What a genome of `kelm` stands for, and the prior on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

RIDGE_REACH, WIDTH_REACH = 4.0, 1.2  # of their logarithms, to either side of the pilot's
OWN_REACH = 1.5  # of the columns' own genes together
MOST_OWN = 30  # columns with a gene of their own
FOLLOWED = 0.75  # the share of the pilot's log-scales in the genome 0. Their gene takes it from none to twice this
SCALE_PRIOR = 3.0
LEAST_RIDGE = 1e-8


class Tuning(NamedTuple):
    """The kernel is exp(−distance² / width²), on inputs whose variances sum to 1 once they are scaled."""

    ridge: float  # α over the kernel's spread, so that it means much the same at every width
    width: float
    log_scales: tuple[float, ...]  # for each column

    @property
    def alpha(self) -> float:
        """The spread is 1 less the kernel of two rows at the mean squared distance, which is 2."""
        return max(self.ridge, LEAST_RIDGE) * -math.expm1(-2 / self.width**2)


def untuned(columns: int) -> Tuning:
    return Tuning(0.1, 2.0, (0.0,) * columns)


@dataclass(frozen=True)
class Genes:
    """The logs of factors on the pilot's ridge and width, how far its scales are followed, and columns' own logs.

    The pilot fits what the rows of a group or a period share, and takes a heavy row for one without noise. Its kernel
    is then too narrow and its ridge too small, so unless it is `trusted` the genes reach as far above the untuned ones.
    """

    pilot: Tuning
    trusted: bool
    worth: float  # of the search's rows, in independent ones, against which the prior is weighed

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        count = len(self._own)
        reach = np.array([RIDGE_REACH, WIDTH_REACH, 1.0, *[OWN_REACH / count**0.5] * count])
        return -reach, reach if self.trusted else reach + self._untuned.clip(min=0)

    @property
    def first(self) -> np.ndarray:
        """The pilot's kernel, and the nearest to the untuned one."""
        pilot = np.zeros(len(self._untuned))
        pilot[2] = 1 / FOLLOWED - 1
        return np.clip([pilot, self._untuned], *self.bounds)

    def tuning(self, genome: np.ndarray) -> Tuning:
        genome = genome.clip(*self.bounds)
        ridge, width, following = genome[:3].tolist()
        log_scales = np.multiply(self.pilot.log_scales, FOLLOWED * (1 + following))
        log_scales[self._own] += genome[3:]
        return Tuning(
            self.pilot.ridge * math.exp(ridge), self.pilot.width * math.exp(width), tuple(log_scales.tolist())
        )

    @cached_property
    def _own(self) -> np.ndarray:
        """The columns with a gene of their own: all, or on a wide table those that the pilot favours."""
        return np.sort(np.argsort(np.negative(self.pilot.log_scales), kind="stable")[:MOST_OWN])

    @property
    def _untuned(self) -> np.ndarray:
        ridge, width, _ = untuned(0)
        logs = math.log(ridge / self.pilot.ridge), math.log(width / self.pilot.width)
        return np.array([*logs, -1, *np.zeros(len(self._own))])


def penalty(tuning: Tuning) -> float:
    """Minus the log of the scales' prior. It holds them equal, with long tails so that a few may go far."""
    return SCALE_PRIOR * float((np.hypot(tuning.log_scales, 0.5) - 0.5).sum())


def penalty_slope(tuning: Tuning) -> np.ndarray:
    return SCALE_PRIOR * np.divide(tuning.log_scales, np.hypot(tuning.log_scales, 0.5))
