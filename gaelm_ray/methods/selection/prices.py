"""What a subset pays for its columns: as much as the search could have gained from so many by luck.

Gains and prices are chi-squared values. One of them, over the rows, is a fall in the log of a squared error.
"""

import math
from typing import NamedTuple

import numpy as np

LEAST_PRICE = 1.0  # of any column
DOUBT = 5.0  # more for one that is not related, where most are not: it can be lucky with each of the kept ones too
BEYOND_LUCK = 2.0  # a column that gains this many times what the luckiest idle one would is there on merit
BORDER_ROWS = 8.0  # a small error in classes rests on a few rows, so it counts as if this many more were in doubt


def luck(count: int, pool: int) -> float:
    """What the best `count` of `pool` idle columns gain. The k-th best gains about 2 ln(pool / k)."""
    return float(2 * np.log(pool / np.arange(1, count + 1)).sum())


class Prices(NamedTuple):
    """A column that the screen found to be related to the targets is not idle, so it pays nothing for luck."""

    related: np.ndarray  # a mask of the candidates
    columns: int  # of the table
    rows: float
    outputs: float  # independent ones
    classes: bool

    @property
    def evidence(self) -> float:
        """In rows of one output. Luck that fits several outputs at once is rarer."""
        return self.rows * self.outputs**0.5

    def loss(self, error: float, kept: np.ndarray) -> float:
        """The log of the error of the subset that `kept` marks, and its price."""
        related, others = int((kept & self.related).sum()), int((kept & ~self.related).sum())
        unrelated = self.columns - int(self.related.sum())
        for_others = luck(others, unrelated) + (LEAST_PRICE + DOUBT * unrelated / self.columns) * others
        price = LEAST_PRICE * related / (self.rows * self.outputs) + for_others / self.evidence
        return math.log(error + self.classes * BORDER_ROWS / self.evidence) + price

    def flattery(self, gains: np.ndarray, dependence: float) -> float:
        """About the most that luck has taken off the log of a subset's error.

        `gains` are what each of its columns takes off the loss, and `dependence` rows are worth one independent row.
        """
        evidence = self.evidence / dependence
        beyond_luck = gains * evidence > BEYOND_LUCK * (luck(1, self.columns) + DOUBT)
        in_doubt = min(int((~beyond_luck).sum()), self.columns - len(gains))
        return luck(in_doubt, self.columns) / evidence
