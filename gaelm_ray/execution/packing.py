"""Work and outcomes as bytes.

The driver handles every one of them, so its time here limits the size of a cluster. Pickle is several times
quicker with plain tuples than with named ones, and Ray passes bytes on as they are.
"""

import pickle
from functools import lru_cache
from typing import Any

import cloudpickle

from gaelm_ray.execution.orders import Done, Failed, Key, Order, Outcome
from gaelm_ray.methods.runs import Run, Scored
from gaelm_ray.methods.tasks import Evaluate, Task
from gaelm_ray.methods.workspace import Split


def pack(value: Any) -> bytes:
    return cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def pack_orders(orders: list[Order], seconds: float) -> bytes:
    """`seconds` is the slice of time that the worker may spend on them."""
    rows = [(key, *run.split, run.settings, run.hidden, cost, progress) for key, run, cost, progress in orders]
    return pack((rows, seconds))


def unpack_orders(packed: bytes) -> tuple[list[Order], float]:
    rows, seconds = pickle.loads(packed)
    orders = [
        Order(key, Run(Split(*split), settings, size), cost, saved) for key, *split, settings, size, cost, saved in rows
    ]
    return orders, seconds


class TaskPacker:
    """For one run. Its shards differ only in their genomes, so the rest is packed once, and unpacked once."""

    def __init__(self, key: Key, split: Split) -> None:
        self._key, self._split = key, split
        self._heads: dict[tuple[Any, ...], bytes] = {}

    def pack(self, task: Task) -> bytes:
        if type(task) is not Evaluate:
            return pack((None, (self._key, self._split, task)))
        loss = task.build, task.arguments
        if loss not in self._heads:
            self._heads[loss] = pack((self._key, self._split, *loss))
        return pickle.dumps((self._heads[loss], task.genomes), pickle.HIGHEST_PROTOCOL)


def unpack_task(packed: bytes) -> tuple[Key, Split, Task]:
    head, body = pickle.loads(packed)
    if head is None:
        return body
    key, split, build, arguments = _unpack_head(head)
    return key, split, Evaluate(build, arguments, body)


_unpack_head = lru_cache(64)(pickle.loads)


def pack_outcomes(outcomes: list[Outcome]) -> bytes:
    """An exception stays behind, since the driver may be unable to rebuild it. Its cause goes."""
    rows: list[Any] = []
    for outcome in outcomes:
        if type(outcome) is Done and type(outcome.result) is Scored:
            rows.append((outcome.key, tuple(outcome.result), outcome.seconds))
        else:
            rows.append(outcome._replace(error=None) if type(outcome) is Failed else outcome)
    return pack(rows)


def unpack_outcomes(packed: bytes) -> list[Outcome]:
    return [_done(*row) if type(row) is tuple else row for row in pickle.loads(packed)]


def _done(key: Key, scored: tuple[Any, ...], seconds: float) -> Done:
    return Done(key, Scored._make(scored), seconds)
