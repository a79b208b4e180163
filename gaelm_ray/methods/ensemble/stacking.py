"""How much each member counts."""

import numpy as np

from gaelm_ray.methods.ensemble.members import final_sample
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

EVEN_ROWS = 30  # the pull towards even shares is worth this many rows
LEAST_SHARE = 0.02
EVEN_CLASSES = 10.0  # the log likelihood that a squared departure from the expected shares costs


def stack(training: Training, settings: MethodSettings, rows: int, left_out: list[np.ndarray]) -> np.ndarray:
    sample = training.derive(final_sample, settings, rows)
    residuals = (sample.wanted - np.array(left_out)) * sample.roots[sample.scored]
    return shares_of(residuals.reshape(len(left_out), -1), EVEN_ROWS / len(sample.scored))


def class_weights(sample: ScoredSample, left_out: list[np.ndarray], expected: np.ndarray) -> np.ndarray:
    """The weights on the members' outputs whose sum has the least log loss under the softmax.

    Members differ in scale, so each is first sharpened alone. Their shares then lean towards `expected`.
    """
    from scipy.optimize import minimize

    kept, result = np.flatnonzero(np.isfinite(left_out).all(axis=(1, 2))), np.zeros(len(left_out))
    if not len(kept):
        return result + 1 / len(result)
    outputs, expected = np.array(left_out)[kept], expected[kept] / expected[kept].sum()
    count, weights = len(sample.scored), np.square(sample.roots[sample.scored])
    even = np.exp(sample.log_shares(np.zeros(sample.wanted.shape)))
    truth = (sample.wanted * count + even / 2) / (count + 0.5) * weights  # so that no weight runs to infinity

    def log_loss(sums: np.ndarray) -> tuple[float, np.ndarray]:
        """And its slope by the sums."""
        logs = sample.log_shares(sums)
        return -(truth * logs).sum(), np.exp(logs) * weights - truth

    def alone(log_factors: np.ndarray) -> tuple[float, np.ndarray]:
        sums = outputs * np.exp(log_factors)[:, None, None]
        loss, slopes = log_loss(sums)
        return loss / count, (slopes * sums).sum(axis=(1, 2)) / count

    def together(shares: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slopes = log_loss(np.tensordot(shares * factors, outputs, 1))
        away = shares - expected * shares.sum()
        slope = np.tensordot(outputs, slopes) * factors + 2 * EVEN_CLASSES * (away - away @ expected)
        return loss + EVEN_CLASSES * away @ away, slope

    starts = np.log(2 / (outputs.std(axis=1).mean(axis=1) + 0.01))
    factors = np.exp(minimize(alone, starts, jac=True, bounds=[(-5, 5)] * len(kept), tol=1e-4).x)
    shares = minimize(together, expected, jac=True, bounds=[(0, 5)] * len(kept), tol=1e-5).x
    shares = shares if shares.any() else expected
    result[kept] = np.where(shares < LEAST_SHARE * shares.sum(), 0, shares * factors)
    return result


def mix(left_out: list[np.ndarray], shares: np.ndarray) -> np.ndarray:
    """A member with no share may have failed, and be NaN."""
    return np.sum([outputs * share for outputs, share in zip(left_out, shares, strict=True) if share], axis=0)


def shares_of(residuals: np.ndarray, evenness: float) -> np.ndarray:
    """The shares, summing to 1, whose mix of the rows of `residuals` is least. A negligible one becomes 0."""
    kept = np.isfinite(residuals).all(axis=1).nonzero()[0]
    shares = np.zeros(len(residuals))
    if not len(kept):
        return shares + 1 / len(shares)
    products = residuals[kept] @ residuals[kept].T
    products += np.diag(evenness * products.diagonal() + 1e-30)
    while True:
        found = np.linalg.solve(products, np.ones(len(kept)))
        found /= found.sum()
        if found.min() >= LEAST_SHARE:
            shares[kept] = found
            return shares
        rest = np.arange(len(kept)) != found.argmin()
        kept, products = kept[rest], products[rest][:, rest]
