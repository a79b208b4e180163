"""Columns that add up to the same total in every row: the parts of a mixture, or the 0/1 columns of one category."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

WIDEST = 300  # columns; a wider table is not searched
SPARE_ROWS = 3  # more than the columns, without which any columns would seem tied
ROUNDING = 0.03  # the deviation of a total, as a share of what it would be if its parts were independent


class Sum(NamedTuple):
    columns: tuple[int, ...]
    low: float
    high: float


def find_sums(values: np.ndarray) -> list[Sum]:
    """`values` are rows × columns of numbers, with NaN for a gap."""
    filled = np.flatnonzero(np.isnan(values).mean(axis=0) < 0.5)
    complete = values[~np.isnan(values[:, filled]).any(axis=1)]
    if len(complete) < 2 + SPARE_ROWS:
        return []
    varying = filled[np.ptp(complete[:, filled], axis=0) > 0]
    if not 2 <= len(varying) <= min(WIDEST, len(complete) - SPARE_ROWS):
        return []
    parts = complete[:, varying]
    groups = (_members(parts, factors) for factors in _ties(parts))
    totals = {tuple(varying[group].tolist()): parts[:, group].sum(axis=1) for group in groups if len(group)}
    return [Sum(columns, _plainest(total), _plainest(total)) for columns, total in sorted(totals.items())]


def _ties(parts: np.ndarray) -> np.ndarray:
    """A line of factors for each linear relation, reduced so that each has the factor 1 on a column of its own."""
    variances, axes = np.linalg.eigh(np.corrcoef(parts, rowvar=False))
    flat = axes[:, variances < 2 * ROUNDING**2].T
    if not len(flat):
        return flat
    own, deviations = qr(flat, mode="r", pivoting=True)[1][: len(flat)], parts.std(axis=0)
    return np.linalg.solve(flat[:, own], flat) / deviations * deviations[own, None]


def _members(parts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The columns of a relation that is a plain sum, and otherwise none."""
    group = np.flatnonzero(np.abs(factors - 1) < 0.5)
    total = parts[:, group].sum(axis=1)
    group = group[(total[:, None] - parts[:, group]).std(axis=0) > total.std()]  # a tiny column may be here by chance
    steady = parts[:, group].sum(axis=1).std() <= ROUNDING * np.sqrt(parts[:, group].var(axis=0).sum())
    return group if steady and len(group) > 1 else group[:0]


def _plainest(totals: np.ndarray) -> float:
    """The shortest number that the totals agree with: 100 for 99.9, 100 and 100.1."""
    middle, slack = float(np.median(totals)), max(totals.std(), 1e-12)
    shortened = (round(middle, decimals) + 0.0 for decimals in range(13))
    return next((number for number in shortened if abs(number - middle) <= slack), middle)
