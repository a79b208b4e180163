"""Columns that are constant but for rounding, which scaling would blow up into noise."""

import numpy as np

DOUBLE = 1e-13  # of a value's size: what a few operations leave in float64, or a file's 15 digits
SINGLE = 2.5e-7  # the same where a value has once been a float32
TINY = 1e-12


def only_rounding(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A mask of the columns of `values`, whose ends are `low` and `high`, that hold one number in several spellings."""
    size, span = np.maximum(np.abs(low), np.abs(high)), high / 2 - low / 2
    constant = (span <= DOUBLE * size) & (span < 0.5)  # whole numbers are exact, however large
    for index in np.flatnonzero(~constant & ((span <= SINGLE * size) & (span < 1e-4) | (size < TINY))):
        distinct = np.unique(values[:, index])
        constant[index] = _are_residues(distinct) if size[index] < TINY else len(distinct) <= 3
    return constant


def _are_residues(distinct: np.ndarray) -> bool:
    """Whether tiny values are what is left of 0 by a sum such as 0.1 + 0.2 - 0.3: a few bits of a power of two."""
    bits = np.frexp(distinct)[0] * 256
    return bool(np.abs(bits - bits.round()).max() < 1e-3)
