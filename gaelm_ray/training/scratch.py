"""Memory that is used again and again, since fresh pages are slow."""

import math
import threading

import numpy as np

SCRATCH_BYTES = 64_000_000  # a larger array is not worth keeping


class Scratch(threading.local):
    """Bytes of each thread's own, which start on a cache line. An array lasts until the next one is taken."""

    memory = np.empty(0, np.uint8)

    def take(self, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        size = math.prod(shape) * dtype.itemsize
        if size > SCRATCH_BYTES:
            return np.empty(shape, dtype)
        if size > len(self.memory):
            fresh = np.empty(size + 64, np.uint8)
            self.memory = fresh[-fresh.ctypes.data % 64 :]
        return np.ndarray(shape, dtype, self.memory.data)
