"""Runs orders in-process or on Ray, and moves from the first to the second when that pays."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.cluster import Cluster
from gaelm_ray.execution.connection import RayUnavailable, connect, ray_is_running, require_ray
from gaelm_ray.execution.machine import cores, describe_machine
from gaelm_ray.execution.orders import Event, Worked
from gaelm_ray.execution.pool import Pool
from gaelm_ray.execution.scheduler import POLL_SECONDS, Scheduler
from gaelm_ray.execution.user_code import own_code_travelling
from gaelm_ray.execution.worker import Worker
from gaelm_ray.settings.execution import Execution

RAY_SECONDS = 3.0  # of work that the start of a local Ray and its actors costs
GLANCE_SECONDS = 0.15  # between looks at a Ray that is starting
MOST_STARTS = 3  # Ray gives its parts 15 s to load, which can be too little when a virus scanner first reads them
EFFICIENCY = 0.93
DOUBT = 3  # an estimate that no measurement has corrected may be this many times too high


def local_workers(backlog: Backlog, execution: Execution) -> int:
    return max(1, min(execution.workers or cores(), backlog.useful_workers(execution.grain)))


def seconds_on_ray(backlog: Backlog, execution: Execution) -> float:
    """On this machine."""
    workers = min(cores(), local_workers(backlog, execution))
    return RAY_SECONDS + backlog.seconds_left() / (workers * EFFICIENCY)


def wants_ray(backlog: Backlog, execution: Execution, doubt: float = 1) -> bool:
    if execution.backend != "auto":
        return execution.backend == "ray"
    if execution.address or ray_is_running():
        return True
    return seconds_on_ray(backlog, execution) + (doubt - 1) * RAY_SECONDS < backlog.seconds_left()


class Executor(ExitStack):
    """Any Ray that it starts lasts until its `with` block ends."""

    def __init__(self, datasets: Mapping[str, Dataset], execution: Execution, say: Callable[[str], None]) -> None:
        super().__init__()
        self.datasets, self.execution, self.say = datasets, execution, say
        self._pool: Pool | None = None
        self._ray = self.enter_context(ExitStack())
        self._starts = 0
        self._held = False
        self._ray_failed = False

    def run(self, backlog: Backlog) -> Iterator[list[Event]]:
        """Yields events about once a second, or after each step where steps are longer."""
        worker, doubt = Worker(self.datasets.__getitem__), DOUBT
        while backlog.unfinished:
            if self._ray_takes_over(backlog, doubt):
                assert self._pool
                del worker
                with own_code_travelling(backlog.waiting):
                    yield from Scheduler(self._pool, backlog, self.execution.grain).events()
                return
            self._held = worker.held
            if self._pool and not self._works_meanwhile(backlog):
                yield []
                continue
            batch = backlog.take_batch(1)
            # A long run's calls are not saved with its search, so Ray would only do them again.
            worker.leaves_shared_calls = bool(self._pool) and backlog.seconds_for(batch[0]) > RAY_SECONDS
            outcomes = worker.advance(batch, GLANCE_SECONDS) if self._pool else worker.advance(batch)
            backlog.settle(batch, outcomes)
            yield [*outcomes, Worked(describe_machine("in-process"))]
            doubt = 1

    def _ray_takes_over(self, backlog: Backlog, doubt: float) -> bool:
        """A private Ray does so once it has a worker. Where it has none to give, `auto` does without."""
        try:
            if not self._pool:
                if self._ray_failed or not wants_ray(backlog, self.execution, doubt):
                    return False
                self._start(backlog)
            return self._pool_is_ready(backlog)
        except RayUnavailable as error:
            if self.execution.backend == "ray" or self.execution.address:
                raise
            self._ray_failed = True
            self.say(f"{str(error).rpartition(':')[0]}, so the work is done in-process.")
            return False

    def _pool_is_ready(self, backlog: Backlog) -> bool:
        assert self._pool
        if self._pool.ready or self.execution.address or ray_is_running():
            return True
        need = Scheduler(self._pool, backlog, self.execution.grain).need
        try:
            list(self._pool.receive(need, 0 if self._works_meanwhile(backlog) else POLL_SECONDS))
        except RayUnavailable:
            self._ray.close()
            self._pool = None
            if self._starts == MOST_STARTS:
                raise
            self._start(backlog)
        assert self._pool
        return bool(self._pool.ready)

    def _works_meanwhile(self, backlog: Backlog) -> bool:
        """While Ray starts. A long step, once begun in-process, would keep all of Ray's workers waiting."""
        order = backlog.waiting[0]
        step_seconds = backlog.seconds_for(order) / max(1, order.cost.rounds)
        return self.execution.backend == "auto" and not self._held and step_seconds < RAY_SECONDS / 2

    def _start(self, backlog: Backlog) -> None:
        execution, cpus = self.execution, local_workers(backlog, self.execution)
        require_ray()
        with own_code_travelling(backlog.waiting):  # first, since it may refuse
            pass
        connection = connect(execution.address, cpus)
        self._ray.callback(connection.link.close)
        self._starts += 1
        if connection.private and self._starts == 1:
            self.say(f"Starting a local Ray with {cpus} worker{'s' * (cpus > 1)}.")
        limit = cpus if connection.private else execution.workers
        self._pool = Pool(Cluster(connection), self.datasets, limit, self.say)
