"""Keeps a pool busy with whole runs and with shards, and retries the work of actors that die."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from gaelm_ray.execution.backlog import ATTEMPTS, Backlog, stretch
from gaelm_ray.execution.orders import Done, Event, Failed, Order, Outcome, Paused, Worked
from gaelm_ray.execution.packing import pack_orders, unpack_outcomes
from gaelm_ray.execution.pool import Actor, Departure, Need, Pool, Reply
from gaelm_ray.execution.sharding import Piece, ShardedRun
from gaelm_ray.execution.worker import SLICE_SECONDS

POLL_SECONDS = 0.25
MACHINE_SECONDS = 60.0  # about what a cloud machine takes to join, so a CPU with less work than this is not asked for


@dataclass(eq=False)
class Batch:
    orders: list[Order]


class Scheduler:
    """An actor has in flight one batch of runs, or at most two pieces: one to do and one to follow it."""

    def __init__(self, pool: Pool, backlog: Backlog, grain: str) -> None:
        self.pool, self.backlog, self.grain = pool, backlog, grain
        self._pieces: deque[Piece] = deque()
        self._sharded: set[ShardedRun] = set()
        self._idle = {actor: None for actor in pool.ready if not actor.calls}
        self._half_full: dict[Actor, None] = {}
        self._machines: set[str] = set()
        self._events: list[Event] = []

    def events(self) -> Iterator[list[Event]]:
        """Yields at least every `POLL_SECONDS`, until every run is done or has failed."""
        while self.backlog.unfinished:
            self._dispatch()
            for message in self.pool.receive(self.need, POLL_SECONDS if self.backlog.unfinished else 0):
                if isinstance(message, Departure):
                    self._recover(message)
                else:
                    self._accept(message)
                self._dispatch()
            events, self._events = self._events, []
            yield events

    def need(self) -> Need:
        """A round of many tasks, as of a large table's blocks, can use more workers than the estimate knows of."""
        workers = max([self.backlog.useful_workers(self.grain), *(run.widest for run in self._sharded)])
        worth_adding = 1 + int(self.backlog.seconds_left() / MACHINE_SECONDS)
        return Need(workers, worth_adding, self.backlog.memory)

    def _dispatch(self) -> None:
        # The actor that answered last goes first, so a paused run returns to the actor that holds it.
        while self._idle or self._half_full:
            workers = self.pool.size
            if self._pieces:
                starting = workers - len(self.pool.ready)
                if not self._idle and (self._pieces[0].suspect or len(self._pieces) <= starting):
                    return
                piece = self._pieces.popleft()
                if not piece.run.ended:
                    actor = (self._idle or self._half_full).popitem()[0]
                    self.pool.submit(actor, piece, "perform", piece.run.packer.pack(piece.task))
                    self._file(actor)
            elif not self.backlog.waiting:
                return
            elif self.backlog.shards_for(self.backlog.waiting[0], workers, self.grain):
                self._step(ShardedRun(self.backlog.waiting.popleft()))
            elif self._idle:
                batch = Batch(self.backlog.take_batch(workers, self.grain))
                packed = pack_orders(batch.orders, SLICE_SECONDS * stretch(workers))
                self.pool.submit(self._idle.popitem()[0], batch, "advance", packed)
            else:
                return

    def _file(self, actor: Actor) -> None:
        self._half_full.pop(actor, None)
        if not actor.calls:
            self._idle[actor] = None
        elif len(actor.calls) == 1 and not actor.calls[0].suspect:
            self._half_full[actor] = None

    def _accept(self, reply: Reply) -> None:
        actor, work, packed, cause = reply
        self._file(actor)
        if work is None:
            return
        if actor.machine not in self._machines:
            self._machines.add(actor.machine)
            self._events.append(Worked(actor.machine))
        if isinstance(work, Batch):
            if cause and len(work.orders) > 1:
                self.backlog.retry(work.orders)
                return
            outcomes: list[Outcome] = [Failed(work.orders[0].key, cause)] if cause else unpack_outcomes(packed)
            self.backlog.settle(work.orders, outcomes)
            self._events += outcomes
        elif not work.run.ended:
            [outcome] = [Failed(work.run.order.key, cause)] if cause else unpack_outcomes(packed)
            if type(outcome) is not Done:
                self._report(work.run, outcome)
                return
            work.run.receive(work, outcome)
            if not work.run.missing:
                self._step(work.run)

    def _step(self, run: ShardedRun) -> None:
        pieces, outcome = run.step(max(1, self.backlog.shards_for(run.order, self.pool.size, "shards")))
        self._pieces += pieces
        self._sharded.add(run)
        if outcome:
            self._report(run, outcome)

    def _report(self, run: ShardedRun, outcome: Outcome) -> None:
        self._events.append(outcome)
        run.order = self.backlog.account(run.order, outcome) or run.order
        run.ended = type(outcome) is not Paused
        if run.ended:
            self._sharded.discard(run)

    def _recover(self, departure: Departure) -> None:
        """Work is blamed for a death only if the actor had no other, so the lost work goes again singly."""
        actor, cause = departure.actor, f"it lost {ATTEMPTS} workers in a row: {departure.cause}"
        self._idle.pop(actor, None)
        self._half_full.pop(actor, None)
        for work in actor.calls:
            if isinstance(work, Batch):
                if not self.backlog.retry(work.orders):
                    self._events.append(failed := Failed(work.orders[0].key, cause))
                    self.backlog.account(work.orders[0], failed)
            elif isinstance(work, Piece) and not work.run.ended:
                work.suspect = True
                work.deaths += len(actor.calls) == 1
                if work.deaths < ATTEMPTS:
                    self._pieces.appendleft(work)
                else:
                    self._report(work.run, Failed(work.run.order.key, cause))
