"""A method's tasks, turned from the training rows to rows that are made from them."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from gaelm_ray.methods.tasks import Call, Evaluate, Steps, Task
from gaelm_ray.methods.workspace import Training

T = TypeVar("T")


class Rows(NamedTuple):
    """`build(training, *arguments)` makes them."""

    build: Callable[..., Training]
    arguments: tuple[Hashable, ...]

    def of(self, training: Training) -> Training:
        return training.derive(self.build, *self.arguments)


def on_rows(rows: Rows, steps: Steps[T]) -> Steps[T]:
    results = None
    try:
        while True:
            results = yield [_turned(task, rows) for task in steps.send(results)]  # type: ignore[arg-type]
    except StopIteration as end:
        return end.value


def _turned(task: Task, rows: Rows) -> Task:
    if isinstance(task, Evaluate):
        return Evaluate(_derived, (rows, task.build, *task.arguments), task.genomes)
    assert isinstance(task, Call)
    return Call(_called, (rows, task.function, *task.arguments))


def _derived(training: Training, rows: Rows, build: Callable[..., Any], *arguments: Hashable) -> Any:
    return rows.of(training).derive(build, *arguments)


def _called(training: Training, rows: Rows, function: Callable[..., Any], *arguments: Any) -> Any:
    return function(rows.of(training), *arguments)
