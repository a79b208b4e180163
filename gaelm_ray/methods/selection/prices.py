"""What a subset pays for its columns: as much as the search could have gained from so many by luck.

Gains and prices are chi-squared values. One of them, over the rows, is a fall in the log of a squared error.
"""

import math
from typing import NamedTuple

import numpy as np

LEAST_PRICE = 1.0  # of any column
DOUBT = 5.0  # more for one that is not related, where most are not: it can be lucky with each of the kept ones too
BORDER_ROWS = 8.0  # a small error in classes rests on a few rows, so it counts as if this many more were in doubt


def luck(count: int, pool: int) -> float:
    """What the best `count` of `pool` idle columns gain. The k-th best gains about 2 ln(pool / k)."""
    return float(2 * np.log(pool / np.arange(1, count + 1)).sum())


class Prices(NamedTuple):
    """Related columns are a pool of their own, so that they do not pay for the luck of thousands of idle ones."""

    related: np.ndarray  # a mask of the candidates
    columns: int  # of the table
    rows: float
    classes: bool

    def loss(self, error: float, kept: np.ndarray) -> float:
        """The log of the error of the subset that `kept` marks, and its price."""
        related, others = int((kept & self.related).sum()), int((kept & ~self.related).sum())
        unrelated = self.columns - int(self.related.sum())
        price = luck(related, self.columns - unrelated) + luck(others, unrelated)
        price += LEAST_PRICE * (related + others) + DOUBT * others * unrelated / self.columns
        return math.log(error + self.classes * BORDER_ROWS / self.rows) + price / self.rows

    def flattery(self, count: int) -> float:
        """About the most that luck takes off the log of an error, when `count` of the columns are chosen."""
        return luck(min(count, self.columns - count), self.columns) / self.rows
