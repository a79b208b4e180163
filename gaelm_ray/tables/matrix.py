"""Columns that have been read, side by side in one array."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column


def stack_columns(
    part: dict[int, tuple[Column, np.ndarray]], rows: np.ndarray
) -> tuple[np.ndarray, tuple[Column, ...]]:
    array = np.empty((len(rows), len(part)))

    def fill(start: int) -> None:  # a block of rows stays in the cache while its columns are filled
        block: Any = rows[start : start + 8192]
        if block[-1] - block[0] == len(block) - 1:
            block = slice(block[0], block[-1] + 1)
        for place, (_, values) in enumerate(part.values()):
            array[start : start + 8192, place] = values[block]

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, range(0, len(rows), 8192)))
    return array, tuple(column for column, _ in part.values())
