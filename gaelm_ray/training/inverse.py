"""Ridge by the rows × rows matrix K = kernel + αI, where the kernel is HHᵀ or its limit at endless width.

With root weights r, which the kernel and the targets T already carry, the dual coefficients are T P, where P is
K⁻¹, or with a free intercept K⁻¹ − K⁻¹r rᵀK⁻¹ / rᵀK⁻¹r. A row's left-out residual is its coefficient over its
entry on the diagonal of P.
"""

from functools import cached_property

import numpy as np

from gaelm_ray.training.solvers import DOUBLE_FLOOR, routine

DIRECT_INVERSE = 128  # rows; LAPACK's own inverse of a triangle is slow below about a thousand


class Inverse:
    """Reads the upper half of `kernel`, and overwrites it. Where the solve cannot be trusted, results are NaN."""

    def __init__(self, kernel: np.ndarray, targets: np.ndarray, roots: np.ndarray, alpha: float, free: bool) -> None:
        self.roots, dtype = roots, kernel.dtype
        diagonal = kernel.reshape(-1)[:: len(kernel) + 1]
        diagonal += alpha
        floor = DOUBLE_FLOOR * diagonal
        self._factor, failed = routine("potrf", dtype)(kernel.T, lower=True, overwrite_a=True)
        right = np.vstack([roots, targets * roots]).astype(dtype)
        solved = routine("potrs", dtype)(self._factor, right.T, lower=True, overwrite_b=True)[0].T.astype(float)
        if failed or not (np.square(diagonal) > floor).all():
            solved[:] = np.nan
        total = solved[0] @ roots
        self.intercept = solved[1:] @ roots / total if free else np.zeros(len(targets))
        self.coefficients = solved[1:] - self.intercept[:, None] * solved[0]
        self._constant = solved[0] / np.sqrt(total) if free else np.zeros(len(roots))

    def left_out_residuals(self) -> np.ndarray:
        diagonal = np.vecdot(self._root.T, self._root.T) - np.square(self._constant)
        return self.coefficients / (diagonal * self.roots)

    def less_squares(self, factor: float) -> np.ndarray:
        """The upper half of P − factor · CᵀC, for the coefficients C. The lower half is 0."""
        dtype = self._root.dtype
        matrix = routine("lauum", dtype)(self._root, lower=True)[0]
        lines = np.vstack([self._constant, self.coefficients * np.sqrt(factor)]).astype(dtype)
        return routine("syrk", dtype)(-1.0, lines.T, beta=1.0, c=matrix, lower=True, overwrite_c=True).T

    @cached_property
    def _root(self) -> np.ndarray:
        """L⁻¹, where K = L Lᵀ."""
        return _invert(self._factor)


def _invert(lower: np.ndarray) -> np.ndarray:
    """By halves, and in place where it is large: the inverse of [A 0; B C] is [A⁻¹ 0; −C⁻¹BA⁻¹ C⁻¹]."""
    if len(lower) <= DIRECT_INVERSE:
        identity = np.eye(len(lower), dtype=lower.dtype, order="F")
        return routine("trsm", lower.dtype)(1.0, lower, identity, side=1, lower=True, overwrite_b=True)
    half, multiply = len(lower) // 32 * 16, routine("trmm", lower.dtype)
    first, second = _invert(np.asfortranarray(lower[:half, :half])), _invert(np.asfortranarray(lower[half:, half:]))
    corner = multiply(1.0, first, lower[half:, :half], side=1, lower=True)
    lower[half:, :half] = multiply(-1.0, second, corner, lower=True, overwrite_b=True)
    lower[:half, :half], lower[half:, half:] = first, second
    return lower
