"""The hidden nodes' functions.

Each is plain arithmetic, which the compiler can spread over the lanes of any vector unit; NumPy's own float64
`tanh` and `sin` are fast only with AVX-512. NumPy can run the same formulas, to the same bits, which spares a
small prediction the wait for the compiler.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.compiling import EXACT, FAST, compiled, compiler_is_loaded, helper

UNCOMPILED_CELLS = 50_000_000  # NumPy does about this many in the time that it takes to load the compiler
NUMPY_CHUNK = 8192


class Constants(NamedTuple):
    """In one precision, since a bare number would turn float32 into float64. Coefficients go from high to low."""

    zero: Any
    half: Any
    one: Any
    turn: Any  # 1 / 2π
    sine: tuple[Any, ...]  # of sin(2πx) / x, in x²
    level: Any  # beyond this, tanh is 1 to rounding
    vanishing: Any  # exp(-x) is taken as level beyond this, since subnormal numbers would slow every later product
    numerator: tuple[Any, ...]  # of tanh(x / 2) / x, in x²
    denominator: tuple[Any, ...]


@cache
def constants(dtype: np.dtype) -> Constants:
    """Each series is cut where its error falls to the precision's rounding."""
    number = dtype.type
    sine_terms, level, vanishing, depth = (6, 9, 20, 7) if dtype == np.float32 else (11, 19, 80, 16)
    sine = [(-1) ** k * math.tau ** (2 * k + 1) / math.factorial(2 * k + 1) for k in reversed(range(sine_terms))]
    # Lambert's continued fraction, tanh(x / 2) = x / (2 + x² / (6 + x² / (10 + …))), as a ratio of polynomials.
    numerator, denominator = np.array([1.0]), np.array([4.0 * depth + 2])
    for k in reversed(range(depth)):
        numerator, denominator = denominator, np.polyadd((4 * k + 2) * denominator, np.append(numerator, 0))
    return Constants(
        zero=number(0),
        half=number(0.5),
        one=number(1),
        turn=number(1 / math.tau),
        sine=tuple(map(number, sine)),
        level=number(level),
        vanishing=number(vanishing),
        numerator=tuple(map(number, numerator / denominator[-1])),
        denominator=tuple(map(number, denominator / denominator[-1])),
    )


@helper
def _polynomial(x: Any, coefficients: tuple[Any, ...]) -> Any:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@helper
def _tanh_of_half(x: Any, c: Constants) -> tuple[Any, Any]:
    """The numerator and the denominator of tanh(x / 2), for x up to `level`."""
    square = x * x
    return x * _polynomial(square, c.numerator), _polynomial(square, c.denominator)


@helper
def tanh(z: Any, c: Constants) -> Any:
    above, below = _tanh_of_half(np.minimum(np.maximum(z, -c.level), c.level), c)
    return (above + above) * below / (above * above + below * below)  # tanh 2x = 2 tanh x / (1 + tanh² x)


@helper
def sigmoid(z: Any, c: Constants) -> Any:
    return tanh(z * c.half, c) * c.half + c.half


@helper
def sine(z: Any, c: Constants) -> Any:
    turns = z * c.turn
    turns = turns - np.rint(turns)
    turns = np.maximum(np.minimum(turns, c.half - turns), -c.half - turns)  # mirrored into a quarter turn
    return turns * _polynomial(turns * turns, c.sine)


@helper
def decay(x: Any, c: Constants) -> Any:
    """exp(-x) for x ≥ 0, as the eighth power of exp(-x / 8) = (1 - tanh(x / 16)) / (1 + tanh(x / 16))."""
    above, below = _tanh_of_half(np.minimum(x, c.vanishing) * (c.half * c.half * c.half), c)
    return np.square(np.square(np.square((below - above) / (below + above))))


@helper
def radial(z: Any, c: Constants) -> Any:
    return decay(z * z, c)


@helper
def relu(z: Any, c: Constants) -> Any:
    return np.maximum(z, c.zero)


@helper
def hard_limit(z: Any, c: Constants) -> Any:
    return (z >= c.zero) * c.one


ACTIVATIONS = {function.__name__: function for function in (sigmoid, tanh, sine, relu, radial, hard_limit)}
_uncompiled_cells = 0


def apply(formula: Callable[..., Any], values: np.ndarray) -> np.ndarray:
    """In place, on a C-contiguous array."""
    global _uncompiled_cells
    flat = values.reshape(-1)
    if compiler_is_loaded() or flat.dtype != np.float64 or _uncompiled_cells > UNCOMPILED_CELLS:
        _loop(formula, flat.dtype)(flat)
        return values
    _uncompiled_cells += len(flat)
    with np.errstate(all="ignore"):
        for start in range(0, len(flat), NUMPY_CHUNK):
            chunk = flat[start : start + NUMPY_CHUNK]
            chunk[:] = formula(chunk, constants(flat.dtype))
    return values


@cache
def _loop(formula: Callable[..., Any], dtype: np.dtype) -> Callable[[np.ndarray], None]:
    fixed = constants(dtype)

    def loop(values: np.ndarray) -> None:
        for index in range(len(values)):
            values[index] = formula(values[index], fixed)

    return compiled(loop, f"{dtype.name}[::1]", EXACT if dtype == np.float64 else FAST, formula.__name__)
