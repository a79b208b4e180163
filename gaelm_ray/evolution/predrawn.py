"""Random choices drawn in bulk. On a small table, one draw a generation would cost more than its evaluations."""

from collections.abc import Callable

import numpy as np

BULK_GENES = 100_000


class Predrawn:
    """`draw(count)` gives arrays with a row for each of `count` choices. `take` hands each row out once."""

    def __init__(self, draw: Callable[[int], tuple[np.ndarray, ...]], genes: int) -> None:
        self._draw, self._bulk = draw, min(400, BULK_GENES // genes)
        self._arrays: tuple[np.ndarray, ...] = ()
        self._used = self._size = 0

    def take(self, count: int) -> list[np.ndarray]:
        if self._used + count > self._size or not self._arrays:
            self._used, self._size = 0, max(count, self._bulk)
            self._arrays = self._draw(self._size)
        self._used += count
        return [array[self._used - count : self._used] for array in self._arrays]
