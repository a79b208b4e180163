"""The kernel's ridge on all training rows: exact, or on landmarks where the rows are many."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.kernel import space
from gaelm_ray.methods.kernel.genes import Tuning
from gaelm_ray.methods.kernel.space import Rows, alpha_of
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.training.kernel_ridge import KernelRidge


class Solved(NamedTuple):
    network: Kernel
    left_out: np.ndarray  # outputs × scored rows


@np.errstate(all="ignore")
def solve_exactly(rows: Rows, tuning: Tuning) -> Solved:
    ridge = KernelRidge(rows.kernel(tuning), rows.sample, intercept=True)
    left_out, (coefficients, intercept) = ridge.outputs(alpha_of(tuning)), ridge.fit(alpha_of(tuning))
    beta = (coefficients * rows.sample.roots).T
    return Solved(Kernel(rows.space.scaling(tuning), rows.points(tuning), space.POWER, beta, intercept), left_out)
