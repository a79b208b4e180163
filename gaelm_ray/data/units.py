"""A unit is the rows that stay on one side of a split: a group, a row with its twins, or a row alone."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset


class Units(NamedTuple):
    of_row: np.ndarray
    first_rows: np.ndarray


def units_of(dataset: Dataset) -> Units:
    """Two groups that share a twin are one unit."""
    ties = [codes for codes in (dataset.groups, dataset.twins) if codes is not None]
    if not ties:
        return Units(np.arange(len(dataset)), np.arange(len(dataset)))
    _, first_rows, of_row = np.unique(join_codes(*ties), return_index=True, return_inverse=True)
    return Units(of_row, first_rows)


def rows_alone(dataset: Dataset) -> np.ndarray:
    """A mask of the rows that are a unit of their own."""
    of_row = units_of(dataset).of_row
    return np.bincount(of_row)[of_row] == 1


def join_codes(first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """Codes that rows share wherever a chain of equal `first` or equal `second` codes leads between them."""
    if second is None:
        return first
    offset = first.max() + 1
    return linked_codes(first, second + offset, offset + second.max() + 1)[first]


def linked_codes(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """A code for each of `count` things, shared by those that a chain of links joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(starts), dtype=bool), (starts, ends)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)
