"""From a stream's raw rows to the hidden nodes' values.

The sums of the rows so far hold only while those rows would get the same values again. So the scaling is fixed, and
the only changes are those that leave every earlier row at 0: a new feature, and a scale for one that was constant.
"""

from dataclasses import dataclass, replace

import numpy as np

from gaelm_ray.compiling import kernel
from gaelm_ray.data.dataset import Column
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.rounding import only_rounding
from gaelm_ray.data.scaling import LIMIT, Scaling
from gaelm_ray.model.layer import respond
from gaelm_ray.model.network import Network

REACH = 3.0  # where a feature is held that began within ±1: one range past either end


@dataclass(frozen=True, eq=False)
class Intake:
    """A scaled feature is held between its `limits`. One that drifted on would saturate every node."""

    encoder: Encoder
    scaling: Scaling
    activation: str
    layer: np.ndarray
    limits: np.ndarray  # (lower, upper) × features; ±`LIMIT` for inputs that are not scaled
    held: np.ndarray  # whether each feature has met a limit

    @classmethod
    def around(
        cls, features: np.ndarray, encoder: Encoder, scaling: Scaling, scale: str, activation: str, layer: np.ndarray
    ) -> "Intake":
        """`features` are those to which `scaling` was fitted."""
        low, high = scaling.transform(np.array([features.min(axis=0), features.max(axis=0)]))
        limits = np.where(high > low, [2 * low - high, 2 * high - low], [[-REACH], [REACH]])
        if scale == "none":
            limits = np.full_like(limits, LIMIT) * [[-1], [1]]
        return cls(encoder, scaling, activation, layer, limits, np.zeros(len(low), bool))

    @property
    def is_scaled(self) -> bool:
        return bool(self.limits[1, 0] < LIMIT)

    def take_in(self, inputs: np.ndarray, seed: int) -> tuple["Intake", np.ndarray]:
        """What it becomes with these rows, and their features."""
        intake = self
        for source, level, fill in _new_features(self.encoder, inputs):
            intake = intake._with_feature(source, level, fill, seed)
        features = intake.encoder.transform(inputs)
        if not intake.scaling.factor.all():
            intake = replace(intake, scaling=_woken(intake.scaling, features))
        return intake, np.require(features, requirements=["C", "W"])

    def values(self, features: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Nodes × rows. The features that meet a limit are marked in `held`."""
        inputs = np.empty((self.layer.shape[1], len(features)))
        _scale(features, np.array([self.scaling.center, self.scaling.factor, *self.limits]), inputs, held)
        return respond(self.activation, self.layer, inputs)

    def network(self, beta: np.ndarray, intercept: np.ndarray) -> Network:
        """It holds its inputs at the limits too, once any row has been held."""
        scaling = self.scaling
        if self.held.any() and self.is_scaled:
            scaling = replace(scaling, knots=self.limits, levels=self.limits)
        return Network(scaling, self.activation, self.layer[:, :-1], self.layer[:, -1], beta, intercept)

    def with_columns(self, columns: tuple[Column, ...]) -> "Intake":
        """For the same columns with more categories."""
        old = self.encoder
        level = old.level.copy()
        for index, (before, after) in enumerate(zip(old.columns, columns, strict=True)):
            if before.categories:
                own = (old.source == index) & (old.level < len(before.categories))
                level[own] = new_codes(before, after)[level[own]]
        return replace(self, encoder=replace(old, columns=columns, level=level))

    def _with_feature(self, source: int, level: int, fill: float, seed: int) -> "Intake":
        """It is constant at `fill` so far."""
        encoder, scaling = self.encoder, self.scaling
        at = encoder.source.searchsorted(source, side="right")
        weights = np.random.default_rng([seed, len(encoder.source)]).uniform(-1, 1, len(self.layer))
        reach = REACH if self.is_scaled else LIMIT
        added = zip((encoder.source, encoder.level, encoder.fill), (source, level, fill), strict=True)
        return Intake(
            Encoder(encoder.columns, *(np.insert(array, at, value) for array, value in added)),
            Scaling(np.insert(scaling.center, at, fill), np.insert(scaling.factor, at, 0 if reach == REACH else 1)),
            self.activation,
            np.insert(self.layer, at, weights, axis=1),
            np.insert(self.limits, at, [-reach, reach], axis=1),
            np.insert(self.held, at, False),
        )


@kernel("{0}[:, ::1], float64[:, ::1], float64[:, ::1], boolean[::1]")
def _scale(features: np.ndarray, rules: np.ndarray, out: np.ndarray, held: np.ndarray) -> None:
    """`Scaling.transform`, the limits and `layer_inputs` in one pass. Apart, they outlast a small layer's sums."""
    for j in range(len(held)):
        center, factor, lower, upper = rules[:, j]
        line, beyond = out[j], False
        for r in range(len(line)):
            line[r] = features[r, j]
        for r in range(len(line)):
            scaled = (line[r] - center) * factor
            line[r] = min(max(scaled, lower), upper)
            beyond |= line[r] != scaled
        held[j] |= beyond
    out[-1] = 1


def new_codes(before: Column, after: Column) -> np.ndarray:
    """For each category of `before`, its code in `after`."""
    codes = {name: code for code, name in enumerate(after.categories)}
    return np.array([codes[name] for name in before.categories])


def _new_features(encoder: Encoder, inputs: np.ndarray) -> list[tuple[int, int, float]]:
    """As (source, level, fill): categories that are first seen, and columns of numbers that have their first value."""
    if len(encoder.source) == inputs.shape[1] and encoder.level.max() < 0:
        return []
    known, found = set(zip(encoder.source.tolist(), encoder.level.tolist(), strict=True)), []
    for index, (column, values) in enumerate(zip(encoder.columns, inputs.T, strict=True)):
        if column.kind == "category":
            levels = np.unique(values[values >= 0]).astype(int).tolist()
            found += [(index, level, 0.0) for level in levels if (index, level) not in known]
        elif (index, -1) not in known and not np.isnan(values).all():
            found.append((index, -1, float(np.nanmean(values))))
    return found


def _woken(scaling: Scaling, features: np.ndarray) -> Scaling:
    """A feature that was constant takes its scale from the first rows in which it moves."""
    constant, factor = np.flatnonzero(scaling.factor == 0), scaling.factor.copy()
    values = np.vstack([scaling.center[constant], features[:, constant]])
    moves = np.abs(values - values[0]).max(axis=0)
    moved = (moves > 1e-308) & ~only_rounding(values, values.min(axis=0), values.max(axis=0))
    factor[constant[moved]] = 1 / moves[moved]
    return Scaling(scaling.center, factor)
