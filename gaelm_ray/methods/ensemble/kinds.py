"""What a kind of member provides. Each island evolves one, and `smooth.py` and `rough.py` hold the kinds.

`boxes.py`, `margins.py` and `logs.py` hold members that have no island of their own.
"""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.methods.ensemble.genes import Genes
from gaelm_ray.methods.ensemble.judging import Judge, SearchRows
from gaelm_ray.methods.ensemble.views import Views
from gaelm_ray.methods.tasks import Shape
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings


class Layer(NamedTuple):
    """`gain` multiplies the nodes before the ridge, and so sets the layer's share of the fit."""

    scaling: Scaling
    activation: str
    weights: np.ndarray
    biases: np.ndarray
    gain: float = 1.0


class Kind(Hashable, Protocol):
    """Small and hashable, since it travels with every task."""

    @property
    def rows(self) -> int:
        """How many its island searches on."""

    @property
    def logged(self) -> bool:
        """Whether it is fitted to the target's logarithm."""

    @property
    def name(self) -> str:
        """In a run's record."""

    def genes(self) -> Genes: ...

    def judge(self, rows: SearchRows) -> Judge: ...

    def closer(self, shape: Shape) -> "Kind | None":
        """With a costlier judge, for a second search where it leads the ensemble. None if the table is too small."""

    def restarts(self, genome: np.ndarray) -> np.ndarray:
        """The first population of a second search."""

    def layers(self, views: Views, genome: np.ndarray, nodes: int) -> list[Layer]:
        """`nodes` new random nodes under `genome`. A wider member begins with the nodes of a narrower one."""

    def first_alpha(self, genome: np.ndarray, rows: int, nodes: int) -> float:
        """Where a member's search for its ridge starts."""

    def widest(self, shape: Shape) -> int:
        """A member's nodes, where time is no object."""

    def judging_seconds(self, shape: Shape) -> float:
        """About how long one genome takes."""


def objective(training: Training, settings: MethodSettings, kind: Kind) -> Judge:
    return kind.judge(training.derive(SearchRows, settings, kind.rows, kind.logged))


def slope(training: Training, settings: MethodSettings, kind: Kind, genome: np.ndarray) -> np.ndarray:
    return training.derive(objective, settings, kind).slope(genome)
