"""The default forecaster's rule: members in a weighted mean, whose weights follow how each has done of late."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from gaelm_ray.forecast.design import lag_blocks
from gaelm_ray.forecast.history import History, ahead
from gaelm_ray.forecast.member import Member

LOOKS_BACK = 12  # earlier origins, whose forecasts are checked against what came
SHORTEST_MEMORY = 6
LEVEL_LAGS = 12  # whose weights in a level are counted
PRESSURE = 5.0  # a member's weight falls with its recent error to this power


@dataclass(frozen=True, eq=False)
class Blend:
    """`priors` are the logarithms of the members' weights before any recent error counts."""

    members: tuple[Member, ...]
    priors: np.ndarray

    @property
    def nodes(self) -> int:
        return sum(len(member.layer) for member in self.members)

    @property
    def least_history(self) -> int:
        return max(max(member.design.seasons, default=1) for member in self.members)

    @property
    def reads_calendar(self) -> bool:
        return any(member.design.calendar for member in self.members)

    def seasons(self, target: int) -> tuple[int, ...]:
        """Those of the member with the most weight."""
        return max(self._weighted(target), key=lambda pair: pair[1])[0].design.seasons

    def lag_shares(self, target: int) -> dict[tuple[int, int], float]:
        """For each block of lags, its share of the weights that the members' level and corrections put on it."""
        weights: dict[tuple[int, int], float] = defaultdict(float)
        for member, weight in self._weighted(target):
            design = member.design
            for lag in range(1, LEVEL_LAGS + 1):
                weights[lag, lag] += weight * design.level_rate * (1 - design.level_rate) ** (lag - 1)
            if design.lags:
                sizes = np.abs(member.beta[:, : len(member.links)]).mean(axis=0) * member.links * member.factor
                for block, size in zip(lag_blocks(design, len(member.beta)), sizes.tolist(), strict=False):
                    weights[block] += weight * size
        total = sum(weights.values())
        return {block: weight / total for block, weight in weights.items() if weight > 0.005 * total}

    def _weighted(self, target: int) -> list[tuple[Member, float]]:
        pairs = zip(self.members, np.exp(self.priors).tolist(), strict=True)
        return [(member, weight) for member, weight in pairs if member.design.target == target]

    def forecast(self, history: History, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        found = [self._of_target(target, history, origins, horizon) for target in range(history.values.shape[1])]
        return np.stack([values for values, _ in found], axis=2), np.column_stack([units for _, units in found])

    def _of_target(self, target: int, history: History, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, ...]:
        distances, relevance = looks_back(horizon)
        earlier = origins[:, None] - distances
        usable = earlier >= self.least_history
        earlier = np.where(usable, earlier, origins[:, None])
        every = np.union1d(origins, earlier)
        now, then = every.searchsorted(origins), every.searchsorted(earlier)
        actual = ahead(history.values[:, target], every, horizon)
        values, units, scores = [], [], []
        for member, prior in zip(self.members, self.priors, strict=True):
            if member.design.target == target:
                forecasts, unit = member.forecast(history, every, horizon)
                misses = np.nan_to_num(np.abs(forecasts - actual))
                recent = sum(usable[:, k] * (misses[then[:, k]] @ relevance[k]) for k in range(len(distances)))
                scores.append(prior - PRESSURE * np.log(recent + 1e-12 * member.design.size))
                values.append(forecasts[now])
                units.append(unit[now])
        weights = np.exp(scores - np.max(scores, axis=0))
        weights /= weights.sum(axis=0)
        return np.einsum("mo,mos->os", weights, np.array(values)), (weights * units).sum(axis=0)


def looks_back(horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """How far back the earlier origins lie, and for each the weights of its steps. A step yet to come has none."""
    memory = max(horizon, SHORTEST_MEMORY)
    distances = np.unique(np.linspace(1, 2 * memory, LOOKS_BACK).round().astype(np.intp))
    steps = np.arange(1, horizon + 1)
    ages = distances[:, None] - steps
    return distances, np.where(ages >= 0, np.exp(-2 * ages.clip(min=0) / memory) / steps**0.5, 0)
