"""A first guess at the kernel, around which the search looks.

A hundred blind tries cannot find which of many inputs matter, but a few steps down a slope can. The slope is that of
minus the log evidence, as in ensemble/judging.py, with the scales' prior. The search decides how far to follow it.
"""

import numpy as np

from gaelm_ray.methods.kernel.genes import LEAST_RIDGE, Tuning, penalty
from gaelm_ray.methods.kernel.space import Rows, alpha_of
from gaelm_ray.training.inverse import Inverse

FIRST_RIDGE, FIRST_WIDTH = 0.1, 2.0
STEPS = 10
STRIDES = 1.0, 0.25, 0.3  # the first steps of the logs of the ridge, the width and each scale
GROWTH, SHRINKAGE = 1.2, 0.5
FLAT = 1.0  # a slope below this makes a shorter step


def pilot(rows: Rows, columns: int) -> Tuning:
    """By resilient steps: each grows while its slope keeps its sign, and shrinks when that turns."""
    place, before = np.array([np.log(FIRST_RIDGE), np.log(FIRST_WIDTH), *np.zeros(columns)]), 0.0
    strides = np.repeat(STRIDES, [1, 1, columns])
    for _ in range(STEPS):
        slope = evidence_slope(rows, _tuning(place))
        slope[2:] += penalty(place[2:])[1]
        if not np.isfinite(slope).all():
            break
        strides *= np.where(slope * before < 0, SHRINKAGE, GROWTH)
        place, before = place - strides * slope / np.hypot(slope, FLAT), slope
    return _tuning(place)


def _tuning(place: np.ndarray) -> Tuning:
    return Tuning(max(float(np.exp(place[0])), LEAST_RIDGE), float(np.exp(place[1])), tuple(place[2:].tolist()))


@np.errstate(all="ignore")
def evidence_slope(rows: Rows, tuning: Tuning) -> np.ndarray:
    """By the logs of the ridge, the width and each column's scale."""
    sample, space, kernel, alpha = rows.sample, rows.space, rows.kernel(tuning), alpha_of(tuning)
    inverse = Inverse(kernel.copy(), sample.targets, sample.roots, alpha, free=True)
    outputs = max(1, len(sample.targets) - (sample.dataset.task == "classification"))
    pressure = (len(sample) - 1) / np.vdot(inverse.coefficients, sample.targets * sample.roots)
    by_kernel = inverse.less_squares(pressure)  # the upper half of twice the slope by K
    by_ridge = alpha * by_kernel.trace(dtype=float) / 2
    np.fill_diagonal(by_kernel, 0)
    pairs, points = np.multiply(by_kernel, kernel, out=kernel), rows.points(tuning).astype(kernel.dtype)
    totals = pairs.sum(axis=0) + pairs.sum(axis=1)
    by_factors = -2 * (totals @ np.square(points) - 2 * np.vecdot(points.T, (pairs @ points).T)).astype(float)
    shares = space.variances * np.square(space.factors(tuning) * tuning.width)
    by_scales = np.bincount(space.source, by_factors - shares * by_factors.sum(), len(tuning.log_scales))
    spread = 2 / tuning.width**2
    by_width = -by_factors.sum() - by_ridge * 2 * spread / np.expm1(spread)
    return np.array([by_ridge, by_width, *by_scales]) * outputs**OUTPUT_POWER


OUTPUT_POWER = 0
