"""A first guess at the kernel, around which the search looks.

A hundred blind tries cannot find which of many inputs matter, but a few steps down a slope can. The slope is that of
minus the log evidence, as in ensemble/judging.py, with the scales' prior. The search decides how far to follow it.
"""

import math

import numpy as np

from gaelm_ray.methods.kernel.genes import LEAST_RIDGE, Tuning, penalty_slope
from gaelm_ray.methods.kernel.space import KernelRows
from gaelm_ray.training.inverse import Inverse

STEPS = 8
STRIDES = 1.0, 0.25, 0.3  # the usual steps of the logs of the ridge, the width and each scale
GROWTH, SHRINKAGE = 1.2, 0.5
FLAT = 1.0  # a slope below this makes a shorter step


def pilot(rows: KernelRows, tuning: Tuning, worth: float) -> Tuning:
    """From `tuning`, by resilient steps: each grows while its slope keeps its sign, and shrinks when that turns.

    The rows are `worth` so many independent ones against the prior.
    """
    strides = np.repeat(STRIDES, [1, 1, len(tuning.log_scales)])
    before = np.zeros(len(strides))
    for _ in range(STEPS):
        slope = evidence_slope(rows, tuning)
        slope[2:] = slope[2:] * worth / len(rows.sample) + penalty_slope(tuning)
        if not np.isfinite(slope).all():  # as for a constant target
            break
        strides *= np.where(slope * before < 0, SHRINKAGE, GROWTH)
        tuning, before = _moved(tuning, -strides * slope / np.hypot(slope, FLAT)), slope
    return tuning


def _moved(tuning: Tuning, step: np.ndarray) -> Tuning:
    ridge, width = max(tuning.ridge * math.exp(step[0]), LEAST_RIDGE), tuning.width * math.exp(step[1])
    return Tuning(ridge, width, tuple((tuning.log_scales + step[2:]).tolist()))


@np.errstate(all="ignore")
def evidence_slope(rows: KernelRows, tuning: Tuning) -> np.ndarray:
    """By the logs of the ridge, the width and each column's scale."""
    sample, space, kernel = rows.sample, rows.space, rows.kernel(tuning)
    inverse = Inverse(kernel.copy(), sample.targets, sample.roots, tuning.alpha, free=True)
    pressure = (len(sample) - 1) / np.vdot(inverse.coefficients, sample.targets * sample.roots)
    by_kernel = inverse.less_squares(pressure)  # the upper half of twice the slope by K
    by_ridge = tuning.alpha * by_kernel.trace(dtype=float) / 2
    np.fill_diagonal(by_kernel, 0)

    # By the log of a feature's factor, a pair's kernel falls by twice itself times their squared difference.
    pairs, points = by_kernel * kernel, rows.points(tuning).astype(kernel.dtype)
    squares = (pairs.sum(axis=0) + pairs.sum(axis=1)) @ np.square(points)
    by_factors = -2.0 * (squares - 2 * (points * (pairs @ points)).sum(axis=0)).astype(float)

    # Raising one scale lowers every factor, by that feature's share of the variance. A wider kernel has less α.
    shares, exponent = space.variances * np.square(space.factors(tuning) * tuning.width), 2 / tuning.width**2
    by_scales = np.bincount(space.source, by_factors - shares * by_factors.sum(), len(tuning.log_scales))
    by_width = -by_factors.sum() - by_ridge * 2 * exponent / np.expm1(exponent)
    return np.array([by_ridge, by_width, *by_scales])
