"""A run that the driver steps, while actors do its tasks."""

from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np

from gaelm_ray.execution.orders import Done, Order, Outcome, Paused, failure
from gaelm_ray.execution.packing import TaskPacker
from gaelm_ray.execution.stepper import Stepper
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.execution.worker import SLICE_SECONDS
from gaelm_ray.methods.tasks import Evaluate, Task


@dataclass(eq=False)
class Piece:
    """A task, or one shard of it."""

    run: "ShardedRun"
    task: Task
    result: Any = None
    suspect: bool = False  # it was on an actor that died
    deaths: int = 0


class ShardedRun:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.packer = TaskPacker(order.key, order.run.split)
        self.ended = False
        self.missing = 0
        self.widest = 0  # the most tasks that a round has had
        self._stepper: Stepper | None = None
        self._pieces: list[list[Piece]] = []
        self._saved = monotonic()

    def receive(self, piece: Piece, done: Done) -> None:
        assert self._stepper
        piece.result = done.result
        self._stepper.seconds += done.seconds
        self.missing -= 1

    def step(self, shards: int) -> tuple[list[Piece], Outcome | None]:
        """Once nothing is `missing`: the next round's pieces, and anything that should be stored."""
        started = monotonic()
        try:
            with one_thread():
                if self._stepper is None:
                    self._stepper = Stepper(self.order.run, self.order.progress)
                else:
                    self._stepper.tell([_join(pieces) for pieces in self._pieces])
        except Exception as error:
            return [], failure(self.order.key, error)
        stepper = self._stepper
        stepper.seconds += monotonic() - started
        if not stepper.tasks:
            return [], Done(self.order.key, stepper.result, stepper.seconds)
        self.widest = max(self.widest, len(stepper.tasks))
        parts = -(-shards // len(stepper.tasks))
        self._pieces = [[Piece(self, part) for part in _cut(task, parts)] for task in stepper.tasks]
        pieces = [piece for pieces in self._pieces for piece in pieces]
        self.missing = len(pieces)
        if started - self._saved < SLICE_SECONDS:
            return pieces, None
        self._saved = started
        return pieces, Paused(self.order.key, stepper.progress)


def _cut(task: Task, parts: int) -> list[Task]:
    if type(task) is not Evaluate:
        return [task]
    return [task._replace(genomes=shard) for shard in np.array_split(task.genomes, min(parts, len(task.genomes)))]


def _join(pieces: list[Piece]) -> Any:
    return pieces[0].result if len(pieces) == 1 else np.concatenate([piece.result for piece in pieces])
