"""The scheduler's retries, against a pool that works in-process and loses its actors when a test says so."""

import random

import pytest
from samples import make_dataset

from gaelm_ray.data.splits import Splitter
from gaelm_ray.execution.backlog import ATTEMPTS, Backlog
from gaelm_ray.execution.orders import Done, Failed, Order, Paused
from gaelm_ray.execution.packing import pack_outcomes, unpack_orders, unpack_task
from gaelm_ray.execution.pool import Actor, Departure, Reply
from gaelm_ray.execution.scheduler import Batch, Scheduler
from gaelm_ray.execution.worker import Worker
from gaelm_ray.methods.runs import Run
from gaelm_ray.methods.tasks import Call, Cost
from gaelm_ray.methods.workspace import Split
from gaelm_ray.settings.method import method_settings

DATASETS = {"table": make_dataset()}
RUNS = 5


class FakePool:
    """`fate(keys)` says how a call that holds those runs goes: `die`, `raise`, or nothing for well."""

    def __init__(self, size, fate, seed=0):
        self.size, self.fate, self.rng = size, fate, random.Random(seed)
        self.ready, self.sent, self.used, self.deaths = {}, {}, set(), 0

    def submit(self, actor, work, method, packed):
        assert actor in self.ready and len(actor.calls) < 2
        actor.calls.append(work)
        self.sent[work] = method, packed
        self.used.add(actor)

    def receive(self, needs, timeout):
        while len(self.ready) < min(self.size, needs().workers):
            self.ready[actor := Actor(0, machine="{}")] = Worker(DATASETS.__getitem__)
            yield Reply(actor, None, None)
        busy = [actor for actor in self.ready if actor.calls]
        assert busy or not timeout, "runs are left, and no actor has work"
        if busy:
            yield self._answer(self.rng.choice(busy))

    def _answer(self, actor):
        work, worker = actor.calls[0], self.ready[actor]
        fate = self.fate([order.key for order in (work.orders if isinstance(work, Batch) else [work.run.order])])
        if fate == "die":
            del self.ready[actor]
            self.deaths += 1
            return Departure(actor, "it was killed")
        method, packed = self.sent.pop(actor.calls.popleft())
        if fate == "raise":
            return Reply(actor, work, None, "ValueError: it cannot be unpacked")
        if method == "advance":
            return Reply(actor, work, pack_outcomes(worker.advance(*unpack_orders(packed))))
        return Reply(actor, work, pack_outcomes([worker.perform(*unpack_task(packed))]))


def orders():
    settings = method_settings("de", {"population": 7, "generations": 3, "hidden": 4})
    splits = [Split("table", Splitter("random", 0), repeat) for repeat in range(1, RUNS + 1)]
    return [Order((split.repeat,), Run(split, settings, 4), Cost(0.01, 0, 4)) for split in splits]


def ends(pool, grain, work=None):
    """Each run's result as bytes, or its cause of failure."""
    events = [event for batch in Scheduler(pool, Backlog(work or orders()), grain).events() for event in batch]
    ended = [event for event in events if isinstance(event, Done | Failed)]
    assert len(ended) == len({event.key for event in ended}), "a run ended twice"
    return {event.key: event.cause if isinstance(event, Failed) else repr(event.result) for event in ended}


@pytest.fixture(scope="module")
def expected():
    return {done.key: repr(done.result) for done in Worker(DATASETS.__getitem__).advance(orders(), 600)}


@pytest.mark.parametrize("seed", range(6))
def test_deaths_at_random_change_no_result(expected, grain, seed):
    rng, blamed = random.Random(seed), []

    def fate(keys):
        if all(blamed.count(key) < ATTEMPTS - 1 for key in keys) and (not blamed or rng.random() < 0.3):
            blamed.extend(keys)
            return "die"

    pool = FakePool(1 + seed % 3, fate, seed)
    assert ends(pool, grain) == expected and pool.deaths


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("die", f"it lost {ATTEMPTS} workers in a row: it was killed"), ("raise", "ValueError: it cannot be unpacked")],
)
def test_a_bad_run_fails_alone_and_its_neighbours_finish(expected, grain, size, fault, cause):
    pool = FakePool(size, lambda keys: fault if (2,) in keys else None)
    assert ends(pool, grain) == expected | {(2,): cause}


def square(training, number):
    return number**2


class Blocks(Run):
    def steps(self):
        return (yield [Call(square, (number,)) for number in range(60)])


def test_one_run_of_many_calls_uses_every_worker_and_hears_their_results_in_order():
    order = orders()[0]
    pool = FakePool(50, lambda keys: None)
    found = ends(pool, "auto", [order._replace(run=Blocks(*order.run), cost=Cost(60, 0, 1))])
    assert found == {order.key: repr([number**2 for number in range(60)])} and len(pool.used) == 50


def test_a_worker_that_fills_in_for_ray_leaves_it_a_round_of_many_calls():
    order, worker = orders()[0], Worker(DATASETS.__getitem__)
    order = order._replace(run=Blocks(*order.run))
    worker.leaves_shared_calls = True
    assert [type(outcome) for outcome in worker.advance([order, order])] == [Paused] and worker.held
    worker.leaves_shared_calls = False
    assert [type(outcome) for outcome in worker.advance([order])] == [Done] and not worker.held
