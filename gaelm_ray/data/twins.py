"""Twins are copies of a row, or replicates of one sample. A model that has seen one knows the others.

Inputs with few values repeat too, by chance or in a full design. Such rows are no twins: new rows will have
the same inputs, and a model can only learn their effect from rows like them.
"""

import re
from collections.abc import Iterable

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.near_twins import find_near_twins
from gaelm_ray.data.units import join_codes

FEWEST_UNITS = 5  # below which there would be nothing to learn from
MANY_UNITS = 30  # enough to learn a coarse table from, with whole cells held out
FINE_VALUES = 20  # distinct numbers between which a model can interpolate
MOST_REPLICATES = 5  # on a coarse grid; more rows than this in a cell are its own samples

_REPLICATE = re.compile(
    r"(?:rep|repl|replicate|replication|repeat|repetition|trial|reading)[ _.]?(?:no|nr|num|number|#)?\.?"
    r"|(?:重复|重複|平行).{0,2}",
    re.IGNORECASE,
)


def find_twins(dataset: Dataset) -> np.ndarray | None:
    """Codes for `Dataset.twins`, or None where no rows are twins."""
    compared = [index for index, column in enumerate(dataset.columns) if not _REPLICATE.fullmatch(column.name)]
    inputs = [dataset.inputs[:, index] for index in compared]
    numbers = [dataset.inputs[:, index] for index in compared if dataset.columns[index].kind != "category"]
    cells = same_values(inputs, len(dataset))
    twins = None if dataset.ordered else find_near_twins(dataset, compared, cells)
    if twins is None and _count(cells) < len(cells):
        traces_a_curve = not dataset.ordered and _traces_a_curve(cells, numbers)
        twins = cells if traces_a_curve or _beyond_chance(cells, inputs) else _copies(cells, dataset)
    if twins is None:
        return None
    twins = _without_states(twins)
    units = np.unique(join_codes(twins, dataset.groups), return_counts=True)[1]
    enough = len(units) >= (FEWEST_UNITS if dataset.groups is None else 2) and units.max() <= 0.8 * len(dataset)
    return twins if enough and _count(twins) < len(twins) else None


def same_values(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Codes from 0, shared by the rows that are equal in every column. NaN equals NaN."""
    tied, codes = np.arange(rows), np.zeros(rows, dtype=np.int64)
    first_equal = np.arange(rows)
    for column in columns:
        values = np.unique(column[tied], return_inverse=True)[1]
        _, codes, counts = np.unique(codes * rows + values, return_inverse=True, return_counts=True)
        still_tied = counts[codes] > 1
        tied, codes = tied[still_tied], codes[still_tied]
        if not len(tied):
            return first_equal
    _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    first_equal[tied] = tied[first][codes]
    return np.unique(first_equal, return_inverse=True)[1]


def _count(codes: np.ndarray) -> int:
    return int(codes.max()) + 1


def _beyond_chance(cells: np.ndarray, inputs: list[np.ndarray]) -> bool:
    """Whether the rows repeat far more than they do once each column is shuffled. One repeat may be chance."""
    rows, distinct, rng = len(cells), _count(cells), np.random.default_rng(0)
    by_chance = _count(same_values((rng.permutation(np.sort(column)) for column in inputs), rows))
    if rows - distinct > 2 * (rows - by_chance) + 1:
        return True
    return distinct >= MANY_UNITS and by_chance > 1.25 * distinct and rows <= MOST_REPLICATES * distinct


def _traces_a_curve(cells: np.ndarray, numbers: list[np.ndarray]) -> bool:
    """Whether one finely measured input tells the cells apart alone. Shuffling it would change no count."""
    distinct = _count(cells)
    replicated = len(cells) >= 1.5 * distinct and distinct > FINE_VALUES
    return replicated and any(len(np.unique(column)) == distinct for column in numbers)


def _copies(cells: np.ndarray, dataset: Dataset) -> np.ndarray | None:
    """Where the inputs repeat anyway, the rows whose targets show them to be copies."""
    rows = len(cells)
    whole = same_values([cells, *dataset.targets.T], rows)
    counts = np.bincount(whole)
    if dataset.task == "regression" and len(counts) >= MANY_UNITS:
        distinct_targets = _count(same_values(dataset.targets.T, rows))
        if distinct_targets >= 0.7 * len(counts) and _beyond_chance(whole, [cells, *dataset.targets.T]):
            return whole
    pastes = int(np.gcd.reduce(counts))  # the times that the whole table is there
    if pastes == 1 or rows // pastes < MANY_UNITS or len(counts) < 2 * FEWEST_UNITS:
        return None
    bundles = np.empty(rows, dtype=np.int64)
    bundles[np.argsort(whole, kind="stable")] = np.arange(rows) // pastes
    return bundles


def _without_states(twins: np.ndarray) -> np.ndarray:
    """Inputs that fill much of the table, as those of a machine at rest do, are a state that will come again."""
    sizes = np.bincount(twins)[twins]
    common = sizes > max(0.05 * len(twins), 10 * len(twins) / _count(twins))
    return np.unique(np.where(common, _count(twins) + np.arange(len(twins)), twins), return_inverse=True)[1]
