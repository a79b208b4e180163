"""Two ways to solve (HᵀH + αI) β = HᵀT from blocks of rows, for a batch of layers.

`add` takes a block into a summary whose size does not grow with the rows, `merge` joins two summaries, and
`solve` gives β for any α. H comes as layers × nodes × rows, and β as layers × outputs × nodes. Each layer is
solved by itself, so its bits don't depend on the rest of the batch. Where a solve cannot be trusted, β is NaN.

A row's residual when it is left out of the fit is e / (1 − h), where e is its ordinary residual and
h = Hᵢ (HᵀH + αI)⁻¹ Hᵢᵀ its leverage.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from gaelm_ray.training import kernels
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.scratch import Scratch

DOUBLE_FLOOR = 1e4 * float(np.finfo(np.float64).eps)  # a pivot must be this share of its node's sum of squares
SINGLE_FLOOR = 3e-5  # and in float32, this share of the centred sum
LOOP_PRODUCTS, LOOP_SOLVE = 200, 64  # nodes, up to which the compiled loops beat BLAS and LAPACK
SINGLE_SOLVE = 300  # nodes, from which a float32 factor is worth trying

_blocks = Scratch()


@cache
def routine(name: str, dtype: np.dtype) -> Any:
    """Of BLAS or LAPACK. They work in place on the transposes of our arrays, where upper is `lower`."""
    find = linalg.get_blas_funcs if name in ("syrk", "trsm", "trmm") else linalg.get_lapack_funcs
    return find(name, dtype=dtype)


class Cholesky(NamedTuple):
    """The fast way. An intercept is free of the ridge.

    Float32 values are centred block by block and their products summed in float64, which keeps most of the
    digits that a plain float32 HᵀH would lose.
    """

    intercept: bool = False
    single_floor: float = SINGLE_FLOOR

    def add(self, summary: np.ndarray | None, hidden: np.ndarray, sample: Sample, rows: slice) -> np.ndarray:
        count, nodes, length = hidden.shape
        lines = 1 + nodes + len(sample.targets)
        block = _blocks.take((count, lines, -(-length // 16) * 16), hidden.dtype)  # each line starts a cache line
        means = np.zeros((count, lines))
        kernels.centre_block(block, hidden, means, sample.targets, sample.roots, rows.start)
        if nodes <= LOOP_PRODUCTS:
            products = np.zeros((count, 1 + nodes + 2, lines + 2))
            kernels.add_products(block, products)
        else:
            products = np.empty((count, lines, lines), hidden.dtype)
            for values, out in zip(block.mT, products.mT, strict=True):
                routine("syrk", hidden.dtype)(1.0, values, c=out, trans=True, lower=True, overwrite_c=True)
        summary = np.zeros((count, 1 + nodes, lines)) if summary is None else summary
        kernels.add_uncentred(products, means, summary)
        return summary

    def merge(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first + second

    def solve(self, summary: np.ndarray, alpha: float, rows: int, dtype: np.dtype) -> "Factored":
        """`dtype` is that of the values that were summed, over `rows` rows."""
        floor = self.single_floor if dtype == np.float32 else 0.0
        if floor and summary.shape[1] > SINGLE_SOLVE and alpha > SINGLE_FLOOR * spread(summary).max():
            return Factored(summary, alpha, self.intercept, floor, dtype)
        # The rounding of one chunk's sums is independent of another's.
        floor /= max(1, rows / kernels.CHUNK_ROWS) ** 0.5
        return Factored(summary, alpha, self.intercept, floor, np.dtype(float))


def spread(summary: np.ndarray) -> np.ndarray:
    """Each node's centred sum of squares, layers × nodes."""
    squares = summary.diagonal(axis1=1, axis2=2)
    return squares[:, 1:] - np.square(summary[:, 0, 1 : summary.shape[1]]) / squares[:, :1]


