"""What a subset pays for its columns: as much as the search could have gained from so many by luck."""

import math
from typing import NamedTuple

import numpy as np

PROOF = 3.0  # chi-squared, beyond the best that idle columns are expected to reach
BORDER_ROWS = 8.0  # a small error in classes rests on a few rows, so it counts as if this many more were in doubt
LEAST_PRICE = 1.0  # chi-squared, for any column
DOUBT = 5.0  # more for one that is not related, where most are not: it can be lucky with each of the kept ones too


def are_related(scores: np.ndarray) -> np.ndarray:
    """Which columns follow the targets more closely than the luckiest idle one would."""
    return scores > 2 * np.log(len(scores)) + PROOF


class Prices(NamedTuple):
    """Related columns are a pool of their own, so that they do not pay for the luck of thousands of idle ones."""

    related: np.ndarray  # a mask of the candidates
    others: int  # the table's columns that are not related, whether candidates or not
    rows: float
    classes: bool

    def loss(self, error: float, kept: np.ndarray) -> float:
        """The log of the error of the subset that `kept` marks, and its price."""
        return math.log(error + self.classes * BORDER_ROWS / self.rows) + self.of(kept)

    def of(self, kept: np.ndarray) -> float:
        related, others = np.count_nonzero(kept & self.related), np.count_nonzero(kept & ~self.related)
        pool = np.count_nonzero(self.related)
        luck = _luck(related, pool) + _luck(others, self.others)
        doubt = DOUBT * others * self.others / (pool + self.others)
        return float(luck + doubt + LEAST_PRICE * (related + others)) / self.rows


def _luck(count: int, pool: int) -> float:
    """The k-th best of d idle columns has a chi-squared of about 2 ln(d / k)."""
    return float(2 * np.log(pool / np.arange(1, count + 1)).sum())
