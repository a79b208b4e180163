"""Statistics over repeats that share rows."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtr, stdtrit

SIGNIFICANCE = 0.05
FEWEST_FOR_SPREAD = 5  # repeats; a spread from fewer says nothing
FEWEST_STRETCHES = 2  # of a test period, that are as good as independent
ROUNDING = 1e-10  # scores that differ by less than this share of their size are equal


class Difference(NamedTuple):
    """A mean paired difference, its standard error and degrees of freedom. NaN is what cannot be estimated."""

    mean: float
    error: float = np.nan
    freedom: float = np.nan
    p: float = np.nan  # two-sided


def _tested(mean: float, error: float, freedom: float) -> Difference:
    return Difference(mean, float(error), freedom, float(2 * stdtr(freedom, -abs(mean) / error)))


def margin_of(error: Any, freedom: Any, significance: Any = SIGNIFICANCE) -> Any:
    """Half the width of a confidence interval."""
    return -stdtrit(freedom, significance / 2) * error


def defined_mean(scores: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of those that are not NaN, if any."""
    defined = ~np.isnan(scores)
    with np.errstate(all="ignore"):
        return scores.sum(axis=axis, where=defined) / defined.sum(axis=axis)


def corrected_error(scores: np.ndarray, test_over_train: float) -> np.ndarray:
    """The standard error of the mean down the first axis, by Nadeau and Bengio's correction."""
    return np.sqrt(scores.var(axis=0, ddof=1) * (1 / len(scores) + test_over_train))


def corrected_margin(scores: np.ndarray, test_over_train: float, level: float = 0.95) -> np.ndarray:
    """Half the width of the mean's confidence interval."""
    return margin_of(corrected_error(scores, test_over_train), len(scores) - 1, 1 - level)


def differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first - second`, with 0 where they differ only by rounding."""
    with np.errstate(invalid="ignore"):
        gaps = first - second
        return np.where(np.abs(gaps) < ROUNDING * np.abs(second), 0.0, gaps)


def paired_test(first: np.ndarray, second: np.ndarray, test_over_train: float) -> Difference:
    """The corrected resampled t-test of `first - second`, which hold a score for each split.

    A difference that is the same in every split would give an infinite t, even from two splits of a coarse
    score such as accuracy. It gets no p, unless it is zero.
    """
    gaps = differences(first, second)
    if not len(gaps) or not np.isfinite(gaps).all():
        return Difference(np.nan)
    mean = 0.0 if abs(gaps.mean()) < ROUNDING * np.abs(gaps).max() else float(gaps.mean())
    if len(gaps) < 2:
        return Difference(mean)
    if np.ptp(gaps) <= ROUNDING * np.abs(gaps).max():
        return Difference(mean, p=np.nan if mean else 1.0)
    return _tested(mean, float(corrected_error(gaps, test_over_train)), len(gaps) - 1)


def diebold_mariano(gaps: np.ndarray, shared: int = 0) -> Difference:
    """The test of a mean difference in loss, period after period, of which each shares rows with `shared` later ones.

    It has the small-sample correction of Harvey, Leybourne and Newbold. Gaps often persist beyond the shared periods,
    so their covariances are summed over as many lags as their persistence calls for, and the degrees of freedom
    count only the stretches of that length.
    """
    count, mean = len(gaps), float(gaps.mean())
    if not np.isfinite(gaps).all() or np.ptp(gaps) == 0:
        return Difference(mean, p=1.0 if mean == 0 else np.nan)
    spectrum = np.fft.rfft(gaps - mean, 2 * count)
    covariances = np.fft.irfft(np.square(np.abs(spectrum)))[:count] / count
    apart = shared + 1  # periods that share no row
    persistence = np.clip(covariances[min(apart, count - 1)] / covariances[0], 0, 0.99)
    lags = shared + int(apart * (5 * persistence / (1 - persistence) ** 0.5) + 0.5)
    if (freedom := count / (1.5 * lags + 1) - 1) < FEWEST_STRETCHES - 1:
        return Difference(mean)
    variance = np.cumsum(np.r_[covariances[0], 2 * covariances[1 : lags + 1]]).max() / count
    error = np.sqrt(variance * count / (count + 1 - 2 * (lags + 1) + (lags + 1) * lags / count))
    return _tested(mean, error, freedom)


class Luck(NamedTuple):
    """How far the spreads of two equally steady methods differ on one table, by the luck of its rows.

    No number of repeats averages that out. The constants come from the simulations of benchmarks/trust.py.
    """

    share: float = 0.0  # of the spreads
    size: float = 0.0  # in the score's units

    @classmethod
    def of(cls, units: int, fixed_test_set: bool, step: float) -> "Luck":
        """`units` are the table's, or the fixed test set's. One row that changes class moves a score by `step`."""
        return cls(1.5 / units**0.25 if fixed_test_set else 1.75 / units**0.5, 0.27 * step)


def spread_test(first: np.ndarray, second: np.ndarray, luck: Luck) -> Difference:
    """A paired t-test of how far each repeat's score is from its method's median. Below zero, `first` is steadier.

    As in Brown and Forsythe's test, distances stand in for variances, which one wild repeat would decide. The
    table's `luck` is added to the variance of their mean difference, with Satterthwaite's degrees of freedom.
    """
    if len(first) < FEWEST_FOR_SPREAD or not np.isfinite([first, second]).all():
        return Difference(np.nan)
    distances = np.array([np.abs(differences(scores, np.median(scores))) for scores in (first, second)])
    plain = paired_test(distances[0], distances[1], 0)
    if np.isnan(plain.error):
        return plain
    error = math.hypot(plain.error, luck.share * distances.mean(), luck.size)
    return _tested(plain.mean, error, plain.freedom * (error / plain.error) ** 4)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. A NaN is no test: it stays, and does not count."""
    order = np.argsort(p, kind="stable")[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def holm_levels(p: np.ndarray) -> np.ndarray:
    """The level at which Holm's method judges each p: that of its own step, or of the step at which it stops.

    An interval at that level excludes 0 just where the adjusted p is significant.
    """
    steps = np.argsort(np.argsort(p, kind="stable"))
    return SIGNIFICANCE / np.maximum(np.isfinite(p).sum() - steps.clip(max=(holm(p) < SIGNIFICANCE).sum()), 1)


def ranks(errors: np.ndarray) -> np.ndarray:
    """1 for the least. Equals share their mean rank, and NaN comes last."""
    errors = np.where(np.isnan(errors), np.inf, errors)
    order = np.argsort(errors)
    rising = errors[order]
    tie = np.cumsum([0, *((differences(rising[1:], rising[:-1]) != 0) & (rising[1:] != rising[:-1]))])
    counts = np.bincount(tie)
    ranked = np.empty(len(errors))
    ranked[order] = (counts.cumsum() - (counts - 1) / 2)[tie]
    return ranked


def friedman(errors: np.ndarray) -> tuple[np.ndarray, float, float]:
    """From tables × methods: each method's mean rank, Friedman's χ² allowing for ties, and its p."""
    ranked = np.array([ranks(row) for row in errors])
    freedom = errors.shape[1] - 1
    centred = ranked - ranked.mean()
    statistic = freedom * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum() if centred.any() else 0.0
    return ranked.mean(axis=0), float(statistic), float(chdtrc(freedom, statistic))
