"""`gaelm predict --threshold`: one class is predicted from a given probability on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError, suggest


class Threshold(NamedTuple):
    label: str
    least: float

    def decide(self, target: Column, probabilities: np.ndarray) -> np.ndarray:
        """Each row's class: the named one where it is likely enough, and elsewhere the likeliest of the others."""
        named = target.categories.index(self.label)
        others = np.where(np.arange(len(target.categories)) == named, -1, probabilities)
        return np.where(probabilities[:, named] >= self.least, named, others.argmax(axis=1))


def parse_threshold(text: str, targets: Sequence[Column]) -> Threshold:
    """From `0.2` or `ill=0.2`."""
    given = f"threshold = {text!r}"
    if targets[0].kind != "category":
        raise InputError(f"{given} applies to classes, and this model predicts numbers: leave it out")
    label, named, share = text.rpartition("=")
    try:
        least = float(share)
    except ValueError:
        least = math.nan
    labels = list(dict.fromkeys(label for target in targets for label in target.categories))
    if not 0 < least < 1:
        raise InputError(f"{given} is not valid: give a share between 0 and 1, as in {labels[-1]}=0.3")
    if not named:
        if len(labels) != 2:
            raise InputError(f"{given} needs a class, as there are {len(labels)}: name one, as in {labels[-1]}={share}")
        return Threshold(labels[1], least)
    label = label if label in labels else label.strip()
    if label not in labels:
        raise InputError(f"{given} names no class of the model: {suggest(label, labels)}")
    return Threshold(label, least)
