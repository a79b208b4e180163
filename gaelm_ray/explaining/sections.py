"""What the page shows of one target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaelm_ray.explaining.effects import Curve, Surface
from gaelm_ray.explaining.study import Study

MOST_TARGETS, MOST_CLASSES = 6, 6


@dataclass(frozen=True, eq=False)
class Section:
    """With several classes, a strength is the root mean square of theirs, and it is clear if any is."""

    study: Study
    target: str
    responses: list[int]

    @property
    def labels(self) -> list[str | None]:
        return [self.study.subject.responses[response].label for response in self.responses]

    @cached_property
    def curves(self) -> list[Curve]:
        """The strongest first."""
        return sorted(self.study.curves, key=self.strength, reverse=True)

    @cached_property
    def surfaces(self) -> list[Surface]:
        """Those that are clear, the strongest first."""
        return sorted(filter(self.is_clear, self.study.surfaces), key=self.strength, reverse=True)

    @cached_property
    def impacts(self) -> np.ndarray:
        """Curves × the section's responses."""
        lines = {curve.axis.index: line for line, curve in enumerate(self.study.curves)}
        return self.study.impacts[[lines[curve.axis.index] for curve in self.curves]][:, self.responses]

    def strength(self, effect: Curve | Surface) -> float:
        return float(np.sqrt(np.mean(effect.strength[self.responses] ** 2)))

    def is_clear(self, effect: Curve | Surface) -> bool:
        return bool(self.study.is_clear(effect)[self.responses].any())


def sections_of(study: Study) -> list[Section]:
    """Of two classes it is the rarer that is shown, as the other mirrors it."""
    by_target: dict[str, list[int]] = {}
    for response in study.responses:
        by_target.setdefault(study.subject.responses[response].target, []).append(response)
    classes = {column.name: len(column.categories) for column in study.subject.model.target_columns}
    return [
        Section(study, target, [min(own, key=study.means.item)] if classes[target] == 2 else own[:MOST_CLASSES])
        for target, own in list(by_target.items())[:MOST_TARGETS]
    ]
