"""The compiled loops of the Cholesky solver. Every array's first axis runs over the layers of a batch.

A block's lines are: one of ones, then the nodes' values H, then the targets T, each row times the root of its
weight. Its summary holds the lines' products in float64, (1 + nodes) × lines, on and above the diagonal.
"""

import numpy as np

from gaelm_ray.compiling import IN_LANES, kernel

CHUNK_ROWS = 512  # sums in the block's own precision run over no more rows than this


@kernel("{0}[:, :, ::1], {0}[:, :, ::1], float64[:, ::1], float64[:, ::1], float64[::1], intp", IN_LANES)
def centre_block(
    block: np.ndarray, hidden: np.ndarray, means: np.ndarray, targets: np.ndarray, roots: np.ndarray, start: int
) -> None:
    """Fills `block` for the rows from `start`, and pads it with zeros. Each node is less its entry in `means`."""
    count, nodes, rows = hidden.shape
    number = block.dtype.type
    for g in range(count):
        ones, own_roots = block[g, 0], roots[start : start + rows]
        for r in range(rows):
            ones[r] = own_roots[r]
        for i in range(nodes):
            values, line, total = hidden[g, i], block[g, 1 + i], number(0)
            for r in range(rows):
                total += values[r]
            mean = number(total / rows)
            means[g, 1 + i] = mean
            for r in range(rows):
                line[r] = (values[r] - mean) * ones[r]
        for t in range(len(targets)):
            wanted, line = targets[t, start : start + rows], block[g, 1 + nodes + t]
            for r in range(rows):
                line[r] = wanted[r] * own_roots[r]
        for r in range(rows, block.shape[2]):
            for i in range(block.shape[1]):
                block[g, i, r] = 0


@kernel("{0}[:, :, ::1], float64[:, :, ::1]", IN_LANES)
def add_products(block: np.ndarray, products: np.ndarray) -> None:
    """Adds the lines' products on and above the diagonal. `products` has two spare lines and columns.

    Nine sums at a time fill the vector registers of AVX2, and keep its multipliers as busy as they can be.
    """
    count, lines, rows = block.shape
    last, zero = lines - 1, block.dtype.type(0)
    for g in range(count):
        for start in range(0, rows, CHUNK_ROWS):
            stop = min(start + CHUNK_ROWS, rows)
            for i in range(0, products.shape[1] - 2, 3):
                a = block[g, i, start:stop]
                b = block[g, min(i + 1, last), start:stop]
                c = block[g, min(i + 2, last), start:stop]
                for j in range(i, lines, 3):
                    x = block[g, j, start:stop]
                    y = block[g, min(j + 1, last), start:stop]
                    z = block[g, min(j + 2, last), start:stop]
                    ax = ay = az = bx = by = bz = cx = cy = cz = zero
                    for r in range(stop - start):
                        ax, ay, az = ax + a[r] * x[r], ay + a[r] * y[r], az + a[r] * z[r]
                        bx, by, bz = bx + b[r] * x[r], by + b[r] * y[r], bz + b[r] * z[r]
                        cx, cy, cz = cx + c[r] * x[r], cy + c[r] * y[r], cz + c[r] * z[r]
                    products[g, i, j] += ax
                    products[g, i, j + 1] += ay
                    products[g, i, j + 2] += az
                    products[g, i + 1, j] += bx
                    products[g, i + 1, j + 1] += by
                    products[g, i + 1, j + 2] += bz
                    products[g, i + 2, j] += cx
                    products[g, i + 2, j + 1] += cy
                    products[g, i + 2, j + 2] += cz


@kernel("{0}[:, :, ::1], float64[:, ::1], float64[:, :, ::1]")
def add_uncentred(products: np.ndarray, means: np.ndarray, summary: np.ndarray) -> None:
    """Adds to `summary` the products that the lines had before `means` were taken from them."""
    count, height, lines = summary.shape
    for g in range(count):
        for i in range(height):
            own, sums, their_means = products[g, i, i:lines], products[g, 0, i:lines], means[g, i:lines]
            line, mean = summary[g, i, i:], means[g, i]
            total = sums[0] + mean * products[g, 0, 0]
            for j in range(lines - i):
                line[j] += own[j] + mean * sums[j] + total * their_means[j]


@kernel("{0}[:, :, ::1], {0}[:, :, ::1], float64[:, :, ::1], float64, boolean")
def normal_equations(matrix: np.ndarray, right: np.ndarray, summary: np.ndarray, alpha: float, centred: bool) -> None:
    """Fills the upper half of `matrix` with HᵀH + αI, and `right` with TᵀH."""
    count, outputs, nodes = right.shape
    for g in range(count):
        for i in range(nodes):
            own, sums, line = summary[g, 1 + i, 1 + i :], summary[g, 0, 1 + i :], matrix[g, i, i:]
            mean = sums[0] / summary[g, 0, 0] if centred else 0.0
            for j in range(nodes - i):
                line[j] = own[j] - mean * sums[j]
            line[0] = own[0] - mean * sums[0] + alpha
            for t in range(outputs):
                right[g, t, i] = own[nodes - i + t] - mean * sums[nodes - i + t]


@kernel("float64[:, :, ::1], float64[:, :, ::1]", IN_LANES)
def solve_small(matrix: np.ndarray, right: np.ndarray) -> None:
    """As LAPACK's posv, whose call alone takes longer than this on a small matrix. A failure gives NaN.

    The factor L goes below the diagonal, and its transpose above.
    """
    count, outputs, nodes = right.shape
    inverses = np.empty(nodes)
    for g in range(count):
        factor = matrix[g]
        for j in range(nodes):
            for i in range(j, nodes):
                rest = factor[j, i]
                for k in range(j):
                    rest -= factor[i, k] * factor[j, k]
                if i == j:
                    inverses[j] = 1 / np.sqrt(rest)
                factor[i, j] = factor[j, i] = rest * inverses[j]
        for t in range(outputs):
            beta = right[g, t]
            for i in range(nodes):
                rest = beta[i]
                for k in range(i):
                    rest -= factor[i, k] * beta[k]
                beta[i] = rest * inverses[i]
            for i in range(nodes - 1, -1, -1):
                found = beta[i] = beta[i] * inverses[i]
                for k in range(i):
                    beta[k] -= factor[i, k] * found


@kernel("{0}[:, :, ::1], {0}[:, :, ::1], float64[:, :, ::1], float64, float64")
def spoil_unsound(factor: np.ndarray, beta: np.ndarray, summary: np.ndarray, of_raw: float, of_centred: float) -> None:
    """Makes β NaN where a pivot is not above these shares of its node's raw and centred sums of squares."""
    count, outputs, nodes = beta.shape
    for g in range(count):
        sound = True
        for i in range(nodes):
            raw = summary[g, 1 + i, 1 + i]
            centred = raw - summary[g, 0, 1 + i] * summary[g, 0, 1 + i] / summary[g, 0, 0]
            sound &= factor[g, i, i] * factor[g, i, i] > of_raw * raw + of_centred * centred
        if not sound:
            for t in range(outputs):
                for i in range(nodes):
                    beta[g, t, i] = np.nan
