"""One BLAS thread while we compute, since BLAS changes its last bits with its thread count."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_turn = threading.Lock()
_blas_limit = ExitStack()
_inside = 0


@cache
def libraries(kind: str) -> ThreadpoolController:
    """The loaded libraries of one kind: `blas` or `openmp`."""
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own)

    return ThreadpoolController().select(user_api=kind)


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS has one limit for the whole process. So the first thread to enter sets it, and the last restores it."""
    global _inside
    with _turn:
        if not _inside:
            _blas_limit.enter_context(libraries("blas").limit(limits=1))
        _inside += 1
    try:
        with libraries("openmp").limit(limits=1):  # this one belongs to the thread
            yield
    finally:
        with _turn:
            _inside -= 1
            if not _inside:
                _blas_limit.close()
