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
            if self._pool and _steps_are_long(backlog):
                yield []
                continue
            batch = backlog.take_batch(1)
            outcomes = worker.advance(batch, GLANCE_SECONDS) if self._pool else worker.advance(batch)
            backlog.settle(batch, outcomes)
            yield [*outcomes, Worked(describe_machine("in-process"))]
            doubt = 1

    def _ray_takes_over(self, backlog: Backlog, doubt: float) -> bool:
        """Under `auto`, the work goes on in-process until a private Ray has a worker, or for good if none comes."""
        insisted = self.execution.backend == "ray" or bool(self.execution.address)
        try:
            if not self._pool:
                if self._ray_failed or not wants_ray(backlog, self.execution, doubt):
                    return False
                self._start(backlog)
            assert self._pool
            if insisted or self._pool.ready or ray_is_running():
                return True
            need = Scheduler(self._pool, backlog, self.execution.grain).need
            list(self._pool.receive(need, POLL_SECONDS if _steps_are_long(backlog) else 0))
            return bool(self._pool.ready)
        except RayUnavailable as error:
            if insisted:
                raise
            self._ray.close()
            self._pool, self._ray_failed = None, True
            self.say(f"{str(error).rpartition(':')[0]}, so the work is done in-process.")
            return False

    def _start(self, backlog: Backlog) -> None:
        execution, cpus = self.execution, local_workers(backlog, self.execution)
        require_ray()
        with own_code_travelling(backlog.waiting):  # first, since it may refuse
            pass
        connection = connect(execution.address, cpus)
        self._ray.callback(connection.link.close)
        if connection.private:
            self.say(f"Starting a local Ray with {cpus} worker{'s' * (cpus > 1)}.")
        limit = cpus if connection.private else execution.workers
        self._pool = Pool(Cluster(connection), self.datasets, limit, self.say)


def _steps_are_long(backlog: Backlog) -> bool:
    """Such a step, begun in-process while Ray starts, would keep all its workers waiting."""
    order = backlog.waiting[0]
    return backlog.seconds_for(order) / max(1, order.cost.rounds) > RAY_SECONDS / 2