class Factored:
    """A solve by HᵀH + αI = L Lᵀ, in `dtype`. With an intercept, H is centred first."""

    def __init__(self, summary: np.ndarray, alpha: float, intercept: bool, floor: float, dtype: np.dtype) -> None:
        count, height, lines = summary.shape
        nodes = height - 1
        self.factors = np.zeros((count, nodes, nodes), dtype)
        self.beta = np.empty((count, lines - height, nodes), dtype)
        kernels.normal_equations(self.factors, self.beta, summary, alpha, intercept)
        if nodes <= LOOP_SOLVE:
            kernels.solve_small(self.factors, self.beta)
        else:
            for matrix, right in zip(self.factors.mT, self.beta.mT, strict=True):
                if routine("posv", dtype)(matrix, right, lower=True, overwrite_a=True, overwrite_b=True)[2]:
                    right[:] = np.nan
        kernels.spoil_unsound(self.factors, self.beta, summary, DOUBLE_FLOOR, floor)
        self.intercept: np.ndarray | None = None
        if intercept:
            self._weight = summary[:, 0, :1]
            means = summary[:, 0, 1:] / self._weight
            self._means = means[:, :nodes, None]
            self.intercept = means[:, nodes:, None] - self.beta @ self._means

    def divide(self, values: np.ndarray) -> np.ndarray:
        """(HᵀH + αI)⁻¹ times `values`, layers × nodes × any."""
        return self._by_factor(self._by_factor(values.copy(), transposed=False), transposed=True)

    def _by_factor(self, values: np.ndarray, transposed: bool) -> np.ndarray:
        """L⁻¹ or L⁻ᵀ times `values`, in place and in their precision."""
        self.factors = self.factors.astype(values.dtype, copy=False)
        solve = routine("trsm", values.dtype)
        for factor, columns in zip(self.factors.mT, values.mT, strict=True):
            solve(1.0, factor, columns, side=1, lower=True, trans_a=not transposed, overwrite_b=True)
        return values

    def leave_out(self, hidden: np.ndarray, roots: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The left-out residuals of a block's rows."""
        centred = hidden.copy() if self.intercept is None else hidden - self._means.astype(hidden.dtype)
        whitened = self._by_factor(centred, transposed=False)
        leverages = np.einsum("gnr,gnr->gr", whitened, whitened)
        if self.intercept is not None:
            leverages = leverages + 1 / self._weight
        slack = 1 - leverages * np.square(roots)
        slack[slack < np.finfo(hidden.dtype).eps ** 0.5] = np.nan
        return residuals / slack[:, None]


class PseudoInverse(NamedTuple):
    """The careful way, by QR and SVD, which never squares the condition number. Exact at α = 0, in any shape."""

    nodes: int

    def add(self, summary: np.ndarray | None, hidden: np.ndarray, sample: Sample, rows: slice) -> np.ndarray:
        targets = np.broadcast_to(sample.targets[:, rows], (len(hidden), *sample.targets[:, rows].shape))
        block = (np.concatenate([hidden, targets], axis=1) * sample.roots[rows]).mT
        return np.asarray(np.linalg.qr(block, mode="r")) if summary is None else self.merge(summary, block)

    def merge(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.asarray(np.linalg.qr(np.concatenate([first, second], axis=1), mode="r"))

    def solve(self, summary: np.ndarray, alpha: float, rows: int, dtype: np.dtype) -> "Decomposed":
        return Decomposed(summary, self.nodes, alpha, rows)


class Decomposed:
    """A solve by the singular values of H, from the triangle of [H T]."""

    intercept = None

    def __init__(self, summary: np.ndarray, nodes: int, alpha: float, rows: int) -> None:
        finite = np.isfinite(summary).all(axis=(1, 2))
        summary = np.nan_to_num(summary[:, :nodes], posinf=0, neginf=0)
        left, values, self.right = np.linalg.svd(summary[:, :, :nodes], full_matrices=False)
        kept = values > values[:, :1] * max(rows, nodes) * np.finfo(float).eps
        self.inverse = np.where(kept, 1 / (values * values + alpha), 0)
        self.rotated = (summary[:, :, nodes:].mT @ left) * (values * self.inverse)[:, None]
        self.rotated[~finite] = np.nan
        self.beta = self.rotated @ self.right

    def leave_out(self, hidden: np.ndarray, roots: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Where a row is interpolated, e and 1 − h both vanish; their ratio's limit as α → 0 is used."""
        projected = self.right @ (hidden * roots)
        scaled = projected * self.inverse[:, :, None]
        slack = 1 - (projected * scaled).sum(axis=1, keepdims=True)
        limit = (self.rotated @ scaled) / ((scaled * scaled).sum(axis=1, keepdims=True) * roots)
        return np.where(slack > np.finfo(float).eps ** 0.5, residuals / slack, limit)
