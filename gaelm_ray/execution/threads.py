"""One BLAS thread while we compute, since BLAS changes its last bits with its thread count."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class SharedLimit:
    """For libraries with one limit for the whole process: the first thread to come sets it, and the last undoes it."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._inside = 0
        self._restore: Callable[[], None] = lambda: None

    def __enter__(self) -> None:
        with self._turn:
            if not self._inside:
                self._restore = _with_limits(of_thread=False).limit(limits=1).restore_original_limits
                self._let_go()
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._turn:
            self._inside -= 1
            if not self._inside:
                self._restore()
                self._let_go()

    def _let_go(self) -> None:
        """threadpoolctl ignores other threads than the one that last set a limit, until that one ends a block."""
        with _with_limits(of_thread=False).limit(limits=None):
            pass


_shared_limit = SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    with _shared_limit, _with_limits(of_thread=True).limit(limits=1):
        yield


@cache
def libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own)

    return ThreadpoolController()


@cache
def _with_limits(of_thread: bool) -> ThreadpoolController:
    paths = [library["filepath"] for library in libraries().info() if _limits_each_thread(library) == of_thread]
    return libraries().select(filepath=paths)


def _limits_each_thread(library: dict[str, Any]) -> bool:
    kind = library["internal_api"]
    return kind in ("openmp", "mkl") or (kind == "openblas" and library["threading_layer"] == "openmp")
