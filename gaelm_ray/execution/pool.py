"""An elastic pool of actors: it follows the cluster's nodes as they join and leave.

It asks an autoscaler for machines by starting more actors than there is room for. They wait, and end with the driver.
"""

import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from time import monotonic
from typing import Any, NamedTuple

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.execution.backlog import ATTEMPTS
from gaelm_ray.execution.cluster import Cluster
from gaelm_ray.execution.connection import refusal
from gaelm_ray.execution.machine import release
from gaelm_ray.execution.messages import GREETED, PLACED, Answer, Kill, Node, Send, Share, Start, Survey

REMIND_SECONDS = 10.0
PLACE_SECONDS = 30.0  # an actor that has no node after this is waiting for one, and not just starting
GIVE_UP_SECONDS = 1800.0
MOST_WAITING = 1000
ACTOR_BYTES = 150_000_000
DECIDES_DIGITS = ("processor", "system", "numpy", "scipy", "scikit-learn", "numba")


@dataclass(eq=False)
class Actor:
    number: int
    terms: tuple[int, tuple[str, ...]] = (0, ())  # the memory that it reserves, and the nodes that it avoids
    started: float = field(default_factory=monotonic)
    node: str = ""  # empty until Ray has placed it
    greeting: tuple[str, str] | None = None  # its release and its machine
    machine: str = ""  # empty until it is admitted
    calls: deque[Any] = field(default_factory=deque)  # what is in flight, oldest first


class Reply(NamedTuple):
    """`work` was given to `submit`. It is None for an actor that has just become ready."""

    actor: Actor
    work: Any
    value: Any
    cause: str = ""  # of a call that raised, in an actor that lives on


class Departure(NamedTuple):
    """The actor keeps its `calls`, which are lost."""

    actor: Actor
    cause: str


class Need(NamedTuple):
    workers: int  # the most that the work could keep busy
    worth_adding: int  # the most that would be worth a new machine's start
    memory: float  # of the largest run


