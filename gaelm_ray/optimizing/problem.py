"""A genome's worth: its goals, and how far it is from meeting each constraint.

A search finds any narrow spike in a model, and such a spike is the model's error. So a response counts only for the
worse of two values: its own, and its mean at two points that lie a little to either side.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaelm_ray.optimizing.domains import Domains, spell_ends
from gaelm_ray.optimizing.nearness import Nearness
from gaelm_ray.optimizing.request import Request
from gaelm_ray.optimizing.space import Space

PAIRS = 40


class Trials(NamedTuple):
    """Each has a line for each genome."""

    genomes: np.ndarray
    values: np.ndarray
    printed: np.ndarray  # each goal's value, with the sign that makes lower better
    goals: np.ndarray  # the same without spikes
    bounded: np.ndarray  # the responses that have bounds
    distances: np.ndarray
    violations: np.ndarray  # 0 where every constraint is met

    def take(self, index: np.ndarray | list[int] | slice) -> "Trials":
        return Trials(*(part[index] for part in self))


def joined(trials: list[Trials]) -> Trials:
    return Trials(*map(np.concatenate, zip(*trials, strict=True)))


@dataclass(frozen=True, eq=False)
class Problem:
    domains: Domains
    request: Request
    space: Space
    nearness: Nearness
    near: float  # the furthest that an answer may lie from a row
    deviations: np.ndarray  # of each response, over the table's rows
    nudge: np.ndarray  # from the model's inputs to one of the points beside them

    def evaluate(self, genomes: np.ndarray) -> Trials:
        subject, values = self.domains.subject, self.space.decode(genomes)
        inputs = values[:, : len(subject.places)]
        own, *sides = subject.respond_to_each([inputs, inputs + self.nudge, inputs - self.nudge])
        beside = np.mean(sides, axis=0)
        printed = self._goals(own, values)
        goals = np.maximum(printed, self._goals(beside, values))
        bounded, distances = self._bounded(own, beside), self.nearness.distances(values)
        violations = self.space.misses(values).sum(axis=1) + self._overshoots(bounded).sum(axis=1)
        violations += np.maximum(distances - self.near, 0)
        return Trials(genomes, values, printed, goals, bounded, distances, violations)

    def interval(self, inputs: np.ndarray, level: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The model's own, widened to hold `level` of such means, at many pairs of points, where the model is rough."""
        model, nudges = self.domains.subject.model, self.nudge * rng.uniform(-1.5, 1.5, (PAIRS, len(self.nudge)))
        beside = [(model.predict(inputs + nudge) + model.predict(inputs - nudge)) / 2 for nudge in nudges]
        least, most = np.quantile(beside, [0.5 - level / 2, 0.5 + level / 2], axis=0)
        low, high = model.interval(inputs, level)
        return np.minimum(low, least), np.maximum(high, most)

    def obstacle(self, trials: Trials) -> str:
        """Why none of `trials` is an answer, and the mend."""
        misses = self.space.misses(trials.values)
        if misses.any(axis=1).all():
            total = self.space.sums[misses[misses.sum(axis=1).argmin()].argmax()]
            return f"{self.domains.describe(total)}, which whole numbers, fix or another sum forbid: change one of them"
        trials = trials.take(misses.sum(axis=1) == 0)
        overshoots = self._overshoots(trials.bounded)
        if (within := ~overshoots.any(axis=1)).any():
            least = np.ceil(trials.distances[within].min() * 11) / 10
            return (
                f"no row of the table is near the inputs that meet fix, bound and sum, so the model is untested there: "
                f"loosen them, or give --near {least:g} in place of {self.near:g}"
            )
        closest = trials.violations.argmin()
        worst = overshoots[closest].argmax()
        response, ends = list(self.request.response_bounds.items())[worst]
        return (
            f"bound {self.domains.subject.responses[response].name} = {spell_ends(ends)} cannot be met: the closest "
            f"prediction that was found is {trials.bounded[closest, worst]:.4g}, so loosen it or the other constraints"
        )

    def _goals(self, responses: np.ndarray, values: np.ndarray) -> np.ndarray:
        goals = [
            sign * (responses[:, response] if place is None else values[:, self.domains.places.index(place)])
            for sign, response, place in self.request.goals
        ]
        return np.column_stack(goals)

    def _bounded(self, own: np.ndarray, beside: np.ndarray) -> np.ndarray:
        """A response with one bound counts for the value that is nearer to breaking it."""
        responses, (low, high) = list(self.request.response_bounds), self._ends
        own, beside = own[:, responses], beside[:, responses]
        return np.select([np.isinf(high), np.isinf(low)], [np.minimum(own, beside), np.maximum(own, beside)], own)

    def _overshoots(self, bounded: np.ndarray) -> np.ndarray:
        responses, (low, high) = list(self.request.response_bounds), self._ends
        return np.maximum(np.maximum(low - bounded, bounded - high), 0) / self.deviations[responses]

    @property
    def _ends(self) -> np.ndarray:
        return np.reshape(list(self.request.response_bounds.values()), (-1, 2)).T
