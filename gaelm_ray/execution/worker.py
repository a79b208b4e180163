"""What does the work, in the driver's process or in an actor's."""

from collections.abc import Callable
from time import perf_counter

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.execution.orders import Done, Key, Order, Outcome, Paused, failure
from gaelm_ray.execution.stepper import Stepper
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.methods.tasks import Evaluate, Task
from gaelm_ray.methods.workspace import Split, Workspace

SLICE_SECONDS = 1.0  # a call returns at the first step after this, so that its work gets stored
SPLITS_KEPT = 8
SPLIT_BYTES_KEPT = 100_000_000


class Worker:
    def __init__(self, dataset_named: Callable[[str], Dataset]) -> None:
        self._dataset_named = dataset_named
        self._workspaces: dict[Split, Workspace] = {}
        self.leaves_shared_calls = False  # if so, a run pauses before a round of them, and `held` says so
        self.held = False
        self._paused: tuple[Key, Stepper] | None = None

    def advance(self, orders: list[Order], seconds: float | None = None) -> list[Outcome]:
        """Step whole runs for one slice of time. Those that were not reached get no outcome."""
        deadline = perf_counter() + (seconds or SLICE_SECONDS)
        outcomes: list[Outcome] = []
        with one_thread():
            for order in orders:
                try:
                    outcomes.append(self._step(order, deadline))
                except Exception as error:
                    outcomes.append(failure(order.key, error))
                if self.held or perf_counter() > deadline:
                    break
        return outcomes

    def perform(self, key: Key, split: Split, task: Task) -> Outcome:
        started = perf_counter()
        try:
            with one_thread():
                return Done(key, task.perform(self._workspace(split)), perf_counter() - started)
        except Exception as error:
            return failure(key, error)

    def _step(self, order: Order, deadline: float) -> Outcome:
        started = perf_counter()
        paused, self._paused = self._paused, None
        if paused and paused[0] == order.key and paused[1].progress == order.progress:
            stepper = paused[1]
        else:
            stepper = Stepper(order.run, order.progress)
        workspace = self._workspace(order.run.split)
        while stepper.tasks:
            self.held = self.leaves_shared_calls and sum(type(task) is not Evaluate for task in stepper.tasks) > 1
            if not self.held:
                stepper.tell([task.perform(workspace) for task in stepper.tasks])
            if stepper.tasks and (self.held or perf_counter() > deadline):
                stepper.seconds += perf_counter() - started
                self._paused = order.key, stepper
                return Paused(order.key, stepper.progress)
        return Done(order.key, stepper.result, stepper.seconds + perf_counter() - started)

    def _workspace(self, split: Split) -> Workspace:
        workspace = self._workspaces.pop(split, None)
        if workspace is None:
            dataset = self._dataset_named(split.data)
            room = min(SPLITS_KEPT, max(1, SPLIT_BYTES_KEPT // max(1, dataset.inputs.nbytes)))
            while len(self._workspaces) >= room:
                del self._workspaces[next(iter(self._workspaces))]
            workspace = Workspace(dataset, split)
        self._workspaces[split] = workspace
        return workspace
