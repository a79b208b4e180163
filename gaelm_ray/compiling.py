"""Loops that Numba compiles when they are first called, and keeps on disk. Importing this does not import Numba.

Nothing that a kernel computes for one genome may depend on another, or on where its arrays lie in memory.
"""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

EXACT: frozenset[str] = frozenset()  # rounds as NumPy does
FAST = frozenset({"contract", "nnan", "nsz"})  # may round a product and a sum once, and may lose a NaN
IN_LANES = frozenset({"contract", "reassoc"})  # may sum in lanes, in an order that follows from the length alone

_unregistered: list[Callable[..., Any]] = []


def helper(function: F) -> F:
    """Lets the kernels of the same file call `function`, which stays plain Python for other callers."""
    _unregistered.append(function)
    return function


def kernel(arguments: str, rounding: frozenset[str] = EXACT) -> Callable[[F], F]:
    """`arguments` lists Numba's types, where `{0}` is the dtype of the first one. Arrays must be writable."""

    def decorate(function: F) -> Any:
        @cache
        def variant(dtype: np.dtype) -> Callable[..., Any]:
            return compiled(function, arguments.format("boolean" if dtype.kind == "b" else dtype.name), rounding)

        @wraps(function)
        def call(*values: Any) -> Any:
            return variant(values[0].dtype)(*values)

        return call

    return decorate


def compiler_is_loaded() -> bool:
    return "numba" in sys.modules


def compiled(function: Any, arguments: str, rounding: frozenset[str], label: str = "") -> Callable[..., Any]:
    """`label` tells apart the closures that one function makes."""
    import numba.extending

    for waiting in list(_unregistered):
        numba.extending.register_jitable(error_model="numpy", forceinline=True)(waiting)
    _unregistered.clear()

    # Numba numbers the files of a function's variants as they come, so two processes that compile at once
    # can each be served the other's code. A name for each variant, source and processor rules that out.
    variant = Path(inspect.getfile(function)).read_bytes(), arguments, sorted(rounding), label, _target()
    named = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    named.__qualname__ = f"{function.__name__}_{hashlib.sha256(repr(variant).encode()).hexdigest()[:12]}"
    options: dict[str, Any] = {"fastmath": set(rounding), "error_model": "numpy", "nogil": True}
    try:
        return numba.njit(f"({arguments},)", cache=True, **options)(named)
    except Exception:  # no folder can be written, the disk is full, or a file is damaged; other faults come again
        return numba.njit(f"({arguments},)", **options)(named)


@cache
def _target() -> tuple[str | None, ...]:
    """The compiler, and the processor that it compiles for."""
    import numba
    from llvmlite import binding

    chosen = [os.environ.get(f"NUMBA_{name}") for name in ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX")]
    host = binding.get_process_triple(), binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return numba.__version__, *host, *chosen
