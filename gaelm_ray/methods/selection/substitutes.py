"""What the kept features know of the dropped ones, by least squares."""

import numpy as np

SHRINKAGE = 1e-4
MOST_LEVELS = 20  # of a text column that takes part; one with more would learn the others by heart


class Substitutes:
    """`features` are centred, with a column for each row. `source` has their columns, and `units` counts the rows'."""

    def __init__(self, features: np.ndarray, source: np.ndarray, units: int) -> None:
        self.source, self.units = source, units
        self.variances = np.square(features, dtype=float).mean(axis=1)
        self.linked = np.flatnonzero(np.bincount(source)[source] <= MOST_LEVELS)
        linked = features[self.linked].astype(float)
        self.covariance = linked @ linked.T / linked.shape[1]

    def folded(self, weights: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """Nodes × kept features, which do what `weights` did with estimates in place of the dropped features.

        An estimate counts only as far as it would hold on new rows, since many features fit anything by chance.
        """
        known, weights = kept[self.linked], weights.copy()
        if (count := int(known.sum())) < self.units:
            between = self.covariance[np.ix_(known, ~known)]
            slopes = np.linalg.solve(self.covariance[np.ix_(known, known)] + SHRINKAGE * np.eye(count), between)
            explained = (slopes * between).sum(axis=0) / (self.variances[self.linked[~known]] + SHRINKAGE)
            on_new_rows = 1 - (1 - explained) * (self.units / (self.units - count)) ** 2
            slopes *= np.maximum(on_new_rows, 0) / (explained + SHRINKAGE)
            weights[:, self.linked[known]] += weights[:, self.linked[~known]] @ slopes.T
        return weights[:, kept]

    def order(self, scales: np.ndarray, columns: int) -> np.ndarray:
        """The columns, each the one that tells most about the features times `scales`, beside those before it."""
        left, source, order = self.covariance.copy(), self.source[self.linked], list[int]()
        gains, squares = self.variances * np.square(scales), np.square(scales[self.linked])
        for _ in range(columns):
            gains[self.linked] = np.square(left) @ squares / (left.diagonal() + 100 * SHRINKAGE)
            by_column = np.bincount(self.source, gains, columns)
            by_column[order] = -np.inf
            order.append(int(by_column.argmax()))
            for feature in np.flatnonzero(source == order[-1]):
                left -= np.outer(left[feature], left[feature] / (left[feature, feature] + SHRINKAGE))
        return np.array(order)
