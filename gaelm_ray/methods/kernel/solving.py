"""From the search's winner to a fitted kernel: exact, or on landmarks where the rows are many.

With landmarks c, the nodes are L⁻¹ k(c, x), where k(c, c) = L Lᵀ. A plain ridge on those is the kernel ridge on all
rows, held to the landmarks' span (Nyström's method).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from gaelm_ray.methods.ensemble.judging import SOLVER
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.kernel.genes import LEAST_RIDGE, Tuning
from gaelm_ray.methods.kernel.plan import EXACT_ROWS, count_landmarks
from gaelm_ray.methods.kernel.space import KernelRows, Space, precision
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.kernel import Kernel, as_centres, as_points, likeness
from gaelm_ray.settings.custom import Custom
from gaelm_ray.training.ridge import Hidden, Primal
from gaelm_ray.training.solvers import routine

FACTORS = {"width": 0.75, "ridge": 0.3}  # more rows mostly want a narrower kernel and less ridge
MOST_STEPS = 3
WORTH_A_STEP = 0.005
LARGEST_RIDGE = 1e6
JITTER = {np.float32: 1e-5, np.float64: 1e-9}  # on the landmarks' own kernel


class Solved(NamedTuple):
    tuning: Tuning
    network: Kernel
    left_out: np.ndarray  # outputs × scored rows
    loss: float


Solve = Callable[[Tuning], Solved]


def exact_solver(rows: KernelRows) -> Solve:
    def solve(tuning: Tuning) -> Solved:
        ridge = rows.ridge(tuning)
        left_out, (coefficients, intercept) = ridge.outputs(tuning.alpha), ridge.fit(tuning.alpha)
        beta = (coefficients * rows.sample.roots).T
        network = Kernel(rows.space.scaling(tuning), rows.points(tuning), beta, intercept)
        return Solved(tuning, network, left_out, rows.sample.loss(left_out))

    return solve


class Landmarks:
    """Some of all `rows` distinct rows, as the centres of this tuning's kernel."""

    def __init__(self, training: Training, tuning: Tuning, rows: int, loss: str | Custom) -> None:
        self.sample = ScoredSample(training, rows, "loo", loss)
        self.scaling, self.dtype = training.derive(Space).scaling(tuning), precision(tuning, EXACT_ROWS)
        chosen = training.rng().choice(rows, count_landmarks(rows), replace=False, p=_chances(self.sample))
        self.centres = self.scaling.transform(self.sample.features(np.sort(chosen)))
        own = likeness(as_points(self.centres) @ as_centres(self.centres).T)
        own[np.diag_indices_from(own)] += JITTER[self.dtype.type]
        self._factor = np.asfortranarray(linalg.cholesky(own, lower=True, overwrite_a=True), self.dtype)

    @property
    def hidden(self) -> Hidden:
        return Hidden(self._values, len(self.centres), self.dtype)

    def solver(self, summaries: dict[int, np.ndarray]) -> Solve:
        """For tunings that differ in their ridge alone, which share one pass over the rows."""
        ridge = Primal(self.hidden, self.sample, SOLVER, summaries)

        def solve(tuning: Tuning) -> Solved:
            [left_out], ([whitened], [intercept]) = ridge.outputs(tuning.alpha), ridge.readout(tuning.alpha)
            beta = linalg.solve_triangular(self._factor, whitened.T, trans="T", lower=True, check_finite=False)
            network = Kernel(self.scaling, self.centres, beta, intercept)
            return Solved(tuning, network, left_out, self.sample.loss(left_out))

        return solve

    def _values(self, rows: slice) -> np.ndarray:
        points = as_points(self.scaling.transform(self.sample.features(rows)))
        values = likeness(as_centres(self.centres).astype(self.dtype) @ points.astype(self.dtype).T)
        divide = routine("trsm", self.dtype)
        return divide(1.0, self._factor, values.T, side=1, lower=True, trans_a=True, overwrite_b=True).T[None]


def _chances(sample: ScoredSample) -> np.ndarray:
    """Of each row to be a landmark. A rare class gets more than its share, or it might have none."""
    chances = sample.roots
    if sample.dataset.task == "classification":
        chances = ((sample.targets.sum(axis=1) + 1) ** -0.5) @ sample.targets
    return chances / chances.sum()


def landmark_layer(training: Training, tuning: Tuning, rows: int, loss: str | Custom) -> tuple[Hidden, ScoredSample]:
    landmarks = training.derive(Landmarks, tuning, rows, loss)
    return landmarks.hidden, landmarks.sample


@np.errstate(all="ignore")
def settle(solve: Solve, tuning: Tuning, names: tuple[str, ...]) -> Solved:
    """Raises the ridge until the solve can be trusted. Then steps each of `names` down or up while that pays."""
    while not _is_sound(best := solve(tuning)):
        if tuning.ridge > LARGEST_RIDGE:
            raise FloatingPointError("the kernel cannot be solved on these rows: check their weights")
        tuning = tuning._replace(ridge=10 * max(tuning.ridge, LEAST_RIDGE))
    for name in names:
        lower = _walk(solve, best, name, FACTORS[name])
        best = _walk(solve, best, name, 1 / FACTORS[name]) if lower is best else lower
    return best


def _is_sound(solved: Solved) -> bool:
    return bool(np.isfinite(solved.network.beta).all() and np.isfinite(solved.left_out).all())


def _walk(solve: Solve, best: Solved, name: str, factor: float) -> Solved:
    for _ in range(MOST_STEPS):
        other = solve(best.tuning._replace(**{name: getattr(best.tuning, name) * factor}))
        if not (_is_sound(other) and other.loss < best.loss - WORTH_A_STEP * abs(best.loss)):
            break
        best = other
    return best