class Pool:
    def __init__(
        self, cluster: Cluster, datasets: Mapping[str, Dataset], limit: int | None, say: Callable[[str], None]
    ) -> None:
        self.limit, self.say = limit, say
        self.ready: dict[Actor, None] = {}
        self._cluster = cluster
        self._actors: dict[int, Actor] = {}
        self._work: dict[int, Any] = {}  # by the number of its call
        self._numbers = count()
        self._surveyed: Survey | None = None
        self._nodes: dict[str, Node] = {}
        self._room: dict[str, int] = {}  # how many actors each node could hold, with no other work
        self._total_room = 0
        self._false_starts: Counter[str] = Counter()
        self._refused: dict[str, str] = {}
        self._said: set[str] = set()
        self._kinds: set[tuple[str, ...]] = set()
        self._staffed = self._reminded = self._had_cpus = 0.0
        for name, dataset in datasets.items():
            cluster.send(Share(name, dataset))

    @property
    def size(self) -> int:
        """The actors that work, or soon will."""
        return max(1, len(self.ready), min(len(self._actors), self._total_room))

    def submit(self, actor: Actor, work: Any, method: str, packed: bytes) -> None:
        call = next(self._numbers)
        self._work[call] = work
        actor.calls.append(work)
        self._cluster.send(Send(actor.number, call, method, packed))

    def receive(self, needs: Callable[[], Need], timeout: float) -> Iterator[Reply | Departure]:
        """What has happened, after waiting up to `timeout`. The pool is resized to `needs` about once a second."""
        for answer in self._cluster.answers(timeout):
            work, actor = self._work.pop(answer.call, None), self._actors.get(answer.actor)
            if actor is None:
                continue
            if work is None or answer.died:
                yield from self._hear(actor, answer)
            else:
                actor.calls.remove(work)
                yield Reply(actor, work, answer.value, answer.cause)
        survey = self._cluster.survey
        if survey and survey is not self._surveyed:
            if self._surveyed is None:
                self._staffed = self._reminded = self._had_cpus = monotonic()
            self._surveyed = survey
            yield from self._resize(survey, needs())

    def _hear(self, actor: Actor, answer: Answer) -> Iterator[Reply | Departure]:
        if answer.cause:
            yield self._bury(actor, answer.cause)
            return
        if answer.call == PLACED:
            actor.node = answer.value
        elif answer.call == GREETED:
            actor.greeting = answer.value
        yield from self._admit(actor)

    def _resize(self, survey: Survey, need: Need) -> Iterator[Reply | Departure]:
        """Give up the actors that have lost their node or their use, and ask for those that are wanted."""
        left = self._nodes.keys() - survey.nodes.keys()
        self._nodes = survey.nodes
        for actor in [actor for actor in self._actors.values() if actor.node in left]:
            yield self._bury(actor, "its node left the cluster")
        wanted = min(need.workers, self.limit or need.workers)
        memory, wanted = self._measure_room(int(need.memory) + ACTOR_BYTES, wanted)
        for actor in [actor for actor in self._actors.values() if actor.greeting and not actor.machine]:
            yield from self._admit(actor)
        if self._cluster.private:
            self._staff(min(wanted, self._total_room), wanted, memory)
            return
        if self.limit and self._total_room < wanted:
            self._say_once(f"workers = {self.limit}, but the cluster has room for {self._total_room} so far.")
        yield from self._shed(wanted)
        placed = sum(bool(actor.node) for actor in self._actors.values())
        at_hand = min(self._total_room, placed + survey.free_cpus)
        worth_asking = min(need.worth_adding, at_hand + MOST_WAITING)
        self._staff(min(wanted, max(at_hand, worth_asking)), wanted, memory)
        self._watch(wanted, starting=at_hand > len(self.ready))

    def _measure_room(self, size: int, wanted: int) -> tuple[int, int]:
        """Returns the memory that a new actor reserves, and how many are still wanted.

        It reserves none where CPUs run out first, since an autoscaler may know only its machines' CPUs.
        """
        nodes = [node for node in self._nodes.values() if node.cpus and node.id not in self._refused]
        if not nodes and (refused := [cause for key, cause in self._refused.items() if key in self._nodes]):
            raise self._failure(refused[0])
        largest = max((int(node.memory) for node in nodes), default=size)
        if size > largest:
            self._say_once(f"A run may need {size / 1e9:.1f} GB, more than any node has free: trying one at a time.")
            size, wanted = max(1, largest), 1
        self._room = {node.id: min(node.cpus, max(1, int(node.memory)) // size) for node in nodes}
        self._total_room = sum(self._room.values())
        return (size if self._total_room < sum(node.cpus for node in nodes) else 0), wanted

    def _shed(self, wanted: int) -> Iterator[Departure]:
        """Others may need the CPUs. The newest actors go first, so that the last nodes to join can be let go."""
        idle = [actor for actor in reversed(self.ready) if not actor.calls]
        for actor in idle[: max(0, len(self.ready) - wanted)]:
            self._remove(actor)
            yield Departure(actor, "it is not needed")

    def _staff(self, target: int, wanted: int, memory: int) -> None:
        """A new actor holds its CPU before we hear of it, which lowers `target`. So it has time to answer."""
        terms = memory, tuple(self._refused)
        for actor in [actor for actor in reversed(self._actors.values()) if not actor.machine]:
            waiting = not actor.node and monotonic() - actor.started > PLACE_SECONDS
            outdated = not actor.node and actor.terms != terms
            if outdated or len(self._actors) > (target if waiting else wanted):
                self._remove(actor)
        while len(self._actors) < target:
            actor = Actor(next(self._numbers), terms)
            self._actors[actor.number] = actor
            self._cluster.send(Start(actor.number, *terms, sys.path if self._cluster.private else []))

    def _watch(self, wanted: int, starting: bool) -> None:
        now, room = monotonic(), self._total_room
        if room:
            self._had_cpus = now
        if len(self.ready) >= min(wanted, max(1, room)):
            self._staffed = self._reminded = now
        elif now - self._had_cpus > GIVE_UP_SECONDS:
            raise InputError(f"the cluster has had no node with a CPU for {GIVE_UP_SECONDS / 60:.0f} minutes: add one")
        elif now - self._reminded > max(REMIND_SECONDS, self._reminded - self._staffed):
            self._reminded = now
            cause = "other work holds the rest" if room else "the cluster has no node with a CPU"
            if starting:
                cause = "the rest have yet to start"
            self.say(f"Waiting for CPUs: {len(self.ready)} of {min(wanted, room or wanted)} workers run, and {cause}.")

    def _admit(self, actor: Actor) -> Iterator[Reply]:
        """An actor on a node that has just joined waits for the next survey."""
        if actor.greeting is None or actor.node not in self._nodes:
            return
        theirs, machine = actor.greeting
        if theirs != release():
            self._refuse(actor.node, f"it has gaelm_ray {theirs}, and the driver {release()}: install the same on both")
        neighbours = sum(other.node == actor.node for other in self.ready)
        if actor.node in self._refused or neighbours >= self._room.get(actor.node, 0):
            self._remove(actor)
            return
        actor.machine = machine
        self.ready[actor] = None
        self._cluster.established = True
        for key in (actor.node, ""):
            self._false_starts.pop(key, None)
        self._kinds.add(tuple(map(json.loads(machine).get, DECIDES_DIGITS)))
        if len(self._kinds) > 1:
            self._say_once(
                "The workers' processors or libraries differ, which can change last digits. The results record them."
            )
        yield Reply(actor, None, None)

    def _bury(self, actor: Actor, cause: str) -> Departure:
        self._remove(actor)
        if not actor.machine:
            self._false_starts[actor.node] += 1
            deaths, node = self._false_starts[actor.node], self._nodes.get(actor.node)
            if node and deaths >= ATTEMPTS * node.cpus:
                self._refuse(node.id, f"its workers die as they start ({cause})")
            elif not actor.node and not self.ready and deaths >= ATTEMPTS * max(1, self._total_room):
                raise self._failure(f"Ray's workers die as they start ({cause})")
        return Departure(actor, cause)

    def _refuse(self, key: str, cause: str) -> None:
        node = self._nodes[key]
        self._refused[key] = f"the node {node.host} ({node.address}) is refused: {cause}"
        if not self._cluster.private:
            self._say_once(f"The node {node.host} ({node.address}) is refused: {cause}.")

    def _failure(self, cause: str) -> InputError:
        return refusal("local", f"InputError: {cause}") if self._cluster.private else InputError(cause)

    def _remove(self, actor: Actor) -> None:
        del self._actors[actor.number]
        self.ready.pop(actor, None)
        self._cluster.send(Kill(actor.number))

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.say(message)
