"""Carries out the pool's commands on a connected Ray.

Once the head is gone, Ray's calls block for a minute, deaf to Ctrl-C. So they are all made here, in another process
or thread than the pool's, and the pool takes silence for the loss of the head.
"""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

import ray

from gaelm_ray.execution.actor import actor_class
from gaelm_ray.execution.messages import (
    GREETED,
    PLACED,
    Answer,
    Command,
    Ended,
    Kill,
    Node,
    Notice,
    Send,
    Share,
    Start,
    Survey,
)

SURVEY_SECONDS = 1.0
# Ray sends an argument of under 100 KB with its call, up to 10 MB in all. The object store costs twice as much.
INLINE_BYTES = 96_000
MOST_INLINE_BYTES = 1_000_000


class Gateway:
    def __init__(self, tell: Callable[[Notice], None]) -> None:
        self._tell = tell
        self._class: Any = ray.remote(actor_class())
        self._actors: dict[int, Any] = {}
        self._datasets: dict[str, Any] = {}

    def serve(self, commands: queue.SimpleQueue[Command | None]) -> None:
        """Until a command is None, or this machine is no longer a node."""
        own_node, surveyed = ray.get_runtime_context().get_node_id(), -SURVEY_SECONDS
        while True:
            if monotonic() - surveyed >= SURVEY_SECONDS:
                survey, surveyed = _survey(), monotonic()
                if own_node not in survey.nodes:
                    self._tell(Ended())
                    return
                self._tell(survey)
            with suppress(queue.Empty):
                command = commands.get(timeout=max(0, surveyed + SURVEY_SECONDS - monotonic()))
                if command is None:
                    break
                self._obey(command)
        for actor in self._actors.values():
            ray.kill(actor)

    def _obey(self, command: Command) -> None:
        match command:
            case Send(actor, call, method, packed):
                self._call(actor, call, method, *_cut(packed))
            case Share(name, dataset):
                self._datasets[name] = ray.put(dataset)
            case Start(actor, memory, avoid, path):
                options: dict[str, Any] = {"num_cpus": 1, "scheduling_strategy": "SPREAD", "enable_task_events": False}
                if memory:
                    options["memory"] = memory
                if avoid:
                    options["label_selector"] = {"ray.io/node-id": f"!in({','.join(avoid)})"}
                self._actors[actor] = self._class.options(**options).remote()
                self._call(actor, PLACED, "node")
                self._call(actor, GREETED, "hello", self._datasets, path)
            case Kill(actor):
                ray.kill(self._actors.pop(actor))

    def _call(self, actor: int, call: int, method: str, *arguments: Any) -> None:
        future = getattr(self._actors[actor], method).remote(*arguments).future()
        future.add_done_callback(partial(self._answer, actor, call))

    def _answer(self, actor: int, call: int, future: Future[Any]) -> None:
        """A cause is one line. Ray's errors begin with their gist, and wrap a call's own in its traceback."""
        error = future.exception()
        if error is None:
            self._tell(Answer(actor, call, future.result()))
        elif isinstance(error, ray.exceptions.RayTaskError):
            self._tell(Answer(actor, call, None, f"{type(error.cause).__name__}: {error.cause}".splitlines()[0]))
        else:
            self._tell(Answer(actor, call, None, str(error).strip().partition("\n")[0] or repr(error), died=True))


def _survey() -> Survey:
    nodes = {}
    for node in ray.nodes():
        if node["Alive"]:
            key, resources = node["NodeID"], node["Resources"]
            cpus, memory = int(resources.get("CPU", 0)), resources.get("memory", 0)
            nodes[key] = Node(key, node["NodeManagerHostname"], node["NodeManagerAddress"], cpus, memory)
    return Survey(nodes, int(ray.available_resources().get("CPU", 0)))


def _cut(packed: bytes) -> list[bytes]:
    if len(packed) > MOST_INLINE_BYTES:
        return [packed]
    return [packed[start : start + INLINE_BYTES] for start in range(0, len(packed), INLINE_BYTES)]
