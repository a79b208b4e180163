"""How much each member counts."""

import numpy as np

from gaelm_ray.methods.ensemble.members import final_sample
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

EVEN_ROWS = 30  # the pull towards even shares is worth this many rows
LEAST_SHARE = 0.02


def stack(training: Training, settings: MethodSettings, rows: int, left_out: list[np.ndarray]) -> np.ndarray:
    sample = training.derive(final_sample, settings, rows)
    residuals = (sample.wanted - np.array(left_out)) * sample.roots[sample.scored]
    return shares_of(residuals.reshape(len(left_out), -1), EVEN_ROWS / len(sample.scored))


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
