"""The ridge of one kernel on a sample: for any α, with the outputs on left-out rows."""

import numpy as np

from gaelm_ray.training.inverse import Inverse
from gaelm_ray.training.sample import Sample


class KernelRidge:
    """`kernel` is rows × rows, with each side times the root weights. Only its upper half is read."""

    def __init__(self, kernel: np.ndarray, sample: Sample, intercept: bool) -> None:
        self.kernel, self.sample, self.intercept = kernel, sample, intercept
        self._fits: dict[float, tuple[np.ndarray, np.ndarray]] = {}

    def outputs(self, alpha: float) -> np.ndarray:
        """Outputs × scored rows, and NaN where a solve cannot be trusted."""
        sample = self.sample
        if sample.leave_one_out:
            return sample.wanted - self._solve(sample.everything, alpha).left_out_residuals()[:, sample.scored]
        parts = []
        for fit, scored in sample.trials:
            inverse = self._solve(fit, alpha)
            for rows in scored:
                between = np.vstack([self._between(sample.segments[s], rows) for s in sorted(fit)])
                parts.append(inverse.coefficients @ between / sample.roots[rows] + inverse.intercept[:, None])
        return np.hstack(parts)

    def fit(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """On all the rows: the coefficients, outputs × rows, of the kernel as it was given, and the intercept."""
        if alpha not in self._fits:
            self._solve(self.sample.everything, alpha)
        return self._fits[alpha]

    def _between(self, segment: slice, rows: slice) -> np.ndarray:
        """That block of the whole matrix. `rows` are the first ones of some segment."""
        if segment.start < rows.start:
            return self.kernel[segment, rows]
        if segment.start > rows.start:
            return self.kernel[rows, segment].T
        upper = np.triu(self.kernel[segment, segment])
        return (upper + np.triu(upper, 1).T)[:, : rows.stop - rows.start]

    def _solve(self, segments: tuple[int, ...], alpha: float) -> Inverse:
        sample = self.sample
        slices = [sample.segments[s] for s in sorted(segments)]
        rows = np.r_[tuple(slices)]
        kernel = np.ascontiguousarray(np.block([[self.kernel[first, second] for second in slices] for first in slices]))
        inverse = Inverse(kernel, sample.targets[:, rows], sample.roots[rows], alpha, self.intercept)
        if len(rows) == len(sample):
            self._fits[alpha] = inverse.coefficients, inverse.intercept
        return inverse
