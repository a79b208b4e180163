"""One split of a dataset, as a worker holds it."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.splits import Splitter
from gaelm_ray.methods.trivial import trivial_scores

T = TypeVar("T")
MEMO_SIZE = 32
MEMO_BYTES = 400_000_000


class Split(NamedTuple):
    """Repeat 0 trains on every row of the table, and tests on none."""

    data: str
    splitter: Splitter
    repeat: int = 0
    fold: int = 0


class Training:
    """All that a method may see: the training rows, and what has been derived from them."""

    def __init__(self, dataset: Dataset, entropy: tuple[int, ...]) -> None:
        self.dataset, self._entropy = dataset, entropy
        self._memo: dict[Hashable, Any] = {}

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.fit(self.dataset)

    @cached_property
    def features(self) -> np.ndarray:
        return self.encoder.transform(self.dataset.inputs)

    def rng(self) -> np.random.Generator:
        """The same stream at every call, so that all methods of a repeat validate on the same rows."""
        return np.random.default_rng([*self._entropy, 1])

    def with_rows(self, dataset: Dataset) -> "Training":
        """Rows that were made from these."""
        return Training(dataset, self._entropy)

    def derive(self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, remembered while it is among the most recently used."""
        key = (build, arguments)
        value = self._memo.pop(key) if key in self._memo else build(self, *arguments)
        self._memo[key] = value
        size = self.features.nbytes if self.dataset.columns else self.dataset.targets.nbytes
        if len(self._memo) > min(MEMO_SIZE, max(6, MEMO_BYTES // size)):
            del self._memo[next(iter(self._memo))]
        return value


class Workspace:
    def __init__(self, dataset: Dataset, split: Split) -> None:
        self.dataset = dataset
        if split.repeat:
            train, test = split.splitter.sides(dataset, split.repeat, split.fold)
            self.train_index, self.test_index = train.nonzero()[0], test.nonzero()[0]
            rows = dataset.take(self.train_index)
        else:
            self.train_index, self.test_index = np.arange(len(dataset) - dataset.test_rows), np.arange(0)
            rows = dataset.take(slice(len(self.train_index)))  # a view, where an index would copy
        ordered = dataset.ordered if split.splitter.kind == "given" else split.splitter.kind == "ordered"
        self.training = Training(replace(rows, ordered=ordered), (split.splitter.seed, split.repeat, split.fold))

    @cached_property
    def trivial_scores(self) -> np.ndarray:
        training = self.training.dataset
        return trivial_scores(self.dataset, training.targets, self.test_index, training.ordered)
