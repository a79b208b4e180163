"""What a method asks for, and what it gives back.

A method is a generator. It yields a list of tasks that may be done in any order and anywhere, and is sent
the list of their results. Results may be read-only. Tasks are pure, so a run can be retried or replayed.
"""

from collections.abc import Callable, Generator, Hashable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.methods.workspace import Workspace
from gaelm_ray.settings.method import MethodSettings

T = TypeVar("T")


class Task(Protocol):
    def perform(self, workspace: Workspace) -> Any: ...


Steps = Generator[list[Task], list[Any], T]


class Evaluate(NamedTuple):
    """The losses of `genomes`, by the function that `build(training, *arguments)` returns.

    The pool cuts this task into shards, so a genome's loss must not depend on its neighbours.
    """

    build: Callable[..., Callable[[np.ndarray], np.ndarray]]
    arguments: tuple[Hashable, ...]
    genomes: np.ndarray

    def perform(self, workspace: Workspace) -> np.ndarray:
        return workspace.training.derive(self.build, *self.arguments)(self.genomes)


class Call(NamedTuple):
    """`function(training, *arguments)`."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()

    def perform(self, workspace: Workspace) -> Any:
        return self.function(workspace.training, *self.arguments)


def call(function: Callable[..., T], *arguments: Any) -> Steps[T]:
    [result] = yield [Call(function, arguments)]
    return result


class Generation(NamedTuple):
    """What a callback is told after each generation. Generation 0 is the first population."""

    generation: int
    best_loss: float
    mean_loss: float
    evaluations: int


Monitor = Callable[[Generation], bool | None]


class Request(NamedTuple):
    """`hidden` is 0 where the method has no size to sweep.

    A model that is only scored need not be `complete`: it may lack calibration, intervals and importances.
    """

    settings: MethodSettings
    hidden: int
    rng: np.random.Generator
    complete: bool
    monitor: Monitor | None = None


class Predictor(Protocol):
    @property
    def nodes(self) -> int: ...

    def predict(self, inputs: np.ndarray) -> np.ndarray: ...


class Fit(NamedTuple):
    """`validation` is a left-out error on the training rows, by which a sweep chooses its size.

    `record` says what the run really did, in values that JSON can hold. The report's account is written from it.
    """

    model: Predictor | Forecaster
    loss: float = np.nan
    validation: float = np.nan
    evaluations: int = 0
    history: np.ndarray = np.empty((0, 2))
    record: Mapping[str, Any] = {}


class Shape(NamedTuple):
    """A table's size after encoding, from which a run's cost is estimated."""

    rows: int
    features: int
    outputs: int


class Cost(NamedTuple):
    """Rough needs on one core. `rounds` is the number of times that a run yields work worth sharing."""

    seconds: float
    memory: float
    rounds: int = 0
