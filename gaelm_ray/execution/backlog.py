"""The runs that are not finished, and how long they are expected to take."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from functools import cache

from gaelm_ray.execution.orders import Done, Key, Order, Outcome, Paused

BATCH_SECONDS = 0.7
BATCH_RUNS = 1000
SHARD_SECONDS = 0.004  # a shard shorter than this spends too much of its time in transit
DRIVER_SECONDS = 0.001  # to keep the driver from being the limit, a shard lasts this long for each worker
PRIOR_SECONDS = 0.5  # of agreement with the estimate, so that one odd run can't swing the pace
ATTEMPTS = 3
PLAIN_WORKERS = 200  # past this many, the driver would be the limit, so calls of whole runs last longer


def stretch(workers: int) -> float:
    """The factor on the length of a call of whole runs."""
    return min(5, max(1, workers / PLAIN_WORKERS))


class Backlog:
    """Orders wait in the sequence given. Estimates are corrected, method by method, by the time measured."""

    def __init__(self, orders: Iterable[Order]) -> None:
        self.waiting = deque(orders)
        self.unfinished = len(self.waiting)
        self.memory = max((order.cost.memory for order in self.waiting), default=0)
        self._costs = Counter(order.cost for order in self.waiting)  # of the unfinished runs
        self._left: defaultdict[str, float] = defaultdict(float)
        self._measured: defaultdict[str, float] = defaultdict(lambda: PRIOR_SECONDS)
        self._estimated = self._measured.copy()
        self._deaths: Counter[Key] = Counter()
        for order in self.waiting:
            self._left[order.run.settings.method] += order.seconds_left

    def seconds_left(self) -> float:
        return sum(seconds * self._pace(method) for method, seconds in self._left.items())

    def work_left(self) -> float:
        """In seconds by the first estimate, so it never rises."""
        return sum(self._left.values())

    def seconds_spent(self) -> float:
        return sum(seconds - PRIOR_SECONDS for seconds in self._measured.values())

    def seconds_for(self, order: Order) -> float:
        return order.seconds_left * self._pace(order.run.settings.method)

    def useful_workers(self, grain: str) -> int:
        """The most workers that this work could keep busy."""
        if grain == "runs":
            return self.unfinished
        least = 4 if grain == "shards" else 1
        return sum(
            runs * (max(least, min(32, int(cost.seconds / cost.rounds / SHARD_SECONDS))) if cost.rounds else 1)
            for cost, runs in self._costs.items()
        )

    def shards_for(self, order: Order, workers: int, grain: str) -> int:
        """How many shards each round of this run should be cut into; 0 to step it whole on one worker."""
        if grain == "runs" or not order.cost.rounds:
            return 0
        round_seconds = order.cost.seconds * self._pace(order.run.settings.method) / order.cost.rounds
        shards = min(workers, int(round_seconds / max(SHARD_SECONDS, DRIVER_SECONDS * workers)))
        if grain == "shards":
            return max(shards, min(workers, 4))
        would_straggle = self.seconds_for(order) * workers * 2 > self.seconds_left()
        return shards if shards > 1 and would_straggle else 0

    def take_batch(self, workers: int, grain: str = "runs") -> list[Order]:
        """Runs for one call: fewer near the end, so that the workers finish together."""
        longest = BATCH_SECONDS * stretch(workers)
        room = longest if workers == 1 else min(longest, max(0.1, self.seconds_left() / workers / 2))
        batch = [self.waiting.popleft()]
        room -= self.seconds_for(batch[0])
        pace = cache(self._pace)
        while self.waiting and len(batch) < BATCH_RUNS:
            room -= self.waiting[0].seconds_left * pace(self.waiting[0].run.settings.method)
            suspect = self._deaths and (batch[0].key in self._deaths or self.waiting[0].key in self._deaths)
            if room < 0 or suspect or (grain == "shards" and self.waiting[0].cost.rounds):
                break
            batch.append(self.waiting.popleft())
        return batch

    def settle(self, batch: list[Order], outcomes: list[Outcome]) -> None:
        """Account for a call. A paused run, and those that the call did not reach, go next."""
        self.waiting.extendleft(reversed(batch[len(outcomes) :]))
        for order, outcome in zip(batch, outcomes, strict=False):
            if rest := self.account(order, outcome):
                self.waiting.appendleft(rest)

    def account(self, order: Order, outcome: Outcome) -> Order | None:
        """Returns what is left of the order, if anything."""
        method, estimate = order.run.settings.method, order.seconds_left
        before = order.progress.seconds if order.progress else 0
        rest = None
        if type(outcome) is Paused:
            rest = order._replace(progress=outcome.progress)
            estimate -= rest.seconds_left
            self._measured[method] += outcome.progress.seconds - before
            self._estimated[method] += estimate
            if len(outcome.progress.journal) > len(order.progress.journal if order.progress else b""):
                self._deaths.pop(order.key, None)
        else:
            self.unfinished -= 1
            self._costs[order.cost] -= 1
            if type(outcome) is Done:
                self._measured[method] += outcome.seconds - before
                self._estimated[method] += estimate
        self._left[method] -= estimate
        return rest

    def retry(self, batch: list[Order]) -> bool:
        """Put back the runs of a worker that died, to go singly. False once a run has killed too many."""
        for order in batch:
            self._deaths[order.key] += len(batch) == 1
        if len(batch) == 1 and self._deaths[batch[0].key] >= ATTEMPTS:
            return False
        self.waiting.extendleft(reversed(batch))
        return True

    def _pace(self, method: str) -> float:
        # The agreement fades, or a job estimated at far less than it would never be seen to be slow.
        faded = PRIOR_SECONDS * (1 - max(1e-4, math.exp((PRIOR_SECONDS - self._measured[method]) / 2)))
        return (self._measured[method] - faded) / (self._estimated[method] - faded)
