"""A logger's export has no time column, but each of its rows nearly equals the next.

So do the rows of a table that is sorted by a column, or laid out as a design. There, the columns either step one
way, or scatter about a smooth trend. A logger's wander.
"""

import re

import numpy as np

from gaelm_ray.data.persistence import MOST_ROWS, class_persistence, clear_of_chance, persistence, share_one_way
from gaelm_ray.tables.clocks import Read
from gaelm_ray.tables.names import plain_name

FEWEST_ROWS = 20
MOST_INPUTS = 60  # that are looked at, evenly spread
WANDERING = 0.7
WANDERING_ABOUT_TREND = 0.55
WANDERING_SHARE = 0.15  # of the finely measured inputs
SORTED = 0.85  # of a column's steps go one way
FEWEST_GROWING = 3  # inputs: two may be one column and its square
FINE_VALUES = 10

_PLACE_ON_A_MAP = re.compile(r"\b(?:lat|lon|lng|long|latitude|longitude|easting|northing)\b|[经經纬緯]度")


def is_logged(inputs: list[Read], target: Read, order: np.ndarray, parts: np.ndarray | None) -> bool:
    """Whether the rows, in `order`, wander within each run of `parts`."""
    order = order[:MOST_ROWS]
    column, values = target[0], target[1][order]
    parts = None if parts is None else parts[order]
    if len(order) < FEWEST_ROWS or not _holds(column.kind == "category", values, parts):
        return False
    measured = [read for read in inputs if read[0].kind == "number"]
    measured = [read for read in measured if not _PLACE_ON_A_MAP.search(plain_name(read[0].name))]
    if not measured:
        return False
    columns = np.array([numbers[order] for _, numbers in measured[:: len(measured) // MOST_INPUTS + 1]])
    changed = np.r_[True, (np.abs(np.diff(columns, axis=1)) > 0).any(axis=0)]  # a copy says nothing of its neighbours
    columns, parts = columns[:, changed], None if parts is None else parts[changed]
    is_sorted = any(share_one_way(numbers) >= SORTED for numbers in [values, *columns])
    fine = [numbers for numbers in columns if len(np.unique(numbers)) > FINE_VALUES]
    if parts is None and _all_grow(fine, values):
        return True
    wandering = sum(_wanders(numbers, parts, is_sorted or parts is not None) for numbers in fine)
    return wandering >= max(1, WANDERING_SHARE * len(fine))


def _all_grow(inputs: list[np.ndarray], target: np.ndarray) -> bool:
    """Whether the target and most inputs move one way, as a country's yearly figures do. A sort orders only one."""
    growing = sum(share_one_way(numbers) >= SORTED for numbers in inputs)
    return share_one_way(target) >= SORTED and growing >= max(FEWEST_GROWING, len(inputs) / 2)


def _holds(classes: bool, target: np.ndarray, parts: np.ndarray | None) -> bool:
    """Whether the target stays near its last value. If not, a row's neighbours give nothing away."""
    level = class_persistence(target) if classes else persistence(target, parts)
    return level > clear_of_chance(0.6, len(target))


def _wanders(numbers: np.ndarray, parts: np.ndarray | None, about_trend: bool) -> bool:
    moved = np.r_[True, np.abs(np.diff(numbers)) > 0] & ~np.isnan(numbers)  # a design holds a level for many rows
    numbers, parts = numbers[moved], None if parts is None else parts[moved]
    if len(numbers) < FEWEST_ROWS or share_one_way(numbers) >= SORTED:
        return False
    if persistence(numbers, parts) <= clear_of_chance(WANDERING, len(numbers)):
        return False
    return not about_trend or persistence(numbers, parts, detrend=True) > WANDERING_ABOUT_TREND
